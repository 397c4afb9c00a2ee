//! Turns Slack's events into questions, and answers into Slack's messages.
//!
//! A delivery arrives through `inbound`, which stores a [`job::Job`] before it is acked. A worker later hands that
//! job to the [`Responder`], which asks the investigation and writes to the thread through `reply`.

mod access;
mod api;
pub mod app;
mod board;
mod context;
mod controls;
mod inbound;
mod job;
mod markdown;
mod message;
mod people;
mod reply;
mod responder;
mod settings;
mod wording;

use anyhow::{Context, ensure};

pub(crate) use api::{Patience, Thread, thread_link};
pub(crate) use board::{AlertTask, Board, Post};
pub(crate) use inbound::{Intake, Socket, Transport, Watcher};
pub(crate) use job::Task;
pub(crate) use message::Ts;
pub(crate) use responder::Responder;
pub use settings::Settings;

use self::access::Access;
use self::api::{Client, Identity};
use self::people::People;
use crate::env::Env;
use crate::evidence::Cluster;
use crate::limits;

/// The bot's standing in one workspace.
pub(crate) struct Workspace {
    client: Client,
    identity: Identity,
    access: Access,
    people: People,
}

impl Workspace {
    /// Fails if a setting is wrong or Slack does not take the token.
    pub async fn connect(settings: &Settings, env: &Env, patience: Patience) -> anyhow::Result<Self> {
        let access = Access::new(settings, env)?;
        let client = Client::new(settings.api_url(env)?, settings.bot_token(env)?)?;
        let identity = client.identity(patience).await.context(
            "cannot sign in to Slack. SLACK_BOT_TOKEN must be the app's Bot User OAuth Token (xoxb-…), \
             and Slack (or SLACK_API_URL) must be reachable",
        )?;
        Ok(Self { client, identity, access, people: People::default() })
    }

    pub fn answers_in(&self, channel: &str) -> bool {
        self.access.admit_place(&access::Place { channel, is_direct: false, is_shared: false }, "").is_ok()
    }

    /// What the operator should fix, though the bot can run without.
    pub fn shortcomings(&self) -> Vec<String> {
        let mut found = Vec::new();
        if let Some(granted) = &self.identity.scopes {
            let lacks = |scope: &&str| !granted.iter().any(|each| each == scope);
            let needed = app::SCOPES.into_iter().chain(self.access.names_groups().then_some(app::GROUPS_SCOPE));
            let missing: Vec<&str> = needed.filter(lacks).collect();
            if !missing.is_empty() {
                let missing = missing.join(", ");
                found.push(format!("the Slack app lacks {missing}: add under OAuth & Permissions, then reinstall it"));
            }
        }
        if self.access.is_closed() {
            found.push("INQUEST_CHANNELS is not set: mention the bot in a channel to get the id to add".into());
        }
        found
    }
}

/// Fails if an access rule is wrong, or names a cluster that is not among these.
pub(crate) fn check_rules(settings: &Settings, env: &Env, clusters: &[Cluster]) -> anyhow::Result<()> {
    Access::new(settings, env)?.serve(clusters.to_vec())
}

/// Tries the tokens and checks the scopes, and describes the installation. It posts nothing.
pub async fn check(settings: &Settings, env: &Env) -> anyhow::Result<String> {
    let transport = Transport::choose(settings, env)?;
    let patience = || Patience::new(limits::SLACK_BRIEF_PATIENCE);
    let workspace = Workspace::connect(settings, env, patience()).await?;
    if let Transport::Socket(socket) = &transport {
        socket.address(&workspace, patience()).await?;
    }
    let shortcomings = workspace.shortcomings();
    ensure!(shortcomings.is_empty(), "{}", shortcomings.join("; "));
    let Identity { user_id, team, scopes, .. } = &workspace.identity;
    let scopes = if scopes.is_some() { "every scope is granted" } else { "Slack did not list the scopes" };
    Ok(format!("signed in to {team} as {user_id}, on {}; {scopes}", transport.name()))
}
