//! What is sent to each provider, and what comes back.

use inquest::model::Message;
use serde_json::json;

use super::{QUESTION, SYSTEM, Thread, on_every_provider};
use crate::support::model::{FakeModel, Provider, Reply};

#[tokio::test]
async fn calls_results_and_reasoning_survive_the_store() {
    on_every_provider(async |fake| {
        fake.script([
            Reply::text("Looking.").and_call("get_alerts", "{}").and_call("get_pod_logs", r#"{"pod":"a"}"#),
            Reply::call("get_pod_logs", r#"{"pod":"b"}"#),
            Reply::text("It runs out of memory."),
            Reply::text("Since noon."),
        ]);
        let (model, mut thread) = (fake.client(), Thread::new());
        let first = thread.step(&model).await.unwrap();
        assert_eq!(first.text, "Looking.");
        let calls: Vec<_> = first.calls.iter().map(|call| (call.name.as_str(), call.arguments.as_str())).collect();
        assert_eq!(calls, [("get_alerts", "{}"), ("get_pod_logs", r#"{"pod":"a"}"#)]);
        thread.step(&model).await.unwrap();
        assert_eq!(thread.step(&model).await.unwrap().text, "It runs out of memory.");
        thread.say("Since when?");
        assert_eq!(thread.step(&model).await.unwrap().text, "Since noon.");

        let last = fake.requests().pop().unwrap();
        assert_eq!(last.system, SYSTEM);
        assert_eq!(last.tools, ["get_alerts", "get_pod_logs"]);
        assert_eq!(last.user_texts(), [QUESTION, "Since when?"]);
        assert_eq!(last.results(), ["result of get_alerts", "result of get_pod_logs", "result of get_pod_logs"]);
        // The fake has checked that whatever was replayed is unchanged.
        for turn in ["0", "1", "2"] {
            assert!(last.reasoning().iter().any(|text| text.contains(turn)), "{:?} lost turn {turn}", fake.provider);
        }
    })
    .await;
}

#[tokio::test]
async fn a_thread_passes_between_any_two_providers_without_the_others_reasoning() {
    on_every_provider(async |first| {
        let calls = || Reply::call("get_alerts", "{}").and_call("get_alerts", "{}");
        first.script([calls(), calls()]);
        let (model, mut thread) = (first.client(), Thread::new());
        thread.step(&model).await.unwrap();
        thread.step(&model).await.unwrap();
        let begun = thread.messages.clone();

        for provider in Provider::ALL.into_iter().filter(|provider| *provider != first.provider) {
            let second = FakeModel::of(provider).await;
            second.script([calls()]);
            thread.messages = begun.clone();
            thread.step(&second.client()).await.unwrap();
            assert_eq!(second.requests()[0].results().len(), 4);
            assert!(second.requests()[0].reasoning().is_empty());

            first.script([Reply::text("Done.")]);
            thread.step(&model).await.unwrap();
            assert!(!first.requests().pop().unwrap().reasoning().is_empty());
        }
    })
    .await;
}

#[tokio::test]
async fn another_model_of_the_same_provider_is_not_sent_the_reasoning() {
    let fake = FakeModel::of(Provider::Anthropic).await;
    fake.script([Reply::call("get_alerts", "{}"), Reply::text("Done.")]);
    let (model, mut thread) = (fake.client(), Thread::new());
    thread.step(&model).await.unwrap();
    let stored = serde_json::to_string(&thread.messages).unwrap().replace("claude-opus-5-5", "claude-haiku-4-5");
    thread.messages = serde_json::from_str(&stored).unwrap();
    thread.step(&model).await.unwrap();
    assert!(fake.requests()[1].reasoning().is_empty());
}

#[test]
fn the_stored_form_of_a_turn_does_not_change() {
    let stored = json!({"assistant": {
        "text": "Looking.",
        "calls": [{"id": "toolu_1", "name": "get_alerts", "arguments": "{}"}],
        "replay": {"model": "anthropic/claude-opus-5-5", "parts": [
            {"signature": "c2ln"}, {"reasoning": "Hm."}, {"opaque": {"type": "redacted_thinking", "data": "eA=="}},
            {"text": "Looking."}, "call",
        ]},
    }});
    let message: Message = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(serde_json::to_value(message).unwrap(), stored);
}

#[tokio::test]
async fn an_untidy_history_is_accepted() {
    on_every_provider(async |fake| {
        fake.script([Reply::call("functions.get pods", "{}"), Reply::text("Done.")]);
        let (model, mut thread) = (fake.client(), Thread::new());
        assert_eq!(thread.step(&model).await.unwrap().calls[0].name, "functions.get pods");
        for message in &mut thread.messages {
            match message {
                Message::Assistant(turn) => turn.replay = None,
                Message::Results(results) => results[0].content.clear(),
                Message::User(_) => {}
            }
        }
        thread.say(" ");
        thread.say("Answer now.");
        thread.tools.clear();
        assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
        assert!(fake.requests()[1].last().ends_with("Answer now."));
    })
    .await;
}

#[tokio::test]
async fn reasoning_bound_to_an_older_prompt_is_left_out() {
    let fake = FakeModel::of(Provider::Anthropic).await;
    fake.script([Reply::call("get_alerts", "{}"), Reply::text("Done.")]);
    let (model, mut thread) = (fake.client(), Thread::new());
    thread.step(&model).await.unwrap();
    thread.system += " Be brief.";
    assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
    assert_eq!(fake.take_rejections().len(), 1);
}

#[tokio::test]
async fn malformed_arguments_reach_the_caller_or_are_asked_for_again() {
    use Provider::*;
    on_every_provider(async |fake| {
        let broken = r#"{"pod": "a"#;
        fake.script([Reply::call("get_pod_logs", broken)]).always(Reply::text("Done."));
        let (model, mut thread) = (fake.client(), Thread::new());
        let turn = thread.step(&model).await.unwrap();
        match fake.provider {
            Azure | Compatible | DeepSeek | OpenAi | OpenRouter => assert_eq!(turn.calls[0].arguments, broken),
            Anthropic | VertexClaude => assert_eq!(turn.calls[0].arguments, "{}"),
            Bedrock | Gemini | Ollama | VertexGemini => assert_eq!(turn.text, "Done."),
        }
        thread.say("Go on.");
        assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
    })
    .await;
}

#[tokio::test]
async fn a_loose_compatible_server_is_understood() {
    let fake = FakeModel::start().await;
    let calls = json!([
        {"function": {"name": "get_alerts", "arguments": ""}},
        {"function": {"name": "get_pod_logs", "arguments": {"pod": "a"}}},
    ]);
    let reply = |message| Reply::raw(200, json!({"choices": [{"message": message}], "error": null}));
    fake.script([
        reply(json!({"content": "<think>Perhaps.</think>\nLooking.", "tool_calls": calls})),
        reply(json!({"content": [{"type": "text", "text": "Done."}], "tool_calls": null})),
    ]);
    let (model, mut thread) = (fake.client(), Thread::new());
    let turn = thread.step(&model).await.unwrap();
    assert_eq!(turn.text, "Looking.");
    assert_ne!(turn.calls[0].id, turn.calls[1].id);
    assert_eq!([&turn.calls[0].arguments, &turn.calls[1].arguments], ["{}", r#"{"pod":"a"}"#]);
    assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
    assert!(thread.usage.input_tokens > 0 && thread.usage.cost_is_estimate);
}

#[tokio::test]
async fn the_prompt_is_cached_where_that_must_be_asked_for() {
    use Provider::*;
    on_every_provider(async |fake| {
        fake.script([Reply::call("get_alerts", "{}"), Reply::text("Done.")]);
        let (model, mut thread) = (fake.client(), Thread::new());
        thread.step(&model).await.unwrap();
        thread.step(&model).await.unwrap();
        let requests = fake.requests();
        let marks = requests[1].raw.matches("cache_control").count();
        assert_eq!(marks, if matches!(fake.provider, Anthropic | VertexClaude | OpenRouter) { 2 } else { 0 });
        if matches!(fake.provider, Azure | OpenAi) {
            let key = &requests[0].json["prompt_cache_key"];
            assert!(key.is_string() && *key == requests[1].json["prompt_cache_key"]);
            assert_eq!(requests[1].json["store"], false);
        }
    })
    .await;
}
