//! What the bot tells its operator: logs, metrics and traces.

mod json;
mod metrics;
mod traces;

use std::io::IsTerminal;

use anyhow::bail;
use tokio::runtime::Handle;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{EnvFilter, fmt};

pub use metrics::{Health, METRICS};
pub(crate) use metrics::{JobOutcome, Throttle};
pub(crate) use traces::Traces;

use crate::env::Env;

fn log_format(env: &Env) -> &str {
    env.get("INQUEST_LOG_FORMAT").unwrap_or("text")
}

pub fn logs_json(env: &Env) -> bool {
    log_format(env) == "json"
}

/// Libraries are silent by default: their messages are not redacted, and ours already report their failures.
pub fn start(default_filter: &str, env: &Env, runtime: &Handle) -> anyhow::Result<Option<Traces>> {
    let logs = match log_format(env) {
        "text" => fmt::layer().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal()).boxed(),
        "json" => json::Lines.boxed(),
        _ => bail!("INQUEST_LOG_FORMAT must be text or json"),
    };
    let traces = Traces::configured(env, runtime)?;
    tracing_subscriber::registry()
        .with(logs.with_filter(EnvFilter::new(env.get("INQUEST_LOG").unwrap_or(default_filter))))
        .with(traces.as_ref().map(Traces::layer))
        .init();
    Ok(traces)
}
