//! Bedrock's Converse.

use serde_json::{Value, json};

use super::seen::SeenCall;
use super::wire::{Answer, Problem, check_schema, is_name, items, only_fields, require, text};
use super::{Said, Seen};

pub fn read(body: &Value) -> Result<Seen, Problem> {
    only_fields(body, &["system", "messages", "toolConfig", "inferenceConfig"])?;
    let mut seen = Seen { system: text(&body["system"]), ..Seen::default() };
    for tool in items(&body["toolConfig"]["tools"]) {
        check_schema(&tool["toolSpec"]["inputSchema"]["json"])?;
        seen.tools.push(text(&tool["toolSpec"]["name"]));
    }
    for (message, role) in items(&body["messages"]).iter().zip(["user", "assistant"].into_iter().cycle()) {
        require(message["role"] == role, "A conversation must alternate between user and assistant roles.")?;
        let (mut said, mut calls, mut reasoning) = (String::new(), Vec::new(), Vec::new());
        for block in items(&message["content"]) {
            let Some((kind, value)) = block.as_object().and_then(|block| block.iter().next()) else { continue };
            require(!kind.starts_with("tool") || !seen.tools.is_empty(), "The toolConfig field must be defined")?;
            require(kind != "text" || !text(value).trim().is_empty(), "The text field in the ContentBlock is blank.")?;
            match (role, kind.as_str()) {
                ("user", "text") => seen.messages.push(Said::User(text(value))),
                ("user", "toolResult") => {
                    seen.messages
                        .push(Said::Result { call_id: text(&value["toolUseId"]), content: text(&value["content"]) });
                }
                ("assistant", "text") => said += &text(value),
                ("assistant", "toolUse") => {
                    let id = text(&value["toolUseId"]);
                    require(is_name(&id, 64), "toolUseId failed to satisfy constraint")?;
                    calls.push(SeenCall { id, name: text(&value["name"]), arguments: value["input"].clone() });
                }
                ("assistant", "reasoningContent") => {
                    reasoning.extend(["text", "signature"].map(|field| text(&value["reasoningText"][field])));
                }
                _ => return Err(format!("unexpected {kind} block from {role}").into()),
            }
        }
        if role == "assistant" {
            seen.messages.push(Said::Assistant { text: said, calls, reasoning });
        }
    }
    Ok(seen)
}

pub fn answer(answer: &Answer) -> Value {
    let reasoning = json!({"reasoningText": {"text": answer.thought, "signature": answer.signature}});
    let mut content = vec![json!({"reasoningContent": reasoning}), json!({"text": answer.text})];
    let calls = answer.parsed_calls();
    let stop =
        if calls.is_some() { answer.stop_reason(["end_turn", "tool_use", "max_tokens"]) } else { "malformed_tool_use" };
    for (id, name, input) in calls.into_iter().flatten() {
        content.push(json!({"toolUse": {"toolUseId": id, "name": name, "input": input}}));
    }
    json!({
        "output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop,
        "usage": {
            "inputTokens": answer.input_tokens() - answer.cached_tokens(),
            "cacheReadInputTokens": answer.cached_tokens(),
            "outputTokens": answer.output_tokens(),
        },
    })
}
