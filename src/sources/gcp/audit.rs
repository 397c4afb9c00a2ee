//! The writes that took effect, from the Admin Activity audit log.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::logging::{Entry, Listed, Logging, Query, term};
use super::manifest::Manifest;
use crate::evidence::{Kind, Name, Origin, Window};
use crate::limits;
use crate::sources::ReadError;

const AUDITED: [Kind; 13] = [
    Kind::Deployment,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::CronJob,
    Kind::Job,
    Kind::Service,
    Kind::ConfigMap,
    Kind::Secret,
    Kind::Ingress,
    Kind::NetworkPolicy,
    Kind::ResourceQuota,
    Kind::PersistentVolumeClaim,
    Kind::HorizontalPodAutoscaler,
];
/// Other `system:` accounts count: in-cluster delivery tools are among them.
const CONTROLLERS: &str = "^system:(serviceaccount:kube-system:|kube-|addon-manager|apiserver)";
const PRINCIPAL: &str = "protoPayload.authenticationInfo.principalEmail";
const METHOD: &str = "protoPayload.methodName";
const DRY_RUN: &str = "command.gke.io/dryRun";

pub struct Audit {
    pub origin: Arc<Origin>,
    /// By kind, namespace and name; oldest first.
    pub writes: BTreeMap<(Kind, String, String), Vec<Write>>,
    pub left_out: Option<String>,
}

pub struct Write {
    pub at: Timestamp,
    pub verb: Verb,
    pub by: Option<String>,
    /// The whole object afterwards, where the log has it.
    pub body: Option<Manifest>,
    /// What was sent, which may be only a patch.
    pub request: Manifest,
    pub replicas: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Create,
    Edit,
    Scale,
    Delete,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Content {
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    proto_payload: Payload,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Payload {
    method_name: String,
    resource_name: String,
    authentication_info: Authentication,
    status: Status,
    request: Manifest,
    response: Manifest,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Authentication {
    principal_email: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    code: i32,
}

/// They reach further back than changes are sought, because the write before a change holds the old values.
pub async fn read(logging: Logging<'_>, namespace: Option<&Name>, window: Window) -> Result<Audit, ReadError> {
    let resources = AUDITED.iter().map(Kind::plural).collect::<Vec<_>>().join("|");
    let methods = format!("^io[.]k8s[.].*[.]({resources})([.]scale)?[.](create|update|patch|delete)$");
    // Some programs renew a lock in a ConfigMap every few seconds.
    let locks = [term(METHOD, "=", "io.k8s.core.v1.configmaps.update"), term(PRINCIPAL, ":", "system:")].join(" AND ");
    let terms = [
        r#"log_id("cloudaudit.googleapis.com/activity")"#.into(),
        term("resource.type", "=", "k8s_cluster"),
        term(METHOD, "=~", &methods),
        format!("NOT {}", term(PRINCIPAL, "=~", CONTROLLERS)),
        format!("NOT ({locks})"),
    ];
    let within = namespace.map(|name| term("protoPayload.resourceName", ":", &format!("/namespaces/{name}/")));
    let query = Query {
        terms: terms.into_iter().chain(within).collect(),
        since: super::back(window, limits::GCP_AUDIT_WINDOW),
        needed_since: super::back(window, limits::CHANGE_WINDOW),
        page_size: limits::GCP_AUDIT_PAGE_ENTRIES,
        most_pages: limits::GCP_PAGES,
    };
    let listed: Listed<Content> = logging.list(query).await?;
    let mut audit = Audit { left_out: listed.left_out("changes"), origin: listed.origin, writes: BTreeMap::new() };
    for (object, write) in listed.entries.into_iter().filter_map(write) {
        audit.writes.entry(object).or_default().push(write);
    }
    Ok(audit)
}

fn write(entry: Entry<Content>) -> Option<((Kind, String, String), Write)> {
    let Content { labels, proto_payload: payload } = entry.content;
    if payload.status.code != 0 || labels.get(DRY_RUN).is_some_and(|value| value != "false") {
        return None;
    }
    let mut path = payload.resource_name.split_once("/namespaces/")?.1.split('/');
    let (namespace, kind) = (path.next()?, Kind::from_typed(path.next()?));
    let name = path.next().or(payload.response.get("/metadata/name").as_str())?;
    let (resource, verb) = payload.method_name.rsplit_once('.')?;
    // Helm keeps a Secret for each release, beside the objects that it changes.
    if !AUDITED.contains(&kind) || resource.ends_with(".status") || name.starts_with("sh.helm.release.") {
        return None;
    }
    let is_whole = |manifest: &&Manifest| kind != Kind::Secret && manifest.get("/spec").is_object();
    let whole = [&payload.response].into_iter().chain((verb != "patch").then_some(&payload.request)).find(is_whole);
    let verb = match verb {
        "create" => Verb::Create,
        "delete" => Verb::Delete,
        "update" | "patch" if resource.ends_with(".scale") => Verb::Scale,
        "update" | "patch" => Verb::Edit,
        _ => return None,
    };
    let replicas = whole.unwrap_or(&payload.request).get("/spec/replicas").as_f64().map(|replicas| replicas as u32);
    // A Scale object leaves out a count of zero.
    let replicas = replicas.or((verb == Verb::Scale && whole.is_some()).then_some(0));
    let body = whole.filter(|_| matches!(verb, Verb::Create | Verb::Edit)).cloned();
    let (object, by) = ((kind, namespace.into(), name.into()), payload.authentication_info.principal_email);
    Some((object, Write { at: entry.timestamp, verb, by, body, request: payload.request, replicas }))
}
