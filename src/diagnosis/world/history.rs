//! What was changed lately, from what Kubernetes keeps: old revisions, scaling events and the times of last writes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Workload, World};
use crate::evidence::object::{Controller, ControllerRevision, Typed};
use crate::evidence::template_diff;
use crate::evidence::{Actor, Change, ChangeKind, FieldChange, Kind, Object, ObjectRef};
use crate::limits::CHANGE_WINDOW;

/// Writes this close together are one change.
const SAME_CHANGE_SECONDS: i64 = 2;

/// Kinds that controllers write all the time, or that only mirror another object.
const NOT_EDITED_BY_PEOPLE: [Kind; 7] = [
    Kind::Pod,
    Kind::Event,
    Kind::ReplicaSet,
    Kind::ControllerRevision,
    Kind::EndpointSlice,
    Kind::Endpoints,
    Kind::Lease,
];

pub fn changes(world: &World) -> BTreeMap<ObjectRef, Vec<Change>> {
    let since = world.scope.window.start.min(world.now.saturating_sub(CHANGE_WINDOW).unwrap_or(world.now));
    let of_workloads = world.workloads().flat_map(|workload| {
        let rollouts = rollouts(world, workload, since);
        let scalings = scalings(world, workload, &rollouts);
        rollouts.into_iter().chain(scalings)
    });
    let objects = world.facts.objects.values().filter(|object| !NOT_EDITED_BY_PEOPLE.contains(&object.id.kind));
    let seen = of_workloads.chain(objects.filter(|object| object.owner().is_none()).flat_map(|object| writes(object)));

    let mut changes: BTreeMap<ObjectRef, Vec<Change>> = BTreeMap::new();
    for change in seen.chain(world.facts.changes.iter().cloned()).filter(|change| change.at >= since) {
        // Most objects have one change, and a large cluster has thousands of them.
        let known = changes.entry(change.object.clone()).or_insert_with(|| Vec::with_capacity(1));
        match known.iter_mut().find(|known| is_same(known, &change)) {
            // An audit log knows who did what the objects show.
            Some(known) => known.by = change.by.filter(|by| matches!(by, Actor::Account(_))).or(known.by.take()),
            None => known.push(change),
        }
    }
    changes.values_mut().for_each(|changes| changes.sort_by_key(|change| Reverse(change.at)));
    changes
}

fn is_same(known: &Change, other: &Change) -> bool {
    let same_kind = std::mem::discriminant(&known.kind) == std::mem::discriminant(&other.kind);
    let new_pods =
        |kind: &ChangeKind| matches!(kind, ChangeKind::Rollout { .. } | ChangeKind::Rollback | ChangeKind::Restart);
    let same_kind = same_kind || new_pods(&known.kind) && new_pods(&other.kind);
    let vaguer = other.kind == ChangeKind::Edited && known.kind != ChangeKind::Created;
    (same_kind || vaguer) && known.origin.source != other.origin.source && close(known.at, other.at)
}

fn close(one: Timestamp, other: Timestamp) -> bool {
    one.duration_since(other).as_secs().abs() <= SAME_CHANGE_SECONDS
}

fn change(object: &Object, at: Timestamp, kind: ChangeKind, fields: Vec<FieldChange>) -> Change {
    let writer = object.meta.managed_fields.iter().find(|write| write.time.is_some_and(|time| close(time, at)));
    let by = writer.map(|write| Actor::Tool(write.manager.clone()));
    Change { origin: object.origin.clone(), object: object.id.clone(), at, kind, fields, by }
}

fn rollouts(world: &World, workload: &Workload, since: Timestamp) -> Vec<Change> {
    let Some(object) = workload.object else { return Vec::new() };
    let mut revisions: Vec<(Option<u64>, &Object)> = world
        .children(&workload.id)
        .iter()
        .filter(|child| child.id.kind != Kind::Pod)
        .map(|child| (revision(child), *child))
        .collect();
    revisions.sort_by_key(|(number, revision)| (*number, revision.meta.creation_timestamp));
    let mut found = Vec::new();
    for ((undo_to, old), (_, new)) in revisions.iter().zip(revisions.iter().skip(1)) {
        // Going back to an earlier template reuses its object, which keeps its first creation time.
        let reused = new.meta.creation_timestamp < old.meta.creation_timestamp
            || new.meta.annotations.contains_key("deployment.kubernetes.io/revision-history");
        let at = if reused {
            reused_at(world, object, new, revisions.last().is_some_and(|(_, last)| last.id == new.id))
        } else {
            new.meta.creation_timestamp
        };
        let Some(at) = at.filter(|at| *at >= since) else { continue };
        let fields = template_diff::diff(old, new);
        let kind = match (fields.is_empty(), reused) {
            (true, _) if workload.is_batch() => continue,
            (true, _) => ChangeKind::Restart,
            (false, true) => ChangeKind::Rollback,
            (false, false) => ChangeKind::Rollout { undo_to: *undo_to },
        };
        found.push(change(object, at, kind, fields));
    }
    found
}

