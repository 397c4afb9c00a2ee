//! OpenAI's Responses API, directly and on Azure.

use serde_json::{Value, json};

use super::seen::SeenCall;
use super::wire::{Answer, Problem, check_schema, items, only_fields, require, text};
use super::{Provider, Said, Seen};

pub fn read(provider: Provider, body: &Value) -> Result<Seen, Problem> {
    let known = ["model", "input", "tools", "store", "stream", "include", "max_output_tokens", "prompt_cache_key"];
    only_fields(body, &[known.as_slice(), &["reasoning"]].concat())?;
    require(body["model"] == provider.model(), "The requested model does not exist.")?;
    require(text(&body["prompt_cache_key"]).len() <= 64, "Invalid 'prompt_cache_key': string too long.")?;

    let mut seen = Seen::default();
    for tool in items(&body["tools"]) {
        check_schema(&tool["parameters"])?;
        require(tool["strict"] == false, "a strict schema would make every argument required")?;
        seen.tools.push(text(&tool["name"]));
    }
    for item in items(&body["input"]) {
        let content = text(&item["content"]);
        match text(item.get("role").unwrap_or(&item["type"])).as_str() {
            "system" => seen.system = content,
            "user" => seen.messages.push(Said::User(content)),
            "function_call_output" => {
                seen.messages.push(Said::Result { call_id: text(&item["call_id"]), content: text(&item["output"]) });
            }
            kind => add_to_turn(&mut seen.messages, kind, item)?,
        }
    }
    Ok(seen)
}

fn add_to_turn(messages: &mut Vec<Said>, kind: &str, item: &Value) -> Result<(), Problem> {
    if !matches!(messages.last(), Some(Said::Assistant { .. })) {
        messages.push(Said::Assistant { text: String::new(), calls: Vec::new(), reasoning: Vec::new() });
    }
    let Some(Said::Assistant { text: said, calls, reasoning }) = messages.last_mut() else { unreachable!() };
    match kind {
        "assistant" => *said += &text(&item["content"]),
        "reasoning" => {
            require(item["summary"].is_array(), "Missing required parameter: 'summary'.")?;
            reasoning.push(text(&item["encrypted_content"]));
        }
        "function_call" => {
            let id = text(&item["call_id"]);
            require((1..=64).contains(&id.len()), "Invalid 'call_id'")?;
            let arguments = serde_json::from_str(&text(&item["arguments"])).map_err(|error| error.to_string())?;
            calls.push(SeenCall { id, name: text(&item["name"]), arguments });
        }
        _ => return Err(format!("unexpected item {kind}").into()),
    }
    Ok(())
}

pub fn answer(answer: &Answer) -> Value {
    let asked_for = answer.request.json["include"] == json!(["reasoning.encrypted_content"]);
    let mut output =
        vec![json!({"type": "reasoning", "summary": [], "encrypted_content": asked_for.then_some(&answer.signature)})];
    if !answer.text.is_empty() {
        output.push(
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": answer.text}]}),
        );
    }
    for (id, name, arguments) in &answer.calls {
        output.push(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}));
    }
    json!({
        "id": "resp_1", "model": answer.request.json["model"], "error": null, "output": output,
        "status": answer.stop_reason(["completed", "completed", "incomplete"]),
        "incomplete_details": answer.cut_off.then(|| json!({"reason": "max_output_tokens"})),
        "usage": {
            "input_tokens": answer.input_tokens(), "output_tokens": answer.output_tokens(),
            "input_tokens_details": {"cached_tokens": answer.cached_tokens()},
        },
    })
}
