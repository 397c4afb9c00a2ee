//! The one list of live sources, and the `sources` section of the config.

use std::num::NonZeroU16;
use std::time::Duration;

use serde::Deserialize;

use super::Source;
use crate::env::Env;
use crate::evidence::Cluster;
use crate::limits;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    timeout_seconds: Option<NonZeroU16>,
}

impl Settings {
    pub(super) fn time_limit(&self) -> Duration {
        self.timeout_seconds.map_or(limits::READ_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into()))
    }
}

pub async fn configured(_settings: &Settings, _env: &Env) -> anyhow::Result<Vec<(Cluster, Box<dyn Source>)>> {
    Ok(Vec::new())
}
