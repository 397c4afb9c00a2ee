//! AppDynamics: open health rule violations as alerts, and each tier's traffic as signals.

mod api;
mod metrics;
mod tiers;
mod violations;

use std::collections::BTreeMap;

use anyhow::ensure;
use async_trait::async_trait;
use futures::future::join_all;
use secrecy::SecretString;

use super::http::{HttpClient, http_settings};
use super::kubernetes::{self, Kubernetes};
use super::remembered::Remembered;
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Data, Name, Read, text};
use crate::limits;
use api::{Api, Client, Named};
use tiers::{Home, Tiers};

const NAME: &str = "appdynamics";

http_settings! {
    /// An API client, as `NAME@ACCOUNT`.
    client_id: Option<String>,
    client_secret: Option<SecretString>,
    /// The applications to read, each with the namespace that its tiers run in, if they share one.
    applications: BTreeMap<String, Option<Name>>,
    /// Tiers that are not named like their workload.
    tiers: BTreeMap<String, Home>,
}

pub struct AppDynamics {
    api: Api,
    wanted: Vec<String>,
    applications: Remembered<Vec<Named>>,
    tiers: Tiers,
}

impl AppDynamics {
    pub async fn configured(
        settings: &Settings,
        cluster: Option<&kubernetes::Settings>,
        env: &Env,
    ) -> anyhow::Result<Option<Self>> {
        let client = settings.client_id.clone().zip(settings.client_secret.clone());
        let is_whole = settings.client_id.is_some() == settings.client_secret.is_some();
        ensure!(is_whole, "sources.{NAME} needs both client_id and client_secret");
        let Some(http) = HttpClient::configured(NAME, &settings.access(), env)? else {
            ensure!(client.is_none(), "sources.{NAME} needs a url");
            return Ok(None);
        };
        let cluster = Kubernetes::configured(cluster.unwrap_or(&Default::default()), env).await?;
        Ok(Some(Self {
            api: Api::new(http, client.map(|(id, secret)| Client { id, secret })),
            wanted: settings.applications.keys().cloned().collect(),
            applications: Remembered::new(),
            tiers: Tiers::new(settings.applications.clone(), settings.tiers.clone(), cluster),
        }))
    }

    async fn find_applications(&self) -> Result<Vec<Named>, ReadError> {
        let mut all: Vec<Named> = self.api.get(&[], &[]).await?;
        if let Some(unknown) = self.wanted.iter().find(|name| all.iter().all(|each| each.name != **name)) {
            let known = text::list(all.into_iter().map(|each| each.name), 8);
            return Err(ReadError::rejected(format!("it shows no application called {unknown}, only: {known}")));
        }
        all.retain(|each| self.wanted.is_empty() || self.wanted.contains(&each.name));
        if all.is_empty() {
            return Err(ReadError::rejected("it shows no application; give its user the role of a viewer"));
        }
        Ok(all)
    }

    /// One application that cannot be read does not hide the others.
    async fn of_each<T, F: Future<Output = Result<Vec<T>, ReadError>>>(
        &self,
        read: impl Fn(Named) -> F,
    ) -> Result<(Vec<T>, Option<String>), ReadError> {
        let applications = self.applications.get(self.find_applications()).await?;
        let results = join_all(applications.iter().take(limits::APM_APPLICATIONS).cloned().map(read)).await;
        let (all, read) = (applications.len(), results.iter().flatten().count());
        let why = match results.iter().find_map(|result| result.as_ref().err()) {
            Some(error) if read == 0 => return Err(error.clone()),
            Some(error) => error.detail.clone(),
            None => format!("choose some in sources.{NAME}.applications"),
        };
        let left_out = (read < all).then(|| format!("only {read} of {all} applications were read: {why}"));
        Ok((results.into_iter().flatten().flatten().collect(), left_out))
    }
}

#[async_trait]
impl Source for AppDynamics {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        matches!(read, Read::Metrics { signal, .. } if metrics::SIGNALS.contains(signal)) || *read == Read::FiringAlerts
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let Read::Metrics { signal, namespace, span } = read else {
            let (alerts, left_out) = self.of_each(|application| self.violations(application, context)).await?;
            return Ok(Found { data: Data::Alerts(alerts), left_out });
        };
        let (mut series, left_out) =
            self.of_each(|application| self.series(application, *signal, *span, context)).await?;
        series.retain(|each| namespace.as_deref().is_none_or(|namespace| each.label("namespace") == Some(namespace)));
        Ok(Found { data: Data::Metrics(series), left_out })
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        let (tiers, left_out) = self
            .of_each(|application| async move {
                let tiers: Vec<Named> = self.api.get(&[&application.id.to_string(), "tiers"], &[]).await?;
                let labels = tiers.iter().map(|tier| self.tiers.labels(&application.name, Some(&tier.name), context));
                Ok(join_all(labels).await)
            })
            .await?;
        let unplaced = tiers.iter().filter(|labels| !labels.contains_key("namespace"));
        let unplaced = text::list(unplaced.filter_map(|labels| labels.get("tier").cloned()), 5);
        let advice =
            (!unplaced.is_empty()).then(|| format!("name the workloads of {unplaced} in sources.{NAME}.tiers"));
        let parts = [Some(format!("has {}", text::count(tiers.len(), "tier"))), left_out, advice];
        Ok(parts.into_iter().flatten().collect::<Vec<_>>().join("; "))
    }
}
