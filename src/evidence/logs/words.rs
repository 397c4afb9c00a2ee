//! A message as a row of words, with ids, numbers, addresses and durations masked.

use std::net::Ipv4Addr;

use super::time;
use crate::evidence::redact::PLACEHOLDER_PREFIX;
use crate::evidence::redact::scan::{ends_with_any_case, is_among, is_number, pieces, take, take_back};

/// Later words do not tell templates apart, except for the last few, where a chain of errors has its root.
const FIRST_WORDS: usize = 48;
const MOST_WORDS: usize = 64;
const VARIABLE: u64 = 0;

/// Words that a host follows.
const HOST_LABELS: [u64; 7] =
    [hash("host"), hash("lookup"), hash("upstream"), hash("ENOTFOUND"), hash("EAI_AGAIN"), hash("addr"), hash("peer")];
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const SOURCE_FILES: &[&str] = &["go", "py", "js", "ts", "java", "kt", "rb", "rs", "cs", "c", "cc", "cpp", "php"];

#[derive(Default)]
pub struct Words {
    pub hashes: Vec<u64>,
    /// A hash of the hosts and codes among them, which never count as variables.
    pub pinned: u64,
    /// The HTTP status, if the message gives one.
    pub status: Option<u16>,
}

/// FNV-1a, which is the same on every machine and in every run.
pub const fn hash(text: &str) -> u64 {
    let (mut hash, mut rest) = (HASH_OF_NOTHING, text.as_bytes());
    while let [byte, after @ ..] = rest {
        (hash, rest) = (with_byte(hash, *byte), after);
    }
    hash
}

const HASH_OF_NOTHING: u64 = 0xcbf2_9ce4_8422_2325;

const fn with_byte(hash: u64, byte: u8) -> u64 {
    (hash ^ byte as u64).wrapping_mul(0x100_0000_01b3)
}

