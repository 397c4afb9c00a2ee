//! A Kubernetes object's JSON, as the audit log holds it or as it is pieced together.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::evidence::object::INFERRED;
use crate::evidence::{Kind, Object, Origin};
use crate::sources::ReadContext;

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Manifest(Value);

impl Manifest {
    /// Named and marked as inferred, whatever the fields say.
    pub fn new(kind: &Kind, namespace: &str, name: &str, fields: Value) -> Self {
        let mut manifest = Self(fields);
        manifest.set(&["kind"], kind.as_str());
        manifest.set(&["metadata", "namespace"], namespace);
        manifest.set(&["metadata", "name"], name);
        manifest.set(&["metadata", "annotations", INFERRED], "from Cloud Logging");
        manifest
    }

    /// By JSON pointer. What is missing is null.
    pub fn get(&self, pointer: &str) -> &Value {
        self.0.pointer(pointer).unwrap_or(&Value::Null)
    }

    pub fn set(&mut self, path: &[&str], value: impl Into<Value>) {
        let mut place = &mut self.0;
        for key in path {
            if !place.is_object() {
                *place = json!({});
            }
            place = &mut place[*key];
        }
        *place = value.into();
    }

    pub fn owned_by(mut self, kind: &Kind, name: &str) -> Self {
        self.set(&["metadata", "ownerReferences"], json!([{"kind": kind, "name": name, "controller": true}]));
        self
    }

    /// Redacted. `None` if it has not the shape of its kind.
    pub fn object(mut self, origin: &Arc<Origin>, context: &ReadContext) -> Option<Object> {
        tidy(&mut self.0);
        let json = serde_json::value::to_raw_value(&self.0).ok()?;
        context.reader(origin.clone()).read(&json, None).ok()
    }
}

/// Drops the directives of a patch, and makes whole numbers of the doubles that Logging stores.
fn tidy(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, _| !key.starts_with('$'));
            fields.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Number(number) => {
            if let Some(whole) = number.as_f64().filter(|each| number.is_f64() && each.fract() == 0.0) {
                *number = (whole as i64).into();
            }
        }
        _ => {}
    }
}
