//! Turns a root and its effects into a cause: its change, confidence, impact and next step.

use std::collections::BTreeSet;

use super::attribution::{attribute, is_circumstantial, next_step};
use super::conclusion::{Cause, Claim, Confidence};
use super::finding::{Depth, Finding, Standing};
use super::ranking::Root;
use super::wording::{self, names};
use super::world::{Workload, World};
use crate::evidence::text::{clip, clip_markdown, clock, code, count, duration, one_line};
use crate::evidence::{Actor, Change, Kind, ObjectRef, Observation, Witness};
use crate::limits::{EFFECTS_CITED, QUOTE_CHARS, SUMMARY_CHARS};

/// A cause, with what is needed to rank it against others.
pub struct Candidate<'w> {
    pub cause: Cause,
    pub standing: Standing,
    pub depth: Depth,
    /// How many calls lie between what the asker named and the nearest thing that this affects.
    pub hops: Option<usize>,
    pub weight: usize,
    pub changes: Vec<&'w Change>,
    pub findings: Vec<Finding>,
}

/// `None` if neither it nor anything that follows from it is in scope.
pub fn candidate<'w>(world: &'w World, root: Root) -> Option<Candidate<'w>> {
    let Root { mut finding, effects } = root;
    let touched: BTreeSet<ObjectRef> =
        effects.iter().chain([&finding]).flat_map(|each| each.workload.iter().chain([&each.object])).cloned().collect();
    if !touched.iter().any(|id| world.in_scope(id) && id.kind != Kind::External) {
        return None;
    }
    let standing = finding.standing;
    let live = || effects.iter().filter(|effect| effect.standing >= standing);
    let victims: Vec<&Workload> = live().filter_map(|effect| world.workload(effect.workload.as_ref()?)).collect();
    let told = live()
        .find(|effect| effect.quote.is_some() && effect.depth > Depth::Symptom)
        .or(live().find(|effect| effect.quote.is_some()));
    let cited: Vec<Observation> = told
        .into_iter()
        .chain(live())
        .filter_map(|effect| effect.quote.as_ref().map(|quote| &quote.evidence).or(effect.evidence.first()))
        .take(EFFECTS_CITED)
        .cloned()
        .collect();
    let own_quote = finding.quote.is_some();
    finding.quote = finding.quote.take().or(told.and_then(|effect| effect.quote.clone()));
    finding.workload = finding.workload.take().or(victims.first().map(|victim| victim.id.clone()));

    let changes = attribute(world, &mut finding);
    // Its effects may have had other causes before the change, as when services first start.
    let changed_at = changes.last().map(|change| change.at);
    let effect_onsets = live().filter_map(|effect| effect.onset).filter(|onset| Some(*onset) >= changed_at);
    finding.onset = finding.onset.or(effect_onsets.min());
    let change = change_claim(world, &finding, &changes);
    let mut evidence: Vec<Observation> = Vec::new();
    for each in finding.evidence.iter().chain(change.iter().flat_map(|change| &change.evidence)).chain(&cited) {
        if !evidence.contains(each) {
            evidence.push(each.clone());
        }
    }
    let witnesses = evidence
        .iter()
        .map(|each| each.witness)
        .filter(|witness| *witness != Witness::Alert)
        .collect::<BTreeSet<_>>()
        .len();
    let is_tied = changes.iter().any(|change| !is_circumstantial(&finding, change));
    let doubts = usize::from(witnesses < 2 + usize::from(change.is_some() && !is_tied))
        + usize::from(finding.tentative && !is_tied)
        + usize::from(finding.depth <= Depth::Symptom);
    let confidence = [Confidence::High, Confidence::Medium].get(doubts).copied().unwrap_or(Confidence::Low);

    let workload = finding.workload.as_ref().and_then(|id| world.workload(id));
    let anything_down = workload.into_iter().chain(victims.iter().copied()).any(|workload| workload.is_down());
    let weight = 2 * finding.depth as usize
        + confidence as usize
        + victims.len().min(3)
        + 3 * usize::from(anything_down)
        + 2 * usize::from(change.is_some());
    let quote = finding
        .quote
        .as_ref()
        .filter(|quote| !quote.text.is_empty())
        .map(|quote| Claim { text: clip(&one_line(&quote.text), QUOTE_CHARS), evidence: vec![quote.evidence.clone()] });
    // The program's own words are part of what is wrong; Kubernetes' only repeat the summary.
    let words =
        quote.as_ref().filter(|quote| own_quote && quote.evidence.iter().any(|each| each.witness == Witness::Log));
    let summary = words.map_or(finding.summary.clone(), |words| format!("{}: {}", finding.summary, code(&words.text)));
    let hops = world.relied_on(&world.scope.subjects).iter().position(|ring| !ring.is_disjoint(&touched));
    let cause = Cause {
        object: finding.object.clone(),
        workload: finding.workload.clone(),
        headline: clip_markdown(&finding.summary, SUMMARY_CHARS),
        summary: clip_markdown(&summary, SUMMARY_CHARS),
        confidence,
        evidence,
        quote,
        change,
        impact: impact(world, &finding, workload, &victims),
        next: next_step(world, &finding),
        related: Vec::new(),
        advised_by: None,
        onset: finding.onset,
    };
    let depth = finding.depth;
    Some(Candidate {
        cause,
        standing,
        depth,
        hops,
        weight,
        changes,
        findings: std::iter::once(finding).chain(effects).collect(),
    })
}

