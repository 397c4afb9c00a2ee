//! Alerts that another bot has posted.

use super::*;
use crate::support::slack::{Fault, MEMBER};

fn posted(slack: &FakeSlack, title: &str) -> Value {
    let attachments = json!([{ "title": title, "fallback": title }]);
    slack.write(
        CHANNEL,
        None,
        json!({ "subtype": "bot_message", "bot_id": "B2", "text": "", "attachments": attachments }),
    )
}

#[tokio::test]
async fn the_answer_goes_under_the_post_of_the_same_alert_in_the_same_place() {
    let stage = stage("").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let alert = crash("KubePodCrashLooping");
    let message = posted(slack, "[FIRING:1] KubePodCrashLooping toto");
    posted(slack, "[FIRING:1] KubePodCrashLooping toto-staging");
    posted(slack, "[RESOLVED] KubePodCrashLooping toto");
    slack.write(CHANNEL, None, json!({ "user": MEMBER, "text": "KubePodCrashLooping in toto, again" }));
    fire(&bot, &[&alert]).await;
    diagnosis(slack, &Thread::of(&message)).await;
    expect_no_other_thread(&bot, slack).await;
}

#[tokio::test]
async fn a_card_whose_reply_is_lost_is_not_posted_twice() {
    let stage = stage("").await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.fail("chat.postMessage", [Fault::LoseReply]);
    fire(&bot, &[&crash("KubePodCrashLooping")]).await;
    diagnosis(slack, &slack.new_thread(CHANNEL).await.0).await;
}

#[tokio::test]
async fn in_a_watched_channel_a_bots_alert_is_investigated_once_and_checked_when_it_resolves() {
    let stage =
        Stage::new().await.with_config(&format!("alerts: {{watch: [{CHANNEL}], allow: [KubePodCrashLooping]}}"));
    let (bot, slack) = (stage.start().await, &stage.slack);
    bot.hear(&posted(slack, "[FIRING:1] Watchdog toto")).await;
    bot.hear(&slack.write(CHANNEL, None, json!({ "user": MEMBER, "text": "KubePodCrashLooping toto" }))).await;
    let thread = bot.hear(&posted(slack, "[FIRING:1] KubePodCrashLooping toto")).await;
    diagnosis(slack, &thread).await;

    bot.hear(&posted(slack, "[FIRING:2] KubePodCrashLooping toto")).await;
    bot.hear(&posted(slack, "[RESOLVED] KubePodCrashLooping toto")).await;
    let (_, check) = slack.post(&thread).await;
    assert!(check.contains("has resolved") && check.contains("Not fixed"), "{check}");
}

#[tokio::test]
async fn an_alert_that_comes_both_ways_is_answered_once() {
    let stage = stage(&format!("watch: [{CHANNEL}]")).await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let alert = crash("KubePodCrashLooping");
    let message = posted(slack, "[FIRING:1] KubePodCrashLooping toto");
    fire(&bot, &[&alert]).await;
    diagnosis(slack, &bot.hear(&message).await).await;
    expect_no_other_thread(&bot, slack).await;
}

#[tokio::test]
async fn a_second_watched_alert_with_the_same_cause_gets_a_link_to_the_first() {
    let stage = stage(&format!("watch: [{CHANNEL}]")).await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let first = bot.hear(&posted(slack, "[FIRING:1] KubePodCrashLooping toto")).await;
    diagnosis(slack, &first).await;
    let second = bot.hear(&posted(slack, "[FIRING:1] KubePodNotReady toto")).await;
    assert_has(&slack.post(&second).await.1, &format!("/{CHANNEL}/p{})", first.ts.replace('.', "")));
    assert_has(&slack.post(&first).await.1, "2 alerts in this thread");
}

#[tokio::test]
async fn an_answer_can_be_judged_in_a_channel_that_takes_no_questions() {
    let stage = stage("").await.with([("INQUEST_CHANNELS", "CELSEWHERE")]);
    let (bot, slack) = (stage.start().await, &stage.slack);
    fire(&bot, &[&crash("KubePodCrashLooping")]).await;
    let (thread, _) = slack.new_thread(CHANNEL).await;
    let (ts, _) = slack.post(&thread).await;
    let (_, postmortem) = slack.file(&thread).await;
    assert_has(&postmortem, "the alert `KubePodCrashLooping` fired");
    assert!(!postmortem.contains("What people said"), "{postmortem}");

    bot.press(&thread, &ts, "Right").await;
    assert_has(&slack.post(&thread).await.1, "marked this answer right");
    bot.press(&thread, &ts, "Dig deeper").await;
    assert_has(&slack.post(&thread).await.1, "INQUEST_CHANNELS");
    bot.stop().await;
}
