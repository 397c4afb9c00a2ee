//! The logs of a host's own services: one that is flooded, or that has begun to fail.

use jiff::Timestamp;

use crate::diagnosis::finding::{Depth, Finding};
use crate::diagnosis::reading::complaints::{self, Course};
use crate::diagnosis::reading::trend::rise;
use crate::diagnosis::wording::names;
use crate::diagnosis::world::World;
use crate::evidence::text::code;
use crate::evidence::{Kind, LogDigest, LogStream, ObjectRef, Observation, Sample, Severity, Witness};
use crate::limits::LOG_MINUTES;

/// Lines a minute, above the usual, that make a flood.
const FLOOD: f64 = 30.0;
const REFUSALS: [&str; 9] = ["drop", "refus", "reject", "denied", "throttl", "fail", "invalid", "too many", "limit"];
const LOGINS: [&str; 5] = ["login", "auth", "password", " user ", "publickey"];

pub fn analyze(world: &World) -> Vec<Finding> {
    let of_hosts = world.facts.logs.values().filter_map(|digest| match &digest.stream {
        LogStream::Host { host, unit } => Some((world.id(Kind::Node, None, host), unit, digest)),
        LogStream::Container { .. } => None,
    });
    let mut findings: Vec<_> = of_hosts
        .filter_map(|(host, unit, digest)| {
            let title = format!("{} on {}", code(unit), code(&host.name));
            Some((
                digest.records,
                flood(world, &host, &title, digest).or_else(|| errors(world, &host, &title, digest))?,
            ))
        })
        .collect();
    // Of two that are equally deep, the first stands for the host.
    findings.sort_by_key(|(records, _)| std::cmp::Reverse(*records));
    findings.into_iter().map(|(_, finding)| finding).collect()
}

fn flood(world: &World, host: &ObjectRef, title: &str, digest: &LogDigest) -> Option<Finding> {
    let (rate, onset) = if digest.unread > 0 { sampled_surge(world, digest)? } else { surge(world, digest)? };
    let read = digest.records - digest.unread;
    let flooding: Vec<_> = digest.templates.iter().filter(|template| template.count * 20 >= read).collect();
    let says = |gist: &str, words: &[&str]| words.iter().any(|word| gist.to_lowercase().contains(word));
    let telling = flooding.iter().max_by_key(|each| (says(&each.last.gist, &REFUSALS), each.severity, each.count))?;
    let peers: Vec<_> = digest.peers.iter().filter(|(_, count)| count * 10 >= read).collect();
    let from = names(peers.iter().map(|(address, _)| &**address));

    let counts = peers.iter().map(|(address, count)| format!("; {count} or more name {address}"));
    let text = format!("{}: {rate}{}", title.replace('`', ""), counts.collect::<String>());
    let volume = Observation { witness: Witness::Log, origin: digest.origin.clone(), at: onset, text };

    let finding = if peers.is_empty() {
        Finding::new(Depth::Failure, host, format!("{title} floods its log: {rate}"))
            .tentative()
            .advising("read that log on the host", None)
    } else {
        let verb = if says(&telling.last.gist, &REFUSALS) { "is turning away" } else { "is taking" };
        let what = if flooding.iter().any(|each| says(&each.last.gist, &LOGINS)) { "logins" } else { "connections" };
        Finding::new(Depth::Cause, host, format!("{title} {verb} a flood of {what} from {from} ({rate})"))
            .advising(format!("find out what runs at {from}, then stop it or block it"), None)
    };
    Some(
        finding.seen([volume]).quoting(Some(complaints::quote(digest, &telling.last, "during the flood"))).since(onset),
    )
}

/// How fast it logs now, in words, and since when.
fn surge(world: &World, digest: &LogDigest) -> Option<(String, Option<Timestamp>)> {
    let rise = rise(&lines_a_minute(world, digest)?, 10.0, FLOOD).filter(|rise| rise.is_open(world.now))?;
    Some((format!("{:.0} lines a minute, up from {:.0}", rise.after, rise.before), Some(rise.onset)))
}

/// Of a log too long to read, only the size and the end are known. One that is always busy ends as it went on.
fn sampled_surge(world: &World, digest: &LogDigest) -> Option<(String, Option<Timestamp>)> {
    let minutes = |from: Timestamp, to: Timestamp| to.duration_since(from).as_secs_f64().max(0.001) / 60.0;
    let (from, to) = (digest.tail.first()?.at?, digest.tail.last()?.at?);
    let now = (digest.tail.len() - 1) as f64 / minutes(from, to);
    let average = digest.records as f64 / minutes(world.scope.window.start, world.now);
    let is_flood = now >= FLOOD.max(3.0 * average) && world.age(Some(to)) < 60;
    is_flood.then(|| (format!("about {now:.0} lines a minute"), None))
}

/// Whole minutes only. Before its first line the log was silent.
fn lines_a_minute(world: &World, digest: &LogDigest) -> Option<Vec<Sample>> {
    let end = world.now.as_second() / 60;
    let minutes = (world.scope.window.start.as_second() / 60).max(end - LOG_MINUTES as i64)..end;
    let counts = || digest.templates.iter().flat_map(|template| &template.by_minute);
    let sample = |minute: i64| {
        let at = Timestamp::from_second(minute * 60).ok()?;
        Some(Sample {
            at,
            value: counts().filter(|(theirs, _)| *theirs == at).map(|(_, count)| f64::from(*count)).sum(),
        })
    };
    minutes.map(sample).collect()
}

fn errors(world: &World, host: &ObjectRef, title: &str, digest: &LogDigest) -> Option<Finding> {
    let complaints = complaints::in_stream(world, digest, Some(world.scope.window.start));
    let new = complaints.filter(|each| each.course == Course::New && each.ongoing && !each.sounds_harmless());
    let complaint = new
        .filter(|each| each.template.severity >= Severity::Error)
        .max_by_key(|each| (each.failure.is_some(), each.template.severity, each.template.count))?;
    let finding = Finding::new(Depth::Symptom, host, format!("{title} has started to log errors"));
    Some(finding.quoting(Some(complaint.quote())).since(complaint.onset).advising("read that log on the host", None))
}
