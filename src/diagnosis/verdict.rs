//! Weighs the causes against each other and against what could not be read.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::cause::{Candidate, candidate, observe_change};
use super::conclusion::{Claim, Confidence, Diagnosis, Moment, Verdict};
use super::describe::overview;
use super::finding::{Depth, Finding, Standing};
use super::ranking::roots;
use super::wording::{self, names};
use super::world::World;
use crate::evidence::text::{clip, clock, code, duration};
use crate::evidence::{Change, ChangeKind, Coverage, FailureKind, Kind, Observation, Outcome, Read, Witness};
use crate::limits::{CAUSES, NOTE_QUOTE_CHARS, TIMELINE_MOMENTS};

pub fn conclude(world: &World, findings: &[Finding]) -> Diagnosis {
    let (roots, idle) = roots(findings);
    let mut candidates: Vec<Candidate> = roots.into_iter().filter_map(|root| candidate(world, root)).collect();
    candidates.sort_by_key(|each| {
        let urgent = each.standing >= Standing::AtRisk;
        let nearness = each.hops.map_or(0, |hops| if hops == 0 { 2 } else { 1 });
        let solid_nearness = if each.depth > Depth::Symptom { nearness } else { nearness.min(1) };
        (Reverse((urgent, solid_nearness, each.standing, each.weight, nearness)), each.cause.onset)
    });
    let (live, over): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|each| each.standing >= Standing::AtRisk);
    let widespread = widespread(&live);
    let (mut causes, lesser) = independent(live);
    let background = causes.iter_mut().flat_map(|each| super::background::add(world, each)).collect();

    let mut diagnosis = Diagnosis {
        timeline: timeline(world, causes.iter().chain(&over), background),
        overview: workloads(world),
        ..Diagnosis::default()
    };
    let idle = idle.into_iter().filter(|finding| world.in_scope(&finding.object)).map(note);
    diagnosis.ruled_out = idle.chain(harmless_changes(world, causes.iter().chain(&lesser).chain(&over))).collect();
    diagnosis.ruled_out.splice(..0, super::background::failed_syncs(world).into_iter().filter(|_| causes.is_empty()));
    diagnosis.open_questions = gaps(world);
    diagnosis.further = lesser
        .iter()
        .map(|each| Claim {
            text: each.cause.summary.clone(),
            evidence: each.cause.evidence.iter().take(1).cloned().collect(),
        })
        .collect();
    let recoveries = over.iter().filter_map(|each| each.findings.first()).map(note);

    diagnosis.verdict = match causes.first() {
        Some(top) => {
            diagnosis.ruled_out.extend(recoveries);

            match top.standing {
                Standing::Active if top.depth == Depth::Hint => Verdict::Inconclusive,
                Standing::Active => Verdict::Incident,
                _ if causes.iter().any(|each| each.standing == Standing::Active) => Verdict::Incident,
                _ => Verdict::AtRisk,
            }
        }
        None => match blindness(world) {
            Some(why) => {
                diagnosis.grounds.push(Claim { text: why, evidence: Vec::new() });
                Verdict::Inconclusive
            }
            None => {
                diagnosis.grounds = recoveries.chain([all_is_well(world, &diagnosis.overview)]).collect();
                if over.is_empty() { Verdict::Healthy } else { Verdict::Recovered }
            }
        },
    };
    diagnosis.grounds.extend(widespread);
    if !world.scope.subjects.is_empty() && !causes.is_empty() && causes.iter().all(|each| each.hops.is_none()) {
        diagnosis.is_unlinked = true;
        let subjects = names(world.scope.subjects.iter().map(|subject| &subject.name));
        diagnosis.grounds.push(Claim {
            text: format!("Nothing links this to {subjects}, where no fault was found"),
            evidence: Vec::new(),
        });
    }
    diagnosis.causes = causes.into_iter().map(|each| each.cause).collect();
    diagnosis
}

