//! The `slack` section of the config, and the variables that override it.

use std::collections::HashMap;
use std::num::NonZeroU32;

use anyhow::{Context, ensure};
use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

use super::access::rules;
use crate::env::Env;
use crate::evidence::Name;
use crate::tls::is_private;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub bot_token: Option<SecretString>,
    pub signing_secret: Option<SecretString>,
    /// Selects Socket Mode.
    pub app_token: Option<SecretString>,
    pub api_url: Option<Url>,
    /// The ids of the channels it answers in, or `*`.
    pub channels: Vec<String>,
    /// The ids of the people who may send it direct messages, or `*`.
    pub direct_messages: Vec<String>,
    /// By channel id, where to look when a question names nothing.
    pub default_namespaces: HashMap<String, Vec<Name>>,
    /// By channel id, which of `sources.clusters` is meant when a question names none.
    pub default_cluster: HashMap<String, Name>,
    pub allow_guests: bool,
    pub allow_outside_users: bool,
    pub allow_shared_channels: bool,
    /// With none, everyone who may ask may ask about everything.
    pub access: Vec<rules::Settings>,
    /// For each person.
    pub questions_per_hour: Option<NonZeroU32>,
}

impl Settings {
    pub(super) fn bot_token(&self, env: &Env) -> anyhow::Result<SecretString> {
        env.secret("SLACK_BOT_TOKEN").or_else(|| self.bot_token.clone()).context(
            "SLACK_BOT_TOKEN is not set: copy the Bot User OAuth Token (xoxb-…) from the app's OAuth & Permissions page",
        )
    }

    pub(super) fn api_url(&self, env: &Env) -> anyhow::Result<Url> {
        let url = match env.parse("SLACK_API_URL")?.or_else(|| self.api_url.clone()) {
            Some(url) => url,
            None => "https://slack.com/api".parse()?,
        };
        ensure!(is_private(&url), "SLACK_API_URL must start with https://, unless it is a loopback address");
        Ok(url)
    }
}
