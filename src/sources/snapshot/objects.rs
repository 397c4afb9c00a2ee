//! A snapshot's objects, and which of them are known to be all there were.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::NAME;
use super::files::File;
use super::layout::{self, Listing};
use crate::evidence::object::Reader;
use crate::evidence::{Cluster, Data, FailureKind, Kind, Name, Object, ObjectRef, Origin, Redactor};
use crate::sources::{Found, ReadError};

pub struct Objects {
    cluster: Cluster,
    all: BTreeMap<ObjectRef, Arc<Object>>,
    listed: Option<BTreeSet<Listing>>,
    /// Kinds with an object or a file of their own.
    kinds: BTreeSet<Kind>,
    /// Namespaces with anything in them.
    inhabited: BTreeSet<String>,
}

/// What tells an object from a list of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a Kubernetes object or List")]
struct Head<'a> {
    api_version: Option<String>,
    kind: Option<String>,
    #[serde(borrow)]
    items: Option<&'a RawValue>,
}

impl Objects {
    pub fn new(cluster: Cluster, listed: Option<BTreeSet<Listing>>) -> Self {
        Self { cluster, all: BTreeMap::new(), listed, kinds: BTreeSet::new(), inhabited: BTreeSet::new() }
    }

    pub fn load(&mut self, file: &File, redactor: &Redactor) -> anyhow::Result<()> {
        let name = file.path.rsplit('/').next().unwrap_or_default().to_lowercase();
        let (stem, documents): (_, fn(&str) -> Documents) = match name.rsplit_once('.') {
            Some((stem, "json")) => (stem, json_documents),
            Some((stem, "yaml" | "yml")) => (stem, yaml_documents),
            _ => return Ok(()),
        };
        let file_kind = Some(Kind::from_typed(stem)).filter(|kind| kind.resource().is_some());
        let mut reader = Reader::new(&self.cluster, Origin::new(NAME, &file.path), redactor);
        file.parse(|text| {
            let documents = documents(text)?;
            // A failed `kubectl get > pods.json` leaves an empty file, which says nothing about pods.
            if documents.is_empty() {
                self.forget(&file.path);
            } else {
                self.kinds.extend(file_kind.clone());
            }
            documents.iter().try_for_each(|json| self.add_document(json, file_kind.as_ref(), &mut reader))
        })
    }

    /// What a recording put in a file that is now empty or gone no longer counts as read.
    pub fn forget(&mut self, path: &str) {
        if let Some(listed) = &mut self.listed {
            listed.retain(|listing| layout::objects_path(listing.kind.as_ref()) != path);
        }
    }

    fn add_document(&mut self, json: &RawValue, file_kind: Option<&Kind>, reader: &mut Reader) -> anyhow::Result<()> {
        let (items, item_kind) = if json.get().starts_with('[') {
            (Some(json), None)
        } else {
            let head: Head = serde_json::from_str(json.get())?;
            match head.kind.as_deref().map(|kind| kind.strip_suffix("List")) {
                Some(Some("")) => (head.items, None),
                Some(Some(kind)) if head.items.is_some() => (head.items, Some(Kind::from(kind.to_owned()))),
                None if head.items.is_some() => (head.items, None),
                _ => return self.add(json, file_kind, reader),
            }
        };
        let items: Vec<&RawValue> = serde_json::from_str(items.map_or("[]", RawValue::get))?;
        for (index, item) in items.into_iter().enumerate() {
            let kind = item_kind.as_ref().or(file_kind);
            self.add(item, kind, reader).with_context(|| format!("item {}", index + 1))?;
        }
        Ok(())
    }

    fn add(&mut self, json: &RawValue, listed_as: Option<&Kind>, reader: &mut Reader) -> anyhow::Result<()> {
        let head: Head = serde_json::from_str(json.get())?;
        let Some(kind) = head.kind.map(Kind::from).or(listed_as.cloned()) else { bail!("an object has no `kind`") };
        let meant = Kind::from_typed(kind.as_str());
        anyhow::ensure!(
            meant == kind || kind.as_str().starts_with(char::is_uppercase),
            "the kind {kind} is written {meant}"
        );
        // Knative's Service or Calico's NetworkPolicy must not be taken for the built-in one.
        let group = head.api_version.as_deref().and_then(|version| version.split_once('/')).map(|(group, _)| group);
        let is_namesake =
            kind.resource().is_some() && group.is_some_and(|group| group.contains('.') && !group.ends_with(".k8s.io"));
        if kind == Kind::Secret || is_namesake {
            return Ok(());
        }
        let object = reader.read(json, Some(&kind))?;
        self.kinds.insert(kind);
        self.inhabited.extend(object.id.namespace.clone());
        self.all.insert(object.id.clone(), Arc::new(object));
        Ok(())
    }

    pub fn iter(&self) -> impl Iterator<Item = &Arc<Object>> {
        self.all.values()
    }

    pub fn has_custom(&self) -> bool {
        self.kinds.iter().any(|kind| matches!(kind, Kind::Other(_)))
            || self.listed.iter().flatten().any(|listing| listing.kind.is_none())
    }

