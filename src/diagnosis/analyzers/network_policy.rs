//! NetworkPolicies that forbid a call which a workload is set up to make.
//!
//! Not every network plugin enforces them, so one counts only when that caller's connections do fail.

use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::wording::full_title;
use crate::diagnosis::world::{Dependency, Target, Workload, World};
use crate::evidence::object::{Labels, NetworkPolicy, PolicyPeer, PolicyRule, Port, Service, View};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

const DNS_PORT: u16 = 53;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Ingress,
    Egress,
}

pub fn analyze(world: &World) -> Vec<Finding> {
    if world.objects(Kind::NetworkPolicy, None).next().is_none() {
        return Vec::new();
    }
    world
        .workloads()
        .filter_map(|caller| {
            blocked_dns(world, caller)
                .or_else(|| caller.dependencies.iter().find_map(|dependency| blocked_call(world, caller, dependency)))
        })
        .collect()
}

fn blocked_dns(world: &World, caller: &Workload) -> Option<Finding> {
    let policy = blocker(world, caller, Direction::Egress, &|rule| allows_port(rule, Some(DNS_PORT)))?;
    Some(finding(policy, caller, format!("allows {} no egress to DNS on port {DNS_PORT}", code(&caller.id.name))))
}

fn blocked_call(world: &World, caller: &Workload, dependency: &Dependency) -> Option<Finding> {
    let called = dependency.address.port;
    let (callee, port) = match &dependency.target {
        Target::Service(id) => {
            let (service, callee) = (world.view::<Service>(id)?, world.backends(id).next()?);
            let target =
                service.spec.ports.iter().find(|port| called.is_none_or(|called| called == port.port))?.target();
            (Some(callee), callee.spec()?.all_containers().find_map(|container| container.port_number(&target)))
        }
        Target::External(_) => (None, called),
        _ => return None,
    };
    let admits = |rule: &PolicyRule, own: &Workload, peer: Option<&Workload>| {
        allows_port(rule, port)
            && (rule.peers.is_empty() || rule.peers.iter().any(|each| is_peer(world, each, own, peer)))
    };
    let on_port = port.map_or(String::new(), |port| format!(" on port {port}"));
    let whom = code(callee.map_or(&dependency.address.host, |callee| &callee.id.name));
    let egress = blocker(world, caller, Direction::Egress, &|rule| admits(rule, caller, callee));
    let ingress = || {
        blocker(world, callee?, Direction::Ingress, &|rule| {
            callee.is_some_and(|callee| admits(rule, callee, Some(caller)))
        })
    };
    let (policy, direction) = egress.map(|policy| (policy, "egress")).or_else(|| Some((ingress()?, "ingress")))?;
    let blocks = format!("blocks {direction} traffic from {} to {whom}{on_port}", code(&caller.id.name));
    Some(finding(policy, caller, blocks).seen(dependency.observation(world)))
}

fn finding(policy: View<NetworkPolicy>, caller: &Workload, does: String) -> Finding {
    let finding = Finding::new(Depth::Cause, policy.id(), format!("{} {does}", full_title(policy.id())))
        .seen([policy.object.observe(Witness::Spec, None, does.replace('`', ""))])
        .breaking([Site::NetworkOf(caller.id.clone())])
        .stemming_from(&["label "])
        .standing(Standing::Latent)
        .advising_edit("allow that traffic in the policy");
    Finding { workload: Some(caller.id.clone()), ..finding }
}

/// The newest policy that isolates a workload in one direction, if no rule of any such policy allows the traffic.
fn blocker<'a>(
    world: &World<'a>,
    own: &Workload,
    direction: Direction,
    allows: &dyn Fn(&PolicyRule) -> bool,
) -> Option<View<'a, NetworkPolicy>> {
    let labels = own.labels()?;
    let isolates = |policy: &View<NetworkPolicy>| {
        let types = &policy.spec.policy_types;
        let governs = match direction {
            Direction::Ingress => types.is_empty() || types.iter().any(|each| each == "Ingress"),
            Direction::Egress => {
                types.iter().any(|each| each == "Egress") || types.is_empty() && !policy.spec.egress.is_empty()
            }
        };
        governs && policy.spec.pod_selector.matches(labels)
    };
    let policies: Vec<_> =
        world.within::<NetworkPolicy>(Kind::NetworkPolicy, own.id.namespace.as_deref()).filter(isolates).collect();
    let mut rules = policies
        .iter()
        .flat_map(|policy| if direction == Direction::Ingress { &policy.spec.ingress } else { &policy.spec.egress });
    let newest = policies.iter().max_by_key(|policy| {
        (world.changes(policy.id()).first().map(|change| change.at), policy.meta().creation_timestamp)
    });
    newest.copied().filter(|_| !rules.any(allows))
}

/// What cannot be worked out counts as allowed, so that a policy is never blamed on a guess.
fn allows_port(rule: &PolicyRule, port: Option<u16>) -> bool {
    rule.ports.is_empty()
        || rule.ports.iter().any(|allowed| match (&allowed.port, port) {
            (Some(Port::Number(first)), Some(port)) => (*first..=allowed.end_port.unwrap_or(*first)).contains(&port),
            _ => true,
        })
}

/// `other` is `None` for a host outside the cluster.
fn is_peer(world: &World, peer: &PolicyPeer, own: &Workload, other: Option<&Workload>) -> bool {
    let Some(other) = other.filter(|_| peer.ip_block.is_none()) else { return peer.ip_block.is_some() };
    let in_namespace = match &peer.namespace_selector {
        None => own.id.namespace == other.id.namespace,
        Some(selector) => {
            let namespace =
                world.get(&world.id(Kind::Namespace, None, other.id.namespace.as_deref().unwrap_or_default()));
            namespace.is_none_or(|namespace| selector.matches(&namespace.meta.labels))
        }
    };
    in_namespace
        && peer.pod_selector.as_ref().is_none_or(|selector| selector.matches(other.labels().unwrap_or(&Labels::new())))
}
