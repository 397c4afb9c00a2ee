//! Socket Mode.

use http::StatusCode;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::TcpListener;

use super::{QUESTION, diagnosis};
use crate::support::bot::{Stage, callback};
use crate::support::redis::RedisServer;
use crate::support::slack::{APP_TOKEN, Links, MEMBER, Thread};
use crate::support::wait::within;

const SOCKET_MODE: [(&str, &str); 2] = [("SLACK_APP_TOKEN", APP_TOKEN), ("SLACK_SIGNING_SECRET", "")];

fn envelope(id: &str, event: &Value) -> Value {
    json!({ "type": "events_api", "envelope_id": id, "payload": callback(event), "accepts_response_payload": false })
}

#[tokio::test]
async fn an_event_is_acked_only_once_it_is_stored() {
    let mut redis = RedisServer::start().await;
    let stage = Stage::new().await.with(SOCKET_MODE).with([("REDIS_URL", redis.url())]);
    let links = Links::of(&stage.slack).await;
    let (bot, mut link) = tokio::join!(stage.start(), links.accept());
    let mention = stage.mention(None, MEMBER, QUESTION);

    redis.kill().await;
    link.send(envelope("unstored", &mention)).await;
    link.send(json!("not a frame")).await;
    link.send(json!({ "type": "slash_commands", "envelope_id": "unknown", "payload": {} })).await;
    assert_eq!(link.ack().await, "unknown");

    link.alive_during(redis.revive()).await;
    link.alive_during(bot.until_readiness_is(StatusCode::OK)).await;
    for id in ["retry", "repeat"] {
        link.send(envelope(id, &mention)).await;
        assert_eq!(link.ack().await, id);
    }
    diagnosis(&stage.slack, &Thread::of(&mention)).await;
    bot.stop().await;
}

#[tokio::test]
async fn a_link_is_reopened_when_slack_asks_and_when_it_dies_silently() {
    let stage = Stage::new().await.with(SOCKET_MODE);
    let links = Links::of(&stage.slack).await;
    let (bot, mut refreshed) = tokio::join!(stage.start(), links.accept());
    refreshed.send(json!({ "type": "disconnect", "reason": "refresh_requested" })).await;

    let mut dying = links.accept().await;
    dying.alive_during(bot.until_readiness_is(StatusCode::OK)).await;
    bot.until_readiness_is(StatusCode::SERVICE_UNAVAILABLE).await;
    assert_eq!(bot.probe("/healthz").await, StatusCode::OK);

    let mut link = links.accept().await;
    link.alive_during(bot.until_readiness_is(StatusCode::OK)).await;
    let mention = stage.mention(None, MEMBER, QUESTION);
    link.send(envelope("1", &mention)).await;
    assert_eq!(link.ack().await, "1");
    diagnosis(&stage.slack, &Thread::of(&mention)).await;
    bot.stop().await;
}

#[tokio::test]
async fn the_link_goes_through_the_proxy() {
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let proxy_url = format!("http://{}", proxy.local_addr().unwrap());
    let stage = Stage::new().await.with(SOCKET_MODE).with([("HTTPS_PROXY", proxy_url)]);
    let links = Links::of(&stage.slack).await;
    let slack_address = links.behind_tls(&stage.slack);
    let bot = stage.start().await;
    let (tunnel, _) = within("a connection to the proxy", proxy.accept()).await.unwrap();
    let request = BufReader::new(tunnel).lines().next_line().await.unwrap().unwrap();
    assert_eq!(request, format!("CONNECT {slack_address} HTTP/1.1"));
    bot.stop().await;
}
