//! Services that send traffic nowhere: to no pods, to the wrong port or over the wrong protocol.

use std::collections::BTreeSet;

use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::reading::ports::{own_ports, port_list, port_name};
use crate::diagnosis::wording::{full_title, nearest};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{EndpointSlice, Port, Service, View, format_labels};
use crate::evidence::text::code;
use crate::evidence::{ChangeKind, Kind, Witness};

pub fn analyze(world: &World) -> Vec<Finding> {
    let services = world.all::<Service>(Kind::Service).filter(|service| service.spec.external_name.is_none());
    services.filter_map(|service| examine(world, service)).collect()
}

fn examine(world: &World, service: View<Service>) -> Option<Finding> {
    let (finding, sure) = match world.backends(service.id()).max_by_key(|backend| backend.ready()) {
        Some(backend) => stray_backend(world, service).or_else(|| wrong_port(service, backend))?,
        None if service.spec.selector.is_empty() => (no_endpoints(world, service)?, false),
        None => selects_nothing(world, service)?,
    };
    // Leftover Services are common. One matters if it is clearly meant to work, is used, or was just edited.
    let edited = world
        .changes(service.id())
        .iter()
        .any(|change| change.kind == ChangeKind::Edited && world.in_window(Some(change.at)));
    let is_old = world.is_old(service.id()) && finding.workload.as_ref().is_none_or(|workload| world.is_old(workload));
    let matters = sure && !is_old || edited && finding.workload.is_some();
    Some(finding.standing(if matters { Standing::Active } else { Standing::Latent }))
}

fn no_endpoints(world: &World, service: View<Service>) -> Option<Finding> {
    let namespace = service.id().namespace.as_deref();
    let mut slices = world.within::<EndpointSlice>(Kind::EndpointSlice, namespace);
    let served = slices.any(|slice| {
        slice.meta().labels.get("kubernetes.io/service-name") == Some(&service.id().name)
            && slice.endpoints.iter().any(|endpoint| !endpoint.addresses.is_empty())
    });
    let finding = Finding::new(
        Depth::Cause,
        service.id(),
        format!("{} has no selector and no endpoints", full_title(service.id())),
    );
    (!served && world.facts.listed(&Kind::EndpointSlice, namespace)).then(|| {
        finding
            .seen([service.object.observe(Witness::Spec, None, "has no selector and no endpoints")])
            .advising_edit("give it a selector, or endpoints")
    })
}

fn selects_nothing(world: &World, service: View<Service>) -> Option<(Finding, bool)> {
    let namespace = service.id().namespace.as_deref();
    let selector = &service.spec.selector;
    let is_namesake = |workload: &Workload| workload.id.name == service.id().name && workload.is_spec_known();
    let inferred = || service.object.is_inferred() && world.workloads_in(namespace).any(is_namesake);
    if !world.facts.listed(&Kind::Pod, namespace) && !inferred() {
        return None;
    }
    let resemblance = |workload: &Workload| {
        let labels = workload.labels()?;
        let alike = selector.iter().filter(|(key, value)| {
            labels.values().any(|own| own == *value)
                || labels.get(*key).is_some_and(|own| nearest(value, [own.as_str()]).is_some())
        });
        let score = 2 * usize::from(workload.id.name == service.id().name) + alike.count();
        (score > 0 && workload.desired() > 0).then_some(score)
    };
    let closest = |is_named_alike: bool| {
        let workloads =
            world.workloads_in(namespace).filter(|each| (each.id.name == service.id().name) == is_named_alike);
        let scored = workloads.filter_map(|workload| Some((resemblance(workload)?, workload)));
        scored.max_by_key(|(score, _)| *score).map(|(_, workload)| workload)
    };
    let meant = closest(true).or_else(|| closest(false));
    let mut summary = format!(
        "{} has no endpoints: its selector {} matches no pod",
        full_title(service.id()),
        code(&format_labels(selector))
    );
    let mut labels = None;
    if let Some((workload, own)) = meant.and_then(|workload| Some((workload, workload.labels()?))) {
        summary += &format!("; the pods of {} are labelled {}", code(&workload.id.name), code(&format_labels(own)));
        labels = workload.observe(Witness::Spec, format!("its pods are labelled {}", format_labels(own)));
    }
    let finding = Finding::new(Depth::Cause, service.id(), summary)
        .seen([service.object.observe(
            Witness::Spec,
            None,
            format!("its selector {} matches no pod", format_labels(selector)),
        )])
        .seen(labels)
        .stemming_from(&["label "])
        .advising_edit(if meant.is_some() {
            "make the selector match those labels"
        } else {
            "bring back its workload, or correct the selector"
        });
    let sure = meant.is_some_and(|workload| {
        workload.id.name == service.id().name
            || world.services_of(&workload.id).is_empty()
            || world.callers(service.id()).next().is_some()
    });
    Some((Finding { workload: meant.map(|workload| workload.id.clone()), ..finding }, sure))
}

