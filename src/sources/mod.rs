//! One folder a vendor, each offering some of the capabilities in [`Read`].
//!
//! To add a source, implement [`Source`] in a new module and add it to the list in `registry.rs`.

mod alertmanager;
mod appdynamics;
mod argocd;
mod clusters;
mod confluence;
mod elasticsearch;
mod flight;
mod forge;
mod gcp;
mod github;
mod gitlab;
mod grafana;
mod guarded;
mod http;
mod kubernetes;
mod log_store;
mod loki;
mod own;
mod permission;
mod prometheus;
mod reachability;
mod registry;
mod remembered;
mod snapshot;
mod source;
mod splunk;
mod sweep;
mod victorialogs;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use jiff::Timestamp;

pub use guarded::{Check, Reading};
pub(crate) use permission::is_off;
pub(crate) use registry::Settings;
pub use snapshot::record;
pub(crate) use snapshot::{check_recordable, recorded_files, write_files};
pub use source::{Found, ReadContext, ReadError, Source};
pub use sweep::Sweep;

use crate::env::Env;
use crate::evidence::{Cluster, Facts, Permitted, Read, Redactor, Window};
use crate::limits;
use guarded::Guarded;
use snapshot::{Files, Snapshot};
pub(crate) use source::redact_labels;

/// Every configured source. Cheap to clone.
#[derive(Clone)]
pub struct Sources {
    all: Arc<[Arc<Guarded>]>,
    /// A snapshot's "now".
    taken_at: Option<Timestamp>,
}

impl Sources {
    /// Each source belongs to a cluster. The first one's is the default.
    pub fn new(sources: Vec<(Cluster, Box<dyn Source>)>, time_limit: Duration) -> Self {
        let guard = |(cluster, source)| Arc::new(Guarded::new(cluster, source, time_limit));
        Self { all: sources.into_iter().map(guard).collect(), taken_at: None }
    }

    /// Checks the settings and builds the clients, but reads nothing yet.
    pub async fn live(settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        Ok(Self::new(registry::configured(settings, env).await?, settings.time_limit()))
    }

    pub fn snapshot(directory: &Path, redactor: &Redactor) -> anyhow::Result<Self> {
        let files = Files::on_disk(directory)?;
        let place = directory.display();
        anyhow::ensure!(!files.0.is_empty(), "{place} is not a snapshot: it has no snapshot.json, objects/ or logs/");
        Self::replaying(&files, redactor)
    }

    /// A snapshot that is built into the binary.
    pub fn embedded(directory: &'static include_dir::Dir<'static>, redactor: &Redactor) -> anyhow::Result<Self> {
        Self::replaying(&Files::embedded(directory), redactor)
    }

    fn replaying(files: &Files, redactor: &Redactor) -> anyhow::Result<Self> {
        let snapshot = Snapshot::load(files, redactor)?;
        let (cluster, taken_at) = (snapshot.cluster.clone(), snapshot.taken_at);
        Ok(Self { taken_at, ..Self::new(vec![(cluster, Box::new(snapshot))], limits::SNAPSHOT_READ_TIMEOUT) })
    }

    /// The cluster that is meant when none is named.
    pub fn default_cluster(&self) -> Cluster {
        self.all.first().map_or_else(Cluster::unnamed, |guarded| guarded.cluster.clone())
    }

    /// The default one first.
    pub fn clusters(&self) -> Vec<Cluster> {
        let mut clusters: Vec<_> = self.all.iter().map(|guarded| guarded.cluster.clone()).collect();
        clusters.dedup();
        clusters
    }

    /// The clock, or the time a snapshot was taken.
    pub fn now(&self) -> Timestamp {
        self.taken_at.unwrap_or_else(Timestamp::now)
    }

    /// For reads that no question lies behind: all of the default cluster, in the default window.
    pub fn default_context(&self, redactor: &Redactor) -> ReadContext {
        let end = self.now();
        let window = Window { start: end - limits::DEFAULT_WINDOW, end };
        ReadContext::new(self.default_cluster(), Permitted::Everything, window, redactor)
    }

    /// Whether any source of that cluster has the capability.
    pub fn offers(&self, cluster: &Cluster, read: &Read) -> bool {
        self.offering(cluster, read).next().is_some()
    }

    /// Asks every source that offers the read, within the permitted scope and the time limit.
    pub async fn read(&self, read: &Read, context: &ReadContext) -> Vec<Reading> {
        let reads: Vec<_> = self.offering(&context.cluster, read).map(|guarded| guarded.read(read, context)).collect();
        join_all(reads).await
    }

    /// Makes the reads that have not been attempted side by side, and adds what they found and how they went to the
    /// facts.
    pub async fn sweep(&self, reads: Vec<Read>, context: &ReadContext, facts: &mut Facts) {
        let mut sweep = Sweep::new(self, context);
        sweep.launch(reads, facts);
        sweep.wait_for_all(facts, std::future::pending()).await;
    }

    /// Tries every source of every cluster with a real read.
    pub async fn check(&self, context: &ReadContext) -> Vec<Check> {
        join_all(self.all.iter().map(|guarded| guarded.check(context))).await
    }

    fn offering<'a>(&'a self, cluster: &Cluster, read: &Read) -> impl Iterator<Item = &'a Arc<Guarded>> {
        self.all.iter().filter(move |guarded| guarded.cluster == *cluster && guarded.source.offers(read))
    }
}
