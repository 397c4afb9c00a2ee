//! The `gcp` section of the config, and which GKE cluster it means.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, ensure};
use secrecy::SecretString;

use super::NAME;
use super::client::{Client, Service};
use crate::env::Env;
use crate::evidence::{Name, Signal};
use crate::google::Credentials;
use crate::sources::http::{Access, HttpClient, http_settings};

http_settings! {
    project: Option<Name>,
    /// The cluster's name in GKE.
    cluster: Option<Name>,
    /// Its zone or region.
    location: Option<Name>,
    /// Read the cluster's Kubernetes API with the Google credentials, rather than through a kubeconfig.
    kubernetes_api: bool,
    logging_url: Option<SecretString>,
    monitoring_url: Option<SecretString>,
    container_url: Option<SecretString>,
    /// The operator's own PromQL for a signal.
    queries: BTreeMap<Signal, String>,
}

/// A GKE cluster, as far as it is known before anything is read.
#[derive(Clone, Debug, Default)]
pub struct Place {
    pub project: Option<Name>,
    pub location: Option<Name>,
    pub cluster: Option<Name>,
}

impl Place {
    /// gcloud names its contexts `gke_PROJECT_LOCATION_CLUSTER`.
    pub fn of_context(context: &str) -> Option<Self> {
        let ["gke", project, location, cluster] = context.split('_').collect::<Vec<_>>()[..] else { return None };
        Some(Self { project: project.parse().ok(), location: location.parse().ok(), cluster: cluster.parse().ok() })
    }

    pub fn context(&self) -> Option<String> {
        Some(format!("gke_{}_{}_{}", self.project.as_ref()?, self.location.as_ref()?, self.cluster.as_ref()?))
    }
}

impl Settings {
    pub fn reaches_kubernetes(&self) -> bool {
        self.kubernetes_api
    }

    pub(super) fn queries(&self) -> BTreeMap<Signal, String> {
        self.queries.clone()
    }

    /// The settings, completed from the kubeconfig's context and then from the environment.
    pub(super) fn place(&self, context: Option<&str>, env: &Env) -> anyhow::Result<Place> {
        let known = context.and_then(Place::of_context).unwrap_or_default();
        let agreed = |setting: &str, given: &Option<Name>, known: Option<Name>| {
            ensure!(
                given.is_none() || known.is_none() || *given == known,
                "sources.gcp.{setting} does not match the kubeconfig's context {}, so two clusters would be mixed up; \
                 set sources.kubernetes.context, or use sources.clusters",
                context.unwrap_or_default()
            );
            Ok(given.clone().or(known))
        };
        Ok(Place {
            project: agreed("project", &self.project, known.project)?.or(env.parse("GOOGLE_CLOUD_PROJECT")?),
            location: agreed("location", &self.location, known.location)?,
            cluster: agreed("cluster", &self.cluster, known.cluster)?,
        })
    }

    pub(super) fn client(&self, service: Service, credentials: &Arc<Credentials>) -> anyhow::Result<Client> {
        let own = match service {
            Service::Logging => &self.logging_url,
            Service::Monitoring => &self.monitoring_url,
            Service::Container => &self.container_url,
        };
        let public = SecretString::from(format!("https://{}.googleapis.com", service.name()));
        let access = Access { url: own.as_ref().or(self.url.as_ref()).or(Some(&public)), ..self.access() };
        let http = HttpClient::configured(NAME, &access, &Env::default())?.context("sources.gcp has no URL")?;
        Ok(Client::new(service, http, self.token.is_none().then(|| credentials.clone())))
    }
}
