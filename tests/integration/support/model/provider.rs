//! Each provider's route, credentials and errors.

use axum::Json;
use axum::response::{IntoResponse, Response};
use http::{HeaderMap, StatusCode, Uri};
use serde_json::{Value, json};

use super::wire::{Answer, Problem, check_history, require};
use super::{KEY, Seen, chat, claude, converse, gemini, responses};
use crate::support::google::{PROJECT, TOKEN};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Provider {
    Anthropic,
    Azure,
    Bedrock,
    Compatible,
    DeepSeek,
    Gemini,
    Ollama,
    OpenAi,
    OpenRouter,
    VertexClaude,
    VertexGemini,
}

use Provider::*;

impl Provider {
    pub const ALL: [Self; 11] = [
        Anthropic,
        Azure,
        Bedrock,
        Compatible,
        DeepSeek,
        Gemini,
        Ollama,
        OpenAi,
        OpenRouter,
        VertexClaude,
        VertexGemini,
    ];

    /// The value of `INQUEST_MODEL`.
    pub fn name(self) -> &'static str {
        match self {
            Anthropic => "anthropic/claude-opus-5-5",
            Azure => "azure/on-call-high",
            Bedrock => "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0",
            Compatible => "openai-compatible/scripted-medium",
            DeepSeek => "deepseek/deepseek-chat",
            Gemini => "gemini/gemini-flash-latest",
            Ollama => "ollama/qwen3:8b",
            OpenAi => "openai/gpt-5.6",
            OpenRouter => "openrouter/anthropic/claude-opus-5.5",
            VertexClaude => "vertex/claude-sonnet-4-5@20250929",
            VertexGemini => "vertex/gemini-3.8-flash",
        }
    }

    pub(super) fn model(self) -> &'static str {
        self.name().split_once('/').unwrap().1
    }

    pub fn is_vertex(self) -> bool {
        matches!(self, VertexClaude | VertexGemini)
    }

    pub fn key_variable(self) -> &'static str {
        match self {
            Anthropic => "ANTHROPIC_API_KEY",
            Azure => "AZURE_OPENAI_API_KEY",
            Bedrock => "AWS_BEARER_TOKEN_BEDROCK",
            Compatible | Ollama => "INQUEST_MODEL_KEY",
            DeepSeek => "DEEPSEEK_API_KEY",
            Gemini => "GEMINI_API_KEY",
            OpenAi => "OPENAI_API_KEY",
            OpenRouter => "OPENROUTER_API_KEY",
            VertexClaude | VertexGemini => "GOOGLE_APPLICATION_CREDENTIALS",
        }
    }

    /// What the provider receives as proof of who is asking.
    pub fn credential(self) -> &'static str {
        if self.is_vertex() { TOKEN } else { KEY }
    }

    pub(super) fn base_path(self) -> &'static str {
        match self {
            Compatible | OpenAi => "/v1",
            OpenRouter => "/api/v1",
            _ => "",
        }
    }

    fn path(self) -> String {
        let (model, vertex) = (self.model(), format!("/v1/projects/{PROJECT}/locations/global/publishers"));
        match self {
            Anthropic => "/v1/messages".into(),
            Azure => "/openai/v1/responses".into(),
            Bedrock => format!("/model/{model}/converse"),
            Compatible | DeepSeek | OpenRouter => format!("{}/chat/completions", self.base_path()),
            Gemini => format!("/v1beta/models/{model}:generateContent"),
            Ollama => "/api/chat".into(),
            OpenAi => "/v1/responses".into(),
            VertexClaude => format!("{vertex}/anthropic/models/{model}:rawPredict"),
            VertexGemini => format!("{vertex}/google/models/{model}:generateContent"),
        }
    }

    pub(super) fn read(self, uri: &Uri, headers: &HeaderMap, raw: &[u8], answers: &[Answer]) -> Result<Seen, Problem> {
        if uri.path() != self.path() {
            return Err(Problem::new(404, format!("no route {uri}")));
        }
        let (header, expected) = match self {
            Anthropic => ("x-api-key", KEY.into()),
            Azure => ("api-key", KEY.into()),
            Gemini => ("x-goog-api-key", KEY.into()),
            _ => ("authorization", format!("Bearer {}", self.credential())),
        };
        if headers.get(header).is_none_or(|given| *given != expected) {
            return Err(Problem::new(401, format!("Incorrect API key provided: {:?}", headers.get(header))));
        }
        require(self != Anthropic || headers.contains_key("anthropic-version"), "anthropic-version is required")?;
        require(headers.get("content-type").is_some_and(|kind| kind == "application/json"), "the body must be JSON")?;
        let json: Value = serde_json::from_slice(raw).map_err(|error| error.to_string())?;
        let seen = match self {
            Anthropic | VertexClaude => claude::read(self, &json, answers),
            Azure | OpenAi => responses::read(self, &json),
            Bedrock => converse::read(&json),
            Compatible | DeepSeek | Ollama | OpenRouter => chat::read(self, &json),
            Gemini | VertexGemini => gemini::read(self, &json),
        }?;
        check_history(&seen, answers)?;
        Ok(Seen { raw: String::from_utf8_lossy(raw).into_owned(), json, ..seen })
    }

    pub(super) fn answer_body(self, answer: &Answer) -> Value {
        match self {
            Anthropic | VertexClaude => claude::answer(answer),
            Azure | OpenAi => responses::answer(answer),
            Bedrock => converse::answer(answer),
            Compatible | DeepSeek | OpenRouter => chat::answer(self, answer),
            Gemini | VertexGemini => gemini::answer(self, answer),
            Ollama => chat::ollama_answer(answer),
        }
    }

    pub(super) fn overflow(self, tokens: usize, window: usize) -> Problem {
        Problem::from(match self {
            Anthropic | VertexClaude => format!("prompt is too long: {tokens} tokens > {window} maximum"),
            Azure | OpenAi => "Your input exceeds the context window of this model.".into(),
            Bedrock => "Input is too long for requested model.".into(),
            Compatible => format!("request ({tokens} tokens) exceeds the available context size ({window} tokens)"),
            DeepSeek | OpenRouter => format!("This model's maximum context length is {window} tokens."),
            Gemini | VertexGemini => {
                format!("The input token count ({tokens}) exceeds the maximum number of tokens allowed ({window}).")
            }
            Ollama => "the input length exceeds the context length".into(),
        })
    }

    pub(super) fn error_body(self, Problem { status, message, retry_after }: &Problem) -> Value {
        match self {
            Anthropic | VertexClaude => json!({"type": "error", "error": {"type": "api_error", "message": message}}),
            Azure | DeepSeek | OpenAi => json!({"error": {"message": message, "type": "api_error", "code": null}}),
            Bedrock => json!({"message": message}),
            Compatible | OpenRouter => json!({"error": {"code": status, "message": message}}),
            Gemini | VertexGemini => {
                let hint = retry_after.map(|seconds| json!({"retryDelay": format!("{seconds}s")}));
                json!({"error": {"code": status, "message": message, "details": Vec::from_iter(hint)}})
            }
            Ollama => json!({"error": message}),
        }
    }

    pub(super) fn refuse(self, problem: &Problem) -> Response {
        let in_header = problem.retry_after.filter(|_| !matches!(self, Gemini | VertexGemini));
        let header = in_header.map(|seconds| [("retry-after", seconds.to_string())]);
        (StatusCode::from_u16(problem.status).unwrap(), header, Json(self.error_body(problem))).into_response()
    }
}
