//! Something that was done to an object, as a diff where the old value is known.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use super::{ObjectRef, Origin};

#[derive(Clone, Debug)]
pub struct Change {
    pub origin: Arc<Origin>,
    pub object: ObjectRef,
    pub at: Timestamp,
    pub kind: ChangeKind,
    pub fields: Vec<FieldChange>,
    pub by: Option<Actor>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ChangeKind {
    Created,
    /// A new pod template. `undo_to` is the revision before it, where that can still be rolled back to.
    Rollout {
        undo_to: Option<u64>,
    },
    /// A return to an earlier pod template.
    Rollback,
    /// New pods from the same template.
    Restart,
    Scaled {
        from: Option<u32>,
        to: u32,
    },
    /// Any other write.
    Edited,
    Deleted,
}

/// The values come from redacted manifests.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldChange {
    /// As people say it: "image", "memory limit", "env LOG_LEVEL".
    pub field: String,
    pub container: Option<String>,
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Who made a change. An account is kept even when it is an email address, which redaction would hide.
#[derive(Clone, Debug, PartialEq)]
pub enum Actor {
    Account(String),
    /// The field manager, which is all that Kubernetes itself records.
    Tool(String),
}

impl fmt::Display for Actor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Account(name) | Self::Tool(name)) = self;
        formatter.write_str(name)
    }
}
