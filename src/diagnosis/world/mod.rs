//! The facts, indexed the way analyzers ask about them: by workload, owner, Service and event.

mod dependencies;
mod history;
mod workload;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::{SignedDuration, Timestamp};

pub use dependencies::{Dependency, Target};
pub use workload::{Instance, Workload};

use crate::evidence::object::{Event, Labels, Pod, Service, Typed, View, has_labels};
use crate::evidence::{Change, Facts, Kind, LogStream, Object, ObjectRef, Scope, Series, Signal, Span};

pub struct World<'a> {
    pub facts: &'a Facts,
    pub scope: &'a Scope,
    pub now: Timestamp,
    workloads: BTreeMap<ObjectRef, Workload<'a>>,
    /// Newest first.
    events: HashMap<ObjectRef, Vec<View<'a, Event>>>,
    children: HashMap<ObjectRef, Vec<&'a Object>>,
    /// For each Service, the workloads whose pods it selects.
    backends: HashMap<ObjectRef, Vec<ObjectRef>>,
    /// For each workload, the Services that select its pods.
    services: HashMap<ObjectRef, Vec<View<'a, Service>>>,
    /// For each Service, host, ConfigMap, Secret and claim, the workloads that are set up to call or use it.
    users: HashMap<ObjectRef, Vec<ObjectRef>>,
    /// Services and pods.
    by_ip: HashMap<&'a str, &'a ObjectRef>,
    /// Newest first.
    changes: BTreeMap<ObjectRef, Vec<Change>>,
}

impl<'a> World<'a> {
    pub fn new(facts: &'a Facts, scope: &'a Scope) -> Self {
        let mut world = Self {
            facts,
            scope,
            now: scope.window.end,
            workloads: BTreeMap::new(),
            events: HashMap::new(),
            children: HashMap::new(),
            backends: HashMap::new(),
            services: HashMap::new(),
            users: HashMap::new(),
            by_ip: HashMap::new(),
            changes: BTreeMap::new(),
        };
        world.index_objects();
        world.gather_workloads();
        world.link_services();
        world.link_dependencies();
        world.changes = history::changes(&world);
        world
    }

    fn index_objects(&mut self) {
        for object in self.facts.objects.values() {
            if let Some(event) = object.view::<Event>() {
                self.events.entry(event.about()).or_default().push(event);
            } else if let Some(owner) = object.owner() {
                self.children.entry(owner).or_default().push(object);
            }
            let pod = Pod::of(object).filter(|pod| !pod.spec.host_network && !pod.is_finished());
            let service_ip = Service::of(object).map(|service| service.spec.cluster_ip.as_str());
            if let Some(ip) = service_ip.or(pod.and_then(|pod| pod.status.pod_ip.as_deref())) {
                self.by_ip.insert(ip, &object.id);
            }
        }
        self.events.values_mut().for_each(|events| events.sort_by_key(|event| std::cmp::Reverse(event.last_seen())));
    }

    fn gather_workloads(&mut self) {
        let facts = self.facts;
        let mut workloads = BTreeMap::new();
        let mut workload = |member: &ObjectRef, add: &mut dyn FnMut(&mut Workload<'a>)| {
            let id = self.top_owner(member);
            add(workloads.entry(id.clone()).or_insert_with(|| Workload::new(self.get(&id), id)));
        };
        for object in facts.objects.values() {
            if let Some(pod) = object.view::<Pod>() {
                workload(&object.id, &mut |workload| workload.pods.push(pod));
            } else if Kind::WORKLOADS.contains(&object.id.kind) {
                workload(&object.id, &mut |_| ());
            }
        }
        for digest in facts.logs.values() {
            if let LogStream::Container { namespace, pod, .. } = &digest.stream {
                workload(&self.id(Kind::Pod, Some(namespace), pod), &mut |workload| workload.logs.push(digest));
            }
        }
        for series in facts.metrics.iter().filter(|series| series.signal.is_some()) {
            if let Some(id) = self.measured(series)
                && let Some(workload) = workloads.get_mut(&id)
            {
                workload.series.push(series);
            }
        }
        workloads.values_mut().for_each(|workload| workload.settle(self));
        self.workloads = workloads;
    }

