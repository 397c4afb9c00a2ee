//! One interface to every model provider.

mod chat;
mod cost;
mod endpoint;
mod failure;
mod provider;
mod replay;
mod reply;
mod request;
mod settings;

use serde::{Deserialize, Serialize};

use self::endpoint::Endpoint;
use self::failure::Remedy;
pub(crate) use self::replay::Replay;
pub(crate) use self::reply::CUT_OFF;
pub(crate) use self::settings::Settings;
use tracing::Instrument;

use crate::env::Env;
use crate::report::Usage;
use crate::telemetry::METRICS;

/// The configured model, with its fallback.
pub struct Model {
    primary: Endpoint,
    fallbacks: Vec<Endpoint>,
}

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
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let settings = settings.overridden_by(env);
        if settings.name.is_none() {
            return Ok(None);
        }
        let primary = Endpoint::new(&settings, env)?;
        let fallbacks = std::iter::successors(settings.fallback.as_deref(), |settings| settings.fallback.as_deref())
            .map(|settings| Endpoint::new(settings, env).map_err(|error| anyhow::anyhow!("model.fallback: {error:#}")))
            .collect::<anyhow::Result<_>>()?;
        Ok(Some(Self { primary, fallbacks }))
    }

    /// "provider/model".
    pub fn name(&self) -> &str {
        &self.primary.target.name
    }

    /// The smallest window among the models, so that a fallback can take over any request.
    pub fn context_tokens(&self) -> u64 {
        self.endpoints().map(|endpoint| endpoint.target.context_tokens).fold(u64::MAX, u64::min)
    }

    /// What that many tokens would cost at most, for reserving budget before a request.
    pub fn worst_cost_usd(&self, input_tokens: u64) -> f64 {
        self.endpoints().map(|endpoint| endpoint.worst_cost_usd(input_tokens)).fold(0.0, f64::max)
    }

    /// Gives a turn with text, calls or both. Every attempt is added to `usage`, failed ones too.
    pub async fn complete(&self, request: Request<'_>, usage: &mut Usage) -> Result<Turn, ModelError> {
        let mut failures = Vec::new();
        for endpoint in self.endpoints() {
            let (before, span) = (*usage, tracing::debug_span!("model", model = endpoint.target.name));
            let outcome = endpoint.complete(request, usage).instrument(span).await;
            let (input, output) =
                (usage.input_tokens - before.input_tokens, usage.output_tokens - before.output_tokens);
            METRICS.model_used(input, output, usage.cost_usd - before.cost_usd);
            match outcome {
                Ok(turn) => return Ok(turn),
                Err(failure) if failure.remedy == Remedy::Shrink => return Err(ModelError::ContextOverflow),
                Err(failure) => {
                    tracing::warn!(model = endpoint.target.name, %failure, "the model failed");
                    failures.push(format!("{}: {failure}", endpoint.target.name));
                }
            }
        }
        Err(ModelError::Failed(failures.join("; ")))
    }

    fn endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        std::iter::once(&self.primary).chain(&self.fallbacks)
    }
}

impl<'a> Request<'a> {
    /// The prompt and everything said since.
    fn texts(self) -> impl Iterator<Item = &'a str> {
        let said = self.messages.iter().flat_map(|message| match message {
            Message::User(text) => vec![text],
            Message::Assistant(turn) => turn.calls.iter().map(|call| &call.arguments).chain([&turn.text]).collect(),
            Message::Results(results) => results.iter().map(|result| &result.content).collect(),
        });
        std::iter::once(self.system).chain(said.map(String::as_str))
    }
}
