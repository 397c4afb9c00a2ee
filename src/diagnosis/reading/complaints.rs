//! Which errors in a log matter: the new, the severe and those still going on, never the chronic.

use jiff::Timestamp;

use super::failure::{Failure, is_access_line, sounds_harmless};
use crate::diagnosis::finding::Quote;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::logs::severity_of_wording;
use crate::evidence::text::{clip, count};
use crate::evidence::{LogDigest, LogLine, LogStream, LogTemplate, Observation, Severity, Witness};
use crate::limits::{EVIDENCE_LOG_CHARS, QUOTE_CHARS};

/// Errors this soon after a process starts belong to its start.
const START_UP_SECONDS: i64 = 20;
/// An error is new if the log was free of it for this many of its usual intervals, which chance does under once in 100.
const QUIET_INTERVALS: f64 = 5.0;
/// What a dying program prints after the line that says why.
const EPILOGUES: [&str; 9] = [
    "exiting",
    "exit status",
    "exit code",
    "exited with",
    "shutting down",
    "aborting",
    "run failed",
    "giving up",
    "npm err",
];

/// One template of errors in one stream.
#[derive(Clone, Copy)]
pub struct Complaint<'a> {
    pub digest: &'a LogDigest,
    pub template: &'a LogTemplate,
    pub failure: Option<Failure>,
    pub course: Course,
    pub onset: Option<Timestamp>,
    /// Nothing shows that it is over.
    pub ongoing: bool,
    /// The program stopped its usual work when it logged this.
    pub halted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Course {
    /// It was there before the window, or in pods that came before this one.
    Chronic,
    /// The log was cut or has no times, so it does not show when it began.
    Unknown,
    /// It came with the process, so there is no earlier time to compare with.
    FromStart,
    /// It began, or grew many times over, while the process ran.
    New,
}

/// The complaints of a workload's running containers, the weightiest first.
pub fn of<'a>(world: &World, workload: &Workload<'a>) -> Vec<Complaint<'a>> {
    let mut all = Vec::new();
    for digest in &workload.logs {
        let LogStream::Container { pod, container, previous: false, .. } = &digest.stream else { continue };
        let instance = workload.instances().find(|each| each.pod.id().name == *pod && each.spec.name == *container);
        let started = instance.and_then(|instance| instance.status.running_since());
        if started.is_some() || workload.object.is_none() && workload.pods.is_empty() {
            all.extend(in_stream(world, digest, started));
        }
    }
    let seen_earlier = |complaint: &Complaint| {
        let older = |other: &LogTemplate| matches!((other.first.at, complaint.digest.first_at), (Some(theirs), Some(ours)) if ours.duration_since(theirs).as_secs() > 3 * START_UP_SECONDS);
        let others =
            workload.logs.iter().filter(|digest| matches!(digest.stream, LogStream::Container { previous: false, .. }));
        others.flat_map(|digest| &digest.templates).any(|other| other.shape == complaint.template.shape && older(other))
    };
    all.iter_mut()
        .filter(|each| each.course == Course::FromStart && seen_earlier(each))
        .for_each(|each| each.course = Course::Chronic);
    all.sort_by_key(|complaint| (std::cmp::Reverse(complaint.weight()), complaint.onset));
    all
}

/// `started` is when the process began, if that is known.
pub fn in_stream<'a>(
    world: &World,
    digest: &'a LogDigest,
    started: Option<Timestamp>,
) -> impl Iterator<Item = Complaint<'a>> {
    digest.templates.iter().filter_map(move |template| {
        let (course, onset) = course(world, digest, template, started);
        let persistent = template.count >= 5 && (course == Course::New || share(digest, template) >= 0.5);
        let line = &template.last.gist;
        // In an access log only a 5xx is the server's own failure.
        let is_access = is_access_line(line);
        if template.severity < Severity::Error && (is_access || template.severity == Severity::Info && !persistent) {
            return None;
        }
        let failure = Failure::of(line);
        let halted = template.count < 3 && template.severity > Severity::Info && stopped_the_work(digest, template);
        let is_complaint = match template.severity {
            Severity::Info => match failure {
                Some(failure) => failure.is_of_the_network() || failure.is_grave() || failure == Failure::LockWait,
                None => course != Course::New && severity_of_wording(line) >= Severity::Error,
            },
            Severity::Warning => failure.is_some() || persistent || halted,
            Severity::Error | Severity::Fatal => true,
        };
        let ongoing = halted || is_ongoing(world, digest, template, failure, course);
        is_complaint.then_some(Complaint { digest, template, failure, course, onset, ongoing, halted })
    })
}

fn share(digest: &LogDigest, template: &LogTemplate) -> f64 {
    template.count as f64 / digest.records.saturating_sub(template.first.index).max(1) as f64
}

