//! What people and pipelines have marked on the graphs.

use jiff::Timestamp;
use serde::Deserialize;

use super::NAME;
use crate::evidence::{Data, Note, Origin};
use crate::limits;
use crate::sources::http::HttpClient;
use crate::sources::{Found, ReadContext, ReadError, clusters};

#[derive(Deserialize)]
struct Annotation {
    time: i64,
    #[serde(default)]
    text: String,
    tags: Option<Vec<String>>,
}

pub async fn read(client: &HttpClient, namespace: Option<&str>, context: &ReadContext) -> Result<Found, ReadError> {
    let (end, most) = (context.window.end, limits::ANNOTATIONS);
    let start = context.window.start.min(end - limits::CHANGE_WINDOW);
    let tags =
        namespace.iter().flat_map(|name| ["", "namespace:", "namespace="].map(|key| ("tags", format!("{key}{name}"))));
    // The other type is an alert rule's changes of state, which say nothing of what fires now.
    let mut shown = vec![("type", "annotation".to_owned()), ("matchAny", "true".into())];
    shown.extend(tags);
    let bounds = [("from", start.as_millisecond()), ("to", end.as_millisecond()), ("limit", most as i64)];
    let all: Vec<Annotation> = client.json(client.get(&["api", "annotations"]).query(&shown).query(&bounds)).await?;

    let left_out = (all.len() >= most).then(|| format!("only the newest {most} annotations were read"));
    let origin = Origin::new(NAME, namespace.map_or("annotations".into(), |name| format!("annotations tagged {name}")));
    let is_elsewhere = |tag: &String| {
        let theirs = tag.strip_prefix("cluster").and_then(|rest| rest.strip_prefix([':', '=']));
        context.cluster.name().is_some() && theirs.is_some_and(|theirs| !clusters::is_called(&context.cluster, theirs))
    };
    let here = all.into_iter().filter(|each| !each.text.is_empty() && !each.tags.iter().flatten().any(is_elsewhere));
    let note = |Annotation { time, text, .. }| {
        Some(Note {
            origin: origin.clone(),
            at: Timestamp::from_millisecond(time).ok()?,
            text: context.redactor.redact(&text),
        })
    };
    Ok(Found { data: Data::Notes(here.filter_map(note).collect()), left_out })
}