/// When more objects have the top cause's kind of fault than an answer shows, fixing that one would miss the point.
fn widespread(ranked: &[Candidate]) -> Option<Claim> {
    // Findings of one kind give the same advice.
    let kind = |each: &Candidate| Some((each.cause.object.kind.clone(), each.findings.first()?.advice.clone()));
    let top = ranked.first()?;
    let alike: HashSet<_> =
        ranked.iter().filter(|each| kind(each) == kind(top)).map(|each| &each.cause.object).collect();
    let namespaces = alike.iter().filter_map(|id| id.namespace.as_ref()).collect::<HashSet<_>>().len();
    let spread = if namespaces > 1 { format!(" in {namespaces} namespaces") } else { String::new() };
    let (many, objects) = (alike.len(), top.cause.object.kind.resource().map_or("objects", |each| each.plural));
    let text = format!("{many} {objects}{spread} have a fault of this kind, so look first for what they share");
    (many > CAUSES).then(|| Claim { text, evidence: Vec::new() })
}

/// The first few faults that are worth a reader's time, one for each object, and the rest.
fn independent(ranked: Vec<Candidate>) -> (Vec<Candidate>, Vec<Candidate>) {
    let (mut causes, mut lesser): (Vec<Candidate>, Vec<Candidate>) = Default::default();
    let mut objects = HashSet::new();
    for each in ranked {
        if !objects.insert(each.cause.object.clone()) {
            continue;
        }
        let solid = each.depth > Depth::Symptom && each.cause.confidence > Confidence::Low;
        if causes.is_empty() || solid && causes.len() < CAUSES { causes.push(each) } else { lesser.push(each) }
    }
    (causes, lesser)
}

fn note(finding: &Finding) -> Claim {
    let words = finding.quote.as_ref().filter(|quote| quote.evidence.witness == Witness::Log);
    let words = words.map_or(String::new(), |quote| format!(": {}", code(&clip(&quote.text, NOTE_QUOTE_CHARS))));
    Claim { text: format!("{}{words}", finding.summary), evidence: finding.evidence.iter().take(2).cloned().collect() }
}

/// Changes in scope, newest first, less the creation of objects: an install would drown the rest.
pub fn changes_in_scope<'w>(world: &'w World) -> Vec<&'w Change> {
    let told = |change: &&Change| change.kind != ChangeKind::Created || Kind::WORKLOADS.contains(&change.object.kind);
    let mut changes: Vec<_> =
        world.all_changes().filter(|change| world.in_scope(&change.object)).filter(told).collect();
    changes.sort_by_key(|change| Reverse(change.at));
    changes
}

pub fn tell_change(world: &World, change: &Change) -> Claim {
    Claim {
        text: format!("{} at {}", wording::change(change, 3), clock(change.at, world.now)),
        evidence: vec![observe_change(change)],
    }
}

fn harmless_changes<'w>(world: &World, faults: impl Iterator<Item = &'w Candidate<'w>>) -> Vec<Claim> {
    let involved: Vec<_> = faults
        .flat_map(|each| {
            each.changes
                .iter()
                .map(|change| &change.object)
                .chain(each.findings.iter().flat_map(|finding| finding.workload.iter().chain([&finding.object])))
        })
        .collect();
    let recent = changes_in_scope(world)
        .into_iter()
        .filter(|change| change.kind != ChangeKind::Created && world.in_window(Some(change.at)));
    let harmless = recent.filter(|change| !involved.contains(&&change.object)).map(|change| tell_change(world, change));
    harmless
        .take(TIMELINE_MOMENTS)
        .map(|claim| Claim { text: format!("{}, with no fault traced to it", claim.text), ..claim })
        .collect()
}

