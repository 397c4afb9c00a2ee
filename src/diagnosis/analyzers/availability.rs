//! Workloads that lack the pods they should have, or whose rollout does not move.

use super::nodes::fails_by_itself;
use super::probes::BLIP_SECONDS;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::wording::{full_title, names};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{Controller, Pod, View};
use crate::evidence::text::{code, duration};
use crate::evidence::{ChangeKind, Kind, Witness};

/// Pods younger than this are taken to be starting, unless something says that they fail.
const STARTING_SECONDS: i64 = 90;
/// How long past its grace period a deleted pod may linger.
const STOPPING_SECONDS: i64 = 60;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let of_controller =
        |controller| scaled_to_zero(world, workload, controller).or_else(|| held_back(world, workload, controller));
    stuck_terminating(world, workload)
        .or_else(|| workload.controller().and_then(of_controller))
        .or_else(|| short_of_pods(world, workload))
        .or_else(|| out_of_time(workload))
}

fn scaled_to_zero(world: &World, workload: &Workload, controller: View<Controller>) -> Option<Finding> {
    if controller.desired() > 0 || workload.id.kind == Kind::ReplicaSet {
        return None;
    }
    let scaled = world.changes(&workload.id).iter().find_map(|change| match change.kind {
        ChangeKind::Scaled { from, to: 0 } => Some((change.at, from)),
        _ => None,
    });
    let services = world.services_of(&workload.id);
    let emptied: Vec<_> =
        services.iter().filter(|service| world.backends(service.id()).all(|backend| backend.desired() == 0)).collect();
    let needed = emptied.iter().any(|service| world.callers(service.id()).next().is_some());
    let finding = if workload.id.kind == Kind::DaemonSet {
        Finding::on(
            Depth::Cause,
            workload,
            format!(
                "{} runs no pods: no node matches its node selector, affinity and tolerations",
                full_title(&workload.id)
            ),
        )
        .stemming_from(&["nodeselector", "affinity", "toleration"])
        .advising_edit("correct them, or label the nodes")
    } else {
        let replicas = scaled.and_then(|(_, from)| from).unwrap_or(1);
        Finding::on(Depth::Cause, workload, format!("{} is scaled to 0 replicas", full_title(&workload.id)))
            .stemming_from(&["replicas"])
            .advising("scale it up again", Action::Scale { workload: workload.id.clone(), replicas })
    };
    let lost_its_nodes = workload.id.kind == Kind::DaemonSet
        && world.changes(&workload.id).iter().any(|change| matches!(change.kind, ChangeKind::Rollout { .. }));
    let active = lost_its_nodes
        || needed && (world.in_window(scaled.map(|(at, _)| at)) || world.scope.subjects.contains(&workload.id));
    let mut finding = finding.seen(workload.observe(Witness::Spec, "wants 0 pods")).standing(if active {
        Standing::Active
    } else {
        Standing::Latent
    });
    // Another workload behind the same Service carries on, as in a blue-green switch.
    if emptied.len() < services.len() {
        finding.breaks.clear();
    }
    Some(finding)
}

/// A new template that the controller has been told not to roll out.
fn held_back(world: &World, workload: &Workload, controller: View<Controller>) -> Option<Finding> {
    let (updated, desired) = (controller.status.updated_replicas, controller.desired());
    let strategy = &controller.spec.update_strategy;
    let (why, advice, action) = match () {
        () if updated >= desired => return None,
        () if controller.spec.paused => {
            ("its rollout is paused".into(), "resume it", Some(Action::Resume(workload.id.clone())))
        }
        () if strategy.kind == "OnDelete" => {
            ("its update strategy is OnDelete".into(), "replace its pods one by one, a primary last", None)
        }
        () if strategy.rolling_update.partition > 0
            && updated >= desired.saturating_sub(strategy.rolling_update.partition) =>
        {
            (
                format!("its rolling update stops at partition {}", strategy.rolling_update.partition),
                "lower the partition",
                Some(Action::Edit(workload.id.clone())),
            )
        }
        () => return None,
    };
    let summary = format!("{} has its new template on {updated} of {desired} pods: {why}", full_title(&workload.id));
    let finding = Finding::on(Depth::Cause, workload, summary)
        .seen(workload.observe(Witness::Spec, &why))
        .seen(workload.observe(Witness::Status, format!("{updated} of {desired} pods are up to date")));
    // An operator rolls its own pods out, in its own time.
    let is_meant = world.is_old(&workload.id) && !controller.spec.paused || controller.object.owner().is_some();
    (workload.ready() >= desired as usize).then(|| {
        finding
            .standing(if is_meant { Standing::Latent } else { Standing::AtRisk })
            .advising(format!("if that is not meant, {advice}"), action)
    })
}

fn out_of_time(workload: &Workload) -> Option<Finding> {
    let stuck = workload.object?.condition("Progressing").filter(|each| each.reason == "ProgressDeadlineExceeded")?;
    let finding = Finding::on(
        Depth::Symptom,
        workload,
        format!("The rollout of {} is stuck: it has passed its progress deadline", workload.title()),
    );
    Some(
        finding
            .seen(workload.observe(Witness::Status, stuck))
            .since(stuck.last_transition_time)
            .stemming_from_any_change(),
    )
}

