//! Grafana: annotations for the timeline, and links to a workload's dashboards.

mod annotations;
mod dashboards;

use anyhow::ensure;
use async_trait::async_trait;
use url::Url;

use super::http::{HttpClient, http_settings};
use super::remembered::Remembered;
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Data, Read, text};
use crate::limits;
use dashboards::Listed;

const NAME: &str = "grafana";

http_settings! {
    /// Where people open it, if not at `url`.
    public_url: Option<Url>,
}

pub struct Grafana {
    client: HttpClient,
    home: Url,
    dashboards: Remembered<Vec<Listed>>,
}

impl Grafana {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let Some(client) = HttpClient::configured(NAME, &settings.access(), env)? else { return Ok(None) };
        let mut home = settings.public_url.clone().unwrap_or_else(|| client.base().clone());
        let is_public =
            matches!(home.scheme(), "http" | "https") && home.username().is_empty() && home.password().is_none();
        ensure!(is_public, "sources.{NAME}.public_url must start with http:// or https://, and hold no credentials");
        // It may hold a key.
        home.set_query(None);
        Ok(Some(Self { client, home, dashboards: Remembered::new() }))
    }

    async fn list_dashboards(&self) -> Result<Vec<Listed>, ReadError> {
        let query = [("type", "dash-db"), ("limit", &limits::DASHBOARDS.to_string())];
        self.client.json(self.client.get(&["api", "search"]).query(&query)).await
    }
}

#[async_trait]
impl Source for Grafana {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        matches!(read, Read::Notes { .. } | Read::Dashboards { .. })
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        match read {
            Read::Notes { namespace } => annotations::read(&self.client, namespace.as_deref(), context).await,
            Read::Dashboards { namespace, workload } => {
                let listed = self.dashboards.get(self.list_dashboards()).await?;
                Ok(Data::Dashboards(dashboards::of(&listed, namespace, workload, &self.home, context)).into())
            }
            _ => Err(ReadError::not_offered(read)),
        }
    }

    async fn check(&self, _: &ReadContext) -> Result<String, ReadError> {
        Ok(format!("shows {}", text::count(self.list_dashboards().await?.len(), "dashboard")))
    }
}
