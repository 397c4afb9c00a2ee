//! What is kept of records: a template's counts, and samples that are redacted only if they last.

use jiff::Timestamp;

use super::lines::READ_BYTES;
use super::reading::{Record, publish};
use super::{LogLine, LogTemplate, Severity};
use crate::evidence::Redactor;
use crate::limits::{LOG_MINUTES, LOG_TEXT_BYTES};

pub struct Tally {
    count: u64,
    first: LogLine,
    last_index: u64,
    /// Taken only as it leaves the tail, by when a frequent template has a later record. `None` while it is the first.
    last: Option<Sample>,
    /// By minutes since 1970, in order.
    by_minute: Vec<(i64, u32)>,
}

/// A record that a later one will probably replace.
#[derive(Clone)]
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
    pub fn starting_with(record: Record, redactor: &Redactor) -> Self {
        Self { count: 0, first: publish(record, redactor), last_index: record.index, last: None, by_minute: Vec::new() }
    }

    pub fn add(&mut self, record: Record) {
        self.count += 1;
        self.last_index = record.index;
        if let Some(at) = record.at {
            self.count_in(at.as_second().div_euclid(60), 1);
        }
    }

    pub fn keep_if_last(&mut self, sample: &Sample, redactor: &Redactor) {
        let (Sample::Written { index, .. } | Sample::Published(LogLine { index, .. })) = sample;
        if *index == self.last_index && self.count > 1 {
            let is_long = matches!(sample, Sample::Written { text, .. } if text.len() > 2 * LOG_TEXT_BYTES);
            self.last = Some(if is_long { Sample::Published(sample.publish(redactor)) } else { sample.clone() });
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
            last: self.last.map_or_else(|| self.first.clone(), |last| last.publish(redactor)),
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

impl Sample {
    /// Reuses the memory of a `spent` one.
    pub fn of(record: Record, spent: Option<Self>, redactor: &Redactor) -> Self {
        if record.text.len() > READ_BYTES {
            return Self::Published(publish(record, redactor));
        }
        let mut text = if let Some(Self::Written { text, .. }) = spent { text } else { String::new() };
        record.text.clone_into(&mut text);
        Self::Written { index: record.index, at: record.at, severity: record.severity, text }
    }

    pub fn publish(&self, redactor: &Redactor) -> LogLine {
        match *self {
            Self::Written { index, at, severity, ref text } => publish(Record { index, at, severity, text }, redactor),
            Self::Published(ref line) => line.clone(),
        }
    }
}
