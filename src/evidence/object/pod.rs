//! Pods and their containers.

use std::fmt;

use jiff::Timestamp;
use serde::Deserialize;

use super::quantity::Amounts;
use super::{Kind, Labels, Named, Port, Protocol, Selector, Shared, View};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Pod {
    pub spec: PodSpec,
    pub status: PodStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodSpec {
    pub containers: Shared<Vec<Container>>,
    pub init_containers: Shared<Vec<Container>>,
    pub volumes: Shared<Vec<Volume>>,
    pub node_name: Option<String>,
    pub node_selector: Shared<Labels>,
    pub affinity: Option<Box<Affinity>>,
    pub tolerations: Shared<Vec<Toleration>>,
    pub topology_spread_constraints: Vec<Topology>,
    pub scheduler_name: Option<String>,
    pub scheduling_gates: Vec<Named>,
    pub service_account_name: Option<String>,
    pub image_pull_secrets: Vec<Named>,
    pub readiness_gates: Vec<ReadinessGate>,
    pub security_context: SecurityContext,
    pub dns_policy: Option<String>,
    pub host_network: bool,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Container {
    pub name: String,
    pub image: String,
    pub command: Vec<String>,
    pub args: Vec<String>,
    pub env: Shared<Vec<EnvVar>>,
    pub env_from: Vec<EnvFrom>,
    pub ports: Vec<ContainerPort>,
    pub resources: Shared<Resources>,
    pub volume_mounts: Vec<Mount>,
    pub liveness_probe: Option<Box<Probe>>,
    pub readiness_probe: Option<Box<Probe>>,
    pub startup_probe: Option<Box<Probe>>,
    pub security_context: SecurityContext,
    /// Set on an init container that is a sidecar.
    pub restart_policy: Option<String>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvVar {
    pub name: String,
    pub value: String,
    pub value_from: Option<Box<ValueFrom>>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ValueFrom {
    pub config_map_key_ref: Option<KeyRef>,
    pub secret_key_ref: Option<KeyRef>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct KeyRef {
    pub name: String,
    pub key: String,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EnvFrom {
    config_map_ref: Option<Named>,
    secret_ref: Option<Named>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerPort {
    pub name: Option<String>,
    pub container_port: u16,
    pub host_port: Option<u16>,
    pub protocol: Protocol,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Resources {
    pub requests: Amounts,
    pub limits: Amounts,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mount {
    pub name: String,
    pub mount_path: String,
    pub read_only: bool,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SecurityContext {
    pub run_as_user: Option<i64>,
    pub read_only_root_filesystem: bool,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Probe {
    pub http_get: Option<ProbeTarget>,
    pub tcp_socket: Option<ProbeTarget>,
    pub grpc: Option<ProbeTarget>,
    pub initial_delay_seconds: u32,
    pub timeout_seconds: Option<u32>,
    period_seconds: Option<u32>,
    failure_threshold: Option<u32>,
}

#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct ProbeTarget {
    pub port: Port,
    pub path: Option<String>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Volume {
    pub name: String,
    config_map: Option<Named>,
    secret: Option<SecretVolume>,
    persistent_volume_claim: Option<ClaimVolume>,
    projected: Option<Projected>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SecretVolume {
    secret_name: String,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ClaimVolume {
    claim_name: String,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
struct Projected {
    sources: Vec<Projection>,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Projection {
    config_map: Option<Named>,
    secret: Option<Named>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Affinity {
    pub node_affinity: Required<NodeTerms>,
    pub pod_affinity: Required<Vec<Topology>>,
    pub pod_anti_affinity: Required<Vec<Topology>>,
}

/// Preferences never keep a pod from being scheduled, so only requirements are read.
#[derive(Debug, Default, Deserialize)]
pub struct Required<T: Default> {
    #[serde(default, rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    pub required: T,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct NodeTerms {
    pub node_selector_terms: Vec<Selector>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Topology {
    pub topology_key: String,
    pub label_selector: Selector,
}

#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Toleration {
    pub key: String,
    pub operator: String,
    pub value: String,
    pub effect: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ReadinessGate {
    pub condition_type: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodStatus {
    pub phase: String,
    pub reason: String,
    pub message: String,
    #[serde(rename = "podIP")]
    pub pod_ip: Option<String>,
    pub container_statuses: Vec<ContainerStatus>,
    pub init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ContainerStatus {
    pub name: String,
    pub ready: bool,
    pub restart_count: u32,
    pub state: ContainerState,
    pub last_state: ContainerState,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ContainerState {
    pub waiting: Option<Box<Waiting>>,
    pub running: Option<Running>,
    pub terminated: Option<Box<Exit>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Waiting {
    pub reason: String,
    pub message: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Running {
    pub started_at: Option<Timestamp>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Exit {
    /// Events tell that a container exited, but not how.
    pub exit_code: Option<i32>,
    pub reason: String,
    pub message: String,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
}

impl Pod {
    /// Init containers first.
    pub fn statuses(&self) -> impl Iterator<Item = &ContainerStatus> {
        self.status.init_container_statuses.iter().chain(&self.status.container_statuses)
    }

    pub fn restarts(&self) -> u32 {
        self.statuses().fold(0, |sum, status| sum.saturating_add(status.restart_count))
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.status.phase.as_str(), "Succeeded" | "Failed")
    }
}

impl View<'_, Pod> {
    pub fn is_ready(&self) -> bool {
        let containers = &self.status.container_statuses;
        let containers_ready = || !containers.is_empty() && containers.iter().all(|status| status.ready);
        self.object.condition("Ready").map_or_else(containers_ready, |ready| ready.is_true())
    }

    /// It is meant to be running: neither finished nor being deleted.
    pub fn is_live(&self) -> bool {
        !self.is_finished() && self.meta().deletion_timestamp.is_none()
    }
}

impl PodSpec {
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().chain(self.containers.iter())
    }

    pub fn container(&self, name: &str) -> Option<&Container> {
        self.all_containers().find(|container| container.name == name)
    }

    /// The ConfigMaps, Secrets and claims that it mounts or takes variables from.
    pub fn uses(&self) -> impl Iterator<Item = (Kind, &str)> {
        self.volumes.iter().flat_map(Volume::uses).chain(self.all_containers().flat_map(Container::uses))
    }
}

impl Container {
    /// The ConfigMaps and Secrets that it takes variables from.
    pub fn uses(&self) -> impl Iterator<Item = (Kind, &str)> {
        let single =
            self.env.iter().filter_map(|variable| variable.source()).map(|(kind, from)| (kind, from.name.as_str()));
        single
            .chain(self.env_from.iter().flat_map(|from| config(from.config_map_ref.as_ref(), from.secret_ref.as_ref())))
    }

    pub fn probes(&self) -> impl Iterator<Item = &Probe> {
        [&self.startup_probe, &self.liveness_probe, &self.readiness_probe]
            .into_iter()
            .filter_map(|probe| probe.as_deref())
    }

    pub fn port_number(&self, port: &Port) -> Option<u16> {
        match port {
            Port::Number(number) => Some(*number),
            Port::Name(name) => {
                self.ports.iter().find(|port| port.name.as_ref() == Some(name)).map(|port| port.container_port)
            }
        }
    }
}

impl EnvVar {
    pub fn source(&self) -> Option<(Kind, &KeyRef)> {
        let from = self.value_from.as_deref()?;
        let secret = || from.secret_key_ref.as_ref().map(|key| (Kind::Secret, key));
        from.config_map_key_ref.as_ref().map(|key| (Kind::ConfigMap, key)).or_else(secret)
    }
}

impl Volume {
    pub fn uses(&self) -> impl Iterator<Item = (Kind, &str)> {
        let secret = self.secret.as_ref().map(|secret| (Kind::Secret, secret.secret_name.as_str()));
        let claim =
            self.persistent_volume_claim.as_ref().map(|claim| (Kind::PersistentVolumeClaim, claim.claim_name.as_str()));
        let projected = self.projected.iter().flat_map(|projected| &projected.sources);
        config(self.config_map.as_ref(), None)
            .chain(secret)
            .chain(claim)
            .chain(projected.flat_map(|source| config(source.config_map.as_ref(), source.secret.as_ref())))
    }
}

fn config<'a>(config_map: Option<&'a Named>, secret: Option<&'a Named>) -> impl Iterator<Item = (Kind, &'a str)> {
    [(Kind::ConfigMap, config_map), (Kind::Secret, secret)]
        .into_iter()
        .filter_map(|(kind, named)| Some((kind, named?.name.as_str())))
}

impl Probe {
    pub fn target(&self) -> Option<&ProbeTarget> {
        self.http_get.as_ref().or(self.tcp_socket.as_ref()).or(self.grpc.as_ref())
    }

    /// About how long a new container has before this probe gives up on it.
    pub fn patience_seconds(&self) -> u32 {
        let tries = self.period_seconds.unwrap_or(10).saturating_mul(self.failure_threshold.unwrap_or(3));
        self.initial_delay_seconds.saturating_add(tries)
    }
}

impl fmt::Display for Probe {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.http_get, &self.tcp_socket, &self.grpc) {
            (Some(http), ..) => {
                write!(formatter, "HTTP GET {} on port {}", http.path.as_deref().unwrap_or("/"), http.port)?
            }
            (_, Some(tcp), _) => write!(formatter, "TCP on port {}", tcp.port)?,
            (.., Some(grpc)) => write!(formatter, "gRPC on port {}", grpc.port)?,
            _ => formatter.write_str("a command")?,
        }
        let (period, failures) = (self.period_seconds.unwrap_or(10), self.failure_threshold.unwrap_or(3));
        write!(
            formatter,
            ", initial delay {} s, every {period} s, {failures} failures allowed",
            self.initial_delay_seconds
        )
    }
}

impl ContainerStatus {
    pub fn last_exit(&self) -> Option<&Exit> {
        self.state.terminated.as_deref().or(self.last_state.terminated.as_deref())
    }

    pub fn running_since(&self) -> Option<Timestamp> {
        self.state.running.as_ref()?.started_at
    }

    pub fn waiting_reason(&self) -> &str {
        self.state.waiting.as_ref().map_or("", |waiting| &waiting.reason)
    }
}
