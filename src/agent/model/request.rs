//! Puts a conversation, whichever models took part in it, into the form that one provider accepts.

use std::collections::{BTreeSet, HashMap, HashSet};

use base64::Engine;
use genai::ModelIden;
use genai::adapter::AdapterKind;
use genai::chat::{
    CacheControl, ChatMessage, ChatOptions, ChatRequest, ChatRole, ContentPart, MessageContent, Tool, ToolCall,
    ToolResponse,
};
use serde_json::{Map, Value, json};

use super::provider::{Dialect, Provider, Target};
use super::replay::Part;
use super::{Message, Request, ToolResult, Turn, chat};

/// Google's stand-in for the signature of a call that Gemini did not make.
const UNSIGNED: &str = "skip_thought_signature_validator";
const LONGEST_CALL_ID: usize = 40;
const LONGEST_TOOL_NAME: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reasoning {
    Replayed,
    LeftOut,
}

pub(super) fn build(
    target: &Target,
    request: Request<'_>,
    reasoning: Reasoning,
) -> (ModelIden, ChatRequest, ChatOptions) {
    let mut history =
        History { target, reasoning, messages: Vec::new(), ids: HashMap::new(), used_ids: HashSet::new() };
    if !request.system.trim().is_empty() {
        history.messages.push(ChatMessage::system(request.system));
    }
    for message in request.messages {
        match message {
            Message::User(text) => history.user(text),
            Message::Assistant(turn) => history.assistant(turn),
            Message::Results(results) => history.results(results),
        }
    }
    let mut messages = history.messages;
    mark_for_caching(&mut messages);

    let mut options = ChatOptions::default().with_capture_raw_body(true);
    let limit = target.max_output_tokens;
    let mut body = match target.dialect {
        Dialect::ChatCompletions | Dialect::Ollama => chat::fields(target, &std::mem::take(&mut messages)),
        Dialect::Responses => responses_fields(target, request.cache_key, reasoning),
        Dialect::Gemini => json!({"generationConfig": {"maxOutputTokens": limit}}),
        Dialect::Claude | Dialect::Converse => {
            options.max_tokens = Some(limit);
            json!({})
        }
    };
    target.extra_body.merge_into(&mut body);

    let mut chat = ChatRequest::new(messages);
    chat.tools = Some(tools(target, request)).filter(|tools| !tools.is_empty());
    (adapter(target), chat, options.with_extra_body(body))
}

fn adapter(target: &Target) -> ModelIden {
    // These two adapters take an ending such as the one of "mistral-medium" for a reasoning effort and cut it off, so
    // the real name goes in with the other fields.
    let unnamed = "model";
    match (target.provider, target.dialect) {
        (_, Dialect::ChatCompletions | Dialect::Ollama) => ModelIden::new(AdapterKind::OpenAI, unnamed),
        (_, Dialect::Responses) => ModelIden::new(AdapterKind::OpenAIResp, unnamed),
        (Provider::Vertex, _) => ModelIden::new(AdapterKind::Vertex, &target.model),
        (_, Dialect::Claude) => ModelIden::new(AdapterKind::Anthropic, &target.model),
        (_, Dialect::Converse) => ModelIden::new(AdapterKind::BedrockApi, &target.model),
        (_, Dialect::Gemini) => ModelIden::new(AdapterKind::Gemini, &target.model),
    }
}

fn responses_fields(target: &Target, cache_key: &str, reasoning: Reasoning) -> Value {
    // Hashed, because the key has a limit of 64 characters and the thread's name is not the provider's business.
    let digest = ring::digest::digest(&ring::digest::SHA256, cache_key.as_bytes());
    let mut fields = json!({
        "model": target.model,
        "max_output_tokens": target.max_output_tokens,
        "prompt_cache_key": base64::prelude::BASE64_URL_SAFE_NO_PAD.encode(digest),
    });
    if reasoning == Reasoning::Replayed && !target.model.starts_with("gpt-4") {
        fields["include"] = json!(["reasoning.encrypted_content"]);
    }
    fields
}

/// The prompt and tools are shared by all threads; the rest by this thread's next request. Only Claude is sent marks.
fn mark_for_caching(messages: &mut [ChatMessage]) {
    let last = messages.len().saturating_sub(1);
    for (index, message) in messages.iter_mut().enumerate() {
        if index == last || message.role == ChatRole::System {
            message.options = Some(CacheControl::Ephemeral.into());
        }
    }
}

fn tools(target: &Target, request: Request<'_>) -> Vec<Tool> {
    let tool = |name: &str, description: &str, mut schema: Map<String, Value>| {
        schema.remove("$schema");
        schema.entry("type").or_insert("object".into());
        schema.entry("properties").or_insert(json!({}));
        let mut tool = Tool::new(name).with_description(description).with_schema(schema.into());
        // There a schema is strict unless it says otherwise, which makes every optional argument required.
        tool.strict = (target.dialect == Dialect::Responses).then_some(false);
        tool
    };
    if request.tools.is_empty() && target.dialect == Dialect::Converse {
        // Bedrock refuses a history with calls unless some tool is declared.
        let calls = request.messages.iter().flat_map(|message| match message {
            Message::Assistant(turn) => turn.calls.as_slice(),
            _ => &[],
        });
        let called: BTreeSet<_> = calls.map(|call| tool_name(&call.name)).collect();
        return called.iter().map(|name| tool(name, "No longer available.", Map::new())).collect();
    }
    let schema = |parameters: &schemars::Schema| parameters.as_object().cloned().unwrap_or_default();
    request.tools.iter().map(|spec| tool(&spec.name, &spec.description, schema(&spec.parameters))).collect()
}

