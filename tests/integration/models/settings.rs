//! Choosing a model, and what a mistake in doing so says.

use inquest::google::Credentials;
use inquest::model::Model;
use serde_json::json;

use super::Thread;
use crate::support::google::{FakeGoogle, PROJECT};
use crate::support::model::{FakeModel, KEY, Provider, Reply};

fn configured(yaml: &str, variables: &str) -> anyhow::Result<Option<Model>> {
    let env = variables.split(' ').filter_map(|variable| variable.split_once('=')).collect();
    Model::configured(&serde_saphyr::from_str(yaml).unwrap(), &env)
}

#[test]
fn a_key_alone_turns_no_model_on() {
    assert!(configured("{}", "OPENAI_API_KEY=k INQUEST_MODEL_KEY=k INQUEST_MODEL=").unwrap().is_none());
}

#[test]
fn each_mistake_says_what_to_fix() {
    for (yaml, variables, advice) in [
        ("{}", "INQUEST_MODEL=gpt-5.6", "must be PROVIDER/MODEL, where PROVIDER is one of: anthropic, azure"),
        ("{}", "INQUEST_MODEL=openai/", "must be PROVIDER/MODEL"),
        ("{}", "INQUEST_MODEL=antropic/claude", "Did you mean anthropic?"),
        ("{}", "INQUEST_MODEL=vertex_ai/gemini-3.8-flash", "Did you mean vertex?"),
        ("{}", "INQUEST_MODEL=anthropic/claude OPENAI_API_KEY=k", "set ANTHROPIC_API_KEY"),
        ("{}", "INQUEST_MODEL=openai/gpt OPENAI_API_KEY=“k”", "copy it again"),
        ("{}", "INQUEST_MODEL=openai-compatible/any", "set INQUEST_MODEL_URL"),
        ("{}", "INQUEST_MODEL=openai-compatible/any INQUEST_MODEL_URL=llama:8080/v1", "starts with http://"),
        ("{}", "INQUEST_MODEL=azure/any AZURE_OPENAI_API_KEY=k", "set AZURE_OPENAI_ENDPOINT"),
        ("{}", "INQUEST_MODEL=bedrock/any AWS_BEARER_TOKEN_BEDROCK=k", "set AWS_REGION"),
        ("{}", "INQUEST_MODEL=bedrock/any AWS_REGION=eu-west-1", "set AWS_BEARER_TOKEN_BEDROCK"),
        ("{}", "INQUEST_MODEL=vertex/llama", "must start with \"gemini\" or \"claude\""),
        ("region: Iowa (US)", "INQUEST_MODEL=vertex/gemini-3", "is not a name such as"),
        ("extra_body: {top_k: 1}", "INQUEST_MODEL=vertex/claude-4", "extra_body cannot be sent"),
        ("context_tokens: 0", "INQUEST_MODEL=ollama/any", "model.context_tokens"),
        ("timeout_seconds: 0", "INQUEST_MODEL=ollama/any", "model.timeout_seconds"),
        ("prices: {input: -1, output: 1}", "INQUEST_MODEL=ollama/any", "model.prices"),
        ("fallback: {name: openai/gpt}", "INQUEST_MODEL=ollama/any", "model.fallback: openai/gpt needs an API key"),
        ("{name: openai/gpt, key: k}", "INQUEST_MODEL=deepseek/chat", "set DEEPSEEK_API_KEY"),
    ] {
        let error = configured(yaml, variables).err().unwrap_or_else(|| panic!("{yaml} {variables} was accepted"));
        assert!(error.to_string().contains(advice), "{error}");
    }
}

#[test]
fn the_window_and_worst_cost_cover_the_fallback() {
    let local = configured("name: ollama/any", "").unwrap().unwrap();
    assert_eq!((local.name(), local.worst_cost_usd(1000)), ("ollama/any", 0.0));
    let yaml = "{name: ollama/any, fallback: {name: openai/gpt, key: k, context_tokens: 16000}}";
    let both = configured(yaml, "").unwrap().unwrap();
    assert!(both.context_tokens() == 16_000 && both.worst_cost_usd(1000) > 0.0);
}

#[tokio::test]
async fn the_url_is_taken_as_people_paste_it() {
    let fake = FakeModel::start().await;
    fake.always(Reply::text("Done."));
    for ending in ["", "/", "/chat/completions", "?api-version=1"] {
        let (name, url) = (fake.provider.name(), fake.base_url() + ending);
        let model = configured("{}", &format!("INQUEST_MODEL={name} INQUEST_MODEL_URL={url} INQUEST_MODEL_KEY={KEY}"));
        assert_eq!(Thread::new().step(&model.unwrap().unwrap()).await.unwrap().text, "Done.");
    }
}

#[tokio::test]
async fn extra_fields_are_merged_with_the_defaults() {
    use Provider::*;
    for (provider, extra, place, expected) in [
        (OpenRouter, "{}", "provider", json!({"zdr": true})),
        (OpenRouter, "{provider: {sort: price}}", "provider", json!({"zdr": true, "sort": "price"})),
        (OpenRouter, "{provider: {zdr: false}}", "provider", json!({"zdr": false})),
        (Anthropic, "{thinking: {type: adaptive}}", "thinking", json!({"type": "adaptive"})),
        (OpenAi, "{reasoning: {effort: low}}", "reasoning", json!({"effort": "low"})),
        (Ollama, "{options: {seed: 1}}", "options", json!({"num_ctx": 32768, "num_predict": 8192, "seed": 1})),
        (
            VertexGemini,
            "{generationConfig: {seed: 1}}",
            "generationConfig",
            json!({"maxOutputTokens": 8192, "seed": 1}),
        ),
    ] {
        let fake = FakeModel::of(provider).await;
        fake.script([Reply::text("Done.")]);
        Thread::new().step(&fake.client_with(&format!("extra_body: {extra}"))).await.unwrap();
        assert_eq!(fake.requests()[0].json[place], expected);
    }
}

#[tokio::test]
async fn a_google_token_is_fetched_at_first_use_and_kept() {
    let fake = FakeModel::of(Provider::VertexGemini).await;
    fake.always(Reply::text("Done."));
    let (model, google) = (fake.client(), fake.google.as_ref().unwrap());
    assert_eq!(google.tokens_issued(), 0);
    Thread::new().step(&model).await.unwrap();
    Thread::new().step(&model).await.unwrap();
    assert_eq!(google.tokens_issued(), 1);
}

#[tokio::test]
async fn a_google_key_file_is_read_as_people_save_it_or_the_error_says_why() {
    let google = FakeGoogle::start().await;
    let (variable, path) = google.env();
    let key = std::fs::read_to_string(&path).unwrap();
    let credentials = |value: &str| Credentials::new(&[(variable, value)].into_iter().collect());

    std::fs::write(&path, format!("\u{feff}{}", key.replace('\n', "\r\n"))).unwrap();
    assert_eq!(credentials(&path).project().await.unwrap(), PROJECT);

    std::fs::write(&path, r#"{"type": "authorized_user"}"#).unwrap();
    assert!(credentials(&path).token().await.unwrap_err().to_string().contains("not a service account key"));

    let utf16: Vec<u8> = format!("\u{feff}{key}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(&path, utf16).unwrap();
    assert!(credentials(&path).token().await.unwrap_err().to_string().contains("UTF-8"));

    let pasted = format!("{:#}", credentials(&key).token().await.unwrap_err());
    assert!(pasted.contains("cannot be read") && !pasted.contains("PRIVATE"), "{pasted}");
}
