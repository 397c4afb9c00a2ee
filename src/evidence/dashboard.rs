//! What a dashboard tool adds: links for the reader, and notes for the timeline.

use std::sync::Arc;

use jiff::Timestamp;
use url::Url;

use super::{Origin, Redacted};

#[derive(Clone, Debug)]
pub struct Dashboard {
    pub namespace: String,
    pub workload: String,
    pub title: Redacted,
    /// Built by code on the operator's own base URL, so it is safe to make a live link of.
    pub url: Url,
}

/// Something that a person or a pipeline says happened. It is told, and never blamed.
#[derive(Clone, Debug)]
pub struct Note {
    pub origin: Arc<Origin>,
    pub at: Timestamp,
    pub text: Redacted,
}
