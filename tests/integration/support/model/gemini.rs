//! Gemini's generateContent, by API key and on Vertex AI. Here the first gives calls an id and the second does not.

use serde_json::{Value, json};

use super::seen::SeenCall;
use super::wire::{Answer, Problem, check_schema, items, only_fields, require, text};
use super::{Provider, Said, Seen};

pub fn read(provider: Provider, body: &Value) -> Result<Seen, Problem> {
    only_fields(body, &["systemInstruction", "contents", "tools", "generationConfig"])?;
    let mut seen = Seen { system: text(&body["systemInstruction"]["parts"]), ..Seen::default() };
    for function in items(&body["tools"]).iter().flat_map(|tool| items(&tool["functionDeclarations"])) {
        only_fields(function, &["name", "description", "parametersJsonSchema"])?;
        check_schema(&function["parametersJsonSchema"])?;
        seen.tools.push(text(&function["name"]));
    }
    let id = |function: &Value| {
        require(provider == Provider::Gemini || function["id"].is_null(), r#"Unknown name "id": Cannot find field."#)?;
        Ok::<_, Problem>(text(function.get("id").unwrap_or(&function["name"])))
    };
    let mut open_calls = 0;
    for content in items(&body["contents"]) {
        let parts = items(&content["parts"]);
        require(!parts.is_empty(), "contents.parts must not be empty")?;
        let results = parts.iter().filter(|part| part.get("functionResponse").is_some()).count();
        require(results == open_calls, "the number of function response parts must equal that of function call parts")?;
        let (mut said, mut calls, mut reasoning) = (String::new(), Vec::new(), Vec::new());
        for part in parts {
            let signature = part["thoughtSignature"].as_str();
            reasoning.extend(signature.filter(|text| *text != "skip_thought_signature_validator").map(str::to_owned));
            match (text(&content["role"]).as_str(), part.get("functionCall"), part.get("functionResponse")) {
                ("model", Some(call), None) => {
                    require(signature.is_some() || !calls.is_empty(), "Function call is missing a thought_signature")?;
                    calls.push(SeenCall { id: id(call)?, name: text(&call["name"]), arguments: call["args"].clone() });
                }
                ("user", None, Some(result)) => {
                    require(result["response"].is_object(), "function_response.response must be an object")?;
                    seen.messages
                        .push(Said::Result { call_id: id(result)?, content: text(&result["response"]["content"]) });
                }
                (_, None, None) if text(&part["text"]).is_empty() => require(false, "a part must have data")?,
                ("model", None, None) => said += &text(&part["text"]),
                ("user", None, None) => seen.messages.push(Said::User(text(&part["text"]))),
                (role, ..) => return Err(format!("unexpected part from {role}").into()),
            }
        }
        open_calls = calls.len();
        if content["role"] == "model" {
            seen.messages.push(Said::Assistant { text: said, calls, reasoning });
        }
    }
    Ok(seen)
}

pub fn answer(provider: Provider, answer: &Answer) -> Value {
    let mut candidate = json!({"finishReason": "MALFORMED_FUNCTION_CALL"});
    if let Some(calls) = answer.parsed_calls() {
        candidate["finishReason"] = answer.stop_reason(["STOP", "STOP", "MAX_TOKENS"]).into();
        let mut parts = Vec::from_iter((!answer.text.is_empty()).then(|| json!({"text": answer.text})));
        let signed = if calls.is_empty() { 0 } else { parts.len() };
        parts.extend(calls.into_iter().map(|(id, name, args)| match provider {
            Provider::Gemini => json!({"functionCall": {"id": id, "name": name, "args": args}}),
            _ => json!({"functionCall": {"name": name, "args": args}}),
        }));
        if let Some(part) = parts.get_mut(signed) {
            part["thoughtSignature"] = answer.signature.as_str().into();
            candidate["content"] = json!({"role": "model", "parts": parts});
        }
    }
    json!({
        "candidates": [candidate],
        "usageMetadata": {
            "promptTokenCount": answer.input_tokens(), "cachedContentTokenCount": answer.cached_tokens(),
            "candidatesTokenCount": answer.output_tokens() - 1, "thoughtsTokenCount": 1,
        },
    })
}