fn timeline<'w>(
    world: &World,
    faults: impl Iterator<Item = &'w Candidate<'w>>,
    mut moments: Vec<Moment>,
) -> Vec<Moment> {
    for fault in faults {
        moments.extend(fault.changes.iter().map(|change| Moment {
            at: change.at,
            claim: Claim { text: wording::change(change, 3), evidence: vec![observe_change(change)] },
        }));
        // A root with no time of its own has borrowed that of its first effect.
        let dated = fault
            .findings
            .iter()
            .filter_map(|finding| Some((finding, finding.evidence.iter().find(|each| each.at.is_some())?)));
        moments.extend(dated.filter_map(|(finding, evidence)| {
            Some(Moment {
                at: finding.onset?,
                claim: Claim { text: format!("First sign: {}", finding.summary), evidence: vec![evidence.clone()] },
            })
        }));
    }
    moments.extend(super::notes::moments(world.facts));
    moments.truncate(TIMELINE_MOMENTS);
    moments.retain(|moment| moment.at <= world.now);
    moments.sort_by_key(|moment| moment.at);
    moments.dedup_by(|one, other| one.claim.text == other.claim.text);
    moments
}

fn workloads(world: &World) -> Vec<Observation> {
    let mut workloads: Vec<_> = world.workloads().filter(|workload| world.in_scope(&workload.id)).collect();
    workloads.sort_by_key(|workload| (!world.scope.subjects.contains(&workload.id), !workload.is_troubled()));
    workloads.into_iter().filter_map(overview).collect()
}

fn failures<'w>(world: &'w World) -> impl Iterator<Item = (&'w Coverage, &'w str)> {
    world.facts.coverage.iter().filter_map(|coverage| match &coverage.outcome {
        Outcome::Failed(failure) if failure.kind != FailureKind::NotRecorded => Some((coverage, &*failure.detail)),
        _ => None,
    })
}

fn gaps(world: &World) -> Vec<String> {
    let mut gaps: Vec<_> = failures(world).collect();
    gaps.sort_by_key(|(coverage, _)| (coverage.source, coverage.read.topic()));
    gaps.dedup_by_key(|(coverage, _)| (coverage.source, coverage.read.topic()));
    gaps.into_iter()
        .map(|(coverage, detail)| {
            format!(
                "What do the {} show? They could not be read from {}: {}",
                coverage.read.topic(),
                coverage.source,
                code(detail)
            )
        })
        .collect()
}

