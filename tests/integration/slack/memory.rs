//! Past incidents, and the buttons that judge them.

use http::StatusCode;
use serde_json::{Value, json};

use super::model::is_final;
use super::{NGINX_ERROR, QUESTION, assert_has};
use crate::support::bot::{Bot, CHANNEL, Stage};
use crate::support::redis::RedisServer;
use crate::support::slack::{APP_TOKEN, FakeSlack, GUEST, Links, MEMBER, SIGNING_SECRET, Thread};
use crate::support::wait::within;

/// A new thread, with its answer's `ts` and text.
pub async fn answered(bot: &Bot<'_>, slack: &FakeSlack) -> (Thread, String, String) {
    let thread = bot.ask(QUESTION).await;
    let (ts, mut text) = slack.post(&thread).await;
    if !is_final(&text) {
        text = slack.update(&thread, &ts, is_final).await;
    }
    slack.file(&thread).await;
    (thread, ts, text)
}

fn link_to(thread: &Thread) -> String {
    format!("[thread](https://slack.com/archives/{CHANNEL}/p{})", thread.ts.replace('.', ""))
}

async fn run(stage: &Stage, arguments: &[&str]) -> String {
    let output = within("a command", stage.beside(arguments).output()).await.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn the_second_occurrence_cites_the_first_on_both_stores() {
    let redis = RedisServer::start().await;
    for stage in [Stage::new().await, Stage::new().await.with([("REDIS_URL", redis.url())])] {
        let (bot, slack) = (stage.start().await, &stage.slack);
        let (first, first_ts, answer) = answered(&bot, slack).await;
        assert_eq!(slack.buttons(&first_ts), ["Right", "Wrong", "Dig deeper", "Postmortem"]);
        bot.ask_in(&first, "why?").await;
        let (ts, follow_up) = slack.post(&first).await;
        assert!(!answer.contains("Seen before") && !follow_up.contains("Seen before"));
        assert_eq!(slack.buttons(&ts), ["Dig deeper", "Postmortem"]);
        bot.stop().await;

        let bot = stage.start().await;
        let (second, _, answer) = answered(&bot, slack).await;
        assert_has(&answer, "**Seen before:** this fault, once");
        assert!(answer.contains(&link_to(&first)) && !answer.contains("confirmed"), "{answer}");

        bot.press(&first, &first_ts, "Right").await;
        assert_has(&slack.post(&first).await.1, "`On Call` marked this answer right");
        let (_, _, answer) = answered(&bot, slack).await;
        for part in ["2 times since", "**Last confirmed cause:**", &link_to(&first), &link_to(&second), NGINX_ERROR] {
            assert_has(&answer, part);
        }
        assert!(answer.chars().count() <= inquest::limits::MESSAGE_CHARS);
        bot.stop().await;
    }
}

#[tokio::test]
async fn a_rejected_hypothesis_is_a_warning_and_feedback_gives_a_figure_and_a_case() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let (first, ts, _) = answered(&bot, slack).await;
    bot.press(&first, &ts, "Wrong").await;
    let (form, _) = slack.post(&first).await;
    let typed = slack.type_in(&first, &form, "deploy/dummy-app <!channel> password=hunter2hunter2", MEMBER);
    bot.interact(&typed, SIGNING_SECRET).await;
    assert_has(&slack.post(&first).await.1, "deploy/dummy-app");

    let (second, ts, answer) = answered(&bot, slack).await;
    assert_has(&answer, "this hypothesis was marked wrong");
    assert_has(&answer, "The real cause then: `deploy/dummy-app");
    assert!(!["Seen before", "confirmed", "hunter2"].iter().any(|part| answer.contains(part)), "{answer}");
    bot.press(&second, &ts, "Right").await;
    slack.post(&second).await;
    bot.stop().await;

    assert_has(&run(&stage, &["feedback"]).await, "1 of 2 right (50%)");
    let report: Value = serde_json::from_str(&run(&stage, &["feedback", "--json"]).await).unwrap();
    let id = |index: usize| report["incidents"][index]["id"].as_str().unwrap();
    run(&stage, &["feedback", "export", id(0), "confirmed"]).await;
    run(&stage, &["eval", "confirmed"]).await;
    run(&stage, &["feedback", "export", id(1), "rejected"]).await;
    let scored = stage.beside(&["eval", "rejected"]).output().await.unwrap();
    assert_has(&String::from_utf8_lossy(&scored.stdout), "expected Deployment/dummy-app");
    let again = stage.beside(&["feedback", "export", id(0), "rejected"]).output().await.unwrap();
    assert_has(&String::from_utf8_lossy(&again.stderr), "is not empty");
}

#[tokio::test]
async fn a_click_is_stored_before_its_ack_authorised_and_acted_on_once() {
    let mut redis = RedisServer::start().await;
    let stage = Stage::new().await.with([("REDIS_URL", redis.url())]);
    let (bot, slack) = (stage.start().await, &stage.slack);
    let (thread, ts, _) = answered(&bot, slack).await;
    slack.write(CHANNEL, Some(&thread), json!({ "user": MEMBER, "text": "I reverted the ConfigMap" }));

    bot.interact(&slack.click(&thread, &ts, "Right", GUEST), SIGNING_SECRET).await;
    assert_has(&slack.post(&thread).await.1, "guests");
    let (elsewhere, _, _) = answered(&bot, slack).await;
    bot.interact(&slack.click(&elsewhere, &ts, "Right", MEMBER), SIGNING_SECRET).await;
    assert_has(&slack.post(&elsewhere).await.1, "no longer have that answer");
    assert_eq!(bot.interact(&json!({ "type": "shortcut" }), SIGNING_SECRET).await, StatusCode::OK);

    let [click, slip] = [(); 2].map(|()| slack.click(&thread, &ts, "Postmortem", MEMBER));
    for payload in [&click, &click, &slip] {
        assert_eq!(bot.interact(payload, SIGNING_SECRET).await, StatusCode::OK);
    }
    bot.press(&thread, &ts, "Right").await;
    slack.post(&thread).await;
    let (_, postmortem) = slack.file(&thread).await;
    assert_has(&postmortem, "`On Call`: `I reverted the ConfigMap`");
    assert!(!postmortem.contains("Confirmed"), "{postmortem}");
    assert_has(&slack.post(&thread).await.1, "marked this answer right");

    redis.kill().await;
    let unstored = slack.click(&thread, &ts, "Wrong", MEMBER);
    assert_eq!(bot.interact(&unstored, SIGNING_SECRET).await, StatusCode::SERVICE_UNAVAILABLE);
    bot.kill().await;
}

#[tokio::test]
async fn buttons_work_in_socket_mode() {
    let stage = Stage::new().await.with([("SLACK_APP_TOKEN", APP_TOKEN)]);
    let (links, slack) = (Links::of(&stage.slack).await, &stage.slack);
    let (bot, mut link) = tokio::join!(stage.start(), links.accept());
    let mention = stage.mention(None, MEMBER, QUESTION);
    link.send(json!({ "type": "events_api", "envelope_id": "1", "payload": { "event": mention } })).await;
    link.ack().await;
    let thread = Thread::of(&mention);
    let (ts, _) = link.alive_during(slack.post(&thread)).await;
    link.alive_during(slack.file(&thread)).await;

    let payload = slack.click(&thread, &ts, "Dig deeper", MEMBER);
    link.send(json!({ "type": "interactive", "envelope_id": "2", "payload": payload })).await;
    assert_eq!(link.ack().await, "2");
    assert_has(&slack.post(&thread).await.1, NGINX_ERROR);
    bot.stop().await;
}
