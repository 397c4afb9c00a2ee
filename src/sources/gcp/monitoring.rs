//! Cloud Monitoring: open alerts, and metrics through its PromQL endpoint.

use std::collections::BTreeMap;
use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use serde::Deserialize;

use super::NAME;
use super::client::{Client, Page};
use super::locator::Locator;
use super::logging::Target;
use crate::evidence::{Alert, Data, Origin, Signal};
use crate::google::{LABELS, usual_label};
use crate::limits;
use crate::sources::http::escape::promql_string;
use crate::sources::prometheus::pin::pinned_by;
use crate::sources::prometheus::promql::{Endpoint, Range};
use crate::sources::prometheus::reply::RangeReply;
use crate::sources::prometheus::signals::recipes;
use crate::sources::{Found, ReadContext, ReadError, redact_labels};

#[derive(Clone)]
pub struct Monitoring {
    pub client: Arc<Client>,
    pub locator: Arc<Locator>,
}

/// An incident. Policies are only configuration, and are never read.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Incident {
    state: String,
    #[serde(alias = "open_time")]
    open_time: Option<Timestamp>,
    #[serde(alias = "summary_text")]
    summary_text: Option<String>,
    resource: Labelled,
    metric: Labelled,
    policy: Policy,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labelled {
    labels: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Policy {
    #[serde(alias = "display_name")]
    display_name: String,
    severity: Option<String>,
}

impl Monitoring {
    pub async fn alerts(&self, context: &ReadContext) -> Result<Found, ReadError> {
        let (target, http) = (self.locator.target(context.window.end).await?, &self.client.http);
        let origin = Origin::new(NAME, format!("GET /v3/projects/{}/alerts?filter=state=open", target.project));
        let (mut alerts, mut token) = (Vec::new(), None);
        for _ in 0..limits::FIRING_ALERTS / limits::GCP_PAGE_ENTRIES {
            let request = http.get(&["v3", "projects", &target.project, "alerts"]).query(&[("filter", "state=open")]);
            let request = request.query(&[("pageSize", limits::GCP_PAGE_ENTRIES)]).query(&[("pageToken", token)]);
            let page: Page<Incident> = self.client.page(request).await?;
            token = page.next();
            alerts.extend(page.items.into_iter().filter_map(|incident| incident.alert(&target, &origin, context)));
            if token.is_none() {
                break;
            }
        }
        let left_out = token.map(|_| format!("only the newest {} open alerts were read", limits::FIRING_ALERTS));
        Ok(Found { data: Data::Alerts(alerts), left_out })
    }
}

impl Incident {
    /// `None` if it is closed, or of another cluster.
    fn alert(self, target: &Target, origin: &Arc<Origin>, context: &ReadContext) -> Option<Alert> {
        let ours = usual_label;
        let labels = self.metric.labels.into_iter().chain(self.resource.labels);
        let mut labels: BTreeMap<_, _> = labels.map(|(name, value)| (ours(name), value)).collect();
        let differs =
            |label: &str, own: Option<&str>| labels.get(label).zip(own).is_some_and(|(theirs, own)| theirs != own);
        let is_elsewhere = differs("cluster", Some(&target.cluster))
            || labels.contains_key("cluster") && differs("location", target.location.as_deref());
        if is_elsewhere || !self.state.eq_ignore_ascii_case("open") {
            return None;
        }
        labels.extend(self.policy.severity.map(|severity| ("severity".into(), severity.to_lowercase())));
        let annotations = self.summary_text.map(|summary| ("summary".into(), summary)).into_iter().collect();
        Some(Alert {
            origin: origin.clone(),
            name: context.redactor.redact(&self.policy.display_name),
            labels: redact_labels(labels, &context.redactor),
            annotations: redact_labels(annotations, &context.redactor),
            started_at: self.open_time,
        })
    }
}

#[async_trait]
impl Endpoint for Monitoring {
    async fn query_range(&self, query: &str, range: Range) -> Result<RangeReply, ReadError> {
        let (target, http) = (self.locator.target(Timestamp::now()).await?, &self.client.http);
        let path = ["v1", "projects", &target.project, "location", "global", "prometheus", "api", "v1", "query_range"];
        let [start, end, step] = [range.start, range.end, range.step].map(|seconds| seconds.to_string());
        let form = [("query", in_cluster(query, &target)), ("start", start), ("end", end), ("step", step)];
        self.client.json(http.post(&path).form(&form)).await
    }
}

/// The endpoint spans every cluster of the project. Metrics of other Google services belong to none.
fn in_cluster(query: &str, target: &Target) -> String {
    let location = target.location.as_ref().map(|location| format!("location=\"{}\",", promql_string(location)));
    let [scraped, of_gke] = ["cluster", "cluster_name"].map(|label| {
        format!("{}{label}=\"{}\"", location.as_deref().unwrap_or_default(), promql_string(&target.cluster))
    });
    pinned_by(query, |selector| match metric_name(selector) {
        name if name.starts_with("kubernetes_io:") || name.starts_with("kubernetes.io/") => Some(&of_gke),
        name => (!name.contains("googleapis")).then_some(&scraped),
    })
}

/// The name before the braces, or else the one that opens them. A label's value says nothing about whose metric it is.
fn metric_name(selector: &str) -> &str {
    let (name, matchers) = selector.split_once('{').unwrap_or((selector, ""));
    let quoted =
        matchers.trim_start().trim_start_matches("__name__=").strip_prefix('"').and_then(|rest| rest.split('"').next());
    Some(name.trim()).filter(|name| !name.is_empty()).or(quoted).unwrap_or_default()
}

/// GKE's own metrics are on by default, and cAdvisor's may not be.
pub fn queries() -> BTreeMap<Signal, String> {
    let series = |metric, matcher| {
        format!(
            r#"kubernetes_io:container_{metric}{{monitored_resource="k8s_container",namespace_name=~"$namespace"{matcher}}}"#
        )
    };
    let own = [
        (Signal::Cpu, format!("rate({}[$rate])", series("cpu_core_usage_time", ""))),
        (Signal::Memory, series("memory_used_bytes", r#",memory_type="non-evictable""#)),
    ];
    let rename =
        |query, (theirs, ours): &(&str, &str)| format!(r#"label_replace({query}, "{ours}", "$1", "{theirs}", "(.+)")"#);
    let either = |(signal, query): (Signal, String)| {
        let own = format!("max by (namespace, pod, container) ({})", LABELS.iter().take(3).fold(query, rename));
        (
            signal,
            recipes(signal).into_iter().map(|recipe| recipe.template).chain([own]).collect::<Vec<_>>().join(" or "),
        )
    };
    own.into_iter().map(either).collect()
}
