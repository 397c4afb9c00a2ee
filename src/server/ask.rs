//! `POST /api/ask`.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::threads;
use crate::investigation::Investigator;
use crate::investigation::request::{RequestError, Response};
use crate::limits;

#[derive(Serialize)]
struct Failure {
    error: String,
}

/// At `shutdown`, questions in hand get the best answer so far.
pub fn router(investigator: Arc<Investigator>, shutdown: CancellationToken) -> Router {
    let handler = async move |body: Body| {
        let outcome = ask(body, investigator, shutdown.child_token()).await;
        outcome.map(Json).map_err(|(status, error)| (status, Json(Failure { error })))
    };
    Router::new().route("/api/ask", post(handler))
}

async fn ask(
    body: Body,
    investigator: Arc<Investigator>,
    stop: CancellationToken,
) -> Result<Response, (StatusCode, String)> {
    let too_large = format!("the body is over {} bytes, or was cut short", limits::REQUEST_BYTES);
    let body = tokio::time::timeout(limits::EVENT_READ_TIMEOUT, to_bytes(body, limits::REQUEST_BYTES))
        .await
        .map_err(|_| (StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time".into()))?
        .map_err(|_| (StatusCode::PAYLOAD_TOO_LARGE, too_large))?;
    let json = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
    let request =
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(json)).map_err(|error| {
            (StatusCode::BAD_REQUEST, format!(r#"send UTF-8 JSON such as {{"question": "…"}}: {error}"#))
        })?;

    // A caller that hangs up stops the work, which still settles its budget and writes its audit.
    let _stop_on_hang_up = stop.clone().drop_guard();
    let responded =
        threads::investigating().spawn(async move { investigator.respond(request, "api", &stop).await }).await;
    let bug = |_| (StatusCode::INTERNAL_SERVER_ERROR, "Inquest hit a bug, which its log describes".into());
    responded.map_err(bug)?.map_err(|error| {
        let status = match error {
            RequestError::Invalid(_) => StatusCode::BAD_REQUEST,
            RequestError::ThreadBusy => StatusCode::CONFLICT,
            RequestError::Overloaded => StatusCode::TOO_MANY_REQUESTS,
            RequestError::Failed(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        (status, error.to_string())
    })
}
