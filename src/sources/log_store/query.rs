//! What is asked of a store, in no store's language, and what it answers.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Fields;
use crate::evidence::Window;

/// A line sounds like trouble if it holds one of these in any case, or one of [`SERVER_ERRORS`] as a word.
pub const TROUBLE_STEMS: [&str; 17] = [
    "error",
    "err=",
    "fail",
    "fatal",
    "panic",
    "exception",
    "warn",
    "crit",
    "severe",
    "timeout",
    "timed out",
    "deadline",
    "refused",
    "denied",
    "unable",
    "cannot",
    "killed",
];
pub const SERVER_ERRORS: [&str; 4] = ["500", "502", "503", "504"];
/// So does one whose level, where that is a field of its own, starts with a match of this.
pub const SEVERE_LEVELS: &str = "(warn|err|crit|fatal|panic|severe)";

/// For stores that search a line's text with RE2. It needs the flag `i`.
pub fn trouble_regex() -> String {
    format!(r"{}|\b({})\b", TROUBLE_STEMS.join("|"), SERVER_ERRORS.join("|"))
}

#[derive(Clone)]
pub struct Filter {
    pub fields: Fields,
    pub window: Window,
    /// The first is always `Is` or `Has`.
    pub conditions: Vec<Condition>,
    /// In any case. A store may return more than matches, because the miner filters again.
    pub containing: Option<String>,
    pub only_trouble: bool,
    /// Words of ASCII letters, which a line must hold.
    pub with_words: Vec<String>,
    /// A line that holds every word of one of these is left out.
    pub without: Vec<Vec<String>>,
}

impl Filter {
    pub fn new(fields: &Fields, window: Window, conditions: Vec<Condition>) -> Self {
        let (fields, with_words, without) = (fields.clone(), Vec::new(), Vec::new());
        Self { fields, window, conditions, containing: None, only_trouble: false, with_words, without }
    }
}

/// A field's name, which needs no escaping, and a value, which does.
#[derive(Clone)]
pub enum Condition {
    Is(String, String),
    IsOrLacks(String, String),
    Has(String),
    Lacks(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    NewestFirst,
    OldestFirst,
}

pub struct Page {
    /// In the order that was asked for.
    pub rows: Vec<Row>,
    /// The store's own word that it searched only part of its data.
    pub warning: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Row {
    pub at: Timestamp,
    pub values: BTreeMap<String, String>,
}

pub struct Group {
    pub values: BTreeMap<String, String>,
    pub lines: u64,
    /// No earlier than its first line.
    pub first_at: Timestamp,
}
