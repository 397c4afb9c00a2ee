//! Fake log stores. Each evaluates the queries that it is sent, and refuses what it does not understand.

pub mod elasticsearch;
pub mod loki;
mod splunk;
mod syntax;
pub mod victorialogs;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

pub use splunk::FakeSplunk;

#[derive(Clone, Debug)]
pub struct Line {
    pub at: Timestamp,
    pub text: String,
    pub fields: BTreeMap<String, String>,
}

impl Line {
    pub fn new(seconds_ago: f64, text: &str) -> Self {
        let at = Timestamp::now() - SignedDuration::from_secs_f64(seconds_ago);
        Self { at, text: text.into(), fields: BTreeMap::new() }
    }

    /// With the fields that Fluent Bit adds.
    pub fn of(self, namespace: &str, pod: &str, container: &str) -> Self {
        self.with("kubernetes.namespace_name", namespace)
            .with("kubernetes.pod_name", pod)
            .with("kubernetes.container_name", container)
    }

    pub fn with(mut self, field: &str, value: &str) -> Self {
        self.fields.insert(field.into(), value.into());
        self
    }

    fn field(&self, name: &str) -> &str {
        self.fields.get(name).map_or("", String::as_str)
    }
}

type Test = Box<dyn Fn(&Line) -> bool + Send + Sync>;

fn has_word(text: &str, word: &str) -> bool {
    let is_inside = |each: char| each.is_alphanumeric() || each == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_inside) && !text[at + word.len()..].starts_with(is_inside))
}

/// For each combination of values, its lines.
fn grouped<'a>(lines: &[&'a Line], by: &[impl AsRef<str>]) -> BTreeMap<BTreeMap<String, String>, Vec<&'a Line>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for line in lines {
        let values = by.iter().map(|name| (name.as_ref().to_owned(), line.field(name.as_ref()).to_owned()));
        groups.entry(values.collect()).or_default().push(*line);
    }
    groups
}

fn oldest_first(mut lines: Vec<Line>) -> Vec<Line> {
    lines.sort_by_key(|line| line.at);
    lines
}
