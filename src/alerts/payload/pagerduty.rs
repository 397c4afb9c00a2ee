//! PagerDuty's v3 webhook. It has no labels, so the incident's title is read like an alert bot's message.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Reported, chat};
use crate::alerts::Settings;

#[derive(Deserialize)]
struct Delivery {
    event: Event,
}

#[derive(Deserialize)]
struct Event {
    id: Option<String>,
    event_type: String,
    occurred_at: Option<String>,
    data: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Incident {
    id: String,
    title: String,
    service: Option<Service>,
}

#[derive(Deserialize)]
struct Service {
    summary: Option<String>,
}

pub fn parse(body: &[u8], settings: &Settings) -> super::Parsed {
    let Delivery { event } = serde_json::from_slice(body)?;
    let is_resolved = match event.event_type.as_str() {
        "incident.triggered" | "incident.reopened" => false,
        "incident.resolved" => true,
        _ => return Ok(Vec::new()),
    };
    let incident = serde_json::from_str(event.data.as_deref().map_or("null", RawValue::get));
    let read = |Incident { id, title, service }| {
        let mut alert = chat::parse(&title, settings);
        alert.labels.extend(service.and_then(|each| each.summary).map(|name| ("pagerduty_service".into(), name)));
        Reported {
            started_at: event.occurred_at.and_then(|time| time.parse().ok()),
            is_resolved,
            fingerprint: Some(id),
            event: Some(event.id.unwrap_or_default()),
            ..alert
        }
    };
    Ok(vec![incident.map(read).ok()])
}
