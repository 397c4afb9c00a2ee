//! The last line of every answer. Code writes it from how the reads went, so no model can claim to have looked.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Usage;
use crate::evidence::text::{clip_markdown, count, list};
use crate::evidence::{Coverage, Facts, FailureKind, Outcome, Read, Scope};
use crate::limits::FOOTER_CHARS;

/// The reads that people ask about, and what they call them.
const HEADLINE_READS: [(&str, &str); 9] = [
    ("pods", "pods"),
    ("events", "events"),
    ("logs", "logs"),
    ("host logs", "host logs"),
    ("replicasets", "rollouts"),
    ("changes", "changes"),
    ("commits", "commits"),
    ("metrics", "metrics"),
    ("runbooks", "runbooks"),
];

pub fn footer(facts: &Facts, scope: &Scope, usage: &Usage, elapsed: Duration) -> String {
    let topics = |wanted: fn(&Outcome) -> bool| {
        facts.coverage.iter().filter(move |each| wanted(&each.outcome)).map(|each| each.read.topic())
    };
    let was_read = |topic: &str| topics(|outcome| !matches!(outcome, Outcome::Failed(_))).any(|each| each == topic);
    let read: Vec<&str> = HEADLINE_READS.iter().filter(|(topic, _)| was_read(topic)).map(|(_, name)| *name).collect();
    let partial: BTreeSet<&str> =
        topics(|outcome| matches!(outcome, Outcome::Partial(_)) && !outcome.is_inferred()).collect();

    let mut parts = Vec::new();
    parts.extend(failures(&facts.coverage).map(|failures| format!("Could not read: {failures}")));
    parts.extend((!read.is_empty()).then(|| format!("Read: {}", read.join(", "))));
    parts.extend(
        (!partial.is_empty()).then(|| format!("Only in part: {}", list(partial.into_iter().map(str::to_owned), 3))),
    );
    parts.extend(topics(Outcome::is_inferred).next().map(|_| "Pod states are inferred from logs".into()));
    parts.extend(alerts(facts, scope));
    let cost = format!(
        "{:.1} s · {}${:.2}",
        elapsed.as_secs_f64(),
        if usage.cost_is_estimate { "at most " } else { "" },
        (usage.cost_usd * 100.0).ceil() / 100.0
    );
    let coverage = clip_markdown(&parts.join(" · "), FOOTER_CHARS - cost.chars().count() - 3);
    if coverage.is_empty() { cost } else { format!("{coverage} · {cost}") }
}

/// "events and logs from kubernetes (forbidden)".
fn failures(coverage: &[Coverage]) -> Option<String> {
    let failed = || {
        coverage.iter().filter_map(|each| match &each.outcome {
            // A snapshot need not hold everything, so only its lack of the essentials is worth a word.
            Outcome::Failed(failure)
                if failure.kind != FailureKind::NotRecorded || ["pods", "events"].contains(&each.read.topic()) =>
            {
                Some((each.source, failure.kind.label(), each.read.topic()))
            }
            _ => None,
        })
    };
    let groups: BTreeSet<_> = failed().map(|(source, why, _)| (source, why)).collect();
    let told = groups.into_iter().map(|(source, why)| {
        let mut topics: Vec<&str> =
            failed().filter(|each| (each.0, each.1) == (source, why)).map(|(.., topic)| topic).collect();
        topics.sort_by_key(|topic| {
            (HEADLINE_READS.iter().position(|(each, _)| each == topic).unwrap_or(usize::MAX), *topic)
        });
        topics.dedup();
        format!("{} from {source} ({why})", list(topics.into_iter().map(str::to_owned), 3))
    });
    Some(told.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
}

fn alerts(facts: &Facts, scope: &Scope) -> Option<String> {
    let mut reads = facts.coverage.iter().filter(|each| each.read == Read::FiringAlerts).peekable();
    let complete = reads.peek().is_some() && reads.all(|each| each.outcome.is_complete());
    let here =
        |namespace: Option<&str>| namespace.map_or(scope.namespaces.is_empty(), |namespace| scope.covers(namespace));
    let urgent = || facts.alerts.iter().filter(|alert| alert.is_urgent());
    match urgent().filter(|alert| here(alert.label("namespace"))).count() {
        0 if urgent().next().is_some() => complete.then(|| "No alert is firing here".into()),
        0 => complete.then(|| "No alert is firing".into()),
        firing => Some(format!("{} firing", count(firing, "alert"))),
    }
}
