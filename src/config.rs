//! The YAML file. Each module owns its section, and lets its environment variables override it.

use serde::Deserialize;

use crate::{agent, evidence, investigation, slack, sources, store};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub slack: slack::Settings,
    pub store: store::Settings,
    pub sources: sources::Settings,
    pub model: agent::model::Settings,
    pub investigation: investigation::Settings,
    pub redaction: evidence::redact::Settings,
}
