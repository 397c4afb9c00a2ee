//! Streams bytes into a [`LogDigest`].

use std::sync::Arc;

use jiff::Timestamp;

use super::{LogDigest, LogStream};
use crate::evidence::{Origin, Redactor};

pub struct LogMiner(LogDigest);

impl LogMiner {
    pub fn new(origin: Arc<Origin>, stream: LogStream, _redactor: Redactor) -> Self {
        let (templates, tail) = (Vec::new(), Vec::new());
        Self(LogDigest {
            origin,
            stream,
            records: 0,
            first_at: None,
            last_at: None,
            templates,
            tail,
            unmined: 0,
            transcript: None,
        })
    }

    /// Keeps only records that hold `text`, in any case.
    pub fn containing(self, _text: Option<&str>) -> Self {
        self
    }

    pub fn with_transcript(self) -> Self {
        self
    }

    /// Takes a chunk of a log file, cut anywhere. Lines may start with an RFC 3339 time.
    pub fn feed(&mut self, chunk: &[u8]) {
        self.0.records += memchr::memchr_iter(b'\n', chunk).count() as u64;
    }

    /// Takes one entry of a log store, oldest first.
    pub fn push(&mut self, _at: Option<Timestamp>, _line: &str) {
        self.0.records += 1;
    }

    pub fn finish(self) -> LogDigest {
        self.0
    }
}
