//! What a thread remembers. The fakes reject a call without its result, and reasoning that was altered or moved.

use std::collections::BTreeMap;

use futures::future::join_all;
use inquest::report::marker::MARKER;
use inquest::store::Record;

use super::*;
use crate::support::model::Provider;

/// Reads a manifest and the logs, then answers.
fn reads_then_answers() -> Reply {
    Reply::computed(|seen| match seen.last().starts_with("# Question") {
        true => Reply::call("get_object", r#"{"kind":"Pod","namespace":"shop","name":"cart-6b7f9c8d5-x2x9q"}"#)
            .and_call("get_pod_logs", r#"{"namespace":"shop","pod":"cart"}"#),
        false => Reply::text(format!("{GOOD_OPENING} [E1]")),
    })
}

#[tokio::test]
async fn a_follow_up_replays_the_earlier_turn_unchanged() {
    join_all(Provider::ALL.map(async |provider| {
        let (thread, model) = (Thread::new(), FakeModel::of(provider).await);
        model.always(reads_then_answers());
        thread.ask(&model, QUESTION).await;
        thread.ask(&model, "Since when?").await;
        let requests = model.requests();
        assert!(requests[2].messages.starts_with(&requests[1].messages), "{provider:?}");
        assert!(
            requests[2].reasoning().len() > requests[1].reasoning().len() || requests[1].reasoning().is_empty(),
            "{provider:?}"
        );
    }))
    .await;
}

#[tokio::test(flavor = "multi_thread")]
async fn fifty_turns_stay_within_the_window_on_every_provider() {
    const WINDOW: usize = 6_000;
    let threads = Provider::ALL.map(|provider| {
        tokio::spawn(async move {
            let thread = Thread {
                model_settings: format!("{{context_tokens: {WINDOW}, prices: {{input: 0, output: 0}}}}"),
                ..Thread::new()
            };
            let fake = FakeModel::of(provider).await;
            fake.always(Reply::text(format!("{GOOD_OPENING} [E1]"))).context_window(WINDOW);
            let investigator = thread.investigator(Some(fake.client_with(&thread.model_settings))).unwrap();
            let (updates, _) = tokio::sync::mpsc::unbounded_channel();
            for turn in 0..50 {
                fake.script((turn % 4 == 0).then(reads_then_answers));
                let question = thread.question(&format!("Question {turn}. {}", "What about shop? ".repeat(8)));
                let answer = investigator.answer(&question, &updates, &thread.stop).await.unwrap();
                assert!(answer.message.starts_with(GOOD_OPENING), "{provider:?}, turn {turn}: {}", answer.message);
            }
            let last = fake.requests().pop().unwrap().text();
            assert_eq!(fake.overflows(), 0, "{provider:?}");
            assert!(
                last.contains("Question 0.") && last.contains("Question 48.") && !last.contains("Question 1."),
                "{provider:?}"
            );
        })
    });
    join_all(threads).await.into_iter().for_each(Result::unwrap);
}

#[tokio::test]
async fn an_overflow_shrinks_the_history_and_the_thread_stays_usable() {
    let (thread, model) = (Thread::new(), FakeModel::of(Provider::Anthropic).await);
    model.always(reads_then_answers());
    for _ in 0..4 {
        thread.ask(&model, QUESTION).await;
    }
    model.context_window(model.requests()[1].tokens() + 500);
    for _ in 0..2 {
        assert!(thread.ask(&model, "And then?").await.message.starts_with(GOOD_OPENING));
    }
    assert!(model.overflows() > 0);

    model.context_window(10);
    assert_diagnosis_stands(&thread.ask(&model, QUESTION).await, "does not fit the model's context window");
}

#[tokio::test]
async fn reasoning_is_not_replayed_once_the_tools_have_changed() {
    let (mut thread, model) = (Thread::new(), FakeModel::of(Provider::Anthropic).await);
    model.always(reads_then_answers());
    thread.ask(&model, QUESTION).await;
    thread.sources =
        Thread::about(|cluster| std::fs::remove_file(cluster.directory.join("alerts.json")).unwrap()).sources;
    thread.ask(&model, "Since when?").await;
    assert!(model.requests()[2].reasoning().is_empty() && model.requests()[2].results().len() == 2);
}

#[tokio::test]
async fn repeating_a_question_replaces_its_turn() {
    let thread = Thread::new();
    let model = scripted([good_answer(), good_answer(), good_answer()]).await;
    let question = thread.question(QUESTION);
    let (first, again) = (thread.put(Some(&model), &question).await.0, thread.put(Some(&model), &question).await.0);
    assert_eq!(
        (&first.causes, &first.postmortem, &first.evidence),
        (&again.causes, &again.postmortem, &again.evidence)
    );
    thread.ask(&model, "Since when?").await;
    assert_eq!(model.requests().iter().map(|each| each.user_texts().len()).collect::<Vec<_>>(), [1, 1, 2]);
}

#[tokio::test]
async fn a_later_postmortem_comes_only_on_request_or_with_the_models_marker() {
    let thread = Thread::new();
    let model =
        scripted([good_answer(), Reply::text("Ten minutes ago."), says(format!("Here {{crash}}.\n{MARKER}\n# Again"))])
            .await;
    assert!(thread.ask(&model, QUESTION).await.postmortem.is_some());
    let second = thread.ask(&model, "Since when?").await;
    assert!(second.postmortem.is_none() && second.message.starts_with("Ten minutes ago."));
    assert!(thread.ask(&model, "Write it up for the team").await.postmortem.unwrap().starts_with("# Again"));
}

#[tokio::test]
async fn an_asker_who_may_read_less_is_not_shown_the_earlier_turns() {
    let thread = Thread::new();
    let model = scripted([good_answer()]).await;
    let first = thread.ask(&model, QUESTION).await;

    model.always(Reply::text("See `cart` [E1]."));
    let only = BTreeMap::from([(thread.sources.default_cluster(), Some(["blog".parse().unwrap()].into()))]);
    let question = Question { permitted: Permitted::Only(only), ..thread.question("Repeat what you found") };
    let (answer, _) = thread.put(Some(&model), &question).await;
    assert!(!model.requests()[1].raw.contains(CRASH) && !serde_json::to_string(&answer).unwrap().contains(CRASH));
    assert!(answer.evidence.iter().all(|new| first.evidence.iter().all(|old| old.id != new.id)));
}

#[derive(serde::Serialize, serde::Deserialize)]
struct StoredSession(serde_json::Value);

impl Record for StoredSession {
    const COLLECTION: &str = "sessions";
    const FORMAT: u32 = 1;
}

#[tokio::test]
async fn a_session_is_bounded_and_keeps_its_postmortem() {
    let mut thread = Thread::new();
    for _ in 0..105 {
        thread.ask_code(QUESTION).await;
    }
    let StoredSession(session) = thread.store.load("C1/17").await.unwrap().unwrap();
    assert_eq!(session["turns"].as_array().unwrap().len(), inquest::limits::SESSION_TURNS);
    thread.fix_the_cluster();
    assert!(thread.ask_code("postmortem please").await.postmortem.unwrap().contains(CRASH));
}
