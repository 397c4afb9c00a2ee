//! Checks a model's answer in code before anyone sees it. A good answer passes untouched.

mod citations;
mod commands;
mod lead;
mod passages;
mod quotes;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ops::Range;

pub use citations::cited_ids;
pub(super) use quotes::Corpus;

use super::briefing::Briefing;
use super::run::{Effort, Unanswered};
use super::statement::Statement;
use super::wording;
use crate::evidence::text::{clip, code};
use crate::evidence::{Facts, Ledger};
use crate::report::marker;
use lead::Lead;
use passages::Passage;

const UNVERIFIED: &str = "(unverified: not in the evidence)";
const NOT_BUILT: &str = "(⚠️ written by the model, not built by Inquest: check it before you run it)";

/// An answer with its false citations dropped, and its false quotes and own commands marked.
pub struct Draft {
    pub(super) message: String,
    pub(super) postmortem: Option<String>,
    pub(super) statement: Option<Statement>,
    pub(super) standing: Standing,
    /// What the model is asked to repair.
    pub(super) faults: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Declined,
    Garbled,
    /// It has nothing to check it by.
    Uncited,
    /// It cites evidence that exists, or quotes it.
    Cited,
}

impl Draft {
    pub(super) fn accept(self) -> Result<Self, Unanswered> {
        match self.standing {
            Standing::Declined => Err(Unanswered::Declined),
            Standing::Garbled => Err(Unanswered::Garbled),
            Standing::Uncited | Standing::Cited => Ok(self),
        }
    }
}

pub(super) struct Verifier<'a> {
    briefing: &'a Briefing<'a>,
    effort: &'a Effort,
    known: Known<'a>,
}

/// What an answer may cite, quote and tell people to run.
struct Known<'a> {
    ledger: &'a Ledger,
    /// What sources returned, and what code concluded from it.
    evidence: Corpus,
    /// All else that was read. It is large, so it is searched only for a quote that `evidence` lacks.
    facts: &'a Facts,
    swept: OnceCell<Corpus>,
    /// What people and earlier answers said, which may be quoted but not as evidence.
    hearsay: Corpus,
    commands: Vec<&'a str>,
}

impl<'a> Verifier<'a> {
    /// `earlier` holds the thread's questions and answers so far.
    pub fn new(briefing: &'a Briefing<'a>, effort: &'a Effort, earlier: &[String]) -> Self {
        let (diagnosis, ledger) = (briefing.diagnosis, &effort.ledger);
        let causes = diagnosis.causes.iter();
        let claims = causes.clone().flat_map(|cause| [&cause.quote, &cause.change, &cause.impact]).flatten();
        let claims = claims.chain(&diagnosis.grounds).chain(&diagnosis.ruled_out).chain(&diagnosis.further);
        let claims = claims.chain(diagnosis.timeline.iter().map(|moment| &moment.claim)).map(|claim| &*claim.text);
        let concluded = causes.clone().flat_map(|cause| [&*cause.summary, &*cause.next.advice]).chain(claims);
        let gaps = briefing.facts.coverage.iter().chain(&effort.calls.coverage).map(|each| each.outcome.detail());
        let evidence = ledger.entries().iter().map(|each| &*each.text).chain(concluded).chain(gaps);

        let skills = briefing.skills.all().iter().map(|skill| &*skill.body);
        let earlier = earlier.iter().filter(|text| !text.contains(UNVERIFIED));
        let said = briefing.remarks.iter().chain(earlier).map(String::as_str).chain([briefing.question]).chain(skills);
        let in_advice = causes.clone().flat_map(|cause| cause.next.advice.split('`').skip(1).step_by(2));
        let commands = causes.filter_map(|cause| cause.next.command.as_deref()).chain(in_advice);
        let commands = commands.flat_map(|command| command.split(" && ")).collect();
        Self {
            briefing,
            effort,
            known: Known {
                ledger,
                evidence: Corpus::new(evidence),
                facts: briefing.facts,
                swept: OnceCell::new(),
                hearsay: Corpus::new(said),
                commands,
            },
        }
    }

    /// What the model was shown is no secret, be it a Secret's name or who made a change.
    pub fn redact(&self, answer: &str) -> String {
        let Known { ledger, facts, commands, .. } = &self.known;
        let was_shown = |value: &str| {
            ledger
                .entries()
                .iter()
                .map(|each| &*each.text)
                .chain(commands.iter().copied())
                .any(|text| text.contains(value))
                || facts.objects.keys().any(|id| id.name == value)
        };
        ledger.redactor().redact_markdown(answer, was_shown).to_string()
    }

