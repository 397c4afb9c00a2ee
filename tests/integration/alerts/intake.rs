//! Who may send alerts, and which are taken.

use ring::hmac;

use super::*;
use crate::support::bot::callback;
use crate::support::model::{FakeModel, Reply};
use crate::support::slack::{Fault, MEMBER};

#[tokio::test]
async fn the_bot_refuses_to_start_without_an_allowlist() {
    let output = Stage::new().await.with_config("alerts: {channel: COPS}").command().output().await.unwrap();
    assert!(!output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), "alerts.allow");
}

#[tokio::test]
async fn webhooks_are_off_without_a_token() {
    let stage = Stage::new().await.with_config("alerts: {channel: COPS, allow: [A]}");
    let bot = stage.start().await;
    let reply = bot.post_to("/webhooks/alertmanager").json(&json!({})).send().await.unwrap();
    assert_eq!(reply.status(), StatusCode::NOT_FOUND);
}

#[tokio::test]
async fn a_delivery_needs_the_token_and_a_bad_alert_does_not_cost_the_others() {
    let stage = stage("").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let request = || bot.post_to("/webhooks/grafana").json(&json!({ "alerts": [on_host("KubeRefused", "a")] }));
    for request in [request(), request().bearer_auth("wrong"), request().basic_auth(TOKEN, Some("wrong"))] {
        assert_eq!(request.send().await.unwrap().status(), StatusCode::UNAUTHORIZED);
    }
    let garbled = bot.post_to("/webhooks/grafana").basic_auth("any", Some(TOKEN)).body("{");
    assert_eq!(garbled.send().await.unwrap().status(), StatusCode::BAD_REQUEST);

    let secret = "hunter2hunter2";
    let summary = format!("<!channel> see https://a.io password={secret}");
    let bare =
        json!({ "labels": { "alertname": "KubeBare", "namespace": "toto" }, "annotations": { "summary": summary } });
    let own =
        [alert("InquestDown", json!({})), alert("KubePodCrashLooping", json!({ "pod": "ops-inquest-5d8f7-x2x9q" }))];
    let receipt = fire(&bot, &[&json!(7), &json!({ "labels": [] }), &crash("Watchdog"), &own[0], &own[1], &bare]).await;
    assert_eq!(receipt, json!({ "accepted": 1, "ignored": 3, "malformed": 2 }));
    let (thread, card) = slack.new_thread(CHANNEL).await;
    assert!(card.contains("KubeBare") && !card.contains(secret), "{card}");
    diagnosis(slack, &thread).await;
}

#[tokio::test]
async fn cloud_monitoring_opens_and_closes_a_thread_in_the_channel_that_its_labels_choose() {
    let stage = stage("routes: [{labels: {team: web*}, channel: CWEB}]").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let incident = |state| {
        json!({ "version": "1.2", "incident": {
            "incident_id": "0.abc", "state": state, "started_at": 1_790_000_000, "ended_at": null,
            "policy_name": "High error rate", "policy_user_labels": { "team": "webshop" },
            "resource": { "type": "k8s_container", "labels": { "namespace_name": "toto" } },
        } })
    };
    post(&bot, "gcp", &incident("open")).await;
    let (thread, _) = slack.new_thread("CWEB").await;
    diagnosis(slack, &thread).await;

    post(&bot, "gcp", &incident("closed")).await;
    let said = slack.until_each_is_said(&thread, &["has resolved", "Resolved:"]).await;
    // The recording still shows the fault.
    assert_has(&said.join("\n"), "Not fixed");
}

#[tokio::test]
async fn pagerduty_is_known_by_its_signature_and_its_other_events_are_acked() {
    let stage = stage("pagerduty_secret: shared").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let send = async |kind: &str, secret: &str| {
        let data =
            json!({ "id": "Q1", "title": "[FIRING:1] KubePodCrashLooping toto", "service": { "summary": "Web" } });
        let body = json!({ "event": { "id": kind, "event_type": kind, "data": data } }).to_string();
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
        let hex: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let request = bot.post_to("/webhooks/pagerduty").header("x-pagerduty-signature", format!("v1=00,v1={hex}"));
        request.body(body).send().await.unwrap().status()
    };
    assert_eq!(send("incident.triggered", "other").await, StatusCode::UNAUTHORIZED);
    assert_eq!(send("pagey.ping", "shared").await, StatusCode::OK);
    assert_eq!(send("incident.triggered", "shared").await, StatusCode::OK);
    diagnosis(slack, &slack.new_thread(CHANNEL).await.0).await;
}

#[tokio::test]
async fn annotations_reach_the_model_as_hints_and_a_throttled_alert_is_diagnosed_without_it() {
    let model = FakeModel::start().await;
    model.script([Reply::text("Nothing was read of this host.")]);
    let stage = stage("per_hour: 1").await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);
    let advised = |mut alert: Value| {
        alert["annotations"] = json!({ "description": "Raise the memory limit.", "ai": "Look at the sidecar first." });
        alert
    };
    fire(&bot, &[&advised(on_host("KubeHostBusy", "a"))]).await;
    crate::slack::model::answer(slack, &slack.new_thread(CHANNEL).await.0).await;
    let request = model.requests()[0].raw.clone();
    assert!(request.contains("hints to check") && request.contains("Look at the sidecar first."), "{request}");

    fire(&bot, &[&advised(crash("KubePodCrashLooping"))]).await;
    let answer = diagnosis(slack, &slack.new_thread(CHANNEL).await.0).await;
    assert!(answer.contains("throttled") && !answer.contains("Raise the memory limit"), "{answer}");
    assert_eq!(model.requests().len(), 1);
}

#[tokio::test]
async fn a_bot_that_starts_while_slack_is_down_stores_alerts_and_answers_them_later() {
    let stage = stage("").await;
    let slack = &stage.slack;
    slack.fail("auth.test", (0..1_000).map(|_| Fault::Status(503)));
    let bot = stage.start().await;
    assert_eq!((bot.probe("/healthz").await, bot.probe("/readyz").await), (StatusCode::OK, StatusCode::OK));
    assert_eq!(fire(&bot, &[&crash("KubePodCrashLooping")]).await["accepted"], 1);
    let mention = callback(&stage.mention(None, MEMBER, "why is toto down?"));
    assert_eq!(bot.deliver(&mention).await, StatusCode::SERVICE_UNAVAILABLE);

    slack.recover();
    diagnosis(slack, &slack.new_thread(CHANNEL).await.0).await;
    diagnosis(slack, &bot.hear(&mention["event"]).await).await;
    bot.stop().await;
}
