//! What one record says, whatever its format.

use jiff::Timestamp;

use super::fields::Fields;
use super::words::{Words, mix};
use super::{LogLine, Severity, head, time, trace, wording};
use crate::evidence::{Redactor, text};
use crate::limits::{LOG_GIST_BYTES, LOG_TEXT_BYTES};

/// Reused from record to record, to spare allocations.
pub struct Reading {
    pub at: Option<Timestamp>,
    pub severity: Severity,
    /// Neither redacted nor cut.
    pub gist: String,
    pub words: Words,
}

impl Default for Reading {
    fn default() -> Self {
        Self { at: None, severity: Severity::Info, gist: String::new(), words: Words::default() }
    }
}

impl Reading {
    /// `collected_at` wins over the record's own time.
    pub fn read(&mut self, record: &str, collected_at: Option<Timestamp>) {
        self.gist.clear();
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
            Fields::read(head.message).filter(|fields| fields.level.is_some() && head.message.len() < line.len())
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
            _ => wording::severity(&self.gist).max(floor),
        });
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
pub fn publish(record: &str, index: u64, at: Option<Timestamp>, severity: Severity, redactor: &Redactor) -> LogLine {
    let text = redactor.redact(record);
    let mut reading = Reading::default();
    reading.read(&text, at);
    // Unescaping and joining fields can bring a secret to light.
    let gist = redactor.redact(&text::one_line(&redactor.mask(&reading.gist))).abridged(LOG_GIST_BYTES);
    LogLine { index, at, severity, text: text.abridged(LOG_TEXT_BYTES), gist }
}
