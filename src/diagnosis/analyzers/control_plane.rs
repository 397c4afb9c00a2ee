//! A scheduler or controller manager that does not do its work. A managed one has no pod, so only its work is judged.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{Lease, Pod, View};
use crate::evidence::text::{code, count, duration};
use crate::evidence::{Kind, Witness};

/// Either of them acts within a second or two.
const PATIENCE_SECONDS: i64 = 20;
const NAMESPACE: &str = "kube-system";

pub fn analyze(world: &World) -> Vec<Finding> {
    let ignored = |workload: &'_ Workload| {
        workload.current.iter().find(|pod| is_ignored(world, pod)).map(|pod| pod.spec.scheduler_name.clone())
    };
    let mut findings = Vec::new();
    let mut waiting = Vec::new();
    for workload in world.workloads() {
        match ignored(workload) {
            Some(Some(name)) if name != "default-scheduler" => findings.push(unknown_scheduler(workload, &name)),
            Some(_) => waiting.push(workload),
            None => {}
        }
    }
    let pods = waiting.iter().flat_map(|workload| &workload.current).filter(|pod| is_ignored(world, pod)).count();
    findings.extend(stalled(
        world,
        "kube-scheduler",
        &waiting,
        format!("The scheduler is not running: it has made no attempt to place {}", count(pods, "pending pod")),
    ));

    let unseen = |workload: &&Workload| {
        let behind = workload
            .controller()
            .is_some_and(|controller| controller.meta().generation > controller.status.observed_generation);
        behind
            && world.age(workload.object.and_then(|object| object.newest_timestamp())) > PATIENCE_SECONDS
            && world.facts.listed(&Kind::Pod, workload.id.namespace.as_deref())
    };
    let unseen: Vec<_> = world.workloads().filter(unseen).collect();
    let summary = format!(
        "The controller manager is not running: it has not acted on changes to {}",
        count(unseen.len(), "workload")
    );
    findings.extend(stalled(world, "kube-controller-manager", &unseen, summary));
    findings
}

fn is_ignored(world: &World, pod: &View<Pod>) -> bool {
    pod.spec.node_name.is_none()
        && pod.status.phase == "Pending"
        && !pod.object.is_inferred()
        && pod.object.condition("PodScheduled").is_none()
        && world.event(pod.id(), &["FailedScheduling"]).is_none()
        && world.age(pod.meta().creation_timestamp) > PATIENCE_SECONDS
}

fn unknown_scheduler(workload: &Workload, name: &str) -> Finding {
    Finding::on(
        Depth::Cause,
        workload,
        format!(
            "{} cannot be scheduled: it asks for scheduler {}, and none of that name has tried",
            workload.title(),
            code(name)
        ),
    )
    .seen(workload.observe(Witness::Spec, format!("schedulerName is {name}")))
    .seen(workload.observe(Witness::Status, "its pod is pending, with no scheduling attempt"))
    .stemming_from(&["schedulername"])
    .advising_edit("remove `schedulerName`, or start that scheduler")
}

fn stalled(world: &World, component: &str, waiting: &[&Workload], summary: String) -> Option<Finding> {
    let first = waiting.first()?;
    let lease = world.view::<Lease>(&world.id(Kind::Lease, Some(NAMESPACE), component));
    let stale = lease
        .and_then(|lease| Some((lease, lease.spec.renew_time?)))
        .filter(|(_, renewed)| world.age(Some(*renewed)) > PATIENCE_SECONDS);
    let pods = world.id(Kind::Pod, Some(NAMESPACE), "");
    let mut finding = Finding::new(Depth::Cause, &world.id(Kind::ControlPlane, None, component), summary)
        .seen(first.observe(Witness::Status, format!("is waiting for {component}")))
        .seen(stale.map(|(lease, renewed)| {
            lease.object.observe(
                Witness::Spec,
                Some(renewed),
                format!("was last renewed {} ago", duration(world.ago(renewed))),
            )
        }))
        .since(stale.map(|(_, renewed)| renewed))
        .breaking(waiting.iter().map(|workload| Site::Object(workload.id.clone())))
        .wanting([Kind::Lease], Some(NAMESPACE))
        .advising(
            format!("restart {}, or on a managed cluster escalate to the provider", code(component)),
            Action::ListBeside(pods),
        );
    finding.workload = Some(first.id.clone());
    finding.tentative = stale.is_none();
    Some(finding)
}
