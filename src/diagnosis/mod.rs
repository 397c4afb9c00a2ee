//! Pure functions from facts to ranked causes and the reads that would tell more.

mod conclusion;

pub use conclusion::{Cause, Claim, Confidence, Diagnosis, Moment, NextStep, Verdict};

use crate::evidence::{Facts, Kind, Read, Scope};

pub fn diagnose(facts: &Facts, scope: &Scope) -> Diagnosis {
    let _ = (facts, scope);
    Diagnosis::default()
}

/// The reads worth making next, the first ones included. None has been attempted yet.
pub fn wanted_reads(facts: &Facts, scope: &Scope) -> Vec<Read> {
    let pods = scope.namespaces.iter().map(|namespace| Read::list(Kind::Pod, Some(namespace.clone())));
    pods.filter(|read| !facts.attempted.contains(read)).collect()
}

/// Every recent change that the facts show, newest first.
pub fn recent_changes(facts: &Facts, scope: &Scope) -> Vec<Claim> {
    let _ = (facts, scope);
    Vec::new()
}

/// One line that says how an object is doing, as a row of `kubectl get` would; for an event, its reason and message.
pub fn describe(object: &crate::evidence::Object, now: jiff::Timestamp) -> String {
    let _ = now;
    object.id.to_string()
}

/// The container logs of a pod or workload that the facts hold objects for, troubled containers first.
pub fn log_reads(facts: &Facts, scope: &Scope, of: &crate::evidence::ObjectRef) -> Vec<Read> {
    let _ = (facts, scope, of);
    Vec::new()
}
