//! Redaction of JSON by its structure, which keeps its shape and its types.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Map, Value};

use super::commands::Syntax;
use super::keys::{self, Holds};
use super::scan::{is_name, span};
use super::{Redactor, find, pairs, pem, placeholder, values};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What a field's place says about the values in it.
#[derive(Clone, Copy)]
enum Place<'a> {
    /// The value of a field, flag or variable of this name.
    Under(&'a str),
    /// Its keys are no settings: it selects objects, or refers to one.
    Naming,
    Unnamed,
}

pub fn redact(redactor: &Redactor, json: &mut Value) {
    walk(redactor, json, Place::Unnamed);
}

fn walk(redactor: &Redactor, json: &mut Value, place: Place) {
    match json {
        Value::String(text) => string(redactor, text, place),
        Value::Array(items) => list(redactor, items, place, None),
        Value::Object(fields) => object(redactor, fields, place),
        Value::Number(number) => {
            if matches!(place, Place::Under(name) if classify(name) == Some(Holds::Password)) {
                *number = 0.into();
            }
        }
        Value::Null | Value::Bool(_) => {}
    }
}

fn classify(name: &str) -> Option<Holds> {
    // A bare `key` is that of a Secret, a taint or a selector.
    (name != "key" && find::has_key_cue(name)).then(|| keys::classify(name)).flatten()
}

fn object(redactor: &Redactor, fields: &mut Map<String, Value>, place: Place) {
    let (mut has_metadata, mut has_value, mut refers_to_secret) = (false, false, false);
    let (mut is_typed, mut kind, mut variable, mut program) = (false, None, None, None);
    // One pass costs less than looking up each name.
    for (name, value) in &*fields {
        match name.as_str() {
            "metadata" => has_metadata = true,
            "kind" => kind = Some(value),
            "type" => is_typed = value.is_string(),
            "name" => variable = value.as_str(),
            "value" => has_value = true,
            "command" => program = value.get(0).and_then(Value::as_str).and_then(Syntax::of),
            "secretName" | "remoteRef" => refers_to_secret = true,
            _ => {}
        }
    }
    let is_secret = has_metadata && kind.map_or(is_typed, |kind| kind == "Secret");
    let variable = variable.filter(|_| has_value).map(str::to_owned);
    for (name, value) in fields {
        match (name.as_str(), value) {
            ("data" | "stringData", Value::Object(entries)) if is_secret => hide_all(redactor, entries, name == "data"),
            ("binaryData", Value::Object(entries)) => hide_all(redactor, entries, true),
            ("args", Value::Array(items)) => list(redactor, items, Place::Unnamed, program),
            (LAST_APPLIED, Value::String(manifest)) => embedded(redactor, manifest),
            ("value", value) => walk(redactor, value, variable.as_deref().map_or(place, Place::Under)),
            ("labels" | "matchLabels" | "selector" | "nodeSelector", value) => walk(redactor, value, Place::Naming),
            ("secretKey", value) if refers_to_secret => walk(redactor, value, Place::Naming),
            (_, value) if name.ends_with("Ref") || matches!(place, Place::Naming) => {
                walk(redactor, value, Place::Naming)
            }
            (_, value) => walk(redactor, value, Place::Under(name)),
        }
    }
}

fn list(redactor: &Redactor, items: &mut [Value], place: Place, mut program: Option<Syntax>) {
    let mut previous = "";
    for item in items {
        let Value::String(argument) = item else {
            walk(redactor, item, place);
            previous = "";
            continue;
        };
        // An image's entry point is not in its manifest, so `-u user:password` needs no program.
        if let Some(password) = program.unwrap_or(Syntax::UserAndPassword).password(previous, argument) {
            argument.replace_range(span(argument, password), &redactor.placeholders.of(password));
        }
        let is_flag = previous.starts_with('-') && previous.bytes().all(is_name) && !pairs::is_switch(previous)
            || matches!(previous, "requirepass" | "masterauth");
        string(redactor, argument, if is_flag && !argument.starts_with('-') { Place::Under(previous) } else { place });
        program = Syntax::of(argument).filter(|_| !previous.starts_with('-')).or(program);
        previous = argument;
    }
}

fn string(redactor: &Redactor, text: &mut String, place: Place) {
    hide_by_name(redactor, text, place);
    if let Cow::Owned(masked) = redactor.mask(text) {
        *text = masked;
        // It may have passed for harmless only by what is now hidden.
        hide_by_name(redactor, text, place);
    }
}

fn hide_by_name(redactor: &Redactor, text: &mut String, place: Place) {
    if let Place::Under(name) = place
        && let Some(secret) = classify(name).and_then(|holds| values::secret(holds, text))
        && !pairs::names_a_secret(name, secret)
        && !secret.contains(pem::LABEL)
    {
        text.replace_range(span(text, secret), &redactor.placeholders.of(secret));
    }
}

fn embedded(redactor: &Redactor, manifest: &mut String) {
    let Ok(original) = serde_json::from_str::<Value>(manifest) else {
        return string(redactor, manifest, Place::Unnamed);
    };
    let mut redacted = original.clone();
    redact(redactor, &mut redacted);
    if redacted != original {
        *manifest = redacted.to_string();
    }
}

/// Where values are base64 their placeholders are too, so that typed views still read them.
fn hide_all(redactor: &Redactor, entries: &mut Map<String, Value>, is_encoded: bool) {
    for entry in entries.values_mut() {
        let Value::String(text) = entry else { continue };
        let decoded = STANDARD.decode(&text).ok().filter(|_| is_encoded);
        let value = decoded.as_deref().map_or(Cow::Borrowed(text.as_str()), String::from_utf8_lossy);
        if !value.is_empty() && !value.starts_with(placeholder::PREFIX) {
            let hidden = redactor.placeholders.of(&value);
            *text = if is_encoded { STANDARD.encode(hidden) } else { hidden };
        }
    }
}
