//! Prometheus, and the stores that speak its API.

mod promql;
pub mod reply;
mod signals;

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::http::{HttpClient, http_settings};
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Read, Signal, text};
use promql::{Endpoint, PromQl, Range};
use reply::RangeReply;

const NAME: &str = "prometheus";

http_settings! {
    /// The operator's own PromQL for a signal.
    queries: BTreeMap<Signal, String>,
}

pub struct Prometheus(PromQl<HttpClient>);

impl Prometheus {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let client = HttpClient::configured(NAME, &settings.access(), env)?;
        Ok(client.map(|client| Self(PromQl::new(NAME, client, settings.queries.clone()))))
    }
}

#[async_trait]
impl Endpoint for HttpClient {
    async fn query_range(&self, query: &str, range: Range) -> Result<RangeReply, ReadError> {
        let [start, end, step] = [range.start, range.end, range.step].map(|seconds| seconds.to_string());
        let form = [("query", query), ("start", &start), ("end", &end), ("step", &step)];
        let mut reply: RangeReply = self.json(self.post(&["api", "v1", "query_range"]).form(&form)).await?;
        reply.warnings.iter_mut().chain([&mut reply.error]).for_each(|text| *text = self.secrets.hide_in(text));
        Ok(reply)
    }
}

#[async_trait]
impl Source for Prometheus {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        matches!(read, Read::Metrics { .. } | Read::PromQl { .. })
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        self.0.read(read, context).await
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        Ok(match self.0.containers(context).await? {
            0 => "answers, but has no container metrics; scrape cAdvisor, or set sources.prometheus.queries".into(),
            containers => format!("has metrics of {}", text::count(containers, "container")),
        })
    }
}
