//! An object's JSON, which is open-ended because custom resources are.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::{DeserializeOwned, Error};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Kind;
use crate::evidence::Redactor;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// Redacted, compact and without bookkeeping.
#[derive(Debug, Serialize)]
pub struct Manifest(Box<RawValue>);

impl Manifest {
    pub fn as_json(&self) -> &str {
        self.0.get()
    }

    /// Every value below a JSON pointer, by its path. List items that have a name go by it, so order does not matter.
    pub fn leaves(&self, pointer: &str) -> BTreeMap<Vec<String>, String> {
        let mut leaves = BTreeMap::new();
        let whole: Value = serde_json::from_str(self.as_json()).unwrap_or_default();
        if let Some(part) = whole.pointer(pointer) {
            flatten(part, &mut Vec::new(), &mut leaves);
        }
        leaves
    }
}

fn flatten(value: &Value, path: &mut Vec<String>, leaves: &mut BTreeMap<Vec<String>, String>) {
    let scalar = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let children: Vec<(String, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, child)| (key.clone(), child)).collect(),
        Value::Array(items) if items.iter().all(Value::is_object) => {
            let key = |index: usize, item: &Value| item.get("name").map_or_else(|| index.to_string(), scalar);
            items.iter().enumerate().map(|(index, item)| (key(index, item), item)).collect()
        }
        Value::Array(items) => {
            leaves.insert(path.clone(), items.iter().map(scalar).collect::<Vec<_>>().join(" "));
            return;
        }
        _ => {
            leaves.insert(path.clone(), scalar(value));
            return;
        }
    };
    for (key, child) in children {
        // A list item's name is in its path already.
        if key == "name"
            && path.last().map(String::as_str) == child.as_str()
            && value.as_object().is_some_and(|fields| fields.len() > 1)
        {
            continue;
        }
        path.push(key);
        flatten(child, path, leaves);
        path.pop();
    }
}

/// A manifest while its typed views are read from it.
pub(super) struct Draft(Value);

impl Draft {
    pub fn clean(
        json: &RawValue,
        listed_as: Option<&Kind>,
        redactor: &Redactor,
    ) -> Result<(Kind, Self), serde_json::Error> {
        let mut value: Value = serde_json::from_str(json.get())?;
        drop_nulls(&mut value);
        let Some(fields) = value.as_object_mut() else { return Err(Error::custom("expected an object")) };
        let text = |key| fields.get(key).and_then(Value::as_str);
        let kind = text("kind").map(|kind| Kind::in_api(kind, text("apiVersion"))).or_else(|| listed_as.cloned());
        let kind = kind.ok_or_else(|| serde_json::Error::missing_field("kind"))?;
        fields.entry("kind").or_insert_with(|| kind.as_str().into());
        if let Some(resource) = kind.resource() {
            fields.entry("apiVersion").or_insert_with(|| resource.api_version.into());
        }
        let unwanted: &[&str] = if kind == Kind::Secret { &["data", "stringData"] } else { &["binaryData"] };
        fields.retain(|key, _| !unwanted.contains(&key.as_str()));
        if kind == Kind::Node {
            remove(&mut value, "/status", "images");
        }
        remove(&mut value, "/metadata", "resourceVersion");
        remove(&mut value, "/metadata/annotations", LAST_APPLIED);
        if matches!(kind, Kind::Pod | Kind::Event | Kind::EndpointSlice | Kind::Lease) {
            remove(&mut value, "/metadata", "managedFields");
        } else if let Some(Value::Array(writes)) = value.pointer_mut("/metadata/managedFields") {
            writes.retain(|write| write["subresource"] != "status");
            writes.iter_mut().filter_map(|write| write.get_mut("fieldsV1")).for_each(keep_two_levels);
        }
        redactor.redact_json(&mut value);
        Ok((kind, Self(value)))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        T::deserialize(&self.0)
    }

    pub fn part<T: DeserializeOwned>(&self, pointer: &str) -> Option<T> {
        T::deserialize(self.0.pointer(pointer)?).ok()
    }

    pub fn finish(self) -> Result<Manifest, serde_json::Error> {
        serde_json::value::to_raw_value(&self.0).map(Manifest)
    }
}

fn remove(value: &mut Value, parent: &str, key: &str) {
    if let Some(Value::Object(fields)) = value.pointer_mut(parent) {
        fields.retain(|name, _| name != key);
    }
}

/// Kubernetes writes `null` for an unset time or an empty list, which means the same as leaving it out.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            if fields.values().any(Value::is_null) {
                fields.retain(|_, child| !child.is_null());
            }
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

/// "This tool wrote `spec.selector`" is all we use of a field set, which is often larger than its object.
fn keep_two_levels(field_set: &mut Value) {
    let sections = field_set.as_object_mut().into_iter().flat_map(|sections| sections.values_mut());
    for field in sections.filter_map(Value::as_object_mut).flat_map(|fields| fields.values_mut()) {
        *field = Value::Object(Default::default());
    }
}
