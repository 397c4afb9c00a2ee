//! A top-level owner of pods, with everything known about it.

use std::cmp::Reverse;

use jiff::Timestamp;

use super::{Dependency, World};
use crate::evidence::object::{
    Container, ContainerStatus, Controller, CronJob, Exit, Job, Labels, Pod, PodSpec, PodTemplate, Typed, View,
};
use crate::evidence::text::{code, count};
use crate::evidence::{Kind, LogDigest, LogStream, Object, ObjectRef, Observation, Series, Signal, Span, Witness};
use crate::limits::CHANGE_WINDOW;

/// A Job's retry that has run this long has got past what stopped the earlier try.
const RETRY_PROVES_SECONDS: i64 = 180;

pub struct Workload<'a> {
    pub id: ObjectRef,
    /// Absent when only its pods or logs were read.
    pub object: Option<&'a Object>,
    /// Unready ones first, then those that have restarted, then the newest.
    pub pods: Vec<View<'a, Pod>>,
    /// The pods that say how it is doing now: live ones, and failed ones that nothing has replaced or made good.
    pub current: Vec<View<'a, Pod>>,
    /// A Job itself, or a CronJob's Jobs, newest first.
    pub runs: Vec<View<'a, Job>>,
    pub logs: Vec<&'a LogDigest>,
    pub series: Vec<&'a Series>,
    pub dependencies: Vec<Dependency>,
}

/// One container of one pod.
#[derive(Clone, Copy)]
pub struct Instance<'a> {
    pub pod: View<'a, Pod>,
    pub spec: &'a Container,
    pub status: &'a ContainerStatus,
}

impl<'a> Workload<'a> {
    pub(super) fn new(object: Option<&'a Object>, id: ObjectRef) -> Self {
        let (pods, current, runs, logs, series, dependencies) = Default::default();
        Self { id, object, pods, current, runs, logs, series, dependencies }
    }

    pub(super) fn settle(&mut self, world: &World<'a>) {
        self.pods.sort_by_key(|pod| (pod.is_ready(), pod.restarts() == 0, Reverse(pod.meta().creation_timestamp)));
        self.runs = self.object.iter().chain(world.children(&self.id)).filter_map(|object| object.view()).collect();
        self.runs.sort_by_key(|job| Reverse(job.meta().creation_timestamp));

        let ended = |job: &&View<Job>| job.object.holds("Complete").or(job.object.holds("Failed")).is_some();
        let last_ended = self.runs.iter().find(ended).map(|job| job.id());
        let named = world.scope.subjects.contains(&self.id);
        let unresolved = |pod: &View<Pod>| {
            let fresh = named
                || self.id.kind == Kind::CronJob
                || world.age(pod.meta().creation_timestamp) < CHANGE_WINDOW.as_secs();
            let job = pod.object.owner().and_then(|owner| world.view::<Job>(&owner));
            let open = job.map_or(self.id.kind == Kind::Pod, |job| {
                job.object.holds("Complete").is_none()
                    && (job.object.holds("Failed").is_none() || Some(job.id()) == last_ended)
            });
            let is_retry = |other: &View<Pod>| {
                let created = other.meta().creation_timestamp;
                other.is_live()
                    && other.is_ready()
                    && created > pod.meta().creation_timestamp
                    && world.age(created) > RETRY_PROVES_SECONDS
            };
            pod.status.phase == "Failed" && fresh && open && !self.pods.iter().rev().take(3).any(is_retry)
        };
        self.current = self.pods.iter().copied().filter(|pod| pod.is_live() || unresolved(pod)).collect();
    }

