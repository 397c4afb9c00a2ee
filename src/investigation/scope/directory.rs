//! The names that exist, read only as far as a question needs them.

use std::collections::{BTreeSet, HashMap};

use futures::future::join_all;
use tokio::sync::OnceCell;

use crate::evidence::{Data, Kind, Name, ObjectRef, Outcome, Read, UnknownName};
use crate::sources::{ReadContext, Sources};

/// Pods and Jobs are too many to list for a name, and are looked up one by one.
pub const NAMED_KINDS: [Kind; 5] = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet, Kind::CronJob, Kind::Service];
const NEAREST: usize = 3;
const LEAST_LIKENESS: f64 = 0.7;

pub struct Directory<'a> {
    sources: &'a Sources,
    context: &'a ReadContext,
    namespaces: OnceCell<Namespaces>,
    everywhere: OnceCell<Objects>,
}

pub struct Namespaces {
    pub names: BTreeSet<Name>,
    /// Whether a name that is not here does not exist.
    pub is_complete: bool,
    /// They are those that a log store has heard from lately.
    pub is_inferred: bool,
}

#[derive(Default)]
pub struct Objects {
    by_name: HashMap<String, Vec<ObjectRef>>,
    /// Deployments can be read in some namespaces only.
    pub is_confined: bool,
}

impl<'a> Directory<'a> {
    pub fn new(sources: &'a Sources, context: &'a ReadContext) -> Self {
        Self { sources, context, namespaces: OnceCell::new(), everywhere: OnceCell::new() }
    }

    pub async fn namespaces(&self) -> &Namespaces {
        let list = async || {
            let (found, outcomes) = self.read(vec![Read::Names { kind: Kind::Namespace }]).await;
            let names = found.iter().filter_map(|id| id.name.parse().ok()).collect();
            let is_inferred = outcomes.iter().any(|(_, outcome)| outcome.is_inferred());
            Namespaces {
                names,
                is_inferred,
                is_complete: outcomes.iter().any(|(_, outcome)| *outcome == Outcome::Found),
            }
        };
        self.namespaces.get_or_init(list).await
    }

    pub async fn everywhere(&self) -> &Objects {
        let list = async || {
            let kinds = NAMED_KINDS.into_iter().chain([Kind::Node]);
            let (found, outcomes) = self.read(kinds.map(|kind| Read::Names { kind }).collect()).await;
            let is_confined = outcomes.iter().any(|(read, outcome)| {
                *read == Read::Names { kind: Kind::Deployment }
                    && matches!(outcome, Outcome::Partial(_))
                    && !outcome.is_inferred()
            });
            Objects { is_confined, ..Objects::of(found) }
        };
        self.everywhere.get_or_init(list).await
    }

    /// On a large cluster this is far less than the names of every namespace, and a Role allows it.
    pub async fn within(&self, namespaces: &[Name], with_nodes: bool) -> Objects {
        let lists =
            namespaces.iter().flat_map(|namespace| NAMED_KINDS.map(|kind| Read::list(kind, Some(namespace.clone()))));
        Objects::of(self.read(lists.chain(with_nodes.then_some(Read::Names { kind: Kind::Node })).collect()).await.0)
    }

    /// No namespaces means all of them.
    pub async fn pods_and_jobs(&self, names: &[&Name], namespaces: &[Name]) -> Objects {
        let places: Vec<_> =
            if namespaces.is_empty() { vec![None] } else { namespaces.iter().cloned().map(Some).collect() };
        let mut reads = Vec::new();
        for (name, namespace) in names.iter().flat_map(|&name| places.iter().map(move |place| (name, place))) {
            let read = |kind| Read::Objects { kind, namespace: namespace.clone(), name: Some(name.clone()) };
            reads.extend([Kind::Pod, Kind::Job].map(read));
        }
        Objects::of(self.read(reads).await.0)
    }

    /// For credentials that may not list namespaces: those of the candidates that turn out to have pods.
    pub async fn inhabited(&self, candidates: &[&Name]) -> Vec<Name> {
        let reads = candidates.iter().map(|&name| Read::list(Kind::Pod, Some(name.clone())));
        let pods = self.read(reads.collect()).await.0;
        let has_pods = |name: &&Name| pods.iter().any(|pod| pod.namespace.as_deref() == Some(&***name));
        candidates.iter().copied().filter(has_pods).cloned().collect()
    }

