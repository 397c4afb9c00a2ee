//! One folder a vendor, each offering some of the capabilities in [`Read`].

mod record;

pub use record::record;

use jiff::Timestamp;
use serde::Deserialize;

use crate::env::Env;
use crate::evidence::{Cluster, Coverage, Data, Facts, Permitted, Read, Redactor, Window};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

/// What every read of one investigation carries.
#[derive(Clone, Debug)]
pub struct ReadContext {
    pub cluster: Cluster,
    pub permitted: Permitted,
    pub window: Window,
    pub redactor: Redactor,
    /// Logs keep their transcripts, for a recording.
    pub recording: bool,
}

/// One source's answer to one read. A failed read has no data.
#[derive(Clone, Debug)]
pub struct Reading {
    pub coverage: Coverage,
    pub data: Option<Data>,
}

/// Every configured source. Cheap to clone.
#[derive(Clone)]
pub struct Sources {}

impl Sources {
    pub async fn live(_settings: &Settings, _env: &Env) -> anyhow::Result<Self> {
        Ok(Self {})
    }

    pub fn snapshot(_directory: &std::path::Path, _redactor: &Redactor) -> anyhow::Result<Self> {
        Ok(Self {})
    }

    /// The cluster that is meant when none is named.
    pub fn default_cluster(&self) -> Cluster {
        Cluster::unnamed()
    }

    /// The clock, or the time a snapshot was taken.
    pub fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    /// Whether any source of that cluster has the capability.
    pub fn offers(&self, _cluster: &Cluster, _read: &Read) -> bool {
        false
    }

    /// Asks every source that offers the read, within the permitted scope and the time limit.
    pub async fn read(&self, _read: &Read, _context: &ReadContext) -> Vec<Reading> {
        Vec::new()
    }

    /// Makes the reads side by side, and adds what they found and how they went to the facts.
    pub async fn sweep(&self, reads: Vec<Read>, _context: &ReadContext, facts: &mut Facts) {
        facts.attempted.extend(reads);
    }
}
