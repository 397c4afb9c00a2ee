//! The routes that alerts arrive on: cap, parse, store, ack.

use std::sync::Arc;

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use ring::hmac;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;

use super::Intake;
use super::payload::{Parsed, alertmanager, gcp, pagerduty};
use crate::env::Env;
use crate::limits;

type Rejection = (StatusCode, String);

#[derive(Default, Serialize)]
struct Receipt {
    accepted: usize,
    /// Not allowed, routed nowhere, or about Inquest.
    ignored: usize,
    malformed: usize,
}

pub struct Webhooks {
    /// For the caller to put behind the token.
    pub unguarded: Router,
    /// PagerDuty's, if it proves itself by signature.
    pub signed: Option<Router>,
}

impl Webhooks {
    pub fn new(intake: &Arc<Intake>, env: &Env) -> Self {
        let secret = env.secret("PAGERDUTY_WEBHOOK_SECRET").or_else(|| intake.settings.pagerduty_secret.clone());
        let route = |sender: &'static str, parse: fn(&[u8], &Intake) -> Parsed, secret: Option<SecretString>| {
            let intake = intake.clone();
            let handler = async move |headers: HeaderMap, body: Body| {
                let receive = async {
                    let body = read(body).await?;
                    secret.map_or(Ok(()), |secret| verify(&secret, &headers, &body))?;
                    store(&intake, parse(&body, &intake)).await
                };
                let receipt = receive.await;
                receipt.inspect_err(|(status, _)| tracing::warn!(%status, sender, "refused a webhook")).map(Json)
            };
            Router::new().route(&format!("/webhooks/{sender}"), post(handler))
        };
        let others = route("alertmanager", |body, _| alertmanager::parse(body), None)
            .merge(route("grafana", |body, _| alertmanager::parse(body), None))
            .merge(route("gcp", |body, _| gcp::parse(body), None));
        let is_signed = secret.is_some();
        let pagerduty = route("pagerduty", |body, intake| pagerduty::parse(body, &intake.settings), secret);
        match is_signed {
            true => Self { unguarded: others, signed: Some(pagerduty) },
            false => Self { unguarded: others.merge(pagerduty), signed: None },
        }
    }
}

async fn read(body: Body) -> Result<Bytes, Rejection> {
    let too_large = format!("the body is over {} MiB, or was cut short\n", limits::WEBHOOK_BYTES >> 20);
    tokio::time::timeout(limits::EVENT_READ_TIMEOUT, to_bytes(body, limits::WEBHOOK_BYTES))
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time\n".into()))?
        .map_err(|_| (StatusCode::PAYLOAD_TOO_LARGE, too_large))
}

/// While a secret is being rotated, PagerDuty sends one signature for each.
fn verify(secret: &SecretString, headers: &HeaderMap, body: &[u8]) -> Result<(), Rejection> {
    let key = hmac::Key::new(hmac::HMAC_SHA256, secret.expose_secret().as_bytes());
    // Comparing MACs of the two takes constant time, and reads the body only once.
    let expected = hmac::sign(&key, format!("v1={}", hex::encode(hmac::sign(&key, body))).as_bytes());
    let offered = headers.get("x-pagerduty-signature").and_then(|value| value.to_str().ok()).unwrap_or_default();
    match offered.split(',').any(|each| hmac::verify(&key, each.trim().as_bytes(), expected.as_ref()).is_ok()) {
        true => Ok(()),
        false => Err((StatusCode::UNAUTHORIZED, "the signature is wrong: check PAGERDUTY_WEBHOOK_SECRET\n".into())),
    }
}

async fn store(intake: &Intake, alerts: Parsed) -> Result<Receipt, Rejection> {
    let alerts =
        alerts.map_err(|error| (StatusCode::BAD_REQUEST, format!("the body is not this sender's JSON: {error}\n")))?;
    let mut receipt = Receipt::default();
    for alert in alerts {
        let Some(alert) = alert else {
            receipt.malformed += 1;
            continue;
        };
        let is_accepted = intake.accept(alert, None).await.map_err(|error| {
            tracing::error!("{error}");
            (StatusCode::SERVICE_UNAVAILABLE, "the alerts could not be stored: send them again\n".into())
        })?;
        *(if is_accepted { &mut receipt.accepted } else { &mut receipt.ignored }) += 1;
    }
    if receipt.malformed > 0 {
        tracing::warn!(count = receipt.malformed, "skipped alerts that have no name or are not in the sender's format");
    }
    Ok(receipt)
}
