//! Reads replies in OpenAI's two formats, and Ollama's, which is a near relative.
//!
//! The library's own readers fail a whole reply over one call's malformed arguments, trim reasoning and drop the cost.

use genai::chat::StopReason;
use serde::Deserialize;
use serde_json::Value;

use super::{Part, Reply, Tokens};

pub(super) fn chat(body: &Value) -> Option<Reply> {
    let body = Chat::deserialize(body).ok()?;
    let ollama_usage =
        Usage { prompt_tokens: body.prompt_eval_count, completion_tokens: body.eval_count, ..Usage::default() };
    let choice = body.choices.into_iter().flatten().next();
    let Choice { message, finish_reason } =
        choice.unwrap_or(Choice { message: body.message, finish_reason: body.done_reason });
    let tokens = body.usage.unwrap_or(ollama_usage).tokens();
    let mut reply = Reply { stop: finish_reason.map(StopReason::from), tokens, ..Reply::default() };

    let message = message.unwrap_or_default();
    reply.parts.extend(message.reasoning_content.or(message.thinking).map(Part::Reasoning));
    reply.parts.extend(message.reasoning_details.into_iter().flatten().map(Part::Opaque));
    reply.parts.extend(message.content.map(|content| Part::Text(content.into_text())));
    for call in message.tool_calls.into_iter().flatten() {
        reply.push_call(call.id, call.function.name, call.function.arguments);
    }
    Some(reply)
}

pub(super) fn responses(body: &Value) -> Option<Reply> {
    let body = Responses::deserialize(body).ok()?;
    let stop = body.incomplete_details.map(|details| match details.reason.as_str() {
        "max_output_tokens" => StopReason::MaxTokens(details.reason),
        _ => details.reason.into(),
    });
    let mut reply = Reply { stop, tokens: body.usage.and_then(Usage::tokens), ..Reply::default() };
    for item in body.output {
        match item {
            Item::Message { content } => reply.parts.push(Part::Text(content.into_text())),
            Item::FunctionCall { call_id, name, arguments } => reply.push_call(call_id, name, arguments),
            Item::Reasoning { encrypted_content } => reply.parts.extend(encrypted_content.map(Part::Signature)),
            Item::Other => {}
        }
    }
    Some(reply)
}

#[derive(Deserialize)]
struct Chat {
    choices: Option<Vec<Choice>>,
    usage: Option<Usage>,
    // The rest are Ollama's.
    message: Option<ChatMessage>,
    done_reason: Option<String>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<ChatMessage>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct ChatMessage {
    content: Option<Content>,
    tool_calls: Option<Vec<ChatCall>>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<Value>>,
    thinking: Option<String>,
}

#[derive(Deserialize)]
struct ChatCall {
    id: Option<String>,
    function: Function,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Function {
    name: String,
    arguments: Value,
}

#[derive(Deserialize)]
struct Responses {
    output: Vec<Item>,
    incomplete_details: Option<Incomplete>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: String,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    Message {
        content: Content,
    },
    FunctionCall {
        call_id: Option<String>,
        name: String,
        arguments: Value,
    },
    Reasoning {
        encrypted_content: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Chunks(Vec<Chunk>),
}

#[derive(Deserialize)]
struct Chunk {
    text: Option<String>,
}

impl Content {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Chunks(chunks) => chunks.into_iter().filter_map(|chunk| chunk.text).collect(),
        }
    }
}

/// Some gateways send both formats' names at once, so these cannot be aliases.
#[derive(Default, Deserialize)]
struct Usage {
    prompt_tokens: Option<u64>,
    input_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    output_tokens: Option<u64>,
    prompt_tokens_details: Option<Cache>,
    input_tokens_details: Option<Cache>,
    prompt_cache_hit_tokens: Option<u64>,
    /// A number at OpenRouter; other servers put other things here.
    #[serde(default)]
    cost: Value,
}

#[derive(Default, Deserialize)]
struct Cache {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
}

impl Usage {
    fn tokens(self) -> Option<Tokens> {
        let cache = self.prompt_tokens_details.or(self.input_tokens_details).unwrap_or_default();
        Some(Tokens {
            input: self.prompt_tokens.or(self.input_tokens).filter(|tokens| *tokens > 0)?,
            cache_read: cache.cached_tokens.or(self.prompt_cache_hit_tokens).unwrap_or(0),
            cache_write: cache.cache_write_tokens.unwrap_or(0),
            output: self.completion_tokens.or(self.output_tokens).unwrap_or(0),
            cost_usd: self.cost.as_f64(),
            guessed: false,
        })
    }
}
