//! The two ways that Slack delivers events, and the intake that they share.

mod http;
mod intake;
mod interaction;
mod socket;

use anyhow::Context;

pub use http::Endpoint;
pub use intake::{Intake, Watcher};
pub use socket::Socket;

use super::Settings;
use crate::env::Env;

pub enum Transport {
    Http(Endpoint),
    Socket(Socket),
}

impl Transport {
    pub fn choose(settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        settings.bot_token(env)?;
        if let Some(app_token) = env.secret("SLACK_APP_TOKEN").or_else(|| settings.app_token.clone()) {
            return Ok(Self::Socket(Socket::new(app_token)));
        }
        let signing_secret = env.secret("SLACK_SIGNING_SECRET").or_else(|| settings.signing_secret.clone()).context(
            "SLACK_SIGNING_SECRET is not set: copy it from the app's Basic Information page, \
             or set SLACK_APP_TOKEN to use Socket Mode",
        )?;
        Ok(Self::Http(Endpoint::new(&signing_secret)))
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Http(_) => "the Events API",
            Self::Socket(_) => "Socket Mode",
        }
    }
}
