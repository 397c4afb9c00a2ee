//! The stored form of a turn's reasoning. It uses no type of the client library, so that it outlives an upgrade.

use serde::{Deserialize, Serialize};

/// A turn as its provider gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Replay {
    /// "provider/model". No other model is sent the parts.
    pub(super) model: String,
    /// Empty when the turn's text and calls say it all.
    pub(super) parts: Vec<Part>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Part {
    Text(String),
    /// The next of the turn's calls.
    Call,
    Reasoning(String),
    /// Signs the part after it, or is itself encrypted reasoning.
    Signature(String),
    /// A block that only its provider understands.
    Opaque(serde_json::Value),
}

impl Replay {
    pub(super) fn new(model: &str, mut parts: Vec<Part>) -> Self {
        if parts.iter().all(|part| matches!(part, Part::Text(_) | Part::Call)) {
            parts.clear();
        }
        Self { model: model.to_owned(), parts }
    }
}
