//! What an investigation is about, and what its asker may see.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Name, ObjectRef, Trigger};

/// A cluster is known, compared and stored by its name alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Cluster(Arc<Names>);

#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
struct Names {
    name: String,
    #[serde(skip)]
    context: Option<String>,
}

impl Cluster {
    const UNNAMED: &str = "default";

    pub fn new(name: &str) -> Self {
        Self(Arc::new(Names { name: name.into(), context: None }))
    }

    /// For a cluster whose kubectl context is not its name.
    pub fn with_context(self, context: Option<&str>) -> Self {
        Self(Arc::new(Names { name: self.0.name.clone(), context: context.map(Into::into) }))
    }

    /// For a pod's own cluster or a bare snapshot, where nothing gives a name.
    pub fn unnamed() -> Self {
        Self::new(Self::UNNAMED)
    }

    pub fn name(&self) -> Option<&str> {
        Some(&*self.0.name).filter(|name| *name != Self::UNNAMED)
    }

    /// Its kubectl context, for the commands we suggest.
    pub fn context(&self) -> Option<&str> {
        self.0.context.as_deref().or(self.name())
    }
}

impl PartialEq for Cluster {
    fn eq(&self, other: &Self) -> bool {
        self.0.name == other.0.name
    }
}

impl Eq for Cluster {}

impl PartialOrd for Cluster {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Cluster {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.name.cmp(&other.0.name)
    }
}

impl Hash for Cluster {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.name.hash(state);
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    pub start: Timestamp,
    /// "Now" for the diagnosis: the clock, or the time a snapshot was taken.
    pub end: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub cluster: Cluster,
    /// Empty means the whole cluster.
    pub namespaces: Vec<Name>,
    /// The workloads, Services and nodes that the asker named.
    pub subjects: Vec<ObjectRef>,
    /// A namespace that the asker named and that does not exist.
    pub unknown: Option<UnknownName>,
    pub window: Window,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub alert: Option<Trigger>,
}

impl Scope {
    pub fn covers(&self, namespace: &str) -> bool {
        self.namespaces.is_empty() || self.namespaces.iter().any(|each| **each == *namespace)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UnknownName {
    pub name: Name,
    pub nearest: Vec<Name>,
    /// Namespaces cannot be listed, and the logs hold nothing of this one.
    pub is_only_unseen: bool,
}

/// What an asker may read. Every read and every stored record carries it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Permitted {
    Everything,
    /// For each cluster, its permitted namespaces; `None` is all of that cluster.
    Only(BTreeMap<Cluster, Option<BTreeSet<Name>>>),
}

impl Permitted {
    /// A read with no namespace needs the whole cluster.
    pub fn allows(&self, cluster: &Cluster, namespace: Option<&Name>) -> bool {
        let Self::Only(clusters) = self else { return true };
        match clusters.get(cluster) {
            None => false,
            Some(None) => true,
            Some(Some(namespaces)) => namespace.is_some_and(|namespace| namespaces.contains(namespace)),
        }
    }

    /// Whether anything in the cluster may be read.
    pub fn reaches(&self, cluster: &Cluster) -> bool {
        let Self::Only(clusters) = self else { return true };
        clusters.contains_key(cluster)
    }

    /// Whether a record that was made under `other` may be shown to this asker.
    pub fn includes(&self, other: &Self) -> bool {
        match other {
            Self::Everything => *self == Self::Everything,
            Self::Only(clusters) => clusters.iter().all(|(cluster, namespaces)| match namespaces {
                None => self.allows(cluster, None),
                Some(namespaces) => namespaces.iter().all(|namespace| self.allows(cluster, Some(namespace))),
            }),
        }
    }
}
