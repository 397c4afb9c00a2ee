//! Services, and what routes or filters traffic to them.

use std::fmt;

use serde::Deserialize;

use super::{Condition, Labels, Selector};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(untagged)]
pub enum Port {
    Number(u16),
    Name(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Protocol {
    #[default]
    Tcp,
    Udp,
    Sctp,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Service {
    pub spec: ServiceSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceSpec {
    pub selector: Labels,
    pub ports: Vec<ServicePort>,
    #[serde(rename = "clusterIP")]
    pub cluster_ip: String,
    pub external_name: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    pub name: Option<String>,
    pub port: u16,
    target_port: Option<Port>,
    pub protocol: Protocol,
}

impl Service {
    pub fn offers(&self, port: &Port) -> bool {
        self.spec.ports.iter().any(|offered| match port {
            Port::Number(number) => offered.port == *number,
            Port::Name(name) => offered.name.as_ref() == Some(name),
        })
    }

    /// Its name resolves straight to pods or to another host, so its own ports do not matter.
    pub fn is_only_a_name(&self) -> bool {
        self.spec.cluster_ip == "None" || self.spec.external_name.is_some()
    }
}

impl ServicePort {
    pub fn target(&self) -> Port {
        self.target_port.clone().unwrap_or(Port::Number(self.port))
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct EndpointSlice {
    pub endpoints: Vec<Endpoint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Endpoint {
    pub addresses: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Ingress {
    pub spec: IngressSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IngressSpec {
    pub ingress_class_name: Option<String>,
    default_backend: IngressBackend,
    rules: Vec<IngressRule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct IngressRule {
    http: IngressPaths,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct IngressPaths {
    paths: Vec<IngressPath>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct IngressPath {
    backend: IngressBackend,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct IngressBackend {
    service: Option<IngressService>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct IngressService {
    name: String,
    port: IngressPort,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct IngressPort {
    number: Option<u16>,
    name: Option<String>,
}

/// Where an Ingress or a Gateway route sends traffic.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Backend {
    /// A Service, unless it says otherwise.
    pub kind: Option<String>,
    pub namespace: Option<String>,
    pub name: String,
    pub port: Option<Port>,
}

impl Ingress {
    pub fn backends(&self) -> Vec<Backend> {
        let paths = self.spec.rules.iter().flat_map(|rule| &rule.http.paths).map(|path| &path.backend);
        let services = paths.chain([&self.spec.default_backend]).filter_map(|backend| backend.service.as_ref());
        services
            .map(|IngressService { name, port }| Backend {
                name: name.clone(),
                port: port.number.map(Port::Number).or(port.name.clone().map(Port::Name)),
                ..Backend::default()
            })
            .collect()
    }
}

/// Any of the Gateway API's routes.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Route {
    spec: RouteSpec,
    status: RouteStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct RouteSpec {
    rules: Vec<RouteRule>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RouteRule {
    backend_refs: Vec<Backend>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct RouteStatus {
    parents: Vec<RouteParent>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct RouteParent {
    conditions: Vec<Condition>,
}

impl Route {
    pub fn backends(&self) -> Vec<Backend> {
        self.spec.rules.iter().flat_map(|rule| rule.backend_refs.clone()).collect()
    }

    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.status.parents.iter().flat_map(|parent| &parent.conditions)
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NetworkPolicy {
    pub spec: NetworkPolicySpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NetworkPolicySpec {
    pub pod_selector: Selector,
    pub policy_types: Vec<String>,
    pub ingress: Vec<PolicyRule>,
    pub egress: Vec<PolicyRule>,
}

/// With no peers it allows every peer, and with no ports every port.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct PolicyRule {
    #[serde(alias = "from", alias = "to")]
    pub peers: Vec<PolicyPeer>,
    pub ports: Vec<PolicyPort>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyPeer {
    pub pod_selector: Option<Selector>,
    pub namespace_selector: Option<Selector>,
    pub ip_block: Option<serde::de::IgnoredAny>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PolicyPort {
    pub port: Option<Port>,
    pub end_port: Option<u16>,
}

impl fmt::Display for Port {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
            Self::Sctp => "SCTP",
        })
    }
}
