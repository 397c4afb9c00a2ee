//! A directory that `ask --record` wrote or that someone put together with kubectl, as one more source.

mod files;
mod layout;
mod logs;
mod objects;
mod record;

use std::collections::BTreeMap;

use anyhow::{anyhow, bail};
use async_trait::async_trait;
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;

pub use files::Files;
pub use record::{check_recordable, record, recorded_files, write_files};

use super::alertmanager::reply::firing;
use super::prometheus::reply::RangeReply;
use super::{Found, ReadContext, ReadError, Source};
use crate::evidence::{
    Alert, Cluster, Data, FailureKind, Kind, LogStream, Name, Origin, Read, Redactor, Series, Signal, Span, text,
};
use files::File;
use layout::{Header, Listing};
use logs::LogFile;
use objects::Objects;

const NAME: &str = "snapshot";
const LOGS_AT_ONCE: usize = 4;

pub struct Snapshot {
    pub cluster: Cluster,
    pub taken_at: Option<Timestamp>,
    objects: Objects,
    logs: Vec<LogFile>,
    metrics: BTreeMap<(Signal, Span), Found>,
    alerts: Option<Vec<Alert>>,
}

impl Snapshot {
    /// Everything but the logs is read now, so that a broken file is an error rather than a gap in an answer.
    pub fn load(Files(files): &Files, redactor: &Redactor) -> anyhow::Result<Self> {
        let header = files.iter().find(|file| file.path == layout::HEADER);
        let header = header.map(|file| file.parse(Header::parse)).transpose()?.unwrap_or_default();
        let cluster = header.cluster.unwrap_or_else(Cluster::unnamed);
        let mut snapshot = Self {
            objects: Objects::new(cluster.clone(), header.listed),
            cluster,
            taken_at: header.taken_at,
            logs: Vec::new(),
            metrics: BTreeMap::new(),
            alerts: None,
        };
        files.iter().try_for_each(|file| snapshot.add(file, redactor))?;
        for gone in header.files.iter().filter(|path| !files.iter().any(|file| file.path == **path)) {
            snapshot.objects.forget(gone);
        }
        if snapshot.taken_at.is_none() {
            snapshot.taken_at = snapshot.objects.iter().filter_map(|object| object.newest_timestamp()).max();
        }
        Ok(snapshot)
    }

    fn add(&mut self, file: &File, redactor: &Redactor) -> anyhow::Result<()> {
        let path = file.path.as_str();
        let origin = Origin::new(NAME, path);
        if path.starts_with("objects/") {
            self.objects.load(file, redactor)?;
        } else if path == layout::ALERTS {
            self.alerts = Some(firing(file.parse(|text| Ok(serde_json::from_str(text)?))?, &origin, redactor));
        } else if let Some(stream) = layout::log_stream(path) {
            self.logs.push(LogFile::new(stream, file.clone()));
        } else if let Some((signal, span)) = layout::all_metrics().find(|&(a, b)| layout::metrics_path(a, b) == path) {
            let found = file.parse(|text| {
                let reply: RangeReply = serde_json::from_str(text)?;
                let left_out = reply.warnings.first().cloned();
                let series =
                    reply.into_series(Some(signal), span, &origin, redactor).map_err(|error| anyhow!(error))?;
                Ok(Found { data: Data::Metrics(series), left_out })
            })?;
            self.metrics.insert((signal, span), found);
        } else if path.ends_with(".log") {
            bail!("{path} is misplaced: logs go in logs/NAMESPACE/POD/CONTAINER.log or host-logs/HOST/UNIT.log");
        } else if path.starts_with("metrics/") && path.ends_with(".json") {
            bail!("{path} names no signal; the signals are {}", Signal::ALL.map(Signal::name).join(", "));
        }
        Ok(())
    }

