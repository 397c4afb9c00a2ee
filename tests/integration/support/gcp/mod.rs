//! Cloud Logging and Cloud Monitoring. They evaluate filters, page, and leave empty lists out, as the real ones do.

mod filter;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use jiff::{SignedDuration, Timestamp};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::{Value, json};

use super::google::PROJECT;
use filter::Filter;

pub const CLUSTER: &str = "prod";
pub const LOCATION: &str = "europe-west1";

#[derive(Clone, Default)]
pub struct FakeGcp(Arc<Mutex<Contents>>);

#[derive(Default)]
pub struct Contents {
    entries: Vec<Value>,
    pub alerts: Vec<Value>,
    /// Each search starts with so many pages that have a token and no entries.
    pub unfinished_pages: usize,
    pub filters: Vec<String>,
    pub promql: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ListEntries {
    resource_names: Vec<String>,
    filter: String,
    order_by: Option<String>,
    page_size: Option<usize>,
    page_token: Option<String>,
}

type Reply = Result<Json<Value>, (StatusCode, Json<Value>)>;

impl FakeGcp {
    pub fn with(self, entries: impl IntoIterator<Item = Value>) -> Self {
        let mut contents = self.contents();
        contents.entries.extend(entries);
        contents.entries.sort_by_cached_key(|entry| entry["timestamp"].as_str().unwrap().parse::<Timestamp>().unwrap());
        drop(contents);
        self
    }

    pub fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }

    pub fn router(&self) -> Router {
        let policies = json!({"alertPolicies": [{"displayName": "High CPU", "enabled": true, "severity": "CRITICAL"}]});
        Router::new()
            .route("/v2/entries:list", post(entries))
            .route(&format!("/v3/projects/{PROJECT}/alerts"), get(alerts))
            .route(&format!("/v3/projects/{PROJECT}/alertPolicies"), get(async move || Json(policies)))
            .route(&format!("/v1/projects/{PROJECT}/location/global/prometheus/api/v1/query_range"), post(promql))
            .with_state(self.clone())
    }
}

fn refuse(status: StatusCode, message: &str) -> (StatusCode, Json<Value>) {
    (status, Json(json!({"error": {"code": status.as_u16(), "message": message}})))
}

async fn entries(State(fake): State<FakeGcp>, Json(request): Json<ListEntries>) -> Reply {
    let mut contents = fake.contents();
    contents.filters.push(request.filter.clone());
    if request.resource_names != [format!("projects/{PROJECT}")] {
        return Err(refuse(StatusCode::FORBIDDEN, "Permission denied for all log views"));
    } else if contents.filters.len() > 60 {
        return Err(refuse(StatusCode::TOO_MANY_REQUESTS, "Quota exceeded for quota metric 'Read requests'"));
    }
    let filter = Filter::parse(&request.filter).ok_or_else(|| refuse(StatusCode::BAD_REQUEST, "Unparseable filter"))?;
    let mut found: Vec<_> = contents.entries.iter().filter(|entry| filter.admits(entry)).collect();
    if request.order_by.as_deref() == Some("timestamp desc") {
        found.reverse();
    }
    let number = request.page_token.map_or(0, |token| token.parse().unwrap());
    let size = request.page_size.unwrap_or(50).min(1_000);
    let mut reply = json!({});
    let page = usize::checked_sub(number, contents.unfinished_pages);
    if let Some(entries) = page.and_then(|page| found.chunks(size).nth(page)) {
        reply["entries"] = json!(entries);
    }
    if page.is_none_or(|page| (page + 1) * size < found.len()) {
        reply["nextPageToken"] = (number + 1).to_string().into();
    }
    Ok(Json(reply))
}

async fn alerts(State(fake): State<FakeGcp>, Query(query): Query<HashMap<String, String>>) -> Reply {
    let mut alerts = fake.contents().alerts.clone();
    match query.get("filter").map(String::as_str) {
        Some("state=open") => alerts.retain(|alert| alert["state"] == "OPEN"),
        Some(_) => return Err(refuse(StatusCode::BAD_REQUEST, "Invalid filter")),
        None => {}
    }
    Ok(Json(if alerts.is_empty() { json!({}) } else { json!({"alerts": alerts}) }))
}

async fn promql(State(fake): State<FakeGcp>, Form(form): Form<HashMap<String, String>>) -> Json<Value> {
    fake.contents().promql.push(form["query"].clone());
    Json(json!({"status": "success", "data": {"resultType": "matrix", "result": []}}))
}

/// Recorded entries, one a line, with every time moved so that the last line's is now.
pub fn replayed(recorded: &str) -> Vec<Value> {
    let parse = |text: &str| text.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    let end: Timestamp = parse(recorded).last().unwrap()["timestamp"].as_str().unwrap().parse().unwrap();
    let shift = SignedDuration::from_secs(Timestamp::now().duration_since(end).as_secs() - 1);
    let time = Regex::new(r"\d{4}-\d\d-\d\dT[\d:.]+Z").unwrap();
    parse(&time.replace_all(recorded, |time: &Captures| (time[0].parse::<Timestamp>().unwrap() + shift).to_string()))
}

fn entry(seconds_ago: i64, log: &str, kind: &str) -> Value {
    json!({
        "timestamp": Timestamp::now() - SignedDuration::from_secs(seconds_ago),
        "logName": format!("projects/{PROJECT}/logs/{log}"),
        "resource": {"type": kind, "labels": {"project_id": PROJECT, "cluster_name": CLUSTER, "location": LOCATION}},
    })
}

/// Of the container `app`, in the namespace `shop`.
pub fn line(seconds_ago: i64, pod: &str, text: &str) -> Value {
    let mut entry = entry(seconds_ago, "stderr", "k8s_container");
    for (label, value) in [("namespace_name", "shop"), ("pod_name", pod), ("container_name", "app")] {
        entry["resource"]["labels"][label] = value.into();
    }
    (entry["severity"], entry["textPayload"]) = ("ERROR".into(), text.into());
    entry
}

/// `about` is "Kind/name", in the namespace `shop`. Its count and times are stripped, as the exporter may do.
pub fn event(seconds_ago: i64, about: &str, reason: &str, message: &str) -> Value {
    let (kind, name) = about.split_once('/').unwrap();
    let mut involved = json!({"kind": kind, "name": name, "namespace": if kind == "Node" { "" } else { "shop" }});
    if kind == "Pod" && !reason.contains("Schedul") {
        involved["fieldPath"] = "spec.containers{app}".into();
    }
    let is_warning = ["Failed", "BackOff", "Unhealthy", "OOM"].iter().any(|start| reason.starts_with(start));
    let mut entry = entry(seconds_ago, "events", if kind == "Pod" { "k8s_pod" } else { "k8s_cluster" });
    entry["severity"] = if is_warning { "WARNING" } else { "INFO" }.into();
    entry["jsonPayload"] = json!({"involvedObject": involved, "reason": reason, "message": message});
    entry
}

/// A write to the Deployment `web` in `shop`. `more` adds to the payload.
pub fn write(seconds_ago: i64, method: &str, by: &str, mut more: Value) -> Value {
    let part = method.split_once('.').map_or(String::new(), |(part, _)| format!("/{part}"));
    more["methodName"] = format!("io.k8s.apps.v1.deployments.{method}").into();
    more["resourceName"] = format!("apps/v1/namespaces/shop/deployments/web{part}").into();
    more["authenticationInfo"] = json!({"principalEmail": by});
    let mut entry = entry(seconds_ago, "cloudaudit.googleapis.com%2Factivity", "k8s_cluster");
    entry["protoPayload"] = more;
    entry
}
