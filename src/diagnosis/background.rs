//! Adds to a cause what is known from outside the cluster: the commits and settings that bear on it, and its runbook.

use super::cause::{Candidate, observe_change};
use super::conclusion::{Cause, Claim, Moment, NextStep};
use super::finding::{Depth, Finding, Standing};
use super::reading::failure::Failure;
use super::reading::setting::{Bearing, bearing};
use super::world::World;
use super::{delivery, runbooks, wording};
use crate::evidence::text::{clip_markdown, clock, code, list};
use crate::evidence::{Change, Commit, Edit, FieldChange, Kind, ObjectRef, Read, Release};
use crate::limits::{CAUSES, SUMMARY_CHARS};

/// A commit that began to run longer than this before the trouble did not bring it about.
const LONGEST_LAG_SECONDS: i64 = 1_800;
/// Files with one of these words in their path do not run in production, unless the workload's own place has it too.
const NOT_RUN: &str = "test tests spec e2e mock mocks fixtures testdata doc docs md example examples lock ci workflows \
    dev development staging stage qa uat sandbox local";

/// What a cause's findings say has failed, and for whom.
pub struct Trouble<'f> {
    pub failure: Option<Failure>,
    pub line: &'f str,
    pub host: Option<&'f str>,
    pub workloads: Vec<&'f ObjectRef>,
    pub findings: &'f [Finding],
}

impl<'f> Trouble<'f> {
    fn of(findings: &'f [Finding], callers: &'f [ObjectRef]) -> Self {
        let mut lines = findings.iter().filter_map(|finding| Some(finding.quote.as_ref()?.text.as_str()));
        let (failure, line) = lines.find_map(|line| Some((Failure::of(line)?, line))).unzip();
        let outside = findings.first().map(|root| &root.object).filter(|object| object.kind == Kind::External);
        let workloads = findings.iter().filter_map(|finding| finding.workload.as_ref()).chain(callers).collect();
        Self { failure, line: line.unwrap_or_default(), host: outside.map(|id| &*id.name), workloads, findings }
    }

    fn bearing(&self, change: &FieldChange) -> Option<Bearing> {
        bearing(change, self.failure?, self.line, self.host)
    }
}

pub fn reads(world: &World, findings: &[Finding]) -> Vec<Read> {
    let is_here = |finding: &&Finding| finding.workload.iter().chain([&finding.object]).any(|id| world.in_scope(id));
    let mut live: Vec<_> = findings.iter().filter(|each| each.standing >= Standing::AtRisk).filter(is_here).collect();
    live.sort_by_key(|finding| std::cmp::Reverse((finding.standing, finding.depth)));
    let subjects = subjects(world);
    let affected = live.iter().flat_map(|finding| finding.workload.iter().chain([&finding.object]));
    let mut reads = delivery::reads(world, subjects.iter().chain(affected));
    reads.extend(
        live.iter()
            .take(CAUSES)
            .flat_map(|finding| runbooks::searches(&Trouble::of(std::slice::from_ref(finding), &subjects))),
    );
    reads.extend(runbooks::linked(world, &live));
    reads
}

/// Gives the moments that the timeline gains.
pub fn add(world: &World, candidate: &mut Candidate) -> Vec<Moment> {
    let Candidate { cause, findings, changes, depth, hops, .. } = candidate;
    // What the asker named is affected too if it relies on this, though it may show no fault of its own.
    let callers = if hops.is_some() { subjects(world) } else { Vec::new() };
    let trouble = Trouble::of(findings, &callers);
    let commits = delivery::commits(world, |id| trouble.workloads.contains(&id) || *id == cause.object);
    let mut told = Vec::new();

    let shipped_by =
        |commit: &&Commit| changes.iter().any(|change| commit.release == Release::Deployed(Some(change.at)));
    let bearing = commits.iter().filter(|commit| commit.release != Release::Pending);
    let bearing = bearing.filter_map(|commit| Some((weigh(world, &trouble, commit)?, *commit)));
    if let Some(((bearing, edits), commit)) = bearing.rev().max_by_key(|((bearing, _), _)| *bearing) {
        let claim = delivery::tell_commit(world, commit, &edits);
        told.push(Moment { at: commit.at, claim: claim.clone() });
        let is_open =
            cause.change.is_none() && *depth < Depth::Cause && cause.workload.as_ref() == Some(&commit.workload);
        match commit.release {
            Release::Deployed(Some(at)) if bearing == Bearing::Provokes && is_open && follows(cause, at) => {
                blame(world, cause, commit, at, claim);
            }
            _ if !may_run(world, commit) => {
                let text = format!("{}; no record shows it deployed", claim.text);
                cause.add_related("May bear on it", Claim { text, ..claim });
            }
            _ => cause.add_related(label(bearing), claim),
        }
    } else if let Some((bearing, change, field)) = setting_in_the_cluster(world, &trouble, changes) {
        let (object, at) = (wording::named(&change.object), clock(change.at, world.now));
        let text = format!("a change to {object} at {at} ({})", wording::field(field));
        let claim = Claim { text, evidence: vec![observe_change(change)] };
        told.push(Moment { at: change.at, claim: claim.clone() });
        cause.add_related(label(bearing), claim);
    }

    let shipped =
        commits.iter().copied().filter(shipped_by).filter(|commit| told.iter().all(|each| each.at != commit.at));
    let shipped: Vec<_> = shipped.map(|commit| delivery::tell_commit(world, commit, &[])).collect();
    if !shipped.is_empty() {
        let text = list(shipped.iter().map(|claim| claim.text.clone()), 2);
        let evidence = shipped.into_iter().take(2).flat_map(|claim| claim.evidence).collect();
        cause.add_related("That rollout shipped", Claim { text, evidence });
    }
    let application = cause.workload.iter().chain([&cause.object]).find_map(|id| delivery::owner(world, id));
    if let Some(application) = application.filter(|application| application.failure.is_some() || cause.change.is_some())
    {
        cause.add_related("Delivery", delivery::tell_application(world, application));
    }
    runbooks::advise(world, &trouble, *depth, cause);
    told
}

