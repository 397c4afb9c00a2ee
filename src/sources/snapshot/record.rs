//! Writes what an investigation read as a snapshot.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Component, Path};

use anyhow::{Context, bail};

use super::files::Files;
use super::layout::{self, Header, Listing};
use crate::evidence::{Facts, LogStream, Name, Outcome, Read, Scope};
use crate::file;
use crate::sources::alertmanager::reply::ListedAlert;
use crate::sources::prometheus::reply::RangeReply;

/// Replaces an earlier recording, and leaves every other file alone.
pub fn record(directory: &Path, facts: &Facts, scope: &Scope) -> anyhow::Result<()> {
    let earlier = earlier_recording(directory)?;
    let files = recorded_files(facts, scope)?;
    let written =
        earlier.iter().try_for_each(|path| remove(directory, path)).and_then(|()| write_files(directory, files));
    written.with_context(|| format!("cannot record to {}", directory.display()))
}

/// A snapshot's files, by path.
pub fn recorded_files(facts: &Facts, scope: &Scope) -> anyhow::Result<BTreeMap<String, String>> {
    let mut files = object_files(facts);
    files.extend(log_files(facts));
    files.extend(metric_files(facts)?);
    if outcomes(facts, |read| *read == Read::FiringAlerts).any(has_data) {
        let alerts: Vec<_> = facts.alerts.iter().map(ListedAlert::from).collect();
        files.insert(layout::ALERTS.into(), serde_json::to_string(&alerts)? + "\n");
    }
    let header = Header {
        format: Some(layout::FORMAT),
        taken_at: Some(scope.window.end),
        cluster: Some(scope.cluster.clone()),
        listed: Some(listings(facts, scope)),
        files: files.keys().cloned().collect(),
    };
    files.insert(layout::HEADER.into(), serde_json::to_string_pretty(&header)? + "\n");
    Ok(files)
}

pub fn write_files(directory: &Path, mut files: BTreeMap<String, String>) -> std::io::Result<()> {
    // The header goes first, so that a recording that was cut short can still be replaced.
    files.remove_entry(layout::HEADER).into_iter().chain(files).try_for_each(|(path, content)| {
        if !Path::new(&path).components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(std::io::Error::other(format!("{path:?} leads out of the directory")));
        }
        let path = directory.join(path);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, content)
    })
}

/// Lets a caller refuse a directory before it spends time and money on an investigation.
pub fn check_recordable(directory: &Path) -> anyhow::Result<()> {
    earlier_recording(directory).map(drop)
}

/// Its files. Anything else in a snapshot's places would be overwritten, or replayed as part of the new recording.
fn earlier_recording(directory: &Path) -> anyhow::Result<Vec<String>> {
    if !directory.exists() {
        return Ok(Vec::new());
    }
    let header = file::read_text(&directory.join(layout::HEADER)).ok().and_then(|text| Header::parse(&text).ok());
    let mut recorded = header.filter(|header| header.listed.is_some()).map(|header| header.files);
    recorded.iter_mut().for_each(|files| files.extend([layout::HEADER.to_owned()]));
    let present: Vec<String> = Files::on_disk(directory)?.0.into_iter().map(|file| file.path).collect();
    match present.iter().find(|path| recorded.as_ref().is_none_or(|recorded| !recorded.contains(*path))) {
        Some(path) => {
            bail!("{} holds {path}, which Inquest did not record; choose a new directory", directory.display())
        }
        None => Ok(present),
    }
}

fn remove(directory: &Path, path: &str) -> std::io::Result<()> {
    fs::remove_file(directory.join(path))?;
    // Only the directories that this left empty will go.
    for parent in Path::new(path).ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty()) {
        let _ = fs::remove_dir(directory.join(parent));
    }
    Ok(())
}

fn listings(facts: &Facts, scope: &Scope) -> BTreeSet<Listing> {
    let unknown = scope.unknown.as_ref().map(|unknown| &unknown.name);
    let complete = facts.coverage.iter().filter(|coverage| coverage.outcome.is_complete());
    complete
        .filter_map(|coverage| match coverage.read.clone() {
            // Replaying would take a namespace that is mentioned for one that exists.
            read if unknown.is_some() && read.namespace() == unknown => None,
            Read::Objects { kind, namespace, name } => {
                let namespace = namespace.filter(|_| kind.resource().is_none_or(|resource| resource.namespaced));
                Some(Listing { kind: Some(kind), namespace, name })
            }
            Read::CustomObjects { namespace } => Some(Listing { kind: None, namespace, name: None }),
            _ => None,
        })
        .collect()
}

/// One object a line, so that a recording can be searched and compared.
fn object_files(facts: &Facts) -> BTreeMap<String, String> {
    let mut by_file: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for object in facts.objects.values() {
        by_file.entry(layout::objects_path(Some(&object.id.kind))).or_default().push(object.manifest.to_json());
    }
    let list = |items: Vec<String>| {
        format!("{{\"apiVersion\":\"v1\",\"kind\":\"List\",\"items\":[\n{}\n]}}\n", items.join(",\n"))
    };
    by_file.into_iter().map(|(path, items)| (path, list(items))).collect()
}

fn log_files(facts: &Facts) -> impl Iterator<Item = (String, String)> {
    // A log store's stream names are outside text, and must not lead out of the directory.
    let is_safe = |stream: &LogStream| {
        let parts = match stream {
            LogStream::Container { namespace, pod, container, .. } => vec![namespace, pod, container],
            LogStream::Host { host, unit } => vec![host, unit],
        };
        parts.into_iter().all(|part| part.parse::<Name>().is_ok())
    };
    facts.logs.values().filter(move |digest| is_safe(&digest.stream)).map(|digest| {
        let text = digest.transcript.as_deref().map_or_else(|| digest.sketch().to_string(), str::to_owned);
        (layout::log_path(&digest.stream), text)
    })
}

fn metric_files(facts: &Facts) -> serde_json::Result<BTreeMap<String, String>> {
    let mut files = BTreeMap::new();
    for wanted in layout::all_metrics() {
        let is_wanted = |read: &Read| matches!(*read, Read::Metrics { signal, span, .. } if (signal, span) == wanted);
        if outcomes(facts, is_wanted).any(has_data) {
            let (signal, span) = wanted;
            let series = facts.metrics.iter().filter(|series| series.signal == Some(signal) && series.span == span);
            let mut reply = RangeReply::of(series);
            let gaps = outcomes(facts, is_wanted).filter(|outcome| !outcome.is_complete());
            reply.warnings = gaps.map(|outcome| outcome.detail().to_owned()).take(1).collect();
            files.insert(layout::metrics_path(signal, span), serde_json::to_string(&reply)? + "\n");
        }
    }
    Ok(files)
}

fn outcomes(facts: &Facts, of: impl Fn(&Read) -> bool) -> impl Iterator<Item = &Outcome> {
    facts.coverage.iter().filter(move |coverage| of(&coverage.read)).map(|coverage| &coverage.outcome)
}

fn has_data(outcome: &Outcome) -> bool {
    !matches!(outcome, Outcome::Failed(_))
}
