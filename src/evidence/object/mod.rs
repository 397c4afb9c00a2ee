//! Kubernetes objects: a redacted manifest, and a typed view of the fields that analyzers use.
//!
//! The views are our own rather than k8s-openapi's: they are several times smaller, and take hand-made snapshots
//! with missing fields.

mod cluster;
mod draft;
mod kind;
mod manifest;
mod meta;
mod network;
mod pod;
mod quantity;
mod reader;
mod selector;
mod storage;
mod workload;

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use cluster::*;
pub use kind::Kind;
pub use manifest::Manifest;
pub use meta::*;
pub use network::*;
pub use pod::*;
pub use quantity::format_bytes;
pub use reader::Reader;
pub use selector::*;
pub use storage::*;
pub use workload::*;

use super::{Cluster, FieldChange, Observation, Origin, Witness};
use draft::Draft;

/// Held once however many objects have it, as replicas, their ReplicaSets and their Deployment do.
pub type Shared<T> = internment::ArcIntern<T>;

/// The annotation behind [`Object::is_inferred`].
pub const INFERRED: &str = "inquest/inferred";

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
    pub meta: Meta,
    pub conditions: Vec<Condition>,
    pub manifest: Manifest,
    body: Body,
    /// The revision that its template was first compared with, and the result, which each round of reads wants again.
    pub(super) first_diff: OnceLock<Box<(ObjectRef, Vec<FieldChange>)>>,
}

/// An object together with its typed fields.
#[derive(Debug)]
pub struct View<'a, T> {
    pub object: &'a Object,
    pub body: &'a T,
}

/// A type that [`Object::view`] can give.
pub trait Typed {
    fn of(object: &Object) -> Option<&Self>;
}

macro_rules! bodies {
    ($($body:ident for $kinds:pat,)*) => {
        #[derive(Debug)]
        enum Body {
            $($body(Box<$body>),)*
            Untyped,
        }

        impl Body {
            fn parse(kind: &Kind, draft: &Draft) -> Result<Self, serde_json::Error> {
                Ok(match kind {
                    $($kinds => Self::$body(draft.parse()?),)*
                    _ => Self::Untyped,
                })
            }
        }

        $(impl Typed for $body {
            fn of(object: &Object) -> Option<&Self> {
                if let Body::$body(body) = &object.body { Some(body) } else { None }
            }
        })*
    };
}

bodies! {
    Pod for Kind::Pod,
    Controller for Kind::Deployment | Kind::ReplicaSet | Kind::StatefulSet | Kind::DaemonSet,
    ControllerRevision for Kind::ControllerRevision,
    Job for Kind::Job,
    CronJob for Kind::CronJob,
    Autoscaler for Kind::HorizontalPodAutoscaler,
    DisruptionBudget for Kind::PodDisruptionBudget,
    Service for Kind::Service,
    EndpointSlice for Kind::EndpointSlice,
    Ingress for Kind::Ingress,
    NetworkPolicy for Kind::NetworkPolicy,
    Claim for Kind::PersistentVolumeClaim,
    PersistentVolume for Kind::PersistentVolume,
    StorageClass for Kind::StorageClass,
    ConfigMap for Kind::ConfigMap,
    Node for Kind::Node,
    Event for Kind::Event,
    Quota for Kind::ResourceQuota,
    Lease for Kind::Lease,
    Webhooks for Kind::ValidatingWebhookConfiguration | Kind::MutatingWebhookConfiguration,
}

impl Object {
    /// It was pieced together from logs, so whatever it lacks is unknown rather than unset.
    pub fn is_inferred(&self) -> bool {
        self.meta.annotations.contains_key(INFERRED)
    }

    pub fn view<T: Typed>(&self) -> Option<View<'_, T>> {
        T::of(self).map(|body| View { object: self, body })
    }

    /// Reads a kind that has no view of its own, if it has that shape.
    pub fn parse<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(&self.manifest.to_json()).ok()
    }

    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| *condition.kind == kind)
    }

    /// The condition, if it is true.
    pub fn holds(&self, kind: &str) -> Option<&Condition> {
        self.condition(kind).filter(|condition| condition.is_true())
    }

    pub fn owner(&self) -> Option<ObjectRef> {
        let owners = &self.meta.owner_references;
        let owner = owners.iter().find(|owner| owner.controller).or(owners.first())?;
        Some(self.id.sibling(owner.kind.clone(), &owner.name))
    }

    /// Evidence about this object, which the text need not name.
    pub fn observe(&self, witness: Witness, at: Option<Timestamp>, text: impl fmt::Display) -> Observation {
        let inferred = if self.is_inferred() && witness == Witness::Status { " (inferred from logs)" } else { "" };
        Observation { witness, origin: self.origin.clone(), at, text: format!("{}{inferred}: {text}", self.id) }
    }

    /// The latest time at which it records that something happened.
    pub fn newest_timestamp(&self) -> Option<Timestamp> {
        let transitions = self.conditions.iter().map(|condition| condition.last_transition_time);
        let writes = self.meta.managed_fields.iter().map(|write| write.time);
        let seen = self.view::<Event>().and_then(|event| event.last_seen());
        let statuses = Pod::of(self).into_iter().flat_map(Pod::statuses);
        let runs =
            statuses.flat_map(|status| [status.running_since(), status.last_exit().and_then(|exit| exit.finished_at)]);
        transitions.chain(writes).chain(runs).chain([self.meta.creation_timestamp, seen]).max().flatten()
    }
}

impl ObjectRef {
    /// Another object of the same cluster, and of the same namespace if its kind has one.
    pub fn sibling(&self, kind: Kind, name: &str) -> Self {
        Self::new(&self.cluster, kind, self.namespace.as_deref(), name)
    }

    /// The namespace is dropped for kinds that have none.
    pub fn new(cluster: &Cluster, kind: Kind, namespace: Option<&str>, name: &str) -> Self {
        let namespaced = kind.resource().map_or(matches!(kind, Kind::Other(_)), |resource| resource.namespaced);
        let namespace = namespace.filter(|_| namespaced).map(str::to_owned);
        Self { cluster: cluster.clone(), kind, namespace, name: name.to_owned() }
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

impl<'a, T> View<'a, T> {
    pub fn id(&self) -> &'a ObjectRef {
        &self.object.id
    }

    pub fn meta(&self) -> &'a Meta {
        &self.object.meta
    }
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<T> Deref for View<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.body
    }
}
