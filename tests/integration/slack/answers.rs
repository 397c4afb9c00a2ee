//! Answers with no model.

use serde_json::json;

use super::{NGINX_ERROR, QUESTION, assert_has, diagnosis};
use crate::support::bot::{CHANNEL, Stage};
use crate::support::redis::RedisServer;
use crate::support::slack::{BOT, MEMBER, OTHER_BOT};

#[tokio::test]
async fn a_mention_gets_the_cause_and_a_postmortem_and_a_follow_up_gets_no_second_one() {
    let redis = RedisServer::start().await;
    let stage = Stage::new().await.with([("REDIS_URL", redis.url())]);
    let (bot, slack) = (stage.start().await, &stage.slack);

    let thread = bot.ask(QUESTION).await;
    assert_eq!(slack.reaction(&thread.ts).await, "eyes");
    let (_, answer) = slack.post(&thread).await;
    assert_has(&answer, NGINX_ERROR);
    assert_has(&answer, "ConfigMap");
    let (name, postmortem) = slack.file(&thread).await;
    assert!(name.starts_with("postmortem-toto-") && name.ends_with(".md"), "{name}");
    assert_has(&postmortem, NGINX_ERROR);

    bot.ask_in(&thread, "why?").await;
    assert_has(&slack.post(&thread).await.1, NGINX_ERROR);
    bot.ask_in(&thread, "write the postmortem").await;
    slack.post(&thread).await;
    slack.file(&thread).await;
    bot.stop().await;
    assert_eq!(slack.calls("users.info"), 1, "the asker is looked up once");
}

#[tokio::test]
async fn a_mention_is_answered_once_however_it_is_delivered() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let mention = stage.mention(None, MEMBER, QUESTION);
    let (mut as_message, mut edited) = (mention.clone(), mention.clone());
    as_message["type"] = "message".into();
    edited["edited"] = json!({ "user": MEMBER, "ts": "1.0" });
    let changed = json!({ "type": "message", "subtype": "message_changed", "channel": CHANNEL, "ts": "2.0", "message": as_message });

    let (thread, ..) = tokio::join!(bot.hear(&as_message), bot.hear(&mention), bot.hear(&mention));
    diagnosis(slack, &thread).await;
    for again in [&mention, &edited, &changed] {
        bot.hear(again).await;
    }
    bot.kill().await;

    // A thread's jobs run in order, so a second answer would come before this reply.
    let bot = stage.start().await;
    bot.hear(&mention).await;
    bot.ask_in(&thread, "and namespace tata?").await;
    assert_has(&slack.post(&thread).await.1, "tata");
    bot.stop().await;
}

#[tokio::test]
async fn only_a_persons_mention_is_a_question() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let thread = bot.hear(&slack.write(CHANNEL, None, json!({ "user": MEMBER, "text": "toto looks slow" }))).await;
    let mention = format!("<@{BOT}> hello");
    let chatter = [
        json!({ "user": MEMBER, "text": "stop" }),
        json!({ "user": BOT, "bot_id": "B1", "text": mention }),
        json!({ "subtype": "bot_message", "bot_id": "B2", "text": mention }),
        json!({ "user": OTHER_BOT, "bot_id": "B2", "text": mention }),
    ];
    for message in chatter {
        bot.hear(&slack.write(CHANNEL, Some(&thread), message)).await;
    }

    let with_file = json!({ "user": MEMBER, "subtype": "file_share", "text": format!("<@{BOT}> see this") });
    bot.hear(&slack.write(CHANNEL, Some(&thread), with_file)).await;
    diagnosis(slack, &thread).await;
    bot.stop().await;
}

#[tokio::test]
async fn a_channels_default_namespace_applies_when_none_is_named() {
    let stage = Stage::new().await.with_config("slack:\n  default_namespaces:\n    COPS: [tata]\n");
    let (bot, slack) = (stage.start().await, &stage.slack);
    let vague = bot.ask("anything wrong?").await;
    assert_has(&slack.post(&vague).await.1, "tata");
    diagnosis(slack, &bot.ask(QUESTION).await).await;
    bot.stop().await;
}

#[tokio::test]
async fn stop_with_nothing_running_says_so_once() {
    let stage = Stage::new().await;
    let bot = stage.start().await;
    for order in ["Stop!", "please stop", "stop it", "cancel", "Arrête, s'il te plaît"] {
        let mention = stage.mention(None, MEMBER, order);
        let (thread, _) = tokio::join!(bot.hear(&mention), bot.hear(&mention));
        assert_eq!(stage.slack.post(&thread).await.1, "Nothing is running in this thread.");
    }
    bot.stop().await;
}
