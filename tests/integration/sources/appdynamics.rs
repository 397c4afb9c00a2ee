use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Form, Json, Router};
use inquest::diagnosis::{Cause, diagnose};
use inquest::evidence::{Alert, Data, Facts, Kind, Name, Read, Signal, Span};
use inquest::sources::Sources;
use serde_json::json;

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, configured, context, failure, name, read, scope, summary, url_of};
use crate::support::appdynamics::{CALLS, ERRORS, FakeAppDynamics, RESPONSE_TIME};
use crate::support::cluster::{FakeCluster, object};

struct AppDynamics;

fn violations(count: usize) -> FakeAppDynamics {
    let ended = FakeAppDynamics::default().violation("High CPU", "web", 30, "RESOLVED");
    (0..count).fold(ended, |fake, tier| fake.violation("Slow", &format!("tier-{tier}"), 3_000, "OPEN"))
}

impl Vendor for AppDynamics {
    const NAME: &str = "appdynamics";
    const MANY: usize = 200;
    const TAKES_ARGUMENTS: bool = false;

    fn holding(count: usize) -> Router {
        violations(count).router()
    }

    fn holding_back() -> Router {
        let mut fake = violations(1);
        fake.has_a_closed_application = true;
        fake.router()
    }

    fn read(_: Name) -> Read {
        Read::FiringAlerts
    }
}

contract!(AppDynamics);

async fn beside_workloads(fake: FakeAppDynamics, settings: &str) -> Sources {
    let workloads = [("pay", "payment-service"), ("shop", "web"), ("staging", "web"), ("a", "db"), ("b", "db")];
    let cluster = FakeCluster::default().with(workloads.map(|(namespace, name)| object("Deployment", namespace, name)));
    let section = format!("appdynamics: {{ url: '{}', {settings} }}", url_of(fake.router()).await);
    configured(&url_of(cluster.router()).await, &section).await.unwrap()
}

async fn homes(fake: FakeAppDynamics, settings: &str) -> Vec<String> {
    let reading = read(&beside_workloads(fake, settings).await, &Read::FiringAlerts).await;
    let Some(Data::Alerts(alerts)) = reading.data else { panic!("{:?}", reading.coverage) };
    let home = |alert: &Alert| ["namespace", "service"].map(|name| alert.label(name).unwrap_or("?")).join("/");
    alerts.iter().map(home).collect()
}

#[tokio::test]
async fn a_violation_is_tied_to_the_workload_named_like_its_tier_unless_that_is_a_guess() {
    let fake = FakeAppDynamics::default()
        .violation("Slow", "Payment Service", 5, "OPEN")
        .violation("Slow", "web", 5, "OPEN")
        .violation("Slow", "db", 5, "OPEN")
        .transaction_violation("Slow", "/pay", "Payment Service");
    assert_eq!(homes(fake.clone(), "").await, ["pay/payment-service", "shop/web", "?/db", "pay/payment-service"]);
    let mapped = homes(fake, "applications: { Shop: b }, tiers: { Payment Service: bank/gateway }").await;
    assert_eq!(mapped, ["bank/gateway", "b/web", "b/db", "bank/gateway"]);
}

#[tokio::test]
async fn tier_metrics_come_in_our_units_without_the_minutes_that_no_agent_reported() {
    let fake = FakeAppDynamics::default()
        .metric("web", RESPONSE_TIME, |ago| (ago > 2).then_some(250))
        .metric("web", CALLS, |_| Some(600))
        .metric("web", ERRORS, |ago| (ago < 10).then_some(60))
        .metric("Payment Service", CALLS, |_| Some(1));
    let sources = beside_workloads(fake, "").await;
    for (signal, ends) in
        [(Signal::Latency, [0.25, 0.25]), (Signal::RequestRate, [10.0, 10.0]), (Signal::ErrorRatio, [0.0, 0.1])]
    {
        let reading =
            read(&sources, &Read::Metrics { signal, namespace: Some(name("shop")), span: Span::Window }).await;
        assert_eq!(summary(&reading), "found 1");
        let Some(Data::Metrics(all)) = reading.data else { panic!() };
        assert_eq!([all[0].samples[0].value, all[0].samples.last().unwrap().value], ends);
    }
    let checks = sources.check(&context(&sources)).await;
    assert_eq!(&**checks.last().unwrap().result.as_ref().unwrap(), "has 2 tiers");
}

#[tokio::test]
async fn a_mistyped_application_is_named() {
    let sources = beside_workloads(violations(1), "applications: { Shpo: null }").await;
    let reading = read(&sources, &Read::FiringAlerts).await;
    assert_eq!(&*failure(&reading).detail, "it shows no application called Shpo, only: Shop");
}

#[tokio::test]
async fn an_api_client_keeps_its_token_while_it_lasts() {
    for (lifetime, expected) in [(300, 1), (0, 3)] {
        let issued = Arc::new(AtomicUsize::new(0));
        let counted = issued.clone();
        let issue = async move |Form(form): Form<HashMap<String, String>>| {
            let given = ["grant_type", "client_id", "client_secret"].map(|name| &*form[name]);
            assert_eq!(given, ["client_credentials", "bot@acme", "s3cret&="]);
            counted.fetch_add(1, Ordering::SeqCst);
            Json(json!({"access_token": "issued", "expires_in": lifetime}))
        };
        let guard =
            from_fn(async |request: Request, next: Next| match request.headers()["authorization"] == "Bearer issued" {
                true => next.run(request).await,
                false => StatusCode::UNAUTHORIZED.into_response(),
            });
        let url =
            url_of(violations(1).router().layer(guard).route("/controller/api/oauth/access_token", post(issue))).await;
        let section = format!("appdynamics: {{ url: '{url}', client_id: bot@acme, client_secret: 's3cret&=' }}");
        let sources = beside_an_empty_cluster(&section).await.unwrap();
        for _ in 0..2 {
            assert_eq!(summary(&read(&sources, &Read::FiringAlerts).await), "found 1");
        }
        assert_eq!(issued.load(Ordering::SeqCst), expected);
    }
}

#[tokio::test]
async fn a_violation_is_a_symptom_and_its_description_is_not_advice() {
    let mut fake = FakeAppDynamics::default();
    fake.advice = "The database is down: reboot it";
    let sources = beside_workloads(fake.violation("Slow", "Payment Service", 5, "OPEN"), "").await;
    let (mut facts, context) = (Facts::default(), context(&sources));
    sources.sweep(vec![Read::FiringAlerts, Read::list(Kind::Deployment, None)], &context, &mut facts).await;
    let scope = scope(&context, "pay");
    let causes = diagnose(&facts, &scope).causes;
    let cites_it = |cause: &&Cause| cause.evidence.iter().any(|each| each.text.contains("reboot it"));
    assert_eq!(causes.iter().find(cites_it).unwrap().object.name, "payment-service");
    assert!(causes.iter().all(|cause| !cause.headline.contains("database") && !cause.next.advice.contains("reboot")));
}
