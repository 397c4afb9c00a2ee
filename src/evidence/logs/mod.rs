//! Logs of any size, mined into a bounded digest of templates.

mod fields;
mod head;
mod lines;
mod miner;
mod peers;
mod reading;
mod records;
mod sketch;
mod tally;
mod templates;
mod time;
mod trace;
mod transcript;
mod wording;
mod words;

use std::sync::Arc;

use jiff::Timestamp;

pub use miner::LogMiner;
pub use wording::severity as severity_of_wording;

use super::{Origin, Redacted};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LogStream {
    Container { namespace: String, pod: String, container: String, previous: bool },
    Host { host: String, unit: String },
}

#[derive(Clone, Debug)]
pub struct LogDigest {
    pub origin: Arc<Origin>,
    pub stream: LogStream,
    /// A record is a line, or a whole stack trace.
    pub records: u64,
    pub first_at: Option<Timestamp>,
    pub last_at: Option<Timestamp>,
    /// In order of first appearance.
    pub templates: Vec<LogTemplate>,
    /// The last records, oldest first.
    pub tail: Vec<LogLine>,
    /// Records that fitted no template once their number had reached its limit.
    pub unmined: u64,
    /// Records that a log store has counted, and that were not fetched.
    pub unread: u64,
    /// For a host's service, the addresses that it names most often, with at least how often.
    pub peers: Vec<(Redacted, u64)>,
    /// Every line, each after its RFC 3339 time where it had one, if a recording is being made.
    pub transcript: Option<Redacted>,
}

/// Records that differ only in their variable parts.
#[derive(Clone, Debug)]
pub struct LogTemplate {
    /// Equal for the same template in another stream, pod or run.
    pub shape: u64,
    pub severity: Severity,
    pub count: u64,
    pub first: LogLine,
    pub last: LogLine,
    /// Counts by minute (the minute's start), oldest first, for the most recent minutes that have any.
    pub by_minute: Vec<(Timestamp, u32)>,
}

#[derive(Clone, Debug)]
pub struct LogLine {
    /// The record's position in its stream, from 0.
    pub index: u64,
    pub at: Option<Timestamp>,
    pub severity: Severity,
    /// As written, less the collector's time prefix and colour codes; a stack trace has several lines.
    pub text: Redacted,
    /// What a person would quote, on one line: no leading time or pid; for JSON and logfmt the message, then the
    /// error, then fields that name a host, URL or status; for a stack trace the exception and its root cause.
    pub gist: Redacted,
}

/// From the record's own level; without one, from its wording or HTTP status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    Info,
    Warning,
    Error,
    Fatal,
}

#[cfg(test)]
mod tests;
