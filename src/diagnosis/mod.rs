//! Pure functions from facts to ranked causes, and to the reads that would tell more.
//!
//! The facts are indexed as a `world`, `analyzers` report findings, `ranking` keeps those that nothing else explains,
//! `attribution` ties each to a change, and `verdict` weighs them.

mod action;
mod analyzers;
mod attribution;
mod background;
mod cause;
mod conclusion;
mod delivery;
mod describe;
mod finding;
mod notes;
mod ranking;
mod reading;
mod runbooks;
mod trigger;
mod verdict;
mod wanted;
mod wording;
mod world;

pub use conclusion::{Cause, Claim, Confidence, Diagnosis, NextStep, Plot, Verdict};
pub use describe::describe;
pub use reading::trend::format as format_value;
pub use wanted::wanted_reads;

use crate::evidence::{Facts, ObjectRef, Read, Scope};
use world::World;

pub fn diagnose(facts: &Facts, scope: &Scope) -> Diagnosis {
    let world = World::new(facts, scope);
    let mut diagnosis = verdict::conclude(&world, &analyzers::findings(&world));
    diagnosis.grounds.extend(trigger::history(&world).filter(|_| !diagnosis.causes.is_empty()));
    Diagnosis { plot: trigger::plot(&world, &diagnosis), ..diagnosis }
}

/// Every recent change that the facts show, newest first.
pub fn recent_changes(facts: &Facts, scope: &Scope) -> Vec<Claim> {
    let world = World::new(facts, scope);
    verdict::changes_in_scope(&world).into_iter().map(|change| verdict::tell_change(&world, change)).collect()
}

/// The reads that find the applications and commits of the workloads in scope: those named, or else those changed last.
pub fn delivery_reads(facts: &Facts, scope: &Scope) -> Vec<Read> {
    let world = World::new(facts, scope);
    let changed = verdict::changes_in_scope(&world).into_iter().map(|change| &change.object);
    let others = changed.chain(world.workloads().map(|workload| &workload.id)).filter(|_| scope.subjects.is_empty());
    delivery::reads(&world, scope.subjects.iter().chain(others))
}

/// Every application and commit that the facts hold.
pub fn deliveries(facts: &Facts, scope: &Scope) -> Vec<Claim> {
    delivery::claims(&World::new(facts, scope))
}

/// The container logs of a pod, workload or Service that the facts hold objects for, troubled containers first.
pub fn log_reads(facts: &Facts, scope: &Scope, of: &ObjectRef) -> Vec<Read> {
    let world = World::new(facts, scope);
    match world.view(of) {
        Some(pod) => wanted::pod_logs(pod).collect(),
        None => world
            .behind(&world.top_owner(of))
            .iter()
            .filter_map(|id| world.workload(id))
            .flat_map(wanted::logs)
            .collect(),
    }
}
