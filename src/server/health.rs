//! The probes and the metrics. Liveness ignores what a restart would not fix.

use axum::Router;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::get;

use crate::slack::Socket;
use crate::store::Store;
use crate::telemetry::{Health, METRICS};

pub fn router(store: Store, socket: Option<Socket>) -> Router {
    let (queue, link) = (store.clone(), socket.clone());
    let metrics = async move || {
        let health = Health { queue_depth: queue.depth().await.ok(), link_is_open: link.as_ref().map(Socket::is_open) };
        let text = METRICS.render(&health).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR);
        text.map(|text| ([(CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")], text))
    };
    let ready = async move || {
        // The route is public, so the store's address stays in the log.
        if store.check().await.is_err() {
            (StatusCode::SERVICE_UNAVAILABLE, "the store is not answering\n")
        } else if socket.as_ref().is_some_and(|socket| !socket.is_open()) {
            (StatusCode::SERVICE_UNAVAILABLE, "the Socket Mode link is down\n")
        } else {
            (StatusCode::OK, "ready\n")
        }
    };
    Router::new()
        .route("/healthz", get(async || "alive\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}
