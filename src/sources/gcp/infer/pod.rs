//! One pod: whether it is still there, what owns it, and what it runs.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Id, Life, Traces, newest, workloads};
use crate::evidence::Kind;
use crate::sources::gcp::audit::Verb;
use crate::sources::gcp::events::Event;
use crate::sources::gcp::manifest::Manifest;

/// A pod that keeps failing gives an event more often than this, so after it the pod is taken to be gone.
const SILENT_SECONDS: i64 = 20 * 60;
/// The scheduler repeats itself only every half hour.
const UNSCHEDULED_SILENT_SECONDS: i64 = 40 * 60;
const STUCK: [&str; 6] = [
    "FailedScheduling",
    "FailedMount",
    "FailedAttachVolume",
    "FailedMapVolume",
    "FailedCreatePodSandBox",
    "NetworkNotReady",
];

pub struct Pod<'a, 't> {
    traces: &'t Traces<'a>,
    pub id: &'t Id,
    events: Vec<&'a Event>,
    pub containers: Vec<Life<'a>>,
}

impl<'a, 't> Pod<'a, 't> {
    pub fn new(traces: &'t Traces<'a>, id: &'t Id) -> Self {
        // A StatefulSet reuses names, and what came before the last placement was another pod.
        let all = traces.events_about(id);
        let placed = newest(all, &["Scheduled"]).map(|event| event.last.as_second());
        let is_own = |at: Timestamp| placed.is_none_or(|placed| at.as_second() >= placed - 1);
        let events: Vec<&Event> = all.iter().copied().filter(|event| is_own(event.last)).collect();
        let none = BTreeMap::new();
        let logs = traces.lines.get(id).unwrap_or(&none);
        let names: BTreeSet<&str> =
            events.iter().filter_map(|event| event.container()).chain(logs.keys().copied()).collect();
        let life = |name| {
            let lines = logs.get(name).copied().unwrap_or_default();
            let lines = lines.split_at(lines.partition_point(|line| !is_own(line.at))).1;
            // An event that names no container is about the only one.
            let is_about = |event: &&Event| event.container().map_or(names.len() == 1, |own| own == name);
            Life {
                name,
                events: events.iter().copied().filter(is_about).collect(),
                lines,
                now: traces.now,
                oom_kill: None,
            }
        };
        Self { traces, id, containers: names.iter().copied().map(life).collect(), events }
    }

