//! What an alert is about, by its labels.

use jiff::Timestamp;

use super::directory::Directory;
use super::matching::Target;
use crate::evidence::{Cluster, Kind, ObjectRef, Trigger};
use crate::limits;

/// `None` if the labels name no place.
pub async fn target(alert: &Trigger, cluster: &Cluster, directory: &Directory<'_>) -> Option<Target> {
    let namespaces: Vec<_> = alert.namespace().into_iter().collect();
    let mut subjects = Vec::new();
    if !namespaces.is_empty() && alert.workloads().next().is_some() {
        let objects = directory.within(&namespaces, false).await;
        let mut found = alert.workloads().map(|name| match objects.named(name) {
            [] => objects.owning(name),
            named => named.to_vec(),
        });
        subjects = found.find(|found| !found.is_empty()).unwrap_or_default();
    }
    let node = |name| ObjectRef { cluster: cluster.clone(), kind: Kind::Node, namespace: None, name };
    subjects.extend(alert.host().map(|host| node(host.to_string())));
    (!namespaces.is_empty() || !subjects.is_empty()).then_some(Target { namespaces, subjects })
}

/// An alert starts after its rule's `for` and its rate's range have passed, and so well after the trouble.
pub fn window_start(alert: &Trigger, now: Timestamp) -> Option<Timestamp> {
    let age = now.duration_since(alert.started_at?.min(now)).min(limits::OLDEST_ALERT_ONSET);
    now.checked_sub(age + limits::DEFAULT_WINDOW).ok()
}
