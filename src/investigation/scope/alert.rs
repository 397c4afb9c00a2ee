//! What an alert is about, by its labels.

use jiff::Timestamp;

use super::cluster::is_called;
use super::directory::{Directory, NAMED_KINDS, Objects};
use super::matching::Target;
use crate::evidence::{Cluster, Facts, Kind, ObjectRef, Scope, Trigger};
use crate::limits;

/// `None` if the labels name no place.
pub async fn target(alert: &Trigger, cluster: &Cluster, directory: &Directory<'_>) -> Option<Target> {
    let namespaces: Vec<_> = alert.namespace().into_iter().collect();
    let objects = match alert.workloads().next() {
        Some(_) => directory.within(&namespaces, false).await,
        None => Objects::default(),
    };
    let subjects = subjects(alert, cluster, &objects);
    (!namespaces.is_empty() || !subjects.is_empty()).then_some(Target { namespaces, subjects })
}

/// The scope of an alert in a namespace that has just been read, which takes no further read.
pub fn for_neighbour(alert: &Trigger, read: Scope, facts: &Facts) -> Scope {
    let is_named = |id: &&ObjectRef| {
        NAMED_KINDS.contains(&id.kind) && id.namespace.as_ref().is_some_and(|namespace| read.covers(namespace))
    };
    let objects = Objects::of(facts.objects.keys().filter(is_named).cloned().collect());
    Scope { subjects: subjects(alert, &read.cluster, &objects), alert: Some(alert.clone()), ..read }
}

pub fn is_elsewhere(alert: &Trigger, read: &Cluster) -> bool {
    read.name().is_some() && alert.cluster().is_some_and(|named| !is_called(read, named))
}

fn subjects(alert: &Trigger, cluster: &Cluster, objects: &Objects) -> Vec<ObjectRef> {
    let mut found = alert.workloads().map(|name| match objects.named(name) {
        [] => objects.owning(name),
        named => named.to_vec(),
    });
    let mut subjects = found.find(|found| !found.is_empty()).unwrap_or_default();
    subjects.sort();
    let node = |name| ObjectRef { cluster: cluster.clone(), kind: Kind::Node, namespace: None, name };
    subjects.extend(alert.host().map(|host| node(host.to_string())));
    subjects
}

/// An alert starts after its rule's `for` and its rate's range have passed, and so well after the trouble.
pub fn window_start(alert: &Trigger, now: Timestamp) -> Option<Timestamp> {
    let age = now.duration_since(alert.started_at?.min(now)).min(limits::OLDEST_ALERT_ONSET);
    now.checked_sub(age + limits::DEFAULT_WINDOW).ok()
}