fn seconds(from: Option<Timestamp>, to: Option<Timestamp>) -> Option<f64> {
    Some(to?.duration_since(from?).as_secs_f64())
}

pub fn mean_interval(template: &LogTemplate) -> f64 {
    seconds(template.first.at, template.last.at).unwrap_or(0.0) / template.count.saturating_sub(1).max(1) as f64
}

fn course(
    world: &World,
    digest: &LogDigest,
    template: &LogTemplate,
    started: Option<Timestamp>,
) -> (Course, Option<Timestamp>) {
    let first = &template.first;
    // A log of nothing but errors was silent before them. One with routine lines too begins where it was cut.
    let has_routine = || digest.templates.iter().any(|each| each.severity == Severity::Info && each.count >= 5);
    let silent_since = started
        .map(|started| started.max(world.scope.window.start))
        .filter(|_| digest.records < 1_000 && !has_routine());
    let watched_since = [silent_since, digest.first_at].into_iter().flatten().min();
    let is_new = match seconds(watched_since, first.at) {
        Some(quiet) => quiet > (START_UP_SECONDS as f64).max(QUIET_INTERVALS * mean_interval(template)),
        None => {
            first.index as f64
                > QUIET_INTERVALS * (template.last.index - first.index + 1) as f64 / template.count as f64
        }
    };
    if is_new {
        return (Course::New, first.at);
    }
    if let Some(onset) = surge(template).or_else(|| end_of_successes(digest, template)) {
        return (Course::New, Some(onset));
    }
    let from_start = started.is_none()
        || world.in_window(started)
        || seconds(started, digest.first_at).is_some_and(|gap| gap < 60.0);
    let reaches_back = seconds(Some(world.scope.window.start), digest.first_at).is_some_and(|gap| gap < 600.0);
    match (from_start, reaches_back) {
        (true, _) => (Course::FromStart, first.at),
        (false, true) => (Course::Chronic, first.at),
        (false, false) => (Course::Unknown, first.at),
    }
}

/// A few failures while its peers start are usual. If successes followed and have stopped, that is when it went wrong.
fn end_of_successes(digest: &LogDigest, error: &LogTemplate) -> Option<Timestamp> {
    let routine = digest
        .templates
        .iter()
        .filter(|each| each.severity == Severity::Info && each.count >= 5)
        .max_by_key(|each| each.last.index)?;
    let outlived_start = seconds(error.first.at, routine.last.at)? > START_UP_SECONDS as f64;
    let stopped = seconds(routine.last.at, error.last.at)? > (QUIET_INTERVALS * mean_interval(routine)).max(30.0);
    let mostly_since = (digest.records - routine.last.index) as f64 >= 0.7 * error.count as f64;
    routine.last.at.filter(|_| outlived_start && stopped && mostly_since && Failure::of(&error.last.gist).is_some())
}

/// The minute from which a familiar error has come at ten times its earlier rate.
fn surge(template: &LogTemplate) -> Option<Timestamp> {
    let (first, last) = (template.by_minute.first()?.0, template.by_minute.last()?.0);
    let total: u32 = template.by_minute.iter().map(|(_, count)| count).sum();
    let mut before = 0;
    template.by_minute.iter().find_map(|&(minute, count)| {
        let (minutes_before, minutes_after) =
            (minute.duration_since(first).as_mins(), last.duration_since(minute).as_mins() + 1);
        let threshold = 10.0 * f64::from(before) / minutes_before.max(1) as f64;
        let surged = minutes_before >= 2
            && f64::from(count) >= threshold
            && f64::from(total - before) / minutes_after as f64 >= threshold.max(10.0);
        before += count;
        surged.then_some(minute)
    })
}

fn is_ongoing(
    world: &World,
    digest: &LogDigest,
    template: &LogTemplate,
    failure: Option<Failure>,
    course: Course,
) -> bool {
    let usual_gap = (template.last.index - template.first.index + 1) / template.count.max(1);
    // Too little has been logged since to show that it has stopped, as when no traffic has come.
    let unrefuted = digest.records.saturating_sub(template.last.index + 1) <= 3 * usual_gap.saturating_sub(1).min(100);
    let Some(silence) = seconds(template.last.at, Some(world.now)) else {
        return template.severity == Severity::Fatal || unrefuted;
    };
    if template.count >= 3 {
        // An alert that has resolved is a second witness, so a shorter silence will do.
        let has_resolved = world.scope.alert.as_ref().is_some_and(|alert| alert.resolved_at.is_some());
        // So will a start-up that retried and then moved on.
        let moved_on = || {
            course == Course::FromStart
                && digest
                    .templates
                    .iter()
                    .any(|each| each.severity == Severity::Info && each.first.index > template.last.index)
        };
        return silence <= (4.0 * mean_interval(template)).max(if has_resolved || moved_on() { 5.0 } else { 45.0 })
            || unrefuted && silence < 600.0;
    }
    let fresh = silence < if course == Course::New { 300.0 } else { 60.0 };
    // Ordinary work can go on after a part of the program has died, so it takes time too to refute a grave line.
    let stands = unrefuted || silence < 600.0;
    match (template.severity == Severity::Fatal, failure) {
        (is_fatal, Some(failure)) if failure.is_grave() => is_fatal || stands,
        (true, None) => stands,
        (_, failure) => failure.is_some() && unrefuted && fresh,
    }
}

