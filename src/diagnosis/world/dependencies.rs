//! What each workload talks to, going by the addresses in its variables, arguments and config.

use std::collections::BTreeSet;

use super::{Workload, World};
use crate::diagnosis::reading::address::{self, Address};
use crate::evidence::object::{ConfigMap, Container, PodSpec, Port, Service};
use crate::evidence::{Kind, ObjectRef, Observation, Witness};
use crate::limits::DEPENDENCIES_PER_WORKLOAD;

#[derive(Clone, Debug)]
pub struct Dependency {
    pub address: Address,
    pub target: Target,
    /// The variable or config key that holds the address.
    pub setting: String,
    /// The workload itself, or a ConfigMap.
    pub holder: ObjectRef,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Service(ObjectRef),
    /// Reached by a pod's own IP.
    Workload(ObjectRef),
    /// A Service that does not exist.
    Missing(ObjectRef),
    /// A Service in a namespace that has not been read.
    Unread(ObjectRef),
    External(ObjectRef),
    /// The caller's own pod.
    Local,
}

impl Target {
    pub fn id(&self) -> Option<&ObjectRef> {
        match self {
            Self::Service(id) | Self::Workload(id) | Self::Missing(id) | Self::Unread(id) | Self::External(id) => {
                Some(id)
            }
            Self::Local => None,
        }
    }
}

impl Dependency {
    pub fn observation(&self, world: &World) -> Option<Observation> {
        Some(world.get(&self.holder)?.observe(
            Witness::Spec,
            None,
            format!("{} points at {}", self.setting, self.address),
        ))
    }
}

pub(super) fn of(world: &World, workload: &Workload) -> Vec<Dependency> {
    let Some(spec) = workload.spec() else { return Vec::new() };
    let command_lines: Vec<_> =
        spec.all_containers().map(|each| (format!("the command of {}", each.name), command_line(each))).collect();
    let mut settings = settings(world, workload, spec);
    settings.extend(command_lines.iter().map(|(name, value)| Setting { holder: &workload.id, name, value }));

    let is_service = |name: &str| world.get(&workload.id.sibling(Kind::Service, name)).is_some();
    let mut found: Vec<Dependency> = Vec::new();
    for setting in &settings {
        for mut address in address::in_setting(setting.name, setting.value, &is_service) {
            let mut name = setting.name.to_owned();
            if let Some((port_setting, port)) = port_beside(setting, &settings).filter(|_| address.port.is_none()) {
                address.port = Some(port);
                name = format!("{name}/{port_setting}");
            }
            if found.len() < DEPENDENCIES_PER_WORKLOAD && !found.iter().any(|known| known.address == address) {
                let target = world.resolve(&workload.id, &address.host);
                found.push(Dependency { address, target, setting: name, holder: setting.holder.clone() });
            }
        }
    }
    found
}

struct Setting<'a> {
    holder: &'a ObjectRef,
    name: &'a str,
    value: &'a str,
}

/// Its variables, then the keys of the ConfigMaps that it takes whole, less those that a variable overrides.
fn settings<'a>(world: &World<'a>, workload: &'a Workload, spec: &'a PodSpec) -> Vec<Setting<'a>> {
    let config_map = |name: &str| world.view::<ConfigMap>(&workload.id.sibling(Kind::ConfigMap, name));
    let variables = || spec.all_containers().flat_map(|container| container.env.iter());
    let own = variables().filter_map(|variable| match variable.source() {
        None => Some(Setting { holder: &workload.id, name: &variable.name, value: &variable.value }),
        Some((Kind::ConfigMap, from)) => {
            let config = config_map(&from.name)?;
            Some(Setting { holder: config.id(), name: &variable.name, value: config.body.data.get(&from.key)? })
        }
        Some(_) => None,
    });
    let by_key = |name: &str| variables().any(|variable| variable.source().is_some_and(|(_, from)| from.name == name));
    let whole = spec
        .uses()
        .filter(|(kind, name)| *kind == Kind::ConfigMap && !by_key(name))
        .filter_map(|(_, name)| config_map(name));
    let keys = whole.flat_map(|config| {
        config.body.data.iter().map(move |(name, value)| Setting { holder: config.id(), name, value })
    });
    own.chain(keys.filter(|key| !variables().any(|variable| variable.name == key.name))).collect()
}

/// `DB_PORT` goes with `DB_HOST`.
fn port_beside<'a>(host: &Setting, settings: &[Setting<'a>]) -> Option<(&'a str, u16)> {
    let stem = host.name.strip_suffix("HOST").or(host.name.strip_suffix("host")).filter(|stem| !stem.is_empty())?;
    let is_port = |each: &&Setting| each.name.strip_prefix(stem).is_some_and(|rest| rest.eq_ignore_ascii_case("port"));
    settings.iter().find(is_port).and_then(|port| Some((port.name, port.value.trim().parse().ok()?)))
}

