//! The YAML file. Each module owns its section, and lets its environment variables override it.

use std::path::Path;

use anyhow::{Context, anyhow};
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_path_to_error::Segment;
use serde_saphyr::PropertySyntax;

use crate::env::Env;
use crate::{agent, alerts, evidence, file, investigation, paging, slack, sources, store};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    #[serde(deserialize_with = "file::section")]
    pub slack: slack::Settings,
    #[serde(deserialize_with = "file::section")]
    pub alerts: alerts::Settings,
    #[serde(deserialize_with = "file::section")]
    pub store: store::Settings,
    #[serde(deserialize_with = "file::section")]
    pub sources: sources::Settings,
    #[serde(deserialize_with = "file::section")]
    pub model: agent::model::Settings,
    #[serde(deserialize_with = "file::section")]
    pub investigation: investigation::Settings,
    #[serde(deserialize_with = "file::section")]
    pub redaction: evidence::redact::Settings,
    #[serde(deserialize_with = "file::section")]
    pub paging: paging::Settings,
}

impl Config {
    /// Without a file, every setting has its default.
    pub fn load(path: Option<&Path>, env: &Env) -> anyhow::Result<Self> {
        let mut config = match path {
            Some(path) => file::read_text(path)
                .map_err(anyhow::Error::from)
                .and_then(|yaml| Self::parse(&yaml, env))
                .with_context(|| format!("cannot use the config file {}", path.display()))?,
            None => Self::default(),
        };
        config.redaction.apply(env);
        Ok(config)
    }

    pub fn parse(yaml: &str, env: &Env) -> anyhow::Result<Self> {
        // Only the Compose syntax expands inside quotes. It would also expand the `$word` in a password or a pattern,
        // and pass over an unset variable, so those two are spelled out for it.
        let yaml = Regex::new(r"\$\{(\w+)\}|\$\$\{|\$\{|\$")?.replace_all(yaml, |found: &Captures| {
            match (found.get(1), &found[0]) {
                (Some(name), _) => format!("${{{}?}}", name.as_str()),
                (None, "$") => "$$".to_owned(),
                (None, other) => other.to_owned(),
            }
        });
        let variables = env.variables().iter().map(|(name, value)| (name.clone(), value.trim().to_owned()));
        // A snippet would show the lines around a mistake, and any credential on them.
        let options = serde_saphyr::options! { with_snippet: false, property_syntax: PropertySyntax::DockerCompose };
        let mut track = serde_path_to_error::Track::new();
        let options = options.with_properties(variables.collect());
        let config = serde_saphyr::with_deserializer_from_str_with_options(&yaml, options, |yaml| {
            Option::<Self>::deserialize(serde_path_to_error::Deserializer::new(yaml, &mut track))
        });
        let config = config.map_err(|error| {
            let problem = error.to_string().replace("expected mapping start", "expected keys below it, not one value");
            let path = track.path();
            let has_key = path.iter().any(|step| matches!(step, Segment::Map { .. }));
            if has_key && !problem.starts_with("unknown field") {
                anyhow!("`{path}`: {problem}")
            } else {
                anyhow!(problem)
            }
        })?;
        Ok(config.unwrap_or_default())
    }
}
