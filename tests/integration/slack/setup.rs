//! Mistakes in setting the bot up, and the manifests.

use inquest::slack::app::{EVENTS_PATH, INTERACTIONS_PATH, SCOPES};
use inquest::slack::{Settings, check};
use serde_json::{Value, json};

use super::assert_has;
use crate::support::bot::Stage;
use crate::support::project_file;
use crate::support::slack::{APP_TOKEN, Fault, Links};
use crate::support::wait::within;

/// Channel messages are needed for a "stop" that does not mention the bot.
const EVENTS: [&str; 4] = ["app_mention", "message.channels", "message.groups", "message.im"];

#[tokio::test]
async fn a_wrong_setting_stops_the_bot_with_what_to_fix() {
    let cases = [
        ("SLACK_BOT_TOKEN", "", "SLACK_BOT_TOKEN is not set"),
        ("SLACK_BOT_TOKEN", "xoxb-revoked", "Bot User OAuth Token"),
        ("SLACK_SIGNING_SECRET", "", "SLACK_SIGNING_SECRET is not set"),
        ("SLACK_APP_TOKEN", "xapp-revoked", "connections:write"),
        ("SLACK_API_URL", "http://slack.invalid/api", "must start with https://"),
        ("INQUEST_CHANNELS", "COPS,#alerts", "not names"),
        ("PAGERDUTY_ROUTING_KEY", "revoked", "32-character"),
        ("PAGERDUTY_ROUTING_KEY", "revoked0123456789012345678901234", "who may page"),
        ("PORT", "eighty", "PORT is not valid"),
        ("REDIS_URL", "redis://:revoked@127.0.0.1:0", "Check that it is running"),
    ];
    for (name, value, advice) in cases {
        let stage = Stage::new().await.with([(name, value)]);
        let run = within("the bot to exit", stage.command().output()).await.unwrap();
        let message = String::from_utf8(run.stderr).unwrap();
        assert_has(&message, advice);
        assert!(!run.status.success() && !message.contains("revoked"), "{message}");
    }
}

#[tokio::test]
async fn a_bot_that_waits_for_slack_stops_when_told_to_and_when_its_token_is_refused() {
    let stage = Stage::new().await.with([("SLACK_BOT_TOKEN", "xoxb-revoked")]);
    stage.slack.fail("auth.test", (0..1_000).map(|_| Fault::Status(503)));
    let (stopped, refused) = tokio::join!(stage.start(), stage.start());
    stopped.stop().await;
    stage.slack.recover();
    assert_eq!(refused.exit_status().await.code(), Some(1));
}

#[tokio::test]
async fn the_check_names_the_workspace_or_the_missing_scopes() {
    let stage = Stage::new().await.with([("SLACK_APP_TOKEN", APP_TOKEN)]);
    let _links = Links::of(&stage.slack).await;
    let run = async || check(&Settings::default(), &stage.env()).await;
    assert_eq!(run().await.unwrap(), "signed in to Shop as UBOT, on Socket Mode; every scope is granted");
    stage.slack.revoke("files:write");
    assert_has(&run().await.unwrap_err().to_string(), "lacks files:write");
}

#[test]
fn the_manifests_ask_for_what_the_code_uses() {
    for (file, is_socket) in [("manifest/events-api.yaml", false), ("manifest/socket-mode.yaml", true)] {
        let manifest: Value = serde_saphyr::from_str(&std::fs::read_to_string(project_file(file)).unwrap()).unwrap();
        let subscriptions = &manifest["settings"]["event_subscriptions"];
        assert_eq!(manifest["oauth_config"]["scopes"]["bot"], json!(SCOPES));
        assert_eq!(subscriptions["bot_events"], json!(EVENTS));
        let interactivity = &manifest["settings"]["interactivity"];
        assert_eq!(interactivity["is_enabled"], true);
        assert_eq!(
            interactivity["request_url"].as_str().is_some_and(|url| url.ends_with(INTERACTIONS_PATH)),
            !is_socket
        );
        assert_eq!(manifest["settings"]["socket_mode_enabled"], is_socket);
        assert_eq!(subscriptions["request_url"].as_str().is_some_and(|url| url.ends_with(EVENTS_PATH)), !is_socket);
    }
}
