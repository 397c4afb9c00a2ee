//! How past incidents are told: to the reader, to the model, and in a postmortem.

use jiff::Timestamp;

use super::recall::{Lesson, Recall, Seen};
use super::signs::Likeness;
use super::{Incident, Judgement};
use crate::agent::cited_ids;
use crate::evidence::ObjectRef;
use crate::evidence::text::{clip, clip_markdown, clock, code};
use crate::limits::SUMMARY_CHARS;
use crate::report::CitedCause;

/// How much of a cause is quoted, tried in turn until the lines fit.
const CAUSE_CHARS: [usize; 3] = [SUMMARY_CHARS, 140, 60];

impl Recall {
    /// The fullest account that fits `room`, each line after a line break.
    pub fn lines(&self, top: Option<&CitedCause>, is_news: bool, room: usize) -> String {
        let seen = self.seen.as_ref().filter(|_| is_news).map(|seen| seen.line() + &link(seen.link.as_deref()));
        let ruling = |chars| {
            let lesson = self.lesson.as_ref().filter(|_| is_news);
            let lesson = lesson.map(|lesson| lesson.line(chars) + &link(lesson.link.as_deref()));
            self.rejection_here(top).and_then(|incident| ruling(incident, chars)).or(lesson)
        };
        let both = CAUSE_CHARS.map(|chars| [seen.clone(), ruling(chars)]);
        let one = CAUSE_CHARS.map(|chars| [None, ruling(chars)]);
        let forms = both.into_iter().chain(one).chain([[seen.clone(), None]]);
        let mut texts = forms.map(|lines| lines.iter().flatten().map(|line| format!("\n{line}")).collect::<String>());
        texts.find(|text| !text.is_empty() && text.chars().count() <= room).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.seen.is_none() && self.lesson.is_none() && !self.here.iter().any(Incident::is_rejected)
    }

    pub fn links(&self) -> impl Iterator<Item = &String> {
        let seen = self.seen.iter().filter_map(|seen| seen.link.as_ref());
        seen.chain(self.lesson.iter().filter_map(|lesson| lesson.link.as_ref()))
    }

    pub fn for_briefing(&self) -> Vec<String> {
        let lesson = self.lesson.iter().map(|lesson| lesson.line(SUMMARY_CHARS));
        let lines = self.rulings_here().into_iter().chain(lesson).chain(self.seen.iter().map(Seen::line));
        lines.map(|line| line.replace("**", "")).collect()
    }

    /// What people made of this thread's hypotheses, the latest first.
    pub fn rulings_here(&self) -> Vec<String> {
        self.here.iter().filter_map(|incident| ruling(incident, SUMMARY_CHARS)).collect()
    }

    /// The thread's last ruling on this cause, if that went against it.
    pub fn rejection_here(&self, top: Option<&CitedCause>) -> Option<&Incident> {
        let blames_it = |each: &&Incident| each.cause.as_ref().zip(top).is_some_and(|(a, b)| a.object == b.object);
        self.here.iter().find(blames_it).filter(|incident| incident.is_rejected())
    }
}

impl Seen {
    fn line(&self) -> String {
        let now = Timestamp::now();
        let last = clock(self.last_at, now);
        let times = match (self.threads, self.is_capped) {
            (1, false) => format!("once, at {last}"),
            (times, is_capped) => {
                let at_least = if is_capped { "at least " } else { "" };
                format!("{at_least}{times} times since {}, last at {last}", self.first_at.strftime("%b %-d"))
            }
        };
        format!("**Seen before:** {}, {times}", describe(&self.likeness))
    }
}

impl Lesson {
    fn line(&self, chars: usize) -> String {
        let at = clock(self.incident.at, Timestamp::now());
        match (&self.likeness, known_cause(&self.incident, chars)) {
            (Likeness::Fault, cause) if self.incident.is_rejected() => {
                let real = cause.map(|cause| format!(" The real cause then: {cause}")).unwrap_or_default();
                format!("**Caution:** this hypothesis was marked wrong for the incident of {at}.{real}")
            }
            (Likeness::Fault, cause) => format!("**Last confirmed cause:** {}", cause.unwrap_or_default()),
            (likeness, cause) => format!(
                "**Last confirmed cause** of {}, which may not be today's: {}",
                describe(likeness),
                cause.unwrap_or_default()
            ),
        }
    }
}

fn ruling(incident: &Incident, chars: usize) -> Option<String> {
    let Judgement { by, at, .. } = incident.judgement.as_ref()?;
    let (by, at, cause) = (code(by), clock(*at, Timestamp::now()), known_cause(incident, chars));
    if incident.is_confirmed() {
        return Some(format!("**Confirmed** by {by} at {at}: {}", cause?));
    }
    let hypothesis =
        incident.cause.as_ref().map_or("finding no cause".into(), |cause| format!("blaming {}", named(&cause.object)));
    let real = cause.map(|cause| format!(" The real cause: {cause}")).unwrap_or_default();
    Some(format!("**Marked wrong** by {by} at {at}: the answer {hypothesis}.{real}"))
}

/// Never a cause that was rejected, or that nobody ruled on.
fn known_cause(incident: &Incident, chars: usize) -> Option<String> {
    let confirmed = incident.cause.as_ref().filter(|_| incident.is_confirmed()).map(|cause| {
        // Its evidence ids belong to its own thread.
        let ids = cited_ids(&cause.summary);
        let summary = ids.iter().fold(cause.summary.clone(), |text, id| text.replace(&format!("[{id}]"), ""));
        clip_markdown(summary.trim(), chars)
    });
    confirmed.or_else(|| incident.real_cause().map(|cause| code(&clip(cause, chars))))
}

fn describe(likeness: &Likeness) -> String {
    match likeness {
        Likeness::Fault => "this fault".into(),
        Likeness::Alert => "this alert".into(),
        Likeness::LogTemplate => "this log line".into(),
        Likeness::Cause(object) => format!("a fault in {}", named(object)),
        Likeness::Workload(workload) => format!("trouble with {}", code(&workload.name)),
    }
}

fn named(object: &ObjectRef) -> String {
    format!("{} {}", object.kind, code(&object.name))
}

fn link(address: Option<&str>) -> String {
    address.map(|address| format!(" ([thread]({address}))")).unwrap_or_default()
}
