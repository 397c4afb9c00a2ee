//! A command's argument list, and the typed values that fill it. A value stays within its argument and is never an option.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::evidence::Name;
use crate::limits;

/// Programs that run an argument as code.
const INTERPRETERS: &str = "sh bash dash ash zsh ksh fish python python3 perl ruby node";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parameter {
    #[serde(rename = "type")]
    kind: Type,
    description: Option<String>,
    /// If there are any, the only values that it takes.
    values: Vec<String>,
    /// Without one, it is required.
    default: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Type {
    #[default]
    Name,
    Text,
    Integer,
}

#[derive(Debug)]
enum Piece {
    Fixed(String),
    Value(String),
}

#[derive(Debug)]
pub struct Template {
    pub program: String,
    arguments: Vec<Vec<Piece>>,
    parameters: BTreeMap<String, Parameter>,
}

impl Template {
    pub fn new(run: &[String], parameters: &BTreeMap<String, Parameter>) -> anyhow::Result<Self> {
        let (program, rest) = run.split_first().context("run needs a program and its arguments, as a list")?;
        ensure!(!program.contains("{{"), "the program cannot be a parameter");
        let is_interpreter = |word: &String| INTERPRETERS.split(' ').any(|each| word.rsplit('/').next() == Some(each));
        let mut arguments = Vec::new();
        for (index, (before, argument)) in run.iter().zip(rest).enumerate() {
            let pieces = pieces(argument, parameters)?;
            if pieces.iter().any(|piece| matches!(piece, Piece::Value(_))) {
                let start = argument.split("{{").next().unwrap_or_default();
                ensure!(
                    !start.starts_with('-') || start.contains('='),
                    "in {argument} the value would be part of an option's name: use `=`, or an argument of its own"
                );
                let is_code = before.starts_with('-') && before.ends_with(['c', 'e']) || is_interpreter(before);
                ensure!(
                    !(is_code && run.iter().take(index + 1).any(is_interpreter)),
                    "in {argument} the value would be run as code: pass it to a script as an argument"
                );
            }
            arguments.push(pieces);
        }
        for (name, parameter) in parameters {
            for value in parameter.default.iter().chain(&parameter.values) {
                parameter.check(value).or_else(|why| bail!("{value:?} is no value for {name}: {why}"))?;
            }
        }
        Ok(Self { program: program.clone(), arguments, parameters: parameters.clone() })
    }

    /// The error tells the caller how to correct the call.
    pub fn fill(&self, given: &Map<String, Value>) -> Result<Vec<String>, String> {
        if let Some(unknown) = given.keys().find(|name| !self.parameters.contains_key(*name)) {
            let known: Vec<_> = self.parameters.keys().map(String::as_str).collect();
            return Err(format!("there is no argument {unknown}; it takes ({})", known.join(", ")));
        }
        let mut values = BTreeMap::new();
        for (name, parameter) in &self.parameters {
            let value = match given.get(name) {
                None | Some(Value::Null) => parameter.default.clone().ok_or(format!("{name} is required"))?,
                Some(Value::String(text)) => text.trim().to_owned(),
                Some(Value::Array(_) | Value::Object(_)) => return Err(format!("{name} takes a single value")),
                Some(scalar) => scalar.to_string(),
            };
            parameter.check(&value).map_err(|why| format!("{name} is not valid: {why}"))?;
            values.insert(name, value);
        }
        let text = |piece: &Piece| match piece {
            Piece::Fixed(text) => text.clone(),
            Piece::Value(name) => values.get(name).cloned().unwrap_or_default(),
        };
        Ok(self.arguments.iter().map(|pieces| pieces.iter().map(text).collect()).collect())
    }

    pub fn schema(&self) -> schemars::Schema {
        let properties: Map<_, _> = self.parameters.iter().map(|(name, each)| (name.clone(), each.schema())).collect();
        let required: Vec<_> =
            self.parameters.iter().filter(|(_, each)| each.default.is_none()).map(|each| each.0).collect();
        schemars::json_schema!({"type": "object", "properties": properties, "required": required})
    }
}

fn pieces(argument: &str, parameters: &BTreeMap<String, Parameter>) -> anyhow::Result<Vec<Piece>> {
    let mut parts = argument.split("{{");
    let mut pieces = vec![Piece::Fixed(parts.next().unwrap_or_default().into())];
    for part in parts {
        let is_word = |name: &str| name.trim().chars().all(|each| each.is_alphanumeric() || each == '_');
        // Anything else in braces belongs to the program, as a Go template does.
        match part.split_once("}}").filter(|(name, _)| is_word(name) && name.trim() != "end") {
            Some((name, rest)) => {
                ensure!(parameters.contains_key(name.trim()), "{} is not among its parameters", name.trim());
                pieces.extend([Piece::Value(name.trim().into()), Piece::Fixed(rest.into())]);
            }
            None => pieces.push(Piece::Fixed(format!("{{{{{part}"))),
        }
    }
    Ok(pieces)
}

impl Parameter {
    fn check(&self, value: &str) -> Result<(), String> {
        // Programs read `+` as an option too, and `@` as a file of options.
        if value.trim().is_empty()
            || value.trim_start().starts_with(['-', '+', '@'])
            || value.contains(char::is_control)
        {
            return Err("a value is one line, not empty, and does not start with `-`, `+` or `@`".into());
        }
        match self.kind {
            _ if self.values.iter().any(|each| each == value) => Ok(()),
            _ if !self.values.is_empty() => Err(format!("give one of {}", self.values.join(", "))),
            Type::Name => value.parse::<Name>().map(drop).map_err(|error| error.to_string()),
            Type::Integer => value.parse::<u64>().map(drop).map_err(|_| "give a whole number".into()),
            Type::Text if value.len() <= limits::ARGUMENT_BYTES => Ok(()),
            Type::Text => Err(format!("give at most {} bytes", limits::ARGUMENT_BYTES)),
        }
    }

    fn schema(&self) -> Value {
        let mut schema = match self.kind {
            _ if !self.values.is_empty() => json!({"type": "string", "enum": self.values}),
            Type::Name | Type::Text => json!({"type": "string"}),
            Type::Integer => json!({"type": "integer"}),
        };
        if let Some(description) = &self.description {
            schema["description"] = description.as_str().into();
        }
        schema
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn template(run: &[&str]) -> anyhow::Result<Template> {
        let parameters = [("it".to_owned(), Parameter { kind: Type::Text, ..Parameter::default() })];
        Template::new(&run.iter().map(|word| (*word).to_owned()).collect::<Vec<_>>(), &parameters.into())
    }

    #[test]
    fn a_list_that_would_let_a_value_take_over_is_refused() {
        for (run, why) in [
            (&["{{it}}"][..], "cannot be a parameter"),
            (&["ls", "--{{it}}"], "option's name"),
            (&["/bin/sh", "-c", "echo {{ it }}"], "run as code"),
            (&["env", "python3", "{{it}}"], "run as code"),
            (&["ls", "{{other}}"], "not among its parameters"),
        ] {
            assert!(template(run).unwrap_err().to_string().contains(why), "{run:?}");
        }
        template(&["kubectl", "-c", "{{it}}", "--template={{range .items}}{{.x}}{{end}}"]).unwrap();
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_value_is_refused_or_stays_one_argument_that_is_no_option(value in r"([ -~\n]|-|\{\{it\}\}){0,6}") {
            let given = Map::from_iter([("it".to_owned(), value.clone().into())]);
            if let Ok(arguments) = template(&["ls", "{{it}}", "--in={{it}}"]).unwrap().fill(&given) {
                prop_assert!(!arguments[0].starts_with('-'));
                prop_assert_eq!(arguments, [value.trim().to_owned(), format!("--in={}", value.trim())]);
            }
        }
    }
}
