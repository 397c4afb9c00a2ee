//! Checks a model's answer in code before anyone sees it. A good answer passes untouched.

mod citations;
mod commands;
mod passages;
mod quotes;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub use citations::cited_ids;
pub(super) use quotes::Corpus;

use super::briefing::Briefing;
use super::run::{Effort, Unanswered};
use super::skills::mentions;
use super::statement::Statement;
use crate::evidence::text::{clip, code};
use crate::evidence::{Kind, Ledger};
use crate::limits;
use crate::report::marker;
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
    Unfounded,
    /// Short, or about this cluster, but with nothing to check it by.
    Uncited,
    Cited,
}

impl Draft {
    pub(super) fn accept(self) -> Result<Self, Unanswered> {
        match self.standing {
            Standing::Declined => Err(Unanswered::Declined),
            Standing::Unfounded => Err(Unanswered::Unfounded),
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
    /// What people wrote, which may be quoted but not as evidence.
    hearsay: Corpus,
    commands: Vec<&'a str>,
}

impl<'a> Verifier<'a> {
    pub fn new(briefing: &'a Briefing<'a>, effort: &'a Effort) -> Self {
        let (diagnosis, ledger) = (briefing.diagnosis, &effort.ledger);
        let causes = diagnosis.causes.iter();
        let claims = causes.clone().flat_map(|cause| [&cause.quote, &cause.change, &cause.impact]).flatten();
        let claims = claims.chain(&diagnosis.grounds).chain(&diagnosis.ruled_out).chain(&diagnosis.further);
        let claims = claims.chain(diagnosis.timeline.iter().map(|moment| &moment.claim)).map(|claim| &*claim.text);
        let concluded = causes.clone().flat_map(|cause| [&*cause.summary, &*cause.next.advice]).chain(claims);
        let gaps = briefing.facts.coverage.iter().chain(&effort.calls.coverage).map(|each| each.outcome.detail());
        let evidence = ledger.entries().iter().map(|each| &*each.text).chain(concluded).chain(gaps);

        let skills = briefing.skills.all().iter().map(|skill| &*skill.body);
        let said = briefing.remarks.iter().map(String::as_str).chain([briefing.question]).chain(skills);
        let in_advice = causes.clone().flat_map(|cause| cause.next.advice.split('`').skip(1).step_by(2));
        let commands = causes.filter_map(|cause| cause.next.command.as_deref()).chain(in_advice);
        let commands = commands.flat_map(|command| command.split(" && ")).collect();
        Self {
            briefing,
            effort,
            known: Known { ledger, evidence: Corpus::new(evidence), hearsay: Corpus::new(said), commands },
        }
    }

    pub fn check(&self, answer: &str) -> Draft {
        let (message, postmortem) = marker::split(answer);
        let (statement, message) = Statement::take_from(&message);
        let mut faults = Vec::new();
        let message = self.known.mark(&message, &mut faults);
        let postmortem = postmortem.map(|text| self.known.mark(&text, &mut faults));
        let standing = self.standing(&message, postmortem.as_deref(), &faults);
        match standing {
            Standing::Declined => faults.push("You do have access: use the briefing and the tools.".into()),
            Standing::Unfounded => faults.push("It cites no evidence. Cite it as [E1].".into()),
            Standing::Uncited | Standing::Cited => {}
        }
        Draft { message, postmortem, statement, standing, faults }
    }

    fn standing(&self, message: &str, postmortem: Option<&str>, faults: &[String]) -> Standing {
        static NO_ACCESS: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = "(?:n't|n’t|not|no|unable to|lack)(?: have)?(?: [a-z-]+){0,3} access|pas (?:d'|d’)?acc(?:è|e)s\
                |(?:peux|puis) pas acc|kein(?:en)? zugriff|nicht zugreifen|no (?:tengo acceso|puedo acceder)\
                |não tenho acesso|non ho accesso|нет доступа|无法访问|アクセスでき";
            Regex::new(pattern).expect("the pattern is valid")
        });
        let lowercase = message.to_lowercase();
        let is_cited = !cited_ids(if message.is_empty() { postmortem.unwrap_or_default() } else { message }).is_empty();
        let names_something = self.names().any(|name| lowercase.contains(name) && mentions(&lowercase, name));
        // Secrets really are out of its reach, so saying that is an answer.
        let declines = NO_ACCESS.is_match(&lowercase) && !lowercase.contains("secret");
        let is_short_reply = faults.is_empty() && (1..=limits::UNCITED_REPLY_BYTES).contains(&message.len());

        if declines && !self.effort.calls.model_read_something() && !(is_cited && names_something) {
            Standing::Declined
        } else if is_garbled(message) {
            Standing::Unfounded
        } else if is_cited {
            Standing::Cited
        } else if names_something || postmortem.is_some() || is_short_reply {
            Standing::Uncited
        } else {
            Standing::Unfounded
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        let objects = self.briefing.facts.objects.keys().filter(|id| id.kind != Kind::Event).map(|id| &*id.name);
        let blamed = self.briefing.diagnosis.causes.iter().map(|cause| &*cause.object.name);
        self.briefing.scope.namespaces.iter().map(|name| &**name).chain(blamed).chain(objects)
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
        for (range, kept, false_ids) in citations::false_ones(text, &passages, self.ledger) {
            faults.push(format!("{false_ids} does not exist."));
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
        let is_cited = quotes::is_cited(text, passage);
        let is_a_query = |quote: &str| self.ledger.entries().iter().any(|each| *each.query == *quote);
        quotes::claimed(text, passage).find(|quote| {
            !(self.evidence.holds(quote) || is_a_query(quote) || (!is_cited && self.hearsay.holds(quote)))
        })
    }
}

#[cfg(test)]
mod tests;
