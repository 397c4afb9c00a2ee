//! Who is answered, and where.

use serde_json::json;

use super::{QUESTION, assert_has, diagnosis};
use crate::support::bot::{Bot, Stage, callback};
use crate::support::slack::{BOT, GUEST, MEMBER, OUTSIDER, Thread};

pub async fn ask_at(stage: &Stage, bot: &Bot<'_>, channel: &str, user: &str) -> Thread {
    let text = if channel.starts_with('D') { QUESTION.into() } else { format!("<@{BOT}> {QUESTION}") };
    bot.hear(&stage.slack.write(channel, None, json!({ "user": user, "text": text }))).await
}

async fn ask_in_shared_channel(stage: &Stage, bot: &Bot<'_>) -> Thread {
    let mention = stage.mention(None, MEMBER, QUESTION);
    let mut delivery = callback(&mention);
    delivery["is_ext_shared_channel"] = true.into();
    assert!(bot.deliver(&delivery).await.is_success());
    Thread::of(&mention)
}

#[tokio::test]
async fn by_default_only_members_in_listed_channels_are_answered() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let refusals = [
        (ask_at(&stage, &bot, "CRANDOM", MEMBER).await, "add `CRANDOM` to `INQUEST_CHANNELS`"),
        (ask_at(&stage, &bot, "D1", MEMBER).await, "add `UMEMBER` to `slack.direct_messages`"),
        (ask_at(&stage, &bot, "COPS", GUEST).await, "I don't answer guests"),
        (ask_at(&stage, &bot, "COPS", OUTSIDER).await, "only members of the workspace"),
        (ask_at(&stage, &bot, "COPS", "UUNKNOWN").await, "could not check who is asking"),
        (ask_in_shared_channel(&stage, &bot).await, "shared with another organisation"),
    ];
    for (thread, reason) in refusals {
        let (_, reply) = slack.post(&thread).await;
        assert_has(&reply, reason);
        assert!(!reply.contains("toto"), "{reply}");
    }
    bot.stop().await;
}

#[tokio::test]
async fn a_wildcard_opens_channels_but_not_direct_messages() {
    let stage = Stage::new().await.with([("INQUEST_CHANNELS", "*")]);
    let (bot, slack) = (stage.start().await, &stage.slack);
    diagnosis(slack, &ask_at(&stage, &bot, "CRANDOM", MEMBER).await).await;
    assert_has(&slack.post(&ask_at(&stage, &bot, "D1", MEMBER).await).await.1, "direct messages");
    bot.stop().await;
}

#[tokio::test]
async fn the_config_lifts_each_refusal() {
    let config = "slack:\n  direct_messages: [UMEMBER]\n  allow_guests: true\n  allow_outside_users: true\n  allow_shared_channels: true\n";
    let stage = Stage::new().await.with_config(config);
    let (bot, slack) = (stage.start().await, &stage.slack);
    for (channel, user) in [("D1", MEMBER), ("COPS", GUEST), ("COPS", OUTSIDER)] {
        diagnosis(slack, &ask_at(&stage, &bot, channel, user).await).await;
    }
    diagnosis(slack, &ask_in_shared_channel(&stage, &bot).await).await;
    assert_has(&slack.post(&ask_at(&stage, &bot, "D2", GUEST).await).await.1, "direct messages");
    bot.stop().await;
}

#[tokio::test]
async fn without_the_scope_to_check_the_asker_nothing_is_read() {
    let stage = Stage::new().await;
    stage.slack.revoke("users:read");
    let bot = stage.start().await;
    assert_has(&stage.slack.post(&bot.ask(QUESTION).await).await.1, "needs the users:read scope");
    bot.stop().await;
}
