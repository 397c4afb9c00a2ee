//! The fields of a chat completions request, and of one in Ollama's own format, which is a near relative.
//!
//! They replace the library's, which can neither mark a message for OpenRouter's cache nor set Ollama's window.

use genai::chat::{ChatMessage, ChatRole, ContentPart};
use serde_json::{Value, json};

use super::provider::{Provider, Target};

pub(super) fn fields(target: &Target, messages: &[ChatMessage]) -> Value {
    let model = &target.model;
    let messages: Vec<_> = messages.iter().flat_map(|message| translate(target, message)).collect();
    let mut fields = json!({"model": model, "messages": messages});
    if target.provider == Provider::Ollama {
        fields["options"] = json!({"num_ctx": target.context_tokens, "num_predict": target.max_output_tokens});
        // Otherwise it cuts a long prompt without a word.
        fields["truncate"] = false.into();
        fields["shift"] = false.into();
    } else {
        let renamed = ["gpt-5", "gpt-6", "o1", "o3", "o4"].iter().any(|family| model.starts_with(family));
        fields[if renamed { "max_completion_tokens" } else { "max_tokens" }] = target.max_output_tokens.into();
    }
    if target.provider == Provider::OpenRouter {
        fields["provider"] = json!({"zdr": true});
    }
    fields
}

fn translate(target: &Target, message: &ChatMessage) -> Vec<Value> {
    let text = message.content.joined_texts().unwrap_or_default();
    let mut sent = match message.role {
        ChatRole::System => vec![json!({"role": "system", "content": text})],
        ChatRole::User => vec![json!({"role": "user", "content": text})],
        ChatRole::Assistant => vec![assistant(target, message, text)],
        ChatRole::Tool => {
            let results = message.content.tool_responses().into_iter().map(|result| {
                let mut sent = json!({"role": "tool", "tool_call_id": result.call_id, "content": result.content});
                if target.provider == Provider::Ollama {
                    sent["tool_name"] = json!(result.fn_name);
                }
                sent
            });
            results.collect()
        }
    };
    // A mark on the request as a whole would rule out the hosts of Claude that retain no data.
    let claude = target.provider == Provider::OpenRouter && target.model.starts_with("anthropic/");
    if let Some(last) = sent.last_mut().filter(|_| claude && message.options.is_some()) {
        last["content"] = json!([{"type": "text", "text": last["content"], "cache_control": {"type": "ephemeral"}}]);
    }
    sent
}

fn assistant(target: &Target, message: &ChatMessage, text: String) -> Value {
    let ollama = target.provider == Provider::Ollama;
    let mut sent = json!({"role": "assistant", "content": text});
    let (mut calls, mut details) = (Vec::new(), Vec::new());
    if target.provider == Provider::DeepSeek {
        // It demands the field even of a turn that had no reasoning.
        sent["reasoning_content"] = "".into();
    }
    for part in message.content.iter() {
        match part {
            ContentPart::ReasoningContent(text) => {
                sent[if ollama { "thinking" } else { "reasoning_content" }] = text.as_str().into();
            }
            ContentPart::Custom(detail) => details.push(detail.data.clone()),
            ContentPart::ToolCall(call) => {
                let arguments = if ollama { call.fn_arguments.clone() } else { call.fn_arguments.to_string().into() };
                let function = json!({"name": call.fn_name, "arguments": arguments});
                calls.push(json!({"id": call.call_id, "type": "function", "function": function}));
            }
            _ => {}
        }
    }
    for (name, list) in [("tool_calls", calls), ("reasoning_details", details)] {
        if !list.is_empty() {
            sent[name] = list.into();
        }
    }
    sent
}