    /// Every namespace that anything in the snapshot mentions.
    pub fn namespaces<'a>(&'a self, with_logs: impl Iterator<Item = &'a str>) -> Result<Found, ReadError> {
        let declared = self.all.keys().filter(|id| id.kind == Kind::Namespace).map(|id| id.name.as_str());
        let listed = self.listed.iter().flatten().filter_map(|listing| listing.namespace.as_deref());
        let inhabited = self.inhabited.iter().map(String::as_str);
        let names: BTreeSet<&str> = declared.chain(listed).chain(inhabited).chain(with_logs).collect();
        if names.is_empty() {
            return Err(not_recorded("namespaces", None));
        }
        let cluster = &self.cluster;
        let id = |name: &str| ObjectRef {
            cluster: cluster.clone(),
            kind: Kind::Namespace,
            namespace: None,
            name: name.into(),
        };
        Ok(Data::Names(names.into_iter().map(id).collect()).into())
    }

    pub fn names(&self, kind: &Kind) -> Result<Found, ReadError> {
        let mut found = self.select(Listing { kind: Some(kind.clone()), namespace: None, name: None })?;
        if let Data::Objects(objects) = &found.data {
            found.data = Data::Names(objects.iter().map(|object| object.id.clone()).collect());
        }
        Ok(found)
    }

    pub fn select(&self, mut wanted: Listing) -> Result<Found, ReadError> {
        if wanted.kind.as_ref().and_then(Kind::resource).is_some_and(|resource| !resource.namespaced) {
            wanted.namespace = None;
        }
        let matches = |id: &ObjectRef| {
            is_of_kind(&id.kind, wanted.kind.as_ref())
                && wanted.namespace.as_deref().is_none_or(|namespace| id.namespace.as_deref() == Some(namespace))
                && wanted.name.as_deref().is_none_or(|name| id.name == name)
        };
        let objects: Vec<_> = self.all.values().filter(|object| matches(&object.id)).cloned().collect();
        let topic = wanted.kind.as_ref().map_or("custom resources", Kind::plural);
        let left_out = if self.is_complete(&wanted) || (wanted.name.is_some() && !objects.is_empty()) {
            None
        } else if objects.is_empty() {
            return Err(not_recorded(topic, wanted.namespace.as_ref()));
        } else {
            Some(format!("only some {topic} were recorded"))
        };
        Ok(Found { data: Data::Objects(objects), left_out })
    }

    fn is_complete(&self, wanted: &Listing) -> bool {
        match &self.listed {
            Some(listed) => listed.iter().any(|listing| listing.covers(wanted)),
            None => {
                self.kinds.iter().any(|kind| is_of_kind(kind, wanted.kind.as_ref()))
                    && wanted.namespace.as_deref().is_none_or(|namespace| self.inhabited.contains(namespace))
            }
        }
    }
}

/// With no API to ask, a custom kind is matched by its name or its regular plural.
fn is_of_kind(kind: &Kind, wanted: Option<&Kind>) -> bool {
    match (kind, wanted) {
        (Kind::Other(_), None) => true,
        (Kind::Other(kind), Some(Kind::Other(typed))) => {
            let (kind, typed) = (kind.to_lowercase(), typed.split('.').next().unwrap_or_default().to_lowercase());
            matches!(typed.strip_prefix(&kind), Some("" | "s" | "es"))
                || kind.strip_suffix('y').is_some_and(|stem| typed.strip_prefix(stem) == Some("ies"))
        }
        _ => Some(kind) == wanted,
    }
}

fn not_recorded(topic: &str, namespace: Option<&Name>) -> ReadError {
    let place = namespace.map(|namespace| format!(" in {namespace}")).unwrap_or_default();
    ReadError::new(FailureKind::NotRecorded, format!("{topic}{place} are not in the snapshot"))
}

type Documents<'a> = anyhow::Result<Vec<Cow<'a, RawValue>>>;

fn json_documents(text: &str) -> Documents<'_> {
    Ok(serde_json::Deserializer::from_str(text)
        .into_iter()
        .map(|json| json.map(Cow::Borrowed))
        .collect::<Result<_, _>>()?)
}

fn yaml_documents(text: &str) -> Documents<'_> {
    // The default budget is sized for config files. The limits on nesting and aliases stay.
    let budget = serde_saphyr::budget! {
        max_events: usize::MAX, max_nodes: usize::MAX, max_documents: usize::MAX, max_total_scalar_bytes: usize::MAX,
    };
    // A snippet could show a Secret's data.
    let options = serde_saphyr::options! { budget: budget, with_snippet: false, strict_booleans: true };
    let documents: Vec<serde_json::Value> = serde_saphyr::from_multiple_with_options(text, options)?;
    let present = documents.iter().filter(|document| !document.is_null());
    Ok(present.map(|document| serde_json::value::to_raw_value(document).map(Cow::Owned)).collect::<Result<_, _>>()?)
}
