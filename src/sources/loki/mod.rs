//! Grafana Loki. Its fields are a stream's labels.

mod logql;

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ReadError;
use super::http::{HttpClient, http_settings};
use super::log_store::{Backend, Filter, Group, LogStore, Order, Overrides, Page, Row};
use crate::env::Env;
use crate::evidence::Window;
use crate::limits;

/// Not a possible label, and our name for a line's text.
const LINE: &str = "@line";

http_settings! {
    cluster: Option<String>,
    fields: Overrides,
}

pub struct Loki(HttpClient);

#[derive(Deserialize)]
struct Names {
    /// Tells Loki's reply from any other JSON, because `data` is left out when it is empty.
    #[serde(rename = "status")]
    _status: Success,
    data: Option<BTreeSet<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Success {
    Success,
}

#[derive(Deserialize)]
struct Reply<T> {
    data: Results<T>,
    #[serde(default)]
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Results<T> {
    result: Vec<T>,
}

#[derive(Deserialize)]
struct Stream {
    stream: BTreeMap<String, String>,
    values: Vec<Entry>,
}

/// Nanoseconds as text, the line, and perhaps its metadata.
#[derive(Deserialize)]
struct Entry(String, String, #[serde(default)] IgnoredAny);

#[derive(Deserialize)]
struct Counts {
    metric: BTreeMap<String, String>,
    values: Vec<(f64, String)>,
}

impl Loki {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<LogStore<Self>>> {
        let client = HttpClient::configured(Self::NAME, &settings.access(), env)?;
        Ok(client.map(|client| LogStore::new(Self(client), &settings.fields, settings.cluster.as_deref())))
    }

    fn request(&self, path: &[&str], Window { start, end }: Window) -> RequestBuilder {
        let [start, end] = [start, end].map(|at| at.as_nanosecond().to_string());
        self.0.get(&[&["loki", "api", "v1"], path].concat()).query(&[("start", start), ("end", end)])
    }

    async fn names(&self, path: &[&str], window: Window) -> Result<BTreeSet<String>, ReadError> {
        Ok(self.0.json::<Names>(self.request(path, window)).await?.data.unwrap_or_default())
    }
}

#[async_trait]
impl Backend for Loki {
    const NAME: &'static str = "loki";
    const MESSAGE_FIELDS: &'static [&'static str] = &[LINE];

    async fn field_names(&self, window: Window) -> Result<BTreeSet<String>, ReadError> {
        Ok(self.names(&["labels"], window).await?.into_iter().chain([LINE.into()]).collect())
    }

    async fn values(&self, filter: &Filter, field: &str) -> Result<BTreeSet<String>, ReadError> {
        self.names(&["label", field, "values"], filter.window).await
    }

    fn show(&self, filter: &Filter) -> String {
        logql::lines(filter)
    }

    async fn search(&self, filter: &Filter, order: Order, most: usize) -> Result<Page, ReadError> {
        let direction = if order == Order::NewestFirst { "backward" } else { "forward" };
        let query = [("query", &*self.show(filter)), ("limit", &most.to_string()), ("direction", direction)];
        let reply: Reply<Stream> = self.0.json(self.request(&["query_range"], filter.window).query(&query)).await?;
        let (mut rows, wanted) = (Vec::new(), filter.fields.all());
        for Stream { mut stream, values } in reply.data.result {
            stream.retain(|label, _| wanted.contains(&**label));
            for Entry(nanoseconds, line, _) in values {
                let at = nanoseconds.parse().ok().and_then(|at| Timestamp::from_nanosecond(at).ok());
                let at = at.ok_or_else(|| ReadError::rejected("Loki sent a line without a time"))?;
                rows.push(Row { at, values: stream.clone().into_iter().chain([(LINE.into(), line)]).collect() });
            }
        }
        // Lines are in order only within each stream.
        rows.sort_by(|a, b| if order == Order::NewestFirst { b.at.cmp(&a.at) } else { a.at.cmp(&b.at) });
        let warning =
            reply.warnings.first().map(|warning| format!("only in part: {}", self.0.secrets.hide_in(warning)));
        Ok(Page { rows, warning })
    }

    /// Counted in steps, so that the first step with any lines dates a stream's start.
    async fn count(&self, filter: &Filter, by: &[&str]) -> Result<Vec<Group>, ReadError> {
        let Window { start, end } = filter.window;
        let step = (end.duration_since(start) / limits::LOKI_COUNT_STEPS).max(jiff::SignedDuration::from_secs(1));
        let length = format!("{}ms", step.as_millis());
        let query = format!("sum by ({}) (count_over_time({} [{length}]))", by.join(", "), self.show(filter));
        let request = self.request(&["query_range"], Window { start: end.min(start + step), end });
        let reply: Reply<Counts> = self.0.json(request.query(&[("query", query), ("step", length)])).await?;
        let group = |Counts { metric, values }| {
            let first_at = Timestamp::from_millisecond((values.first()?.0 * 1e3) as i64).ok()?;
            let lines = values.iter().filter_map(|(_, lines)| lines.parse::<f64>().ok()).sum::<f64>() as u64;
            Some(Group { values: metric, lines, first_at })
        };
        Ok(reply.data.result.into_iter().filter_map(group).collect())
    }
}
