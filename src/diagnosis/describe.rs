//! One line for an object or a workload, as a row of `kubectl get` would have it.

use jiff::Timestamp;

use super::world::Workload;
use crate::evidence::object::{
    Claim, ConfigMap, Controller, CronJob, Event, Ingress, Job, Node, Pod, Quota, Service, Typed, View, format_labels,
};
use crate::evidence::text::{count, duration};
use crate::evidence::{Object, Observation, Witness};

/// How an object is doing; for an event, its reason and message.
pub fn describe(object: &Object, now: Timestamp) -> String {
    let ago = |at: Option<Timestamp>| at.map(|at| duration(now.duration_since(at)));
    if let Some(event) = object.view::<Event>() {
        return format!("{} ago: {}", ago(event.last_seen()).unwrap_or("?".into()), event.observation().text);
    }
    let unwell = object.conditions.iter().filter(|condition| {
        ["Ready", "Available", "Complete", "Failed", "ScalingActive"].contains(&condition.kind.as_str())
    });
    let state = state(object).unwrap_or_else(|| joined(unwell.map(ToString::to_string)));
    let age = ago(object.meta.creation_timestamp).map(|age| format!("age {age}"));
    format!("{}: {}", object.id, joined([state].into_iter().filter(|state| !state.is_empty()).chain(age)))
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().collect::<Vec<_>>().join(", ")
}

fn state(object: &Object) -> Option<String> {
    if let Some(pod) = object.view::<Pod>() {
        let node = pod.spec.node_name.as_ref().map(|node| format!("on {node}"));
        return Some(joined(
            [pod_state(pod).into(), count(pod.restarts() as usize, "restart")].into_iter().chain(node),
        ));
    }
    if let Some(controller) = Controller::of(object).filter(|_| !object.is_inferred()) {
        let images = controller.spec.template.spec.containers.iter().map(|container| container.image.clone());
        return Some(format!(
            "{} of {} ready, image {}",
            controller.status.ready_replicas,
            controller.desired(),
            joined(images)
        ));
    }
    if let Some(service) = Service::of(object) {
        let ports =
            service.spec.ports.iter().map(|port| format!("{}/{} to {}", port.port, port.protocol, port.target()));
        let to = service
            .spec
            .external_name
            .clone()
            .unwrap_or_else(|| format!("selector {}", format_labels(&service.spec.selector)));
        return Some(joined([service.spec.cluster_ip.clone(), to].into_iter().chain(ports)));
    }
    if let Some(node) = Node::of(object) {
        let odd = object
            .conditions
            .iter()
            .filter(|condition| *condition.kind == "Ready" || condition.is_true())
            .map(|condition| format!("{}={}", condition.kind, condition.status));
        return Some(joined(odd.chain(node.spec.taints.iter().map(|taint| format!("taint {taint}")))));
    }
    let job = || {
        Job::of(object).map(|job| {
            format!("{} active, {} succeeded, {} failed", job.status.active, job.status.succeeded, job.status.failed)
        })
    };
    let cron = || {
        CronJob::of(object).map(|cron| {
            format!("schedule {}{}", cron.spec.schedule, if cron.spec.suspend { ", suspended" } else { "" })
        })
    };
    let claim = || {
        Claim::of(object).map(|claim| format!("{}, class \"{}\"", claim.status.phase, claim.spec.storage_class_name))
    };
    let config = || ConfigMap::of(object).map(|config| format!("keys {}", joined(config.data.keys().cloned())));
    let ingress = || {
        Ingress::of(object)
            .map(|ingress| format!("routes to {}", joined(ingress.backends().into_iter().map(|backend| backend.name))))
    };
    let quota = || {
        Quota::of(object).map(|quota| {
            joined(
                quota
                    .status
                    .hard
                    .iter()
                    .filter_map(|(name, hard)| Some(format!("{name} {} of {hard}", quota.status.used.get(name)?))),
            )
        })
    };
    job().or_else(cron).or_else(claim).or_else(config).or_else(ingress).or_else(quota)
}

fn pod_state<'a>(pod: View<'a, Pod>) -> &'a str {
    let waiting = pod.body.statuses().map(|status| status.waiting_reason()).find(|reason| !reason.is_empty());
    match () {
        () if pod.meta().deletion_timestamp.is_some() => "Terminating",
        () if !pod.status.reason.is_empty() => &pod.body.status.reason,
        () if pod.status.phase == "Running" && waiting.is_none() => {
            if pod.is_ready() {
                "Ready"
            } else {
                "NotReady"
            }
        }
        () => waiting.unwrap_or(&pod.body.status.phase),
    }
}

pub fn overview(workload: &Workload) -> Option<Observation> {
    let mut parts = match workload.runs.first() {
        Some(run) => vec![format!("last run {}", state(run.object)?)],
        None if workload.is_batch() => vec!["no runs".into()],
        None => vec![workload.readiness()],
    };
    let worst = workload.current.first().filter(|pod| !pod.is_ready() || pod.restarts() > 0);
    parts.extend(worst.map(|pod| {
        format!("pod {} is {} with {}", pod.id().name, pod_state(*pod), count(pod.restarts() as usize, "restart"))
    }));
    let calls = joined(workload.dependencies.iter().take(6).map(|dependency| dependency.address.to_string()));
    parts.extend((!calls.is_empty()).then(|| format!("calls {calls}")));
    let from_logs = || {
        Some(Observation {
            witness: Witness::Log,
            origin: workload.logs.first()?.origin.clone(),
            at: None,
            text: format!("{}: writes logs", workload.id),
        })
    };
    workload.observe(Witness::Status, parts.join("; ")).or_else(from_logs)
}
