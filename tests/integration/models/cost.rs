//! Tokens and money.

use super::{Thread, on_every_provider};
use crate::support::model::{FakeModel, Provider, Reply};

#[tokio::test]
async fn cost_is_the_providers_figure_or_else_the_operators_prices() {
    on_every_provider(async |fake| {
        fake.script([Reply::text("12345678")]);
        let model = fake.client_with("prices: {input: 2, output: 10, cache_read: 0.5}");
        let mut thread = Thread::new();
        thread.step(&model).await.unwrap();

        let (usage, input) = (thread.usage, fake.requests()[0].tokens() as u64);
        assert_eq!(
            (usage.model_requests, usage.input_tokens, usage.output_tokens),
            (1, input, 3),
            "{:?}",
            fake.provider
        );
        let cached = if fake.provider == Provider::Ollama { 0 } else { input / 2 };
        let priced = ((input - cached) as f64 * 2.0 + cached as f64 * 0.5 + 30.0) / 1e6;
        assert_eq!(usage.cost_usd, if fake.provider == Provider::OpenRouter { 0.0125 } else { priced });
        assert!(!usage.cost_is_estimate);
        assert!(model.worst_cost_usd(input) >= usage.cost_usd);
    })
    .await;
}

#[tokio::test]
async fn an_unknown_price_is_a_marked_estimate_and_an_empty_reply_is_paid_for() {
    let fake = FakeModel::start().await;
    fake.script([Reply::empty(), Reply::text("Done.")]);
    let mut thread = Thread::new();
    thread.step(&fake.client()).await.unwrap();
    assert_eq!(thread.usage.input_tokens, 2 * fake.requests()[0].tokens() as u64);
    assert!(thread.usage.cost_usd > 0.0 && thread.usage.cost_is_estimate);
}

#[tokio::test]
async fn a_cancelled_request_is_charged() {
    let fake = FakeModel::start().await;
    let (reply, gate) = Reply::text("Done.").held();
    fake.script([reply]);
    let (model, mut thread) = (fake.client(), Thread::new());
    tokio::select! {
        turn = thread.step(&model) => panic!("the held reply arrived: {turn:?}"),
        () = gate.arrived() => {}
    }
    assert_eq!(thread.usage.model_requests, 1);
    assert!(thread.usage.cost_usd > 0.0 && thread.usage.cost_is_estimate);
}
