//! Autoscalers that cannot scale.

use crate::diagnosis::finding::{Depth, Finding, Quote, Site, Standing};
use crate::diagnosis::wording::{full_title, named};
use crate::diagnosis::world::World;
use crate::evidence::object::{Autoscaler, View};
use crate::evidence::{Kind, Witness};
use crate::limits::CHANGE_WINDOW;

/// A new pod has no metrics at first.
const SETTLING_SECONDS: i64 = 60;

pub fn analyze(world: &World) -> Vec<Finding> {
    world.all::<Autoscaler>(Kind::HorizontalPodAutoscaler).filter_map(|autoscaler| examine(world, autoscaler)).collect()
}

fn examine(world: &World, autoscaler: View<Autoscaler>) -> Option<Finding> {
    let target = autoscaler.spec.scale_target_ref.as_ref()?;
    let target = autoscaler.id().sibling(target.kind.clone(), &target.name);
    let failing = |kind: &str| {
        autoscaler
            .object
            .condition(kind)
            .filter(|condition| condition.is_false() && condition.reason != "ScalingDisabled")
    };
    let at_most = autoscaler.object.holds("ScalingLimited").filter(|limited| limited.reason == "TooManyReplicas");
    let condition = failing("AbleToScale").or(failing("ScalingActive")).or(at_most)?;
    let most = autoscaler.spec.max_replicas;
    let (problem, advice) = match condition.kind.as_str() {
        "AbleToScale" if world.is_missing(&target) => {
            (format!("targets {}, which does not exist", named(&target)), "point it at the right workload")
        }
        "AbleToScale" => (format!("cannot scale {}", named(&target)), "fix what it reports"),
        "ScalingActive" if condition.message.contains("missing request") => (
            format!("cannot scale {}, whose containers set no request for the resource", named(&target)),
            "set that request on every container",
        ),
        "ScalingActive" => (
            format!("cannot scale {}, because it gets no metrics", named(&target)),
            "check the metrics API and the metric's name",
        ),
        _ => (
            format!("holds {} at its maximum of {most} replicas, and the load asks for more", named(&target)),
            "raise `maxReplicas`",
        ),
    };
    let is_old = world.age(condition.last_transition_time) > CHANGE_WINDOW.as_secs() && world.is_old(&target);
    let evidence = autoscaler.object.observe(Witness::Status, condition.last_transition_time, condition);
    let mut finding = Finding::new(Depth::Cause, autoscaler.id(), format!("{} {problem}", full_title(autoscaler.id())))
        .quoting(Some(Quote { text: condition.message.clone(), evidence }))
        .since(condition.last_transition_time)
        .standing(if is_old { Standing::Latent } else { Standing::AtRisk })
        .advising_edit(advice)
        .breaking([Site::SpeedOf(target.clone())]);
    finding.workload = world.get(&target).map(|object| object.id.clone());
    (world.age(condition.last_transition_time) > SETTLING_SECONDS).then_some(finding)
}
