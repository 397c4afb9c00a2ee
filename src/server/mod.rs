//! The bot: routes, workers and shutdown.

use crate::config::Config;
use crate::env::Env;
use crate::investigation::Investigator;
use crate::store::Store;

/// Runs until the process is told to stop.
pub async fn serve(_config: &Config, _env: &Env, _investigator: Investigator, _store: Store) -> anyhow::Result<()> {
    Ok(())
}
