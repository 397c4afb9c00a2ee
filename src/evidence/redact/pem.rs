//! Private keys, in one text or spread over the lines of a log.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::Redactor;

use super::scan::{last_bytes, span, split, take_back};
use super::values::is_mixed;

pub const LABEL: &str = "PRIVATE KEY";
const DASHES: &str = "-----";
/// No word of prose is this long.
const SHORTEST_RUN: usize = 20;
/// Room for the headers of an encrypted key.
const HEADER_BYTES: usize = 120;
/// Keys are wrapped at 64, 70 or 76 characters.
const WIDTHS: RangeInclusive<usize> = 60..=76;
/// More than the lines of the largest keys in use.
const MOST_LINES: usize = 200;

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// The runs of base64 in a text whose line breaks may be escaped.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|each: char| !u8::try_from(each).is_ok_and(is_base64));
    let unescaped = pieces.map(|run| {
        let is_escape = split(text, span(text, run).start).0.ends_with('\\');
        run.strip_prefix(['n', 'r']).filter(|_| is_escape).unwrap_or(run)
    });
    unescaped.filter(|run| !run.is_empty())
}

/// What lies between a key's first and last line. Of a key that was cut short, the base64 that follows its first line.
pub fn body<'a>(through_label: &str, after: &'a str) -> Option<&'a str> {
    let kind = take_back(last_bytes(through_label, 40), |byte| byte != b'-').1;
    let rest = after.trim_start_matches(" BLOCK").strip_prefix(DASHES).filter(|_| kind.starts_with("BEGIN"))?;
    let (inside, footer) = split(rest, rest.find(DASHES).unwrap_or(rest.len()));
    let first = runs(inside).find(|run| run.len() >= SHORTEST_RUN);
    let (first, last) = if footer.starts_with("-----END") {
        let first = first.or(runs(inside).next().filter(|run| is_mixed(run)))?;
        (first, runs(inside).last()?)
    } else {
        let first = first.filter(|first| span(inside, first).start < HEADER_BYTES)?;
        let from_first = split(inside, span(inside, first).start).1;
        (first, runs(from_first).take_while(|run| run.len() >= SHORTEST_RUN || is_mixed(run)).last()?)
    };
    inside.get(span(inside, first).start..span(inside, last).end)
}

/// A key's base64 on one line, so that it gets one placeholder however it was wrapped. Other values stay as they are.
pub fn unwrapped(value: &str) -> Cow<'_, str> {
    let is_wrapped = value.len() > *WIDTHS.start() && value.contains(['\n', '\\', ' ']);
    if is_wrapped { runs(value).collect() } else { value.into() }
}

/// Holds back the lines of a key in a log, which no rule could recognise one at a time.
#[derive(Default)]
pub struct KeyLines {
    /// How many more lines may belong to a key whose first line was seen.
    expected: usize,
    held: String,
}

impl KeyLines {
    /// Whether the line is part of a key, and was taken.
    pub fn take(&mut self, line: &str) -> bool {
        static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(LABEL));
        if FINDER.find(line.as_bytes()).is_some() {
            let is_open = line.rsplit_once("-----BEGIN").is_some_and(|(_, rest)| !rest.contains("-----END"));
            self.expected = if is_open { MOST_LINES } else { 0 };
            return false;
        }
        let line = line.trim_ascii();
        let is_within = self.expected > 0 || !self.held.is_empty();
        // A log may begin in the middle of a key.
        let stands_alone = || line.bytes().all(is_base64);
        if !(is_within || WIDTHS.contains(&line.len()) && stands_alone()) {
            return false;
        }
        // A logger may put its prefix before each line, or wrap it in JSON.
        let is_last = |run: &str| {
            !self.held.is_empty()
                && run.len().is_multiple_of(4)
                && (run.ends_with('=') && !line.contains("=\"") || is_mixed(run) && run.len() >= 8)
        };
        let is_key = |run: &&str| is_mixed(run) && run.len() >= SHORTEST_RUN || is_last(run);
        let part =
            runs(line).filter(is_key).max_by_key(|run| run.len()).filter(|_| self.expected > 0 || stands_alone());
        self.expected = self.expected.saturating_sub(1);
        if let Some(part) = part.filter(|_| self.held.len() < MOST_LINES * WIDTHS.end()) {
            self.held.push_str(part);
        }
        part.is_some()
    }

    /// The placeholder for the lines that were taken since it was last asked for.
    pub fn release(&mut self, redactor: &Redactor) -> Option<String> {
        (!self.held.is_empty()).then(|| redactor.placeholders.of(&std::mem::take(&mut self.held)))
    }
}
