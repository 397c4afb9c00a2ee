//! Where a snapshot keeps each thing. Reading and recording both go by this.

use std::collections::BTreeSet;

use anyhow::ensure;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::evidence::{Cluster, Kind, LogStream, Name, Signal, Span};

pub const FORMAT: u32 = 1;
pub const HEADER: &str = "snapshot.json";
pub const ALERTS: &str = "alerts.json";
/// Anything else in the directory is not the snapshot's.
pub const PARTS: [&str; 6] = [HEADER, ALERTS, "objects", "logs", "host-logs", "metrics"];
/// Directories within directories, which also stops a loop of links.
pub const DEPTH: usize = 6;

#[derive(Default, Deserialize, Serialize)]
pub struct Header {
    pub format: Option<u32>,
    pub taken_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster: Option<Cluster>,
    /// What a recording read in full. Without it, a kind's file is taken to hold all of that kind.
    pub listed: Option<BTreeSet<Listing>>,
    /// The files that a recording wrote, which are the only ones that recording again may replace.
    #[serde(default)]
    pub files: BTreeSet<String>,
}

/// No kind means custom resources; no namespace, all namespaces; no name, all objects.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Listing {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<Name>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Name>,
}

impl Header {
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        // A later format may change every other field, so its number is read alone.
        #[derive(Deserialize)]
        struct Version {
            format: Option<u32>,
        }
        let format = serde_json::from_str::<Version>(text)?.format.unwrap_or(FORMAT);
        ensure!(format <= FORMAT, "it has format {format}, and this Inquest reads up to {FORMAT}: upgrade Inquest");
        Ok(serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))?)
    }
}

impl Listing {
    pub fn covers(&self, other: &Self) -> bool {
        let same_kind = self.kind == other.kind || (self.kind.is_none() && matches!(other.kind, Some(Kind::Other(_))));
        same_kind
            && (self.namespace.is_none() || self.namespace == other.namespace)
            && (self.name.is_none() || self.name == other.name)
    }
}

/// No kind means custom resources.
pub fn objects_path(kind: Option<&Kind>) -> String {
    let built_in = kind.filter(|kind| !matches!(kind, Kind::Other(_)));
    format!("objects/{}.json", built_in.map_or("others", Kind::plural))
}

pub fn log_path(stream: &LogStream) -> String {
    match stream {
        LogStream::Container { namespace, pod, container, previous } => {
            format!("logs/{namespace}/{pod}/{container}{}.log", if *previous { ".previous" } else { "" })
        }
        LogStream::Host { host, unit } => format!("host-logs/{host}/{unit}.log"),
    }
}

pub fn log_stream(path: &str) -> Option<LogStream> {
    match path.strip_suffix(".log")?.split('/').collect::<Vec<_>>()[..] {
        ["logs", namespace, pod, file] => {
            let (container, previous) = file.strip_suffix(".previous").map_or((file, false), |name| (name, true));
            let (namespace, pod, container) = (namespace.into(), pod.into(), container.into());
            Some(LogStream::Container { namespace, pod, container, previous })
        }
        ["host-logs", host, unit] => Some(LogStream::Host { host: host.into(), unit: unit.into() }),
        _ => None,
    }
}

pub fn metrics_path(signal: Signal, span: Span) -> String {
    format!("metrics/{}{}.json", signal.name(), if span == Span::PastWeek { ".past-week" } else { "" })
}

pub fn all_metrics() -> impl Iterator<Item = (Signal, Span)> {
    Signal::ALL.into_iter().flat_map(|signal| [(signal, Span::Window), (signal, Span::PastWeek)])
}
