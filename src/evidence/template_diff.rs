//! Compares two pod templates field by field, and names each field as people do.

use std::collections::BTreeSet;

use crate::evidence::{FieldChange, Kind, Object};

/// What controllers and `rollout restart` write on their own.
const BOOKKEEPING: [&str; 7] = [
    "pod-template-hash",
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
    "kubectl.kubernetes.io/restartedAt",
    "$patch",
];

pub fn diff(old: &Object, new: &Object) -> Vec<FieldChange> {
    let (compared_with, changes) = &**new.first_diff.get_or_init(|| Box::new((old.id.clone(), compare(old, new))));
    if *compared_with == old.id { changes.clone() } else { compare(old, new) }
}

fn compare(old: &Object, new: &Object) -> Vec<FieldChange> {
    let pointer = if new.id.kind == Kind::ControllerRevision { "/data/spec/template" } else { "/spec/template" };
    let (before, after) = (old.manifest.leaves(pointer), new.manifest.leaves(pointer));
    let differing = before.iter().filter(|(path, value)| after.get(*path) != Some(value)).map(|(path, _)| path);
    let paths: BTreeSet<_> = differing.chain(after.keys().filter(|path| !before.contains_key(*path))).collect();
    let mut changes: Vec<FieldChange> = Vec::new();
    for path in &paths {
        if path.last().is_some_and(|last| BOOKKEEPING.contains(&last.as_str())) {
            continue;
        }
        // A container, probe or volume that is wholly new or gone is one change, not one for each of its fields.
        let whole = (3..path.len()).find(|&length| {
            let (part, other) = (&path[..length], if after.contains_key(*path) { &before } else { &after });
            is_unit(part) && !other.range(part.to_vec()..).next().is_some_and(|(path, _)| path.starts_with(part))
        });
        let (container, field) = name(&path[..whole.unwrap_or(path.len())]);
        let value =
            |side: Option<&String>| side.map(|value| if whole.is_some() { String::new() } else { value.clone() });
        let change = FieldChange { field, container, before: value(before.get(*path)), after: value(after.get(*path)) };
        if changes.last() != Some(&change) {
            changes.push(change);
        }
    }
    changes
}

fn is_unit(path: &[String]) -> bool {
    match path {
        [_, list, _] => ["containers", "initContainers", "volumes"].contains(&list.as_str()),
        [_, _, _, probe] => probe.ends_with("Probe"),
        [_, _, _, list, _] => list == "volumeMounts" || list == "ports",
        _ => false,
    }
}

/// The container that a path is in, and the field's name.
fn name(path: &[String]) -> (Option<String>, String) {
    let path: Vec<&str> = path.iter().map(String::as_str).collect();
    let dotted = |parts: &[&str]| {
        parts.iter().filter(|part| part.parse::<usize>().is_err()).copied().collect::<Vec<_>>().join(".")
    };
    let field = match path[..] {
        ["spec", "containers", name] => format!("container {name}"),
        ["spec", "initContainers", name] => format!("init container {name}"),
        ["spec", "containers" | "initContainers", container, ref rest @ ..] => {
            let field = match *rest {
                ["resources", "limits", resource] => format!("{resource} limit"),
                ["resources", "requests", resource] => format!("{resource} request"),
                ["env", variable] | ["env", variable, "value"] => format!("env {variable}"),
                ["env", variable, .., last] => format!("env {variable} source {last}"),
                ["ports", port, ref rest @ ..] if !rest.is_empty() => format!("port {port} {}", dotted(rest)),
                ["ports", port] => format!("port {port}"),
                ["volumeMounts", volume, ref rest @ ..] => format!("volume mount {volume} {}", dotted(rest)),
                [probe, ref rest @ ..] if probe.ends_with("Probe") => {
                    format!("{} probe {}", probe.trim_end_matches("Probe"), rest.last().unwrap_or(&""))
                }
                _ => dotted(rest),
            };
            return (Some(container.into()), field.trim_end().into());
        }
        ["spec", "volumes", volume, ref rest @ ..] => format!("volume {volume} {}", dotted(rest)),
        ["spec", "affinity", kind, .., last] => format!("{kind} {last}"),
        ["metadata", "labels", label] => format!("label {label}"),
        ["metadata", "annotations", annotation] => format!("annotation {annotation}"),
        _ => dotted(path.get(1..).unwrap_or_default()),
    };
    (None, field.trim_end().into())
}
