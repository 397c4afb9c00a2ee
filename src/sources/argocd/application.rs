//! Argo CD's Application, which is the same from its API as from the cluster's.

use jiff::Timestamp;
use serde::Deserialize;

use crate::evidence::{self, Actor, Kind, Object, ObjectRef, SyncRecord};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Application {
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    source: Option<Source>,
    sources: Vec<Source>,
    sync_policy: Policy,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    #[serde(rename = "repoURL")]
    repo_url: Option<String>,
    path: Option<String>,
    target_revision: Option<String>,
    chart: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Policy {
    automated: Option<Automated>,
}

#[derive(Deserialize)]
struct Automated {
    enabled: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    sync: State,
    health: State,
    operation_state: Operation,
    history: Vec<Sync>,
    resources: Vec<Resource>,
}

#[derive(Default, Deserialize)]
struct State {
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Operation {
    phase: String,
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Sync {
    revision: Option<String>,
    revisions: Vec<String>,
    deployed_at: Option<Timestamp>,
    initiated_by: Initiator,
}

#[derive(Default, Deserialize)]
struct Initiator {
    username: Option<String>,
}

#[derive(Deserialize)]
struct Resource {
    kind: Kind,
    namespace: Option<String>,
    name: String,
}

/// `None` if it owns nothing in the namespace.
pub fn read(object: &Object, namespace: &str) -> Option<evidence::Application> {
    let Application { spec, status } = object.parse()?;
    let here = status.resources.into_iter().filter(|each| each.namespace.as_deref() == Some(namespace));
    let owns: Vec<_> =
        here.map(|each| ObjectRef::new(&object.id.cluster, each.kind, Some(namespace), &each.name)).collect();
    // Beside a chart, the source that holds the values is the one that people commit to.
    let mut sources: Vec<_> = if spec.sources.is_empty() { spec.source.into_iter().collect() } else { spec.sources };
    let index = sources.iter().position(|source| source.chart.is_none()).unwrap_or(0);
    let source = sources.drain(..).nth(index).unwrap_or_default();
    let syncs = status.history.into_iter().filter_map(|sync| {
        let revision = sync.revisions.into_iter().nth(index).or(sync.revision)?;
        Some(SyncRecord { at: sync.deployed_at?, revision, by: sync.initiated_by.username.map(Actor::Account) })
    });
    let mut syncs: Vec<_> = syncs.collect();
    syncs.sort_by_key(|sync| std::cmp::Reverse(sync.at));
    let [sync, health] = [status.sync, status.health].map(|state| state.status.unwrap_or("Unknown".into()));
    // The last operation stays on record after the cluster has come back into step without one.
    let Operation { phase, message } = status.operation_state;
    let failed = (["Failed", "Error"].contains(&&*phase) && sync != "Synced").then_some(message);
    let error = object.conditions.iter().find(|condition| condition.kind.ends_with("Error"));
    (!owns.is_empty()).then(|| evidence::Application {
        origin: object.origin.clone(),
        controller: "Argo CD",
        name: object.id.name.clone(),
        repository: source.repo_url,
        path: source.path,
        branch: source.target_revision,
        is_automatic: spec.sync_policy.automated.is_some_and(|automated| automated.enabled != Some(false)),
        failure: failed.or(error.map(|condition| condition.message.clone())),
        sync,
        health,
        syncs,
        owns,
    })
}
