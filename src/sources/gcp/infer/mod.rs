//! Pods and workloads, pieced together from events, container logs and the audit log.
//!
//! A field that nothing showed is left out, and every object is marked as inferred.

mod container;
mod pod;
mod workloads;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::audit::Audit;
use super::containers::{Container, Line, Logs};
use super::events::{Event, Events, OOM_KILL};
use crate::evidence::{Kind, Object};
use crate::sources::ReadContext;
use container::Life;
use pod::Pod;

pub const KINDS: [Kind; 9] = [
    Kind::Pod,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
    Kind::CronJob,
    Kind::Service,
    Kind::PersistentVolumeClaim,
];

/// A kind, a namespace and a name.
type Id = (Kind, String, String);

/// What was read, indexed by the object that it is about.
pub struct Traces<'a> {
    now: Timestamp,
    events: BTreeMap<Id, Vec<&'a Event>>,
    /// For each pod, the lines of each container.
    lines: BTreeMap<Id, BTreeMap<&'a str, &'a [Line]>>,
    /// The controller that said it made each pod or Job, and whether it has since said that it deleted it.
    makers: BTreeMap<(&'a str, &'a str), (Id, bool)>,
    audit: Option<&'a Audit>,
}

impl<'a> Traces<'a> {
    pub fn new(events: Option<&'a Events>, logs: Option<&'a Logs>, audit: Option<&'a Audit>, now: Timestamp) -> Self {
        let mut traces = Self { now, events: BTreeMap::new(), lines: BTreeMap::new(), makers: BTreeMap::new(), audit };
        for event in events.iter().flat_map(|events| &events.all) {
            let about = &event.about;
            let id = (Kind::from(about.kind.clone()), about.namespace.clone(), about.name.clone());
            // "Created pod: web-1", "create Pod db-0 in StatefulSet db successful", "Deleted job backup-28461".
            let mut words = event.message.split(' ').skip_while(|word| !["pod:", "Pod", "job"].contains(word));
            if let Some(made) =
                words.nth(1).filter(|_| ["SuccessfulCreate", "SuccessfulDelete"].contains(&&*event.reason))
            {
                traces.makers.insert((&about.namespace, made), (id.clone(), event.reason == "SuccessfulDelete"));
            }
            traces.events.entry(id).or_default().push(event);
        }
        for (Container { namespace, pod, name }, lines) in logs.iter().flat_map(|logs| &logs.streams) {
            traces.lines.entry((Kind::Pod, namespace.clone(), pod.clone())).or_default().insert(name, lines);
        }
        traces
    }

    /// `events` dates and quotes them.
    pub fn objects(&self, events: &Events, context: &ReadContext) -> Vec<Arc<Object>> {
        let mut pods: Vec<Pod> = self.pods().filter(|pod| !pod.is_gone()).collect();
        self.attribute_oom_kills(&mut pods);
        let of_pods = pods.iter().map(|pod| (pod.manifest(), &events.origin));
        let of_workloads = workloads::manifests(self, &pods).into_iter().map(|(manifest, is_audited)| {
            (manifest, self.audit.filter(|_| is_audited).map_or(&events.origin, |audit| &audit.origin))
        });
        of_pods
            .chain(of_workloads)
            .filter_map(|(manifest, origin)| manifest.object(origin, context))
            .map(Arc::new)
            .collect()
    }

    /// When each container that is running again was last started.
    pub fn restarts(&self) -> BTreeMap<Container, Timestamp> {
        let of_pod = |pod: Pod<'a, '_>| {
            let (_, namespace, name) = pod.id.clone();
            pod.containers.into_iter().filter_map(move |life| {
                let container = Container { namespace: namespace.clone(), pod: name.clone(), name: life.name.into() };
                Some((container, life.restarted_at()?))
            })
        };
        self.pods().flat_map(of_pod).collect()
    }

    fn pods(&self) -> impl Iterator<Item = Pod<'a, '_>> {
        let ids: BTreeSet<&Id> =
            self.events.keys().filter(|(kind, ..)| *kind == Kind::Pod).chain(self.lines.keys()).collect();
        ids.into_iter().map(|id| Pod::new(self, id))
    }

    /// Oldest first, by when each was last seen.
    fn events_about(&self, id: &Id) -> &[&'a Event] {
        self.events.get(id).map_or(&[], Vec::as_slice)
    }

    fn age(&self, at: Timestamp) -> i64 {
        self.now.duration_since(at).as_secs()
    }

    /// A node reports a kill without naming the pod. It is taken to be the one container there that exited just then.
    fn attribute_oom_kills(&self, pods: &mut [Pod]) {
        for ((_, _, node), events) in self.events.iter().filter(|((kind, ..), _)| *kind == Kind::Node) {
            for kill in events.iter().filter(|event| event.reason == OOM_KILL) {
                let there = pods.iter_mut().filter(|pod| pod.node().is_none_or(|own| own == node));
                let mut exited =
                    there.flat_map(|pod| &mut pod.containers).filter(|life| life.last_exited_at(kill.last));
                if let (Some(life), None) = (exited.next(), exited.next()) {
                    life.oom_kill = Some(format!("node {node} reported an OOM kill as it exited: {}", kill.message));
                }
            }
        }
    }
}

/// The newest of the events that have one of these reasons.
fn newest<'a>(events: &[&'a Event], reasons: &[&str]) -> Option<&'a Event> {
    events.iter().copied().rfind(|event| reasons.contains(&event.reason.as_str()))
}
