//! Cloud Monitoring's webhook.

use jiff::Timestamp;
use serde::Deserialize;

use super::{Labels, LooseLabels, Parsed, Reported, real_time};

#[derive(Deserialize)]
struct Notification {
    version: Option<String>,
    incident: Incident,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Incident {
    incident_id: Option<String>,
    state: Option<String>,
    started_at: Option<i64>,
    summary: Option<String>,
    policy_name: Option<String>,
    condition_name: Option<String>,
    severity: Option<String>,
    resource: Option<Labelled>,
    metric: Option<Labelled>,
    policy_user_labels: LooseLabels,
    documentation: Option<Documentation>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labelled {
    labels: LooseLabels,
}

#[derive(Deserialize)]
struct Documentation {
    content: Option<String>,
}

pub fn parse(body: &[u8]) -> Parsed {
    let Notification { version, incident } = serde_json::from_slice(body)?;
    Ok(if version.as_deref() == Some("test") { Vec::new() } else { vec![read(incident)] })
}

fn read(incident: Incident) -> Option<Reported> {
    let name = incident.policy_name.or(incident.condition_name.clone())?;
    let sets = [incident.metric, incident.resource].into_iter().flatten().map(|each| each.labels);
    let rename = |(name, value): (String, String)| (crate::google::usual_label(name), value);
    let mut labels: Labels =
        [incident.policy_user_labels].into_iter().chain(sets).flat_map(LooseLabels::into_text).map(rename).collect();
    let severity = incident.severity.map(|each| each.to_lowercase()).filter(|each| each != "no severity");
    labels.extend(severity.map(|severity| ("severity".into(), severity)));
    let annotations = [
        ("summary", incident.summary),
        ("condition", incident.condition_name),
        ("documentation", incident.documentation.and_then(|each| each.content)),
    ];
    Some(Reported {
        name,
        labels,
        annotations: annotations.into_iter().filter_map(|(name, text)| Some((name.into(), text?))).collect(),
        started_at: real_time(incident.started_at.and_then(|seconds| Timestamp::from_second(seconds).ok())),
        is_resolved: incident.state.is_some_and(|state| state.eq_ignore_ascii_case("closed")),
        fingerprint: incident.incident_id,
        ..Reported::default()
    })
}