    fn link_services(&mut self) {
        let mut by_label: HashMap<_, Vec<(&ObjectRef, &Labels)>> = HashMap::new();
        for workload in self.workloads.values() {
            let pods = workload.pods.iter().filter(|pod| pod.is_live()).map(|pod| &*pod.meta().labels);
            let variants: BTreeSet<&Labels> = workload.labels().into_iter().chain(pods).collect();
            for (labels, label) in
                variants.into_iter().flat_map(|labels| labels.iter().map(move |label| (labels, label)))
            {
                by_label.entry((workload.id.namespace.as_ref(), label)).or_default().push((&workload.id, labels));
            }
        }
        for service in self.all::<Service>(Kind::Service) {
            let selector = &service.body.spec.selector;
            let holders =
                |label| by_label.get(&(service.id().namespace.as_ref(), label)).map_or(&[][..], Vec::as_slice);
            let fewest = selector.iter().map(holders).min_by_key(|holders| holders.len()).unwrap_or_default();
            let mut backends: Vec<_> =
                fewest.iter().filter(|(_, labels)| has_labels(labels, selector)).map(|(id, _)| (*id).clone()).collect();
            backends.dedup();
            backends.iter().for_each(|backend| self.services.entry(backend.clone()).or_default().push(service));
            self.backends.insert(service.id().clone(), backends);
        }
    }

    fn link_dependencies(&mut self) {
        let all: Vec<_> = self.workloads().map(|workload| dependencies::of(self, workload)).collect();
        for (workload, dependencies) in self.workloads.values_mut().zip(all) {
            let called = dependencies.iter().filter_map(|dependency| dependency.target.id().cloned());
            let used = workload
                .spec()
                .into_iter()
                .flat_map(|spec| spec.uses())
                .map(|(kind, name)| workload.id.sibling(kind, name));
            for object in called.chain(used).collect::<BTreeSet<_>>() {
                self.users.entry(object).or_default().push(workload.id.clone());
            }
            workload.dependencies = dependencies;
        }
    }

    /// The workload that a series is about.
    fn measured(&self, series: &Series) -> Option<ObjectRef> {
        let namespace = series.label("namespace");
        if let Some(pod) = series.label("pod") {
            return Some(self.top_owner(&self.id(Kind::Pod, namespace, pod)));
        }
        let name = series.label("service")?;
        let mut namesakes = Kind::WORKLOADS.into_iter().map(|kind| self.id(kind, namespace, name));
        namesakes.find(|id| self.get(id).is_some()).or_else(|| {
            let service = self.get(&self.id(Kind::Service, namespace, name))?.view::<Service>()?;
            let mut pods = self.within::<Pod>(Kind::Pod, namespace).filter(|_| !service.spec.selector.is_empty());
            pods.find(|pod| has_labels(&pod.meta().labels, &service.spec.selector)).map(|pod| self.top_owner(pod.id()))
        })
    }

    /// The workload that a pod, ReplicaSet or Job belongs to. Anything else is its own.
    pub fn top_owner(&self, id: &ObjectRef) -> ObjectRef {
        // Each step goes up one kind, so a snapshot with an ownership cycle cannot trap us.
        let mut top = id.clone();
        for kinds in [&[Kind::Pod][..], &[Kind::ReplicaSet, Kind::Job]] {
            if kinds.contains(&top.kind) {
                let stated = self.get(&top).filter(|object| !object.is_inferred() || object.owner().is_some());
                let owner = stated.map_or_else(|| self.owner_by_name(&top), Object::owner);
                top = owner.filter(|owner| owner.kind != Kind::Node).unwrap_or(top);
            }
        }
        top
    }

