//! The answer that code gives by itself. It is shown first, and stands wherever a model gives no better one.

use std::time::Instant;

use super::intent::Intent;
use super::past::Recall;
use super::session::Turn;
use super::write_up::Draft;
use crate::agent::{Conclusion, cited_ids};
use crate::diagnosis::{Diagnosis, Verdict, log_reads};
use crate::evidence::{Facts, Kind, Ledger, ObjectRef, Read, Scope};
use crate::limits;
use crate::report::followup::{self, Findings};
use crate::report::{self, Answer, Checks, CitedCause, CoverageRow, Usage};

/// What the thread's earlier turns bring to this one.
#[derive(Default)]
pub struct Memory {
    pub scope: Option<Scope>,
    pub findings: Option<Findings>,
    pub postmortem: Option<Draft>,
    pub checks: Checks,
}

impl Memory {
    pub fn of(turns: &[&mut Turn]) -> Self {
        Self {
            scope: turns.last().map(|turn| turn.scope.clone()),
            findings: turns.last().map(|turn| turn.findings.clone()),
            postmortem: turns.iter().rev().find_map(|turn| turn.postmortem.clone()),
            checks: turns.last().map(|turn| turn.checks).unwrap_or_default(),
        }
    }

    pub fn is_follow_up(&self) -> bool {
        self.scope.is_some()
    }

    /// "Is it fixed?" is about the last findings, and a postmortem about the incident, even if the thread has looked at something else since.
    pub fn scope_to_continue(&self, question: &str) -> Option<&Scope> {
        let last = self.scope.as_ref()?;
        let findings = match Intent::of(question, last, true) {
            Intent::Progress => self.findings.as_ref(),
            Intent::Postmortem => self.postmortem.as_ref().map(|draft| &draft.findings),
            _ => None,
        };
        Some(findings.map_or(last, |findings| &findings.scope))
    }

    fn is_within(&self, scope: &Scope) -> bool {
        self.findings.as_ref().is_some_and(|findings| sees(scope, findings))
    }
}

/// Whether a sweep of `scope` would see these findings' causes if they were still there.
pub fn sees(scope: &Scope, Findings { scope: earlier, causes, .. }: &Findings) -> bool {
    let is_watched = |cause: &CitedCause| {
        let place = cause.workload.as_ref().unwrap_or(&cause.object);
        place.namespace.as_ref().is_none_or(|namespace| scope.covers(namespace))
            && (scope.subjects.is_empty() || scope.subjects.contains(place))
    };
    let is_same = earlier.namespaces == scope.namespaces && earlier.subjects == scope.subjects;
    earlier.cluster == scope.cluster && (is_same || !causes.is_empty() && causes.iter().all(is_watched))
}

/// One question, with what has been read for it.
pub struct Case<'a> {
    pub intent: Intent,
    pub scope: &'a Scope,
    pub memory: &'a Memory,
    pub facts: Facts,
    pub diagnosis: Diagnosis,
    pub recall: Recall,
    pub started: Instant,
    /// How much of the message the entry point needs for lines of its own.
    pub framing_chars: usize,
}