fn revision(child: &Object) -> Option<u64> {
    let annotated = || child.meta.annotations.get("deployment.kubernetes.io/revision")?.parse().ok();
    ControllerRevision::of(child).map(|each| each.revision).or_else(annotated)
}

fn reused_at(world: &World, workload: &Object, revision: &Object, is_newest: bool) -> Option<Timestamp> {
    let template_writes =
        workload.meta.managed_fields.iter().filter(|write| write.content_fields().any(|field| field == "template"));
    let oldest_pod = || world.children(&revision.id).iter().filter_map(|pod| pod.meta.creation_timestamp).min();
    template_writes.filter_map(|write| write.time).max().or_else(oldest_pod).filter(|_| is_newest)
}

/// A Deployment's events tell of scaling, but also of each step of a rollout, which is left out.
fn scalings(world: &World, workload: &Workload, rollouts: &[Change]) -> Option<Change> {
    let object = workload.object?;
    let desired = Controller::of(object)?.desired();
    let newest = world.children(&workload.id).iter().max_by_key(|child| revision(child))?;
    let (at, from) = world.events(&workload.id).find_map(|event| {
        let (at, words) = (event.last_seen()?, event.message.split(' ').collect::<Vec<_>>());
        let after = |word: &str| words.iter().skip_while(|each| **each != word).nth(1)?.parse::<u32>().ok();
        match event.reason.as_str() {
            "ScalingReplicaSet" if words.contains(&newest.id.name.as_str()) && after("to") == Some(desired) => {
                Some((at, after("from")))
            }
            "SuccessfulDelete" if desired == 0 => Some((at, None)),
            _ => None,
        }
    })?;
    let grew = from.is_none_or(|from| from < desired) && desired > 0;
    let began = rollouts.iter().map(|rollout| rollout.at).chain(object.meta.creation_timestamp).max()?;
    let rolling =
        from.is_some_and(|from| from + 1 == desired) && !rollouts.is_empty() && at.duration_since(began).as_mins() < 10;
    let part_of_rollout =
        grew && (close(at, began) || from.unwrap_or(0) == 0 && at.duration_since(began).as_mins() < 2 || rolling);
    (!part_of_rollout).then(|| change(object, at, ChangeKind::Scaled { from, to: desired }, Vec::new()))
}

/// Kubernetes keeps no old values of these, only when each tool last wrote, and which fields it owns.
fn writes(object: &Object) -> impl Iterator<Item = Change> {
    let created = object.meta.creation_timestamp;
    // All that a namespace says is in its labels.
    let edits = object
        .meta
        .managed_fields
        .iter()
        .filter(|write| write.content_fields().next().is_some() || object.id.kind == Kind::Namespace);
    let last = edits.filter_map(|write| Some((write.time?, write))).max_by_key(|(at, _)| *at);
    let is_workload = Controller::of(object).is_some()
        || object.id.kind == Kind::Node && last.is_some_and(|(_, write)| write.manager.starts_with("kube-"));
    let edit = last.filter(|(at, _)| !is_workload && !created.is_some_and(|created| close(created, *at))).map(
        |(at, write)| {
            // A tool that applies whole objects owns every field, so its list does not say which one changed.
            let patched = !write.manager.contains("apply") && object.meta.managed_fields.len() > 1;
            let fields = write.content_fields().filter(|_| patched);
            let fields =
                fields.map(|field| FieldChange { field: field.into(), container: None, before: None, after: None });
            change(object, at, ChangeKind::Edited, fields.collect())
        },
    );
    created.map(|at| change(object, at, ChangeKind::Created, Vec::new())).into_iter().chain(edit)
}
