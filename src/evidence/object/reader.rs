//! The only way to make an [`Object`].

use std::sync::{Arc, OnceLock};

use serde::Deserialize;
use serde::de::Error;
use serde_json::value::RawValue;

use super::draft::Draft;
use super::manifest::Packer;
use super::{Body, Condition, Kind, Meta, Object, ObjectRef};
use crate::evidence::{Cluster, Origin, Redactor};

/// Reads the objects of one list or file.
pub struct Reader {
    cluster: Cluster,
    origin: Arc<Origin>,
    redactor: Redactor,
    packer: Packer,
}

#[derive(Deserialize)]
struct Header {
    metadata: Meta,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Conditions {
    conditions: Vec<Condition>,
}

impl Reader {
    pub fn new(cluster: &Cluster, origin: Arc<Origin>, redactor: &Redactor) -> Self {
        Self { cluster: cluster.clone(), origin, redactor: redactor.clone(), packer: Packer::default() }
    }

    /// `listed_as` is the kind of the list it came from, because the API leaves `kind` out of a list's items.
    pub fn read(&mut self, json: &RawValue, listed_as: Option<&Kind>) -> Result<Object, serde_json::Error> {
        let (kind, mut draft) = Draft::clean(json, listed_as, &self.redactor)?;
        let mut meta = draft.parse::<Header>()?.metadata;
        if meta.name.is_empty() {
            return Err(serde_json::Error::missing_field("metadata.name"));
        }
        let id = ObjectRef {
            cluster: self.cluster.clone(),
            name: std::mem::take(&mut meta.name),
            namespace: meta.namespace.take().filter(|namespace| !namespace.is_empty()),
            kind,
        };
        let manifest = self.packer.pack(&draft.to_json()?);
        if id.kind == Kind::Pod {
            draft.drop_token_volume();
        }
        let body =
            Body::parse(&id.kind, &draft).map_err(|error| serde_json::Error::custom(format!("{id}: {error}")))?;
        // A custom resource may give `status` any shape.
        let conditions = draft.part::<Conditions>("/status").unwrap_or_default().conditions;
        Ok(Object { id, origin: self.origin.clone(), meta, conditions, manifest, body, first_diff: OnceLock::new() })
    }
}
