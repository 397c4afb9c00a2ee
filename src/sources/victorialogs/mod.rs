//! VictoriaLogs.

mod logsql;

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use jiff::{SignedDuration, Timestamp};
use reqwest::RequestBuilder;
use serde::Deserialize;

use super::ReadError;
use super::http::{HttpClient, http_settings};
use super::log_store::{Backend, Filter, Group, LogStore, Order, Overrides, Page, Row};
use crate::env::Env;
use crate::evidence::Window;

http_settings! {
    cluster: Option<String>,
    fields: Overrides,
}

pub struct VictoriaLogs(HttpClient);

#[derive(Deserialize)]
struct FieldNames {
    values: Vec<FieldName>,
}

#[derive(Deserialize)]
struct FieldName {
    value: String,
}

#[derive(Deserialize)]
struct Line {
    #[serde(rename = "_time")]
    at: Timestamp,
    #[serde(flatten)]
    values: BTreeMap<String, String>,
}

impl VictoriaLogs {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<LogStore<Self>>> {
        let client = HttpClient::configured(Self::NAME, &settings.access(), env)?;
        Ok(client.map(|client| LogStore::new(Self(client), &settings.fields, settings.cluster.as_deref())))
    }

    fn request(&self, endpoint: &str, query: &str, window: Window) -> RequestBuilder {
        let [start, end] = [window.start, window.end + SignedDuration::from_secs(1)].map(|at| format!("{at:.0}"));
        self.0.post(&["select", "logsql", endpoint]).form(&[("query", query), ("start", &start), ("end", &end)])
    }

    /// The reply is one JSON object a line, and empty if nothing matches.
    async fn lines(&self, query: &str, window: Window) -> Result<Vec<Line>, ReadError> {
        let parse = |body: &[u8]| serde_json::Deserializer::from_slice(body).into_iter().collect();
        self.0.parsed(self.request("query", query, window), parse).await
    }
}

#[async_trait]
impl Backend for VictoriaLogs {
    const NAME: &'static str = "victorialogs";
    const MESSAGE_FIELDS: &'static [&'static str] = &["_msg"];

    async fn field_names(&self, window: Window) -> Result<BTreeSet<String>, ReadError> {
        let names: FieldNames = self.0.json(self.request("field_names", "*", window)).await?;
        Ok(names.values.into_iter().map(|name| name.value).collect())
    }

    fn show(&self, filter: &Filter) -> String {
        logsql::filters(filter)
    }

    async fn search(&self, filter: &Filter, order: Order, most: usize) -> Result<Page, ReadError> {
        let direction = if order == Order::NewestFirst { " desc" } else { "" };
        let (found, wanted) = (self.show(filter), logsql::names(filter.fields.all()));
        let query = format!("{found} | fields _time, {wanted} | sort by (_time){direction} limit {most}");
        let lines = self.lines(&query, filter.window).await?;
        Ok(Page { rows: lines.into_iter().map(|Line { at, values }| Row { at, values }).collect(), warning: None })
    }

    async fn count(&self, filter: &Filter, by: &[&str]) -> Result<Vec<Group>, ReadError> {
        let (found, by) = (self.show(filter), logsql::names(by.iter().copied()));
        let query = format!("{found} | stats by ({by}) count() as lines, min(_time) as began | rename began as _time");
        let group = |Line { at, mut values }| {
            let lines = values.remove("lines").and_then(|lines| lines.parse().ok()).unwrap_or(0);
            Group { lines, first_at: at, values }
        };
        Ok(self.lines(&query, filter.window).await?.into_iter().map(group).collect())
    }
}
