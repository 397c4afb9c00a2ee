//! Elasticsearch and OpenSearch.

mod dsl;
mod reply;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{PoisonError, RwLock};

use anyhow::ensure;
use async_trait::async_trait;
use serde_json::{Value, json};

use super::ReadError;
use super::http::{HttpClient, http_settings};
use super::log_store::{Backend, Filter, Group, LogStore, Order, Overrides, Page};
use crate::env::Env;
use crate::evidence::Window;
use crate::limits;
use dsl::Mapping;
use reply::{Capabilities, Reply};

/// Where the usual collectors write unless they are told otherwise.
const USUAL_INDICES: &str = "logs-*,logstash-*,filebeat-*,fluent*,ss4o_logs-*";

http_settings! {
    /// Names or patterns, with commas between them.
    index: Option<String>,
    time_field: Option<String>,
    cluster: Option<String>,
    fields: Overrides,
}

pub struct Elasticsearch {
    client: HttpClient,
    index: String,
    /// Learnt along with the names of the fields.
    mapping: RwLock<Mapping>,
}

impl Elasticsearch {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<LogStore<Self>>> {
        let index = settings.index.as_deref().unwrap_or(USUAL_INDICES).replace(' ', "");
        let is_index = !index.trim_matches('.').is_empty() && !index.starts_with('_') && !index.contains(['/', '\\']);
        ensure!(is_index, "sources.elasticsearch.index must name indices, as in logs-*");
        let time = settings.time_field.clone().unwrap_or("@timestamp".into());
        let mapping = RwLock::new(Mapping { time, exact: BTreeMap::new() });
        let client = HttpClient::configured(Self::NAME, &settings.access(), env)?;
        Ok(client.map(|client| {
            LogStore::new(Self { client, index, mapping }, &settings.fields, settings.cluster.as_deref())
        }))
    }

    fn with_mapping<T>(&self, build: impl FnOnce(&Mapping) -> T) -> T {
        build(&self.mapping.read().unwrap_or_else(PoisonError::into_inner))
    }

    async fn ask(&self, body: &Value) -> Result<Reply, ReadError> {
        self.client.json(self.client.post(&[&self.index, "_search"]).json(body)).await
    }
}

#[async_trait]
impl Backend for Elasticsearch {
    const NAME: &'static str = "elasticsearch";
    const MESSAGE_FIELDS: &'static [&'static str] = &["log", "message", "body.text", "body", "Body", "msg"];

    async fn field_names(&self, _: Window) -> Result<BTreeSet<String>, ReadError> {
        let request = self.client.get(&[&self.index, "_field_caps"]).query(&[("fields", "*")]);
        let capabilities: Capabilities = self.client.json(request).await?;
        let names = capabilities.names();
        let mut mapping = self.mapping.write().unwrap_or_else(PoisonError::into_inner);
        if !names.contains(&mapping.time) {
            let (index, time) = (&self.index, &mapping.time);
            let fix = "check index and time_field in sources.elasticsearch";
            return Err(ReadError::rejected(format!("no index that matches {index} has the field {time}; {fix}")));
        }
        mapping.exact = capabilities.keyword_twins();
        Ok(names)
    }

    fn show(&self, filter: &Filter) -> String {
        let query = self.with_mapping(|mapping| mapping.lines(filter));
        format!("GET {}/_search {}", self.index, json!({"query": query}))
    }

    async fn search(&self, filter: &Filter, order: Order, most: usize) -> Result<Page, ReadError> {
        if let Some(field) = self.with_mapping(|mapping| mapping.inexact(filter)) {
            return Err(ReadError::rejected(format!("{field} is mapped only as text; map it as a keyword")));
        }
        let reply = self.ask(&self.with_mapping(|mapping| mapping.search(filter, order, most))).await?;
        let warning = reply.warning().map(|warning| self.client.secrets.hide_in(&warning));
        Ok(Page { rows: reply.rows(&filter.fields.all()), warning })
    }

    async fn count(&self, filter: &Filter, by: &[&str]) -> Result<Vec<Group>, ReadError> {
        let body = self.with_mapping(|mapping| mapping.count(filter, by, limits::COUNTED_STREAMS));
        Ok(self.ask(&body).await?.groups())
    }
}
