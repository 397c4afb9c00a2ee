//! Where the store is, and how long it keeps things.

use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use secrecy::SecretString;
use serde::Deserialize;

use super::StoreError;
use crate::env::Env;

pub const DEFAULT_RETENTION: Duration = Duration::from_hours(30 * 24);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub redis_url: Option<SecretString>,
    /// The PEM certificates that a `rediss://` server is checked against, instead of the system's.
    pub redis_ca_file: Option<PathBuf>,
    pub data_dir: Option<PathBuf>,
    /// How long a record outlives its last save: `30d`, `12h`.
    pub retention: Option<String>,
}

pub enum Location {
    Redis { url: SecretString, ca_file: Option<PathBuf> },
    Directory(PathBuf),
}

impl Settings {
    pub(super) fn location(&self, env: &Env) -> Result<Location, StoreError> {
        let path = |name| env.get(name).map(PathBuf::from);
        if let Some(url) = env.secret("REDIS_URL").or_else(|| self.redis_url.clone()) {
            return Ok(Location::Redis { url, ca_file: path("REDIS_CA_FILE").or_else(|| self.redis_ca_file.clone()) });
        }
        let directory = path("INQUEST_DATA_DIR").or_else(|| self.data_dir.clone()).or_else(|| user_data_directory(env));
        directory
            .map(Location::Directory)
            .ok_or_else(|| StoreError::Setting("nowhere to keep sessions: set INQUEST_DATA_DIR or REDIS_URL".into()))
    }

    pub(super) fn retention(&self, env: &Env) -> Result<Duration, StoreError> {
        let Some(text) = env.get("INQUEST_RETENTION").or(self.retention.as_deref()) else {
            return Ok(DEFAULT_RETENTION);
        };
        text.parse::<Span>()
            .and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()))
            .and_then(Duration::try_from)
            .ok()
            .filter(|retention| retention.as_millis() > 0)
            .ok_or_else(|| {
                StoreError::Setting(format!(
                    "INQUEST_RETENTION (store.retention) is {text:?}: give a length of time such as 30d or 12h"
                ))
            })
    }
}

fn user_data_directory(env: &Env) -> Option<PathBuf> {
    let under_home = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".local/share" };
    let base = env.get("XDG_DATA_HOME").map(PathBuf::from);
    Some(base.or_else(|| Some(Path::new(env.get("HOME")?).join(under_home)))?.join("inquest"))
}
