//! Kubernetes events. The exporter logs an event again each time it recurs, so entries are folded back into one.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault};
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::logging::{Listed, Logging, Query, any, term};
use super::manifest::Manifest;
use crate::evidence::{Kind, Name, Origin, Window};
use crate::limits;
use crate::sources::ReadError;

/// The node's report of a kill by the kernel, which names no pod.
pub const OOM_KILL: &str = "OOMKilling";

pub struct Events {
    pub origin: Arc<Origin>,
    /// In order of when each was last seen.
    pub all: Vec<Event>,
    pub left_out: Option<String>,
}

pub struct Event {
    pub about: Involved,
    pub reason: String,
    pub message: String,
    pub is_warning: bool,
    pub count: u32,
    pub first: Timestamp,
    pub last: Timestamp,
    /// Those of its occurrences that have a known time, oldest first.
    pub times: Vec<Timestamp>,
    name: String,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Involved {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    uid: String,
    pub field_path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    /// The exporter's own notices have none.
    json_payload: Option<Logged>,
    severity: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Logged {
    metadata: Metadata,
    involved_object: Involved,
    reason: String,
    message: String,
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Logging stores every number as a double.
    count: Option<f64>,
    first_timestamp: Option<Timestamp>,
    last_timestamp: Option<Timestamp>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    name: String,
}

/// They reach further back than the window, because a fault's first event dates it.
pub async fn read(logging: Logging<'_>, namespace: Option<&Name>, window: Window) -> Result<Events, ReadError> {
    // Events about anything but a pod have no namespace among their resource's labels.
    let within = namespace.map(|namespace| {
        any([term("jsonPayload.involvedObject.namespace", "=", namespace), term("jsonPayload.reason", "=", OOM_KILL)])
    });
    let query = Query {
        terms: [r#"log_id("events")"#.into()].into_iter().chain(within).collect(),
        since: super::back(window, limits::CHANGE_WINDOW),
        needed_since: window.start,
        page_size: limits::GCP_PAGE_ENTRIES,
        most_pages: limits::GCP_PAGES,
    };
    Ok(fold(logging.list(query).await?))
}

fn fold(listed: Listed<Content>) -> Events {
    let left_out = listed.left_out("events");
    let mut events = BTreeMap::new();
    for entry in listed.entries {
        let Some(logged) = entry.content.json_payload.filter(|each| !each.involved_object.name.is_empty()) else {
            continue;
        };
        let last = logged.last_timestamp.unwrap_or(entry.timestamp);
        let first = logged.first_timestamp.unwrap_or(last);
        let key = (logged.involved_object.clone(), logged.reason.clone(), logged.message.clone());
        let hash = BuildHasherDefault::<fnv::FnvHasher>::default().hash_one(&key);
        let is_warning =
            logged.kind.or(entry.content.severity).is_some_and(|kind| kind.eq_ignore_ascii_case("warning"));
        let event = events.entry(key).or_insert_with(|| Event {
            name: format!("{}.{hash:x}", logged.involved_object.name),
            about: logged.involved_object,
            reason: logged.reason,
            message: logged.message,
            is_warning,
            count: 0,
            first,
            last,
            times: vec![first],
        });
        // Under its own name, it is the same object as the one that the Kubernetes API has.
        if !logged.metadata.name.is_empty() {
            event.name = logged.metadata.name;
        }
        event.times.extend(event.times.last().is_some_and(|known| *known < last).then_some(last));
        event.count = event.count.max(logged.count.unwrap_or(0.0) as u32).max(event.times.len() as u32);
        event.last = event.last.max(last);
    }
    let mut all: Vec<Event> = events.into_values().collect();
    all.sort_by_key(|event| event.last);
    Events { origin: listed.origin, all, left_out }
}

impl Event {
    pub fn container(&self) -> Option<&str> {
        self.about.field_path.split_once('{')?.1.strip_suffix('}')
    }

    pub fn manifest(&self) -> Manifest {
        let fields = json!({
            "involvedObject": self.about, "reason": self.reason, "message": self.message, "count": self.count,
            "type": if self.is_warning { "Warning" } else { "Normal" },
            "firstTimestamp": self.first, "lastTimestamp": self.last,
        });
        let namespace = if self.about.namespace.is_empty() { "default" } else { &self.about.namespace };
        Manifest::new(&Kind::Event, namespace, &self.name, fields)
    }
}
