//! Slack misbehaves, and the answer still arrives once.

use serde_json::json;

use super::{NGINX_ERROR, QUESTION, assert_has, diagnosis};
use crate::support::bot::{CHANNEL, Stage};
use crate::support::slack::{Fault, GUEST, MEMBER, OTHER_BOT, OUTSIDER, Thread};

#[tokio::test]
async fn throttling_and_passing_errors_are_waited_out() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.fail("users.info", [Fault::Status(503)]);
    slack.fail("reactions.add", [Fault::Error("too_many_reactions")]);
    slack.fail("chat.postMessage", [Fault::RateLimit { seconds: 1 }, Fault::Error("internal_error")]);
    slack.fail("files.getUploadURLExternal", [Fault::Status(500)]);
    diagnosis(slack, &bot.ask(QUESTION).await).await;
    bot.stop().await;
    assert_eq!(slack.calls("chat.postMessage"), 3, "nothing is sent before Retry-After has passed");
}

#[tokio::test]
async fn a_write_whose_reply_is_lost_is_not_repeated() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.fail("chat.postMessage", [Fault::LoseReply]);
    slack.fail("files.completeUploadExternal", [Fault::LoseReply]);
    let thread = bot.ask(QUESTION).await;
    diagnosis(slack, &thread).await;
    bot.ask_in(&thread, "and namespace tata?").await;
    assert_has(&slack.post(&thread).await.1, "tata");
    bot.stop().await;
}

#[tokio::test]
async fn refused_blocks_fall_back_to_plain_text() {
    let stage = Stage::new().await;
    let bot = stage.start().await;
    stage.slack.fail("chat.postMessage", [Fault::Error("invalid_blocks")]);
    let answer = diagnosis(&stage.slack, &bot.ask(QUESTION).await).await;
    assert!(!answer.contains("**"), "{answer}");
    bot.stop().await;
}

#[tokio::test]
async fn without_the_upload_scope_the_postmortem_is_posted_as_messages() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.revoke("files:write");
    let thread = bot.ask(QUESTION).await;
    bot.ask_in(&thread, "and namespace tata?").await;
    slack.post(&thread).await;

    let mut postmortem = String::new();
    loop {
        match slack.post(&thread).await.1 {
            next_answer if next_answer.contains("tata") => break,
            part => postmortem += &part,
        }
    }
    for expected in ["needs the files:write scope", "Timeline", NGINX_ERROR] {
        assert_has(&postmortem, expected);
    }
    bot.stop().await;
}

#[tokio::test]
async fn a_thread_that_cannot_be_read_is_said_to_be() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.revoke("channels:history");
    let thread = Thread::of(&slack.write(CHANNEL, None, json!({ "user": MEMBER, "text": "hmm" })));
    bot.ask_in(&thread, QUESTION).await;
    assert_has(&diagnosis(slack, &thread).await, "needs the channels:history scope");
    bot.stop().await;
}

#[tokio::test]
async fn a_job_that_keeps_failing_says_so_and_frees_its_thread() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.fail("chat.postMessage", [Fault::Error("restricted_action"); inquest::limits::JOB_ATTEMPTS as usize]);
    let thread = bot.ask(QUESTION).await;
    bot.ask_in(&thread, "and namespace tata?").await;

    let (_, apology) = slack.post(&thread).await;
    assert_has(&apology, "have stopped trying");
    assert_has(&apology, "restricted_action");
    assert_has(&slack.post(&thread).await.1, "tata");
    bot.stop().await;
}

#[tokio::test]
async fn replies_with_fewer_fields_give_one_answer_and_admit_nobody_new() {
    let stage = Stage::new().await;
    stage.slack.fail("auth.test", [Fault::Omit("team_id")]);
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.fail("users.info", [Fault::Omit("team_id"), Fault::Omit("team_id"), Fault::None, Fault::Omit("user")]);
    slack.fail("chat.postMessage", [Fault::Omit("ts")]);
    diagnosis(slack, &bot.ask(QUESTION).await).await;
    assert_eq!((slack.calls("chat.postMessage"), slack.calls("conversations.replies")), (1, 0));
    for (user, reason) in [(GUEST, "guests"), (OUTSIDER, "only members"), (OTHER_BOT, "lacks `user`")] {
        let thread = bot.hear(&stage.mention(None, user, QUESTION)).await;
        assert_has(&slack.post(&thread).await.1, reason);
    }
    bot.stop().await;
}
