//! Scheduled pods that never get their containers: a volume will not attach or mount, or the sandbox fails.

use super::container_setup::missing_config;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote};
use crate::diagnosis::wording::between;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

const REASONS: [&str; 5] =
    ["FailedAttachVolume", "FailedMount", "FailedMapVolume", "FailedCreatePodSandBox", "NetworkNotReady"];

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let mut stuck = workload.current.iter().filter(|pod| {
        pod.status.phase == "Pending"
            && pod.statuses().all(|status| matches!(status.waiting_reason(), "ContainerCreating" | "PodInitializing"))
    });
    let (pod, event) = stuck.find_map(|pod| {
        let events = world.events(pod.id()).filter(|event| REASONS.contains(&event.reason.as_str()));
        // The kubelet's summary of unmounted volumes says less than the event about each.
        Some((pod, events.min_by_key(|event| event.message.contains("timed out waiting for the condition"))?))
    })?;
    let message = event.message.as_str();
    let node = workload.id.sibling(Kind::Node, pod.spec.node_name.as_deref().unwrap_or_default());
    let cannot_start =
        |depth, why: &str| Finding::on(depth, workload, format!("{} cannot start: {why}", workload.title()));
    let volume =
        between(message, "for volume \"", "\"").map_or("a volume".into(), |volume| format!("volume {}", code(volume)));

    let finding = if let Some(finding) = missing_config(world, workload, message) {
        finding
    } else if message.contains("OOM-killed") {
        let limit = pod
            .spec
            .containers
            .iter()
            .find_map(|container| container.resources.limits.get("memory"))
            .map_or("unset".into(), ToString::to_string);
        cannot_start(
            Depth::Cause,
            &format!("it is OOM-killed while its sandbox is made, because its memory limit of {limit} is too low"),
        )
        .seen(workload.observe(Witness::Spec, format!("its memory limit is {limit}")))
        .stemming_from(&["memory"])
        .advising_edit("raise the memory limit, and check its unit")
    } else if message.contains("Multi-Attach") {
        cannot_start(Depth::Cause, &format!("{volume} is still attached to another node, and can be on only one"))
            .advising_edit("remove the old pod, and use the Recreate strategy with this volume")
    } else if event.reason.contains("Volume") || event.reason == "FailedMount" {
        let claims = pod
            .spec
            .uses()
            .filter(|(kind, _)| *kind == Kind::PersistentVolumeClaim)
            .map(|(kind, name)| workload.id.sibling(kind, name));
        cannot_start(Depth::Failure, &format!("{volume} cannot be mounted"))
            .suspecting(claims.chain([node]))
            .stemming_from(&["volume"])
            .advising("fix what the mount error names", Action::Describe(pod.id().clone()))
    } else if message.contains("network") || message.contains("containerd.sock") {
        let part = if message.contains("network") { "network plugin" } else { "container runtime" };
        cannot_start(Depth::Failure, &format!("the {part} on node {} fails to set up its pod", code(&node.name)))
            .suspecting([node.clone()])
            .advising(format!("check the {part} on that node"), Action::Describe(node.clone()))
            .blaming(node)
    } else {
        cannot_start(Depth::Failure, "its pod's sandbox cannot be created")
            .suspecting([node])
            .stemming_from_any_change()
    };
    Some(Finding { congenital: true, ..finding.quoting(Some(Quote::of_event(event))).since(event.first_seen()) })
}
