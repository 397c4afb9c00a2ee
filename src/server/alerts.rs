//! The routes and workers for alerts.

use std::sync::Arc;

use axum::Router;

use super::Token;
use crate::alerts::{Cards, Intake, Settings, Triage, Webhooks};
use crate::env::Env;
use crate::investigation::Investigator;
use crate::slack::Workspace;
use crate::store::{Handler, Store};

/// No route is ever served without proof of its sender.
pub fn routes(settings: &Settings, env: &Env, intake: &Arc<Intake>) -> anyhow::Result<Router> {
    settings.validate()?;
    if !settings.takes_webhooks() {
        return Ok(Router::new());
    }
    let Webhooks { unguarded, signed } = Webhooks::new(intake, env);
    Ok(match (Token::from_env(env)?, signed) {
        (Some(token), signed) => token.guard(unguarded).merge(signed.unwrap_or_default()),
        (None, Some(signed)) => signed,
        (None, None) => {
            tracing::warn!(
                "alert webhooks are off until INQUEST_WEBHOOK_TOKEN is set: make one with `openssl rand -hex 32`"
            );
            Router::new()
        }
    })
}

pub fn handlers(
    settings: &Settings,
    store: &Store,
    workspace: &Arc<Workspace>,
    investigator: &Arc<Investigator>,
) -> Vec<Arc<dyn Handler>> {
    for channel in settings.channels().filter(|channel| !workspace.answers_in(channel)) {
        tracing::warn!("alerts go to {channel}, where nobody can ask a follow-up: add it to INQUEST_CHANNELS");
    }
    for channel in settings.channels().filter(|channel| workspace.permitted_in(channel).is_none()) {
        tracing::warn!(
            "nothing may be read for the alerts in {channel}: give it a rule without people in slack.access"
        );
    }
    let triage = Triage::new(settings, store.clone(), workspace.clone(), investigator.clone());
    vec![Arc::new(triage), Arc::new(Cards { store: store.clone(), workspace: workspace.clone() })]
}
