//! Splunk Enterprise and Splunk Cloud, through search jobs.

mod job;
mod spl;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::ReadError;
use super::http::{HttpClient, http_settings};
use super::log_store::{Backend, Filter, Group, LogStore, Order, Overrides, Page, Role, Row};
use crate::env::Env;
use crate::evidence::Window;
use crate::limits;
use spl::BaseSearch;

http_settings! {
    /// Where the logs are, such as `index=k8s`.
    search: BaseSearch,
    cluster: Option<String>,
    fields: Overrides,
}

pub struct Splunk {
    client: Arc<HttpClient>,
    base: BaseSearch,
}

/// Every event has these, whether or not a sample shows them.
const BUILT_IN_FIELDS: [&str; 3] = ["_raw", "host", "sourcetype"];

impl Splunk {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<LogStore<Self>>> {
        let client = HttpClient::configured(Self::NAME, &settings.access(), env)?;
        let splunk = client.map(|client| Self { client: client.into(), base: settings.search.clone() });
        Ok(splunk.map(|splunk| LogStore::new(splunk, &settings.fields, settings.cluster.as_deref())))
    }
}

#[async_trait]
impl Backend for Splunk {
    const NAME: &'static str = "splunk";
    const MESSAGE_FIELDS: &'static [&'static str] = &["log", "_raw"];

    async fn field_names(&self, window: Window) -> Result<BTreeSet<String>, ReadError> {
        let in_a_namespace: Vec<_> = Role::Namespace.usual_names().map(|name| format!("{name}=*")).collect();
        let (base, sampled) = (&self.base, limits::FIELD_SAMPLE_LINES);
        let search =
            format!("{base} | search ({}) | head {sampled} | fieldsummary | table field", in_a_namespace.join(" OR "));
        let rows = job::run(&self.client, &search, window).await?.rows;
        Ok(rows.into_iter().filter_map(|mut row| row.remove("field")).chain(BUILT_IN_FIELDS.map(Into::into)).collect())
    }

    fn show(&self, filter: &Filter) -> String {
        format!("{} | search {}", self.base, spl::terms(filter))
    }

    async fn search(&self, filter: &Filter, order: Order, most: usize) -> Result<Page, ReadError> {
        // Events come newest first, and `tail` turns them round.
        let end = if order == Order::NewestFirst { "head" } else { "tail" };
        let wanted: Vec<_> = filter.fields.all().into_iter().collect();
        let search = format!("{} | {end} {most} | eval at=_time | table at {}", self.show(filter), wanted.join(" "));
        let results = job::run(&self.client, &search, filter.window).await?;
        let row = |mut values| Ok(Row { at: take_time(&mut values)?, values });
        Ok(Page { rows: results.rows.into_iter().map(row).collect::<Result<_, _>>()?, warning: results.warning })
    }

    async fn count(&self, filter: &Filter, by: &[&str]) -> Result<Vec<Group>, ReadError> {
        // `stats` would drop the events that lack one of the fields.
        let (found, by) = (self.show(filter), by.join(" "));
        let search = format!(r#"{found} | fillnull value="" {by} | stats count min(_time) as at by {by}"#);
        let group = |mut values: BTreeMap<String, String>| {
            let lines = values.remove("count").and_then(|count| count.parse().ok()).unwrap_or(0);
            Ok(Group { lines, first_at: take_time(&mut values)?, values })
        };
        job::run(&self.client, &search, filter.window).await?.rows.into_iter().map(group).collect()
    }
}

/// Splunk writes `_time` in the user's own format and zone, but a copy of it in Unix seconds.
fn take_time(values: &mut BTreeMap<String, String>) -> Result<Timestamp, ReadError> {
    let seconds = values.remove("at").and_then(|at| at.parse::<f64>().ok());
    let at = seconds.and_then(|seconds| Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok());
    at.ok_or_else(|| ReadError::rejected("Splunk sent an event without a time"))
}