/// The log's commonest line ended with this error and has not come back.
fn stopped_the_work(digest: &LogDigest, error: &LogTemplate) -> bool {
    let before = digest.templates.iter().filter(|each| each.first.index < error.first.index);
    before.max_by_key(|each| each.count).is_some_and(|routine| {
        let interval = mean_interval(routine).max(1.0);
        routine.count >= 8
            && seconds(routine.last.at, error.first.at).is_some_and(|gap| (0.0..=3.0 * interval).contains(&gap))
            && seconds(routine.last.at, digest.last_at).is_some_and(|quiet| quiet > (10.0 * interval).max(45.0))
    })
}

impl Complaint<'_> {
    pub fn line(&self) -> &LogLine {
        &self.template.last
    }

    pub fn sounds_harmless(&self) -> bool {
        sounds_harmless(&self.line().gist)
    }

    /// Of the records since it began, the part that it makes up.
    pub fn share(&self) -> f64 {
        share(self.digest, self.template)
    }

    /// A specific kind of failure says more than the 5xx or timeout that follows from it.
    fn weight(&self) -> impl Ord + use<> {
        let telling = match self.failure {
            Some(Failure::ServerError) => 0,
            None => 1,
            Some(Failure::TimedOut | Failure::Unreachable) => 2,
            Some(_) => 3,
        };
        let severity = self.template.severity;
        (!self.sounds_harmless(), self.ongoing, self.course, severity == Severity::Fatal, telling, severity)
    }

    pub fn quote(&self) -> Quote {
        let since = self.template.first.at.map_or(String::new(), |at| format!(" since {}", at.strftime("%FT%TZ")));
        let times = format!(
            "{}{since} in {}",
            count(self.template.count as usize, "time"),
            count(self.digest.records as usize, "line")
        );
        let mut quote = quote(self.digest, self.line(), &times);
        quote.evidence.at = self.onset;
        quote
    }
}

/// The line at the end of a dead process's log that best says why it died.
pub fn last_words(digest: &LogDigest) -> Option<(&LogLine, Quote)> {
    let telling = |(from_end, line): &(usize, &LogLine)| {
        let gist = line.gist.to_ascii_lowercase();
        let severity = [0, 3, 8, 9][line.severity as usize];
        let kind =
            if Failure::of(&gist).is_some() && (line.severity > Severity::Info || *from_end == 0) { 5 } else { 0 };
        let noise = if sounds_harmless(&gist) || EPILOGUES.iter().any(|each| gist.contains(each)) { 4 } else { 0 };
        (severity + kind - noise - (*from_end).min(6) as i32, std::cmp::Reverse(*from_end))
    };
    let (_, line) = digest.tail.iter().rev().filter(|line| !line.gist.is_empty()).enumerate().max_by_key(telling)?;
    let mut quote = quote(digest, line, "before it exited");
    // A program often explains itself over several lines.
    let after: Vec<_> = digest
        .tail
        .iter()
        .filter(|each| each.index > line.index && !each.gist.is_empty())
        .take(4)
        .map(|each| clip(&each.gist, QUOTE_CHARS))
        .collect();
    if !after.is_empty() {
        quote.evidence.text += &format!("\nThen: {}", after.join("\n"));
    }
    Some((line, quote))
}

pub fn quote(digest: &LogDigest, line: &LogLine, when: &str) -> Quote {
    let stream = match &digest.stream {
        LogStream::Container { namespace, pod, container, .. } => format!("{namespace}/{pod}, container {container}"),
        LogStream::Host { host, unit } => format!("{unit} on {host}"),
    };
    let mut text = format!("Log of {stream}, {when}: {}", clip(&line.text, EVIDENCE_LOG_CHARS));
    if !text.contains(&*line.gist) {
        text += &format!("\nIn short: {}", line.gist);
    }
    Quote {
        text: line.gist.to_string(),
        evidence: Observation { witness: Witness::Log, origin: digest.origin.clone(), at: line.at, text },
    }
}
