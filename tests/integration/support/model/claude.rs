//! Anthropic's messages, directly and on Vertex AI.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::seen::SeenCall;
use super::wire::{Answer, Problem, check_schema, is_name, items, only_fields, require, text};
use super::{Provider, Said, Seen};

pub fn read(provider: Provider, body: &Value, answers: &[Answer]) -> Result<Seen, Problem> {
    let (field, expected) = match provider {
        Provider::VertexClaude => ("anthropic_version", "vertex-2023-10-16"),
        _ => ("model", provider.model()),
    };
    only_fields(body, &[field, "system", "messages", "tools", "max_tokens", "stream", "thinking"])?;
    require(body[field] == expected, format!("{field}: not {expected}"))?;
    require(body["max_tokens"].is_u64(), "max_tokens: Field required")?;
    require(body.to_string().matches(r#""cache_control":{"#).count() <= 4, "A maximum of 4 blocks with cache_control")?;

    let mut seen = Seen { system: text(&body["system"]), ..Seen::default() };
    for tool in items(&body["tools"]) {
        only_fields(tool, &["name", "description", "input_schema", "cache_control"])?;
        check_schema(&tool["input_schema"])?;
        seen.tools.push(text(&tool["name"]));
    }
    let mut ids = HashSet::new();
    for message in items(&body["messages"]) {
        let content = &message["content"];
        let blocks =
            if content.is_string() { vec![json!({"type": "text", "text": content})] } else { items(content).to_vec() };
        require(!blocks.is_empty(), "all messages must have non-empty content")?;
        let (mut said, mut calls, mut reasoning) = (String::new(), Vec::new(), Vec::new());
        for block in &blocks {
            match (text(&message["role"]).as_str(), text(&block["type"]).as_str()) {
                (_, "text") if text(&block["text"]).trim().is_empty() => {
                    require(false, "text content blocks must contain non-whitespace text")?;
                }
                ("user", "text") => seen.messages.push(Said::User(text(&block["text"]))),
                ("user", "tool_result") => {
                    seen.messages
                        .push(Said::Result { call_id: text(&block["tool_use_id"]), content: text(&block["content"]) });
                }
                ("assistant", "text") => said += &text(&block["text"]),
                ("assistant", "tool_use") => {
                    let id = text(&block["id"]);
                    require(is_name(&id, 256), "tool_use.id: String should match pattern")?;
                    require(ids.insert(id.clone()), "tool_use ids must be unique")?;
                    calls.push(SeenCall { id, name: text(&block["name"]), arguments: block["input"].clone() });
                }
                ("assistant", "thinking") => {
                    require(said.is_empty() && calls.is_empty(), "a thinking block must come first")?;
                    check_binding(&block["signature"], &seen, answers)?;
                    reasoning.extend([text(&block["thinking"]), text(&block["signature"])]);
                }
                (role, kind) => return Err(format!("unexpected {kind} block from {role}").into()),
            }
        }
        if message["role"] == "assistant" {
            seen.messages.push(Said::Assistant { text: said, calls, reasoning });
        }
    }
    Ok(seen)
}

/// A thinking block is valid only after exactly the prompt, tools and messages that it was written after.
fn check_binding(signature: &Value, before: &Seen, answers: &[Answer]) -> Result<(), Problem> {
    let then = answers.iter().find(|answer| *signature == answer.signature).map(|answer| &answer.request);
    require(
        then.is_some_and(|then| then.tools == before.tools && then.text() == before.text()),
        "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
    )
}

pub fn answer(answer: &Answer) -> Value {
    let mut content = vec![json!({"type": "thinking", "thinking": answer.thought, "signature": answer.signature})];
    // Claude often puts a blank text before its calls, and then refuses to be sent it.
    content.push(json!({"type": "text", "text": if answer.text.is_empty() { "\n\n" } else { &answer.text }}));
    for (id, name, arguments) in &answer.calls {
        let input = serde_json::from_str(arguments).ok().filter(Value::is_object).unwrap_or(json!({}));
        content.push(json!({"type": "tool_use", "id": id, "name": name, "input": input}));
    }
    json!({
        "type": "message", "role": "assistant", "content": content,
        "stop_reason": answer.stop_reason(["end_turn", "tool_use", "max_tokens"]),
        "usage": {
            "input_tokens": answer.input_tokens() - answer.cached_tokens(),
            "cache_read_input_tokens": answer.cached_tokens(),
            "output_tokens": answer.output_tokens(),
        },
    })
}
