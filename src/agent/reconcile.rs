//! Sets the model's answer beside the analyzers' diagnosis, so that a disagreement is never hidden.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::briefing::Briefing;
use super::model::CUT_OFF;
use super::skills::mentions;
use super::statement::Statement;
use super::verify::{Corpus, Draft, Standing, cited_ids};
use super::wording;
use crate::diagnosis::{Cause, Confidence, Verdict};
use crate::evidence::text::{clip_markdown, one_line};
use crate::evidence::{EvidenceId, Kind, Ledger, Name, ObjectRef};
use crate::limits;
use crate::report::CitedCause;

/// What the reader is told.
pub struct Conclusion {
    pub verdict: Verdict,
    pub causes: Vec<CitedCause>,
    pub message: String,
    /// The model's own draft, which still lacks its timeline and evidence.
    pub postmortem: Option<String>,
}

/// `by_code` is the answer without a model. `shown` holds the causes that the thread's last answer gave.
pub fn reconcile(
    draft: Draft,
    by_code: Conclusion,
    shown: &[CitedCause],
    briefing: &Briefing<'_>,
    ledger: &mut Ledger,
) -> Conclusion {
    let Draft { message, postmortem, statement, standing, .. } = draft;
    if message.is_empty() {
        return Conclusion { postmortem, ..by_code };
    }
    // What was cut may have been the conclusion, and a rambling model is always cut.
    if message.ends_with(CUT_OFF.trim()) && !briefing.is_follow_up {
        let message = format!("{}\n\n**The model's unfinished answer:**\n{message}", by_code.message);
        return Conclusion { message, ..by_code };
    }
    let Conclusion { mut verdict, mut causes, .. } = by_code;
    let is_new = |cause: &CitedCause| !shown.iter().any(|each| each.object == cause.object);
    let goes_below = standing == Standing::Uncited && (!briefing.is_follow_up || causes.first().is_some_and(is_new));

    let answer = Reading { cited: cited_ids(&message), message: &message, briefing };
    let findings: Vec<_> = briefing.diagnosis.causes.iter().zip(causes.clone()).collect();
    let named = match &statement {
        _ if standing == Standing::Uncited => None,
        Some(Statement::Cause { kind, namespace, name, confidence }) => {
            answer.resolve(kind, namespace.as_ref(), name, ledger).map(|object| (object, *confidence))
        }
        None => {
            let passes_over_ours =
                !briefing.is_follow_up && findings.first().is_some_and(|(top, _)| !answer.covers(top, ledger));
            let blamed = answer.blamed_outright().or_else(|| answer.other_in_opening().filter(|_| passes_over_ours));
            blamed.map(|object| (object, Confidence::Medium))
        }
        _ => None,
    };
    let agreed = named.as_ref().and_then(|(object, _)| {
        // Models often name the workload and then, in words, the thing to fix.
        let by_workload =
            |cause: &CitedCause| cause.workload.as_ref() == Some(object) && mentions(&message, &cause.object.name);
        causes.iter().position(|cause| cause.object == *object).or_else(|| causes.iter().position(by_workload))
    });
    let denies = standing == Standing::Cited && matches!(statement, Some(Statement::NothingWrong));
    match (agreed, &named) {
        (Some(rank), _) => causes[..=rank].rotate_right(1),
        (None, Some((object, confidence))) => {
            causes.insert(0, answer.own_cause(object.clone(), *confidence, ledger));
            if matches!(verdict, Verdict::Healthy | Verdict::Inconclusive) {
                verdict = Verdict::Incident;
            }
        }
        (None, None) if denies && !causes.is_empty() => {
            causes.retain(|cause| cause.confidence == Confidence::High);
            verdict = if causes.is_empty() { Verdict::Inconclusive } else { verdict };
        }
        (None, None) => {}
    }

    let differs = denies || (named.is_some() && agreed != Some(0));
    let mut notes = Vec::new();
    for (rank, (cause, cited)) in findings.iter().enumerate() {
        let is_denied = agreed != Some(rank) && answer.denies(cause, ledger);
        let differs = differs || is_denied;
        let must_show = if rank == 0 && (differs || standing == Standing::Uncited) {
            cause.confidence > Confidence::Low
        } else {
            cause.confidence == Confidence::High
                && agreed != Some(rank)
                && (is_denied || is_new(cited) && !answer.covers(cause, ledger))
        };
        if must_show && notes.len() < 3 {
            let lead = if rank == 0 && differs { "Inquest's own checks differ" } else { "Inquest's own checks find" };
            notes.push(format!("**{lead} ({} confidence):** {}", cause.confidence, cited.sentence()));
        }
    }
    let with_notes =
        |text: &str| [text].into_iter().chain(notes.iter().map(String::as_str)).collect::<Vec<_>>().join("\n\n");
    let message = match standing {
        _ if goes_below => format!("{}\n\n**The model adds, citing no evidence:**\n{message}", by_code.message),
        Standing::Uncited => with_notes(&format!("{message}\n\n_This reply cites no evidence._")),
        _ => with_notes(&message),
    };
    Conclusion { verdict, causes, message, postmortem: postmortem.as_deref().map(with_notes) }
}

