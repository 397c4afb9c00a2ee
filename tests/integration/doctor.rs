//! `inquest doctor`, through the real binary.

use std::path::Path;

use axum::Json;
use axum::routing::post;
use serde_json::{Value, json};

use crate::support::cluster::{FakeCluster, object, write_kubeconfig};
use crate::support::model::{FakeModel, Reply};
use crate::support::{inquest, serve, wait, write_files};

/// The exit code, and each check as "ok name: detail" or "FAIL name: detail".
async fn doctor(home: &Path, env: Vec<(&str, String)>) -> (i32, String) {
    let mut command = inquest(home);
    command.env("KUBECONFIG", "kubeconfig").envs(env).args(["doctor", "--json"]);
    let output = wait::within("doctor", command.output()).await.unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let row = |check: &Value| {
        let (name, detail) = (check["name"].as_str().unwrap(), check["detail"].as_str().unwrap());
        format!("{} {name}: {detail}\n", if check["ok"] == true { "ok" } else { "FAIL" })
    };
    (output.status.code().unwrap(), report["checks"].as_array().unwrap().iter().map(row).collect())
}

/// A cluster with one pod, whose credentials have every right on one resource.
async fn home_with_rights_on(resource: &'static str) -> tempfile::TempDir {
    let review = async move |Json(review): Json<Value>| {
        Json(json!({"status": {"allowed": review["spec"]["resourceAttributes"]["resource"] == resource}}))
    };
    let cluster = FakeCluster::default().with([object("Namespace", "", "shop"), object("Pod", "shop", "web")]);
    let router = cluster.router().route("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", post(review));
    let home = tempfile::tempdir().unwrap();
    write_kubeconfig(home.path(), &format!("http://{}", serve(router).await), "default");
    home
}

#[tokio::test]
async fn needless_rights_are_a_warning_and_no_failure() {
    let (code, report) = doctor(home_with_rights_on("nodes").await.path(), Vec::new()).await;
    assert!(code == 0 && report.contains("ok kubernetes:") && report.contains("ok store:"), "{report}");
    assert!(!report.contains("permissions"), "{report}");
    let (code, report) = doctor(home_with_rights_on("secrets").await.path(), Vec::new()).await;
    assert!(code == 0 && report.contains("may get secrets and list secrets"), "{report}");
}

#[tokio::test]
async fn every_fault_is_named_in_one_run() {
    let (home, model) = (home_with_rights_on("nodes").await, FakeModel::start().await);
    let skill = |query| format!("---\ndescription: d\nqueries:\n  - {query}\n---\nText.");
    write_files(home.path(), &[("skills/dead/SKILL.md", skill("get_k8s_events: {namespace: shop}"))]);
    model.script([Reply::text("I cannot."), Reply::call("get_k8s_events", json!({"namespace": "default"}))]);
    let nothing = format!("http://{}", serve(axum::Router::new()).await);
    let broken =
        [("PROMETHEUS_URL", nothing.clone()), ("SLACK_API_URL", nothing), ("SLACK_SIGNING_SECRET", "s".into())];
    let env = model.env().into_iter().chain(broken).chain([("INQUEST_SKILLS", "skills".into())]);
    let (code, report) = doctor(home.path(), env.collect()).await;
    for expected in
        ["ok kubernetes:", "FAIL prometheus: 404", "FAIL slack:", "FAIL skill dead:", "returns nothing", "did not call"]
    {
        assert!(code == 1 && report.contains(expected), "no {expected:?} in:\n{report}");
    }
    let (code, report) = doctor(home.path(), model.env()).await;
    assert!(code == 0 && report.contains("ok model:"), "{report}");
}

#[tokio::test]
async fn a_bad_config_is_a_failed_check() {
    let home = home_with_rights_on("nodes").await;
    for (yaml, expected) in [
        ("sourcs: {}", "FAIL config:"),
        ("sources: {clusters: {a: {kubernetes: {}}, b: {kubernetes: {}}}}", "set sources.default_cluster"),
        (
            "sources: {prometheus: {url: 'http://127.0.0.1'}, clusters: {a: {kubernetes: {}}}}",
            "no cluster in particular",
        ),
        ("{slack: {default_cluster: {C1: b}}, sources: {clusters: {a: {kubernetes: {}}}}}", "the cluster b"),
    ] {
        write_files(home.path(), &[("config.yaml", yaml)]);
        let (code, report) = doctor(home.path(), vec![("INQUEST_CONFIG", "config.yaml".into())]).await;
        assert!(code == 1 && report.contains(expected), "{report}");
    }
}
