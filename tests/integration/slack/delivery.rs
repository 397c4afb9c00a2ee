//! What the Events API endpoint takes and refuses.

use http::StatusCode;
use serde_json::json;

use super::{QUESTION, diagnosis};
use crate::support::bot::{Stage, callback};
use crate::support::redis::RedisServer;
use crate::support::slack::{MEMBER, SIGNING_SECRET, Thread};

#[tokio::test]
async fn forged_stale_oversized_and_broken_deliveries_are_refused() {
    let stage = Stage::new().await;
    let bot = stage.start().await;
    let mention = stage.mention(None, MEMBER, QUESTION);
    let body = callback(&mention).to_string();
    let cases = [
        (body.clone(), "another secret", 0, StatusCode::UNAUTHORIZED),
        (body.clone(), SIGNING_SECRET, 400, StatusCode::UNAUTHORIZED),
        (body.clone(), SIGNING_SECRET, -400, StatusCode::UNAUTHORIZED),
        (" ".repeat((1 << 20) + 1 - body.len()) + &body, SIGNING_SECRET, 0, StatusCode::PAYLOAD_TOO_LARGE),
        (body.replace('}', ""), SIGNING_SECRET, 0, StatusCode::BAD_REQUEST),
        ("[".repeat(100_000), SIGNING_SECRET, 0, StatusCode::BAD_REQUEST),
        (callback(&json!({ "type": "emoji_changed" })).to_string(), SIGNING_SECRET, 0, StatusCode::OK),
    ];
    for (body, secret, seconds_ago, status) in cases {
        assert_eq!(bot.signed(body, secret, seconds_ago).send().await.unwrap().status(), status);
    }

    let challenge = json!({ "type": "url_verification", "challenge": "abc" }).to_string();
    assert_eq!(bot.signed(challenge, SIGNING_SECRET, 0).send().await.unwrap().text().await.unwrap(), "abc");

    // To the bot, this is a retry whose original never came.
    let retry = bot.signed(body, SIGNING_SECRET, 0).header("x-slack-retry-num", 1);
    assert_eq!(retry.send().await.unwrap().status(), StatusCode::OK);
    diagnosis(&stage.slack, &Thread::of(&mention)).await;
    bot.stop().await;
}

#[tokio::test]
async fn while_the_store_is_down_deliveries_get_a_5xx_and_then_the_bot_recovers() {
    let mut redis = RedisServer::start().await;
    let stage = Stage::new().await.with([("REDIS_URL", redis.url())]);
    let bot = stage.start().await;
    assert_eq!(bot.probe("/readyz").await, StatusCode::OK);

    redis.kill().await;
    let mention = stage.mention(None, MEMBER, QUESTION);
    assert_eq!(bot.deliver(&callback(&mention)).await, StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(bot.probe("/readyz").await, StatusCode::SERVICE_UNAVAILABLE);
    assert_eq!(bot.probe("/healthz").await, StatusCode::OK);

    redis.revive().await;
    bot.until_readiness_is(StatusCode::OK).await;
    diagnosis(&stage.slack, &bot.hear(&mention).await).await;
    bot.stop().await;
}
