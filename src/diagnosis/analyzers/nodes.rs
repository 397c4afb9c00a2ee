//! Nodes that are down or under pressure.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::world::{Instance, Workload, World};
use crate::evidence::object::{Node, View};
use crate::evidence::text::{code, count};
use crate::evidence::{Kind, ObjectRef, Witness};

/// Conditions that are bad when true. Node problem detectors add others, some of which are only notices.
const PROBLEMS: [&str; 8] = [
    "MemoryPressure",
    "DiskPressure",
    "PIDPressure",
    "NetworkUnavailable",
    "KernelDeadlock",
    "ReadonlyFilesystem",
    "KubeletUnhealthy",
    "ContainerRuntimeUnhealthy",
];
/// Taints of a node that is being taken away on purpose.
const LEAVING: [&str; 3] =
    ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "cloud.google.com/impending-node-termination"];
/// A node that has just joined is not ready yet.
const JOINING_SECONDS: i64 = 120;

pub fn analyze(world: &World) -> Vec<Finding> {
    world.all::<Node>(Kind::Node).filter_map(|node| examine(world, node)).collect()
}

fn examine(world: &World, node: View<Node>) -> Option<Finding> {
    let down = node
        .object
        .condition("Ready")
        .filter(|ready| !ready.is_true() && world.age(node.meta().creation_timestamp) > JOINING_SECONDS);
    let condition = down.or_else(|| PROBLEMS.iter().find_map(|problem| node.object.holds(problem)))?;
    let message = condition.message.to_lowercase();
    let (state, advice) = match down {
        None => (format!("has {}", code(&condition.kind)), "relieve the node, or drain it"),
        Some(ready) if !ready.is_false() => (
            "is not ready: its kubelet has stopped posting status".into(),
            "restart its kubelet, or replace the machine",
        ),
        Some(_) if message.contains("network") => {
            ("is not ready: its network plugin is down".into(), "fix the network plugin's pod on that node")
        }
        Some(_) if message.contains("runtime") || message.contains("pleg") => (
            "is not ready: its container runtime is down".into(),
            "restart the container runtime on it, or replace the machine",
        ),
        Some(_) => (format!("is not ready: {}", code(&condition.message)), "repair or replace the machine"),
    };
    let here = |name: &Option<String>| name.as_ref() == Some(&node.id().name);
    let hosted: Vec<_> = world
        .workloads()
        .filter(|workload| workload.pods.iter().any(|pod| here(&pod.spec.node_name) && !pod.is_finished()))
        .collect();
    let pods = hosted
        .iter()
        .flat_map(|workload| &workload.pods)
        .filter(|pod| here(&pod.spec.node_name) && !pod.is_finished())
        .count();
    let load = if pods > 0 { format!(", with {} on it", count(pods, "pod")) } else { String::new() };
    let is_leaving = node.meta().deletion_timestamp.is_some()
        || node.spec.taints.iter().any(|taint| LEAVING.contains(&taint.key.as_str()));
    let events = world
        .events(node.id())
        .filter(|event| event.is_warning() && event.last_seen() >= condition.last_transition_time);
    let mut finding = Finding::new(Depth::Cause, node.id(), format!("Node {} {state}{load}", code(&node.id().name)))
        .seen([node.object.observe(Witness::Status, condition.last_transition_time, condition)])
        .seen(events.take(1).map(|event| event.observation()))
        .since(condition.last_transition_time)
        .standing(if is_leaving {
            Standing::Latent
        } else if down.is_some() {
            Standing::Active
        } else {
            Standing::AtRisk
        })
        .advising(advice, Action::Describe(node.id().clone()));
    if down.is_some() {
        let hit = || hosted.iter().filter(|workload| !fails_by_itself(world, workload)).map(|workload| &workload.id);
        finding.workload = hit().find(|id| world.in_scope(id)).cloned();
        finding = finding.breaking(hit().cloned().map(Site::Object));
    }
    Some(finding)
}

/// A lost node cannot be why a replica on a sound one crashes or has no image, unless the replicas need each other.
pub fn fails_by_itself(world: &World, workload: &Workload) -> bool {
    let is_own = |id: &ObjectRef| world.services_of(&workload.id).iter().any(|service| service.id() == id);
    let has_peers = workload.id.kind == Kind::StatefulSet
        || workload.dependencies.iter().filter_map(|dependency| dependency.target.id()).any(is_own);
    let is_failing = |Instance { pod, status, .. }: &Instance| {
        let has_exited = status.state.terminated.as_ref().is_some_and(|exit| exit.exit_code != Some(0));
        (has_exited || !matches!(status.waiting_reason(), "" | "ContainerCreating" | "PodInitializing"))
            && world.node_of(pod).is_some_and(|node| node.holds("Ready").is_some())
    };
    !has_peers && workload.instances().any(|instance| is_failing(&instance))
}
