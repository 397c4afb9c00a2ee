//! Phrases that several analyzers share.

use crate::evidence::text::{clip, code, list};
use crate::evidence::{Actor, Change, ChangeKind, FieldChange, Kind, ObjectRef};

/// "`web` in `shop`".
pub fn title(id: &ObjectRef) -> String {
    id.namespace
        .as_ref()
        .map_or_else(|| code(&id.name), |namespace| format!("{} in {}", code(&id.name), code(namespace)))
}

/// "Service `web`".
pub fn named(id: &ObjectRef) -> String {
    format!("{} {}", id.kind, code(&id.name))
}

/// "Service `web` in `shop`".
pub fn full_title(id: &ObjectRef) -> String {
    format!("{} {}", id.kind, title(id))
}

/// "`a`, `b` and 2 more".
pub fn names<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    let mut names: Vec<String> = names.into_iter().map(|name| code(name.as_ref())).collect();
    names.sort();
    names.dedup();
    list(names, 3)
}

/// The text between two markers, or up to its end.
pub fn between<'t>(text: &'t str, open: &str, close: &str) -> Option<&'t str> {
    text.split_once(open)?.1.split(close).next()
}

/// Whether a text holds a value whole. Short values turn up by chance.
pub fn quotes(text: &str, value: &str) -> bool {
    let is_edge = |neighbour: Option<char>| !neighbour.is_some_and(char::is_alphanumeric);
    value.len() >= 4
        && text
            .match_indices(value)
            .any(|(at, _)| is_edge(text[..at].chars().next_back()) && is_edge(text[at + value.len()..].chars().next()))
}

/// The candidate that a name is most likely a typo of.
pub fn nearest<'n>(name: &str, candidates: impl IntoIterator<Item = &'n str>) -> Option<&'n str> {
    let slips = (name.len() / 4).clamp(1, 3);
    let near =
        candidates.into_iter().filter(|candidate| candidate.chars().count().abs_diff(name.chars().count()) <= slips);
    near.map(|candidate| (strsim::damerau_levenshtein(name, candidate), candidate))
        .filter(|(distance, _)| (1..=slips).contains(distance))
        .min()
        .map(|(_, candidate)| candidate)
}

/// What a change did, without its time: "Deployment `web` rolled out: image `a` → `b`".
pub fn change(change: &Change, most_fields: usize) -> String {
    let verb = match change.kind {
        ChangeKind::Created => "created".into(),
        ChangeKind::Rollout { .. } if matches!(change.object.kind, Kind::CronJob) => {
            "first ran with a new template".into()
        }
        ChangeKind::Rollout { .. } => "rolled out".into(),
        ChangeKind::Rollback => "rolled back".into(),
        ChangeKind::Restart => "restarted".into(),
        ChangeKind::Scaled { from: Some(from), to } => format!("scaled {from} → {to}"),
        ChangeKind::Scaled { from: None, to } => format!("scaled to {to}"),
        ChangeKind::Edited => "edited".into(),
        ChangeKind::Deleted => "deleted".into(),
    };
    let by = match &change.by {
        Some(Actor::Account(account)) => format!(" by {}", code(account)),
        Some(Actor::Tool(tool)) if tool.starts_with("kubectl") => " with kubectl".into(),
        Some(Actor::Tool(tool)) => format!(" with {}", code(tool)),
        None => String::new(),
    };
    let fields = list(change.fields.iter().map(field), most_fields);
    format!("{} {verb}{by}{}", named(&change.object), if fields.is_empty() { fields } else { format!(" ({fields})") })
}

pub fn field(change: &FieldChange) -> String {
    let is_plain = |each: char| each.is_ascii_alphanumeric() || " -./_".contains(each);
    let name = if change.field.chars().all(is_plain) && !change.field.contains(" _") {
        change.field.clone()
    } else {
        code(&change.field)
    };
    match (change.before.as_deref(), change.after.as_deref()) {
        (Some(before), Some(after)) => {
            let (before, after) = differing_parts(before, after);
            format!("{name} {} → {}", code(&before), code(&after))
        }
        (None, Some("")) => format!("{name} added"),
        (None, Some(after)) => format!("{name} set to {}", code(&clip(after, VALUE_CHARS))),
        (Some(_), None) => format!("{name} removed"),
        (None, None) => name,
    }
}

const VALUE_CHARS: usize = 60;

/// Long values lose the start that they share, so that clipping them cannot hide the difference.
fn differing_parts(before: &str, after: &str) -> (String, String) {
    let shared = before.chars().zip(after.chars()).take_while(|(one, other)| one == other).count();
    let long = before.chars().count().max(after.chars().count()) > VALUE_CHARS;
    let skip = if long { shared.saturating_sub(VALUE_CHARS / 3) } else { 0 };
    let part = |value: &str| {
        clip(
            &format!("{}{}", if skip > 0 { "…" } else { "" }, value.chars().skip(skip).collect::<String>()),
            VALUE_CHARS,
        )
    };
    (part(before), part(after))
}