    pub fn node(&self) -> Option<&'a str> {
        newest(&self.events, &["Scheduled"])?.message.rsplit(' ').next()
    }

    fn signs(&self) -> impl Iterator<Item = Timestamp> {
        let lines = self.containers.iter().flat_map(|life| life.lines.first().into_iter().chain(life.lines.last()));
        self.events.iter().flat_map(|event| [event.first, event.last]).chain(lines.map(|line| line.at))
    }

    pub fn last_sign(&self) -> Option<Timestamp> {
        self.signs().max()
    }

    pub fn owner(&self) -> Option<Id> {
        workloads::owner(self.traces, self.id)
    }

    /// The reason with which its Job ended, if it has.
    fn job_end(&self) -> Option<&'a str> {
        let job = self.owner().filter(|(kind, ..)| *kind == Kind::Job)?;
        Some(&newest(self.traces.events_about(&job), &workloads::JOB_ENDS)?.reason)
    }

    fn stuck(&self) -> Option<&'a Event> {
        let is_placed = |event: &&Event| event.reason == "FailedScheduling" && self.node().is_some();
        let stuck = self
            .events
            .iter()
            .copied()
            .filter(|event| !is_placed(event))
            .rfind(|event| STUCK.contains(&&*event.reason));
        stuck.filter(|_| self.containers.is_empty())
    }

    pub fn is_gone(&self) -> bool {
        let (_, namespace, name) = self.id;
        let is_deleted = self.traces.makers.get(&(namespace, name)).is_some_and(|(_, is_deleted)| *is_deleted);
        let is_stopped = self.events.iter().any(|event| {
            event.message.starts_with("Stopping container") || event.message.starts_with("skip schedule deleting")
        });
        let silence = self.last_sign().map_or(i64::MAX, |at| self.traces.age(at));
        let is_unscheduled = self.stuck().is_some_and(|event| event.reason == "FailedScheduling");
        let is_over = self.job_end().is_some() || newest(&self.events, &["Evicted"]).is_some();
        let owners = std::iter::successors(self.owner(), |id| workloads::owner(self.traces, id));
        let last_writes = owners.filter_map(|owner| self.traces.audit?.writes.get(&owner)?.last()).collect::<Vec<_>>();
        let is_orphaned = last_writes.iter().any(|write| write.verb == Verb::Delete);
        let is_silent = silence > if is_unscheduled { UNSCHEDULED_SILENT_SECONDS } else { SILENT_SECONDS };
        // A healthy pod may well be silent, and its end would have left an event.
        let is_well = self.containers.iter().any(Life::has_run) && !self.containers.iter().any(Life::is_failing);
        is_deleted || is_orphaned || !is_over && (is_stopped || is_silent && !is_well)
    }

    /// Its workload's template as it was when the pod first showed.
    fn template(&self) -> Option<&'a Value> {
        let born = self.signs().min()?.as_second() + 1;
        let mut owners = std::iter::successors(self.owner(), |id| workloads::owner(self.traces, id));
        let writes = owners.find_map(|owner| self.traces.audit?.writes.get(&owner))?;
        let body =
            writes.iter().rfind(|write| write.verb != Verb::Scale && write.at.as_second() <= born)?.body.as_ref()?;
        [body.get("/spec/template"), body.get("/spec/jobTemplate/spec/template")]
            .into_iter()
            .find(|each| each.is_object())
    }

    pub fn manifest(&self) -> Manifest {
        let (kind, namespace, name) = self.id;
        let template = self.template().unwrap_or(&Value::Null);
        let fields = json!({"metadata": {"labels": template["metadata"]["labels"]}, "spec": template["spec"]});
        let mut pod = Manifest::new(kind, namespace, name, fields);
        let created = newest(&self.events, &["Scheduled"]).or(self.stuck()).map(|event| event.first.to_string());
        pod.set(&["metadata", "creationTimestamp"], created);
        pod.set(&["spec", "nodeName"], self.node());

        let eviction = newest(&self.events, &["Evicted"]);
        let phase = match self.job_end() {
            Some("Completed") => "Succeeded",
            Some(_) => "Failed",
            None if eviction.is_some() => "Failed",
            None if self.containers.iter().any(|life| life.has_run() && !life.is_init()) => "Running",
            None => "Pending",
        };
        let is_ready = phase == "Running" && self.containers.iter().all(Life::is_ready);
        let status = json!({
            "phase": phase, "reason": eviction.map(|event| &event.reason), "message": eviction.map(|event| &event.message),
            "conditions": [{"type": "Ready", "status": if is_ready { "True" } else { "False" }}],
        });
        pod.set(&["status"], status);
        let is_init = |life: &Life| {
            let mut declared = template["spec"]["initContainers"].as_array().into_iter().flatten();
            life.is_init() || declared.any(|init| init["name"] == life.name)
        };
        for (init, specs, statuses) in
            [(true, "initContainers", "initContainerStatuses"), (false, "containers", "containerStatuses")]
        {
            let lives = || self.containers.iter().filter(|life| is_init(life) == init);
            let mut declared = template["spec"][specs].as_array().cloned().unwrap_or_default();
            let undeclared = |life: &&Life| declared.iter().all(|spec| spec["name"] != life.name);
            declared.extend(lives().filter(undeclared).map(spec_from_events).collect::<Vec<_>>());
            pod.set(&["spec", specs], declared);
            // An init container that is not failing once the others run has finished, however often it was tried.
            let told =
                lives().filter(|life| phase != "Succeeded" && (!init || phase != "Running" || life.is_failing()));
            pod.set(&["status", statuses], told.map(|life| life.status(phase == "Failed")).collect::<Vec<_>>());
        }
        match self.owner() {
            Some((kind, _, name)) => pod.owned_by(&kind, &name),
            None => pod,
        }
    }
}

fn spec_from_events(life: &Life) -> Value {
    let probe = |role| {
        let message = &life.probe_failure(role)?.message;
        let url = message.split('"').nth(1).and_then(|url| url::Url::parse(url).ok());
        Some(json!({"httpGet": url.map(|url| json!({"port": url.port_or_known_default(), "path": url.path()}))}))
    };
    json!({
        "name": life.name, "image": life.image(),
        "startupProbe": probe("Startup"), "livenessProbe": probe("Liveness"), "readinessProbe": probe("Readiness"),
    })
}
