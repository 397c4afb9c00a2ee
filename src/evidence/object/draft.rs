//! An object's JSON on its way in: cleaned, redacted and then read into typed views.

use std::fmt;

use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Kind, Write};
use crate::evidence::Redactor;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const TOKEN_VOLUME: &str = "kube-api-access-";

pub(super) struct Draft(Value);

impl Draft {
    pub fn clean(
        json: &RawValue,
        listed_as: Option<&Kind>,
        redactor: &Redactor,
    ) -> Result<(Kind, Self), serde_json::Error> {
        let mut writes = None;
        let mut value = Fields { is_metadata: false, writes: &mut writes }.deserialize(json)?;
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
        if let Some(writes) =
            writes.filter(|_| !matches!(kind, Kind::Pod | Kind::Event | Kind::EndpointSlice | Kind::Lease))
        {
            let mut writes: Vec<Write> = serde_json::from_str(writes.get())?;
            writes.retain(|write| write.subresource.as_deref() != Some("status"));
            value["metadata"]["managedFields"] = serde_json::to_value(writes)?;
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

    pub fn to_json(&self) -> Result<String, serde_json::Error> {
        serde_json::to_string(&self.0)
    }

    /// Kubernetes gives each pod a token volume with a random name. Without it, replicas can share their containers.
    pub fn drop_token_volume(&mut self) {
        let drop_from = |list: Option<&mut Value>| {
            if let Some(Value::Array(items)) = list {
                items.retain(|item| !item["name"].as_str().is_some_and(|name| name.starts_with(TOKEN_VOLUME)));
            }
        };
        let Some(spec) = self.0.get_mut("spec") else { return };
        drop_from(spec.get_mut("volumes"));
        for list in ["initContainers", "containers"] {
            let containers = spec.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
            containers.for_each(|container| drop_from(container.get_mut("volumeMounts")));
        }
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

/// Reads an object's fields but sets `managedFields` aside unparsed, which is a third of a typical object.
struct Fields<'w, 'j> {
    is_metadata: bool,
    writes: &'w mut Option<&'j RawValue>,
}

impl<'j> DeserializeSeed<'j> for Fields<'_, 'j> {
    type Value = Value;

    fn deserialize<D: Deserializer<'j>>(self, deserializer: D) -> Result<Value, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'j> Visitor<'j> for Fields<'_, 'j> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_metadata { "an object as `metadata`" } else { "an object" })
    }

    fn visit_map<A: MapAccess<'j>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Map::new();
        while let Some(key) = map.next_key::<String>()? {
            let value = match (self.is_metadata, key.as_str()) {
                (false, "metadata") => map.next_value_seed(Fields { is_metadata: true, writes: self.writes })?,
                (true, "managedFields") => {
                    *self.writes = map.next_value()?;
                    continue;
                }
                _ => map.next_value()?,
            };
            fields.insert(key, value);
        }
        Ok(Value::Object(fields))
    }
}
