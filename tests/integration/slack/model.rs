//! Conversations in which a scripted model digs deeper.

use serde_json::json;

use super::{NGINX_ERROR, QUESTION, assert_has};
use crate::support::bot::{CHANNEL, Stage};
use crate::support::model::{FakeModel, Reply};
use crate::support::slack::{FakeSlack, GUEST, MEMBER, Thread, Written};

pub fn is_final(text: &str) -> bool {
    !text.contains("Preliminary")
}

/// Reads up to where the bot waits for the model and has no write in flight. Gives the message's `ts`.
pub async fn preliminary(slack: &FakeSlack, thread: &Thread) -> String {
    let is_waiting = |text: &str| text.contains("Weighing the evidence");
    let (ts, text) = slack.post(thread).await;
    assert_has(&text, "Preliminary");
    if !is_waiting(&text) {
        slack.update(thread, &ts, is_waiting).await;
    }
    ts
}

/// A quick model may finish before there is time for a preliminary post.
pub async fn answer(slack: &FakeSlack, thread: &Thread) -> String {
    match slack.post(thread).await {
        (_, text) if is_final(&text) => text,
        (ts, _) => slack.update(thread, &ts, is_final).await,
    }
}

#[tokio::test]
async fn the_first_diagnosis_is_posted_then_updated_and_the_draft_is_uploaded() {
    let model = FakeModel::start().await;
    let (conclusion, gate) = Reply::text("Line 7 is not valid nginx.\n===DRAFT POSTMORTEM===\n# Draft\nA typo.").held();
    model.script([Reply::call("get_k8s_events", json!({ "namespace": "toto" })), conclusion]);
    let stage = Stage::new().await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);

    let thread = bot.ask(QUESTION).await;
    let (ts, first) = slack.post(&thread).await;
    assert_has(&first, NGINX_ERROR);
    let status = |text: &str| text.split_once("Preliminary").unwrap().1.to_owned();
    if !status(&first).contains("events") {
        slack.update(&thread, &ts, |text| status(text).contains("events")).await;
    }
    gate.arrived().await;
    assert_has(model.requests()[1].results()[0], "BackOff");

    gate.release();
    let last = slack.update(&thread, &ts, is_final).await;
    assert_has(&last, "Line 7 is not valid nginx.");
    assert!(!last.contains("A typo"), "{last}");
    assert_has(&slack.file(&thread).await.1, "# Draft\nA typo.");
    bot.stop().await;
}

#[tokio::test]
async fn a_changed_cause_is_also_a_new_reply() {
    let model = FakeModel::start().await;
    let (conclusion, gate) =
        Reply::text("The nginx image is too old for this config [E1].\nCAUSE: Deployment toto/dummy-app").held();
    model.script([conclusion]);
    let stage = Stage::new().await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);

    let thread = bot.ask(QUESTION).await;
    let ts = preliminary(slack, &thread).await;
    gate.release();
    slack.update(&thread, &ts, is_final).await;
    let (_, correction) = slack.post(&thread).await;
    assert_has(&correction, "The likeliest cause has changed");
    assert_has(&correction, "too old");
    slack.file(&thread).await;
    bot.stop().await;
}

