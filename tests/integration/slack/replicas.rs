//! Several processes on one store, and processes that die.

use serde_json::json;

use super::model::{answer, is_final, preliminary};
use super::{QUESTION, assert_has};
use crate::support::bot::{CHANNEL, Stage};
use crate::support::model::{FakeModel, Reply};
use crate::support::redis::RedisServer;
use crate::support::slack::{Fault, MEMBER};

async fn stage_with(model: &FakeModel, redis: &RedisServer) -> Stage {
    Stage::new().await.with(model.env()).with([("REDIS_URL", redis.url())])
}

#[tokio::test]
async fn after_kill_9_a_follow_up_reaches_the_model_with_the_earlier_turns() {
    let (model, redis) = (FakeModel::start().await, RedisServer::start().await);
    model.script([Reply::text("Line 7 is not valid nginx."), Reply::text("Remove that line.")]);
    let stage = stage_with(&model, &redis).await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    let thread = bot.ask(QUESTION).await;
    answer(slack, &thread).await;
    slack.file(&thread).await;
    bot.kill().await;

    let bot = stage.start().await;
    bot.ask_in(&thread, "how do I fix it?").await;
    assert_has(&answer(slack, &thread).await, "Remove that line.");
    for earlier in [QUESTION, "Line 7 is not valid nginx."] {
        assert_has(&model.requests()[1].text(), earlier);
    }
    bot.stop().await;
}

#[tokio::test]
async fn a_worker_killed_in_the_middle_of_a_post_does_not_double_it() {
    let stage = Stage::new().await;
    let (bot, slack) = (stage.start().await, &stage.slack);
    slack.fail("chat.postMessage", [Fault::Hang]);
    let thread = bot.ask(QUESTION).await;
    slack.post(&thread).await;
    bot.kill().await;

    let bot = stage.start().await;
    slack.file(&thread).await;
    bot.stop().await;
}

#[tokio::test]
async fn a_stalled_workers_job_is_finished_in_the_same_message_and_it_cannot_overwrite_that() {
    let (model, redis) = (FakeModel::start().await, RedisServer::start().await);
    let (stale, gate) = Reply::text("The stale answer.").held();
    model.script([stale, Reply::text("The fresh answer."), Reply::text("The follow-up.")]);
    let stage = stage_with(&model, &redis).await;
    let (stalled, slack) = (stage.start().await, &stage.slack);
    let thread = stalled.ask(QUESTION).await;
    let ts = preliminary(slack, &thread).await;
    gate.arrived().await;

    stalled.signal("STOP").await;
    gate.release();
    let successor = stage.start().await;
    assert_has(&slack.update(&thread, &ts, is_final).await, "The fresh answer.");
    slack.file(&thread).await;
    successor.stop().await;

    stalled.signal("CONT").await;
    stalled.until_readiness_is(http::StatusCode::OK).await;
    stalled.ask_in(&thread, "why?").await;
    assert_has(&answer(slack, &thread).await, "The follow-up.");
    let history = model.requests()[2].text();
    assert!(history.contains("The fresh answer.") && !history.contains("The stale answer."), "{history}");
    stalled.stop().await;
}

#[tokio::test]
async fn sigterm_hands_the_job_back() {
    let (model, redis) = (FakeModel::start().await, RedisServer::start().await);
    let (never, gate) = Reply::text("Too late.").held();
    model.script([never, Reply::text("A bad directive.")]);
    let stage = stage_with(&model, &redis).await;
    let (leaving, slack) = (stage.start().await, &stage.slack);
    let thread = leaving.ask(QUESTION).await;
    let ts = preliminary(slack, &thread).await;
    gate.arrived().await;

    leaving.stop().await;
    let lease = format!("inquest:lease:slack:{CHANNEL}:{}", thread.ts);
    assert_eq!(redis.query::<Vec<String>>(&["HMGET", &lease, "token", "attempts"]).await, ["", "0"]);
    let successor = stage.start().await;
    assert_has(&slack.update(&thread, &ts, is_final).await, "A bad directive.");
    slack.file(&thread).await;
    successor.stop().await;
}

#[tokio::test]
async fn a_thread_waits_its_turn_on_any_replica_while_others_run_and_stop_crosses_replicas() {
    let (model, redis) = (FakeModel::start().await, RedisServer::start().await);
    let (never, gate) = Reply::text("Too late.").held();
    model.script([never, Reply::text("The other thread."), Reply::text("The second question.")]);
    let stage = stage_with(&model, &redis).await;
    let (one, slack) = (stage.start().await, &stage.slack);
    let thread = one.ask(QUESTION).await;
    let ts = preliminary(slack, &thread).await;
    gate.arrived().await;

    let other = stage.start().await;
    other.ask_in(&thread, "why?").await;
    let elsewhere = other.ask(QUESTION).await;
    assert_has(&answer(slack, &elsewhere).await, "The other thread.");
    slack.file(&elsewhere).await;

    let mut stop = stage.mention(Some(&thread), MEMBER, "stop");
    other.hear(&stop).await;
    stop["type"] = json!("message");
    one.hear(&stop).await;
    assert_has(&slack.update(&thread, &ts, is_final).await, "Stopped on request");
    assert_has(&answer(slack, &thread).await, "The second question.");
    slack.file(&thread).await;
    tokio::join!(one.stop(), other.stop());
}
