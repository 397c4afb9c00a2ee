//! What containers wrote: a whole namespace's at once, because calls are scarce.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::events::{Event, Events};
use super::logging::{Listed, Logging, Query, any, label_is, term};
use crate::evidence::logs::LogMiner;
use crate::evidence::{LogDigest, LogStream, Name, Origin, Window};
use crate::limits;
use crate::sources::log_store::trouble_regex;
use crate::sources::{ReadContext, ReadError};

const TEXT_FIELDS: [&str; 3] = ["textPayload", "jsonPayload.message", "jsonPayload.msg"];

pub struct Logs {
    pub origin: Arc<Origin>,
    /// Each one's lines are oldest first.
    pub streams: BTreeMap<Container, Vec<Line>>,
    pub left_out: Option<String>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Container {
    pub namespace: String,
    pub pod: String,
    pub name: String,
}

pub struct Line {
    pub at: Timestamp,
    pub text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    text_payload: Option<String>,
    json_payload: Option<Fields>,
    severity: Option<String>,
    #[serde(default)]
    log_name: String,
}

/// A program's own JSON line.
#[derive(Deserialize)]
struct Fields(Map<String, Value>);

impl Content {
    fn into_line(self) -> String {
        let Some(Fields(mut fields)) = self.json_payload else { return self.text_payload.unwrap_or_default() };
        // The agent moves a line's own severity out of it. Without one, stderr is ERROR whatever the line says.
        let default = if self.log_name.ends_with("stderr") { "ERROR" } else { "INFO" };
        if let Some(severity) = self.severity.filter(|severity| severity != default && severity != "DEFAULT") {
            fields.entry("severity").or_insert(severity.into());
        }
        match fields.get("message").and_then(Value::as_str).filter(|_| fields.len() == 1) {
            Some(message) => message.into(),
            None => Value::Object(fields).to_string(),
        }
    }
}

/// `events` is awaited only if there are too many lines, to find the pods that must not be crowded out.
pub async fn read(
    logging: Logging<'_>,
    namespace: Option<&Name>,
    containing: Option<&str>,
    window: Window,
    events: impl Future<Output = Option<Arc<Events>>>,
) -> Result<Logs, ReadError> {
    let list = |more: Vec<String>, most_pages| {
        let within = namespace.map(|namespace| label_is("namespace_name", namespace));
        // A bare string is sought in every field.
        let sought = containing.map(|text| term("", "", text));
        let terms = [term("resource.type", "=", "k8s_container")].into_iter().chain(within).chain(sought).chain(more);
        let (since, page_size) = (window.start, limits::GCP_PAGE_ENTRIES);
        logging.list::<Content>(Query { terms: terms.collect(), since, needed_since: since, page_size, most_pages })
    };
    let newest = list(Vec::new(), limits::GCP_PAGES).await?;
    let mut logs = Logs { origin: newest.origin.clone(), streams: BTreeMap::new(), left_out: newest.left_out("lines") };
    let cut_at =
        newest.entries.first().map(|oldest| oldest.timestamp).filter(|_| newest.is_cut && containing.is_none());
    if let Some(cut_at) = cut_at {
        let older = term("timestamp", "<", &cut_at.to_string());
        let troubled: Vec<_> = events.await.iter().flat_map(|events| troubled_pods(events, window)).collect();
        let stems = format!("(?i){}", trouble_regex());
        let alarming = TEXT_FIELDS.map(|field| term(field, "=~", &stems));
        let mut errors = vec![older.clone(), any(alarming)];
        errors.extend((!troubled.is_empty()).then(|| format!("NOT {}", any(troubled.clone()))));
        let of_troubled =
            async { if troubled.is_empty() { None } else { list(vec![older, any(troubled.clone())], 1).await.ok() } };
        let (errors, of_troubled) = tokio::join!(list(errors, 1), of_troubled);
        if let Some(left_out) = logs.left_out.as_mut().filter(|_| errors.is_ok()) {
            *left_out += ", and before that the newest errors and the lines of failing pods";
        }
        errors.into_iter().chain(of_troubled).for_each(|listed| logs.add(listed));
    }
    logs.add(newest);
    Ok(logs)
}

fn troubled_pods(events: &Events, window: Window) -> BTreeSet<String> {
    let is_trouble = |event: &&Event| event.is_warning && event.container().is_some() && event.last >= window.start;
    let newest = events.all.iter().rev().filter(is_trouble).take(limits::GCP_TROUBLED_PODS);
    newest.map(|event| label_is("pod_name", &event.about.name)).collect()
}

impl Logs {
    fn add(&mut self, listed: Listed<Content>) {
        for entry in listed.entries {
            let labels = entry.resource.labels;
            let container =
                Container { namespace: labels.namespace_name, pod: labels.pod_name, name: labels.container_name };
            self.streams
                .entry(container)
                .or_default()
                .push(Line { at: entry.timestamp, text: entry.content.into_line() });
        }
    }

    /// Logging keeps a container's runs in one stream. Those that ended before its last restart become the previous run.
    pub fn digests(
        &self,
        restarts: &BTreeMap<Container, Timestamp>,
        containing: Option<&str>,
        context: &ReadContext,
        is_wanted: impl Fn(&Container, bool) -> bool,
    ) -> Vec<LogDigest> {
        let mut digests = Vec::new();
        for (container, lines) in &self.streams {
            let restart = restarts.get(container);
            let runs = lines.split_at(lines.partition_point(|line| restart.is_some_and(|restart| line.at < *restart)));
            for (previous, lines) in [(true, runs.0), (false, runs.1)] {
                if lines.is_empty() || !is_wanted(container, previous) {
                    continue;
                }
                let Container { namespace, pod, name } = container.clone();
                let stream = LogStream::Container { namespace, pod, container: name, previous };
                let miner = LogMiner::new(self.origin.clone(), stream, context.redactor.clone()).containing(containing);
                let mut miner = if context.recording { miner.with_transcript() } else { miner };
                lines.iter().for_each(|line| miner.push(Some(line.at), &line.text));
                digests.push(miner.finish());
            }
        }
        digests
    }
}
