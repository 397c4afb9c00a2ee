//! Failing probes: whether the probe is wrong or the program is.

use std::collections::BTreeSet;

use super::crash;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote, Site, Standing};
use crate::diagnosis::reading::ports::{listening_ports, port_list, port_name};
use crate::diagnosis::world::{Instance, Workload, World};
use crate::evidence::object::{Container, Event, Probe, View};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

/// A slow start is not yet a fault.
const START_UP_SECONDS: i64 = 45;
/// Nor is one replica that drops out for a moment.
pub const BLIP_SECONDS: i64 = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Startup,
    Liveness,
    Readiness,
}

impl Role {
    fn name(self) -> &'static str {
        match self {
            Self::Startup => "startup",
            Self::Liveness => "liveness",
            Self::Readiness => "readiness",
        }
    }

    fn of(self, container: &Container) -> Option<&Probe> {
        match self {
            Self::Startup => container.startup_probe.as_deref(),
            Self::Liveness => container.liveness_probe.as_deref(),
            Self::Readiness => container.readiness_probe.as_deref(),
        }
    }
}

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let findings = workload.instances().take(MOST_INSTANCES).flat_map(|instance| {
        [Role::Startup, Role::Liveness, Role::Readiness]
            .into_iter()
            .filter_map(move |role| examine(world, workload, &instance, role))
    });
    findings.min_by_key(|finding| std::cmp::Reverse((finding.standing, finding.depth)))
}

/// Troubled pods come first, and replicas fail alike.
const MOST_INSTANCES: usize = 12;

fn failure<'a>(world: &World<'a>, instance: &Instance, role: Role) -> Option<View<'a, Event>> {
    let start = format!("{} probe", role.name());
    let failures = world.events(instance.pod.id()).filter(|event| {
        event.reason == "Unhealthy"
            && event.message.to_lowercase().starts_with(&start)
            && event.container().is_none_or(|name| name == instance.spec.name)
    });
    // A container that is being restarted refuses connections whatever was wrong before.
    failures.min_by_key(|event| event.message.contains("connection refused") && event.times() < 3)
}

/// The probe whose failure made the kubelet stop the container last time.
pub fn killing_probe(world: &World, instance: &Instance) -> Option<Role> {
    let exit = instance.last_exit()?;
    [Role::Liveness, Role::Startup].into_iter().find(|role| {
        let verdict = format!("Container {} failed {} probe", instance.spec.name, role.name());
        let announced = world.events(instance.pod.id()).any(|event| event.message.starts_with(&verdict));
        role.of(instance.spec).is_some()
            && (announced || matches!(exit.exit_code, Some(137 | 143)) && failure(world, instance, *role).is_some())
    })
}