/// The evidence of the cause's key line, or all its evidence if it has no such line.
fn key_evidence(cause: &Cause, ledger: &mut Ledger) -> Vec<EvidenceId> {
    cause.quote.as_ref().map_or(&cause.evidence, |line| &line.evidence).iter().map(|each| ledger.cite(each)).collect()
}

fn quotes_key_line(text: &str, cause: &Cause) -> bool {
    let mut spans = text.split('`').skip(1).step_by(2).filter(|span| span.contains(' '));
    cause.quote.as_ref().is_some_and(|line| {
        Corpus::new([text]).holds(&line.text) || spans.any(|span| Corpus::new([&*line.text]).holds(span))
    })
}

/// The model's message, read for what it blames.
struct Reading<'a> {
    message: &'a str,
    cited: BTreeSet<EvidenceId>,
    briefing: &'a Briefing<'a>,
}

impl Reading<'_> {
    /// Whether the message tells of this cause: it quotes its key line, or cites that line and names what is broken.
    fn covers(&self, cause: &Cause, ledger: &mut Ledger) -> bool {
        let cites_key = key_evidence(cause, ledger).iter().any(|id| self.cited.contains(id));
        let cited = Corpus::new(self.cited.iter().filter_map(|id| ledger.get(*id)).map(|each| &*each.text));
        let cites_line = cites_key || cause.quote.as_ref().is_some_and(|line| cited.holds(&line.text));
        let names_it = cause.workload.iter().chain([&cause.object]).any(|id| mentions(self.message, &id.name));
        quotes_key_line(self.message, cause) || (names_it && cites_line)
    }

    fn denies(&self, cause: &Cause, ledger: &mut Ledger) -> bool {
        let key = key_evidence(cause, ledger);
        wording::denies(self.message, &cause.object.name, |clause| {
            quotes_key_line(clause, cause) || cited_ids(&clause.to_uppercase()).iter().any(|id| key.contains(id))
        })
    }

    /// The object in "the cause is …".
    fn blamed_outright(&self) -> Option<ObjectRef> {
        static BLAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)\b(?:cause(?: is| was| est| ?:)|ursache ist|causa es)[* ]+(not |unknown|unclear|none|inconnue|nicht )?")
                .expect("the pattern is valid")
        });
        let found = BLAME.captures(self.message).filter(|found| found.get(1).is_none())?;
        let sentence = self.message.get(found.get_match().end()..)?.lines().next()?.split(". ").next()?;
        self.other_in(sentence)
    }

    /// With no cause of ours, an opening that names a workload may as well be calling it healthy.
    fn other_in_opening(&self) -> Option<ObjectRef> {
        self.briefing.diagnosis.causes.first().and_then(|_| self.other_in(self.opening()))
    }

    /// The first object that the text names, unless that belongs to our top cause.
    fn other_in(&self, text: &str) -> Option<ObjectRef> {
        let Briefing { diagnosis, facts, .. } = self.briefing;
        let ours = || diagnosis.causes.iter().map(|cause| &cause.object);
        let read = facts.objects.keys().filter(|id| {
            text.contains(&id.name)
                && (Kind::WORKLOADS.contains(&id.kind) || [Kind::ConfigMap, Kind::Node].contains(&id.kind))
        });
        // An ordinary word can be a workload's name, so it counts only in code or after its kind.
        let read = read.filter(|id| {
            let forms = [format!("`{}`", id.name), format!("/{}", id.name), format!("{} {}", id.kind, id.name)];
            id.name.contains('-') || forms.iter().any(|form| text.contains(form))
        });
        let first = ours().chain(read).filter(|id| mentions(text, &id.name)).min_by_key(|id| text.find(&id.name))?;
        let is_top = |top: &Cause| mentions(text, &top.object.name) || top.workload.as_ref() == Some(first);
        Some(first.clone()).filter(|_| !diagnosis.causes.first().is_some_and(is_top))
    }

    /// The first line that is more than a heading.
    fn opening(&self) -> &str {
        self.message.lines().find(|line| line.split_whitespace().count() > 3).unwrap_or(self.message)
    }

    /// A stated object counts only if it was read, or if the evidence names it, as it does a missing Secret.
    fn resolve(&self, kind: &Kind, namespace: Option<&Name>, name: &Name, ledger: &Ledger) -> Option<ObjectRef> {
        let Briefing { facts, scope, diagnosis, .. } = self.briefing;
        let known = || diagnosis.causes.iter().map(|cause| &cause.object).chain(facts.objects.keys());
        let in_place = |id: &&ObjectRef| {
            id.namespace.is_none() || namespace.is_none_or(|each| id.namespace.as_deref() == Some(each))
        };
        let owners = known().filter(in_place).filter(|id| {
            [Kind::Pod, Kind::ReplicaSet].contains(kind)
                && Kind::WORKLOADS.contains(&id.kind)
                && name.starts_with(&format!("{}-", id.name))
        });
        let read = owners
            .max_by_key(|id| id.name.len())
            .or_else(|| known().filter(in_place).find(|id| id.kind == *kind && id.name == **name));
        read.cloned().or_else(|| {
            let namespace = namespace.filter(|_| *kind != Kind::External).map(ToString::to_string);
            let object =
                ObjectRef { cluster: scope.cluster.clone(), kind: kind.clone(), namespace, name: name.to_string() };
            ledger.entries().iter().any(|each| mentions(&each.text, name)).then_some(object)
        })
    }

    fn own_cause(&self, object: ObjectRef, stated: Confidence, ledger: &Ledger) -> CitedCause {
        let evidence: Vec<_> = self.cited.iter().filter_map(|id| ledger.get(*id)).collect();
        let reads: BTreeSet<_> = evidence.iter().map(|each| &each.query).collect();
        let top = self.briefing.diagnosis.causes.first().and_then(|cause| cause.workload.clone());
        let workload = Some(object.clone()).filter(|object| Kind::WORKLOADS.contains(&object.kind));
        CitedCause {
            workload: workload.or(top.filter(|workload| mentions(self.message, &workload.name))),
            object,
            summary: clip_markdown(
                one_line(&self.opening().replace("**", "")).trim_start_matches(['#', ' ']),
                limits::SUMMARY_CHARS,
            ),
            confidence: if reads.len() < 2 { stated.min(Confidence::Medium) } else { stated },
            evidence: evidence.iter().map(|each| each.id).collect(),
        }
    }
}
