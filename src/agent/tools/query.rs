//! A tool call whose arguments have been checked. Nothing a model wrote reaches a source any other way.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;

use super::catalog::{CATALOG, Entry, Parameter, Tool, Type};
use crate::evidence::text::clip;
use crate::evidence::{InvalidName, Kind, Name, Signal};
use crate::limits;

#[derive(Clone)]
pub struct Query {
    pub(super) entry: &'static Entry,
    arguments: BTreeMap<&'static str, Argument>,
}

#[derive(Clone, Debug, PartialEq)]
enum Argument {
    Name(Name),
    Text(String),
    Number(u32),
    Flag(bool),
    Signal(Signal),
}

/// Tells whoever wrote the call how to correct it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct BadCall(pub(super) String);

impl Query {
    /// Accepts every spelling that loses nothing: JSON inside a string, a number as a string, an end of "now".
    pub fn new(tool: &str, arguments: &str) -> Result<Self, BadCall> {
        let entry = CATALOG.iter().find(|entry| entry.name == tool);
        let entry = entry.ok_or_else(|| BadCall(format!("there is no tool named {}", clip(tool, 64))))?;
        let mut query = Self { entry, arguments: BTreeMap::new() };
        for (name, value) in object(arguments)? {
            let is_blank = value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty());
            let ends_now = ["end", "end_time", "until"].contains(&&*name) && value == "now";
            if is_blank || ends_now {
                continue;
            }
            let Some(parameter) = entry.parameters.iter().find(|parameter| parameter.name == name) else {
                let known: Vec<_> = entry.parameters.iter().map(|parameter| parameter.name).collect();
                return Err(BadCall(format!(
                    "{tool} has no argument {}; it takes ({})",
                    clip(&name, 64),
                    known.join(", ")
                )));
            };
            let argument =
                parse(parameter, &value).map_err(|expected| BadCall(format!("{name} is not valid: {expected}")))?;
            query.arguments.insert(parameter.name, argument);
        }
        query.check_combination()?;
        Ok(query)
    }

    fn check_combination(&self) -> Result<(), BadCall> {
        let has = |name: &str| self.arguments.contains_key(name);
        if let Some(missing) = self.entry.parameters.iter().find(|each| each.required && !has(each.name)) {
            return Err(BadCall::missing(missing.name));
        }
        let names_secrets =
            |kind: &Name| kind.split('.').next().is_some_and(|kind| Kind::from_typed(kind) == Kind::Secret);
        let problem = match self.entry.tool {
            _ if self.name("kind").is_some_and(names_secrets) => "Secrets are never read",
            Tool::SearchLogs if has("namespace") == has("host") => "give either namespace or host",
            Tool::Metrics if has("signal") == has("promql") => "give either signal or promql",
            Tool::Metrics if has("promql") && has("namespace") => "with promql, select the namespace inside the query",
            _ => return Ok(()),
        };
        Err(BadCall(problem.into()))
    }

    pub(super) fn name(&self, parameter: &str) -> Option<&Name> {
        if let Argument::Name(name) = self.arguments.get(parameter)? { Some(name) } else { None }
    }

    pub(super) fn required_name(&self, parameter: &str) -> Result<&Name, BadCall> {
        self.name(parameter).ok_or_else(|| BadCall::missing(parameter))
    }

    pub(super) fn text(&self, parameter: &str) -> Option<&str> {
        if let Argument::Text(text) = self.arguments.get(parameter)? { Some(text) } else { None }
    }

    pub(super) fn flag(&self, parameter: &str) -> bool {
        self.arguments.get(parameter) == Some(&Argument::Flag(true))
    }

    pub(super) fn number(&self, parameter: &str) -> Option<u32> {
        if let Argument::Number(number) = self.arguments.get(parameter)? { Some(*number) } else { None }
    }

    pub(super) fn signal(&self) -> Option<Signal> {
        if let Argument::Signal(signal) = self.arguments.get("signal")? { Some(*signal) } else { None }
    }

    /// Whether the text passes the `containing` filter, in any case.
    pub(super) fn admits(&self, text: &str) -> bool {
        self.text("containing").is_none_or(|wanted| text.to_lowercase().contains(&wanted.to_lowercase()))
    }

    /// The same for calls that mean the same.
    pub(super) fn arguments_json(&self) -> String {
        let values = self.arguments.iter().map(|(name, argument)| {
            let value = match argument {
                Argument::Name(name) => Value::from(&**name),
                Argument::Text(text) => Value::from(&**text),
                Argument::Number(number) => Value::from(*number),
                Argument::Flag(flag) => Value::from(*flag),
                Argument::Signal(signal) => Value::from(signal.name()),
            };
            ((*name).to_owned(), value)
        });
        Value::Object(values.collect()).to_string()
    }
}