struct History<'a> {
    target: &'a Target,
    reasoning: Reasoning,
    messages: Vec<ChatMessage>,
    /// The id under which each call of the latest turn was sent.
    ids: HashMap<&'a str, String>,
    used_ids: HashSet<String>,
}

impl<'a> History<'a> {
    /// Bedrock and many chat templates insist that the roles alternate.
    fn user(&mut self, text: &str) {
        let results_are_the_users = matches!(self.target.dialect, Dialect::Claude | Dialect::Converse);
        match self.messages.last_mut() {
            Some(last) if last.role == ChatRole::User || (last.role == ChatRole::Tool && results_are_the_users) => {
                last.role = ChatRole::User;
                last.content.push(not_blank(text));
            }
            _ => self.messages.push(ChatMessage::user(not_blank(text))),
        }
    }

    fn assistant(&mut self, turn: &'a Turn) {
        let replay = turn.replay.as_ref().filter(|replay| replay.model == self.target.name);
        let parts = match replay {
            Some(replay) if self.reasoning == Reasoning::Replayed && !replay.parts.is_empty() => replay.parts.clone(),
            _ => self.parts_without_reasoning(turn),
        };
        self.ids.clear();
        let mut calls = turn.calls.iter();
        let content = parts.into_iter().filter_map(|part| match part {
            Part::Text(text) => (!text.trim().is_empty()).then_some(ContentPart::Text(text)),
            Part::Reasoning(text) => Some(ContentPart::ReasoningContent(text)),
            Part::Signature(signature) => Some(ContentPart::ThoughtSignature(signature)),
            Part::Opaque(block) => Some(ContentPart::from_custom(block, None)),
            Part::Call => calls.next().map(|call| {
                let call_id = if replay.is_some() { self.own_id(&call.id) } else { self.portable_id(&call.id) };
                self.used_ids.insert(call_id.clone());
                self.ids.insert(&call.id, call_id.clone());
                let (fn_name, fn_arguments) = (tool_name(&call.name), arguments(&call.arguments));
                ContentPart::ToolCall(ToolCall { call_id, fn_name, fn_arguments, thought_signatures: None })
            }),
        });
        let content = MessageContent::from_parts(content.collect::<Vec<_>>());
        self.messages.push(ChatMessage::assistant(content));
    }

    fn parts_without_reasoning(&self, turn: &Turn) -> Vec<Part> {
        if turn.calls.is_empty() {
            return vec![Part::Text(not_blank(&turn.text))];
        }
        let mut parts = vec![Part::Text(turn.text.clone())];
        if self.target.dialect == Dialect::Gemini && !self.target.model.starts_with("gemini-2") {
            parts.push(Part::Signature(UNSIGNED.into()));
        }
        parts.extend(turn.calls.iter().map(|_| Part::Call));
        parts
    }

    fn own_id(&self, id: &str) -> String {
        if self.used_ids.contains(id) { self.new_id() } else { id.to_owned() }
    }

    fn portable_id(&self, id: &str) -> String {
        let portable = (1..=LONGEST_CALL_ID).contains(&id.len()) && id.chars().all(is_name_character);
        if portable && self.target.dialect != Dialect::Gemini { self.own_id(id) } else { self.new_id() }
    }

    fn new_id(&self) -> String {
        let number = self.used_ids.len();
        match self.target.dialect {
            // The adapter sends no id at all for this shape, and Gemini then matches results by their order.
            Dialect::Gemini => format!("call#unnamed#{number}"),
            _ => format!("call{number:05}"),
        }
    }

    fn results(&mut self, results: &[ToolResult]) {
        let responses = results.iter().map(|result| {
            let id = self.ids.get(result.call_id.as_str()).unwrap_or(&result.call_id);
            ToolResponse::new(id, not_blank(&result.content)).with_fn_name(tool_name(&result.name))
        });
        self.messages.push(responses.collect::<Vec<_>>().into());
    }
}

/// Providers refuse a history in which a call's arguments are anything but an object.
fn arguments(written: &str) -> Value {
    let parsed = match serde_json::from_str(written) {
        Ok(Value::String(inner)) => serde_json::from_str(&inner),
        parsed => parsed,
    };
    parsed.ok().filter(Value::is_object).unwrap_or_else(|| json!({"malformed_arguments": written}))
}

/// A name that a model made up must not get the whole history refused.
fn tool_name(written: &str) -> String {
    let allowed = written.chars().map(|character| if is_name_character(character) { character } else { '_' });
    if written.is_empty() { "unnamed".into() } else { allowed.take(LONGEST_TOOL_NAME).collect() }
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn not_blank(text: &str) -> String {
    if text.trim().is_empty() { "(empty)" } else { text }.to_owned()
}
