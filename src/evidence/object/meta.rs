//! What every kind of object has.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use litemap::LiteMap;
use serde::{Deserialize, Serialize};

use super::{Kind, Shared};
use crate::file;

/// A sorted list, which for a handful of entries is a fraction of the size of a tree.
pub type Labels = LiteMap<String, String>;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    // Moved to the object's id once it is read.
    pub(super) name: String,
    pub(super) namespace: Option<String>,
    pub uid: String,
    pub generation: Option<u64>,
    pub creation_timestamp: Option<Timestamp>,
    pub deletion_timestamp: Option<Timestamp>,
    pub labels: Shared<Labels>,
    pub annotations: Shared<Labels>,
    pub finalizers: Vec<String>,
    pub(super) owner_references: Shared<Vec<Owner>>,
    pub managed_fields: Vec<Write>,
}

#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
pub(super) struct Owner {
    pub kind: Kind,
    pub name: String,
    #[serde(default)]
    pub controller: bool,
}

/// The last write by one tool.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Write {
    #[serde(deserialize_with = "file::section")]
    pub manager: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    #[serde(skip_serializing)]
    pub(super) subresource: Option<Box<str>>,
    #[serde(deserialize_with = "file::section")]
    fields_v1: Shared<BTreeMap<String, BTreeMap<String, Owned>>>,
}

/// A field in a field set. What lies below it is often larger than the object, and is not needed.
#[derive(Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Owned {}

impl Write {
    /// The fields that the tool owns in the object's own content: not its metadata or status.
    pub fn content_fields(&self) -> impl Iterator<Item = &str> {
        let sections =
            self.fields_v1.iter().filter(|(section, _)| !matches!(section.as_str(), "f:metadata" | "f:status"));
        sections.flat_map(|(section, fields)| {
            let own = fields.is_empty().then_some(section);
            fields.keys().chain(own).filter_map(|field| field.strip_prefix("f:"))
        })
    }
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Condition {
    #[serde(rename = "type")]
    pub kind: Shared<String>,
    pub status: Shared<String>,
    pub reason: String,
    pub message: String,
    pub last_transition_time: Option<Timestamp>,
}

impl Condition {
    pub fn is_true(&self) -> bool {
        *self.status == "True"
    }

    pub fn is_false(&self) -> bool {
        *self.status == "False"
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}={}", self.kind, self.status)?;
        [&self.reason, &self.message]
            .into_iter()
            .filter(|part| !part.is_empty())
            .try_for_each(|part| write!(formatter, ": {part}"))
    }
}

/// A reference to another object by name.
#[derive(Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct Named {
    pub name: String,
    pub namespace: Option<String>,
}
