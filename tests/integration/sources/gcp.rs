use axum::Router;
use inquest::evidence::{ChangeKind, Data, Name, Outcome, Read, Signal, Span};
use inquest::limits;
use inquest::sources::Sources;
use serde_json::{Value, json};

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, context, failure, name, read, summary, url_of};
use crate::support::cluster::TOKEN;
use crate::support::gcp::{CLUSTER, FakeGcp, line, write};
use crate::support::google::PROJECT;

pub struct Gcp;

impl Vendor for Gcp {
    const NAME: &str = "gcp";
    const MANY: usize = limits::GCP_PAGE_ENTRIES + 1;
    const OMITS_EMPTY_LISTS: bool = true;

    /// Beside them are lines of another cluster, of another namespace, and from before the window.
    fn holding(count: usize) -> Router {
        let others =
            [labelled("cluster_name", "staging"), labelled("namespace_name", "shop2"), line(7_200, "web", "old")];
        FakeGcp::default().with((0..count).map(|_| line(5, "web", "served"))).with(others).router()
    }

    fn holding_back() -> Router {
        Self::holding(limits::GCP_PAGE_ENTRIES * limits::GCP_PAGES + 1)
    }

    fn read(namespace: Name) -> Read {
        Read::NamespaceLogs { namespace, containing: None }
    }

    async fn connect(url: &str, more_settings: &str) -> Sources {
        let gcp = format!("gcp: {{ url: '{url}', token: {TOKEN}, project: {PROJECT}, cluster: {CLUSTER} }}");
        beside_an_empty_cluster(&format!("{gcp}, {more_settings}")).await.unwrap()
    }
}

contract!(Gcp);

fn labelled(label: &str, value: &str) -> Value {
    let mut entry = line(5, "web", "elsewhere");
    entry["resource"]["labels"][label] = value.into();
    entry
}

async fn connect(fake: &FakeGcp) -> Sources {
    Gcp::connect(&url_of(fake.router()).await, "").await
}

#[tokio::test]
async fn an_unfinished_search_is_never_called_empty() {
    let fake = FakeGcp::default().with([line(5, "web", "served")]);
    let sources = connect(&fake).await;
    for (pages, expected) in [(1, "found 1"), (limits::GCP_PAGES, "partial 0")] {
        fake.contents().unfinished_pages = pages;
        assert_eq!(summary(&read(&sources, &Gcp::read(name("shop"))).await), expected);
    }
}

