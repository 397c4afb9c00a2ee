//! A command that the operator declares as a tool. It runs as an argument list, with no shell.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use async_trait::async_trait;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::template::{Parameter, Template};
use super::{Environment, arguments, output, tool_name};
use crate::env::Env;
use crate::evidence::{Data, Origin, OwnTool, Read};
use crate::limits;
use crate::sources::{Found, ReadContext, ReadError, Source};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    description: String,
    run: Vec<String>,
    #[serde(default)]
    parameters: BTreeMap<String, Parameter>,
    #[serde(default)]
    env: BTreeMap<String, SecretString>,
}

pub struct Command {
    source: &'static str,
    tool: String,
    description: String,
    template: Template,
    environment: Environment,
}

/// Ends a command and whatever it started, also when its call is dropped at the time limit.
struct Group(Option<Pid>);

impl Drop for Group {
    fn drop(&mut self) {
        // It fails only when nothing is left to end.
        self.0.into_iter().for_each(|group| _ = killpg(group, Signal::SIGKILL));
    }
}

impl Command {
    pub fn new(source: &'static str, name: &str, settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        Ok(Self {
            source,
            tool: tool_name("run", name)?,
            description: settings.description.clone(),
            template: Template::new(&settings.run, &settings.parameters)?,
            environment: Environment::new(&settings.env, env),
        })
    }

    async fn run(&self, arguments: &[String], context: &ReadContext) -> Result<Found, ReadError> {
        let program = &self.template.program;
        let failed = |error: std::io::Error| ReadError::rejected(format!("cannot run {program}: {error}"));
        let mut command = self.environment.command(program, arguments);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut child = command.spawn().map_err(failed)?;
        let _group = Group(child.id().and_then(|id| id.try_into().ok()).map(Pid::from_raw));
        let (printed, mut complained) = (child.stdout.take(), child.stderr.take());
        // A program would block on complaints that nobody reads.
        let complaint = tokio_util::task::AbortOnDropHandle::new(tokio::spawn(async move {
            let complaint = start_of(complained.as_mut()).await;
            while !start_of(complained.as_mut()).await.is_empty() {}
            complaint
        }));
        let printed = self.environment.secrets.hide_in(&start_of(printed).await);
        if printed.len() <= limits::OWN_OUTPUT_BYTES {
            let status = child.wait().await.map_err(failed)?;
            if !status.success() {
                let complaint = self.environment.secrets.hide_in(&complaint.await.unwrap_or_default());
                return Err(ReadError::rejected(format!("{program} ended with {status}: {complaint} {printed}")));
            }
        }
        let line = self.environment.secrets.hide_in(&format!("{program} {}", arguments.join(" ")));
        Ok(output(Origin::new(self.source, line.trim_end()), &printed, context))
    }

    fn is_installed(&self) -> bool {
        let path = self.environment.variables.get("PATH").map_or("", |path| path.expose_secret());
        let program = &self.template.program;
        let folders: Vec<_> = std::env::split_paths(if program.contains('/') { "." } else { path }).collect();
        let mut files = folders.iter().filter_map(|folder| folder.join(program).metadata().ok());
        files.any(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
    }
}

/// Twice the limit, so that output which passes it still does once its secrets are hidden.
async fn start_of(pipe: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(pipe) = pipe {
        // What was read before an error is still worth having.
        let _ = pipe.take(2 * limits::OWN_OUTPUT_BYTES as u64).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[async_trait]
impl Source for Command {
    fn name(&self) -> &'static str {
        self.source
    }

    fn offers(&self, read: &Read) -> bool {
        *read == Read::OwnTools || matches!(read, Read::OwnToolCall { name, .. } if *name == self.tool)
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        match read {
            Read::OwnToolCall { arguments: json, .. } => {
                self.run(&self.template.fill(&arguments(json)?).map_err(ReadError::rejected)?, context).await
            }
            _ if self.is_installed() => {
                let (name, description) = (self.tool.clone(), context.redactor.redact(&self.description));
                Ok(Data::OwnTools(vec![OwnTool { name, description, parameters: self.template.schema() }]).into())
            }
            _ => Err(ReadError::rejected(format!("{} is not a program that can be run here", self.template.program))),
        }
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        self.read(&Read::OwnTools, context).await?;
        match self.template.fill(&serde_json::Map::new()) {
            Ok(arguments) => self.run(&arguments, context).await.map(|_| "ran without error".into()),
            Err(lacking) => Ok(format!("its program is there; not run, because {lacking}")),
        }
    }
}
