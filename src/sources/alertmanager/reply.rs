//! An alert as API v2 lists it, which is also how a snapshot keeps it.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::evidence::{Alert, Origin, Redacted, Redactor};
use crate::sources::redact_labels;

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedAlert {
    labels: BTreeMap<String, String>,
    annotations: Option<BTreeMap<String, String>>,
    starts_at: Option<Timestamp>,
    #[serde(skip_serializing)]
    status: Option<Status>,
}

#[derive(Deserialize)]
struct Status {
    state: String,
}

impl From<&Alert> for ListedAlert {
    fn from(alert: &Alert) -> Self {
        let plain = |map: &BTreeMap<String, Redacted>| {
            map.iter().map(|(name, value)| (name.clone(), value.to_string())).collect::<BTreeMap<_, _>>()
        };
        let mut labels = plain(&alert.labels);
        labels.insert("alertname".into(), alert.name.to_string());
        Self { labels, annotations: Some(plain(&alert.annotations)), starts_at: alert.started_at, status: None }
    }
}

/// Leaves out what is silenced or inhibited, and heartbeats that always fire, which have the severity `none`.
pub fn firing(listed: Vec<ListedAlert>, origin: &Arc<Origin>, redactor: &Redactor) -> Vec<Alert> {
    let is_firing = |alert: &ListedAlert| {
        alert.status.as_ref().is_none_or(|status| status.state != "suppressed")
            && alert.labels.get("severity").is_none_or(|severity| severity != "none")
    };
    let alert = |alert: ListedAlert| Alert {
        origin: origin.clone(),
        name: redactor.redact(alert.labels.get("alertname").map_or("unnamed alert", String::as_str)),
        labels: redact_labels(alert.labels, redactor),
        annotations: redact_labels(alert.annotations.unwrap_or_default(), redactor),
        started_at: alert.starts_at,
    };
    listed.into_iter().filter(is_firing).map(alert).collect()
}