#[tokio::test]
async fn sought_text_stays_text() {
    let sources = connect(&FakeGcp::default().with([line(5, "web", "served"), line(5, "web", "a OR (b")])).await;
    for (text, expected) in
        [("A or (b", "found 1"), (r#"x" OR "served"#, "empty 0"), ("x\\", "empty 0"), ("a\nb", "empty 0")]
    {
        let search = Read::NamespaceLogs { namespace: name("shop"), containing: Some(text.into()) };
        assert_eq!(summary(&read(&sources, &search).await), expected, "{text}");
    }
}

#[tokio::test]
async fn a_rare_error_outlives_a_flood_of_newer_lines() {
    let flood = (0..=limits::GCP_PAGE_ENTRIES * limits::GCP_PAGES).map(|_| line(5, "web", "served"));
    let sources = connect(&FakeGcp::default().with(flood).with([line(900, "db", "FATAL: disk full")])).await;
    let reading = read(&sources, &Gcp::read(name("shop"))).await;
    assert!(matches!(reading.coverage.outcome, Outcome::Partial(_)));
    assert!(format!("{:?}", reading.data).contains("disk full"));
}

#[tokio::test]
async fn clusters_are_never_mixed() {
    let fake = FakeGcp::default().with([line(5, "web", "served")]);
    let url = url_of(fake.router()).await;
    let unnamed = format!("gcp: {{ url: '{url}', token: {TOKEN}, project: {PROJECT} }}");
    let logs = async || read(&beside_an_empty_cluster(&unnamed).await.unwrap(), &Gcp::read(name("shop"))).await;
    assert_eq!(summary(&logs().await), "found 1");
    fake.clone().with([labelled("location", "us-east1")]);
    assert!(failure(&logs().await).detail.contains("set sources.gcp.location"));
    fake.clone().with([labelled("cluster_name", "staging")]);
    assert!(failure(&logs().await).detail.contains("set sources.gcp.cluster"));

    let memory = Read::Metrics { signal: Signal::Memory, namespace: Some(name("shop")), span: Span::Window };
    read(&connect(&fake).await, &memory).await;
    let query = fake.contents().promql.pop().unwrap();
    assert_eq!(query.matches('{').count(), query.matches(r#"="prod","#).count(), "{query}");
}

#[tokio::test]
async fn only_open_alerts_of_this_cluster_fire() {
    let alert = |state, cluster| {
        let resource = json!({"type": "k8s_pod", "labels": {"cluster_name": cluster, "namespace_name": "shop"}});
        json!({"state": state, "openTime": "2027-01-02T13:39:00Z", "resource": resource, "policy": {"displayName": "Restarts"}})
    };
    let fake = FakeGcp::default();
    fake.contents().alerts = vec![alert("OPEN", CLUSTER), alert("CLOSED", CLUSTER), alert("OPEN", "staging")];
    let Some(Data::Alerts(alerts)) = read(&connect(&fake).await, &Read::FiringAlerts).await.data else { panic!() };
    let firing: Vec<_> = alerts.iter().map(|alert| (&*alert.name, alert.label("namespace"))).collect();
    assert_eq!(firing, [("Restarts", Some("shop"))]);
}

#[tokio::test]
async fn each_kind_of_write_is_told_apart() {
    let body = |image: &str, token: &str| {
        let container = json!({"name": "app", "image": image, "env": [{"name": "API_TOKEN", "value": token}]});
        let metadata = json!({"annotations": {"deployment.kubernetes.io/revision": "4"}});
        json!({"response": {"metadata": metadata, "spec": {"replicas": 3.0, "template": {"spec": {"containers": [container]}}}}})
    };
    let (person, argo) = ("oncall@example.com", "system:serviceaccount:argocd:controller");
    let mut dry_run = write(70, "patch", person, body("web:dry", "hunter2hunter2"));
    dry_run["labels"] = json!({"command.gke.io/dryRun": "true"});
    let restart = json!({"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}});
    let fake = FakeGcp::default().with([
        write(3 * 86_400, "create", person, body("web:1", "hunter2hunter2")),
        write(90, "patch", argo, body("web:1", "hunter2hunter2")),
        write(80, "patch", person, json!({"status": {"code": 7}})),
        dry_run,
        write(60, "patch", argo, body("web:2", "hunter3hunter3")),
        write(50, "status.update", argo, json!({})),
        write(45, "update", "system:serviceaccount:kube-system:deployment-controller", json!({})),
        write(40, "patch", person, json!({"request": {"spec": {"template": restart}}})),
        write(30, "scale.patch", person, json!({"response": {"kind": "Scale", "spec": {}}})),
        write(20, "delete", person, json!({})),
    ]);
    let sources = connect(&fake).await;
    let readings = sources.read(&Read::Changes { namespace: Some(name("shop")) }, &context(&sources)).await;
    let Some(Data::Changes(changes)) = &readings[0].data else { panic!("{readings:?}") };
    let told: Vec<_> =
        changes.iter().map(|change| (change.kind.clone(), change.by.as_ref().unwrap().to_string())).collect();
    let expected = [
        (ChangeKind::Rollout { undo_to: Some(4) }, argo),
        (ChangeKind::Restart, person),
        (ChangeKind::Scaled { from: Some(3), to: 0 }, person),
        (ChangeKind::Deleted, person),
    ];
    assert_eq!(told, expected.map(|(kind, by)| (kind, by.to_owned())));
    let fields = format!("{:?}", changes[0].fields);
    assert!(fields.contains("web:1") && fields.contains("env API_TOKEN") && !fields.contains("hunter"), "{fields}");
}