    fn logs_of<'a>(&'a self, read: &'a Read) -> impl Iterator<Item = &'a LogFile> {
        self.logs.iter().filter(move |log| match (read, &log.stream) {
            (
                Read::ContainerLogs { namespace, pod, container, previous, .. },
                LogStream::Container { namespace: in_namespace, pod: of_pod, container: name, previous: is_previous },
            ) => **pod == **of_pod && **container == **name && **namespace == **in_namespace && previous == is_previous,
            (Read::NamespaceLogs { namespace, .. }, LogStream::Container { namespace: name, .. }) => {
                **namespace == **name
            }
            (Read::HostLogs { host, .. }, LogStream::Host { host: name, .. }) => **host == **name,
            _ => false,
        })
    }

    async fn logs(&self, read: &Read, containing: Option<&str>, context: &ReadContext) -> Result<Found, ReadError> {
        let digests: Vec<_> = self.logs_of(read).map(|log| log.digest(containing, context)).collect();
        if digests.is_empty() {
            return Err(ReadError::new(FailureKind::NotRecorded, "some containers' logs are not in the snapshot"));
        }
        Ok(Data::Logs(futures::stream::iter(digests).buffered(LOGS_AT_ONCE).try_collect().await?).into())
    }

    fn metrics(&self, signal: Signal, span: Span, namespace: Option<&Name>) -> Option<Found> {
        let Found { data: Data::Metrics(series), left_out } = self.metrics.get(&(signal, span))? else { return None };
        let wanted = |series: &&Series| {
            signal.is_of_nodes() || namespace.is_none_or(|namespace| series.label("namespace") == Some(namespace))
        };
        Some(Found { data: Data::Metrics(series.iter().filter(wanted).cloned().collect()), left_out: left_out.clone() })
    }
}

#[async_trait]
impl Source for Snapshot {
    fn name(&self) -> &'static str {
        NAME
    }

    fn is_primary(&self) -> bool {
        true
    }

    /// What any cluster has is always offered, so that its absence shows as a gap. The rest is optional there too.
    fn offers(&self, read: &Read) -> bool {
        match read {
            Read::Names { .. } | Read::Objects { .. } | Read::ContainerLogs { .. } => true,
            Read::CustomObjects { .. } => self.objects.has_custom(),
            Read::NamespaceLogs { .. } | Read::HostLogs { .. } => self.logs_of(read).next().is_some(),
            Read::Metrics { signal, span, .. } => self.metrics.contains_key(&(*signal, *span)),
            Read::FiringAlerts => self.alerts.is_some(),
            _ => false,
        }
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        match read.clone() {
            Read::Names { kind: Kind::Namespace } => {
                self.objects.namespaces(self.logs.iter().filter_map(|log| match &log.stream {
                    LogStream::Container { namespace, .. } => Some(namespace.as_str()),
                    LogStream::Host { .. } => None,
                }))
            }
            Read::Names { kind } => self.objects.names(&kind),
            Read::Objects { kind, namespace, name } => {
                self.objects.select(Listing { kind: Some(kind), namespace, name })
            }
            Read::CustomObjects { namespace } => self.objects.select(Listing { kind: None, namespace, name: None }),
            Read::ContainerLogs { containing, .. }
            | Read::NamespaceLogs { containing, .. }
            | Read::HostLogs { containing, .. } => self.logs(read, containing.as_deref(), context).await,
            Read::Metrics { signal, namespace, span } => {
                self.metrics(signal, span, namespace.as_ref()).ok_or_else(|| ReadError::not_offered(read))
            }
            Read::FiringAlerts => Ok(Data::Alerts(self.alerts.clone().unwrap_or_default()).into()),
            _ => Err(ReadError::not_offered(read)),
        }
    }

    async fn check(&self, _context: &ReadContext) -> Result<String, ReadError> {
        Ok(format!(
            "{} and {}",
            text::count(self.objects.iter().count(), "object"),
            text::count(self.logs.len(), "log")
        ))
    }
}
