//! One interface to every model provider.

use serde::{Deserialize, Serialize};

use crate::env::Env;
use crate::report::Usage;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

/// The configured model, with its fallback.
pub struct Model {}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    /// The same for every request of a thread, for providers that cache by key.
    pub cache_key: &'a str,
}

#[derive(Clone, Debug)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: schemars::Schema,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Message {
    User(String),
    Assistant(Turn),
    /// One result for each call of the turn before it.
    Results(Vec<ToolResult>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    pub text: String,
    pub calls: Vec<Call>,
    /// Reasoning and signatures, replayed unchanged. Some providers bind them to everything that came before, so
    /// whoever rewrites or drops earlier history sets this to `None` in every turn that is kept.
    pub replay: Option<Replay>,
}

/// A turn as its provider gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which is not always valid JSON.
    pub arguments: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolResult {
    pub call_id: String,
    pub name: String,
    pub content: String,
}

#[derive(Debug, thiserror::Error)]
pub enum ModelError {
    #[error("the conversation does not fit the model's context window")]
    ContextOverflow,
    /// Retries and the fallback model are used up. The text holds no credential and no part of the request.
    #[error("{0}")]
    Failed(String),
}

impl Model {
    /// `None` unless a model is named, whatever keys the environment holds.
    pub fn configured(_settings: &Settings, _env: &Env) -> anyhow::Result<Option<Self>> {
        Ok(None)
    }

    /// "provider/model".
    pub fn name(&self) -> &str {
        ""
    }

    pub fn context_tokens(&self) -> u64 {
        128_000
    }

    /// What that many tokens would cost at most, for reserving budget before a request.
    pub fn worst_cost_usd(&self, _input_tokens: u64) -> f64 {
        0.0
    }

    /// Gives a turn with text, calls or both. Every attempt is added to `usage`, failed ones too.
    pub async fn complete(&self, _request: Request<'_>, _usage: &mut Usage) -> Result<Turn, ModelError> {
        Err(ModelError::Failed("no model".into()))
    }
}
