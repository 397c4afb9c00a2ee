//! Streams bytes into a [`LogDigest`].

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;

use super::lines::{self, Lines};
use super::peers::Peers;
use super::reading::{Reading, Record};
use super::records::OpenRecord;
use super::tally::Sample;
use super::templates::{Placed, Templates};
use super::transcript::Transcript;
use super::{LogDigest, LogStream, time};
use crate::evidence::redact::scan::{split, split_on};
use crate::evidence::redact::{KeyLines, PLACEHOLDER_PREFIX};
use crate::evidence::{Origin, Redactor};
use crate::limits::{LOG_LINE_BYTES, LOG_TAIL_RECORDS};

pub struct LogMiner {
    digest: LogDigest,
    redactor: Redactor,
    /// In lower case.
    sought: Option<String>,
    lines: Lines,
    key_lines: KeyLines,
    open: OpenRecord,
    reading: Reading,
    templates: Templates,
    tail: VecDeque<(Sample, Option<Placed>)>,
    peers: Peers,
    transcript: Option<Transcript>,
}

impl LogMiner {
    pub fn new(origin: Arc<Origin>, stream: LogStream, redactor: Redactor) -> Self {
        let (templates, tail) = (Vec::new(), Vec::new());
        Self {
            digest: LogDigest {
                origin,
                stream,
                records: 0,
                first_at: None,
                last_at: None,
                templates,
                tail,
                unmined: 0,
                unread: 0,
                peers: Vec::new(),
                transcript: None,
            },
            redactor,
            sought: None,
            lines: Lines::default(),
            key_lines: KeyLines::default(),
            open: OpenRecord::default(),
            reading: Reading::default(),
            templates: Templates::default(),
            tail: VecDeque::new(),
            peers: Peers::default(),
            transcript: None,
        }
    }

    /// Keeps only records that hold `text`, in any case.
    pub fn containing(self, text: Option<&str>) -> Self {
        Self { sought: text.map(str::to_lowercase), ..self }
    }

    pub fn with_transcript(self) -> Self {
        Self { transcript: Some(Transcript::default()), ..self }
    }

    /// Takes a chunk of a log file, cut anywhere. Lines may start with an RFC 3339 time.
    pub fn feed(&mut self, chunk: &[u8]) {
        let mut lines = std::mem::take(&mut self.lines);
        lines.feed(chunk, |line| self.take_line(None, line));
        self.lines = lines;
    }

    /// Takes one entry of a log store, oldest first.
    pub fn push(&mut self, at: Option<Timestamp>, line: &str) {
        for line in line.lines() {
            self.take_line(at, split(line, lines::READ_BYTES).0);
        }
    }

    pub fn finish(mut self) -> LogDigest {
        std::mem::take(&mut self.lines).flush(|line| self.take_line(None, line));
        self.release_key();
        self.close_record();
        let mut tail = Vec::with_capacity(self.tail.len());
        for (sample, placed) in self.tail {
            let line = sample.publish(&self.redactor);
            self.templates.offer(placed, &Sample::Published(line.clone()), &self.redactor);
            tail.push(line);
        }
        let transcript = self.transcript.map(|transcript| transcript.finish(&tail, &self.redactor));
        let peers = self
            .peers
            .finish()
            .into_iter()
            .map(|(peer, count)| (self.redactor.redact(&peer.to_string()), count))
            .collect();
        LogDigest { templates: self.templates.finish(&self.redactor), tail, peers, transcript, ..self.digest }
    }

    fn take_line(&mut self, at: Option<Timestamp>, line: &str) {
        let is_cut = line.len() + 4 > lines::READ_BYTES;
        let line = lines::plain(line);
        let line = line.trim_start_matches('\u{feff}');
        let stamped = if at.is_none() { time::collected(line) } else { None };
        let (at, line) = stamped.map_or((at, line), |(at, line)| (Some(at), line));
        let shortened = is_cut.then(|| {
            // Closing the string lets JSON be read up to the cut.
            let end = if line.starts_with('{') { "…\"}" } else { "…" };
            self.redactor.mask_start(line, line.len() * LOG_LINE_BYTES / lines::READ_BYTES) + end
        });
        // Progress meters end their lines with a carriage return alone.
        for line in split_on(shortened.as_deref().unwrap_or(line), b'\r').map(str::trim_ascii_end) {
            if !line.is_empty() && !self.key_lines.take(line) {
                self.release_key();
                self.join(at, line);
            }
        }
    }

    fn release_key(&mut self) {
        if let Some(placeholder) = self.key_lines.release(&self.redactor) {
            self.join(self.open.at, &placeholder);
        }
    }

    fn join(&mut self, at: Option<Timestamp>, line: &str) {
        if !self.open.extend(at, line, &self.redactor) {
            self.close_record();
            self.open.start(at, line);
        }
    }

    fn close_record(&mut self) {
        if self.open.is_empty() || !self.is_sought() {
            return;
        }
        self.open.shorten(&self.redactor);
        // With a transcript, what is mined is what is recorded, so that a replay gives the same digest.
        let redacted = self.transcript.is_some().then(|| self.redactor.redact(&self.open.text));
        let text = redacted.as_deref().unwrap_or(&self.open.text);
        self.reading.read(text, self.open.at);
        let record = Record { index: self.digest.records, at: self.reading.at, severity: self.reading.severity, text };
        let placed = self.templates.add(record, &mut self.reading, &self.redactor);

        let digest = &mut self.digest;
        digest.records += 1;
        if matches!(digest.stream, LogStream::Host { .. }) {
            self.peers.count(text);
        }
        digest.unmined += u64::from(placed.is_none());
        digest.first_at = digest.first_at.into_iter().chain(record.at).min();
        digest.last_at = digest.last_at.max(record.at);

        let oldest = if self.tail.len() == LOG_TAIL_RECORDS { self.tail.pop_front() } else { None };
        let spent = oldest.map(|(sample, placed)| {
            self.templates.offer(placed, &sample, &self.redactor);
            sample
        });
        self.tail.push_back((Sample::of(record, spent, &self.redactor), placed));

        if let Some((transcript, redacted)) = self.transcript.as_mut().zip(redacted.as_ref()) {
            transcript.add(record.index, self.open.at, redacted, placed.is_some_and(|placed| placed.is_new));
        }
    }

    /// A search sees the record as redacted, or it could be used to guess a secret letter by letter.
    fn is_sought(&self) -> bool {
        let Some(sought) = &self.sought else { return true };
        let holds = |text: &str| text.to_lowercase().contains(sought);
        let is_placeholder = || sought.to_uppercase().contains(PLACEHOLDER_PREFIX);
        (holds(&self.open.text) || is_placeholder()) && holds(&self.redactor.mask(&self.open.text))
    }
}
