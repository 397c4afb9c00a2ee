//! Kubernetes objects: a redacted manifest, and a typed view of the fields that analyzers use.

mod kind;

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use kind::{Kind, Resource};

use super::{Cluster, Origin, Redactor};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectRef {
    pub cluster: Cluster,
    pub kind: Kind,
    pub namespace: Option<String>,
    pub name: String,
}

#[derive(Debug)]
pub struct Object {
    pub id: ObjectRef,
    pub origin: Arc<Origin>,
    pub manifest: Manifest,
}

/// An object's redacted JSON, compact and without bookkeeping. It is open-ended, as custom resources are.
#[derive(Debug, Serialize)]
pub struct Manifest(Box<RawValue>);

impl Manifest {
    pub fn as_json(&self) -> &str {
        self.0.get()
    }
}

impl Object {
    /// `listed_as` is the kind of the list it came from, because the API leaves `kind` out of a list's items.
    pub fn from_json(
        json: &RawValue,
        listed_as: Option<&Kind>,
        cluster: &Cluster,
        origin: &Arc<Origin>,
        redactor: &Redactor,
    ) -> Result<Self, serde_json::Error> {
        let mut value: serde_json::Value = serde_json::from_str(json.get())?;
        redactor.redact_json(&mut value);
        let kind = value["kind"].as_str().map(|kind| Kind::from(kind.to_owned())).or(listed_as.cloned());
        let kind = kind.ok_or_else(|| serde::de::Error::missing_field("kind"))?;
        let name = value["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        let namespace = value["metadata"]["namespace"].as_str().map(str::to_owned);
        value["kind"] = kind.as_str().into();
        let manifest = Manifest(serde_json::value::to_raw_value(&value)?);
        Ok(Self { id: ObjectRef { cluster: cluster.clone(), kind, namespace, name }, origin: origin.clone(), manifest })
    }

    /// The latest time at which it records that something happened.
    pub fn newest_timestamp(&self) -> Option<Timestamp> {
        None
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.namespace {
            Some(namespace) => write!(formatter, "{} {namespace}/{}", self.kind, self.name),
            None => write!(formatter, "{} {}", self.kind, self.name),
        }
    }
}
