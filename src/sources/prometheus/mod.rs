//! Prometheus, and the stores that speak its API.

pub mod pin;
pub mod promql;
pub mod reply;
pub mod signals;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::ensure;
use async_trait::async_trait;

use super::http::{HttpClient, escape, http_settings};
use super::remembered::Remembered;
use super::{Found, ReadContext, ReadError, Source, clusters};
use crate::env::Env;
use crate::evidence::{Read, Signal, Span, text};
use promql::{Endpoint, PromQl, Range, lately};
use reply::RangeReply;

const NAME: &str = "prometheus";

http_settings! {
    /// The operator's own PromQL for a signal.
    queries: BTreeMap<Signal, String>,
    /// What a store that holds several clusters calls this one, and in which label.
    cluster: Option<String>,
    cluster_label: Option<String>,
}

pub struct Prometheus(PromQl<Server>);

struct Server {
    client: HttpClient,
    cluster: Option<String>,
    cluster_label: String,
    clusters: Remembered<BTreeSet<String>>,
}

impl Prometheus {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let client = HttpClient::configured(NAME, &settings.access(), env)?;
        let cluster_label = settings.cluster_label.clone().unwrap_or("cluster".into());
        let is_label =
            !cluster_label.is_empty() && cluster_label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        ensure!(is_label, "sources.{NAME}.cluster_label must have only letters, digits and underscores");
        let server =
            |client| Server { client, cluster: settings.cluster.clone(), cluster_label, clusters: Remembered::new() };
        Ok(client.map(|client| Self(PromQl::new(NAME, server(client), settings.queries.clone()))))
    }
}

impl Server {
    async fn find_clusters(&self, context: &ReadContext) -> Result<BTreeSet<String>, ReadError> {
        let query = format!("group by ({}) (container_memory_working_set_bytes)", self.cluster_label);
        let reply = self.query_range(&query, Range::over(lately(context), Span::Window)).await?;
        reply.label_values(&self.cluster_label).map_err(ReadError::rejected)
    }
}

#[async_trait]
impl Endpoint for Server {
    async fn cluster_matcher(&self, context: &ReadContext) -> Result<Option<String>, ReadError> {
        let matcher = |name: &str| format!("{}={}", self.cluster_label, escape::go_string(name));
        if let Some(name) = &self.cluster {
            return Ok(Some(matcher(name)));
        }
        let held = self.clusters.get(self.find_clusters(context)).await?;
        Ok(clusters::ours(&held, &context.cluster, NAME)?.map(matcher))
    }

    async fn query_range(&self, query: &str, range: Range) -> Result<RangeReply, ReadError> {
        let [start, end, step] = [range.start, range.end, range.step].map(|seconds| seconds.to_string());
        let form = [("query", query), ("start", &start), ("end", &end), ("step", &step)];
        let mut reply: RangeReply =
            self.client.json(self.client.post(&["api", "v1", "query_range"]).form(&form)).await?;
        reply.warnings.iter_mut().chain([&mut reply.error]).for_each(|text| *text = self.client.secrets.hide_in(text));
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
