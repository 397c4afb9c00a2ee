//! Socket Mode: events over a WebSocket that the bot opens, for clusters with no public address.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, bail, ensure};
use futures::{SinkExt, StreamExt};
use reqwest::header::{CONNECTION, SEC_WEBSOCKET_ACCEPT, SEC_WEBSOCKET_KEY, SEC_WEBSOCKET_VERSION, UPGRADE};
use reqwest::redirect::Policy;
use secrecy::SecretString;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use tokio::time::{sleep, timeout};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::handshake::client::generate_key;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use url::Url;

use super::Intake;
use crate::limits;
use crate::slack::Workspace;
use crate::slack::api::Patience;

type Link = WebSocketStream<reqwest::Upgraded>;

#[derive(Clone)]
pub struct Socket {
    app_token: SecretString,
    open: Arc<AtomicBool>,
}

#[derive(Deserialize)]
struct Frame {
    r#type: String,
    envelope_id: Option<String>,
    payload: Option<Box<RawValue>>,
}

impl Socket {
    pub(super) fn new(app_token: SecretString) -> Self {
        Self { app_token, open: Arc::default() }
    }

    pub fn is_open(&self) -> bool {
        self.open.load(Ordering::Relaxed)
    }

    /// Asks Slack for the address of a new link, which also proves the token.
    pub async fn address(&self, workspace: &Workspace, mut patience: Patience) -> anyhow::Result<Url> {
        patience.retry(|| workspace.client.socket_url(&self.app_token)).await.context(
            "cannot start Socket Mode. SLACK_APP_TOKEN must be an app-level token (xapp-…) with the \
             connections:write scope, and Socket Mode must be on in the app's settings",
        )
    }

    /// Keeps a link open, starting with one to `first`. It never returns.
    pub async fn run(&self, first: Url, intake: &Intake) {
        let mut address = Ok(first);
        let mut pause = limits::SLACK_FIRST_RETRY;
        loop {
            match async { self.listen(&address?, intake).await }.await {
                Ok(()) => tracing::info!("Slack asked for a new Socket Mode link"),
                Err(error) => tracing::warn!("the Socket Mode link is down, and will be reopened: {error:#}"),
            }
            let had_opened = self.open.swap(false, Ordering::Relaxed);
            pause = if had_opened { limits::SLACK_FIRST_RETRY } else { (pause * 2).min(limits::SLACK_LONGEST_RETRY) };
            sleep(pause).await;
            address = self.address(&intake.workspace, Patience::endless()).await;
        }
    }

    async fn listen(&self, address: &Url, intake: &Intake) -> anyhow::Result<()> {
        let mut link =
            timeout(limits::SLACK_REQUEST_TIMEOUT, connect(address)).await.context("connecting timed out")??;
        loop {
            let Message::Text(text) = next_message(&mut link).await? else { continue };
            let Ok(frame) = serde_json::from_str::<Frame>(&text) else {
                tracing::warn!("ignored a Socket Mode frame that is not the JSON that Slack sends");
                continue;
            };
            match frame.r#type.as_str() {
                "hello" => self.open.store(true, Ordering::Relaxed),
                "disconnect" => return Ok(()),
                "events_api" => {
                    let delivery = frame.payload.and_then(|payload| serde_json::from_str(payload.get()).ok());
                    if let Some(delivery) = delivery
                        && let Err(error) = intake.accept(delivery).await
                    {
                        tracing::error!("left an event unacked, for Slack to send again: {error:#}");
                        continue;
                    }
                }
                "interactive" => {
                    if let Some(payload) = frame.payload
                        && let Err(error) = intake.accept_click(payload.get()).await
                    {
                        tracing::error!("left a click unacked: {error:#}");
                        continue;
                    }
                }
                _ => {}
            }
            if let Some(id) = frame.envelope_id {
                send(&mut link, Message::text(json!({ "envelope_id": id }).to_string())).await?;
            }
        }
    }
}

/// The HTTP client opens it, so that it takes the same proxy and trusts the same certificates as the Web API's calls.
async fn connect(address: &Url) -> anyhow::Result<Link> {
    let http = reqwest::Client::builder().http1_only().redirect(Policy::none()).build()?;
    let key = generate_key();
    let over_http = address.as_str().strip_prefix("ws").context("Slack gave no WebSocket address")?;
    let request = http
        .get(format!("http{over_http}"))
        .header(CONNECTION, "Upgrade")
        .header(UPGRADE, "websocket")
        .header(SEC_WEBSOCKET_VERSION, 13)
        .header(SEC_WEBSOCKET_KEY, &key);
    // The address holds a ticket, so it stays out of errors.
    let reply = request.send().await.map_err(reqwest::Error::without_url)?;
    let proof = reply.headers().get(SEC_WEBSOCKET_ACCEPT);
    ensure!(
        proof.is_some_and(|proof| *proof == derive_accept_key(key.as_bytes())),
        "the reply is HTTP {}, and no WebSocket",
        reply.status()
    );
    let stream = reply.upgrade().await.map_err(reqwest::Error::without_url)?;
    let config = WebSocketConfig::default().max_message_size(Some(limits::EVENT_BYTES));
    Ok(WebSocketStream::from_raw_socket(stream, Role::Client, Some(config)).await)
}

/// A link that a proxy or NAT has dropped gives no error, so silence is tested with pings.
async fn next_message(link: &mut Link) -> anyhow::Result<Message> {
    for _ in 0..=limits::SOCKET_PINGS {
        match timeout(limits::SOCKET_PING_INTERVAL, link.next()).await {
            Ok(message) => return Ok(message.context("Slack closed it")??),
            Err(_) => send(link, Message::Ping(Vec::new().into())).await?,
        }
    }
    bail!("Slack does not answer pings")
}

async fn send(link: &mut Link, message: Message) -> anyhow::Result<()> {
    Ok(timeout(limits::SOCKET_PING_INTERVAL, link.send(message)).await.context("Slack has stopped reading")??)
}
