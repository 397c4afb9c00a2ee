//! A thread's postmortem. Once an incident is over the cluster no longer shows it, so each draft builds on the last.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::intent::Intent;
use super::reply::{Case, sees};
use super::{Question, Remark};
use crate::agent::Conclusion;
use crate::diagnosis::Verdict;
use crate::evidence::Ledger;
use crate::evidence::text::{clip, code};
use crate::limits;
use crate::paging::Page;
use crate::report::followup::Findings;
use crate::report::{self, Account, Checks, Course, Entry};

/// What was written while the incident lasted.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft {
    /// Without the sections that code adds.
    text: String,
    course: Course,
    pub findings: Findings,
}

pub struct WriteUp {
    pub postmortem: String,
    text: String,
    course: Course,
}

impl WriteUp {
    pub fn into_draft(self, findings: Findings) -> Draft {
        Draft { text: self.text, course: self.course, findings }
    }
}

impl Case<'_> {
    /// The thread's draft, if this look is at the same incident.
    fn earlier_draft(&self) -> Option<&Draft> {
        self.memory.postmortem.as_ref().filter(|draft| sees(self.scope, &draft.findings))
    }

    /// The thread's checks with this one.
    pub fn checks(&self, verdict: Verdict) -> Checks {
        let (before, now) = (self.memory.checks, Some(self.scope.window.end));
        let is_elsewhere = self.memory.postmortem.is_some() && self.earlier_draft().is_none();
        // The analyzers' silence on a cause that only a model saw shows nothing.
        let is_watched = self.earlier_draft().is_some_and(|draft| !draft.findings.led_by_model);
        match verdict {
            Verdict::Incident if !is_elsewhere => Checks { last_failing: now, first_clear: None },
            Verdict::Healthy | Verdict::Recovered if is_watched => {
                Checks { first_clear: before.first_clear.or(now), ..before }
            }
            _ => before,
        }
    }

    /// Takes the model's draft from the conclusion, if it wrote one.
    pub fn write_up(
        &self,
        conclusion: &mut Conclusion,
        question: &Question,
        page: Option<Page>,
        ledger: &mut Ledger,
    ) -> WriteUp {
        let (earlier, now) = (self.earlier_draft(), self.scope.window.end);
        let checks = match earlier {
            Some(_) => self.checks(conclusion.verdict),
            None => {
                Checks { last_failing: (conclusion.verdict == Verdict::Incident).then_some(now), first_clear: None }
            }
        };
        let is_gone = conclusion.causes.is_empty() || conclusion.verdict == Verdict::Recovered;
        let text = match (conclusion.postmortem.take(), earlier.filter(|_| is_gone)) {
            (Some(by_model), _) => by_model,
            (None, Some(earlier)) => {
                report::updated_postmortem(&earlier.text, checks, &self.diagnosis, self.scope, ledger)
            }
            (None, None) => self.draft(conclusion, ledger),
        };

        let mut course = earlier.map(|draft| draft.course.clone()).unwrap_or_default();
        course.add(&self.diagnosis, ledger);
        if let Some(alert) = &self.scope.alert {
            course.noticed(alert.started_at.unwrap_or(now), format!("the alert {} fired", code(&alert.name)));
        }
        for Remark { author, at, .. } in remarks(question) {
            course.noticed(*at, format!("{} wrote in the thread", code(author)));
        }
        if question.alert.is_none() {
            course.noticed(now, format!("{} asked", code(&question.asker)));
        }

        let account =
            Account { course: &course, checks, rulings: self.recall.rulings_here(), deeds: self.deeds(question, page) };
        WriteUp { postmortem: report::complete_postmortem(&text, &account, ledger), text, course }
    }

    fn draft(&self, conclusion: &Conclusion, ledger: &mut Ledger) -> String {
        let draft = report::postmortem(&self.diagnosis, &self.facts, self.scope, ledger);
        let Some(cause) = conclusion.causes.first().filter(|_| self.is_overturned(conclusion)) else { return draft };
        let (title, rest) = draft.split_once('\n').unwrap_or((&draft, ""));
        format!(
            "{title}\n\n> This draft follows Inquest's own checks. The model put another cause first, {}: {}\n{rest}",
            code(&cause.object.to_string()),
            cause.summary
        )
    }

    fn deeds(&self, question: &Question, page: Option<Page>) -> Vec<Entry> {
        let said = |at: Timestamp, author: &str, text: &str| Entry {
            at,
            text: format!("{}: {}", code(author), code(&clip(text, limits::POSTMORTEM_REMARK_CHARS))),
        };
        let mut deeds: Vec<_> = remarks(question).iter().map(|each| said(each.at, &each.author, &each.text)).collect();
        if let Some(first) = deeds.first().filter(|_| deeds.len() >= limits::THREAD_REMARKS) {
            let text = format!("Only the latest {} messages after this one were read.", deeds.len() - 1);
            deeds.push(Entry { at: first.at, text });
        }
        // "I rolled it back, write the postmortem" is part of the story.
        if self.intent == Intent::Postmortem && !question.wants_postmortem && !deeds.is_empty() {
            deeds.push(said(Timestamp::now(), &question.asker, &question.text));
        }
        deeds.extend(
            page.map(|page| Entry { at: page.at, text: format!("{} paged through PagerDuty.", code(&page.by)) }),
        );
        deeds.sort_by_key(|deed| deed.at);
        deeds
    }
}

/// An alert's context is its own hints, which nobody said in the thread.
fn remarks(question: &Question) -> &[Remark] {
    if question.alert.is_some() { &[] } else { &question.context }
}
