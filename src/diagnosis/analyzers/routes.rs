//! Ingresses and Gateway routes that lead nowhere.

use crate::diagnosis::finding::{Depth, Finding, Site};
use crate::diagnosis::reading::ports::port_name;
use crate::diagnosis::wording::{full_title, named, names};
use crate::diagnosis::world::World;
use crate::evidence::object::{Backend, Ingress, Route, Service};
use crate::evidence::text::code;
use crate::evidence::{Kind, Object, Witness};

pub const ROUTE_KINDS: [&str; 4] = ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute"];

pub fn analyze(world: &World) -> Vec<Finding> {
    let mut findings = Vec::new();
    for ingress in world.all::<Ingress>(Kind::Ingress) {
        findings.extend(ingress.backends().iter().filter_map(|backend| dead_end(world, ingress.object, backend)));
        findings.extend(
            ingress.spec.ingress_class_name.as_ref().and_then(|class| unknown_class(world, ingress.object, class)),
        );
    }
    for object in ROUTE_KINDS.into_iter().flat_map(|kind| world.objects(Kind::Other(kind.into()), None)) {
        let Some(route) = object.parse::<Route>() else { continue };
        findings.extend(route.backends().iter().filter_map(|backend| dead_end(world, object, backend)));
        findings.extend(route.conditions().find(|condition| condition.is_false()).map(|refusal| {
            Finding::new(
                Depth::Failure,
                &object.id,
                format!("{} is not accepted by its Gateway: {}", full_title(&object.id), code(&refusal.message)),
            )
            .seen([object.observe(Witness::Status, refusal.last_transition_time, refusal)])
            .since(refusal.last_transition_time)
            .advising_edit("correct what the Gateway objects to")
        }));
    }
    findings
}

fn dead_end(world: &World, route: &Object, backend: &Backend) -> Option<Finding> {
    let id = world.id(Kind::Service, backend.namespace.as_deref().or(route.id.namespace.as_deref()), &backend.name);
    let port = backend.port.as_ref();
    // A cloud load balancer's controller reads such a backend from an annotation.
    if backend.kind.as_ref().is_some_and(|kind| kind != "Service")
        || port.is_some_and(|port| port.to_string() == "use-annotation")
    {
        return None;
    }
    let routes = format!(
        "routes to {}{}",
        named(&id),
        port.map_or(String::new(), |port| format!(" on port {}", port_name(port)))
    );
    let finding = |depth, problem: &str| {
        let finding = Finding::new(depth, &route.id, format!("{} {routes}, {problem}", full_title(&route.id)));
        finding.seen([route.observe(Witness::Spec, None, format!("{routes}, {problem}").replace('`', ""))])
    };
    let Some(service) = world.view::<Service>(&id) else {
        let others = names(world.objects(Kind::Service, id.namespace.as_deref()).map(|service| &service.id.name));
        let problem = if others.is_empty() {
            "which does not exist".into()
        } else {
            format!("which does not exist (there is {others})")
        };
        let finding =
            finding(Depth::Cause, &problem).suspecting_site(Site::Creating(Kind::Service, id.namespace.clone()));
        return world
            .is_missing(&id)
            .then(|| finding.advising_edit("route to a Service that exists, or restore that one"));
    };
    if port.is_some_and(|port| !service.offers(port)) && service.spec.external_name.is_none() {
        let offered =
            names(service.spec.ports.iter().map(|port| {
                port.name.as_ref().map_or(port.port.to_string(), |name| format!("{} ({name})", port.port))
            }));
        let finding = finding(Depth::Cause, &format!("which offers only {offered}"))
            .advising_edit("route to a port that the Service offers");
        return Some(Finding { workload: world.backends(&id).next().map(|backend| backend.id.clone()), ..finding });
    }
    let unserved = !service.spec.selector.is_empty() && world.backends(&id).all(|backend| backend.desired() == 0);
    unserved.then(|| finding(Depth::Symptom, "which has no pods").suspecting(world.behind(&id)))
}

fn unknown_class(world: &World, ingress: &Object, class: &str) -> Option<Finding> {
    // Some controllers, GKE's among them, claim a class that has no object, so a cluster with none proves nothing.
    let known: Vec<_> = world.objects(Kind::IngressClass, None).map(|class| &class.id.name).collect();
    let unknown =
        !known.is_empty() && world.is_missing(&world.id(Kind::IngressClass, None, class)) && !class.starts_with("gce");
    let summary = format!(
        "{} asks for ingress class {}, which does not exist (there is {})",
        full_title(&ingress.id),
        code(class),
        names(known)
    );
    let finding = Finding::new(Depth::Cause, &ingress.id, summary)
        .seen([ingress.observe(Witness::Spec, None, format!("ingressClassName is {class}"))])
        .advising_edit("name a class that exists");
    unknown.then_some(finding)
}
