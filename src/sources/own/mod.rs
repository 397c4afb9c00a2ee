//! The operator's own tools: MCP servers and commands. Each is a source, so the shared rules hold for it.

pub mod command;
pub mod mcp;
mod template;

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use super::http::Secrets;
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Data, Origin, Output};
use crate::limits;

/// The longest tool name that every model provider takes.
const TOOL_NAME_BYTES: usize = 64;

pub fn configured(
    servers: &BTreeMap<String, mcp::Settings>,
    commands: &BTreeMap<String, command::Settings>,
    env: &Env,
) -> anyhow::Result<Vec<Box<dyn Source>>> {
    let mut all: Vec<Box<dyn Source>> = Vec::new();
    for (name, settings) in servers {
        // An underscore could make two servers' tools share a name.
        ensure!(!name.contains('_'), "the name of sources.mcp.{name} may hold `-` but not `_`");
        let server = mcp::Server::new(source_name("mcp", name), name, settings, env);
        all.push(Box::new(server.with_context(|| format!("cannot use sources.mcp.{name}"))?));
    }
    for (name, settings) in commands {
        let command = command::Command::new(source_name("commands", name), name, settings, env);
        all.push(Box::new(command.with_context(|| format!("cannot use sources.commands.{name}"))?));
    }
    Ok(all)
}

/// Sources are made once and live as long as the process.
fn source_name(section: &str, name: &str) -> &'static str {
    format!("{section}.{name}").leak()
}

/// The prefix keeps it apart from the built-in tools.
fn tool_name(prefix: &str, name: &str) -> anyhow::Result<String> {
    let whole = format!("{prefix}_{}", name.replace(['.', '/'], "_"));
    let is_plain = whole.chars().all(|each| each.is_ascii_alphanumeric() || "-_".contains(each));
    ensure!(
        is_plain && whole.len() <= TOOL_NAME_BYTES,
        "the tool name {whole} must be at most {TOOL_NAME_BYTES} letters, digits, `-` or `_`"
    );
    Ok(whole)
}

/// What a program is started with: `PATH` and what the operator gives it, and none of Inquest's own credentials.
struct Environment {
    variables: BTreeMap<String, SecretString>,
    secrets: Secrets,
}

impl Environment {
    fn new(given: &BTreeMap<String, SecretString>, env: &Env) -> Self {
        let mut variables = given.clone();
        variables.entry("PATH".into()).or_insert_with(|| env.get("PATH").unwrap_or("/usr/bin:/bin").into());
        let private = given.iter().filter(|(name, _)| !["PATH", "HOME", "LANG", "TZ"].contains(&name.as_str()));
        Self { variables, secrets: Secrets::new(private.map(|(_, value)| value.clone())) }
    }

    fn command(&self, program: &str, arguments: &[String]) -> tokio::process::Command {
        let mut command = tokio::process::Command::new(program);
        let variables = self.variables.iter().map(|(name, value)| (name, value.expose_secret()));
        command.args(arguments).env_clear().envs(variables).kill_on_drop(true);
        command
    }
}

fn arguments(json: &str) -> Result<Map<String, Value>, ReadError> {
    serde_json::from_str(json).map_err(|_| ReadError::rejected("the arguments must be a JSON object"))
}

/// Text past the limit goes by whole lines, because half a secret matches no rule of redaction.
fn output(origin: std::sync::Arc<Origin>, text: &str, context: &ReadContext) -> Found {
    let most = limits::OWN_OUTPUT_BYTES;
    let start = text.get(..text.floor_char_boundary(most)).filter(|_| text.len() > most);
    let kept = start.map_or(text, |start| start.rsplit_once(['\n', ',']).unwrap_or_default().0).trim();
    let outputs = (!kept.is_empty()).then(|| Output { origin, text: context.redactor.redact(kept) });
    let left_out = start.map(|_| format!("only the first {} KiB of the output were read", most >> 10));
    Found { data: Data::Outputs(outputs.into_iter().collect()), left_out }
}