/// Why finding nothing proves nothing, if that is so.
fn blindness(world: &World) -> Option<String> {
    if let Some(unknown) = &world.scope.unknown {
        let nearest = names(unknown.nearest.iter().map(|name| &**name));
        let hint = if nearest.is_empty() {
            String::new()
        } else {
            format!(". Did you mean {}?", nearest.replace(" and ", " or "))
        };
        let lead = if unknown.is_only_unseen { "The logs show no trace of a" } else { "There is no" };
        return Some(format!("{lead} namespace {}{hint}", code(&unknown.name)));
    }
    let is_pods = |read: &Read| {
        matches!(read, Read::Objects { kind: Kind::Pod, .. })
            && read.namespace().is_none_or(|namespace| world.scope.covers(namespace))
    };
    let is_logs = |read: &Read| matches!(read, Read::ContainerLogs { .. } | Read::NamespaceLogs { .. });
    let succeeded = |wanted: &dyn Fn(&Read) -> bool| {
        world
            .facts
            .coverage
            .iter()
            .any(|coverage| wanted(&coverage.read) && !matches!(coverage.outcome, Outcome::Failed(_)))
    };
    let is_events = |read: &Read| matches!(read, Read::Objects { kind: Kind::Event, .. });
    let namespaces: Vec<Option<&str>> = if world.scope.namespaces.is_empty() {
        vec![None]
    } else {
        world.scope.namespaces.iter().map(|name| Some(&**name)).collect()
    };
    let pods_read = namespaces.iter().all(|namespace| world.facts.listed(&Kind::Pod, *namespace));
    // A log store that holds events too can stand in for the API, where there is no API to ask.
    let pods_asked =
        world.facts.coverage.iter().any(|coverage| is_pods(&coverage.read) && !coverage.outcome.is_inferred());
    if !pods_read && (pods_asked || !succeeded(&is_events) || !succeeded(&is_logs)) {
        let why = world
            .facts
            .coverage
            .iter()
            .find(|coverage| {
                is_pods(&coverage.read) && !coverage.outcome.is_complete() && !coverage.outcome.is_inferred()
            })
            .map(|coverage| coverage.outcome.detail());
        let why = why.or(failures(world).next().map(|(_, detail)| detail)).unwrap_or("no source offers them");
        return Some(format!("The pods could not be read: {}", code(why)));
    }
    if let Some((coverage, detail)) = failures(world).find(|(coverage, _)| {
        is_logs(&coverage.read) && !succeeded(&is_logs) || is_events(&coverage.read) && !succeeded(&is_events)
    }) {
        return Some(format!(
            "The pods show no fault, but the {} could not be read: {}",
            coverage.read.topic(),
            code(detail)
        ));
    }
    let has_events = world.objects(Kind::Event, None).next().is_some();
    let came_to_nothing = |each: &&Coverage| {
        let is_bare = is_events(&each.read) && !has_events
            || is_logs(&each.read) && world.facts.logs.values().all(|log| log.records == 0);
        is_bare && matches!(each.outcome, Outcome::Partial(_)) && !each.outcome.is_inferred()
    };
    if let Some(cut) = world.facts.coverage.iter().find(came_to_nothing) {
        return Some(format!("No {} could be read: {}", cut.read.topic(), code(cut.outcome.detail())));
    }
    let mut urgent = world.facts.alerts.iter().filter(|alert| alert.is_urgent() && alert.label("namespace").is_none());
    if let Some(alert) = urgent.next().filter(|_| world.scope.namespaces.is_empty() && world.scope.subjects.is_empty())
    {
        return Some(format!("Alert {} is firing, and nothing that was read explains it", code(&alert.name)));
    }
    let mut there = world.workloads().filter(|workload| world.in_scope(&workload.id));
    if !pods_read && there.all(|workload| workload.current.is_empty() && workload.logs.is_empty()) {
        return Some("No pod there has left a log line or an event lately, so their state is unknown".into());
    }
    let mut asked_about = world.scope.subjects.iter().filter_map(|subject| world.workload(subject));
    if let Some(unseen) = asked_about
        .find(|each| each.ready() > 0 && each.logs.is_empty() && each.series.is_empty() && !succeeded(&is_logs))
    {
        return Some(format!(
            "The pods of {} are ready, but without its logs or metrics that says little",
            code(&unseen.id.name)
        ));
    }
    let empty = !world.workloads().any(|workload| world.in_scope(&workload.id));
    empty.then(|| "Nothing runs there. If something should, it was deleted or never deployed".into())
}

fn all_is_well(world: &World, overview: &[Observation]) -> Claim {
    let workloads: Vec<_> = world.workloads().filter(|workload| world.in_scope(&workload.id)).collect();
    let serving = || workloads.iter().filter(|workload| !workload.is_batch());
    let ready: usize = serving().map(|workload| workload.ready()).sum();
    let pods: usize = serving().map(|workload| workload.current.len()).sum();
    let running = workloads.iter().filter(|workload| !workload.current.is_empty() || !workload.logs.is_empty()).count();
    let read = workloads.iter().filter(|workload| !workload.logs.is_empty()).count();
    let is_silent = workloads.iter().flat_map(|workload| &workload.logs).all(|log| log.records == 0);
    let mut parts = Vec::new();
    parts.extend((pods > 0).then(|| match serving().any(|workload| workload.is_inferred()) {
        true => format!("no event shows a fault in the {} seen in logs", crate::evidence::text::count(pods, "pod")),
        false => format!("{ready}/{pods} pods ready"),
    }));
    parts.push(match read {
        0 if running == 0 => "nothing is running or failing now".into(),
        0 => "no logs were read".into(),
        _ if read < running => {
            format!("no fault shows in the logs of the {read} of {running} workloads that were read")
        }
        _ if is_silent => {
            format!(
                "nothing was logged in the last {}, and older lines were not read",
                duration(world.ago(world.scope.window.start))
            )
        }
        _ => "the logs show no ongoing fault".into(),
    });
    Claim { text: parts.join("; "), evidence: overview.iter().take(3).cloned().collect() }
}
