//! How a workload gets to the cluster: its commits, and the application that syncs it from a repository.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Actor, FieldChange, Name, ObjectRef, Origin, Redacted};

/// What the cluster knows about where a workload's commits are.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommitSearch {
    pub workload: ObjectRef,
    pub namespace: Name,
    pub repository: RepositoryLead,
    /// The revision that runs now, if it may name a commit.
    pub running: Option<Name>,
    /// The revision before it, and when that was replaced, if that is recent.
    pub replaced: Option<(Name, Timestamp)>,
}

/// A source follows a lead only on its own host.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RepositoryLead {
    /// The workload's annotations. The operator's mapping comes before them.
    Annotations(Vec<(String, String)>),
    /// Where an application syncs it from.
    Manifests { url: String, path: Option<String>, branch: Option<String> },
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub origin: Arc<Origin>,
    pub workload: ObjectRef,
    pub id: Name,
    pub at: Timestamp,
    pub by: Option<Actor>,
    pub title: Redacted,
    pub edits: Vec<Edit>,
    pub release: Release,
    /// How its latest pipeline went, in the vendor's word.
    pub pipeline: Option<Name>,
}

/// One changed setting or line. Its parts come from a redacted diff.
#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub file: Redacted,
    pub change: FieldChange,
}

/// A commit's date is not when it began to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    Deployed(Option<Timestamp>),
    /// An earlier commit is what runs.
    Pending,
    Unknown,
}

impl Commit {
    pub fn short_id(&self) -> &str {
        short_revision(&self.id)
    }
}

/// A commit id as people write it. A tag or a chart's version stays whole.
pub fn short_revision(revision: &str) -> &str {
    revision.get(..8).filter(|_| revision.bytes().all(|byte| byte.is_ascii_hexdigit())).unwrap_or(revision)
}

/// A GitOps controller's record of objects that it keeps in step with a repository. Its texts are redacted.
#[derive(Clone, Debug)]
pub struct Application {
    pub origin: Arc<Origin>,
    pub controller: &'static str,
    pub name: String,
    pub repository: Option<String>,
    pub path: Option<String>,
    pub branch: Option<String>,
    /// In the controller's words.
    pub sync: String,
    pub health: String,
    pub is_automatic: bool,
    /// Why the last sync failed, or none can be tried.
    pub failure: Option<String>,
    /// Successful ones, newest first.
    pub syncs: Vec<SyncRecord>,
    pub owns: Vec<ObjectRef>,
}

#[derive(Clone, Debug)]
pub struct SyncRecord {
    pub at: Timestamp,
    pub revision: String,
    pub by: Option<Actor>,
}
