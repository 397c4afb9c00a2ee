//! Google Cloud: a GKE cluster as Cloud Logging and Cloud Monitoring know it.
//!
//! Beside a Kubernetes API it adds older events and logs, who made each change, alerts and metrics. Without one it is
//! the primary source, and stands in for the API with objects that it infers.

mod audit;
mod batch;
mod changes;
mod client;
mod containers;
mod events;
pub mod gke;
mod history;
mod infer;
mod locator;
mod logging;
mod manifest;
mod monitoring;
mod settings;

use std::collections::BTreeSet;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};

pub use settings::{Place, Settings};

use super::prometheus::promql::PromQl;
use super::remembered::Remembered;
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Cluster, Data, Kind, ObjectRef, Outcome, Read, Window, text};
use crate::google::Credentials;
use client::Service;
use history::History;
use locator::Locator;
use monitoring::Monitoring;

const NAME: &str = "gcp";

pub struct Gcp {
    history: History,
    monitoring: Monitoring,
    metrics: PromQl<Monitoring>,
    /// The cluster has no Kubernetes API to ask.
    is_alone: bool,
    names: Remembered<BTreeSet<ObjectRef>>,
}

impl Gcp {
    /// `api` is the cluster as its Kubernetes API names it, if it has one.
    pub fn new(settings: &Settings, api: Option<&Cluster>, env: &Env) -> anyhow::Result<Self> {
        let credentials = Arc::new(Credentials::new(env));
        let client = Arc::new(settings.client(Service::Monitoring, &credentials)?);
        let logging = settings.client(Service::Logging, &credentials)?;
        let place = settings.place(api.and_then(Cluster::context), env)?;
        let locator = Arc::new(Locator { place, credentials, logging, found: Remembered::new() });
        let monitoring = Monitoring { client, locator: locator.clone() };
        let queries = monitoring::queries().into_iter().chain(settings.queries()).collect();
        let metrics = PromQl::new(NAME, monitoring.clone(), queries);
        Ok(Self {
            history: History::new(locator),
            monitoring,
            metrics,
            is_alone: api.is_none(),
            names: Remembered::new(),
        })
    }

    pub fn cluster(&self) -> Cluster {
        let place = &self.monitoring.locator.place;
        place.cluster.as_deref().map_or_else(Cluster::unnamed, Cluster::new).with_context(place.context().as_deref())
    }

    /// Logging cannot list names, so these are the ones that it has heard of lately.
    async fn names(&self, kind: &Kind, context: &ReadContext) -> Result<Found, ReadError> {
        let names = self.names.get(Box::pin(self.history.names(context))).await?;
        Ok(inferred(Data::Names(names.iter().filter(|id| id.kind == *kind).cloned().collect())))
    }
}

#[async_trait]
impl Source for Gcp {
    fn name(&self) -> &'static str {
        NAME
    }

    fn is_primary(&self) -> bool {
        self.is_alone
    }

    fn offers(&self, read: &Read) -> bool {
        match read {
            Read::Objects { kind: Kind::Event, name: None, .. } => true,
            Read::NamespaceLogs { .. } | Read::Changes { .. } | Read::FiringAlerts => true,
            Read::Metrics { .. } | Read::PromQl { .. } => true,
            Read::Names { kind: Kind::Namespace } | Read::ContainerLogs { .. } => self.is_alone,
            Read::Names { kind } | Read::Objects { kind, .. } => self.is_alone && infer::KINDS.contains(kind),
            _ => false,
        }
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let history = &self.history;
        match read {
            Read::Names { kind } => self.names(kind, context).await,
            Read::Objects { kind: Kind::Event, namespace, .. } => {
                history.event_objects(namespace.as_ref(), context).await
            }
            Read::Objects { kind, namespace, name } => {
                let objects = history.objects(namespace.as_ref(), context).await?;
                let is_wanted = |id: &ObjectRef| id.kind == *kind && name.as_deref().is_none_or(|name| id.name == name);
                Ok(inferred(Data::Objects(objects.iter().filter(|object| is_wanted(&object.id)).cloned().collect())))
            }
            Read::NamespaceLogs { namespace, containing } => {
                history.namespace_logs(namespace, containing.as_deref(), context).await
            }
            Read::ContainerLogs { namespace, pod, container, previous, containing } => {
                let wanted = containers::Container {
                    namespace: namespace.to_string(),
                    pod: pod.to_string(),
                    name: container.to_string(),
                };
                history.container_logs(namespace, (&wanted, *previous), containing.as_deref(), context).await
            }
            Read::Changes { namespace } => history.changes(namespace.as_ref(), self.is_alone, context).await,
            Read::FiringAlerts => self.monitoring.alerts(context).await,
            _ => self.metrics.read(read, context).await,
        }
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        let logging = self.history.check(context).await?;
        let Data::Alerts(alerts) = self.monitoring.alerts(context).await?.data else { return Ok(logging) };
        self.metrics.containers(context).await?;
        Ok(format!("{logging}; Monitoring answers, with {}", text::count(alerts.len(), "open alert")))
    }
}

fn inferred(data: Data) -> Found {
    Found { data, left_out: Some(Outcome::INFERRED.into()) }
}

/// The window's start, or so long before its end if that is earlier.
fn back(window: Window, length: SignedDuration) -> Timestamp {
    window.end.checked_sub(length).unwrap_or(window.start).min(window.start)
}
