//! Why a request failed, what may help, and how to say so without repeating a credential or the request.

use std::time::Duration;

use aho_corasick::AhoCorasick;
use http::{HeaderMap, StatusCode};
use serde_json::Value;

use super::Request;
use crate::evidence::text::{clip, one_line};
use crate::limits::MODEL_ERROR_CHARS;
use crate::retry_after;

/// How providers say that the prompt does not fit.
const OVERFLOW: [&str; 14] = [
    "context_length_exceeded",
    "maximum context length",
    "maximum model length",
    "maximum prompt length",
    "prompt is too long",
    "input is too long",
    "exceed context limit",
    "exceeds the context window",
    "exceeds the context length",
    "longer than the context length",
    "exceeds the available context size",
    "exceed_context_size_error",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
];
/// How they say that replayed reasoning is not, or no longer, acceptable.
const STALE_REASONING: [&str; 5] =
    ["bound to a different conversation", "signature", "encrypted content", "encrypted_content", "`thinking`"];
/// A message that shares this many bytes in a row with the request or a credential is quoting it.
const ECHO_BYTES: usize = 16;

#[derive(Debug, thiserror::Error)]
#[error("{text}")]
pub(super) struct Failure {
    pub remedy: Remedy,
    text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Remedy {
    Retry,
    RetryAfter(Duration),
    LeaveOutReasoning,
    Shrink,
    None,
}

/// What must stay out of an error's text.
pub(super) struct Confidential<'a> {
    pub secrets: Vec<String>,
    pub request: Request<'a>,
}

impl Failure {
    pub fn new(remedy: Remedy, text: impl Into<String>) -> Self {
        Self { remedy, text: text.into() }
    }

    pub fn overflow() -> Self {
        Self::new(Remedy::Shrink, "the context window is full")
    }

    /// Never formats the library's error, which can hold the whole request.
    pub fn of_call(error: genai::Error, confidential: &Confidential<'_>) -> Self {
        use genai::webc::Error as Web;
        let genai::Error::WebModelCall { webc_error, .. } = error else {
            return Self::new(Remedy::None, "the request could not be put into the provider's format");
        };
        match webc_error {
            Web::ResponseFailedStatus { status, body, headers } => {
                let body = serde_json::from_str(&body).unwrap_or(Value::String(body));
                Self::of_status(status, &headers, &body, confidential)
            }
            Web::Reqwest(error) => {
                let error = anyhow::Error::from(error.without_url());
                Self::new(Remedy::Retry, format!("the connection failed ({})", error.root_cause()))
            }
            _ => Self::new(Remedy::Retry, "the reply was not JSON: check the model's URL"),
        }
    }

    /// An error that came with HTTP 200.
    pub fn inside(body: &Value, confidential: &Confidential<'_>) -> Option<Self> {
        let places = ["/error", "/choices/0/error"];
        let error = places.iter().filter_map(|place| body.pointer(place)).find(|error| !error.is_null())?;
        let code = error.get("code").and_then(Value::as_u64).and_then(|code| u16::try_from(code).ok());
        let status = code.and_then(|code| StatusCode::from_u16(code).ok()).unwrap_or(StatusCode::BAD_GATEWAY);
        Some(Self::of_status(status, &HeaderMap::new(), error, confidential))
    }

    fn of_status(status: StatusCode, headers: &HeaderMap, body: &Value, confidential: &Confidential<'_>) -> Self {
        let all = body.to_string().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| all.contains(phrase));
        let (remedy, advice) = match status.as_u16() {
            // Its message tends to quote part of the key.
            401 => return Self::new(Remedy::None, "the credentials were refused (HTTP 401): check the key"),
            429 if says(&["insufficient_quota"]) => (Remedy::None, "the account is out of credit"),
            429 => (retry(headers, body), "the rate limit was reached"),
            413 => return Self::overflow(),
            _ if says(&OVERFLOW) => return Self::overflow(),
            400 if says(&STALE_REASONING) => (Remedy::LeaveOutReasoning, "the request was refused"),
            402 => (Remedy::None, "the account is out of credit"),
            403 => (Remedy::None, "the credentials may not use this model"),
            404 => (Remedy::None, "not found: check the model's name and URL"),
            300..=399 => (Remedy::None, "the URL redirects: set the address it leads to"),
            408 | 409 | 500..=599 => (retry(headers, body), "the provider failed"),
            _ => (Remedy::None, "the request was refused"),
        };
        let message = message(body).map(|message| clip(&one_line(message), MODEL_ERROR_CHARS));
        let detail =
            message.filter(|message| !confidential.is_quoted_in(message)).map(|message| format!(": {message}"));
        Self::new(remedy, format!("{advice} (HTTP {}{})", status.as_u16(), detail.unwrap_or_default()))
    }
}

fn message(body: &Value) -> Option<&str> {
    let places = ["/error/message", "/0/error/message", "/message", "/Message", "/error", "/detail", ""];
    let message = places.iter().find_map(|place| body.pointer(place)?.as_str())?.trim();
    // A proxy's error page says no more than its status.
    (!message.is_empty() && !message.starts_with('<')).then_some(message)
}

fn retry(headers: &HeaderMap, body: &Value) -> Remedy {
    let googles_hint = || {
        let details = body.pointer("/error/details")?.as_array()?;
        details.iter().find_map(|detail| retry_after::seconds(detail.get("retryDelay")?.as_str()?.strip_suffix('s')?))
    };
    if headers.get("x-should-retry").is_some_and(|value| value == "false") {
        return Remedy::None;
    }
    let wait = retry_after::of(headers).or_else(googles_hint);
    wait.map_or(Remedy::Retry, Remedy::RetryAfter)
}

impl Confidential<'_> {
    fn is_quoted_in(&self, message: &str) -> bool {
        let Ok(runs) = AhoCorasick::new(message.as_bytes().windows(ECHO_BYTES)) else { return true };
        // A text as short as "{}" or "ok" turns up in any message by chance.
        let texts = self.request.texts().filter(|text| text.len() >= ECHO_BYTES / 2);
        let mut confidential = self.secrets.iter().map(String::as_str).filter(|secret| !secret.is_empty()).chain(texts);
        confidential.any(|text| message.contains(text) || runs.is_match(text))
    }
}
