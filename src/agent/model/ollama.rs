//! Ollama's own chat format.
//!
//! Its OpenAI-style route cuts a long prompt without a word, and the library's adapter for this one cannot set the
//! window. So these fields replace the ones of a chat completions request.

use genai::chat::{ChatMessage, ChatRole};
use serde_json::{Value, json};

use super::provider::Target;

pub(super) fn fields(target: &Target, messages: Vec<ChatMessage>) -> Value {
    json!({
        "model": target.model,
        "messages": messages.iter().flat_map(translate).collect::<Vec<_>>(),
        "options": {"num_ctx": target.context_tokens, "num_predict": target.max_output_tokens},
        "truncate": false,
        "shift": false,
    })
}

fn translate(message: &ChatMessage) -> Vec<Value> {
    let text = message.content.joined_texts().unwrap_or_default();
    match message.role {
        ChatRole::System => vec![json!({"role": "system", "content": text})],
        ChatRole::User => vec![json!({"role": "user", "content": text})],
        ChatRole::Assistant => {
            let calls = message.content.tool_calls().into_iter().map(
                |call| json!({"id": call.call_id, "function": {"name": call.fn_name, "arguments": call.fn_arguments}}),
            );
            let thinking: String = message.content.iter().filter_map(|part| part.as_reasoning_content()).collect();
            let calls: Vec<_> = calls.collect();
            vec![json!({"role": "assistant", "content": text, "thinking": thinking, "tool_calls": calls})]
        }
        ChatRole::Tool => (message.content.tool_responses().into_iter())
            .map(|result| {
                json!({"role": "tool", "tool_call_id": result.call_id, "tool_name": result.fn_name, "content": result.content})
            })
            .collect(),
    }
}