#[tokio::test]
async fn the_model_reads_the_thread_as_it_was_typed_and_no_secret_is_stored_or_sent() {
    const SECRET: &str = "s3cr3t-Pa55word";
    let model = FakeModel::start().await;
    model.script([Reply::text("A bad directive.")]);
    let stage = Stage::new().await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);
    let alert = json!({ "subtype": "bot_message", "bot_id": "B2", "username": "Alertmanager", "text": "",
        "blocks": [{ "type": "section", "text": { "type": "mrkdwn", "text": "Paged the web rota" } }],
        "attachments": [{ "title": "[FIRING:1] KubePodCrashLooping", "fields": [{ "title": "namespace", "value": "toto" }] }] });
    let thread = Thread::of(&slack.write(CHANNEL, None, alert));
    let pasted = format!("tried postgres://app:{SECRET}@db/shop");
    for text in ["one", "two", "three", &pasted, "<http://api.shop.io|api.shop.io> says “a &amp; b”"] {
        slack.write(CHANNEL, Some(&thread), json!({ "user": MEMBER, "text": text }));
    }

    bot.ask_in(&thread, &format!("? password={SECRET}")).await;
    answer(slack, &thread).await;
    assert!(slack.file(&thread).await.0.starts_with("postmortem-toto"), "the alert set the scope");
    let request = &model.requests()[0];
    for expected in ["Alertmanager", "Paged the web rota", "namespace: toto", "On Call", "api.shop.io says \"a & b\""] {
        assert_has(&request.text(), expected);
    }
    assert!(!request.raw.contains(SECRET));

    // Killed, so that the write-ahead log still holds the job.
    bot.kill().await;
    let files =
        std::fs::read_dir(stage.data_directory()).unwrap().map(|file| std::fs::read(file.unwrap().path()).unwrap());
    let stored = String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned();
    assert!(stored.contains("slack-mention") && !stored.contains(SECRET));
}

#[tokio::test]
async fn a_long_answer_is_split_and_pings_nobody() {
    let lines: Vec<String> =
        (1..=150).map(|step| format!("Step {step}: tell <!channel> and <@U1> of https://a.example/x")).collect();
    let model = FakeModel::start().await;
    model.always(Reply::text(format!("The config is bad [E1].\n{}", lines.join("\n"))));
    let stage = Stage::new().await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);

    // The fake fails the test on a live mention, a link or an oversized message.
    let thread = bot.ask(QUESTION).await;
    let mut parts = vec![answer(slack, &thread).await];
    while let Written::Post { text, .. } = slack.next(&thread).await {
        parts.push(text);
    }
    assert!(parts.len() > 1);
    assert_eq!(parts.concat().matches("Step ").count(), lines.len());
    bot.stop().await;
}

#[tokio::test]
async fn an_answer_whose_message_was_deleted_is_posted_afresh() {
    let model = FakeModel::start().await;
    let (conclusion, gate) = Reply::text("A bad directive.").held();
    model.script([conclusion]);
    let stage = Stage::new().await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);

    let thread = bot.ask(QUESTION).await;
    slack.delete(&preliminary(slack, &thread).await);
    gate.release();
    let fresh = loop {
        if let Written::Post { text, .. } = slack.next(&thread).await {
            break text;
        }
    };
    assert_has(&fresh, "A bad directive.");
    slack.file(&thread).await;
    bot.stop().await;
}

#[tokio::test]
async fn stop_goes_ahead_of_the_queue_and_is_not_for_guests() {
    let model = FakeModel::start().await;
    let (first, first_gate) = Reply::call("get_alerts", "{}").held();
    let (never, gate) = Reply::text("Too late.").held();
    model.script([first, never, Reply::text("The second answer.")]);
    let stage = Stage::new().await.with(model.env());
    let (bot, slack) = (stage.start().await, &stage.slack);

    let thread = bot.ask(QUESTION).await;
    let ts = preliminary(slack, &thread).await;
    bot.hear(&slack.write(CHANNEL, Some(&thread), json!({ "user": GUEST, "text": "stop" }))).await;
    first_gate.release();
    gate.arrived().await;

    bot.ask_in(&thread, "why?").await;
    let stop = slack.write(CHANNEL, Some(&thread), json!({ "user": MEMBER, "text": "Stop." }));
    bot.hear(&stop).await;
    let stopped = slack.update(&thread, &ts, is_final).await;
    assert_has(&stopped, "Stopped on request");
    assert_has(&stopped, NGINX_ERROR);
    assert_eq!(slack.reaction(stop["ts"].as_str().unwrap()).await, "octagonal_sign");

    bot.hear(&stop).await;
    assert_has(&answer(slack, &thread).await, "The second answer.");
    slack.file(&thread).await;
    bot.stop().await;
}