fn examine(world: &World, workload: &Workload, instance: &Instance, role: Role) -> Option<Finding> {
    // A service mesh rewrites the probes of a pod, but not those of its template.
    let written = workload.spec().and_then(|spec| spec.container(&instance.spec.name)).filter(|_| {
        instance.pod.spec.all_containers().count() > workload.spec().map_or(0, |spec| spec.all_containers().count())
    });
    let container = written.unwrap_or(instance.spec);
    let probe = role.of(container)?;
    let event = failure(world, instance, role);
    let kills = killing_probe(world, instance) == Some(role);
    let unready = !instance.status.ready && instance.status.running_since().is_some();
    let unready_since = instance.pod.object.condition("Ready").and_then(|ready| ready.last_transition_time);
    let overdue = world.age(instance.status.running_since())
        > START_UP_SECONDS + i64::from(probe.initial_delay_seconds)
        && (workload.ready() == 0 || world.age(unready_since) > BLIP_SECONDS);
    let mistake = event.and_then(|event| mistake(world, workload, container, role, &event.message));
    let keeps_failing = event.is_some_and(|event| event.times() >= 3 && world.age(event.last_seen()) < 60);
    let standing = match role {
        _ if mistake.is_some() && (unready || role == Role::Liveness && keeps_failing) => Standing::Active,
        Role::Readiness if unready && overdue && container.startup_probe.as_ref().is_none_or(|_| event.is_some()) => {
            Standing::Active
        }
        _ if kills => crash::standing(world, instance)?,
        _ => return None,
    };
    let effect = match (role, standing) {
        (Role::Readiness, _) if workload.ready() > 0 => "has pods that are not ready",
        (Role::Readiness, _) => "is not ready",
        (_, Standing::Active) => "keeps being restarted",
        _ => "was restarted",
    };
    let lead = format!("{} {effect}: its {} probe", workload.title_of(instance), role.name());
    let message = event.map_or("", |event| &event.body.message);
    let was_not_listening = message.is_empty() || message.contains("refused") || message.contains("failed to connect");
    let answered = message.contains("statuscode") || message.contains("NOT_SERVING");
    let finding = match mistake {
        Some((what, advice)) => Finding::on(Depth::Cause, workload, format!("{lead} {what}"))
            .stemming_from_any_change()
            .advising_edit(advice),
        None if kills && was_not_listening && workload.is_spec_known() && died_young(instance, probe) => {
            let patience = probe.patience_seconds();
            let summary = format!(
                "{lead} gives it only about {patience} s to start (initial delay {} s), which is too short",
                probe.initial_delay_seconds
            );
            Finding::on(Depth::Cause, workload, summary)
                .tentative()
                .stemming_from_any_change()
                .advising_edit("add a startup probe, or a longer initial delay")
        }
        None => {
            let how = if answered {
                "is answered with an error"
            } else if was_not_listening && !message.is_empty() {
                "finds nothing listening"
            } else if message.contains("deadline") || message.contains("time") {
                "times out"
            } else {
                "fails"
            };
            let logs =
                Action::Logs { pod: instance.pod.id().clone(), container: container.name.clone(), previous: kills };
            Finding::on(Depth::Symptom, workload, format!("{lead} {how}"))
                .suspecting(world.called_by(workload))
                .suspecting(instance.pod.spec.node_name.iter().map(|node| workload.id.sibling(Kind::Node, node)))
                .suspecting_site(Site::SpeedOf(workload.id.clone()))
                .stemming_from_any_change()
                .advising("find out why it does not pass the probe", logs)
        }
    };
    let finding =
        finding
            .quoting(event.map(Quote::of_event))
            .seen([instance.observation()])
            .seen(workload.observe(
                Witness::Spec,
                format!("the {} probe of container {} is {probe}", role.name(), container.name),
            ))
            .since(event.and_then(|event| event.first_seen()));
    Some(Finding { congenital: finding.depth == Depth::Cause, ..finding.standing(standing) })
}

/// What is wrong with the probe itself, and how to put it right.
fn mistake(
    world: &World,
    workload: &Workload,
    container: &Container,
    role: Role,
    error: &str,
) -> Option<(String, &'static str)> {
    let probe = role.of(container)?;
    let target = probe.target()?;
    let port = container.port_number(&target.port);
    let listening: BTreeSet<u16> = listening_ports(world, workload, Some(container));
    if port.is_none()
        || !listening.is_empty() && !port.is_some_and(|port| listening.contains(&port)) && !error.contains("statuscode")
    {
        let serves = if listening.is_empty() {
            "has no port of that name".into()
        } else {
            format!("listens on {}", port_list(&listening))
        };
        return Some((
            format!("checks the wrong port, {}, while the container {serves}", port_name(&target.port)),
            "point the probe at the container's port",
        ));
    }
    let same_port = |other: &&Probe| other.target().is_some_and(|other| container.port_number(&other.port) == port);
    let is_grpc = container.probes().filter(same_port).any(|other| other.grpc.is_some());
    let garbled = [
        "malformed HTTP",
        "HTTP response to HTTPS",
        "first record does not look like",
        "http2: frame too large",
        "server preface",
    ]
    .iter()
    .any(|sign| error.contains(sign));
    if garbled || probe.http_get.is_some() && is_grpc && !error.contains("statuscode") {
        let (speaks, serves) = match (probe.http_get.is_some(), is_grpc) {
            (true, true) => ("HTTP", ", which serves gRPC"),
            (true, false) => ("HTTP", ""),
            (false, _) => ("gRPC", ""),
        };
        return Some((
            format!("uses the wrong protocol: it speaks {speaks} to port {}{serves}", port_name(&target.port)),
            "use a probe of the protocol that the port speaks",
        ));
    }
    let status =
        ["404", "401", "403", "405"].into_iter().find(|status| error.contains(&format!("statuscode: {status}")))?;
    let path = target.path.as_deref().filter(|path| *path != "/")?;
    Some((
        format!("asks for the path {}, which answers {status}", code(path)),
        "point the probe at a path that the program serves",
    ))
}

/// It was stopped at about the first moment that the probe could have it stopped.
fn died_young(instance: &Instance, probe: &Probe) -> bool {
    let lived =
        instance.last_exit().and_then(|exit| Some(exit.finished_at?.duration_since(exit.started_at?).as_secs()));
    // The kubelet waits out the grace period, 30 s by default, for a process that ignores SIGTERM.
    lived.is_some_and(|lived| lived <= i64::from(probe.patience_seconds()) + 35)
}
