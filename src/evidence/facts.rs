//! Everything one investigation has read so far.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{
    Alert, Application, Change, Commit, Coverage, Dashboard, Data, Kind, LogDigest, LogStream, Note, Object, ObjectRef,
    Output, Read, Runbook, Series,
};

/// Objects and logs are kept sorted, so nothing downstream depends on the order in which they arrived.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub objects: BTreeMap<ObjectRef, Arc<Object>>,
    pub logs: BTreeMap<LogStream, LogDigest>,
    pub metrics: Vec<Series>,
    pub alerts: Vec<Alert>,
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
    pub dashboards: Vec<Dashboard>,
    pub runbooks: Vec<Runbook>,
    pub commits: Vec<Commit>,
    pub applications: Vec<Application>,
    pub outputs: Vec<Output>,
    pub coverage: Vec<Coverage>,
    /// Reads that were made, or that no source offers.
    pub attempted: BTreeSet<Read>,
}

impl Facts {
    pub fn add(&mut self, data: Data) {
        match data {
            Data::Names(_) | Data::OwnTools(_) => {}
            Data::Objects(objects) => {
                for object in objects {
                    // A log store's copy never replaces what the cluster itself says.
                    if !object.is_inferred() || self.objects.get(&object.id).is_none_or(|known| known.is_inferred()) {
                        self.objects.insert(object.id.clone(), object);
                    }
                }
            }
            Data::Logs(digests) => {
                for digest in digests {
                    // Two sources may hold the same stream; the fuller copy wins.
                    let read = |digest: &LogDigest| digest.records - digest.unread;
                    if self.logs.get(&digest.stream).is_none_or(|known| read(known) < read(&digest)) {
                        self.logs.insert(digest.stream.clone(), digest);
                    }
                }
            }
            Data::Metrics(series) => self.metrics.extend(series),
            Data::Alerts(mut alerts) => {
                // The alert that started the investigation is here already.
                alerts.retain(|new| !self.alerts.iter().any(|old| old.name == new.name && old.labels == new.labels));
                self.alerts.extend(alerts);
            }
            Data::Changes(changes) => self.changes.extend(changes),
            Data::Notes(notes) => self.notes.extend(notes),
            Data::Dashboards(dashboards) => self.dashboards.extend(dashboards),
            Data::Runbooks(runbooks) => self.runbooks.extend(runbooks),
            Data::Commits(commits) => self.commits.extend(commits),
            Data::Applications(applications) => self.applications.extend(applications),
            Data::Outputs(outputs) => self.outputs.extend(outputs),
        }
    }

    /// Whether a kind was listed in full, so that an object missing from the facts does not exist.
    pub fn listed(&self, kind: &Kind, namespace: Option<&str>) -> bool {
        self.coverage.iter().any(|coverage| match &coverage.read {
            Read::Objects { kind: read, namespace: within, name: None } => {
                read == kind
                    && within.as_deref().is_none_or(|within| Some(within) == namespace)
                    && coverage.outcome.is_complete()
            }
            _ => false,
        })
    }
}
