//! Turns a store's lines into one digest for each container or service.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::sample::{Extent, Line, Sample};
use super::{Fields, Filter, Role};
use crate::evidence::logs::LogMiner;
use crate::evidence::{LogDigest, LogStream, Origin};
use crate::sources::ReadContext;

type Values = BTreeMap<String, String>;

#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Namespace(&'a str),
    Host(&'a str),
}

impl Subject<'_> {
    /// The fields that tell its streams apart.
    pub fn stream_roles(self) -> &'static [Role] {
        match self {
            Self::Namespace(_) => &[Role::Pod, Role::Container, Role::Run],
            Self::Host(_) => &[Role::Host, Role::Unit],
        }
    }
}

/// What is known of one stream.
#[derive(Default)]
struct Stream<'a> {
    lines: Vec<&'a Line>,
    size: u64,
    start: Option<Timestamp>,
}

pub fn mine(
    mut sample: Sample,
    subject: Subject,
    filter: &Filter,
    origin: &Arc<Origin>,
    context: &ReadContext,
) -> Vec<LogDigest> {
    sample.lines.sort_by_key(|line| line.row.at);
    let naming = Naming::new(&sample, subject, &filter.fields);
    let mut streams: BTreeMap<LogStream, Stream> = BTreeMap::new();
    for line in &sample.lines {
        streams.entry(naming.stream(&line.row.values)).or_default().lines.push(line);
    }
    for group in &sample.streams {
        if let Some(stream) = streams.get_mut(&naming.stream(&group.values)) {
            stream.size += group.lines;
            stream.start = stream.start.into_iter().chain([group.first_at]).min();
        }
    }
    let digest = |(id, stream): (LogStream, Stream)| {
        let miner =
            LogMiner::new(origin.clone(), id, context.redactor.clone()).containing(filter.containing.as_deref());
        let mut miner = if context.recording { miner.with_transcript() } else { miner };
        stream.lines.iter().for_each(|line| miner.push(Some(line.row.at), &text(&line.row.values, &filter.fields)));
        let mut digest = miner.finish();
        if digest.records > 0 && stream.size > stream.lines.len() as u64 {
            allow_for_gaps(&mut digest, &stream, sample.extent);
        }
        digest
    };
    streams.into_iter().map(digest).filter(|digest| digest.records > 0).collect()
}

/// Read as a whole log, a sample would show old errors as new, and rare ones as most of the stream.
fn allow_for_gaps(digest: &mut LogDigest, stream: &Stream, extent: Extent) {
    digest.unread = stream.size - stream.lines.len() as u64;
    digest.records += digest.unread;
    digest.first_at = digest.first_at.into_iter().chain(stream.start).min();
    let dated: HashSet<_> = stream.lines.iter().filter(|line| line.is_dated).map(|line| line.row.at).collect();
    for template in &mut digest.templates {
        // The unread lines are older than the last of any template that is still going on.
        template.last.index += digest.unread;
        let is_dated = template.first.at.is_some_and(|at| dated.contains(&at));
        if !is_dated {
            (template.first.at, template.first.index) = (None, 0);
        }
        if !is_dated || extent != Extent::AllTrouble {
            template.by_minute.clear();
        }
    }
    digest.tail.iter_mut().for_each(|line| line.index += digest.unread);
}

/// A collector that parses JSON moves the level and the error out of the message, where the miner needs them.
fn text<'a>(values: &'a Values, fields: &Fields) -> Cow<'a, str> {
    let mut text = Cow::from(fields.message(values));
    if text.starts_with(['{', ' ', '\t']) {
        return text;
    }
    let (level, error) = (fields.value(Role::Level, values), fields.value(Role::Error, values));
    if !text.contains(error) {
        text = format!("{}: {error}", text.trim_end()).into();
    }
    let level = level.to_ascii_uppercase();
    if level != "UNKNOWN" && !text.to_ascii_uppercase().contains(&level) {
        text = format!("{level} {text}").into();
    }
    text
}

/// Knows each container's latest run, so that the last words of a crashed one are not put in the mouth of the next.
struct Naming<'a> {
    subject: Subject<'a>,
    fields: &'a Fields,
    latest: HashMap<[&'a str; 2], &'a str>,
}

impl<'a> Naming<'a> {
    fn new(sample: &'a Sample, subject: Subject<'a>, fields: &'a Fields) -> Self {
        let lines = sample.lines.iter().map(|line| (line.row.at, &line.row.values));
        let mut seen: Vec<_> =
            lines.chain(sample.streams.iter().map(|group| (group.first_at, &group.values))).collect();
        seen.sort_by_key(|(at, _)| *at);
        let runs = seen.into_iter().map(|(_, values)| {
            ([Role::Pod, Role::Container].map(|role| fields.value(role, values)), fields.value(Role::Run, values))
        });
        Self { subject, fields, latest: runs.filter(|(_, run)| !run.is_empty()).collect() }
    }

    fn stream(&self, values: &Values) -> LogStream {
        let value = |role| self.fields.value(role, values);
        let name = |role| Some(value(role)).filter(|name| !name.is_empty()).unwrap_or("unknown").to_owned();
        match self.subject {
            Subject::Host(host) => LogStream::Host { host: host.into(), unit: name(Role::Unit) },
            Subject::Namespace(namespace) => {
                let (run, latest) = (value(Role::Run), self.latest.get(&[value(Role::Pod), value(Role::Container)]));
                LogStream::Container {
                    namespace: namespace.into(),
                    pod: name(Role::Pod),
                    container: name(Role::Container),
                    previous: !run.is_empty() && latest.is_some_and(|latest| *latest != run),
                }
            }
        }
    }
}
