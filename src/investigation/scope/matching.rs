//! Weighs the names that a text mentions against each other. It reads nothing.

use std::collections::BTreeSet;

use super::directory::{Namespaces, Objects};
use super::vocabulary::{self, ENVIRONMENTS};
use super::words::{self, Cue, Mention};
use crate::evidence::{Kind, Name, ObjectRef};
use crate::limits;

/// People say "invoice" for `invoiceservice`.
const OMITTED_ENDINGS: [&str; 3] = ["service", "-service", "-svc"];

/// No namespaces means the whole cluster.
#[derive(Clone, Default)]
pub struct Target {
    pub namespaces: Vec<Name>,
    pub subjects: Vec<ObjectRef>,
}

/// A mention of something that exists.
pub struct Hit<'a> {
    mention: &'a Mention,
    weight: Weight,
    is_namespace: bool,
    objects: Vec<ObjectRef>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// May be just a word, so it decides only where nothing else does.
    Ordinary,
    /// An ordinary word that is used as a name: "in prod", "the api service".
    Pointed,
    Distinctive,
}

/// The namespaces that the wording leaves no doubt about. They need not exist.
pub fn clear_namespaces(mentions: &[Mention], known: &Namespaces) -> Vec<Name> {
    let exists = |mention: &Mention| known.names.contains(&mention.name);
    let tests: [&dyn Fn(&Mention) -> bool; 3] = [
        &|mention| mention.cue == Cue::Stated || (mention.cue >= Cue::BesideNamespace && exists(mention)),
        &|mention| mention.cue == Cue::Named,
        &|mention| mention.cue == Cue::In && exists(mention) && !vocabulary::is_ordinary(&mention.name),
    ];
    let passing = |test: &dyn Fn(&Mention) -> bool| distinct(mentions.iter().filter(|each| test(each)));
    tests.into_iter().map(passing).find(|names| !names.is_empty()).unwrap_or_default().into_iter().cloned().collect()
}

/// The words that stand where a namespace would, and are not known to be anything.
pub fn possible_namespaces<'a>(mentions: &'a [Mention], hits: &[Hit]) -> Vec<&'a Name> {
    let matched: BTreeSet<_> = hits.iter().map(|hit| &hit.mention.name).collect();
    let is_possible = |mention: &&Mention| mention.cue >= Cue::In && words::could_be_a_name(&mention.name);
    distinct(mentions.iter().filter(is_possible).filter(|mention| !matched.contains(&mention.name)))
}

/// The words that could be a pod's or a Job's name, longest first.
pub fn possible_pods<'a>(mentions: &'a [Mention], known: &Namespaces, objects: &Objects) -> Vec<&'a Name> {
    let is_possible = |Mention { name, cue }: &&Mention| {
        let looks_like_one = (name.len() >= 5 && name.contains('-')) || *cue == Cue::BesideKind;
        looks_like_one
            && *cue != Cue::Joined
            && words::could_be_a_name(name)
            && !known.names.contains(name)
            && objects.named(name).is_empty()
    };
    let mut names = distinct(mentions.iter().filter(is_possible));
    names.sort_by_key(|name| std::cmp::Reverse(name.len()));
    names.truncate(limits::SCOPE_LOOKUPS);
    names
}

pub fn hits<'a>(mentions: &'a [Mention], known: &Namespaces, objects: &Objects, pods: &Objects) -> Vec<Hit<'a>> {
    let hit = |mention: &'a Mention| {
        let name = &mention.name;
        let is_namespace = known.names.contains(name);
        let mut found = objects_called(name, objects, pods);
        let mut is_ordinary = vocabulary::is_ordinary(name);
        if found.is_empty() && !is_namespace {
            found =
                OMITTED_ENDINGS.iter().flat_map(|ending| objects.named(&format!("{name}{ending}"))).cloned().collect();
            is_ordinary = true;
        }
        let weight = match mention.cue {
            _ if !is_ordinary => Weight::Distinctive,
            Cue::In if is_namespace => Weight::Pointed,
            _ if vocabulary::is_filler(name) => return None,
            Cue::BesideKind if !found.is_empty() => Weight::Pointed,
            _ if ENVIRONMENTS.has(name) => Weight::Pointed,
            _ => Weight::Ordinary,
        };
        (is_namespace || !found.is_empty()).then_some(Hit { mention, weight, is_namespace, objects: found })
    };
    let mut hits: Vec<_> = mentions.iter().filter_map(hit).collect();
    // Saying a name twice adds nothing.
    hits.sort_by(|a, b| (&a.mention.name, b.weight).cmp(&(&b.mention.name, a.weight)));
    hits.dedup_by(|a, b| a.mention.name == b.mention.name);
    hits
}

/// A pod stands for its workload, where it has one.
fn objects_called(name: &str, objects: &Objects, pods: &Objects) -> Vec<ObjectRef> {
    match (objects.named(name), pods.named(name)) {
        ([], []) => objects.owning(name),
        ([], pods) => {
            let owners = objects.owning(name);
            let owner = |pod: &ObjectRef| owners.iter().find(|owner| owner.namespace == pod.namespace).cloned();
            pods.iter().map(|pod| owner(pod).filter(|_| pod.kind == Kind::Pod).unwrap_or_else(|| pod.clone())).collect()
        }
        (named, _) => named.to_vec(),
    }
}

/// Where the weightiest hits point, if they weigh at least `least`. The other hits, and then `context`, choose
/// between the namespaces that share a name.
pub fn locate(hits: &[Hit], least: Weight, context: &[Name]) -> Option<Target> {
    let top = hits.iter().map(|hit| hit.weight).max().filter(|top| *top >= least)?;
    let support = |namespace: &Name| {
        let named = hits.iter().filter(|hit| hit.is_namespace && hit.mention.name == *namespace).count();
        let held = hits.iter().filter(|hit| hit.objects.iter().any(|id| is_in(id, namespace))).count();
        (named + held, context.contains(namespace))
    };
    let mut namespaces = BTreeSet::new();
    for hit in hits.iter().filter(|hit| hit.weight == top) {
        let homes = hit.objects.iter().filter_map(|id| id.namespace.as_deref()?.parse().ok());
        let candidates: BTreeSet<Name> = homes.chain(hit.is_namespace.then(|| hit.mention.name.clone())).collect();
        let best = candidates.iter().map(support).max();
        namespaces.extend(candidates.into_iter().filter(|candidate| Some(support(candidate)) == best));
    }
    let namespaces: Vec<_> = namespaces.into_iter().collect();
    let subjects = subjects(hits, &namespaces);
    Some(Target {
        namespaces: if namespaces.len() > limits::SCOPE_NAMESPACES { Vec::new() } else { namespaces },
        subjects,
    })
}

/// The nodes that were named, and what was named inside the namespaces.
pub fn subjects(hits: &[Hit], namespaces: &[Name]) -> Vec<ObjectRef> {
    let is_inside = |id: &&ObjectRef| id.namespace.is_none() || namespaces.iter().any(|namespace| is_in(id, namespace));
    let subjects: BTreeSet<_> = hits.iter().flat_map(|hit| &hit.objects).filter(is_inside).cloned().collect();
    subjects.into_iter().collect()
}

fn is_in(id: &ObjectRef, namespace: &str) -> bool {
    id.namespace.as_deref() == Some(namespace)
}

fn distinct<'a>(mentions: impl Iterator<Item = &'a Mention>) -> Vec<&'a Name> {
    let mut seen = BTreeSet::new();
    mentions.map(|mention| &mention.name).filter(|name| seen.insert(*name)).collect()
}