impl fmt::Display for Query {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.entry.name, self.arguments_json())
    }
}

impl BadCall {
    fn missing(parameter: &str) -> Self {
        Self(format!("{parameter} is required"))
    }
}

pub(super) fn object(arguments: &str) -> Result<serde_json::Map<String, Value>, BadCall> {
    if arguments.trim().is_empty() {
        return Ok(serde_json::Map::new());
    }
    match serde_json::from_str(arguments) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(Value::Null) => Ok(serde_json::Map::new()),
        Ok(Value::String(inner)) => object(&inner),
        Ok(_) => Err(BadCall("the arguments must be a JSON object".into())),
        Err(error) => Err(BadCall(format!("the arguments are not valid JSON: {error}"))),
    }
}

fn parse(parameter: &Parameter, value: &Value) -> Result<Argument, String> {
    let text = match value {
        Value::String(text) => text.trim().to_owned(),
        Value::Array(_) | Value::Object(_) => return Err("give a single value".into()),
        scalar => scalar.to_string(),
    };
    match parameter.kind {
        Type::Name => text.parse().map(Argument::Name).map_err(|error: InvalidName| error.to_string()),
        Type::Text if text.len() <= limits::ARGUMENT_BYTES => Ok(Argument::Text(text)),
        Type::Text => Err(format!("give at most {} bytes", limits::ARGUMENT_BYTES)),
        Type::Number | Type::Port => {
            let most = if parameter.kind == Type::Port { u16::MAX.into() } else { limits::TOOL_MINUTES };
            let number = text.trim_end_matches(".0").parse().ok().filter(|number| (1..=most).contains(number));
            number.map(Argument::Number).ok_or(format!("give a whole number from 1 to {most}"))
        }
        Type::Flag => text.to_lowercase().parse().map(Argument::Flag).map_err(|_| "give true or false".into()),
        Type::Signal => {
            let signal = Signal::ALL.into_iter().find(|signal| signal.name().eq_ignore_ascii_case(&text));
            signal
                .map(Argument::Signal)
                .ok_or_else(|| format!("give one of {}", Signal::ALL.map(Signal::name).join(", ")))
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_namespace_is_refused_or_is_a_plain_name(namespace in r#"[a-z ")/.=|OR\n]{1,12}"#) {
            if let Ok(query) = Query::new("get_k8s_events", &json!({"namespace": namespace}).to_string()) {
                let name = query.name("namespace").unwrap();
                prop_assert!(name.chars().all(|each| each.is_ascii_alphanumeric() || each == '.'));
            }
        }

        #[test]
        fn wrapping_in_a_string_changes_nothing(containing in "\\PC{1,20}", minutes in 1..5000_u32) {
            let plain = json!({"namespace": "shop", "containing": containing, "minutes": minutes}).to_string();
            let loose = json!({"minutes": minutes.to_string(), "end": "now", "host": null, "containing": containing, "namespace": "shop"});
            let wrapped = Value::from(loose.to_string()).to_string();
            prop_assert_eq!(Query::new("search_logs", &plain)?.to_string(), Query::new("search_logs", &wrapped)?.to_string());
        }
    }
}
