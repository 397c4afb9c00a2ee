//! What a message's words say: how severe it is when it has no level, and what sets it apart from its look-alikes.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::Severity;
use crate::evidence::redact::scan::{is_among, is_name, last_bytes, span, split, take, take_back};

/// In any case, as whole words.
const FATAL: &str = "fatal|panic|panicked|segmentation fault|segfault|core dumped|out of memory|oom-?kill(?:ed|er)?|\
    unhandled exception|uncaught exception|exception in thread \"main|application failed to start";
const ERROR: &str = "errors?|exceptions?|fail(?:s|ed|ing|ures?)?|refused|denied|forbidden|unauthori[sz]ed|\
    unauthenticated|unreachable|unavailable|timed out|timeout|deadline exceeded|cannot|can't|can not|could not|couldn't|\
    unable to|no such|not found|does not exist|not permitted|not allowed|no space left|no route to|not known|\
    read-only file system|already in use|reset by peer|broken pipe|too many|exhausted|exceeded|invalid|corrupt(?:ed|ion)?|\
    deadlock|crash(?:ed)?|aborted|killed|rejected|traceback|errno|bad gateway|unknown (?:host|flag|option|directive|authority|command)|\
    has expired|is required|must be set|not set|unbound variable|disk full|is full|unrecogni[sz]ed|unexpected";
const WARNING: &str =
    "warn(?:ings?)?|deprecated|retrying|throttl(?:ed|ing)|rate limit(?:ed)?|unhealthy|degraded|missing";
/// As written: exception types, and the codes of POSIX, Redis and the like.
const CODES: &str = "_?[A-Z][A-Za-z0-9]*(?:Exception|Error|Warning)|E(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|ADDRINUSE|ACCES|\
    PERM|NOENT|NOSPC|NOMEM|MFILE|PIPE|ROFS|HOSTUNREACH|NETUNREACH)|ERR(?:_[A-Z_]+)?|WRONG[A-Z]+|NO(?:AUTH|PERM|SCRIPT|REPLICAS)|\
    MISCONF|READONLY|CLUSTERDOWN|MASTERDOWN|OOM|NXDOMAIN|SERVFAIL|SQLSTATE|ORA-[0-9]+|SIG(?:SEGV|ABRT|BUS|ILL)|\
    [A-Z]+_(?:DENIED|EXCEEDED|EXHAUSTED|FAILED|REFUSED|ERROR)";

/// Outcomes that are no failure, or say little alone, and still must not be mistaken for a variable.
const OUTCOMES: &[&str] = &[
    "ok",
    "success",
    "successful",
    "successfully",
    "succeeded",
    "done",
    "completed",
    "finished",
    "started",
    "stopped",
    "up",
    "down",
    "ready",
    "healthy",
    "connected",
    "disconnected",
    "closed",
    "lost",
    "accepted",
    "skipped",
    "expired",
    "canceled",
    "cancelled",
    "not",
    "no",
    "true",
    "false",
    "enabled",
    "disabled",
    "full",
    "empty",
];

/// For each first letter, a bit for each length that an outcome has. It rules out most words at once.
const OUTCOME_LENGTHS: [u32; 32] = {
    let (mut lengths, mut index) = ([0; 32], 0);
    while index < OUTCOMES.len() {
        let word = OUTCOMES[index].as_bytes();
        lengths[word[0] as usize % 32] |= 1 << word.len();
        index += 1;
    }
    lengths
};

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).dfa_size_limit(512 * 1024).build().expect("the pattern is a constant")
}

static TROUBLE: LazyLock<Regex> =
    LazyLock::new(|| compile(&format!(r"\b(?:(?i:{FATAL}|{ERROR}|{WARNING})|{CODES})\b")));
static GRAVE: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"^(?:(?i:{FATAL})|OutOfMemoryError|SIG[A-Z]+)$")));
static MILD: LazyLock<Regex> = LazyLock::new(|| compile(&format!(r"^(?:(?i:{WARNING})|[A-Za-z]*Warning)$")));

/// What its words alone suggest, whatever level it was logged at.
pub fn severity(message: &str) -> Severity {
    severity_of(message, troubles(message))
}

pub fn severity_of<'a>(message: &str, troubles: impl Iterator<Item = &'a str>) -> Severity {
    let of_word = |word: &str| match word.as_bytes() {
        _ if message == "Killed" => Severity::Fatal,
        word if GRAVE.is_match(word) => Severity::Fatal,
        word if MILD.is_match(word) => Severity::Warning,
        _ => Severity::Error,
    };
    troubles.map(of_word).max().unwrap_or(Severity::Info)
}

/// The words besides its troubles that tell how something went.
pub fn outcomes(message: &str) -> impl Iterator<Item = &str> {
    let could_be = |word: &&[u8]| {
        word.first().is_some_and(|first| OUTCOME_LENGTHS[usize::from(*first) % 32] >> (word.len() % 32) & 1 == 1)
    };
    let words = message.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()).filter(could_be);
    words.filter_map(|word| str::from_utf8(word).ok()).filter(|word| is_among(word, OUTCOMES))
}

pub fn troubles(message: &str) -> impl Iterator<Item = &str> {
    let words = TROUBLE.find_iter(message.as_bytes()).filter_map(|found| message.get(found.range()));
    words.filter(|word| {
        let place = span(message, word);
        is_meant(split(message, place.start).0, word, split(message, place.end).1)
    })
}

/// False where the word is part of a name or path, is counted as zero, or names a setting.
fn is_meant(before: &str, word: &str, after: &str) -> bool {
    let is_type = ["Exception", "Error"].iter().any(|end| word.len() > end.len() && word.ends_with(end));
    let is_joined = after.strip_prefix(['-', '/', '.']).is_some_and(|rest| rest.starts_with(char::is_alphanumeric));
    let near = last_bytes(before, 200);
    let token = take_back(near, |byte| !byte.is_ascii_whitespace()).1;
    let is_in_url = token.contains('/') && token.ends_with(['/', '?', '&', '=', '.', '-']);
    if is_joined || is_in_url || token.ends_with('-') || token.ends_with('.') && !is_type && !token.ends_with("..") {
        return false;
    }
    let previous = take_back(near.trim_ascii_end(), |byte| is_name(byte) || byte == b'=').1;
    let is_counted = is_among(
        word,
        &["error", "errors", "failed", "failure", "failures", "warning", "warnings", "exceptions", "rejected"],
    );
    // "0 failed" counts none, where "worker 0 failed: ..." names one.
    let is_clause =
        word == "failed" && (after.starts_with(':') || after.starts_with(" to ") || after.starts_with(" with "));
    if is_counted && !is_clause && is_among(previous, &["0", "no", "zero", "without", "on", "for"]) {
        return false;
    }
    let value = after.trim_start_matches(['"', '\'', ' ']);
    let is_assigned = value.starts_with(['=', ':']);
    let (value, rest) = take(value.trim_start_matches(['=', ':', ' ', '"', '<', '[']), is_name);
    if is_among(word, &["timeout"]) {
        let is_setting =
            value.starts_with(|first: char| first.is_ascii_digit()) || is_among(value, &["is", "set", "to", "of"]);
        return !is_setting && !after.starts_with('=');
    }
    let is_nothing = is_among(value, &["0", "0.0", "nil", "null", "none", "false"])
        || value.is_empty() && rest.starts_with([']', '"']);
    !(is_assigned && is_nothing
        || is_counted && is_among(value, &["rate", "count", "log", "handler", "reporting", "page"]) && !is_assigned)
}