    pub fn check(&self, answer: &str) -> Draft {
        let (message, postmortem) = marker::split(answer);
        let (statement, message) = Statement::take_from(&message);
        let mut faults = Vec::new();
        let message = self.known.mark(&message, &mut faults);
        let postmortem = postmortem.map(|text| self.known.mark(&text, &mut faults));
        let standing = self.standing(&message, postmortem.as_deref());
        match standing {
            Standing::Declined => faults.push("You do have access: use the briefing and the tools.".into()),
            Standing::Garbled => faults.push("It is empty or garbled.".into()),
            Standing::Uncited | Standing::Cited => {}
        }
        Draft { message, postmortem, statement, standing, faults }
    }

    fn standing(&self, message: &str, postmortem: Option<&str>) -> Standing {
        let text = if message.is_empty() { postmortem.unwrap_or_default() } else { message };
        if text.is_empty() || is_garbled(text) {
            Standing::Garbled
        } else if cited_ids(text).iter().any(|id| self.known.ledger.get(*id).is_some()) || self.known.is_quoted_in(text)
        {
            Standing::Cited
        } else if wording::refuses(text, self.briefing.is_follow_up) && !self.effort.calls.model_read_something() {
            Standing::Declined
        } else {
            Standing::Uncited
        }
    }
}

/// A small or broken model emits stray bytes, or the same few words without end.
fn is_garbled(text: &str) -> bool {
    let words: Vec<&str> = text.split_whitespace().collect();
    let strays =
        text.chars().filter(|each| *each == char::REPLACEMENT_CHARACTER || each.is_control() && !each.is_whitespace());
    strays.count() > 2 || (words.len() >= 20 && words.iter().collect::<BTreeSet<_>>().len() * 10 < words.len().min(200))
}

impl Known<'_> {
    fn mark(&self, text: &str, faults: &mut Vec<String>) -> String {
        let passages = passages::find(text);
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        for (range, kept, false_ids) in citations::corrections(text, &passages, self.ledger) {
            faults.extend(false_ids.iter().map(|id| format!("{id} does not exist.")));
            edits.push((range, kept));
        }
        for passage in &passages {
            let mut notes = Vec::new();
            if commands::has_foreign_change(passage, &self.commands) {
                notes.push(NOT_BUILT);
            }
            if let Some(quote) = self.false_quote(text, passage) {
                faults.push(format!(
                    "{} is not in the evidence. Quote exactly, or do not quote.",
                    code(&clip(quote, 160))
                ));
                notes.push(UNVERIFIED);
            }
            edits.extend(notes.into_iter().map(|note| (passage.range.end..passage.range.end, passage.note(note))));
        }
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut marked, mut copied) = (String::new(), 0);
        for (range, replacement) in edits {
            marked.extend([text.get(copied..range.start).unwrap_or_default(), &replacement]);
            copied = copied.max(range.end);
        }
        marked + text.get(copied..).unwrap_or_default()
    }

    fn false_quote<'a>(&self, text: &str, passage: &'a Passage) -> Option<&'a str> {
        if passage.form == passages::Form::Prose {
            return None;
        }
        let lead = Lead::of(text.get(..passage.range.start).unwrap_or_default());
        let may_be_hearsay = lead.recalls() || !quotes::is_cited(text, passage);
        let is_a_query = |quote: &str| self.ledger.entries().iter().any(|each| *each.query == *quote);
        quotes::claimed(text, passage, &lead).find(|quote| {
            !(self.evidence.holds_reading(quote)
                || is_a_query(quote)
                || (may_be_hearsay && self.hearsay.holds(quote))
                || self.was_read(quote))
        })
    }

    fn is_quoted_in(&self, text: &str) -> bool {
        passages::find(text).iter().flat_map(quotes::telling).any(|quote| self.was_read(quote))
    }

    fn was_read(&self, quote: &str) -> bool {
        let sweep = || {
            let lines = self.facts.logs.values().flat_map(|digest| {
                digest.templates.iter().flat_map(|template| [&template.first, &template.last]).chain(&digest.tail)
            });
            let manifests = self.facts.objects.values().map(|object| object.manifest.to_json());
            Corpus::new(manifests.chain(lines.map(|line| line.text.to_string())))
        };
        self.evidence.holds(quote) || self.swept.get_or_init(sweep).holds(quote)
    }
}

#[cfg(test)]
mod tests;
