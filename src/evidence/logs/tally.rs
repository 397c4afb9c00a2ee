//! What is kept of records: a template's counts, and samples that are redacted only if they last.

use jiff::Timestamp;

use super::reading::publish;
use super::templates::Record;
use super::{LogLine, LogTemplate, Severity};
use crate::evidence::Redactor;
use crate::limits::{LOG_MINUTES, LOG_TEXT_BYTES};

pub struct Tally {
    count: u64,
    first: LogLine,
    last: Sample,
    /// By minutes since 1970, in order.
    by_minute: Vec<(i64, u32)>,
}

/// A record that a later one will probably replace.
pub enum Sample {
    Written {
        index: u64,
        at: Option<Timestamp>,
        severity: Severity,
        text: String,
    },
    /// It was too long to keep as written, and cannot be cut before it is redacted.
    Published(LogLine),
}

impl Tally {
    /// The record is not counted yet.
    pub fn starting_with(record: Record, severity: Severity, redactor: &Redactor) -> Self {
        let first = publish(record.text, record.index, record.at, severity, redactor);
        Self { count: 0, first, last: Sample::default(), by_minute: Vec::new() }
    }

    pub fn add(&mut self, record: Record, redactor: &Redactor) {
        self.count += 1;
        self.last.replace(record, self.first.severity, redactor);
        if let Some(at) = record.at {
            self.count_in(at.as_second().div_euclid(60), 1);
        }
    }

    /// Takes in the records of an older template.
    pub fn absorb(&mut self, other: Self) {
        self.count += other.count;
        if other.first.index < self.first.index {
            self.first = other.first;
        }
        for (minute, count) in other.by_minute {
            self.count_in(minute, count);
        }
    }

    pub fn finish(self, shape: u64, redactor: &Redactor) -> LogTemplate {
        let start = |(minute, count): (i64, u32)| Some((Timestamp::from_second(minute * 60).ok()?, count));
        LogTemplate {
            shape,
            severity: self.first.severity,
            count: self.count,
            last: if self.count == 1 { self.first.clone() } else { self.last.publish(redactor) },
            first: self.first,
            by_minute: self.by_minute.into_iter().filter_map(start).collect(),
        }
    }

    fn count_in(&mut self, minute: i64, count: u32) {
        let place = self.by_minute.iter().rposition(|(known, _)| *known <= minute);
        match place.and_then(|place| self.by_minute.get_mut(place)) {
            Some((known, total)) if *known == minute => *total = total.saturating_add(count),
            _ => self.by_minute.insert(place.map_or(0, |place| place + 1), (minute, count)),
        }
        if self.by_minute.len() > LOG_MINUTES {
            self.by_minute.remove(0);
        }
    }
}

impl Default for Sample {
    fn default() -> Self {
        Self::Written { index: 0, at: None, severity: Severity::Info, text: String::new() }
    }
}

impl Sample {
    pub fn replace(&mut self, record: Record, severity: Severity, redactor: &Redactor) {
        let Record { index, at, .. } = record;
        *self = if record.text.len() > 2 * LOG_TEXT_BYTES {
            Self::Published(publish(record.text, index, at, severity, redactor))
        } else {
            let mut text = if let Self::Written { text, .. } = self { std::mem::take(text) } else { String::new() };
            record.text.clone_into(&mut text);
            Self::Written { index, at, severity, text }
        };
    }

    pub fn publish(self, redactor: &Redactor) -> LogLine {
        match self {
            Self::Written { index, at, severity, text } => publish(&text, index, at, severity, redactor),
            Self::Published(line) => line,
        }
    }
}
