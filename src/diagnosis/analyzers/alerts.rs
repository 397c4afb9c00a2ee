//! Firing alerts. They are symptoms: their text was written before the incident, so it is never taken for its cause.

use crate::diagnosis::finding::{Depth, Finding, Site};
use crate::diagnosis::wording::title;
use crate::diagnosis::world::World;
use crate::evidence::text::code;
use crate::evidence::{Alert, Kind, ObjectRef, Observation, Witness};

pub fn analyze(world: &World) -> Vec<Finding> {
    let urgent = world.facts.alerts.iter().filter(|alert| alert.is_urgent());
    urgent.filter_map(|alert| examine(world, alert)).collect()
}

fn examine(world: &World, alert: &Alert) -> Option<Finding> {
    let subject = subject(world, alert)?;
    let labels = alert.labels.iter().map(|(name, value)| format!("{name}={value}"));
    let hints = alert.annotations.iter().map(|(name, value)| format!("; its {name} says: {value}"));
    let text = format!(
        "Alert {} is firing: {}{}",
        alert.name,
        labels.collect::<Vec<_>>().join(" "),
        hints.collect::<String>()
    );
    let finding =
        Finding::new(Depth::Hint, &subject, format!("Alert {} is firing for {}", code(&alert.name), title(&subject)))
            .seen([Observation { witness: Witness::Alert, origin: alert.origin.clone(), at: alert.started_at, text }])
            .since(alert.started_at)
            .stemming_from_any_change()
            .advising("check what the alert measures; nothing else that was read explains it", None);
    Some(match world.workload(&subject) {
        Some(workload) => Finding {
            workload: Some(subject.clone()),
            ..finding.suspecting(world.called_by(workload)).suspecting_site(Site::SpeedOf(subject))
        },
        None if subject.kind == Kind::Namespace => {
            finding.suspecting(world.workloads_in(Some(&subject.name)).map(|workload| workload.id.clone()))
        }
        None => finding.suspecting(world.behind(&subject)),
    })
}

/// The most specific thing that its labels name.
fn subject(world: &World, alert: &Alert) -> Option<ObjectRef> {
    let namespace = alert.label("namespace");
    let labels = [
        ("deployment", Kind::Deployment),
        ("statefulset", Kind::StatefulSet),
        ("daemonset", Kind::DaemonSet),
        ("cronjob", Kind::CronJob),
        ("job_name", Kind::Job),
        ("persistentvolumeclaim", Kind::PersistentVolumeClaim),
        ("pod", Kind::Pod),
        ("service", Kind::Deployment),
        ("service", Kind::Service),
        ("node", Kind::Node),
    ];
    let mut named = labels
        .into_iter()
        .filter_map(|(label, kind)| Some(world.top_owner(&world.id(kind, namespace, alert.label(label)?))));
    let known = named.find(|id| world.get(id).is_some() || world.workload(id).is_some());
    // The scope was worked out from the alert that set it off, and its host need not be a node.
    let is_trigger =
        world.scope.alert.as_ref().is_some_and(|trigger| trigger.name == alert.name && trigger.labels == alert.labels);
    known
        .or_else(|| world.scope.subjects.first().filter(|_| is_trigger).cloned())
        .or_else(|| Some(world.id(Kind::Namespace, None, namespace?)))
}
