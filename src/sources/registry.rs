//! The one list of live sources, and the `sources` section of the config.

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;

use super::appdynamics::{self, AppDynamics};
use super::gcp::{self, Gcp, Place, gke};
use super::kubernetes::{self, Kubernetes};
use super::{Source, own};
use crate::env::Env;
use crate::evidence::{Cluster, Name};
use crate::{file, limits};

/// Gives each `module::Type` a section named after the module, read into `module::Settings`, and builds it with
/// `Type::configured`. The sections that are spelled out here need more than that.
macro_rules! register {
    ($($module:ident::$source:ident,)*) => {
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Settings {
            kubernetes: Option<kubernetes::Settings>,
            gcp: Option<gcp::Settings>,
            $(#[serde(deserialize_with = "file::section")] $module: super::$module::Settings,)*
            #[serde(deserialize_with = "file::section")]
            appdynamics: appdynamics::Settings,
            #[serde(deserialize_with = "file::section")]
            mcp: BTreeMap<String, own::mcp::Settings>,
            #[serde(deserialize_with = "file::section")]
            commands: BTreeMap<String, own::command::Settings>,
            /// For one read of one source, retries included.
            timeout_seconds: Option<NonZeroU16>,
            /// Several clusters by name, each with sources of its own.
            #[serde(deserialize_with = "file::section")]
            clusters: BTreeMap<Name, Settings>,
            default_cluster: Option<Name>,
        }

        fn registered(settings: &Settings, env: &Env) -> anyhow::Result<Vec<Box<dyn Source>>> {
            let sources = [$(boxed(super::$module::$source::configured(&settings.$module, env)?)),*];
            Ok(sources.into_iter().flatten().collect())
        }
    };
}

register! {
    prometheus::Prometheus,
    alertmanager::Alertmanager,
    splunk::Splunk,
    argocd::ArgoCd,
    gitlab::GitLab,
    github::GitHub,
    confluence::Confluence,
    reachability::Reachability,
    elasticsearch::Elasticsearch,
    grafana::Grafana,
    loki::Loki,
    victorialogs::VictoriaLogs,
}

impl Settings {
    pub(super) fn time_limit(&self) -> Duration {
        self.timeout_seconds.map_or(limits::READ_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into()))
    }
}

/// Every source that is not a cluster's own API or cloud.
async fn secondary(settings: &Settings, env: &Env) -> anyhow::Result<Vec<Box<dyn Source>>> {
    let mut sources = registered(settings, env)?;
    sources.extend(boxed(AppDynamics::configured(&settings.appdynamics, settings.kubernetes.as_ref(), env).await?));
    sources.extend(own::configured(&settings.mcp, &settings.commands, env)?);
    Ok(sources)
}

fn boxed(source: Option<impl Source + 'static>) -> Option<Box<dyn Source>> {
    source.map(|source| Box::new(source) as _)
}

type Placed = Vec<(Cluster, Box<dyn Source>)>;

/// The default cluster's sources come first.
pub async fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Placed> {
    if let Some(name) = &settings.default_cluster {
        ensure!(
            settings.clusters.contains_key(name),
            "sources.default_cluster is {name}, which sources.clusters lacks"
        );
    }
    if settings.clusters.is_empty() {
        return only_cluster(settings, env).await;
    }
    ensure!(
        settings.default_cluster.is_some() || settings.clusters.len() == 1,
        "set sources.default_cluster to the cluster that is meant when a question names none"
    );
    // A store that served every cluster would mix up their namespaces of the same name.
    let own_api = settings.kubernetes.as_ref().map(|_| "kubernetes").or(settings.gcp.as_ref().map(|_| "gcp"));
    if let Some(source) = own_api.or(secondary(settings, env).await?.first().map(|source| source.name())) {
        bail!("{source} is set for no cluster in particular: set it under each of sources.clusters that it serves");
    }
    let mut named: Vec<_> = settings.clusters.iter().collect();
    named.sort_by_key(|(name, _)| Some(*name) != settings.default_cluster.as_ref());
    let mut all = Vec::new();
    for (name, own) in named {
        all.extend(named_cluster(name, own, env).await.with_context(|| format!("cannot use sources.clusters.{name}"))?);
    }
    Ok(all)
}

async fn only_cluster(settings: &Settings, env: &Env) -> anyhow::Result<Placed> {
    let (ambient, by_variable) = (kubernetes::Settings::default(), gcp::Settings::default());
    let kubernetes = api(settings, Some(&ambient), env).await?;
    // The variable also serves Vertex AI, so beside a cluster that is not known to be in GKE it turns nothing on.
    let may_be_gke = kubernetes.as_ref().is_none_or(|api| api.cluster.context().and_then(Place::of_context).is_some());
    let gcp = settings.gcp.as_ref().or(env.get("GOOGLE_CLOUD_PROJECT").filter(|_| may_be_gke).and(Some(&by_variable)));
    let secondary = secondary(settings, env).await?;
    let (cluster, own) = own_sources(kubernetes, gcp, env)?.context(
        "found no cluster: set KUBECONFIG or create ~/.kube/config, as for kubectl, or set GOOGLE_CLOUD_PROJECT to read \
         a GKE cluster's logs. To try Inquest without a cluster, run `inquest demo`",
    )?;
    Ok(own.into_iter().chain(secondary).map(|source| (cluster.clone(), source)).collect())
}

async fn named_cluster(name: &Name, settings: &Settings, env: &Env) -> anyhow::Result<Placed> {
    ensure!(
        settings.clusters.is_empty() && settings.default_cluster.is_none() && settings.timeout_seconds.is_none(),
        "clusters, default_cluster and timeout_seconds go directly under sources"
    );
    let kubernetes = api(settings, None, env).await?;
    ensure!(kubernetes.is_some() || settings.kubernetes.is_none(), "it needs a kubeconfig: set KUBECONFIG");
    let (known_as, own) = own_sources(kubernetes, settings.gcp.as_ref(), env)?.context("it needs kubernetes or gcp")?;
    let cluster = Cluster::new(name).with_context(known_as.context());
    Ok(own.into_iter().chain(secondary(settings, env).await?).map(|source| (cluster.clone(), source)).collect())
}

/// `ambient` is how to find the cluster if the settings do not say.
async fn api(
    settings: &Settings,
    ambient: Option<&kubernetes::Settings>,
    env: &Env,
) -> anyhow::Result<Option<Kubernetes>> {
    if let Some(gcp) = settings.gcp.as_ref().filter(|gcp| gcp.reaches_kubernetes()) {
        ensure!(settings.kubernetes.is_none(), "set either kubernetes or gcp.kubernetes_api, not both");
        return gke::kubernetes(gcp, env).await.map(Some);
    }
    match settings.kubernetes.as_ref().or(ambient) {
        Some(settings) => Kubernetes::configured(settings, env).await,
        None => Ok(None),
    }
}

type Own = (Cluster, Vec<Box<dyn Source>>);

/// The sources that can stand alone. `None` if there is neither.
fn own_sources(kubernetes: Option<Kubernetes>, gcp: Option<&gcp::Settings>, env: &Env) -> anyhow::Result<Option<Own>> {
    let by_api = kubernetes.as_ref().map(|api| api.cluster.clone());
    let gcp = gcp.map(|settings| Gcp::new(settings, by_api.as_ref(), env)).transpose()?;
    let cluster = by_api.or(gcp.as_ref().map(Gcp::cluster));
    Ok(cluster.map(|cluster| (cluster, boxed(kubernetes).into_iter().chain(boxed(gcp)).collect())))
}
