//! Workloads, Services and claims: their last body in the audit log, or just the name that their pods imply.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Id, KINDS, Pod, Traces, newest};
use crate::evidence::Kind;
use crate::sources::gcp::audit::Verb;
use crate::sources::gcp::manifest::Manifest;

pub const JOB_ENDS: [&str; 3] = ["Completed", "BackoffLimitExceeded", "DeadlineExceeded"];
/// A controller that is refused tries again at least every 17 minutes.
const REFUSED_SILENT_SECONDS: i64 = 20 * 60;
/// How long pods may outlive a scale to zero.
const STOPPING_SECONDS: i64 = 120;

/// Each with whether the audit log had its body.
pub fn manifests(traces: &Traces, pods: &[Pod]) -> Vec<(Manifest, bool)> {
    let mut members: BTreeMap<Id, Vec<&Pod>> = BTreeMap::new();
    for pod in pods {
        for owner in std::iter::successors(pod.owner(), |id| owner(traces, id)) {
            members.entry(owner).or_default().push(pod);
        }
    }
    let audited = traces.audit.iter().flat_map(|audit| audit.writes.keys());
    let busy = traces
        .events
        .keys()
        .filter(|id| is_refused(traces, id) || [Kind::Job, Kind::PersistentVolumeClaim].contains(&id.0));
    let ids = audited.chain(busy).chain(members.keys()).filter(|(kind, ..)| KINDS.contains(kind) && *kind != Kind::Pod);
    let ids: BTreeSet<Id> =
        ids.flat_map(|id| std::iter::successors(Some(id.clone()), |id| owner(traces, id))).collect();
    ids.iter().filter_map(|id| manifest(traces, id, members.get(id).map_or(&[], Vec::as_slice))).collect()
}

fn manifest(traces: &Traces, id: &Id, pods: &[&Pod]) -> Option<(Manifest, bool)> {
    let (kind, namespace, name) = id;
    if *kind == Kind::PersistentVolumeClaim {
        return claim_without_class(traces, id).map(|claim| (claim, false));
    }
    let writes = traces.audit.and_then(|audit| audit.writes.get(id)).map_or(&[][..], Vec::as_slice);
    let last = writes.iter().rfind(|write| write.verb != Verb::Scale);
    let body = last.and_then(|write| write.body.as_ref());
    if last.is_some_and(|write| write.verb == Verb::Delete) || *kind == Kind::Service && body.is_none() {
        return None;
    }
    let part = |pointer| body.map_or(&Value::Null, |body| body.get(pointer));
    let metadata = json!({"labels": part("/metadata/labels"), "annotations": part("/metadata/annotations")});
    let mut manifest = Manifest::new(kind, namespace, name, json!({"metadata": metadata, "spec": part("/spec")}));
    // Without a status, these would read as a rollout that is held back, or a CronJob that never ran.
    for unknowable in ["paused", "updateStrategy", "schedule"] {
        manifest.set(&["spec", unknowable], Value::Null);
    }
    // Autoscalers' writes are not read, so pods that live on after a scale to zero mean that one has undone it.
    let scaled = writes.iter().rev().find_map(|write| Some((write.at, write.replicas?)));
    let outlives = |at| {
        pods.iter().any(|pod| pod.last_sign().is_some_and(|sign| sign.duration_since(at).as_secs() > STOPPING_SECONDS))
    };
    let replicas =
        scaled.filter(|(at, replicas)| *replicas > 0 || !outlives(*at)).map(|(_, replicas)| replicas as usize);
    let refused = is_refused(traces, id).then(|| replicas.unwrap_or(0).max(pods.len() + 1));
    manifest.set(&["spec", "replicas"], refused.or(replicas));

    let events = traces.events_about(id);
    if *kind == Kind::Job {
        manifest.set(
            &["metadata", "creationTimestamp"],
            events.iter().map(|event| event.first).min().map(|at| at.to_string()),
        );
        manifest.set(&["status"], job_status(traces, id, pods.len()));
    }
    Some(match owner(traces, id) {
        Some((kind, _, name)) => (manifest.owned_by(&kind, &name), body.is_some()),
        None => (manifest, body.is_some()),
    })
}

