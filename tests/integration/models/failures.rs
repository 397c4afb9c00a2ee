//! Retries, the fallback and what errors say.

use inquest::limits::MODEL_RETRIES;
use inquest::model::{Model, ModelError};
use serde_json::json;

use super::{QUESTION, Thread, on_every_provider};
use crate::support::model::{FakeModel, Provider, Reply};

async fn failure(model: &Model) -> String {
    match Thread::new().step(model).await {
        Err(ModelError::Failed(text)) => text,
        other => panic!("{} gave {other:?}", model.name()),
    }
}

#[tokio::test]
async fn passing_failures_are_retried_and_counted() {
    on_every_provider(async |fake| {
        let model = fake.client();
        let failures = [
            Reply::http_error(529, "Overloaded"),
            Reply::rate_limited(0),
            Reply::empty(),
            Reply::error_inside_200("Upstream closed"),
            Reply::raw(200, "<html>"),
        ];
        for failure in failures {
            fake.script([failure, Reply::text("Done.")]);
            let mut thread = Thread::new();
            assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
            assert_eq!(thread.usage.model_requests, 2);
        }
    })
    .await;
}

#[tokio::test]
async fn retries_are_bounded_and_the_error_says_why() {
    on_every_provider(async |fake| {
        fake.always(Reply::http_error(503, "No capacity"));
        let expected = format!("{}: the provider failed (HTTP 503: No capacity)", fake.provider.name());
        assert_eq!(failure(&fake.client()).await, expected);
        assert_eq!(fake.requests().len(), 1 + MODEL_RETRIES);
    })
    .await;
}

#[tokio::test]
async fn what_waiting_cannot_cure_is_not_retried() {
    on_every_provider(async |fake| {
        let model = fake.client();
        for (reply, advice) in [
            (Reply::http_error(400, "Unsupported parameter"), "Unsupported parameter"),
            (Reply::http_error(402, "Pay up"), "out of credit"),
            (Reply::http_error(404, "No such model"), "check the model's name"),
            (Reply::http_error(429, "insufficient_quota"), "out of credit"),
            (Reply::rate_limited(3600), "rate limit"),
            (Reply::cut_off(""), "raise model.max_output_tokens"),
        ] {
            fake.script([reply]);
            let text = failure(&model).await;
            assert!(text.contains(advice), "{text}");
        }
    })
    .await;
}

#[tokio::test]
async fn retry_after_is_obeyed() {
    on_every_provider(async |fake| {
        fake.script([Reply::rate_limited(1), Reply::text("Done.")]);
        let (model, start) = (fake.client(), std::time::Instant::now());
        Thread::new().step(&model).await.unwrap();
        assert!(start.elapsed().as_secs() >= 1);
    })
    .await;
}

#[tokio::test]
async fn an_answer_that_was_cut_off_says_so() {
    on_every_provider(async |fake| {
        fake.script([Reply::cut_off("It is safe to")]);
        let text = Thread::new().step(&fake.client()).await.unwrap().text;
        assert_eq!(text, "It is safe to\n\n(Cut off at the model's output limit.)");
    })
    .await;
}

#[tokio::test]
async fn an_overflow_is_reported_at_once() {
    on_every_provider(async |fake| {
        fake.context_window(10);
        assert!(matches!(Thread::new().step(&fake.client()).await, Err(ModelError::ContextOverflow)));
        assert_eq!(fake.overflows(), 1);
    })
    .await;
}

#[tokio::test]
async fn a_filtered_reply_is_not_asked_for_again() {
    for (provider, body) in [
        (Provider::Gemini, json!({"promptFeedback": {"blockReason": "SAFETY"}})),
        (Provider::Gemini, json!({"candidates": [{"finishReason": "SAFETY"}]})),
        (Provider::Anthropic, json!({"content": [], "stop_reason": "refusal"})),
        (Provider::Azure, json!({"output": [], "incomplete_details": {"reason": "content_filter"}})),
    ] {
        let fake = FakeModel::of(provider).await;
        fake.script([Reply::raw(200, body)]);
        assert!(failure(&fake.client()).await.contains("content filter"));
    }
}

#[tokio::test]
async fn errors_hold_neither_a_credential_nor_the_request() {
    on_every_provider(async |fake| {
        let (model, credential) = (fake.client(), fake.provider.credential());
        for reply in [
            Reply::http_error(401, format!("Incorrect key {}***", &credential[..12])),
            Reply::http_error(403, format!("{credential} is suspended")),
            Reply::http_error(400, format!("Invalid input: '{}...'", &QUESTION[..30])),
            Reply::computed(|seen| Reply::http_error(422, &seen.raw)),
        ] {
            fake.script([reply]);
            let text = failure(&model).await;
            assert!(text.contains("HTTP 4"), "{text}");
            assert!([&credential[..12], "checkout", "diagnose"].iter().all(|leak| !text.contains(leak)), "{text}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_failed_connection_does_not_show_the_url() {
    // Bound, so that no other server can take the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://user:hunter2@{}/v1?token=hunter2", socket.local_addr().unwrap());
    let env = [("INQUEST_MODEL", "openai-compatible/any"), ("INQUEST_MODEL_URL", &url)].into_iter().collect();
    let text = failure(&Model::configured(&Default::default(), &env).unwrap().unwrap()).await;
    assert!(text.contains("the connection failed") && !text.contains("hunter2"), "{text}");
}

#[tokio::test]
async fn the_fallback_answers_when_the_model_fails_or_hangs() {
    let (primary, fallback) = (FakeModel::start().await, FakeModel::of(Provider::Anthropic).await);
    let model = primary.client_with(&json!({"fallback": fallback.config()}).to_string());
    primary.always(Reply::http_error(500, "Down"));
    fallback.script([Reply::text("Done."), Reply::http_error(404, "Gone")]);
    let mut thread = Thread::new();
    assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
    assert_eq!(thread.usage.model_requests as usize, 2 + MODEL_RETRIES);
    let text = failure(&model).await;
    assert!(text.contains("Down") && text.contains("Gone"), "{text}");

    primary.always(Reply::text("Too late.").held().0);
    fallback.script([Reply::text("Done.")]);
    let model = primary.client_with(&json!({"timeout_seconds": 1, "fallback": fallback.config()}).to_string());
    let mut thread = Thread::new();
    assert_eq!(thread.step(&model).await.unwrap().text, "Done.");
    assert_eq!(thread.usage.model_requests, 2);
}
