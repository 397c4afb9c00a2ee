//! What every source implements. Permissions, time limits, concurrency and coverage are not its concern.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;

use crate::evidence::object::Reader;
use crate::evidence::{Cluster, Data, FailureKind, Origin, Permitted, Read, Redacted, Redactor, Window};

#[async_trait]
pub trait Source: Send + Sync {
    /// Its key under `sources` in the config, and its name in coverage.
    fn name(&self) -> &'static str;

    /// The first answer waits for a primary source, and only briefly for any other.
    fn is_primary(&self) -> bool {
        false
    }

    /// Whether the answer is the same whoever asks and whatever their window, so that askers can share one read.
    fn is_same_for_all(&self, _read: &Read) -> bool {
        false
    }

    fn offers(&self, read: &Read) -> bool;

    /// Called only with reads that it offers.
    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError>;

    /// What its credentials may do that Inquest never needs, where the server can tell.
    async fn excess_rights(&self) -> Result<Vec<String>, ReadError> {
        Ok(Vec::new())
    }

    /// Makes a real read, and says in a few words what it saw.
    async fn check(&self, context: &ReadContext) -> Result<String, ReadError>;
}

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

impl ReadContext {
    pub fn new(cluster: Cluster, permitted: Permitted, window: Window, redactor: &Redactor) -> Self {
        Self { cluster, permitted, window, redactor: redactor.clone(), recording: false }
    }

    pub fn reader(&self, origin: Arc<Origin>) -> Reader {
        Reader::new(&self.cluster, origin, &self.redactor)
    }
}

#[derive(Clone, Debug)]
pub struct Found {
    pub data: Data,
    /// What exists, or may exist, beyond the data.
    pub left_out: Option<String>,
}

impl From<Data> for Found {
    fn from(data: Data) -> Self {
        Self { data, left_out: None }
    }
}

/// The detail is redacted and clipped before anyone sees it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct ReadError {
    pub kind: FailureKind,
    pub detail: String,
}

impl ReadError {
    pub fn new(kind: FailureKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into() }
    }

    pub fn rejected(detail: impl Into<String>) -> Self {
        Self::new(FailureKind::Rejected, detail)
    }

    pub fn not_offered(read: &Read) -> Self {
        Self::rejected(format!("this source has no {}", read.topic()))
    }
}

/// A label's name can be all that marks its value as a secret, so the two are redacted together.
pub fn redact_labels(labels: BTreeMap<String, String>, redactor: &Redactor) -> BTreeMap<String, Redacted> {
    let mut json: serde_json::Value = labels.into_iter().collect();
    redactor.redact_json(&mut json);
    let pairs = json.as_object().into_iter().flatten();
    pairs.map(|(name, value)| (name.clone(), redactor.redact(value.as_str().unwrap_or_default()))).collect()
}
