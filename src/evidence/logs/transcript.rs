//! The redacted copy of a log that goes into a recording.

use jiff::Timestamp;

use super::LogLine;
use crate::evidence::redact::RedactedLines;
use crate::evidence::{Redacted, Redactor};
use crate::limits::LOG_TRANSCRIPT_BYTES;

#[derive(Default)]
pub struct Transcript {
    text: RedactedLines,
    written: u64,
    /// The index after that of the last record written.
    next: u64,
}

impl Transcript {
    pub fn add(&mut self, index: u64, at: Option<Timestamp>, record: &Redacted, is_new: bool) {
        let room = if is_new { LOG_TRANSCRIPT_BYTES + LOG_TRANSCRIPT_BYTES / 4 } else { LOG_TRANSCRIPT_BYTES };
        if self.text.bytes() < room {
            self.write(index, at, record);
        }
    }

    pub fn finish(mut self, tail: &[LogLine], redactor: &Redactor) -> Redacted {
        let unwritten: Vec<_> = tail.iter().filter(|line| line.index >= self.next).collect();
        let left_out = tail.last().map_or(0, |last| last.index + 1) - self.written - unwritten.len() as u64;
        if left_out > 0 {
            self.text.push(None, &redactor.redact(&format!("[this recording leaves out {left_out} records]")));
        }
        for line in unwritten {
            self.write(line.index, line.at, &line.text);
        }
        self.text.finish()
    }

    fn write(&mut self, index: u64, at: Option<Timestamp>, record: &Redacted) {
        self.text.push(at, record);
        self.written += 1;
        self.next = index + 1;
    }
}
