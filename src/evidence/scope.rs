//! What an investigation is about, and what its asker may see.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Name, ObjectRef};

/// A cluster's name, which is also its kubectl context in the commands we suggest.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Cluster(Arc<str>);

impl Cluster {
    const UNNAMED: &str = "default";

    pub fn new(name: &str) -> Self {
        Self(name.into())
    }

    /// For a pod's own cluster or a bare snapshot, where nothing gives a name.
    pub fn unnamed() -> Self {
        Self::new(Self::UNNAMED)
    }

    pub fn name(&self) -> Option<&str> {
        Some(&*self.0).filter(|name| *name != Self::UNNAMED)
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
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
