//! Nodes, events, quotas and the other parts of the cluster itself.

use std::fmt;

use jiff::Timestamp;
use serde::Deserialize;

use super::quantity::Amounts;
use super::{Kind, Named, ObjectRef, Toleration, View};
use crate::evidence::{Observation, Witness};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub spec: NodeSpec,
    pub status: NodeStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeSpec {
    pub unschedulable: bool,
    pub taints: Vec<Taint>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct NodeStatus {
    pub allocatable: Amounts,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl Taint {
    pub fn repels(&self, tolerations: &[Toleration]) -> bool {
        let tolerates = |toleration: &Toleration| {
            (toleration.effect.is_empty() || toleration.effect == self.effect)
                && match toleration.operator.as_str() {
                    "Exists" => toleration.key.is_empty() || toleration.key == self.key,
                    _ => toleration.key == self.key && toleration.value == self.value,
                }
        };
        self.effect != "PreferNoSchedule" && !tolerations.iter().any(tolerates)
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(formatter, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

/// The aliases are the names in `events.k8s.io`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    #[serde(alias = "regarding")]
    pub involved_object: Involved,
    #[serde(rename = "type")]
    kind: String,
    pub reason: String,
    #[serde(alias = "note")]
    pub message: String,
    #[serde(alias = "deprecatedCount")]
    count: u32,
    #[serde(alias = "deprecatedFirstTimestamp")]
    first_timestamp: Option<Timestamp>,
    #[serde(alias = "deprecatedLastTimestamp")]
    last_timestamp: Option<Timestamp>,
    event_time: Option<Timestamp>,
    series: EventSeries,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Involved {
    kind: String,
    namespace: Option<String>,
    name: String,
    pub uid: String,
    field_path: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct EventSeries {
    count: u32,
    last_observed_time: Option<Timestamp>,
}

impl Event {
    pub fn is_warning(&self) -> bool {
        self.kind == "Warning"
    }

    pub fn times(&self) -> u32 {
        self.count.max(self.series.count).max(1)
    }

    /// The container that it is about, if it says.
    pub fn container(&self) -> Option<&str> {
        self.involved_object.field_path.split_once('{')?.1.strip_suffix('}')
    }
}

impl View<'_, Event> {
    pub fn about(&self) -> ObjectRef {
        let Involved { kind, namespace, name, .. } = &self.involved_object;
        let namespace = namespace.as_deref().filter(|namespace| !namespace.is_empty());
        ObjectRef::new(&self.id().cluster, Kind::from(kind.clone()), namespace, name)
    }

    pub fn first_seen(&self) -> Option<Timestamp> {
        self.first_timestamp.or(self.event_time).or(self.meta().creation_timestamp)
    }

    pub fn last_seen(&self) -> Option<Timestamp> {
        self.series.last_observed_time.or(self.last_timestamp).or(self.first_seen())
    }

    pub fn observation(&self) -> Observation {
        let times = if self.times() > 1 { format!(" ({} times)", self.times()) } else { String::new() };
        let text = format!("{}: {}{times}: {}", self.about(), self.reason, self.message.trim());
        Observation { witness: Witness::Status, origin: self.object.origin.clone(), at: self.first_seen(), text }
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Quota {
    pub status: QuotaStatus,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct QuotaStatus {
    pub hard: Amounts,
    pub used: Amounts,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Lease {
    pub spec: LeaseSpec,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct LeaseSpec {
    pub renew_time: Option<Timestamp>,
}

/// A validating or mutating webhook configuration.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Webhooks {
    pub webhooks: Vec<Webhook>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Webhook {
    pub name: String,
    pub client_config: WebhookClient,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct WebhookClient {
    pub service: Option<Named>,
}