pub fn mix(hash: u64, next: u64) -> u64 {
    (hash.rotate_left(23) ^ next).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

const LETTER: u8 = 1;
const DIGIT: u8 = 2;
const JOINER: u8 = 4;
/// A letter that is no hexadecimal digit.
const PAST_F: u8 = 8;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'f' | b'A'..=b'F' => LETTER,
            b'g'..=b'z' | b'G'..=b'Z' | 0x80.. => LETTER | PAST_F,
            b'0'..=b'9' => DIGIT,
            b'-' | b'_' | b'.' => JOINER,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

fn class(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

/// A word in its place.
#[derive(Clone, Copy, Default)]
struct Word<'a> {
    /// What stands between it and the word before.
    gap: &'a str,
    text: &'a str,
    after: &'a str,
    classes: u8,
    hash: u64,
}

impl Words {
    pub fn read(&mut self, message: &str) {
        self.hashes.clear();
        (self.pinned, self.status) = (0, None);
        let mut previous = Word { after: message, ..Word::default() };
        let mut awaits_status = false;
        while let Some(word) = previous.next() {
            let hash = if word.classes == DIGIT {
                self.number(word, previous, &mut awaits_status)
            } else if word.is_host(previous) {
                self.pin(host(word.text))
            } else if word.classes & DIGIT != 0 {
                stem(word.text)
            } else if word.classes == LETTER && word.text.len() >= 6 {
                VARIABLE
            } else if word.text.as_bytes().first().is_some_and(u8::is_ascii_uppercase) {
                awaits_status |= METHODS.contains(&word.text);
                if time::is_calendar_name(word.text) || word.text.starts_with(PLACEHOLDER_PREFIX) {
                    VARIABLE
                } else {
                    word.hash
                }
            } else {
                word.hash
            };
            // A list of ids is one variable, however long.
            if hash != VARIABLE || self.hashes.last() != Some(&VARIABLE) {
                self.hashes.push(hash);
            }
            previous = word;
        }
        if self.hashes.len() > MOST_WORDS {
            self.hashes.drain(FIRST_WORDS..self.hashes.len() - (MOST_WORDS - FIRST_WORDS));
        }
    }

    fn number(&mut self, word: Word, previous: Word, awaits_status: &mut bool) -> u64 {
        if word.text.len() > 5 {
            return VARIABLE;
        }
        let follows = |labels: &[&str]| labels.iter().any(|label| ends_with_any_case(previous.text, label));
        if let (3, None, Ok(status @ 100..600)) = (word.text.len(), self.status, word.text.parse::<u16>()) {
            let has_unit = is_among(
                take(word.after.trim_ascii_start(), |byte| byte.is_ascii_alphabetic()).0,
                &["ms", "s", "bytes", "rows", "items", "results", "records"],
            );
            let is_placed = *awaits_status && word.gap.ends_with([' ', '(', '['])
                || follows(&["status", "statuscode", "status_code", "response_code", "http", "returned", "responded"])
                || is_among(previous.text, &["code", "error"]) && status >= 400 && !word.after.starts_with(':')
                || matches!(previous.text, "1.1" | "1.0" | "2.0") && previous.gap == "/"
                || word.gap.ends_with("| ") && word.after.starts_with(" |");
            if is_placed && !has_unit {
                (self.status, *awaits_status) = (Some(status), false);
                return self.pin(u64::from(status / 100));
            }
        }
        if is_among(previous.text, &["code", "errno", "status", "signal", "sqlstate", "exitcode", "exit_code"]) {
            return self.pin(word.hash);
        }
        // Where a server has only an address, its port tells which one it is. Clients' ports are longer.
        let is_port = word.gap == ":" && word.text.len() < 5 && previous.text.parse::<Ipv4Addr>().is_ok();
        if is_port { word.hash } else { VARIABLE }
    }

    fn pin(&mut self, hash: u64) -> u64 {
        self.pinned = mix(self.pinned, hash);
        hash
    }
}

impl<'a> Word<'a> {
    fn next(&self) -> Option<Self> {
        let (gap, rest) = take(self.after, |byte| class(byte) & (LETTER | DIGIT) == 0);
        let (mut length, mut classes, mut hash) = run(rest.as_bytes());
        if class(*rest.as_bytes().get(length.checked_sub(1)?)?) == JOINER {
            (length, classes, hash) = run(take_back(rest.get(..length)?, |byte| class(byte) == JOINER).0.as_bytes());
        }
        let (text, after) = rest.split_at_checked(length)?;
        Some(Self { gap, text, after, classes, hash })
    }

    fn is_host(&self, previous: Self) -> bool {
        let has_port = matches!(self.after.as_bytes(), [b':', b'0'..=b'9', b'0'..=b'9', ..])
            && !self.gap.ends_with(':')
            && !self.text.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_FILES.contains(&ending));
        let is_placed =
            has_port || self.gap == "://" || self.after.starts_with(" port ") || HOST_LABELS.contains(&previous.hash);
        is_placed
            && self.text.starts_with(|first: char| first.is_ascii_lowercase())
            && (self.classes & (PAST_F | JOINER) != 0 || self.text.len() <= 2)
    }
}

/// The length, classes and hash of the letters, digits and joiners that the text starts with.
fn run(text: &[u8]) -> (usize, u8, u64) {
    let (mut length, mut classes, mut hash) = (0, 0, HASH_OF_NOTHING);
    while let Some(&byte) = text.get(length).filter(|byte| class(**byte) != 0) {
        classes |= class(byte);
        hash = with_byte(hash, byte);
        length += 1;
    }
    (length, classes, hash)
}

/// A host keeps its ordinal, as in `db-1`, and loses what was generated, as in a pod's name.
fn host(name: &str) -> u64 {
    let is_generated = |part: &str| {
        part.len() >= 5 && !is_word(part.trim_end_matches(|last: char| last.is_ascii_digit()))
            || part.len() > 2 && is_number(part)
    };
    if is_uuid(name) {
        return VARIABLE;
    }
    name.split(['-', '.']).filter(|part| !is_generated(part)).fold(VARIABLE, |so_far, part| mix(so_far, hash(part)))
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36 && text.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

/// What is left of a word with digits in it: `order` of `order-1234`, and nothing of an id.
fn stem(word: &str) -> u64 {
    if word.starts_with(|first: char| first.is_ascii_digit()) || word.starts_with(PLACEHOLDER_PREFIX) {
        return VARIABLE;
    }
    let parts = pieces(word, |byte| class(byte) != JOINER).filter(|part| is_word(part));
    parts.fold(VARIABLE, |so_far, part| mix(so_far, hash(part)))
}

/// Generated names are hexadecimal or, in Kubernetes, have no vowels.
fn is_word(part: &str) -> bool {
    part.bytes().fold(0, |classes, byte| classes | class(byte)) == LETTER | PAST_F
        && part.contains(['a', 'e', 'i', 'o', 'u', 'y'])
}