    pub fn controller(&self) -> Option<View<'a, Controller>> {
        self.object?.view()
    }

    pub fn template(&self) -> Option<&'a PodTemplate> {
        let object = self.object?;
        let job = Job::of(object).or(CronJob::of(object).map(|cron| &cron.spec.job_template));
        Controller::of(object).map(|controller| &controller.spec.template).or(job.map(|job| &job.spec.template))
    }

    pub fn spec(&self) -> Option<&'a PodSpec> {
        self.template().map(|template| &template.spec).or(self.pods.first().map(|pod| &pod.body.spec))
    }

    pub fn labels(&self) -> Option<&'a Labels> {
        self.template().map(|template| &*template.metadata.labels).or(self.pods.first().map(|pod| &*pod.meta().labels))
    }

    pub fn is_batch(&self) -> bool {
        matches!(self.id.kind, Kind::Job | Kind::CronJob)
    }

    /// Only those of its pods are known that left a trace in a log store.
    pub fn is_inferred(&self) -> bool {
        self.object.or(self.pods.first().map(|pod| pod.object)).is_some_and(Object::is_inferred)
    }

    /// Whether what its spec lacks is really unset.
    pub fn is_spec_known(&self) -> bool {
        !self.is_inferred() || self.template().is_some_and(|template| !template.spec.containers.is_empty())
    }

    pub fn desired(&self) -> usize {
        self.controller()
            .filter(|_| !self.is_inferred())
            .map_or(self.current.len(), |controller| controller.desired() as usize)
    }

    pub fn ready(&self) -> usize {
        match self.controller() {
            Some(controller) if self.pods.is_empty() => controller.status.ready_replicas as usize,
            _ => self.current.iter().filter(|pod| pod.is_ready()).count(),
        }
    }

    pub fn is_down(&self) -> bool {
        self.desired() > 0 && self.ready() == 0
    }

    /// Whether its pods alone give reason to look closer.
    pub fn is_troubled(&self) -> bool {
        self.ready() < self.desired() || self.current.iter().any(|pod| !pod.is_ready() || pod.restarts() > 0)
    }

    pub fn instances(&self) -> impl Iterator<Item = Instance<'a>> + use<'a, '_> {
        self.current.iter().flat_map(|pod| Instance::all(*pod))
    }

    pub fn log(&self, instance: &Instance, previous: bool) -> Option<&'a LogDigest> {
        self.logs.iter().copied().find(|digest| {
            matches!(&digest.stream, LogStream::Container { pod, container, previous: theirs, .. }
                if *pod == instance.pod.id().name && *container == instance.spec.name && *theirs == previous)
        })
    }

    pub fn series(&self, signal: Signal, span: Span) -> impl Iterator<Item = &'a Series> + use<'a, '_> {
        self.series.iter().copied().filter(move |series| series.signal == Some(signal) && series.span == span)
    }

    /// The window's series, less those of pods that are gone.
    pub fn live_series(&self, signal: Signal) -> impl Iterator<Item = &'a Series> + use<'a, '_> {
        let is_live = |pod: &str| self.pods.is_empty() || self.current.iter().any(|live| live.id().name == pod);
        self.series(signal, Span::Window).filter(move |series| series.label("pod").is_none_or(is_live))
    }

    /// The container that a series measures: the one it names, or else the first.
    pub fn measured_container(&self, series: &Series) -> Option<&'a Container> {
        let pod = self.current.iter().find(|pod| series.label("pod") == Some(&pod.id().name));
        let spec = pod.map(|pod| &pod.body.spec).or(self.spec())?;
        series.label("container").map_or(spec.containers.first(), |name| spec.container(name))
    }

    /// "`web` in `shop`".
    pub fn title(&self) -> String {
        crate::diagnosis::wording::title(&self.id)
    }

    /// The workload, with the container too if it has several: "init container `migrate` of `web` in `shop`".
    pub fn title_of(&self, instance: &Instance) -> String {
        let spec = &instance.pod.spec;
        match (instance.is_init(), spec.containers.len() > 1 || instance.spec.restart_policy.is_some()) {
            (true, _) => format!("Init container {} of {}", code(&instance.spec.name), self.title()),
            (false, true) => format!("Container {} of {}", code(&instance.spec.name), self.title()),
            (false, false) => self.title(),
        }
    }

    /// "1/2 pods ready".
    pub fn readiness(&self) -> String {
        let seen = if self.is_inferred() { ", of those seen in logs" } else { "" };
        format!("{}/{} pods ready{seen}", self.ready(), self.desired().max(self.current.len()))
    }

    /// Evidence from its object, or from a pod if that is all there is.
    pub fn observe(&self, witness: Witness, text: impl std::fmt::Display) -> Option<Observation> {
        let object = self.object.or(self.pods.first().map(|pod| pod.object))?;
        (witness != Witness::Spec || self.is_spec_known()).then(|| object.observe(witness, None, text))
    }
}

impl<'a> Instance<'a> {
    pub fn all(pod: View<'a, Pod>) -> impl Iterator<Item = Self> {
        pod.body
            .statuses()
            .filter_map(move |status| Some(Self { pod, status, spec: pod.body.spec.container(&status.name)? }))
    }

    /// It runs to completion before the others start, which a sidecar does not.
    pub fn is_init(&self) -> bool {
        self.spec.restart_policy.is_none()
            && self.pod.spec.init_containers.iter().any(|init| init.name == self.spec.name)
    }

    pub fn last_exit(&self) -> Option<&'a Exit> {
        self.status.last_exit()
    }

    /// Its state, as evidence.
    pub fn observation(&self) -> Observation {
        let mut text = format!("container {} is ", self.spec.name);
        text += &match (&self.status.state.waiting, self.status.running_since()) {
            (Some(waiting), _) if waiting.reason == "CrashLoopBackOff" || waiting.message.is_empty() => {
                format!("waiting ({})", waiting.reason)
            }
            (Some(waiting), _) => format!("waiting ({}: {})", waiting.reason, waiting.message),
            (None, Some(since)) => {
                format!("running since {since}, {}", if self.status.ready { "ready" } else { "not ready" })
            }
            (None, None) => "not running".into(),
        };
        text += &format!(", {}", count(self.status.restart_count as usize, "restart"));
        let mut at: Option<Timestamp> = None;
        if let Some(exit) = self.last_exit() {
            at = exit.finished_at;
            let code = exit.exit_code.map_or("unknown".into(), |code| code.to_string());
            text += &format!("; last exit: code {code} ({})", exit.reason);
            text.extend((!exit.message.is_empty()).then(|| format!(": {}", exit.message.trim())));
        }
        self.pod.object.observe(Witness::Status, at, text)
    }
}
