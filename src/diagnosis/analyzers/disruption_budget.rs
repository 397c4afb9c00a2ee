//! Disruption budgets that let no pod go, which stalls every node drain and upgrade.

use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::wording::full_title;
use crate::diagnosis::world::World;
use crate::evidence::object::{DisruptionBudget, Node, View};
use crate::evidence::text::{code, count};
use crate::evidence::{ChangeKind, Kind, Witness};

pub fn analyze(world: &World) -> Vec<Finding> {
    world.all::<DisruptionBudget>(Kind::PodDisruptionBudget).filter_map(|budget| examine(world, budget)).collect()
}

fn examine(world: &World, budget: View<DisruptionBudget>) -> Option<Finding> {
    let status = &budget.status;
    // With unhealthy pods the budget is doing its job.
    if status.disruptions_allowed > 0 || status.expected_pods == 0 || status.current_healthy < status.expected_pods {
        return None;
    }
    let selector = budget.spec.selector.as_ref()?;
    let workload = world
        .workloads_in(budget.id().namespace.as_deref())
        .find(|workload| workload.labels().is_some_and(|labels| selector.matches(labels)))?;
    let mut nodes = workload
        .current
        .iter()
        .filter_map(|pod| world.view::<Node>(&world.id(Kind::Node, None, pod.spec.node_name.as_ref()?)));
    let draining = nodes.find(|node| node.spec.unschedulable);
    let stalls =
        draining.map_or("any node drain".into(), |node| format!("the drain of node {}", code(&node.id().name)));
    let needs =
        format!("needs {} of {} available", status.desired_healthy, count(status.expected_pods as usize, "pod"));
    let summary = format!(
        "{} allows no disruption of {}: it {needs}, which blocks evictions and {stalls}",
        full_title(budget.id()),
        code(&workload.id.name)
    );
    let created = workload.object.and_then(|object| object.meta.creation_timestamp);
    let mut changes = world
        .changes(budget.id())
        .iter()
        .chain(world.changes(&workload.id).iter().filter(|change| matches!(change.kind, ChangeKind::Scaled { .. })));
    let new = changes.any(|change| created.is_none_or(|created| change.at.duration_since(created).as_secs() > 30));
    let finding = Finding::new(Depth::Cause, budget.id(), summary)
        .seen([budget.object.observe(Witness::Status, None, format!("allows 0 disruptions; {needs}"))])
        .stemming_from(&["replicas"])
        .standing(if draining.is_some() {
            Standing::Active
        } else if new {
            Standing::AtRisk
        } else {
            Standing::Latent
        })
        .advising_edit("allow one pod to be unavailable, or add a replica");
    Some(Finding { workload: Some(workload.id.clone()), ..finding })
}
