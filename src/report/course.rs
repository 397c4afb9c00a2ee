//! How an incident went, gathered over a whole thread: the part of a postmortem that code writes, whoever drafts the rest.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::message::cite;
use crate::diagnosis::Diagnosis;
use crate::evidence::Ledger;
use crate::evidence::text::duration;
use crate::limits;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Course {
    /// Oldest first.
    moments: Vec<Entry>,
    onset: Option<Timestamp>,
    detected: Option<Entry>,
}

/// One line of Markdown, with its time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    pub text: String,
}

/// What the thread's checks showed, which is all that is known of when the incident ended.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Checks {
    pub last_failing: Option<Timestamp>,
    pub first_clear: Option<Timestamp>,
}

pub struct Account<'a> {
    pub course: &'a Course,
    pub checks: Checks,
    /// What people made of the hypotheses.
    pub rulings: Vec<String>,
    /// What people said and did, oldest first.
    pub deeds: Vec<Entry>,
}

impl Course {
    /// Adds what a diagnosis shows. The cluster forgets, so nothing that was known is taken away.
    pub fn add(&mut self, diagnosis: &Diagnosis, ledger: &mut Ledger) {
        for moment in &diagnosis.timeline {
            let text = cite(&moment.claim, ledger);
            // The same moment is told with new counts and evidence ids on a later look.
            let gist = |text: &str| text.replace(|each: char| each.is_ascii_digit(), "");
            let is_known = self.moments.iter().any(|known| known.at == moment.at && gist(&known.text) == gist(&text));
            if !is_known && self.moments.len() < limits::COURSE_MOMENTS {
                self.moments.push(Entry { at: moment.at, text });
            }
        }
        self.moments.sort_by_key(|moment| moment.at);
        self.onset = self.onset.or(diagnosis.causes.first().and_then(|cause| cause.onset));
    }

    /// The earliest notice counts, of those that came after the trouble began.
    pub fn noticed(&mut self, at: Timestamp, how: String) {
        if self.onset.is_none_or(|onset| at >= onset) && self.detected.as_ref().is_none_or(|known| at < known.at) {
            self.detected = Some(Entry { at, text: how });
        }
    }
}

impl Account<'_> {
    /// They go at the top, because a person's word outranks the draft's.
    pub(super) fn rulings(&self) -> Option<String> {
        let lines: Vec<_> = self.rulings.iter().map(|ruling| format!("- {ruling}")).collect();
        (!lines.is_empty()).then(|| format!("## Confirmed cause\n\n{}", lines.join("\n")))
    }

    pub(super) fn sections(&self) -> String {
        let timeline = entries(&self.course.moments).unwrap_or("Open: nothing that was read has a time.".into());
        let mut text = format!("## Timeline (UTC)\n\n{timeline}");
        if self.checks.last_failing.is_some() {
            text += &format!("\n\n## Detection and recovery (UTC)\n\n{}", self.times().join("\n"));
        }
        text.extend(entries(&self.deeds).map(|deeds| format!("\n\n## What people said and did (UTC)\n\n{deeds}")));
        text
    }

    fn times(&self) -> [String; 3] {
        let Course { onset, detected, .. } = self.course;
        let told = |at: Timestamp| match onset.filter(|onset| *onset <= at) {
            Some(onset) => format!("{}, {} after it began", time(at), duration(at.duration_since(onset))),
            None => time(at),
        };
        let failing = self.checks.last_failing.map(time).unwrap_or_default();
        [
            format!("- Began: {}", onset.map_or("open".into(), time)),
            format!(
                "- Detected: {}",
                detected.as_ref().map_or("open".into(), |each| format!("{}: {}", told(each.at), each.text))
            ),
            match self.checks.first_clear {
                Some(clear) => format!("- Recovered: by {}. It was last seen failing at {failing}", told(clear)),
                None => format!("- Recovered: open. It was last seen failing at {failing}"),
            },
        ]
    }
}

fn entries(entries: &[Entry]) -> Option<String> {
    let lines: Vec<_> = entries.iter().map(|entry| format!("- **{}** {}", time(entry.at), entry.text)).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn time(at: Timestamp) -> String {
    at.strftime("%F %T").to_string()
}
