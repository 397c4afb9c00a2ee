//! What each write changed, by comparing it with the one before.

use serde_json::{Value, json};

use super::audit::{Audit, Verb, Write};
use super::events::Events;
use super::manifest::Manifest;
use crate::evidence::{Actor, Change, ChangeKind, FieldChange, Kind, Object, ObjectRef, template_diff};
use crate::limits;
use crate::sources::ReadContext;

/// How soon after a new template its ReplicaSet is scaled up.
const ROLLOUT_SECONDS: i64 = 10;

/// Events tell a rollout from another edit where the log has no bodies.
pub fn changes(audit: &Audit, events: Option<&Events>, context: &ReadContext) -> Vec<Change> {
    let since = super::back(context.window, limits::CHANGE_WINDOW);
    let mut changes = Vec::new();
    for ((kind, namespace, name), writes) in &audit.writes {
        let object = ObjectRef::new(&context.cluster, kind.clone(), Some(namespace), name);
        let mut history = History { audit, events, context, object, body: None, replicas: None };
        for write in writes {
            if write.at >= since {
                changes.extend(history.changes(write).into_iter().map(|(kind, fields)| Change {
                    origin: audit.origin.clone(),
                    object: history.object.clone(),
                    at: write.at,
                    kind,
                    fields,
                    by: write.by.clone().map(Actor::Account),
                }));
            }
            if write.verb != Verb::Scale {
                history.body = write.body.as_ref();
            }
            history.replicas = write.replicas.or(history.replicas);
        }
    }
    changes
}

/// One object, as it was before the write in hand.
struct History<'a> {
    audit: &'a Audit,
    events: Option<&'a Events>,
    context: &'a ReadContext,
    object: ObjectRef,
    body: Option<&'a Manifest>,
    replicas: Option<u32>,
}

type Effect = (ChangeKind, Vec<FieldChange>);

impl History<'_> {
    fn changes(&self, write: &Write) -> Vec<Effect> {
        let plain = |kind| vec![(kind, Vec::new())];
        let scaled = |to| ChangeKind::Scaled { from: self.replicas.filter(|from| *from != to), to };
        match write.verb {
            Verb::Create => plain(ChangeKind::Created),
            Verb::Delete => plain(ChangeKind::Deleted),
            Verb::Scale => plain(write.replicas.map_or(ChangeKind::Edited, scaled)),
            Verb::Edit if self.is_same(write, "/spec") && write.replicas == self.replicas => Vec::new(),
            Verb::Edit => {
                // An autoscaler's writes are not read, so the count counts only if this write set it.
                let sets = write.request.get("/spec/replicas").is_number();
                let is_patch = write.request.get("/spec/template").is_null();
                let moved = |to: &u32| sets && self.replicas.map_or(is_patch || *to == 0, |from| from != *to);
                let scaling = write.replicas.filter(moved).map(|to| (scaled(to), Vec::new()));
                let effects: Vec<_> = self.rollout(write).into_iter().chain(scaling).collect();
                if effects.is_empty() { vec![(ChangeKind::Edited, self.edited_fields(write))] } else { effects }
            }
        }
    }

    fn is_same(&self, write: &Write, pointer: &str) -> bool {
        self.body.zip(write.body.as_ref()).is_some_and(|(old, new)| old.get(pointer) == new.get(pointer))
    }

    fn rollout(&self, write: &Write) -> Option<Effect> {
        let pointer = match self.object.kind {
            Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet => "/spec/template",
            _ => return None,
        };
        let patch = write.request.get(pointer);
        let fields = match self.body.zip(write.body.as_ref()) {
            _ if self.is_same(write, pointer) => return None,
            Some((old, new)) => self.diff(old.get(pointer), new.get(pointer))?,
            // A whole template does not say which of its fields are new, or whether any is.
            None if patch.is_null() || write.request.get("/spec/selector").is_object() => {
                return self.made_pods(write).then(|| (ChangeKind::Rollout { undo_to: None }, Vec::new()));
            }
            None => self.diff(&only_names(patch), patch)?.into_iter().filter(|field| field.after.is_some()).collect(),
        };
        // The controller has yet to count this write, so the revision in the reply is the one before it.
        let revision =
            write.body.as_ref().map(|body| body.get("/metadata/annotations/deployment.kubernetes.io~1revision"));
        let undo_to = revision.and_then(Value::as_str).and_then(|revision| revision.parse().ok());
        let restarts = !patch["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"].is_null();
        Some((
            if fields.is_empty() && restarts { ChangeKind::Restart } else { ChangeKind::Rollout { undo_to } },
            fields,
        ))
    }

    fn diff(&self, old: &Value, new: &Value) -> Option<Vec<FieldChange>> {
        let object = |template| self.redacted(json!({"template": template}));
        Some(template_diff::diff(&object(old)?, &object(new)?))
    }

    fn redacted(&self, spec: Value) -> Option<Object> {
        let kind = Kind::Other(format!("Logged{}", self.object.kind).into());
        Manifest::new(&kind, "", &self.object.name, json!({"spec": spec})).object(&self.audit.origin, self.context)
    }

    fn edited_fields(&self, write: &Write) -> Vec<FieldChange> {
        let leaves =
            |body: Option<&Manifest>| Some(self.redacted(body?.get("/spec").clone())?.manifest.leaves("/spec"));
        let Some((old, new)) = leaves(self.body).zip(leaves(write.body.as_ref())) else { return Vec::new() };
        let paths = old.keys().chain(new.keys().filter(|path| !old.contains_key(*path)));
        let change = |path: &Vec<String>| FieldChange {
            field: path.iter().filter(|part| part.parse::<u32>().is_err()).cloned().collect::<Vec<_>>().join("."),
            container: None,
            before: old.get(path).cloned(),
            after: new.get(path).cloned(),
        };
        paths.map(change).filter(|change| change.before != change.after).collect()
    }

    fn made_pods(&self, write: &Write) -> bool {
        self.events.iter().flat_map(|events| &events.all).any(|event| {
            (&event.about.name, Some(&event.about.namespace)) == (&self.object.name, self.object.namespace.as_ref())
                && event.message.starts_with("Scaled up replica set")
                && (event.message.contains(" from 0") || !event.message.contains(" from "))
                && (-1..=ROLLOUT_SECONDS).contains(&event.last.duration_since(write.at).as_secs())
        })
    }
}

/// The containers that a patch names, so that they do not count as new.
fn only_names(patch: &Value) -> Value {
    let names = |list: &str| {
        let containers = patch["spec"][list].as_array().into_iter().flatten();
        containers.map(|container| json!({"name": container["name"]})).collect::<Vec<_>>()
    };
    json!({"spec": {"containers": names("containers"), "initContainers": names("initContainers")}})
}
