//! Pods that were evicted, preempted or turned away by their node.

use std::cell::LazyCell;
use std::collections::HashMap;

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote, Site, Standing};
use crate::diagnosis::wording::between;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{Event, View};
use crate::evidence::text::{code, count};
use crate::evidence::{Kind, ObjectRef, Witness};

/// Evictions this recent, if they repeat, will go on.
const RECENT_SECONDS: i64 = 600;

pub fn analyze(world: &World) -> Vec<Finding> {
    // The victim's pod is gone, so only an event tells of it.
    let mut preemptions = HashMap::new();
    for event in world.all::<Event>(Kind::Event).filter(|event| event.reason == "Preempted") {
        preemptions.entry(world.top_owner(&event.about())).or_insert(event);
    }
    let pods = LazyCell::new(|| world.objects(Kind::Pod, None).map(|pod| (pod.meta.uid.as_str(), &pod.id)).collect());
    let examine = |workload: &Workload| {
        evicted(world, workload).or_else(|| preempted(world, workload, *preemptions.get(&workload.id)?, &pods))
    };
    world.workloads().filter_map(examine).collect()
}

fn evicted(world: &World, workload: &Workload) -> Option<Finding> {
    let failed = workload
        .pods
        .iter()
        .filter(|pod| pod.is_finished() && !pod.status.reason.is_empty() && pod.status.reason != "DeadlineExceeded");
    let times = failed.map(|pod| (pod.object.newest_timestamp(), pod));
    let lately: Vec<_> = times.filter(|(at, _)| world.in_window(*at)).collect();
    let (last, pod) = lately.iter().max_by_key(|(at, _)| *at)?;
    let message = pod.status.message.trim();
    // Pods that went together, as when a node is taken away, are one event and not a pattern.
    let is_earlier = |at: &Option<_>| world.age(*at) - world.age(*last) > 20;
    let repeats = pod.status.reason == "Evicted"
        && lately.iter().any(|(at, _)| is_earlier(at))
        && world.age(*last) < RECENT_SECONDS;
    let standing = if repeats || workload.ready() < workload.desired() || workload.desired() == 0 {
        Standing::Active
    } else {
        Standing::Recovered
    };
    let lost = format!("{} had {} evicted", workload.title(), count(lately.len(), "pod"));
    let node = workload.id.sibling(Kind::Node, pod.spec.node_name.as_deref().unwrap_or_default());

    let finding = if message.contains("exceed") && message.contains("limit") {
        let what = between(message, "EmptyDir volume \"", "\"")
            .map_or("its ephemeral storage".into(), |volume| format!("its emptyDir volume {}", code(volume)));
        Finding::on(Depth::Cause, workload, format!("{lost} for filling {what} past the limit"))
            .seen(workload.observe(Witness::Spec, "limits its local storage"))
            .stemming_from_any_change()
            .advising_edit("raise the limit, or make it write less")
    } else if pod.status.reason == "Evicted" {
        let resource = between(message, "low on resource: ", ".").unwrap_or("resources");
        Finding::on(
            Depth::Failure,
            workload,
            format!("{lost} because node {} ran low on {}", code(&node.name), code(resource)),
        )
        .suspecting([node.clone()])
        .advising("set requests to match real use, and see what fills the node", Action::Describe(node.clone()))
        .blaming(node)
    } else {
        Finding::on(
            Depth::Failure,
            workload,
            format!(
                "{} had pods stopped by node {} ({})",
                workload.title(),
                code(&node.name),
                code(&pod.status.reason)
            ),
        )
        .suspecting([node])
        .stemming_from_any_change()
    };
    let evidence = pod.object.observe(Witness::Status, *last, format!("{}: {message}", pod.status.reason));
    Some(
        finding
            .standing(standing)
            .quoting(Some(Quote { text: message.into(), evidence }))
            .since(lately.iter().filter_map(|(at, _)| *at).min()),
    )
}

fn preempted(
    world: &World,
    workload: &Workload,
    event: View<Event>,
    pods_by_uid: &HashMap<&str, &ObjectRef>,
) -> Option<Finding> {
    workload.current.iter().find(|pod| pod.spec.node_name.is_none())?;
    let by = between(&event.message, "by pod ", " ").and_then(|uid| pods_by_uid.get(uid));
    let winner = by.map(|pod| world.top_owner(pod));
    let whom = winner.as_ref().map_or("a pod".into(), |winner| code(&winner.name));
    let summary = format!(
        "{} was preempted by {whom}, which has a higher priority, and no node has room for it now",
        workload.title()
    );
    let finding =
        Finding::on(Depth::Cause, workload, summary).quoting(Some(Quote::of_event(event))).since(event.first_seen());
    let finding = finding.breaking([Site::RoomFor(workload.id.clone())]);
    Some(
        finding
            .blaming(winner.unwrap_or(workload.id.clone()))
            .advising("add a node, or review the two priorities and requests", None),
    )
}
