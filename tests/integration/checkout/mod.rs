//! One incident that takes every kind of source to explain, through the real binary.

mod incident;
mod tools;

use std::collections::BTreeSet;

use inquest::evidence::Kind;
use inquest::limits;
use inquest::report::Answer;
use serde_json::json;

use crate::support::forge::application;
use crate::support::model::{FakeModel, Reply};
use crate::support::serve;
use incident::{COMMAND, HOST, Incident, RAISED, STEP, page, runbook, with_commit};

const SOURCES: [&str; 4] = ["appdynamics", "confluence", "gitlab", "splunk"];

fn line<'a>(answer: &'a Answer, label: &str) -> &'a str {
    answer.message.lines().find(|line| line.starts_with(&format!("**{label}:**"))).unwrap_or_default()
}

#[track_caller]
fn assert_blames_the_provider(answer: &Answer) {
    let causes: Vec<_> = answer.causes.iter().map(|cause| (&cause.object.kind, &*cause.object.name)).collect();
    assert_eq!(causes, [(&Kind::External, HOST)], "{}", answer.message);
}

#[track_caller]
fn assert_cites_each_source(answer: &Answer) {
    let cited = answer.evidence.iter().filter(|each| answer.message.contains(&format!("[{}]", each.id)));
    let sources: BTreeSet<_> = cited.map(|each| &*each.source).collect();
    assert!(sources.is_superset(&SOURCES.into()), "{sources:?} in {}", answer.message);
}

#[tokio::test]
async fn the_provider_is_the_cause_the_commit_made_it_worse_and_the_runbook_advises() {
    let answer = Incident::new().ask(None).await;
    assert_blames_the_provider(&answer);
    assert_cites_each_source(&answer);
    assert!(line(&answer, "Made worse by").contains("(provider.timeout `2s` → `30s`)"), "{}", answer.message);
    let advice = format!("the runbook `Payment provider runbook` says `{STEP}:` `{COMMAND}` [E");
    assert!(line(&answer, "Next").contains(&advice), "{}", answer.message);
    assert!(answer.message.chars().count() <= limits::MESSAGE_CHARS);
    assert!(answer.postmortem.is_some_and(|text| text.contains("Made worse by: commit") && text.contains(COMMAND)));
}

#[tokio::test]
async fn a_model_is_briefed_with_each_source_and_its_citations_hold() {
    let model = FakeModel::start().await;
    model.script([Reply::computed(|seen| {
        let text = seen.text();
        let cite = |holding: &str| {
            let entry = text.split("\n[E").skip(1).find(|entry| entry.lines().next().unwrap().contains(holding));
            format!("[E{}]", entry.unwrap_or_else(|| panic!("{holding} in {text}")).split(']').next().unwrap())
        };
        let [log, alert, commit, runbook] = ["read timed out", "Response time", "Tune the client", "Runbook"].map(cite);
        Reply::text(format!(
            "CAUSE: External {HOST} high\n**Calls to {HOST} time out** {log}, which slows payment {alert}. \
             A longer timeout made it worse {commit}. The runbook says: `{STEP}` {runbook}."
        ))
    })]);
    let answer = Incident::new().ask(Some(&model)).await;
    assert!(answer.message.starts_with("**Calls to") && answer.usage.model_requests == 1, "{}", answer.message);
    assert_blames_the_provider(&answer);
    assert_cites_each_source(&answer);
}

#[tokio::test]
async fn a_commit_with_no_path_to_the_symptom_is_left_out() {
    for repository in [
        with_commit(180, "config/app.yaml", "-color: 2\n+color: 30").deployed("production", 170),
        with_commit(180, "config/app.yaml", "-redisTimeout: 2\n+redisTimeout: 30").deployed("production", 170),
        with_commit(180, "tests/app.yaml", RAISED).deployed("production", 170),
        with_commit(180, "values-staging.yaml", RAISED).deployed("production", 170),
        with_commit(200, "a", "+a").deployed("production", 190).commit(180, "Not out yet", "config/app.yaml", RAISED),
    ] {
        let answer = Incident { repository, ..Incident::new() }.ask(None).await;
        assert_blames_the_provider(&answer);
        assert!(!answer.message.contains("commit `"), "{}", answer.message);
    }
}

#[tokio::test]
async fn a_commit_that_may_not_run_is_not_said_to_have_done_harm() {
    let answer = Incident { repository: with_commit(180, "app.yaml", RAISED), ..Incident::new() }.ask(None).await;
    assert!(line(&answer, "May bear on it").contains("no record shows it deployed"), "{}", answer.message);
}