fn stuck_terminating(world: &World, workload: &Workload) -> Option<Finding> {
    let pod = workload.pods.iter().find(|pod| {
        pod.meta().deletion_timestamp.is_some() && world.age(pod.meta().deletion_timestamp) > STOPPING_SECONDS
    })?;
    let since = pod.meta().deletion_timestamp?;
    let stuck = format!(
        "Pod {} of {} has been terminating for {}",
        code(&pod.id().name),
        workload.title(),
        duration(world.ago(since))
    );
    let finalizers = names(&pod.meta().finalizers);
    let finding = match finalizers.is_empty() {
        true => Finding::on(Depth::Symptom, workload, stuck)
            .suspecting(pod.spec.node_name.iter().map(|node| workload.id.sibling(Kind::Node, node))),
        false => Finding::on(Depth::Cause, workload, format!("{stuck}, held by finalizer {finalizers}"))
            .seen([pod.object.observe(
                Witness::Spec,
                None,
                format!("has finalizers {}", pod.meta().finalizers.join(", ")),
            )])
            .advising("fix the controller that owns the finalizer, or remove it", Action::Edit(pod.id().clone())),
    };
    let standing = if workload.ready() < workload.desired() { Standing::Active } else { Standing::AtRisk };
    Some(
        finding
            .seen([pod.object.observe(Witness::Status, Some(since), "is terminating")])
            .since(Some(since))
            .standing(standing),
    )
}

fn short_of_pods(world: &World, workload: &Workload) -> Option<Finding> {
    let unready: Vec<_> = workload.current.iter().filter(|pod| !pod.is_ready() && pod.is_live()).collect();
    let lacking = !workload.is_batch() && workload.ready() < workload.desired();
    let waiting = unready.iter().any(|pod| pod.status.phase == "Pending" || !workload.is_batch());
    if !lacking && !waiting {
        return None;
    }
    let begun = unready.iter().map(|pod| pod.meta().creation_timestamp).min().or_else(|| {
        let changed = world.changes(&workload.id).first().map(|change| change.at);
        Some(changed.or(workload.object?.meta.creation_timestamp))
    });
    let is_blip = |pod: &&View<Pod>| {
        world.age(pod.object.condition("Ready").and_then(|ready| ready.last_transition_time)) <= BLIP_SECONDS
    };
    let starting = world.age(begun.flatten()) < STARTING_SECONDS + longest_start(workload)
        || workload.ready() > 0 && !unready.is_empty() && unready.iter().all(is_blip);
    let was_running =
        !workload.is_batch() && world.age(workload.object.and_then(|object| object.meta.creation_timestamp)) > 600;
    let stranded = if fails_by_itself(world, workload) { &[][..] } else { &unready };
    let nodes = stranded.iter().filter_map(|pod| Some(workload.id.sibling(Kind::Node, pod.spec.node_name.as_ref()?)));
    let finding = Finding::on(Depth::Symptom, workload, format!("{} has {}", workload.title(), workload.readiness()))
        .seen(workload.observe(Witness::Status, workload.readiness()))
        .suspecting(nodes)
        .stemming_from_any_change();
    let gate = unready.iter().find_map(|pod| {
        Some((pod, pod.spec.readiness_gates.iter().find(|gate| pod.object.holds(&gate.condition_type).is_none())?))
    });
    Some(match gate {
        _ if starting && workload.is_down() && was_running => {
            Finding { summary: format!("{}: they are still starting", finding.summary), depth: Depth::Hint, ..finding }
                .advising("ask again in a minute", None)
        }
        _ if starting => Finding {
            summary: format!("{}, and is still starting", finding.summary),
            breaks: Vec::new(),
            ..finding.standing(Standing::Latent)
        },
        Some((pod, gate)) if pod.object.holds("ContainersReady").is_some() => {
            let summary =
                format!("{}: nothing has passed its readiness gate {}", finding.summary, code(&gate.condition_type));
            Finding { summary, depth: Depth::Cause, ..finding }
                .stemming_from(&["readinessgates"])
                .advising_edit("fix the controller that sets the gate, or remove the gate")
        }
        _ => finding.advising(
            "look at its pod and the pod's events",
            Action::Describe(unready.first().map_or(&workload.id, |pod| pod.id()).clone()),
        ),
    })
}

/// The time that its own probes allow it for starting.
fn longest_start(workload: &Workload) -> i64 {
    let containers = workload.spec().into_iter().flat_map(|spec| spec.containers.iter());
    let allowed = containers.flat_map(|container| {
        [
            container.startup_probe.as_ref().map(|probe| probe.patience_seconds()),
            container.readiness_probe.as_ref().map(|probe| probe.initial_delay_seconds),
        ]
    });
    allowed.flatten().max().map_or(0, i64::from)
}
