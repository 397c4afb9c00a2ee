//! What Elasticsearch answers.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::sources::log_store::{Group, Row};

#[derive(Deserialize)]
pub struct Capabilities {
    /// For each field, the types that it has in one index or another.
    fields: BTreeMap<String, BTreeMap<String, IgnoredAny>>,
}

impl Capabilities {
    /// Less the fields that only hold others, such as `host` beside `host.name`.
    pub fn names(&self) -> BTreeSet<String> {
        let leaves =
            self.fields.iter().filter(|(_, types)| types.keys().any(|kind| kind != "object" && kind != "nested"));
        leaves.map(|(name, _)| name.clone()).collect()
    }

    pub fn keyword_twins(&self) -> BTreeMap<String, Option<String>> {
        let texts = self.fields.iter().filter(|(_, types)| types.keys().any(|kind| kind.ends_with("text")));
        let twin = |name| Some(format!("{name}.keyword")).filter(|twin| self.fields.contains_key(twin));
        texts.map(|(name, _)| (name.clone(), twin(name))).collect()
    }
}

#[derive(Deserialize)]
pub struct Reply {
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    hits: Hits,
    aggregations: Option<Aggregations>,
}

#[derive(Deserialize)]
struct Shards {
    total: u32,
    failed: u32,
}

#[derive(Deserialize)]
struct Hits {
    hits: Vec<Hit>,
}

#[derive(Deserialize)]
struct Hit {
    #[serde(rename = "_source", default)]
    document: Document,
    /// Unix milliseconds, however the document writes its time.
    sort: (i64, IgnoredAny),
}

/// A field `a.b` may be written nested, dotted, or some of each.
#[derive(Default, Deserialize)]
struct Document(Value);

#[derive(Deserialize)]
struct Aggregations {
    streams: Buckets,
}

#[derive(Deserialize)]
struct Buckets {
    buckets: Vec<Bucket>,
}

#[derive(Deserialize)]
struct Bucket {
    key: BTreeMap<String, Document>,
    doc_count: u64,
    first: Metric,
}

#[derive(Deserialize)]
struct Metric {
    value: f64,
}

impl Reply {
    /// A search that missed some shards still succeeds.
    pub fn warning(&self) -> Option<String> {
        let Shards { total, failed } = self.shards;
        let answered =
            (failed > 0).then(|| format!("only {} of {total} shards answered", total.saturating_sub(failed)));
        answered.or(self.timed_out.then(|| "only what was found before the search timed out".into()))
    }

    pub fn rows(self, fields: &BTreeSet<&str>) -> Vec<Row> {
        let row = |hit: Hit| {
            let values = fields.iter().filter_map(|name| Some((name.to_string(), text(find(&hit.document.0, name)?)?)));
            Some(Row { at: Timestamp::from_millisecond(hit.sort.0).ok()?, values: values.collect() })
        };
        self.hits.hits.into_iter().filter_map(row).collect()
    }

    pub fn groups(self) -> Vec<Group> {
        let group = |bucket: Bucket| {
            let values = bucket.key.into_iter().filter_map(|(name, value)| Some((name, text(&value.0)?))).collect();
            let first_at = Timestamp::from_millisecond(bucket.first.value as i64).ok()?;
            Some(Group { values, lines: bucket.doc_count, first_at })
        };
        self.aggregations.into_iter().flat_map(|all| all.streams.buckets).filter_map(group).collect()
    }
}

fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let mut cuts = path.match_indices('.').filter_map(|(at, _)| path.get(..at).zip(path.get(at + 1..)));
    value.get(path).or_else(|| cuts.find_map(|(head, rest)| find(value.get(head)?, rest)))
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        Value::Array(values) => text(values.first()?),
        _ => None,
    }
}
