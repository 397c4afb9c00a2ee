//! What the formats have in common, and the rules that every provider enforces.

use serde_json::Value;

use super::script::Speech;
use super::seen::SeenCall;
use super::{BYTES_PER_TOKEN, Provider, Said, Seen};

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

/// Each call is answered once, in order and before anything else; replayed reasoning is this fake's own, unchanged.
pub(super) fn check_history(seen: &Seen, answers: &[Answer]) -> Result<(), Problem> {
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

    /// The calls, for a format that carries arguments as an object. `None` if some are not one.
    pub(super) fn parsed_calls(&self) -> Option<Vec<(&str, &str, Value)>> {
        let parsed = self.calls.iter().map(|(id, name, arguments)| {
            Some((id.as_str(), name.as_str(), serde_json::from_str(arguments).ok().filter(Value::is_object)?))
        });
        parsed.collect()
    }

    /// Picks the provider's word for why the turn ended.
    pub(super) fn stop_reason(&self, [done, calls, cut_off]: [&'static str; 3]) -> &'static str {
        match (self.cut_off, self.calls.is_empty()) {
            (true, _) => cut_off,
            (false, true) => done,
            (false, false) => calls,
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
