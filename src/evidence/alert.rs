//! An alert that is firing. A rule or policy that merely exists is never one of these.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::{Origin, Redacted};

#[derive(Clone, Debug)]
pub struct Alert {
    pub origin: Arc<Origin>,
    pub name: Redacted,
    pub labels: BTreeMap<String, Redacted>,
    /// Written by people before the fact: hints to check, never a cause.
    pub annotations: BTreeMap<String, Redacted>,
    pub started_at: Option<Timestamp>,
}

impl Alert {
    /// Heartbeats such as Watchdog, and mere notices, are not.
    pub fn is_urgent(&self) -> bool {
        !matches!(self.label("severity"), Some("none" | "info"))
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(|value| &**value)
    }
}
