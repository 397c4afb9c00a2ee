//! Answers to follow-ups that need no model: logs, what changed, and whether it is fixed.

use serde::{Deserialize, Serialize};

use super::CitedCause;
use super::excerpt::excerpt;
use super::message::{ROOM, cite, next_step};
use crate::diagnosis::{Diagnosis, Verdict, recent_changes};
use crate::evidence::text::{clip_markdown, clock, code, count, duration};
use crate::evidence::{Facts, Ledger, LogDigest, LogStream, ObjectRef, Outcome, Read, Scope};
use crate::limits;

/// Left free for a cause that the thread has not heard of.
const ALSO_FOUND_CHARS: usize = limits::SUMMARY_CHARS + 50;

/// What an answer found, kept so that the next one can say what is different.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    pub scope: Scope,
    /// As the reader saw them.
    pub causes: Vec<CitedCause>,
    /// The first cause is the model's own, so the analyzers' silence on it shows nothing.
    pub led_by_model: bool,
    pub impact: Option<String>,
}

impl CitedCause {
    /// The summary with its first citations.
    pub fn sentence(&self) -> String {
        self.evidence.iter().take(3).fold(self.summary.clone(), |text, id| format!("{text} [{id}]"))
    }
}

/// `reads` are the workload's logs, troubled containers first.
pub fn logs(of: &ObjectRef, reads: &[Read], facts: &Facts, ledger: &mut Ledger) -> String {
    let digests: Vec<&LogDigest> = reads.iter().filter_map(|read| digest(read, facts)).collect();
    let mut outcomes = facts.coverage.iter().filter(|each| reads.contains(&each.read)).map(|each| &each.outcome);
    let name = code(&of.name);
    if digests.is_empty() {
        return match outcomes.find(|outcome| matches!(outcome, Outcome::Failed(_))) {
            Some(failure) => {
                format!("**Could not read the logs of {name}:** {}", code(&clip_markdown(failure.detail(), 300)))
            }
            None if reads.is_empty() => format!("**{name} has no container that has started, so there are no logs.**"),
            None => format!("**{name} has logged nothing in this time.**"),
        };
    }
    let shown = digests.len().min(2);
    let mut parts = vec![format!("**Logs of {name}**")];
    for digest in digests.iter().take(shown) {
        let observation = excerpt(digest, ROOM / 2 / shown);
        let id = ledger.cite(&observation);
        let (heading, lines) = observation.text.split_once('\n').unwrap_or((&observation.text, ""));
        parts.push(format!("{} [{id}]\n```\n{}\n```", code(heading), lines.replace("```", "'''")));
    }
    if digests.len() > shown {
        parts.push(format!("{} not shown.", count(digests.len() - shown, "more log")));
    }
    parts.join("\n")
}

fn digest<'a>(read: &Read, facts: &'a Facts) -> Option<&'a LogDigest> {
    let Read::ContainerLogs { namespace, pod, container, previous, .. } = read else { return None };
    let (namespace, pod, container) = (namespace.to_string(), pod.to_string(), container.to_string());
    let stream = LogStream::Container { namespace, pod, container, previous: *previous };
    facts.logs.get(&stream).filter(|digest| digest.records > 0)
}

pub fn changes(facts: &Facts, scope: &Scope, ledger: &mut Ledger) -> String {
    let changes = recent_changes(facts, scope);
    let period = duration(limits::CHANGE_WINDOW.max(scope.window.end.duration_since(scope.window.start)));
    if changes.is_empty() {
        let could_look =
            facts.coverage.iter().any(|each| each.read.topic() == "deployments" && each.outcome.is_complete());
        return match could_look {
            true => format!("**What was read shows no change in the last {period}.**"),
            false => "**Cannot tell what changed:** the workloads could not be read.".into(),
        };
    }
    let mut text = format!("**Changes in the last {period}, newest first**");
    let mut rest = changes.iter().peekable();
    while let Some(change) = rest.next_if(|change| text.len() + change.text.len().min(300) < ROOM - ALSO_FOUND_CHARS) {
        text += &format!("\n- {}", cite(change, ledger));
    }
    match rest.count() {
        0 => text,
        left_out => format!("{text}\n- and {left_out} more"),
    }
}

/// Says "fixed" only when reads that succeeded show health, never merely because a cause is no longer found.
pub fn progress(room: usize, before: &Findings, diagnosis: &Diagnosis, scope: &Scope, ledger: &mut Ledger) -> String {
    let then = clock(before.scope.window.end, scope.window.end);
    let is_well = matches!(diagnosis.verdict, Verdict::Healthy | Verdict::Recovered);
    let now = if is_well { &[][..] } else { &diagnosis.causes };
    let (same, mut gone): (Vec<_>, Vec<_>) =
        before.causes.iter().partition(|old| now.iter().any(|cause| cause.object == old.object));
    // With more faults than are ranked, one that left the ranking may still be there.
    gone.retain(|_| diagnosis.further.is_empty() || is_well);
    let new: Vec<_> = now.iter().filter(|cause| !before.causes.iter().any(|old| old.object == cause.object)).collect();
    let unchecked = before.causes.first().filter(|first| before.led_by_model && gone.contains(first));

    let mut lines = vec![match () {
        () if now.is_empty() && !is_well => "**Cannot tell whether it is fixed.**".into(),
        () if before.causes.is_empty() && now.is_empty() => {
            format!("**No cause was found at {then}, and none is now.**")
        }
        () if before.causes.is_empty() => format!("**No: something has gone wrong since {then}.**"),
        () if !same.is_empty() && gone.len() > usize::from(unchecked.is_some()) => {
            format!("**Only partly fixed since {then}.**")
        }
        () if !same.is_empty() => format!("**Not fixed: the cause found at {then} is still there.**"),
        () if !new.is_empty() => format!("**Not fixed: the cause is not the same as at {then}.**"),
        () if is_well && unchecked.is_none() => format!("**It looks fixed: what was wrong at {then} is gone.**"),
        () => "**Cannot tell whether it is fixed.**".into(),
    }];
    for cause in now.iter().take(2) {
        let label = if new.iter().any(|each| each.object == cause.object) { "New" } else { "Still" };
        lines.push(format!("**{label}:** {}", CitedCause::new(cause, ledger).sentence()));
    }
    if let Some(top) = now.first() {
        if let Some(impact) = &top.impact {
            let was = before.impact.as_ref().filter(|was| **was != impact.text && !same.is_empty());
            lines.push(format!(
                "**Impact now:** {}{}",
                cite(impact, ledger),
                was.map(|was| format!(" (was: {was})")).unwrap_or_default()
            ));
        }
        lines.push(format!("**Next:** {}", next_step(&top.next)));
    } else {
        lines.extend(diagnosis.grounds.iter().take(2).map(|claim| format!("**Now:** {}", cite(claim, ledger))));
        lines.extend(
            diagnosis.open_questions.iter().take(usize::from(!is_well)).map(|text| format!("**Open:** {text}")),
        );
    }
    for old in gone.iter().take(2) {
        let label = if unchecked == Some(old) { "Not checked, as only the model found it" } else { "No longer seen" };
        lines.push(format!("**{label}:** {}", old.summary));
    }
    let since = diagnosis.timeline.iter().rev().filter(|moment| moment.at > before.scope.window.end).take(2);
    lines.extend(
        since.map(|moment| format!("**{}:** {}", clock(moment.at, scope.window.end), cite(&moment.claim, ledger))),
    );

    let mut length = 0;
    lines.retain(|line| {
        length += line.chars().count() + 1;
        length <= room
    });
    lines.join("\n")
}
