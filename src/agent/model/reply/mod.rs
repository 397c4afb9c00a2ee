//! Turns what a provider answered into a turn.

mod openai;

use genai::chat::{ChatResponse, ContentPart, StopReason};
use serde_json::Value;

use super::cost::Tokens;
use super::failure::{Failure, Remedy};
use super::provider::{Dialect, Target};
use super::replay::{Part, Replay};
use super::{Call, Turn};

pub const CUT_OFF: &str = "\n\n(Cut off at the model's output limit.)";

#[derive(Default)]
pub(super) struct Reply {
    parts: Vec<Part>,
    calls: Vec<Call>,
    stop: Option<StopReason>,
    pub tokens: Option<Tokens>,
}

impl Reply {
    /// `parsed` is the library's reading of `body`, if it could make one.
    pub fn read(dialect: Dialect, parsed: Option<ChatResponse>, body: &Value) -> Option<Self> {
        match dialect {
            Dialect::ChatCompletions | Dialect::Ollama => openai::chat(body),
            Dialect::Responses => openai::responses(body),
            Dialect::Claude | Dialect::Converse | Dialect::Gemini => match parsed {
                Some(response) => Some(Self::from_library(dialect, response)),
                None => body
                    .pointer("/promptFeedback/blockReason")
                    .map(|_| Self { stop: Some(StopReason::ContentFilter(String::new())), ..Self::default() }),
            },
        }
    }

    fn from_library(dialect: Dialect, response: ChatResponse) -> Self {
        let tokens = tokens(dialect, &response.usage);
        let mut reply = Self { stop: response.stop_reason, tokens, ..Self::default() };
        for part in response.content {
            match part {
                ContentPart::Text(text) => reply.parts.push(Part::Text(text)),
                ContentPart::ReasoningContent(text) => reply.parts.push(Part::Reasoning(text)),
                ContentPart::ThoughtSignature(signature) => reply.parts.push(Part::Signature(signature)),
                ContentPart::Custom(block) => reply.parts.push(Part::Opaque(block.data)),
                ContentPart::ToolCall(call) => reply.push_call(Some(call.call_id), call.fn_name, call.fn_arguments),
                ContentPart::Binary(_) | ContentPart::ToolResponse(_) => {}
            }
        }
        reply
    }

    fn push_call(&mut self, id: Option<String>, name: String, arguments: Value) {
        let usable = |id: &String| !id.is_empty() && self.calls.iter().all(|call| call.id != *id);
        let id = id.filter(usable).unwrap_or_else(|| format!("unnamed_{}", self.calls.len()));
        let arguments = match arguments {
            Value::Null => "{}".into(),
            Value::String(written) if written.trim().is_empty() => "{}".into(),
            Value::String(written) => written,
            parsed => parsed.to_string(),
        };
        self.calls.push(Call { id, name, arguments });
        self.parts.push(Part::Call);
    }

    pub fn bytes(&self) -> usize {
        self.text().len() + self.calls.iter().map(|call| call.arguments.len()).sum::<usize>()
    }

    fn text(&self) -> String {
        let texts =
            self.parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None });
        let text: String = texts.collect();
        // A server with no reasoning parser leaves the model's thoughts in the text.
        let answer = match text.trim_start().strip_prefix("<think>") {
            Some(thoughts) => thoughts.split_once("</think>").map_or("", |(_, answer)| answer),
            None => &text,
        };
        answer.trim().to_owned()
    }

    pub fn into_turn(self, target: &Target) -> Result<Turn, Failure> {
        let mut text = self.text();
        let empty = text.is_empty() && self.calls.is_empty();
        match &self.stop {
            Some(stop) if stop.raw() == "model_context_window_exceeded" => return Err(Failure::overflow()),
            Some(StopReason::ContentFilter(_)) => {
                return Err(Failure::new(Remedy::None, "the provider's content filter stopped the reply"));
            }
            Some(StopReason::MaxTokens(_)) if empty => {
                let advice = "the output limit was reached before any answer: raise model.max_output_tokens";
                return Err(Failure::new(Remedy::None, advice));
            }
            Some(StopReason::MaxTokens(_)) if self.calls.is_empty() => text.push_str(CUT_OFF),
            Some(stop) if stop.raw().to_lowercase().starts_with("malformed") => {
                return Err(Failure::new(Remedy::Retry, "the model wrote a malformed tool call"));
            }
            _ if empty => return Err(Failure::new(Remedy::Retry, "the reply was empty")),
            _ => {}
        }
        Ok(Turn { text, calls: self.calls, replay: Some(Replay::new(&target.name, self.parts)) })
    }
}

fn tokens(dialect: Dialect, usage: &genai::chat::Usage) -> Option<Tokens> {
    let count = |number: Option<i32>| number.and_then(|number| u64::try_from(number).ok()).unwrap_or(0);
    let cache = usage.prompt_tokens_details.as_ref();
    let cache_read = count(cache.and_then(|cache| cache.cached_tokens));
    let cache_write = count(cache.and_then(|cache| cache.cache_creation_tokens));
    let left_out_of_input = if dialect == Dialect::Converse { cache_read + cache_write } else { 0 };
    let thoughts_only = usage.completion_tokens_details.as_ref().and_then(|details| details.reasoning_tokens);
    let input = count(usage.prompt_tokens) + left_out_of_input;
    let output = count(usage.completion_tokens.or(thoughts_only));
    (input > 0).then_some(Tokens { input, cache_read, cache_write, output, ..Tokens::default() })
}
