//! The Events API: cap, verify, store, ack.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use secrecy::{ExposeSecret, SecretString};
use slack_morphism::signature_verifier::{SlackEventSignatureVerifier as Verifier, SlackEventSignatureVerifierError};

use super::Intake;
use super::intake::Delivery;
use crate::limits;
use crate::slack::app::{EVENTS_PATH, INTERACTIONS_PATH};

type Rejection = (StatusCode, &'static str);

#[derive(Clone)]
pub struct Endpoint(Verifier);

impl Endpoint {
    pub(super) fn new(signing_secret: &SecretString) -> Self {
        Self(Verifier::new(&signing_secret.expose_secret().into()))
    }

    /// The intake is there once the bot has signed in.
    pub fn router(self, intake: Arc<OnceLock<Arc<Intake>>>) -> Router {
        let handler = async move |request: Request| {
            let reply = self.receive(request, intake.get().map(Arc::as_ref)).await;
            reply.inspect_err(|(status, reason)| tracing::warn!(%status, "refused a delivery: {reason}"))
        };
        Router::new().route(EVENTS_PATH, post(handler.clone())).route(INTERACTIONS_PATH, post(handler))
    }

    async fn receive(&self, request: Request, intake: Option<&Intake>) -> Result<String, Rejection> {
        let (head, body) = request.into_parts();
        let body = tokio::time::timeout(limits::EVENT_READ_TIMEOUT, to_bytes(body, limits::EVENT_BYTES))
            .await
            .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"))?
            .map_err(|_| (StatusCode::PAYLOAD_TOO_LARGE, "the body is over 1 MiB, or was cut short"))?;
        let body = str::from_utf8(&body).map_err(|_| (StatusCode::BAD_REQUEST, "the body is not UTF-8"))?;
        self.verify(&head.headers, body)?;
        let intake = intake.ok_or((StatusCode::SERVICE_UNAVAILABLE, "the bot has yet to sign in: send it again"))?;

        if head.uri.path() == INTERACTIONS_PATH {
            // Slack's certificate check has no payload, and wants a 200.
            let payload = url::form_urlencoded::parse(body.as_bytes()).find(|(name, _)| name == "payload");
            return intake.accept_click(&payload.unwrap_or_default().1).await.map(|()| String::new()).map_err(unstored);
        }
        let mut delivery: Delivery = serde_json::from_str(body)
            .map_err(|_| (StatusCode::BAD_REQUEST, "the body is not a Slack event in JSON"))?;
        if let Some(challenge) = delivery.challenge.take() {
            return Ok(challenge);
        }
        intake.accept(delivery).await.map(|()| String::new()).map_err(unstored)
    }

    fn verify(&self, headers: &HeaderMap, body: &str) -> Result<(), Rejection> {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
        let (signature, time) = (header(Verifier::SLACK_SIGNED_HASH_HEADER), header(Verifier::SLACK_SIGNED_TIMESTAMP));
        self.0.verify(signature, body, time).map_err(|error| match error {
            SlackEventSignatureVerifierError::IncorrectOrExpiredTimestampError(_) => {
                (StatusCode::UNAUTHORIZED, "the timestamp is over five minutes out: check this machine's clock")
            }
            _ => (StatusCode::UNAUTHORIZED, "the signature is wrong: check SLACK_SIGNING_SECRET"),
        })
    }
}

fn unstored(error: anyhow::Error) -> Rejection {
    tracing::error!("{error:#}");
    (StatusCode::SERVICE_UNAVAILABLE, "the event could not be stored: send it again")
}