    /// Logs, events and metrics outlive their pod. Controllers name what they create after themselves.
    fn owner_by_name(&self, id: &ObjectRef) -> Option<ObjectRef> {
        let (stem, suffix) = id.name.rsplit_once('-')?;
        let kinds: &[Kind] = match id.kind {
            Kind::Pod => &[Kind::ReplicaSet, Kind::StatefulSet, Kind::DaemonSet, Kind::Job],
            Kind::Job => &[Kind::CronJob],
            _ => return Some(id.sibling(Kind::Deployment, stem)),
        };
        let known = kinds.iter().map(|kind| id.sibling(kind.clone(), stem)).find(|owner| self.get(owner).is_some());
        let numeric = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
        let guess = match (&id.kind, stem.rsplit_once('-').map(|(_, middle)| middle)) {
            (Kind::Job, _) => (suffix.len() >= 8 && numeric(suffix)).then_some(Kind::CronJob),
            (_, Some(middle)) if middle.len() == 8 && numeric(middle) => Some(Kind::Job),
            (_, Some(middle))
                if (6..=10).contains(&middle.len())
                    && suffix.len() == 5
                    && !middle.contains(['a', 'e', 'i', 'o', 'u']) =>
            {
                Some(Kind::ReplicaSet)
            }
            _ => (suffix.len() < 5 && numeric(suffix)).then_some(Kind::StatefulSet),
        };
        known.or(guess.map(|kind| id.sibling(kind, stem)))
    }

    pub fn id(&self, kind: Kind, namespace: Option<&str>, name: &str) -> ObjectRef {
        ObjectRef::new(&self.scope.cluster, kind, namespace, name)
    }

