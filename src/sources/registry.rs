//! The one list of live sources, and the `sources` section of the config.

use std::num::NonZeroU16;
use std::time::Duration;

use anyhow::ensure;
use serde::Deserialize;

use super::Source;
use super::alertmanager::{self, Alertmanager};
use super::kubernetes::{self, Kubernetes};
use super::prometheus::{self, Prometheus};
use crate::env::Env;
use crate::evidence::Cluster;
use crate::{file, limits};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "file::section")]
    kubernetes: kubernetes::Settings,
    #[serde(deserialize_with = "file::section")]
    prometheus: prometheus::Settings,
    #[serde(deserialize_with = "file::section")]
    alertmanager: alertmanager::Settings,
    /// For one read of one source, retries included.
    timeout_seconds: Option<NonZeroU16>,
}

impl Settings {
    pub(super) fn time_limit(&self) -> Duration {
        self.timeout_seconds.map_or(limits::READ_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into()))
    }
}

pub async fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Vec<(Cluster, Box<dyn Source>)>> {
    let kubernetes = Kubernetes::configured(&settings.kubernetes, env).await?;
    let cluster = kubernetes.as_ref().map_or_else(Cluster::unnamed, |kubernetes| kubernetes.cluster.clone());
    let sources = [
        boxed(kubernetes),
        boxed(Prometheus::configured(&settings.prometheus, env)?),
        boxed(Alertmanager::configured(&settings.alertmanager, env)?),
    ];
    ensure!(
        sources.iter().flatten().any(|source| source.is_primary()),
        "found no cluster: set KUBECONFIG or create ~/.kube/config, as for kubectl. To try Inquest without a cluster, \
         run `inquest demo`"
    );
    Ok(sources.into_iter().flatten().map(|source| (cluster.clone(), source)).collect())
}

fn boxed(source: Option<impl Source + 'static>) -> Option<Box<dyn Source>> {
    source.map(|source| Box::new(source) as _)
}
