//! Tools over cluster objects: lists, manifests, events and changes.

use std::cmp::Reverse;

use serde_json::Value;

use super::{BadCall, Found, Query, Toolbox};
use crate::diagnosis::{deliveries, delivery_reads, describe, recent_changes};
use crate::evidence::object::Event;
use crate::evidence::text::{clip, clock, one_line};
use crate::evidence::{Kind, Object, Observation, Origin, Read, Scope, Witness};
use crate::limits;

impl Toolbox<'_> {
    pub(super) async fn list(&self, query: &Query) -> Result<Found, BadCall> {
        let kind = Kind::from_typed(query.required_name("kind")?);
        let namespace = query.name("namespace").filter(|_| is_namespaced(&kind));
        let facts = self.read(query, vec![Read::list(kind, namespace.cloned())]).await;
        let mut found = Found::of(&facts);
        let rows = facts.objects.values().map(|object| (object, self.row(object)));
        let rows = rows.filter(|(object, row)| query.admits(row) || query.admits(&object.manifest.to_json()));
        if let Some(first) = facts.objects.values().next() {
            let rows = rows.map(|(_, row)| row).collect();
            found.add_lines(Witness::Status, first.origin.clone(), rows, limits::TOOL_RESULT_BYTES);
        }
        Ok(found)
    }

    pub(super) async fn inspect(&self, query: &Query) -> Result<Found, BadCall> {
        let kind = Kind::from_typed(query.required_name("kind")?);
        let namespace = query.name("namespace").filter(|_| is_namespaced(&kind)).cloned();
        if namespace.is_none() && kind.resource().is_some_and(|resource| resource.namespaced) {
            return Err(BadCall(format!("namespace is required for a {kind}")));
        }
        let name = Some(query.required_name("name")?.clone());
        let facts = self.read(query, vec![Read::Objects { kind, namespace, name }]).await;
        let mut found = Found::of(&facts);
        if let Some(object) = facts.objects.values().next() {
            let manifest: Value = object.parse().unwrap_or_default();
            let path = query.text("field").unwrap_or_default().replace('[', ".").replace([']', '"', '\''], "");
            let mut lines = vec![format!("{} {path}", object.id)];
            match field(&manifest, path.trim_matches('.'))? {
                Value::String(text) => lines.extend(text.lines().map(str::to_owned)),
                Value::Object(parts) => {
                    // Small parts come first, so that a huge one cannot crowd out the status.
                    let mut parts: Vec<_> = parts.iter().map(|(key, part)| format!("{key}: {part}")).collect();
                    parts.sort_by_key(String::len);
                    lines.extend(parts);
                }
                other => lines.push(other.to_string()),
            }
            let whole = lines.join("\n");
            let text = clip(&whole, limits::TOOL_RESULT_BYTES);
            if text != whole {
                found
                    .notes
                    .push(format!("About {} bytes left out; ask for a field.", whole.len().saturating_sub(text.len())));
            }
            found.observations.push(Observation {
                witness: Witness::Spec,
                origin: object.origin.clone(),
                at: None,
                text,
            });
        }
        Ok(found)
    }

    pub(super) async fn events(&self, query: &Query) -> Found {
        let facts = self.read(query, vec![Read::list(Kind::Event, query.name("namespace").cloned())]).await;
        let mut found = Found::of(&facts);
        let events = facts.objects.values().filter_map(|object| object.view::<Event>());
        let mut events: Vec<_> = events
            .map(|event| (event.is_warning(), Observation { at: event.last_seen(), ..event.observation() }))
            .collect();
        events.retain(|(_, event)| query.admits(&event.text));
        events.sort_by_key(|(is_warning, event)| Reverse((*is_warning, event.at)));
        let rows = events.iter().map(|(is_warning, event)| {
            let at = event.at.map(|at| clock(at, self.scope.window.end)).unwrap_or_default();
            let level = if *is_warning { "Warning" } else { "Normal" };
            clip(&one_line(&format!("{at} {level} {}", event.text)), limits::ROW_CHARS)
        });
        if let Some((_, first)) = events.first() {
            found.add_lines(Witness::Status, first.origin.clone(), rows.collect(), limits::TOOL_RESULT_BYTES);
        }
        found
    }

    pub(super) async fn changes(&self, query: &Query) -> Result<Found, BadCall> {
        let namespace = query.required_name("namespace")?;
        let kinds = [
            Kind::Deployment,
            Kind::ReplicaSet,
            Kind::StatefulSet,
            Kind::DaemonSet,
            Kind::ControllerRevision,
            Kind::ConfigMap,
            Kind::Service,
            Kind::Event,
        ];
        let lists = kinds.map(|kind| Read::list(kind, Some(namespace.clone())));
        let reads = [Read::Changes { namespace: Some(namespace.clone()) }].into_iter().chain(lists);
        let mut facts = self.read(query, reads.collect()).await;
        let mut scope =
            Scope { namespaces: vec![namespace.clone()], subjects: Vec::new(), unknown: None, ..self.scope.clone() };
        if let Some(name) = query.name("name") {
            let workloads = || facts.objects.keys().filter(|id| Kind::WORKLOADS.contains(&id.kind));
            scope.subjects = workloads().filter(|id| id.name == **name).cloned().collect();
            if scope.subjects.is_empty() && facts.listed(&Kind::Deployment, Some(namespace)) {
                return Err(BadCall::unknown("workload", name, workloads().map(|id| &*id.name).collect()));
            }
        }
        // An application leads on to the repository that it syncs from.
        for _ in 0..2 {
            self.read_more(query, delivery_reads(&facts, &scope), &mut facts).await;
        }
        let mut found = Found::of(&facts);
        let changes = recent_changes(&facts, &scope);
        if let Some(origin) =
            Origin::joined(changes.iter().flat_map(|change| &change.evidence).map(|each| &*each.origin))
        {
            let rows = changes.iter().map(|change| change.text.clone()).collect();
            found.add_lines(Witness::Change, origin, rows, limits::TOOL_RESULT_BYTES);
        }
        let mut delivered = deliveries(&facts, &scope).into_iter().flat_map(|claim| claim.evidence);
        let shown = delivered.by_ref().take(limits::TOOL_RESULT_BYTES / limits::ROW_CHARS);
        found
            .observations
            .extend(shown.map(|each| Observation { text: clip(&each.text, 2 * limits::ROW_CHARS), ..each }));
        match delivered.count() {
            0 => {}
            more => found.notes.push(format!("{more} older commits left out.")),
        }
        Ok(found)
    }

    fn row(&self, object: &Object) -> String {
        clip(&one_line(&describe(object, self.scope.window.end)), limits::ROW_CHARS)
    }
}

/// A kind that we do not know may have namespaces.
fn is_namespaced(kind: &Kind) -> bool {
    kind.resource().is_none_or(|resource| resource.namespaced)
}

/// Keys may hold dots themselves, as in `data.app.conf`, so the longest key that fits is taken.
fn field<'a>(value: &'a Value, path: &str) -> Result<&'a Value, BadCall> {
    if path.is_empty() {
        return Ok(value);
    }
    let mut ends = path.match_indices('.').map(|(end, _)| end).chain([path.len()]).rev();
    let step = ends.find_map(|end| {
        let (key, rest) = path.split_at(end);
        Some((value.get(key).or_else(|| value.get(key.parse::<usize>().ok()?))?, rest.trim_start_matches('.')))
    });
    let Some((inner, rest)) = step else {
        let keys = value.as_object().into_iter().flatten().map(|(key, _)| &**key);
        return Err(BadCall::unknown("field", path, keys.collect()));
    };
    field(inner, rest)
}