fn command_line(container: &Container) -> String {
    container.command.iter().chain(&container.args).map(String::as_str).collect::<Vec<_>>().join(" ")
}

impl World<'_> {
    /// What a host name or IP means to a pod of `caller`, as the cluster's DNS would see it.
    pub fn resolve(&self, caller: &ObjectRef, host: &str) -> Target {
        let external = |host: &str| Target::External(self.id(Kind::External, None, host));
        if address::is_local(host) {
            return Target::Local;
        }
        if address::is_ip(host) {
            return match self.by_ip.get(host) {
                Some(id) if id.kind == Kind::Service => Target::Service((*id).clone()),
                Some(pod) => Target::Workload(self.top_owner(pod)),
                None => external(host),
            };
        }
        let in_cluster = host.strip_suffix(".svc").or(host.split_once(".svc.").map(|(name, _)| name));
        let labels: Vec<&str> = in_cluster.unwrap_or(host).split('.').collect();
        let service = |namespace: &str, name: &str| self.id(Kind::Service, Some(namespace), name);
        let is_namespace = |name: &str| {
            self.get(&self.id(Kind::Namespace, None, name)).is_some() || caller.namespace.as_deref() == Some(name)
        };
        let id = match labels[..] {
            [name] => caller.sibling(Kind::Service, name),
            [.., name, namespace] if in_cluster.is_some() => service(namespace, name),
            [name, namespace] | [_, name, namespace] if is_namespace(namespace) => service(namespace, name),
            [_pod, name] if self.get(&caller.sibling(Kind::Service, name)).is_some() => {
                caller.sibling(Kind::Service, name)
            }
            _ => return external(host),
        };
        let namespace_is_missing =
            || id.namespace.as_deref().is_some_and(|name| self.is_missing(&self.id(Kind::Namespace, None, name)));
        match self.view::<Service>(&id) {
            Some(_) => Target::Service(id),
            None if self.is_missing(&id) || namespace_is_missing() => Target::Missing(id),
            None => Target::Unread(id),
        }
    }

    /// False only for a Service that is known not to offer the port.
    pub fn has_port(&self, target: &Target, port: Option<u16>) -> bool {
        let service = target.id().and_then(|id| self.view::<Service>(id));
        service.zip(port).is_none_or(|(service, port)| service.offers(&Port::Number(port)))
    }

    /// A target, and the workloads that answer for it.
    pub fn behind(&self, target: &ObjectRef) -> Vec<ObjectRef> {
        std::iter::once(target).chain(self.backends(target).map(|workload| &workload.id)).cloned().collect()
    }

    /// Everything that exists in the cluster and that a workload is set up to call.
    pub fn called_by(&self, workload: &Workload) -> Vec<ObjectRef> {
        let targets = workload.dependencies.iter().filter_map(|dependency| match &dependency.target {
            Target::Service(id) | Target::Workload(id) => Some(id),
            _ => None,
        });
        targets.flat_map(|target| self.behind(target)).filter(|id| *id != workload.id).collect()
    }

    /// These objects, then what they call, then what that calls, ring by ring.
    pub fn relied_on(&self, objects: &[ObjectRef]) -> Vec<BTreeSet<ObjectRef>> {
        let mut seen = BTreeSet::new();
        let mut rings = Vec::new();
        let mut next: Vec<_> = objects.iter().flat_map(|id| self.behind(&self.top_owner(id))).collect();
        while !next.is_empty() {
            let ring: BTreeSet<_> = next.into_iter().filter(|id| seen.insert(id.clone())).collect();
            next =
                ring.iter().filter_map(|id| self.workload(id)).flat_map(|workload| self.called_by(workload)).collect();
            rings.push(ring);
        }
        rings
    }

    /// The workloads that are set up to call a Service, other than its own.
    pub fn callers<'w>(&'w self, service: &'w ObjectRef) -> impl Iterator<Item = (&'w Workload<'w>, &'w Dependency)> {
        let others = self
            .users(service)
            .iter()
            .filter_map(|user| self.workload(user))
            .filter(|caller| caller.desired() > 0 || caller.is_batch());
        others
            .filter_map(|caller| {
                Some((caller, caller.dependencies.iter().find(|each| each.target.id() == Some(service))?))
            })
            .filter(|(caller, _)| !self.backends(service).any(|backend| backend.id == caller.id))
    }
}
