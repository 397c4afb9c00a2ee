//! Every collector names its fields differently, so the names are chosen from those that a store has.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use crate::evidence::text;
use crate::sources::ReadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Cluster,
    Namespace,
    Pod,
    Container,
    /// Differs from one run of a container to the next.
    Run,
    Host,
    Unit,
    Message,
    Level,
    Error,
}

/// Best first: an application's own JSON may have a field called `namespace`, but not `kubernetes.pod_namespace`.
/// Dots and underscores count as the same, because Loki and some collectors turn one into the other.
const USUAL_NAMES: [(Role, &str); 9] = [
    (Role::Cluster, "k8s.cluster.name orchestrator.cluster.name kubernetes.cluster_name cluster_name cluster"),
    (
        Role::Namespace,
        "kubernetes.pod_namespace kubernetes.namespace_name kubernetes.namespace k8s.namespace.name namespace_name \
         namespace",
    ),
    (Role::Pod, "kubernetes.pod_name k8s.pod.name pod_name pod"),
    (Role::Container, "kubernetes.container_name k8s.container.name container_name container"),
    (Role::Run, "kubernetes.container_id kubernetes.docker_id k8s.container.restart_count container.id filename"),
    (Role::Host, "_HOSTNAME host.name hostname host k8s.node.name node_name nodename node"),
    (Role::Unit, "_SYSTEMD_UNIT systemd.unit unit SYSLOG_IDENTIFIER app_name appname process.name sourcetype job"),
    (Role::Level, "log.level severity_text SeverityText level severity"),
    (Role::Error, "error.message exception.message error err"),
];
/// Where OpenTelemetry's exporters put a resource's attributes.
const PREFIXES: [&str; 4] = ["", "resource.attributes.", "resource.", "Resource."];

/// The operator's own names. An empty one says that no field plays that role.
pub type Overrides = BTreeMap<Role, FieldName>;

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct FieldName(String);

impl TryFrom<String> for FieldName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-@/".contains(&byte));
        if is_plain { Ok(Self(name)) } else { Err("a field's name has only letters, digits and `._-@/`") }
    }
}

impl Role {
    /// The spellings of its usual names, for a store that can only be asked about fields by name.
    pub fn usual_names(self) -> impl Iterator<Item = String> {
        let names = USUAL_NAMES.iter().filter(move |(role, _)| *role == self).flat_map(|(_, all)| all.split(' '));
        names.map(str::to_owned)
    }

    fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone)]
pub struct Fields {
    source: &'static str,
    names: BTreeMap<Role, String>,
    /// One store often holds lines that have their text in different fields.
    pub messages: Vec<String>,
}

impl Fields {
    pub fn choose(source: &'static str, present: &BTreeSet<String>, messages: &[&str], overrides: &Overrides) -> Self {
        let alike = |name: &str| name.replace('.', "_");
        let present: BTreeMap<_, _> = present.iter().map(|name| (alike(name), name)).collect();
        let find = |usual: &str| {
            PREFIXES
                .iter()
                .find_map(|prefix| present.get(&alike(&format!("{prefix}{usual}"))))
                .map(|&name| name.clone())
        };
        let found = USUAL_NAMES.iter().filter_map(|(role, all)| Some((*role, all.split(' ').find_map(find)?)));
        let mut names: BTreeMap<_, _> = found.collect();
        names.extend(overrides.iter().map(|(role, name)| (*role, name.0.clone())));
        names.retain(|_, name| !name.is_empty());
        let messages = match names.remove(&Role::Message) {
            Some(name) => vec![name],
            None => messages.iter().copied().filter_map(find).collect(),
        };
        Self { source, names, messages }
    }

    pub fn name(&self, role: Role) -> Option<&str> {
        self.names.get(&role).map(String::as_str)
    }

    pub fn required(&self, role: Role) -> Result<&str, ReadError> {
        self.name(role).ok_or_else(|| self.missing(role))
    }

    pub fn missing(&self, role: Role) -> ReadError {
        let (role, source) = (role.key(), self.source);
        ReadError::rejected(format!("found no field for a line's {role}; name it in sources.{source}.fields.{role}"))
    }

    /// Every field that is worth fetching.
    pub fn all(&self) -> BTreeSet<&str> {
        self.names.values().chain(&self.messages).map(String::as_str).collect()
    }

    pub fn value<'a>(&self, role: Role, values: &'a BTreeMap<String, String>) -> &'a str {
        self.name(role).and_then(|name| values.get(name)).map_or("", String::as_str)
    }

    pub fn message<'a>(&self, values: &'a BTreeMap<String, String>) -> &'a str {
        self.messages
            .iter()
            .filter_map(|name| values.get(name))
            .find(|text| !text.is_empty())
            .map_or("", String::as_str)
    }

    pub fn describe(&self) -> String {
        let roles = [Role::Cluster, Role::Namespace, Role::Pod, Role::Host];
        let named = roles.iter().filter_map(|role| Some(format!("the {} in {}", role.key(), self.name(*role)?)));
        text::list(named, roles.len())
    }
}