pub fn observe_change(change: &Change) -> Observation {
    let text = format!(
        "At {}, in {}: {}",
        change.at.strftime("%FT%TZ"),
        change.object.namespace.as_deref().unwrap_or("the cluster"),
        wording::change(change, 12).replace('`', "")
    );
    let origin = match &change.by {
        Some(Actor::Account(account)) => change.origin.naming(account),
        _ => change.origin.clone(),
    };
    Observation { witness: Witness::Change, origin, at: Some(change.at), text }
}

fn change_claim(world: &World, finding: &Finding, changes: &[&Change]) -> Option<Claim> {
    let last = changes.last()?;
    let told: Vec<String> = changes
        .iter()
        .map(|change| format!("{} at {}", wording::change(change, 3), clock(change.at, world.now)))
        .collect();
    let lag = finding.onset.map(|onset| onset.duration_since(last.at)).filter(|lag| !lag.is_negative());
    let lag = lag.map_or(String::new(), |lag| {
        if lag.as_secs() == 0 {
            "; trouble began at once".into()
        } else {
            format!("; trouble began {} later", duration(lag))
        }
    });
    Some(Claim {
        text: told.join(", then ") + &lag,
        evidence: changes.iter().map(|change| observe_change(change)).collect(),
    })
}

fn impact(world: &World, finding: &Finding, workload: Option<&Workload>, victims: &[&Workload]) -> Option<Claim> {
    let mut parts = Vec::new();
    let mut evidence = Vec::new();
    if let Some(workload) = workload.filter(|workload| {
        !workload.is_batch() && workload.desired() > 0 && (workload.object.is_some() || !workload.pods.is_empty())
    }) {
        let failing = workload.current.iter().filter(|pod| !pod.is_ready()).count();
        let restarts: usize = workload.current.iter().map(|pod| pod.restarts() as usize).sum();
        let name = code(&workload.id.name);
        let rolling = workload
            .controller()
            .is_some_and(|controller| controller.status.updated_replicas < controller.status.replicas);
        let mut state = match failing > 0 && rolling && workload.ready() > 0 {
            true => {
                format!("the rollout of {name} is stuck, with {} still serving", count(workload.ready(), "old pod"))
            }
            false => format!("{name} has {}", workload.readiness()),
        };
        if restarts > 0 {
            state += &format!(" ({})", count(restarts, "restart"));
        }
        if failing > 0 || restarts > 0 || workload.ready() < workload.desired() {
            evidence.push(super::describe::overview(workload)?);
            parts.push(state);
        }
    }
    let hit = victims.iter().filter(|victim| {
        Some(&victim.id) != finding.workload.as_ref() || parts.is_empty() && finding.object != victim.id
    });
    let home = &finding.workload.as_ref().unwrap_or(&finding.object).namespace;
    let name = |id: &ObjectRef| match &id.namespace {
        Some(namespace) if id.namespace != *home => format!("{namespace}/{}", id.name),
        _ => id.name.clone(),
    };
    let hit = names(hit.map(|victim| name(&victim.id)));
    if !hit.is_empty() {
        parts.push(format!("it {}affects {hit}", if parts.is_empty() { "" } else { "also " }));
    } else if let Some(workload) = workload {
        let services = world.services_of(&workload.id);
        let callers =
            names(services.iter().flat_map(|service| world.callers(service.id())).map(|(caller, _)| name(&caller.id)));
        parts.extend((!callers.is_empty()).then(|| format!("{} is called by {callers}", code(&workload.id.name))));
    }
    (!parts.is_empty()).then(|| Claim { text: parts.join("; "), evidence })
}
