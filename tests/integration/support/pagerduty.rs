//! PagerDuty's Events API v2, as strict as its documents.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::routing::post;
use axum::{Json, Router};
use http::{HeaderMap, StatusCode};
use serde_json::{Value, json};

pub const ROUTING_KEY: &str = "0123456789abcdef0123456789abcdef";

pub struct FakePagerDuty {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    events: Vec<Value>,
    statuses: VecDeque<StatusCode>,
}

impl FakePagerDuty {
    pub async fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let enqueue = async move |headers: HeaderMap, Json(event): Json<Value>| {
            if headers.contains_key("authorization") || !is_valid(&event) {
                return (StatusCode::BAD_REQUEST, Json(json!({ "status": "invalid event" })));
            }
            let mut state = shared.lock().unwrap();
            let status = state.statuses.pop_front().unwrap_or(StatusCode::ACCEPTED);
            // A server error may come after the event was taken.
            if !status.is_client_error() {
                state.events.push(event.clone());
            }
            (status, Json(json!({ "status": "success", "dedup_key": event["dedup_key"] })))
        };
        let address = super::serve(Router::new().route("/v2/enqueue", post(enqueue))).await;
        Self { url: format!("http://{address}/v2/enqueue"), state }
    }

    pub fn answer_with(&self, statuses: impl IntoIterator<Item = StatusCode>) {
        self.state.lock().unwrap().statuses.extend(statuses);
    }

    pub fn events(&self) -> Vec<Value> {
        self.state.lock().unwrap().events.clone()
    }
}

fn is_valid(event: &Value) -> bool {
    let fits = |text: &Value, most| text.as_str().is_some_and(|text| (1..=most).contains(&text.len()));
    let payload = &event["payload"];
    event["routing_key"] == ROUTING_KEY
        && event["event_action"] == "trigger"
        && fits(&event["dedup_key"], 255)
        && fits(&payload["summary"], 1_024)
        && fits(&payload["source"], usize::MAX)
        && ["critical", "error", "warning", "info"].iter().any(|severity| payload["severity"] == *severity)
        && event["links"].as_array().into_iter().flatten().all(|link| fits(&link["href"], usize::MAX))
        && event.to_string().len() <= 512 << 10
}
