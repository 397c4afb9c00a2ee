//! The providers, and the rules that all of them enforce.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};

use super::script::Speech;
use super::seen::SeenCall;
use super::{BYTES_PER_TOKEN, KEY, Said, Seen, chat};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Compatible,
    DeepSeek,
    OpenRouter,
}

/// An error that a provider answers with.
#[derive(Clone)]
pub struct Problem {
    pub status: u16,
    pub message: String,
    pub retry_after: Option<u64>,
}

/// A turn of the fake model, before it is put into a provider's format.
#[derive(Clone)]
pub struct Answer {
    pub text: String,
    /// Ids, names and raw arguments.
    pub calls: Vec<(String, String, String)>,
    pub cut_off: bool,
    pub thought: String,
    pub signature: String,
    pub request: Seen,
}

impl Provider {
    pub const ALL: [Self; 3] = [Self::Compatible, Self::DeepSeek, Self::OpenRouter];

    /// The value of `INQUEST_MODEL`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Compatible => "openai-compatible/scripted-medium",
            Self::DeepSeek => "deepseek/deepseek-chat",
            Self::OpenRouter => "openrouter/anthropic/claude-opus-5.5",
        }
    }

    pub(super) fn model(self) -> &'static str {
        self.name().split_once('/').unwrap().1
    }

    pub fn key_variable(self) -> &'static str {
        match self {
            Self::Compatible => "INQUEST_MODEL_KEY",
            Self::DeepSeek => "DEEPSEEK_API_KEY",
            Self::OpenRouter => "OPENROUTER_API_KEY",
        }
    }

    pub(super) fn base_path(self) -> &'static str {
        match self {
            Self::Compatible => "/v1",
            Self::OpenRouter => "/api/v1",
            _ => "",
        }
    }

    pub(super) fn read(self, uri: &Uri, headers: &HeaderMap, raw: &[u8], answers: &[Answer]) -> Result<Seen, Problem> {
        if uri.path() != format!("{}/chat/completions", self.base_path()) {
            return Err(Problem::new(404, format!("no route {uri}")));
        }
        if headers.get("authorization").is_none_or(|given| *given != format!("Bearer {KEY}")) {
            return Err(Problem::new(401, "Incorrect API key provided"));
        }
        let json: Value = serde_json::from_slice(raw).map_err(|error| error.to_string())?;
        let seen = chat::read(self, &json)?;
        check_history(&seen, answers)?;
        Ok(Seen { raw: String::from_utf8_lossy(raw).into_owned(), json, ..seen })
    }

    pub(super) fn answer_body(self, answer: &Answer) -> Value {
        chat::answer(self, answer)
    }

    pub(super) fn overflow(self, tokens: usize, window: usize) -> Problem {
        format!("This model's maximum context length is {window} tokens. However, you requested {tokens} tokens.")
            .into()
    }

    pub(super) fn error_body(self, Problem { status, message, .. }: &Problem) -> Value {
        json!({"error": {"code": status, "message": message}})
    }

    pub(super) fn refuse(self, problem: &Problem) -> Response {
        let retry_after = problem.retry_after.map(|seconds| [("retry-after", seconds.to_string())]);
        (StatusCode::from_u16(problem.status).unwrap(), retry_after, Json(self.error_body(problem))).into_response()
    }
}

/// Each call is answered once, in order and before anything else; replayed reasoning is this fake's own, unchanged.
fn check_history(seen: &Seen, answers: &[Answer]) -> Result<(), Problem> {
    let mut unanswered: &[SeenCall] = &[];
    for said in &seen.messages {
        if let Said::Result { call_id, .. } = said {
            let answers_a_call = unanswered.iter().any(|call| call.id == *call_id);
            require(answers_a_call, format!("the tool result {call_id} answers no call of the turn before it"))?;
            unanswered = &unanswered[1..];
            continue;
        }
        require(unanswered.is_empty(), "each tool call must be followed by its result")?;
        if let Said::Assistant { calls, .. } = said {
            require(calls.iter().all(|call| is_name(&call.name, 64)), "a call's name does not match the pattern")?;
            require(calls.iter().all(|call| call.arguments.is_object()), "a call's arguments must be an object")?;
            unanswered = calls;
        }
    }
    require(unanswered.is_empty(), "each tool call must be followed by its result")?;
    require(matches!(seen.messages.first(), Some(Said::User(_))), "a conversation must start with a user message")?;
    require(!matches!(seen.messages.last(), Some(Said::Assistant { .. })), "a conversation must end with the user")?;
    require(seen.tools.iter().all(|name| is_name(name, 64)), "a tool's name does not match the pattern")?;
    let issued = |text: &&str| answers.iter().any(|answer| answer.thought == *text || answer.signature == *text);
    require(seen.reasoning().iter().all(issued), "reasoning was changed, or is another model's")
}

impl Problem {
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None }
    }
}

impl From<String> for Problem {
    fn from(message: String) -> Self {
        Self::new(400, message)
    }
}

impl Answer {
    pub(super) fn new(provider: Provider, speech: Speech, number: usize, request: Seen) -> Self {
        let calls = speech.calls.into_iter().enumerate();
        Self {
            text: speech.text,
            calls: calls
                .map(|(index, (name, arguments))| (format!("call_{number}_{index}"), name, arguments))
                .collect(),
            cut_off: speech.cut_off,
            // The spaces catch a client that trims.
            thought: format!(" Thought {number} of {provider:?}.\n"),
            signature: format!("Signed{number}By{provider:?}"),
            request,
        }
    }

    pub(super) fn input_tokens(&self) -> usize {
        self.request.tokens()
    }

    /// Half of every prompt counts as read from the cache.
    pub(super) fn cached_tokens(&self) -> usize {
        self.input_tokens() / 2
    }

    /// One more than the text and calls take, for the thought.
    pub(super) fn output_tokens(&self) -> usize {
        1 + (self.text.len() + self.calls.iter().map(|(_, _, arguments)| arguments.len()).sum::<usize>())
            / BYTES_PER_TOKEN
    }
}

pub(super) fn require(holds: bool, message: impl Into<String>) -> Result<(), Problem> {
    if holds { Ok(()) } else { Err(Problem::new(400, message)) }
}

pub(super) fn only_fields(object: &Value, known: &[&str]) -> Result<(), Problem> {
    let unknown = object.as_object().into_iter().flatten().find(|(name, _)| !known.contains(&name.as_str()));
    unknown.map_or(Ok(()), |(name, _)| Err(format!("Unknown field: {name}").into()))
}

pub(super) fn check_schema(schema: &Value) -> Result<(), Problem> {
    require(schema["type"] == "object" && schema["properties"].is_object(), "a tool's schema must describe an object")
}

pub(super) fn is_name(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the joined `text` of a list of blocks.
pub(super) fn text(content: &Value) -> String {
    let blocks = || items(content).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n\n");
    content.as_str().map_or_else(blocks, str::to_owned)
}
