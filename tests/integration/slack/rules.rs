//! What may be read for whom, and how often.

use serde_json::json;

use super::access::ask_at;
use super::model::answer;
use super::{QUESTION, assert_has, diagnosis};
use crate::support::bot::{Stage, callback};
use crate::support::model::{FakeModel, Reply};
use crate::support::slack::{GUEST, MEMBER, SIGNING_SECRET};

const RULES: &str = "
slack:
  direct_messages: ['*']
  allow_guests: true
  access:
    - {channels: [CSHOP, COPS], namespaces: [shop]}
    - {channels: [CTOTO], namespaces: [toto]}
    - {channels: [COPS], people: [SONCALL], namespaces: ['*']}
    - {people: [SONCALL], namespaces: ['*']}
";

async fn stage() -> Stage {
    Stage::new().await.with([("INQUEST_CHANNELS", "*")]).with_config(RULES)
}

#[track_caller]
fn assert_confined(text: &str) {
    assert_has(text, "namespace toto is outside what may be read");
    assert!(!text.contains("dummy-app"), "{text}");
}

#[tokio::test]
async fn a_group_widens_only_direct_messages_and_the_channels_that_its_rule_names() {
    let stage = stage().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    for (channel, user) in [("CTOTO", GUEST), ("COPS", MEMBER), ("D1", MEMBER)] {
        diagnosis(slack, &ask_at(&stage, &bot, channel, user).await).await;
    }
    for (channel, user) in [("CSHOP", MEMBER), ("COPS", GUEST)] {
        assert_confined(&slack.post(&ask_at(&stage, &bot, channel, user).await).await.1);
    }
    for (channel, user) in [("CRANDOM", MEMBER), ("D2", GUEST)] {
        assert_has(&slack.post(&ask_at(&stage, &bot, channel, user).await).await.1, "No rule under `slack.access`");
    }
    bot.stop().await;
    assert_eq!(slack.calls("usergroups.users.list"), 1);
}

#[tokio::test]
async fn a_group_that_cannot_be_listed_grants_nothing() {
    let stage = stage().await;
    stage.slack.revoke("usergroups:read");
    let (bot, slack) = (stage.start().await, &stage.slack);
    assert_has(&slack.post(&ask_at(&stage, &bot, "D1", MEMBER).await).await.1, "needs the usergroups:read scope");
    assert_confined(&slack.post(&bot.ask(QUESTION).await).await.1);
    bot.stop().await;
}

#[tokio::test]
async fn a_question_about_everything_is_answered_for_the_permitted_namespaces() {
    let stage = Stage::new().await.with_config("slack: {access: [{channels: [COPS], namespaces: [toto]}]}");
    let bot = stage.start().await;
    diagnosis(&stage.slack, &bot.ask("is anything broken in the cluster?").await).await;
    bot.stop().await;
}

#[tokio::test]
async fn the_models_tools_do_not_go_round_a_rule() {
    let model = FakeModel::start().await;
    let calls = Reply::call("get_pod_logs", json!({"namespace": "toto", "pod": "dummy-app"}))
        .and_call("get_k8s_events", json!({"namespace": "toto"}))
        .and_call("list_objects", json!({"kind": "pods"}))
        .and_call("list_objects", json!({"kind": "nodes", "namespace": "shop"}));
    model.script([calls]).always(Reply::text("I may not read that."));
    let stage = stage().await.with(model.env());
    let bot = stage.start().await;
    answer(&stage.slack, &ask_at(&stage, &bot, "CSHOP", MEMBER).await).await;
    bot.stop().await;
    let request = &model.requests()[1];
    assert_eq!(request.results().len(), 4);
    for result in request.results() {
        assert_has(result, "may be read from here");
    }
    assert!(!request.text().contains("bd64d8584"), "{}", request.text());
}

#[tokio::test]
async fn a_rule_for_a_cluster_that_does_not_exist_stops_the_bot() {
    let stage =
        Stage::new().await.with_config("slack: {access: [{channels: [COPS], clusters: [prd], namespaces: [a]}]}");
    let run = stage.command().output().await.unwrap();
    assert_has(&String::from_utf8(run.stderr).unwrap(), "slack.access names the cluster prd");
}

#[tokio::test]
async fn each_person_has_a_limit_that_redeliveries_do_not_use_up() {
    let stage = Stage::new().await.with_config("slack: {questions_per_hour: 2, allow_guests: true}");
    let (bot, slack) = (stage.start().await, &stage.slack);
    for _ in 0..2 {
        let mention = stage.mention(None, MEMBER, QUESTION);
        bot.deliver(&callback(&mention)).await;
        diagnosis(slack, &bot.hear(&mention).await).await;
    }
    assert_has(&slack.post(&bot.ask(QUESTION).await).await.1, "the limit of 2 an hour");
    diagnosis(slack, &ask_at(&stage, &bot, "COPS", GUEST).await).await;
    assert_has(&bot.metrics().await, "inquest_throttled_total{by=\"user_limit\"} 1\n");
    bot.stop().await;
}

#[tokio::test]
async fn a_button_under_a_wider_answer_is_refused() {
    let stage = stage().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let (thread, ts, _) = super::memory::answered(&bot, slack).await;
    bot.interact(&slack.click(&thread, &ts, "Dig deeper", GUEST), SIGNING_SECRET).await;
    assert_has(&slack.post(&thread).await.1, "covers more than `slack.access` lets you");
    bot.stop().await;
}