    /// The first of the namespaces that does not exist, or of which a log store holds nothing at all.
    pub async fn unknown(&self, namespaces: &[Name]) -> Option<UnknownName> {
        let known = self.namespaces().await;
        if !known.is_inferred {
            return namespaces.iter().find_map(|namespace| known.unknown(namespace));
        }
        for namespace in namespaces.iter().filter(|namespace| !known.names.contains(namespace)) {
            let namespace_of = || Some(namespace.clone());
            let lists = [Kind::Pod, Kind::Event, Kind::Deployment].map(|kind| Read::list(kind, namespace_of()));
            let logs = Read::NamespaceLogs { namespace: namespace.clone(), containing: None };
            let reads = lists.into_iter().chain([logs, Read::Changes { namespace: namespace_of() }]);
            let (found, outcomes) = self.read(reads.collect()).await;
            if found.is_empty()
                && outcomes.iter().all(|(_, outcome)| *outcome == Outcome::Empty || outcome.is_inferred())
            {
                return Some(known.nearest_to(namespace));
            }
        }
        None
    }

    async fn read(&self, reads: Vec<Read>) -> (Vec<ObjectRef>, Vec<(Read, Outcome)>) {
        let readings: Vec<_> = reads.iter().map(|read| self.sources.read(read, self.context)).collect();
        let (mut found, mut outcomes) = (Vec::new(), Vec::new());
        for reading in join_all(readings).await.into_iter().flatten() {
            match reading.data {
                Some(Data::Names(names)) => found.extend(names),
                Some(Data::Objects(objects)) => found.extend(objects.iter().map(|object| object.id.clone())),
                _ => {}
            }
            outcomes.push((reading.coverage.read, reading.coverage.outcome));
        }
        (found, outcomes)
    }
}

impl Namespaces {
    pub fn unknown(&self, name: &Name) -> Option<UnknownName> {
        (self.is_complete && !self.names.contains(name)).then(|| self.nearest_to(name))
    }

    fn nearest_to(&self, name: &Name) -> UnknownName {
        let likeness = |other: &Name| if other.contains(&**name) { 1.0 } else { strsim::jaro_winkler(name, other) };
        let mut alike: Vec<_> = self.names.iter().map(|other| (likeness(other), other)).collect();
        alike.retain(|(likeness, _)| *likeness >= LEAST_LIKENESS);
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        let nearest = alike.into_iter().take(NEAREST).map(|(_, name)| name.clone()).collect();
        UnknownName { name: name.clone(), nearest, is_only_unseen: !self.is_complete }
    }

    /// One slip in a short name, two in a long one. People rarely get the first letter wrong.
    pub fn has_a_near_miss(&self, word: &str) -> bool {
        let is_near = |name: &Name| {
            let slips = if name.len() >= 9 { 2 } else { 1 };
            name.len().max(word.len()) >= 4
                && name.bytes().next() == word.bytes().next()
                && (1..=slips).contains(&strsim::osa_distance(name, word))
        };
        (self.is_complete || self.is_inferred) && self.names.iter().any(is_near)
    }
}

impl Objects {
    pub fn of(found: Vec<ObjectRef>) -> Self {
        let mut objects = Self::default();
        found.into_iter().for_each(|id| objects.by_name.entry(id.name.clone()).or_default().push(id));
        objects
    }

    pub fn named(&self, name: &str) -> &[ObjectRef] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The workloads that would give a pod or Job this name, which also finds the owner of one that is gone.
    pub fn owning(&self, name: &str) -> Vec<ObjectRef> {
        // Kubernetes appends a number, or random letters and digits with no vowels.
        let is_generated = |part: &str| {
            part.bytes().all(|byte| byte.is_ascii_digit())
                || (part.len() >= 5 && !part.contains(['a', 'e', 'i', 'o', 'u']))
        };
        let stems = std::iter::successors(Some(name), |name| {
            name.rsplit_once('-').filter(|(_, part)| is_generated(part)).map(|(stem, _)| stem)
        });
        let workloads =
            |stem| self.named(stem).iter().filter(|id| Kind::WORKLOADS.contains(&id.kind)).cloned().collect();
        stems.skip(1).map(workloads).find(|owners: &Vec<_>| !owners.is_empty()).unwrap_or_default()
    }
}