    pub fn get(&self, id: &ObjectRef) -> Option<&'a Object> {
        self.facts.objects.get(id).map(|object| &**object)
    }

    pub fn view<T: Typed>(&self, id: &ObjectRef) -> Option<View<'a, T>> {
        self.get(id)?.view()
    }

    /// Its kind was listed in full, and it was not there.
    pub fn is_missing(&self, id: &ObjectRef) -> bool {
        self.get(id).is_none() && self.facts.listed(&id.kind, id.namespace.as_deref())
    }

    pub fn objects(&self, kind: Kind, namespace: Option<&str>) -> impl Iterator<Item = &'a Object> + use<'a> {
        let first = self.id(kind, namespace, "");
        let objects = self.facts.objects.range(first.clone()..).map(|(_, object)| &**object);
        objects.take_while(move |object| {
            object.id.kind == first.kind && (first.namespace.is_none() || object.id.namespace == first.namespace)
        })
    }

    pub fn all<T: Typed + 'a>(&self, kind: Kind) -> impl Iterator<Item = View<'a, T>> + use<'a, T> {
        self.within(kind, None)
    }

    pub fn within<T: Typed + 'a>(
        &self,
        kind: Kind,
        namespace: Option<&str>,
    ) -> impl Iterator<Item = View<'a, T>> + use<'a, T> {
        self.objects(kind, namespace).filter_map(Object::view)
    }

    pub fn node_of(&self, pod: &Pod) -> Option<&'a Object> {
        self.get(&self.id(Kind::Node, None, pod.spec.node_name.as_ref()?))
    }

    pub fn children(&self, id: &ObjectRef) -> &[&'a Object] {
        self.children.get(id).map_or(&[], Vec::as_slice)
    }

    /// Newest first. Those about an earlier object of the same name are left out.
    pub fn events(&self, about: &ObjectRef) -> impl Iterator<Item = View<'a, Event>> + use<'a, '_> {
        let uid = self.get(about).map_or("", |object| object.meta.uid.as_str());
        self.events.get(about).into_iter().flatten().copied().filter(move |event| {
            // The kubelet gives a node's name as its uid.
            let theirs = &event.involved_object.uid;
            uid.is_empty() || theirs.is_empty() || theirs == uid || event.about().kind == Kind::Node
        })
    }

    /// The newest event with one of these reasons.
    pub fn event(&self, about: &ObjectRef, reasons: &[&str]) -> Option<View<'a, Event>> {
        self.events(about).find(|event| reasons.contains(&event.reason.as_str()))
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Workload<'a>> {
        self.workloads.values()
    }

    pub fn workloads_in(&self, namespace: Option<&str>) -> impl Iterator<Item = &Workload<'a>> + use<'a, '_> {
        let kinds = Kind::WORKLOADS.into_iter().chain([Kind::Pod, Kind::ReplicaSet]);
        let firsts: Vec<_> = kinds.map(|kind| self.id(kind, namespace, "")).collect();
        let built_in = firsts.into_iter().flat_map(|first| {
            let same =
                move |id: &ObjectRef, first: &ObjectRef| id.kind == first.kind && id.namespace == first.namespace;
            self.workloads.range(first.clone()..).take_while(move |(id, _)| same(id, &first))
        });
        let first_custom = self.id(Kind::Other("".into()), None, "");
        let namespace = namespace.map(str::to_owned);
        let custom = self.workloads.range(first_custom..).filter(move |(id, _)| id.namespace == namespace);
        built_in.chain(custom).map(|(_, workload)| workload)
    }

    pub fn workload(&self, id: &ObjectRef) -> Option<&Workload<'a>> {
        self.workloads.get(id)
    }

    pub fn backends(&self, service: &ObjectRef) -> impl Iterator<Item = &Workload<'a>> + use<'a, '_> {
        self.backends.get(service).into_iter().flatten().filter_map(|id| self.workload(id))
    }

    /// The Services that select a workload's pods.
    pub fn services_of(&self, workload: &ObjectRef) -> &[View<'a, Service>] {
        self.services.get(workload).map_or(&[], Vec::as_slice)
    }

    pub fn users(&self, object: &ObjectRef) -> &[ObjectRef] {
        self.users.get(object).map_or(&[], Vec::as_slice)
    }

    /// Neither asked about, nor made or changed lately. What is odd about such an object has been lived with.
    pub fn is_old(&self, id: &ObjectRef) -> bool {
        self.changes(id).is_empty()
            && !self.scope.subjects.contains(id)
            && self.get(id).is_some_and(|object| object.meta.creation_timestamp.is_some())
    }

    pub fn changes(&self, object: &ObjectRef) -> &[Change] {
        self.changes.get(object).map_or(&[], Vec::as_slice)
    }

    pub fn all_changes(&self) -> impl Iterator<Item = &Change> {
        self.changes.values().flatten()
    }

    /// A node's series of one signal, within the window.
    pub fn node_series(&self, signal: Signal) -> impl Iterator<Item = (ObjectRef, &'a Series)> + use<'a, '_> {
        let series = self
            .facts
            .metrics
            .iter()
            .filter(move |series| series.signal == Some(signal) && series.span == Span::Window);
        series.filter_map(|series| Some((self.id(Kind::Node, None, series.label("node")?), series)))
    }

    /// How long ago that was, in seconds. An unknown time counts as long ago.
    pub fn age(&self, at: Option<Timestamp>) -> i64 {
        at.map_or(i64::MAX, |at| self.now.duration_since(at).as_secs())
    }

    pub fn in_window(&self, at: Option<Timestamp>) -> bool {
        at.is_some_and(|at| at >= self.scope.window.start)
    }

    pub fn ago(&self, at: Timestamp) -> SignedDuration {
        self.now.duration_since(at)
    }

    /// Cluster-wide objects are in scope only when the whole cluster is, or when they were named.
    pub fn in_scope(&self, id: &ObjectRef) -> bool {
        match &id.namespace {
            Some(namespace) => self.scope.covers(namespace),
            None => self.scope.namespaces.is_empty() || self.scope.subjects.contains(id),
        }
    }
}
