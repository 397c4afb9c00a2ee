//! OpenAI's chat completions, as compatible servers, DeepSeek and OpenRouter serve them, and Ollama's own format.

use serde_json::{Value, json};

use super::seen::SeenCall;
use super::wire::{Answer, Problem, check_schema, is_name, items, only_fields, require, text};
use super::{Provider, Said, Seen};

pub fn read(provider: Provider, body: &Value) -> Result<Seen, Problem> {
    let mut known = vec!["model", "messages", "stream", "tools", "max_tokens", "temperature"];
    match provider {
        Provider::OpenRouter => known.push("provider"),
        Provider::Ollama => known.extend(["options", "truncate", "shift"]),
        _ => {}
    }
    if provider == Provider::Ollama {
        require(body["stream"] == false, "Ollama streams unless told not to")?;
        require(body["truncate"] == false && body["options"]["num_ctx"].is_u64(), "Ollama would cut the prompt")?;
    }
    only_fields(body, &known)?;
    require(body["model"] == provider.model(), "The model does not exist")?;
    require(body["stream"] != true, "streaming is not faked")?;
    require(body["tools"] != json!([]), "[] is too short - 'tools'")?;

    let mut seen = Seen::default();
    for tool in items(&body["tools"]) {
        check_schema(&tool["function"]["parameters"])?;
        seen.tools.push(text(&tool["function"]["name"]));
    }
    for message in items(&body["messages"]) {
        let content = text(&message["content"]);
        match message["role"].as_str() {
            Some("system") if seen.messages.is_empty() => seen.system = content,
            Some("user") => seen.messages.push(Said::User(content)),
            Some("tool") => seen.messages.push(Said::Result { call_id: text(&message["tool_call_id"]), content }),
            Some("assistant") => seen.messages.push(assistant(provider, message, content)?),
            role => return Err(format!("unexpected role {role:?}").into()),
        }
    }
    Ok(seen)
}

fn assistant(provider: Provider, message: &Value, content: String) -> Result<Said, Problem> {
    let reasoning_field = match provider {
        Provider::OpenRouter => "reasoning_details",
        Provider::Ollama => "thinking",
        _ => "reasoning_content",
    };
    only_fields(message, &["role", "content", "tool_calls", reasoning_field])?;
    let mut calls = Vec::new();
    for call in items(&message["tool_calls"]) {
        let (id, function) = (text(&call["id"]), &call["function"]);
        require(is_name(&id, 40), "Invalid 'tool_calls.id'")?;
        let arguments = match provider {
            Provider::Ollama => function["arguments"].clone(),
            _ => serde_json::from_str(&text(&function["arguments"])).map_err(|error| error.to_string())?,
        };
        calls.push(SeenCall { id, name: text(&function["name"]), arguments });
    }
    require(!content.is_empty() || !calls.is_empty(), "an assistant message needs content or tool_calls")?;
    require(
        provider != Provider::DeepSeek || calls.is_empty() || message["reasoning_content"].is_string(),
        "The reasoning_content in the thinking mode must be passed back to the API.",
    )?;
    let details =
        items(&message["reasoning_details"]).iter().flat_map(|detail| [&detail["text"], &detail["signature"]]);
    let reasoning = details
        .chain([&message["reasoning_content"], &message["thinking"]])
        .map(text)
        .filter(|text| !text.is_empty())
        .collect();
    Ok(Said::Assistant { text: content, calls, reasoning })
}

pub fn answer(provider: Provider, answer: &Answer) -> Value {
    let mut message = json!({"role": "assistant", "content": Some(&answer.text).filter(|text| !text.is_empty())});
    if !answer.calls.is_empty() {
        let calls = answer.calls.iter().map(
            |(id, name, arguments)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}),
        );
        message["tool_calls"] = calls.collect();
    }
    let mut usage = json!({"prompt_tokens": answer.input_tokens(), "completion_tokens": answer.output_tokens()});
    if provider == Provider::DeepSeek {
        usage["prompt_cache_hit_tokens"] = answer.cached_tokens().into();
    } else {
        usage["prompt_tokens_details"] = json!({"cached_tokens": answer.cached_tokens()});
    }
    if provider == Provider::OpenRouter {
        usage["cost"] = 0.0125.into();
        message["reasoning"] = answer.thought.as_str().into();
        message["reasoning_details"] =
            json!([{"type": "reasoning.text", "text": answer.thought, "signature": answer.signature, "index": 0}]);
    } else {
        message["reasoning_content"] = answer.thought.as_str().into();
    }
    let finish = answer.stop_reason(["stop", "tool_calls", "length"]);
    json!({
        "id": "chatcmpl-1", "object": "chat.completion", "model": provider.model(),
        "choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage,
    })
}

pub fn ollama_answer(answer: &Answer) -> Value {
    let Some(calls) = answer.parsed_calls() else { return json!({"error": "error parsing tool call"}) };
    let calls: Vec<_> =
        calls.iter().map(|(_, name, input)| json!({"function": {"name": name, "arguments": input}})).collect();
    json!({
        "message": {"role": "assistant", "content": answer.text, "thinking": answer.thought, "tool_calls": calls},
        "done": true, "done_reason": answer.stop_reason(["stop", "stop", "length"]),
        "prompt_eval_count": answer.input_tokens(), "eval_count": answer.output_tokens(),
    })
}
