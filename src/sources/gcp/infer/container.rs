//! One container's state, from the kubelet's events and its own lines.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::newest;
use crate::sources::gcp::containers::Line;
use crate::sources::gcp::events::Event;

/// The kubelet reports a pod's first 25 or so events at once, and from then on one every five minutes.
const EVENTS_UNTHROTTLED: u32 = 20;
const THROTTLED_SECONDS: i64 = 360;
const UNTHROTTLED_SECONDS: i64 = 60;
/// A kill and the kubelet's reaction to it are at most this far apart.
const REACTION_SECONDS: i64 = 5;

pub struct Life<'a> {
    pub name: &'a str,
    pub events: Vec<&'a Event>,
    pub lines: &'a [Line],
    pub now: Timestamp,
    pub oom_kill: Option<String>,
}

impl<'a> Life<'a> {
    pub fn is_init(&self) -> bool {
        self.events.iter().any(|event| event.about.field_path.starts_with("spec.initContainers"))
    }

    pub fn image(&self) -> Option<&'a str> {
        let named = |event: &&'a Event| event.message.split_once("mage \"")?.1.split('"').next();
        self.events.iter().rev().filter(|event| event.reason != "Unhealthy").find_map(named)
    }

    pub fn probe_failure(&self, role: &str) -> Option<&'a Event> {
        self.events.iter().copied().rfind(|event| event.reason == "Unhealthy" && event.message.starts_with(role))
    }

    fn back_off(&self) -> Option<&'a Event> {
        self.events.iter().copied().rfind(|event| event.message.starts_with("Back-off restarting"))
    }

    /// Each start gives three events, and throttling may let any one of them through.
    fn starts(&self) -> Option<&'a Event> {
        let has_run = newest(&self.events, &["Started"]).or(self.back_off()).is_some() || !self.lines.is_empty();
        let kinds = ["Pulled", "Created", "Started"].map(|reason| newest(&self.events, &[reason]));
        kinds.into_iter().flatten().filter(|_| has_run).max_by_key(|event| (event.last, event.count))
    }

    fn restarts(&self) -> u32 {
        let count =
            |reason: &str| self.events.iter().filter(|event| event.reason == reason).map(|event| event.count).sum();
        let starts: u32 = ["Pulled", "Created", "Started"].map(count).into_iter().max().unwrap_or(0);
        if self.starts().is_some() { starts.saturating_sub(1) } else { 0 }
    }

    /// Why it cannot be created, as its status would say.
    fn refusal(&self) -> Option<(&'static str, &'a Event)> {
        let reason = |event: &Event| match (event.reason.as_str(), event.message.as_str()) {
            ("InspectFailed", _) | (_, "Error: InvalidImageName") => Some("InvalidImageName"),
            ("ErrImageNeverPull", _) | (_, "Error: ErrImageNeverPull") => Some("ErrImageNeverPull"),
            ("BackOff" | "Failed", text) if text.contains("ImagePull") || text.contains(" image \"") => {
                Some("ImagePullBackOff")
            }
            ("Failed", text) if text.contains("OCI runtime") || text.contains("failed to create") => {
                Some("RunContainerError")
            }
            ("Failed", _) => Some("CreateContainerConfigError"),
            ("FailedPostStartHook", _) => Some("PostStartHookError"),
            _ => None,
        };
        let (reason, event) = self.events.iter().rev().find_map(|event| Some((reason(event)?, *event)))?;
        let cures: &[&str] = if reason.contains("Image") { &["Pulled", "Started"] } else { &["Started"] };
        let ran_since = newest(&self.events, cures).is_some_and(|cure| cure.last > event.last);
        (!ran_since && self.lines.last().is_none_or(|line| line.at < after(event.last))).then_some((reason, event))
    }

    /// The back-off that follows a run may have been throttled, but then the run ended on the same words as the last.
    fn is_backing_off(&self) -> bool {
        let Some(back_off) = self.back_off() else { return false };
        let start = self.starts().map(|starts| starts.last);
        if start.is_none_or(|start| back_off.last >= start)
            && self.lines.last().is_none_or(|line| line.at < after(back_off.last))
        {
            return true;
        }
        let words = |line: &Line| line.text.replace(|each: char| each.is_ascii_digit(), "");
        let before = self.lines.iter().rfind(|line| line.at < after(back_off.last));
        self.lines.last().zip(before).is_some_and(|(last, before)| {
            let is_brief = start.is_none_or(|start| last.at.duration_since(start).as_secs() < UNTHROTTLED_SECONDS);
            is_brief && last.at > before.at && words(last) == words(before)
        })
    }

    pub fn is_failing(&self) -> bool {
        self.refusal().is_some() || self.is_backing_off()
    }

    pub fn restarted_at(&self) -> Option<Timestamp> {
        self.starts().filter(|_| self.restarts() > 0 && !self.is_failing()).map(|starts| starts.last)
    }

    /// When its last finished run began, if that is known, and when it was first seen to have ended.
    fn last_run(&self) -> Option<(Option<Timestamp>, Timestamp)> {
        let starts = self.starts();
        let stops = || {
            let stops = self.events.iter().filter(|event| ["BackOff", "Killing"].contains(&event.reason.as_str()));
            stops.flat_map(|event| event.times.iter().copied())
        };
        if self.is_backing_off() {
            let start = starts.map(|starts| starts.last);
            let stop = stops().filter(|stop| Some(*stop) >= start).min();
            return Some((start.filter(|_| stop.is_some()), stop.or(self.lines.last().map(|line| line.at))?));
        }
        let restart = self.restarted_at()?;
        let start = starts.filter(|starts| starts.times.len() == starts.count as usize);
        let start = start.and_then(|starts| starts.times.iter().rev().nth(1).copied());
        let stop = stops().filter(|stop| start.is_some_and(|start| *stop >= start) && *stop <= restart).min();
        Some((start, stop.unwrap_or(restart)))
    }

    pub fn last_exited_at(&self, at: Timestamp) -> bool {
        let near = |other: Timestamp| other.duration_since(at).as_secs().abs() <= REACTION_SECONDS;
        self.last_run().is_some_and(|(start, end)| near(end) || self.is_backing_off() && start.is_some_and(near))
    }

    fn is_unready(&self) -> bool {
        ["Readiness", "Startup"].into_iter().filter_map(|role| self.probe_failure(role)).any(|failure| {
            let pause = if failure.count < EVENTS_UNTHROTTLED { UNTHROTTLED_SECONDS } else { THROTTLED_SECONDS };
            failure.count >= 3 && self.now.duration_since(failure.last).as_secs() < pause
        })
    }

    pub fn has_run(&self) -> bool {
        self.starts().is_some() || self.back_off().is_some() || !self.lines.is_empty()
    }

    pub fn is_ready(&self) -> bool {
        !self.is_failing() && !self.is_unready()
    }

    /// `has_ended` is for a pod whose Job has failed.
    pub fn status(&self, has_ended: bool) -> Value {
        let (reason, message) = self.oom_kill.as_deref().map_or(("Exited", ""), |report| ("OOMKilled", report));
        let exit = |(start, end)| json!({"reason": reason, "message": message, "startedAt": start, "finishedAt": end});
        let since = self.starts().map(|starts| starts.last).or(self.lines.first().map(|line| line.at));
        let state = match self.refusal() {
            Some((reason, event)) => {
                json!({"waiting": {"reason": reason, "message": event.message.trim_start_matches("Error: ")}})
            }
            None if self.is_backing_off() => json!({"waiting": {"reason": "CrashLoopBackOff"}}),
            None if !self.has_run() => json!({"waiting": {"reason": "ContainerCreating"}}),
            None if has_ended => {
                json!({"terminated": {"reason": reason, "finishedAt": self.lines.last().map(|line| line.at)}})
            }
            None => json!({"running": {"startedAt": since}}),
        };
        json!({
            "name": self.name, "ready": self.has_run() && self.is_ready() && !has_ended, "restartCount": self.restarts(),
            "state": state, "lastState": {"terminated": self.last_run().map(exit)},
        })
    }
}

/// An event's time is cut to the second, and a dying container's last lines may follow it.
fn after(event: Timestamp) -> Timestamp {
    event.saturating_add(SignedDuration::from_secs(REACTION_SECONDS)).unwrap_or(event)
}
