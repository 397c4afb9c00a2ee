//! The `model` section of the config file, and the variables that override it.

use secrecy::SecretString;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::cost::Prices;
use crate::env::Env;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// "provider/model".
    pub(super) name: Option<String>,
    /// Secret because a gateway's URL may carry a password.
    pub(super) url: Option<SecretString>,
    pub(super) key: Option<SecretString>,
    /// For Vertex AI and Bedrock.
    pub(super) region: Option<String>,
    /// For Vertex AI.
    pub(super) project: Option<String>,
    pub(super) context_tokens: Option<u64>,
    pub(super) max_output_tokens: Option<u32>,
    pub(super) timeout_seconds: Option<u32>,
    pub(super) prices: Option<Prices>,
    pub(super) extra_body: ExtraBody,
    pub(super) fallback: Option<Box<Settings>>,
}

/// Fields that the operator adds to every request, in the provider's own format.
#[derive(Clone, Debug, Default, Deserialize)]
pub(super) struct ExtraBody(Map<String, Value>);

impl Settings {
    pub(super) fn overridden_by(&self, env: &Env) -> Self {
        let mut settings = self.clone();
        if let Some(name) = env.get("INQUEST_MODEL") {
            let provider = |name: &str| name.split('/').next().map(str::to_owned);
            match self.name.as_deref() {
                // One provider's key must not be sent to another.
                Some(in_file) if provider(in_file) != provider(name) => {
                    settings = Self { fallback: settings.fallback, ..Self::default() };
                }
                Some(in_file) if in_file != name => settings.prices = None,
                _ => {}
            }
            settings.name = Some(name.to_owned());
        }
        settings.name = settings.name.filter(|name| !name.trim().is_empty());
        settings.url = env.secret("INQUEST_MODEL_URL").or(settings.url);
        settings.key = env.secret("INQUEST_MODEL_KEY").or(settings.key);
        settings
    }
}

impl ExtraBody {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Objects are merged key by key, so that adding one routing option does not remove zero data retention.
    pub(super) fn merge_into(&self, body: &mut Value) {
        merge(body, &self.0);
    }
}

fn merge(into: &mut Value, fields: &Map<String, Value>) {
    let Value::Object(into) = into else { return };
    for (name, value) in fields {
        match (into.get_mut(name), value) {
            (Some(old @ Value::Object(_)), Value::Object(new)) => merge(old, new),
            _ => drop(into.insert(name.clone(), value.clone())),
        }
    }
}
