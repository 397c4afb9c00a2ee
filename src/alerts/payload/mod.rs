//! What each sender's payload says, before redaction. Any field may be missing.

pub mod alertmanager;
pub mod chat;
pub mod gcp;
pub mod pagerduty;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

pub type Labels = BTreeMap<String, String>;

#[derive(Debug, Default)]
pub struct Reported {
    pub name: String,
    pub labels: Labels,
    pub annotations: Labels,
    pub started_at: Option<Timestamp>,
    pub is_resolved: bool,
    pub expression: Option<String>,
    /// Without one, the name and labels identify the alert.
    pub fingerprint: Option<String>,
    /// From senders that report single events. Their times do not tell episodes apart.
    pub event: Option<String>,
}

/// One entry for each alert of a delivery, `None` if it is malformed, so that it does not cost the others.
pub type Parsed = serde_json::Result<Vec<Option<Reported>>>;

/// Labels as senders really write them: null, or with numbers among the values.
#[derive(Default, Deserialize)]
struct LooseLabels(Option<BTreeMap<String, Value>>);

impl LooseLabels {
    fn into_text(self) -> Labels {
        let as_text = |(name, value)| match value {
            Value::String(text) => Some((name, text)),
            Value::Null => None,
            other => Some((name, other.to_string())),
        };
        self.0.into_iter().flatten().filter_map(as_text).collect()
    }
}

/// Senders write an unset time as the year 1, or as 1970.
fn real_time(time: Option<Timestamp>) -> Option<Timestamp> {
    time.filter(|time| time.as_second() > 0)
}
