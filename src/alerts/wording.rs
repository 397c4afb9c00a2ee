//! Everything that is said about alerts, as Markdown.

use std::collections::HashSet;

use jiff::Timestamp;

use super::incident::Incident;
use crate::evidence::text::{clip, clock, code, count, duration, list};
use crate::evidence::{Cluster, Trigger};
use crate::slack::{Thread, thread_link};

const NAMES_SHOWN: usize = 12;

/// Worded so that it is taken for a request for a diagnosis, or for "is it fixed?".
pub fn question(alert: &Trigger) -> String {
    match alert.resolved_at {
        Some(_) => "Is it fixed?".into(),
        None => format!("The alert {} is firing. What is the cause?", name(&alert.name)),
    }
}

pub fn hints(alert: &Trigger) -> String {
    let labels: Vec<_> = alert.labels.iter().map(|(name, value)| format!("{name}={value}")).collect();
    // An `ai` annotation was written for this reader, so it must not be the one that is cut.
    let mut annotations: Vec<_> = alert.annotations.iter().collect();
    annotations.sort_by_key(|(name, _)| *name != "ai");
    let lines = annotations.into_iter().map(|(name, text)| format!("{name}: {text}"));
    let expression = alert.expression.iter().map(|expression| format!("expression: {expression}"));
    lines.chain([labels.join(" ")]).chain(expression).collect::<Vec<_>>().join("\n")
}

pub fn card(incident: &Incident) -> String {
    let Incident { lead, members, .. } = incident;
    let place: Vec<String> = (lead.cluster().map(String::from).into_iter())
        .chain(lead.namespace().map(|namespace| namespace.to_string()))
        .chain(lead.workloads().next().map(String::from).or(lead.host().map(|host| host.to_string())))
        .collect();
    let place = if place.is_empty() { String::new() } else { format!(" in {}", name(&place.join("/"))) };
    let status = if incident.is_firing() { "🔥 **Firing:**" } else { "✅ **Resolved:**" };
    let mut lines = vec![format!("{status} {}{place}", name(&lead.name))];
    lines.extend(lead.annotations.get("summary").filter(|text| **text != lead.name).map(|text| code(&clip(text, 200))));
    lines.extend(
        incident
            .suspect
            .iter()
            .map(|suspect| format!("**First hypothesis** ({} confidence): {}", suspect.confidence, suspect.summary)),
    );
    if members.len() > 1 {
        let mut seen = HashSet::new();
        let (firing, resolved): (Vec<_>, Vec<_>) = members.iter().partition(|member| member.is_firing);
        let names = firing.iter().chain(&resolved).filter(|member| seen.insert(&member.name));
        let names = list(names.map(|member| name(&member.name)), NAMES_SHOWN);
        lines.push(format!("**{} in this thread**, {} firing: {names}", count(members.len(), "alert"), firing.len()));
    }
    if incident.relapses > 0 {
        lines.push(format!("It came back {} after resolving.", count(incident.relapses as usize, "time")));
    }
    lines.join("\n")
}

pub fn resolved(incident: &Incident) -> String {
    let lasted = duration(incident.changed_at.duration_since(incident.lead.started_at.unwrap_or(incident.opened_at)));
    match incident.members.as_slice() {
        [only] => format!("{} has resolved after {lasted}, so I looked again.", name(&only.name)),
        all => format!("All {} alerts have resolved after {lasted}, so I looked again.", all.len()),
    }
}

pub fn relapse(alert: &str, is_last_word: bool) -> String {
    let rest = match is_last_word {
        true => "It is flapping, so from now on I only update this thread's status, and post nothing new.",
        false => "Mention me for a fresh look.",
    };
    format!("🔥 {} is firing again. {rest}", name(alert))
}

pub fn joined(alert: &str) -> String {
    format!("🔥 {} is now firing too, and seems to be part of this.", name(alert))
}

pub fn see_other_thread(incident: &Incident, now: Timestamp) -> String {
    let (lead, at) = (name(&incident.lead.name), clock(incident.opened_at, now));
    let suspect = incident.suspect.iter().map(|suspect| format!("\n**First hypothesis:** {}", suspect.summary));
    let root = incident.root.as_ref().map(|root| Thread { channel: incident.channel.clone(), ts: root.ts.clone() });
    let link = root.and_then(|root| thread_link(&root.key()));
    let thread = link.map_or("thread".into(), |link| format!("[thread]({link})"));
    format!("This seems to be part of {lead} from {at}, whose {thread} has the answer.{}", suspect.collect::<String>())
}

pub fn throttled(setting: &str) -> String {
    format!("Made without the model, as alerts are throttled (`alerts.{setting}`). Mention me to dig deeper.")
}

pub fn other_cluster(alert: &Trigger, read: &Cluster) -> String {
    let named = name(alert.cluster().unwrap_or_default());
    format!(
        "⚠️ The alert names the cluster {named}, which I do not know by that name. I read {}.",
        code(&read.to_string())
    )
}

fn name(text: &str) -> String {
    code(&clip(text, 100))
}
