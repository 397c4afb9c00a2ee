//! Where a GKE cluster's Kubernetes API is, for Cloud Run and other places that have no kubeconfig.

use std::sync::Arc;

use anyhow::{Context, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use serde::Deserialize;

use super::client::Service;
use super::settings::{Place, Settings};
use crate::env::Env;
use crate::evidence::Cluster;
use crate::google::Credentials;
use crate::limits;
use crate::sources::kubernetes::Kubernetes;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Described {
    endpoint: String,
    master_auth: MasterAuth,
    control_plane_endpoints_config: Endpoints,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MasterAuth {
    cluster_ca_certificate: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Endpoints {
    dns_endpoint_config: DnsEndpoint,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct DnsEndpoint {
    endpoint: String,
    allow_external_traffic: bool,
}

/// Asks GKE for the cluster's address.
pub async fn kubernetes(settings: &Settings, env: &Env) -> anyhow::Result<Kubernetes> {
    let place = settings.place(None, env)?;
    let (location, name) = (place.location.as_ref().zip(place.cluster.as_ref()))
        .context("sources.gcp.kubernetes_api needs sources.gcp.cluster and sources.gcp.location")?;
    let credentials = Arc::new(Credentials::new(env));
    let project = match &place.project {
        Some(project) => project.to_string(),
        None => credentials.project().await?,
    };
    let client = settings.client(Service::Container, &credentials)?;
    let request = client.http.get(&["v1", "projects", &project, "locations", location, "clusters", name]);
    let described = tokio::time::timeout(limits::READ_TIMEOUT, client.json::<Described>(request)).await;
    let config = described.map_err(|_| anyhow!("GKE did not answer")).and_then(|described| described?.config());
    let config = config.with_context(|| format!("cannot find the GKE cluster {name} in {location}"))?;
    let context = Place { project: project.parse().ok(), ..place.clone() }.context();
    Kubernetes::in_gke(Cluster::new(name).with_context(context.as_deref()), config, credentials)
}

impl Described {
    /// The DNS endpoint is open to IAM from anywhere, and the IP only to authorized networks.
    fn config(self) -> anyhow::Result<kube::Config> {
        let dns = self.control_plane_endpoints_config.dns_endpoint_config;
        let at = |host: &str| format!("https://{host}").parse().map(kube::Config::new).context("it has no endpoint");
        if dns.allow_external_traffic {
            return at(&dns.endpoint);
        }
        let pem = BASE64_STANDARD.decode(self.master_auth.cluster_ca_certificate).context("its CA is not base64")?;
        let mut config = at(&self.endpoint)?;
        config.root_cert = Some(CertificateDer::pem_slice_iter(&pem).flatten().map(|der| der.to_vec()).collect());
        Ok(config)
    }
}