/// Applications that cannot sync. Their workloads may be well, but they are not what the repository says.
pub fn failed_syncs(world: &World) -> Vec<Claim> {
    let failing = world.facts.applications.iter().filter(|application| application.failure.is_some());
    failing.map(|application| delivery::tell_application(world, application)).collect()
}

fn subjects(world: &World) -> Vec<ObjectRef> {
    world.scope.subjects.iter().flat_map(|subject| world.behind(subject)).collect()
}

fn label(bearing: Bearing) -> &'static str {
    if bearing == Bearing::Worsens { "Made worse by" } else { "May bear on it" }
}

/// The strongest bearing of a commit's edits, and the edits that have it.
fn weigh<'c>(world: &World, trouble: &Trouble, commit: &'c Commit) -> Option<(Bearing, Vec<&'c Edit>)> {
    let place = format!("{} {}", world.scope.cluster, commit.workload).to_lowercase();
    let runs = |edit: &&Edit| {
        let path = edit.file.replace("Test", ".test").to_lowercase();
        let mut words = path.split(|each: char| !each.is_alphanumeric());
        !words.any(|word| NOT_RUN.split(' ').any(|each| each == word) && !place.contains(word))
    };
    let weighed = || commit.edits.iter().filter(runs).filter_map(|edit| Some((trouble.bearing(&edit.change)?, edit)));
    let most = weighed().map(|(bearing, _)| bearing).max()?;
    Some((most, weighed().filter(|(bearing, _)| *bearing == most).map(|(_, edit)| edit).collect()))
}

/// Without a record, a commit can be running only if a pod has started since.
fn may_run(world: &World, commit: &Commit) -> bool {
    let mut pods = world.workload(&commit.workload).into_iter().flat_map(|workload| &workload.current);
    commit.release != Release::Unknown || pods.any(|pod| pod.meta().creation_timestamp > Some(commit.at))
}

fn follows(cause: &Cause, deployed: jiff::Timestamp) -> bool {
    cause.onset.is_some_and(|onset| (0..=LONGEST_LAG_SECONDS).contains(&onset.duration_since(deployed).as_secs()))
}

fn blame(world: &World, cause: &mut Cause, commit: &Commit, deployed: jiff::Timestamp, claim: Claim) {
    let id = code(commit.short_id());
    cause.headline = clip_markdown(&format!("{}, since commit {id} was deployed", cause.headline), SUMMARY_CHARS);
    cause.summary = cause.headline.clone();
    cause.object = commit.workload.clone();
    cause.evidence.extend(claim.evidence.iter().cloned());
    cause.change = Some(Claim { text: format!("{}, deployed at {}", claim.text, clock(deployed, world.now)), ..claim });
    cause.next = NextStep { advice: format!("revert commit {id} and deploy that"), command: None };
}

/// A rollout shows its settings without any repository.
fn setting_in_the_cluster<'w>(
    world: &'w World,
    trouble: &Trouble,
    blamed: &[&Change],
) -> Option<(Bearing, &'w Change, &'w FieldChange)> {
    let changes = trouble.workloads.iter().flat_map(|id| world.changes(id));
    let fields = changes.flat_map(|change| change.fields.iter().map(move |field| (change, field)));
    let mut seen = std::collections::BTreeSet::new();
    // Only a setting's latest change still holds.
    let current = fields.filter(|(change, field)| seen.insert((&change.object, &field.container, &field.field)));
    let unblamed = current.filter(|(change, _)| !blamed.iter().any(|each| std::ptr::eq(*each, *change)));
    unblamed.filter_map(|(change, field)| Some((trouble.bearing(field)?, change, field))).max_by_key(|each| each.0)
}
