//! The bot: routes, workers and shutdown.

mod alerts;
mod ask;
mod attempt;
mod health;
mod threads;
mod token;
mod worker;

use std::sync::{Arc, OnceLock};

use anyhow::Context;
use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

pub use token::Token;

use crate::config::Config;
use crate::env::Env;
use crate::investigation::Investigator;
use crate::limits;
use crate::paging::Pager;
use crate::slack::{self, Intake, Patience, Responder, Transport, Workspace};
use crate::store::Store;

/// Runs until the process is told to stop.
pub async fn serve(config: &Config, env: &Env, investigator: Investigator, store: Store) -> anyhow::Result<()> {
    let transport = Transport::choose(&config.slack, env)?;
    let (investigator, pager) = (Arc::new(investigator), Pager::configured(&config.paging, env)?);
    let redactor = investigator.redactor().clone();
    let alert_intake = Arc::new(crate::alerts::Intake::new(&config.alerts, store.clone(), redactor.clone()));
    let webhooks = alerts::routes(&config.alerts, env, &alert_intake)?;
    slack::check_rules(&config.slack, env, &investigator.clusters())?;
    let listener = listen(env).await?;

    let (transport_name, slack_intake) = (transport.name(), Arc::new(OnceLock::new()));
    let (routes, socket) = match transport {
        Transport::Http(endpoint) => (endpoint.router(slack_intake.clone()), None),
        Transport::Socket(socket) => (Router::new(), Some(socket)),
    };
    let shutdown = CancellationToken::new();
    let api = Token::from_env(env)?.map(|token| token.guard(ask::router(investigator.clone(), shutdown.clone())));
    let routes = routes.merge(webhooks).merge(health::router(store.clone(), socket.clone()));
    let routes = routes.merge(api.unwrap_or_default());

    // It outlasts an outage, and fails only if Slack refuses a token.
    let mut sign_in = Box::pin(async {
        let workspace = Workspace::connect(&config.slack, env, Patience::endless()).await?;
        let workspace = Arc::new(workspace.serving(investigator.clusters())?);
        workspace.shortcomings().iter().for_each(|shortcoming| tracing::warn!("{shortcoming}"));
        let intake = Arc::new(Intake::new(workspace.clone(), store.clone(), redactor, alert_intake));
        if let Some(socket) = socket {
            let (address, intake) = (socket.address(&workspace, Patience::endless()).await?, intake.clone());
            tokio::spawn(shutdown.clone().run_until_cancelled_owned(async move { socket.run(address, &intake).await }));
        }
        slack_intake.get_or_init(|| intake);
        anyhow::Ok(workspace)
    });
    // Nothing is served meanwhile, so that a replica with a wrong token never passes for ready.
    let signed_in = tokio::time::timeout(limits::SLACK_START_WAIT, &mut sign_in).await.ok().transpose()?;
    let work = async {
        let workspace = match signed_in {
            Some(workspace) => workspace,
            None => {
                tracing::warn!("Slack is not answering: alerts are stored until it does");
                let Some(workspace) = shutdown.run_until_cancelled(sign_in).await else { return Ok(()) };
                workspace.inspect(|_| tracing::info!("signed in to Slack"))?
            }
        };
        let mut handlers = alerts::handlers(&config.alerts, &store, &workspace, &investigator);
        handlers.push(Arc::new(Responder::new(workspace, investigator.clone()).paging(pager)));
        worker::Worker::new(store.clone(), handlers).run(&shutdown).await;
        anyhow::Ok(())
    };

    let told_to_stop = termination()?;
    tracing::info!("listening on {}, with Slack on {transport_name}", listener.local_addr()?);
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let http = axum::serve(listener, routes).with_graceful_shutdown(shutdown.clone().cancelled_owned());
    let deadline = async {
        told_to_stop.await;
        tracing::info!("shutting down");
        shutdown.cancel();
        tokio::time::sleep(limits::SHUTDOWN_TIMEOUT).await;
    };
    tokio::select! {
        ended = async { tokio::try_join!(async { Ok(http.await?) }, work) } => ended.map(drop)?,
        () = deadline => tracing::warn!("exiting with work in hand, which is taken over when its lease runs out"),
    }
    Ok(())
}

async fn listen(env: &Env) -> anyhow::Result<TcpListener> {
    let (host, port) = (env.get("INQUEST_HOST").unwrap_or("0.0.0.0"), env.parse::<u16>("PORT")?.unwrap_or(8080));
    TcpListener::bind((host, port))
        .await
        .with_context(|| format!("cannot listen on {host}:{port}. Set PORT to a free port, and check INQUEST_HOST"))
}

#[cfg(unix)]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn termination() -> std::io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
