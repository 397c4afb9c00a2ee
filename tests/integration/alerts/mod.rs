//! Alerts delivered to the real binary, and the threads that they make.

mod access;
mod episodes;
mod host;
mod intake;
mod placement;
mod storms;

use http::StatusCode;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::support::bot::{Bot, CHANNEL, Stage};
use crate::support::slack::{FakeSlack, Thread};

const TOKEN: &str = "correct-horse-battery-staple";
/// In the recording's logs.
const NGINX_ERROR: &str = "unknown directive";

/// `more` is further lines of the `alerts` section.
async fn stage(more: &str) -> Stage {
    let config = format!("alerts:\n  channel: {CHANNEL}\n  allow: [Kube*, High error rate, Inquest*]\n  {more}");
    Stage::new().await.with([("INQUEST_WEBHOOK_TOKEN", TOKEN)]).with_config(&config)
}

fn alert(name: &str, mut labels: Value) -> Value {
    labels["alertname"] = name.into();
    json!({ "status": "firing", "labels": labels, "startsAt": Timestamp::now(), "endsAt": "0001-01-01T00:00:00Z" })
}

/// About the recording's crashing pod.
fn crash(name: &str) -> Value {
    alert(name, json!({ "namespace": "toto", "pod": "dummy-app-bd64d8584-24gf6", "job": "kube-state-metrics" }))
}

/// About a machine that the recording knows nothing of.
fn on_host(name: &str, host: &str) -> Value {
    alert(name, json!({ "instance": format!("{host}:9100") }))
}

fn resolved(alert: &Value) -> Value {
    let mut alert = alert.clone();
    alert["status"] = "resolved".into();
    alert
}

/// Gives the receipt.
async fn post(bot: &Bot<'_>, sender: &str, body: &Value) -> Value {
    let reply = bot.post_to(&format!("/webhooks/{sender}")).bearer_auth(TOKEN).json(body).send().await.unwrap();
    assert_eq!(reply.status(), StatusCode::OK);
    reply.json().await.unwrap()
}

async fn fire(bot: &Bot<'_>, alerts: &[&Value]) -> Value {
    post(bot, "alertmanager", &json!({ "version": "4", "status": "firing", "alerts": alerts })).await
}

/// Reads the first answer to the recording's incident: one message and one file.
async fn diagnosis(slack: &FakeSlack, thread: &Thread) -> String {
    let (_, answer) = slack.post(thread).await;
    assert_has(&answer, NGINX_ERROR);
    slack.file(thread).await;
    answer
}

/// A channel's alerts are taken in order, so once this one has its thread, all before it have been dealt with.
async fn expect_no_other_thread(bot: &Bot<'_>, slack: &FakeSlack) {
    fire(bot, &[&on_host("KubeLast", "last")]).await;
    let (thread, card) = slack.new_thread(CHANNEL).await;
    assert_has(&card, "KubeLast");
    slack.post(&thread).await;
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}