impl Case<'_> {
    /// The workload whose logs were asked for, and those logs.
    pub fn wanted_logs(&self) -> Option<(&ObjectRef, Vec<Read>)> {
        let blamed = self.diagnosis.causes.iter().filter_map(|cause| cause.workload.as_ref());
        let workloads = self.facts.objects.keys().filter(|id| Kind::WORKLOADS.contains(&id.kind));
        let in_scope: Vec<_> =
            workloads.filter(|id| id.namespace.as_ref().is_some_and(|each| self.scope.covers(each))).take(2).collect();
        let only = in_scope.first().copied().filter(|_| in_scope.len() == 1);
        let named = self.scope.subjects.iter().min_by_key(|subject| !Kind::WORKLOADS.contains(&subject.kind));
        let of = named.into_iter().chain(blamed).chain(only).next().filter(|_| self.intent == Intent::Logs)?;
        let mut reads = log_reads(&self.facts, self.scope, of);
        reads.truncate(limits::POD_LOG_READS);
        Some((of, reads))
    }

    /// What the footer and the entry point leave.
    pub fn room(&self) -> usize {
        report::ROOM.saturating_sub(self.framing_chars)
    }

    pub fn conclude(&self, ledger: &mut Ledger) -> Conclusion {
        self.conclude_with("", ledger)
    }

    /// The message ends in `note`, and is that much shorter.
    pub fn conclude_with(&self, note: &str, ledger: &mut Ledger) -> Conclusion {
        let room = self.room().saturating_sub(note.chars().count());
        let Self { scope, facts, diagnosis, memory, .. } = self;
        let narrower = match self.intent {
            _ if scope.unknown.is_some() => None,
            Intent::Logs => self.wanted_logs().map(|(of, reads)| followup::logs(of, &reads, facts, ledger)),
            Intent::Changes => Some(followup::changes(facts, scope, ledger)),
            Intent::Progress | Intent::Postmortem | Intent::Diagnosis => None,
        };
        let message = match (narrower, &memory.findings) {
            (Some(text), findings) => {
                // Whoever asks for logs is still told of a fault that the thread has not heard of.
                let shown = findings.iter().flat_map(|findings| &findings.causes);
                match diagnosis.causes.first().filter(|top| !shown.clone().any(|cause| cause.object == top.object)) {
                    Some(top) => format!("{text}\n\n**Also found:** {}", CitedCause::new(top, ledger).sentence()),
                    None => text,
                }
            }
            (None, Some(before))
                if self.intent == Intent::Progress && scope.unknown.is_none() && memory.is_within(scope) =>
            {
                followup::progress(room, before, diagnosis, scope, ledger)
            }
            (None, _) if !self.recall.is_empty() => {
                report::message(room.saturating_sub(limits::PRECEDENT_CHARS), diagnosis, scope, ledger)
            }
            (None, _) => report::message(room, diagnosis, scope, ledger),
        };
        let causes = diagnosis.causes.iter().map(|cause| CitedCause::new(cause, ledger)).collect();
        Conclusion { verdict: diagnosis.verdict, causes, message: message + note, postmortem: None }
    }

    pub fn is_first_incident(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Incident
            && self.memory.postmortem.is_none()
            && !matches!(self.intent, Intent::Logs | Intent::Changes)
    }

    /// Whether the thread has yet to be given this hypothesis, or any at all about this place.
    pub fn is_news(&self, top: Option<&CitedCause>) -> bool {
        let Some(before) = &self.memory.findings else { return true };
        match top {
            _ if matches!(self.intent, Intent::Logs | Intent::Changes) => false,
            None => !self.memory.is_within(self.scope),
            Some(top) => match self.recall.rejection_here(Some(top)).and_then(|rejected| rejected.cause.as_ref()) {
                // A second look may blame the same object for another reason.
                Some(rejected) => rejected.summary != top.summary,
                None => before.causes.first().is_none_or(|shown| shown.object != top.object),
            },
        }
    }

    pub fn is_overturned(&self, conclusion: &Conclusion) -> bool {
        conclusion.causes.first().map(|cause| &cause.object) != self.diagnosis.causes.first().map(|cause| &cause.object)
    }

    /// A reply that only shows logs or changes, or that could not look, leaves the earlier findings standing.
    pub fn findings(&self, answer: &Answer) -> Findings {
        let settles_nothing = matches!(self.intent, Intent::Logs | Intent::Changes)
            || (answer.verdict == Verdict::Inconclusive && answer.causes.is_empty());
        if let Some(earlier) = self.memory.findings.as_ref().filter(|each| settles_nothing && !each.causes.is_empty()) {
            return earlier.clone();
        }
        let is_ours = |cause: &CitedCause| self.diagnosis.causes.iter().any(|each| each.object == cause.object);
        let is_over = matches!(answer.verdict, Verdict::Healthy | Verdict::Recovered);
        Findings {
            scope: self.scope.clone(),
            causes: if is_over { Vec::new() } else { answer.causes.clone() },
            led_by_model: answer.causes.first().is_some_and(|cause| !is_ours(cause)),
            impact: self.diagnosis.causes.first().and_then(|cause| Some(cause.impact.as_ref()?.text.clone())),
        }
    }

    /// The answer stands without it, so a failure is only logged.
    pub fn chart(&self) -> Option<Vec<u8>> {
        let plot = self.diagnosis.plot.as_ref().filter(|_| !self.memory.is_follow_up())?;
        report::chart(plot).inspect_err(|error| tracing::warn!("no chart: {error}")).ok()
    }

    /// Its evidence is what it cites.
    pub fn answer(&self, conclusion: Conclusion, usage: Usage, ledger: &Ledger) -> Answer {
        let Conclusion { verdict, causes, message, postmortem } = conclusion;
        let mut cited = cited_ids(&message);
        cited.extend(cited_ids(postmortem.as_deref().unwrap_or_default()));
        cited.extend(causes.iter().flat_map(|cause| &cause.evidence));
        let footer = report::footer(&self.facts, self.scope, &usage, self.started.elapsed());
        // Only a message that code wrote is held to a length.
        let used = if usage.model_requests == 0 { message.chars().count() + footer.chars().count() + 2 } else { 0 };
        let room = limits::MESSAGE_CHARS.saturating_sub(used + self.framing_chars);
        let past = self.recall.lines(causes.first(), self.is_news(causes.first()), room);
        let mut dashboards = report::dashboards::of(&causes, &self.facts);
        while past.chars().count() + report::dashboards::line(&dashboards).chars().count() > room {
            dashboards.pop();
        }
        let threads = self.recall.links().filter(|link| past.contains(*link)).cloned();
        Answer {
            verdict,
            causes,
            message: format!("{message}{past}{}\n\n{footer}", report::dashboards::line(&dashboards)),
            links: dashboards.iter().map(|dashboard| dashboard.url.to_string()).chain(threads).collect(),
            incident: None,
            postmortem,
            postmortem_file_name: report::postmortem_file_name(self.scope),
            evidence: cited.into_iter().filter_map(|id| ledger.get(id)).cloned().collect(),
            coverage: CoverageRow::summarize(&self.facts.coverage),
            usage,
            chart: None,
        }
    }
}