#[tokio::test]
async fn a_timeout_that_was_cut_just_before_is_the_cause() {
    let repository = with_commit(40, "app.yaml", "-timeout: 30s\n+timeout: 200ms").deployed("production", 22);
    let answer = Incident { repository, ..Incident::new() }.ask(None).await;
    assert_eq!(answer.causes[0].object.name, "payment", "{}", answer.message);
    assert!(line(&answer, "Next").contains("revert commit `c0ffee02`"), "{}", answer.message);
}

#[tokio::test]
async fn a_timeout_raised_by_a_rollout_does_not_take_the_blame() {
    let mut incident = Incident { repository: Default::default(), ..Incident::new() };
    incident.roll_out(170, "env", ["2s", "30s"].map(|value| json!([{"name": "PROVIDER_TIMEOUT", "value": value}])));
    let answer = incident.ask(None).await;
    assert_blames_the_provider(&answer);
    assert!(line(&answer, "Made worse by").contains("PROVIDER_TIMEOUT `2s` → `30s`"), "{}", answer.message);
}

#[tokio::test]
async fn an_application_leads_to_the_commit_that_it_synced() {
    let mut incident = Incident { repository: with_commit(180, "deploy/values.yaml", RAISED), ..Incident::new() };
    let tracked = json!({"argocd.argoproj.io/tracking-id": "payment:apps/Deployment:shop/payment"});
    incident.object("Deployment", "payment")["metadata"]["annotations"] = tracked;
    incident.objects.push(application("payment", "git@127.0.0.1:shop/web.git"));
    let answer = incident.ask(None).await;
    assert!(line(&answer, "Made worse by").contains("commit `c0ffee02`"), "{}", answer.message);
}

#[tokio::test]
async fn a_runbook_that_does_not_surely_apply_gives_no_advice() {
    let steps = "<ol><li>Switch to the backup.</li></ol>";
    for pages in [
        vec![page("Payment provider timeouts", &format!("<p>For https://api.other.example only.</p>{steps}"))],
        vec![page("Payment timeouts", &format!("<p>When the database is slow.</p>{steps}"))],
        vec![page("Expired certificate", &format!("<p>Calls to {HOST} fail, with no timeout.</p>{steps}"))],
        vec![page("Payment provider timeouts", &format!("<p>Deprecated. It was for {HOST}.</p>{steps}"))],
        vec![runbook(), page("Another payment runbook", &format!("<p>{HOST} has timeouts.</p>{steps}"))],
    ] {
        let answer = Incident { pages, ..Incident::new() }.ask(None).await;
        assert!(line(&answer, "Next").contains("escalate to its owner"), "{}", answer.message);
    }
}

#[tokio::test]
async fn a_bad_rollout_is_told_with_its_commits_and_is_reverted_where_it_is_synced_from() {
    let mut incident = Incident { repository: with_commit(60, "src/pay.go", "+charge(card)"), ..Incident::new() };
    incident.error = "ERROR panic: assignment to entry in nil map".into();
    incident.roll_out(
        21,
        "image",
        ["c0ffee01", "c0ffee02"].map(|tag| json!(format!("registry.example/payment:{tag}"))),
    );
    incident.object("Deployment", "payment")["metadata"]["labels"]["app.kubernetes.io/instance"] = "payment".into();
    incident.objects.push(application("payment", "https://elsewhere.example/ops.git"));
    let answer = incident.ask(None).await;
    for (label, expected) in [
        ("That rollout shipped", "commit `c0ffee02` `Tune the client`"),
        ("Delivery", "Argo CD application `payment` is `Synced` and `Healthy`"),
        ("Next", "revert that change in Git (`https://elsewhere.example/ops.git`, in `deploy`)"),
    ] {
        assert!(line(&answer, label).contains(expected), "{}", answer.message);
    }
}

#[tokio::test]
async fn an_alerts_link_finds_a_runbook_that_no_search_would() {
    let steps = "<p>When the provider is slow:</p><ol><li>Run the probe.</li><li>Enable the queue.</li></ol>";
    let mut incident = Incident { pages: vec![page("On call", steps)], ..Incident::new() };
    let alerts = axum::Json(json!([{
        "labels": {"alertname": "Slow", "namespace": "shop", "deployment": "payment"}, "status": {"state": "active"},
        "annotations": {"runbook_url": "http://127.0.0.1/spaces/OPS/pages/1"},
    }]));
    let alertmanager = serve(axum::Router::new().fallback(async move || alerts.clone())).await;
    incident.sources = json!({"alertmanager": {"url": format!("http://{alertmanager}")}});
    let answer = incident.ask(None).await;
    assert!(
        line(&answer, "Next").contains("says `When the provider is slow: Enable the queue.`"),
        "{}",
        answer.message
    );
}
