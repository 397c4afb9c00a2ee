//! What one record says, whatever its format.

use std::ops::Range;

use jiff::Timestamp;

use super::fields::Fields;
use super::words::{Words, hash, mix};
use super::{LogLine, Severity, head, time, trace, wording};
use crate::evidence::redact::scan::span;
use crate::evidence::{Redactor, text};
use crate::limits::{LOG_GIST_BYTES, LOG_TEXT_BYTES};

/// A record as written, in its place in the stream.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub index: u64,
    pub at: Option<Timestamp>,
    pub severity: Severity,
    pub text: &'a str,
}

/// Reused from record to record, to spare allocations.
pub struct Reading {
    pub at: Option<Timestamp>,
    pub severity: Severity,
    /// Neither redacted nor cut.
    pub gist: String,
    pub words: Words,
    /// Where the gist tells of trouble, if that was looked for.
    troubles: Option<Vec<Range<usize>>>,
    outcome: Option<u64>,
}

impl Default for Reading {
    fn default() -> Self {
        Self {
            at: None,
            severity: Severity::Info,
            gist: String::new(),
            words: Words::default(),
            troubles: None,
            outcome: None,
        }
    }
}

impl Reading {
    /// `collected_at` wins over the record's own time.
    pub fn read(&mut self, record: &str, collected_at: Option<Timestamp>) {
        self.gist.clear();
        (self.troubles, self.outcome) = (None, None);
        let first_line = memchr::memchr(b'\n', record.as_bytes()).and_then(|end| record.get(..end));
        let line = first_line.unwrap_or(record).trim_ascii();
        let head = if line.starts_with('{') {
            head::Head { time: None, level: None, message: line }
        } else {
            head::read(line)
        };
        let (mut level, mut status, mut floor) = (head.level, None, Severity::Info);
        let mut telling = None;
        self.at = collected_at.or_else(|| head.time?.resolve());
        if let Some(first_line) = first_line {
            let rest = record.get(first_line.len()..).unwrap_or_default();
            let message = if head::is_dotnet(line) { "" } else { head.message };
            self.gist = trace::summary([message, rest].concat().trim_ascii_start());
            floor = trace::severity(record);
        } else if let Some(fields) = Fields::read(line).or_else(|| {
            let after_head = Some(head.message).filter(|message| message.len() < line.len());
            Fields::read(after_head?).filter(|fields| fields.level.is_some())
        }) {
            telling = Some(fields.describe(&mut self.gist)).filter(|length| *length > 0);
            self.at = self.at.or_else(|| time::of_field(fields.time?));
            (level, status) = (fields.level, fields.status);
            floor = if fields.has_error() { Severity::Error } else { floor };
        } else {
            self.gist.push_str(head.message);
        }
        if self.gist.is_empty() {
            self.gist.push_str(line);
        }
        self.words.read(telling.and_then(|length| self.gist.get(..length)).unwrap_or(&self.gist));
        self.severity = level.unwrap_or_else(|| match status.or(self.words.status) {
            Some(500..) => Severity::Error,
            Some(..400) => floor,
            _ => {
                let (gist, troubles) = self.troubles();
                wording::severity_of(gist, troubles).max(floor)
            }
        });
    }

    /// A hash of the words that tell how something went.
    pub fn outcome(&mut self) -> u64 {
        let outcome = self.outcome.unwrap_or_else(|| {
            let severity = self.severity as u64;
            let (gist, troubles) = self.troubles();
            troubles.chain(wording::outcomes(gist)).map(hash).fold(severity, mix)
        });
        *self.outcome.insert(outcome)
    }

    /// The gist, and its words of trouble. The search is costly, so it is made at most once.
    fn troubles(&mut self) -> (&str, impl Iterator<Item = &str>) {
        let gist = self.gist.as_str();
        let places =
            self.troubles.get_or_insert_with(|| wording::troubles(gist).map(|word| span(gist, word)).collect());
        (gist, places.iter().filter_map(|place| gist.get(place.clone())))
    }

    /// Equal for records that differ only in masked words.
    pub fn shape(&self) -> u64 {
        shape(self.severity, self.words.pinned, &self.words.hashes)
    }
}

pub fn shape(severity: Severity, pinned: u64, words: &[u64]) -> u64 {
    words.iter().copied().fold(mix(pinned, severity as u64), mix)
}

/// A record as it may leave the miner: redacted first, and only then summed up and cut.
pub fn publish(record: Record, redactor: &Redactor) -> LogLine {
    let Record { index, at, severity, text } = record;
    let text = redactor.redact(text);
    let mut reading = Reading::default();
    reading.read(&text, at);
    // Unescaping and joining fields can bring a secret to light.
    let gist = redactor.redact(&text::one_line(&redactor.mask(&reading.gist))).abridged(LOG_GIST_BYTES);
    LogLine { index, at, severity, text: text.abridged(LOG_TEXT_BYTES), gist }
}
