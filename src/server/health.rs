//! The probes. Liveness ignores what a restart would not fix.

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;

use crate::slack::Socket;
use crate::store::Store;

pub fn router(store: Store, socket: Option<Socket>) -> Router {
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
    Router::new().route("/healthz", get(async || "alive\n")).route("/readyz", get(ready))
}