/// Any other state of a claim cannot be judged without the cluster's volumes and classes.
fn claim_without_class(traces: &Traces, id: &Id) -> Option<Manifest> {
    let last = traces.events_about(id).last().filter(|event| traces.age(event.last) < REFUSED_SILENT_SECONDS)?;
    let class = last.message.strip_prefix("storageclass.storage.k8s.io \"")?.strip_suffix("\" not found")?;
    Some(Manifest::new(
        &id.0,
        &id.1,
        &id.2,
        json!({"spec": {"storageClassName": class}, "status": {"phase": "Pending"}}),
    ))
}

fn job_status(traces: &Traces, id: &Id, pods: usize) -> Value {
    let Some(end) = newest(traces.events_about(id), &JOB_ENDS) else { return json!({"active": pods}) };
    let (condition, tally) = if end.reason == "Completed" { ("Complete", "succeeded") } else { ("Failed", "failed") };
    let condition = json!({
        "type": condition, "status": "True", "reason": end.reason, "message": end.message, "lastTransitionTime": end.last,
    });
    json!({"conditions": [condition], tally: pods.max(1), "completionTime": (tally == "succeeded").then_some(end.last)})
}

/// Its last try to make a pod failed, and it has not been told to stop since.
fn is_refused(traces: &Traces, id: &Id) -> bool {
    let last = newest(traces.events_about(id), &["FailedCreate", "SuccessfulCreate", "SuccessfulDelete"]);
    let Some(refusal) = last.filter(|event| event.is_warning && traces.age(event.last) < REFUSED_SILENT_SECONDS) else {
        return false;
    };
    let called_off = format!("Scaled down replica set {} ", id.2);
    let above = owner(traces, id).map_or(&[][..], |owner| traces.events_about(&owner));
    !above.iter().any(|event| event.last >= refusal.last && event.message.starts_with(&called_off))
}

/// The controller that said it made the object, or else the one that would have given it its name.
pub fn owner(traces: &Traces, (kind, namespace, name): &Id) -> Option<Id> {
    let above: &[Kind] = match kind {
        Kind::Pod => &[Kind::ReplicaSet, Kind::Job, Kind::StatefulSet, Kind::DaemonSet],
        Kind::Job => &[Kind::CronJob],
        Kind::ReplicaSet => &[Kind::Deployment],
        _ => return None,
    };
    if let Some((maker, _)) = traces.makers.get(&(namespace, name)).filter(|(maker, _)| above.contains(&maker.0)) {
        return Some(maker.clone());
    }
    let (stem, suffix) = name.rsplit_once('-')?;
    let named = |kind: &Kind| (kind.clone(), namespace.clone(), stem.to_owned());
    let is_known =
        |id: &Id| traces.events.contains_key(id) || traces.audit.is_some_and(|audit| audit.writes.contains_key(id));
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    // Kubernetes draws its suffixes from letters and digits that spell no words.
    let is_random = |text: &str| text.len() >= 5 && !text.contains(['a', 'e', 'i', 'o', 'u']);
    let middle = stem.rsplit_once('-').map_or("", |(_, middle)| middle);
    let guess = match kind {
        Kind::Job => (suffix.len() >= 8 && is_number(suffix)).then_some(Kind::CronJob),
        Kind::ReplicaSet => is_random(suffix).then_some(Kind::Deployment),
        _ if suffix.len() < 5 && is_number(suffix) => Some(Kind::StatefulSet),
        _ if is_random(suffix) && middle.len() == 8 && is_number(middle) => Some(Kind::Job),
        _ => (is_random(suffix) && is_random(middle)).then_some(Kind::ReplicaSet),
    };
    above.iter().map(named).find(is_known).or(guess.as_ref().map(named))
}