/// Its selector also catches pods that were never meant to serve it, so some of the requests fail.
fn stray_backend(world: &World, service: View<Service>) -> Option<(Finding, bool)> {
    let serves = |backend: &&Workload| {
        let own = own_ports(backend, None);
        service.spec.ports.iter().any(|port| match port.target() {
            Port::Number(number) => own.contains(&number),
            // Kubernetes itself leaves out the pods that lack a named port.
            Port::Name(_) => true,
        })
    };
    let (meant, strays): (Vec<_>, Vec<_>) =
        world.backends(service.id()).filter(|backend| backend.ready() > 0).partition(serves);
    let (meant, stray) = (meant.first()?, strays.first()?);
    let selector = format_labels(&service.spec.selector);
    let summary = format!(
        "{} also sends traffic to {}, whose pods match its selector {} but do not serve its port, as those of {} do",
        full_title(service.id()),
        code(&stray.id.name),
        code(&selector),
        code(&meant.id.name)
    );
    let finding = Finding::new(Depth::Cause, service.id(), summary)
        .seen([service.object.observe(
            Witness::Spec,
            None,
            format!("its selector {selector} matches the pods of {} and {}", meant.id.name, stray.id.name),
        )])
        .stemming_from(&["label "])
        .advising_edit(format!("narrow the selector, or change the labels of {}", code(&stray.id.name)));
    Some((Finding { workload: Some(stray.id.clone()), ..finding }, false))
}

fn wrong_port(service: View<Service>, backend: &Workload) -> Option<(Finding, bool)> {
    let spec = backend.spec()?;
    let declared = || spec.all_containers().flat_map(|container| &container.ports);
    // A probe that passes proves its port.
    let probed = spec
        .containers
        .iter()
        .filter(|_| backend.ready() > 0)
        .flat_map(|container| container.probes().filter_map(|probe| container.port_number(&probe.target()?.port)));
    let served: BTreeSet<u16> = own_ports(backend, None).into_iter().chain(probed).collect();
    let name = code(&backend.id.name);
    let problems: Vec<(String, String, &str)> = service
        .spec
        .ports
        .iter()
        .filter_map(|port| {
            let target = port.target();
            let number = spec.all_containers().find_map(|container| container.port_number(&target));
            let protocols: Vec<_> =
                declared().filter(|own| Some(own.container_port) == number).map(|own| own.protocol).collect();
            let sends = format!("sends port {} to targetPort {}", port.port, port_name(&target));
            match (number, protocols.first()) {
                (None, _) => Some((sends, format!("{name} has no port of that name"), "correct the targetPort")),
                (Some(number), _) if !served.is_empty() && !served.contains(&number) => {
                    Some((sends, format!("{name} listens on {}", port_list(&served)), "correct the targetPort"))
                }
                (_, Some(protocol)) if !protocols.contains(&port.protocol) => Some((
                    format!("uses protocol {} for port {}", port.protocol, port.port),
                    format!("{name} serves {protocol} there"),
                    "correct the protocol",
                )),
                _ => None,
            }
        })
        .collect();
    let (does, but, advice) = problems.first()?;
    let finding = Finding::new(Depth::Cause, service.id(), format!("{} {does}, but {but}", full_title(service.id())))
        .seen([service.object.observe(Witness::Spec, None, does.replace('`', ""))])
        .seen(backend.observe(Witness::Spec, but.replace('`', "")))
        .stemming_from(&["port"])
        .advising_edit(*advice);
    // A container need not declare all of its ports, so one stray port among good ones proves nothing.
    let named = service.spec.ports.iter().all(|port| matches!(port.target(), Port::Name(_)));
    let sure = problems.len() == service.spec.ports.len()
        && backend.ready() > 0
        && (named || !service.is_only_a_name() && !service.id().name.contains("metrics"));
    Some((Finding { workload: Some(backend.id.clone()), ..finding }, sure))
}
