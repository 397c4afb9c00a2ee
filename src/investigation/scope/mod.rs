//! Works out what a question is about, by matching it against names that exist.

mod alert;
mod cluster;
mod directory;
mod matching;
mod period;
#[cfg(test)]
mod tests;
mod vocabulary;
mod words;

use jiff::Timestamp;

pub use alert::{for_neighbour, is_elsewhere};

use super::{Question, Remark};
use crate::evidence::{Name, Redactor, Scope, Window};
use crate::limits;
use crate::sources::{ReadContext, Sources};
use directory::{Directory, Objects};
use matching::{Target, Weight};
use words::{Cue, Mention};

/// `earlier` is the scope of the thread's last question. The window always ends now.
pub async fn resolve(question: &Question, earlier: Option<&Scope>, sources: &Sources, redactor: &Redactor) -> Scope {
    let end = sources.now();
    let since = question.since.unwrap_or_else(|| period::asked_for(&question.text));
    let start = end.checked_sub(since).unwrap_or(Timestamp::UNIX_EPOCH);
    let start = question.alert.as_ref().and_then(|alert| alert::window_start(alert, end)).unwrap_or(start);
    let clusters = sources.clusters();
    let first_permitted = || clusters.iter().find(|cluster| question.permitted.reaches(cluster)).cloned();
    let cluster = cluster::pick(question, earlier, &clusters).or_else(first_permitted);
    let cluster = cluster.unwrap_or_else(|| sources.default_cluster());
    let mut mentions = words::mentions(&question.text);
    mentions.retain(|mention| clusters.len() == 1 || !cluster::names(mention, &cluster));
    let context = ReadContext::new(cluster, question.permitted.clone(), Window { start, end }, redactor);
    let directory = Directory::new(sources, &context);
    let target = async {
        if let Some(alert) = &question.alert
            && let Some(target) = alert::target(alert, &context.cluster, &directory).await
        {
            return target;
        }
        target(question, mentions, earlier, &directory).await
    };
    let (Target { namespaces, mut subjects }, _) = tokio::join!(target, directory.namespaces());
    // "And in staging?" asks about the same workloads there.
    subjects.iter_mut().for_each(|subject| subject.cluster = context.cluster.clone());
    let unknown = directory.unknown(&namespaces).await;
    Scope {
        cluster: context.cluster.clone(),
        namespaces,
        subjects,
        unknown,
        window: context.window,
        alert: question.alert.clone(),
    }
}

async fn target(
    question: &Question,
    mentions: Vec<Mention>,
    earlier: Option<&Scope>,
    directory: &Directory<'_>,
) -> Target {
    if !question.namespaces.is_empty() {
        return inside(question.namespaces.clone(), &mentions, directory).await;
    }
    let known = directory.namespaces().await;
    let clear = matching::clear_namespaces(&mentions, known);
    if !clear.is_empty() {
        return inside(clear, &mentions, directory).await;
    }
    let context = match words::asks_about_everything(&question.text) {
        true => Target::default(),
        false => context(question, earlier, directory).await,
    };
    let target = match mentions.iter().any(|mention| mention.cue == Cue::In || words::could_be_a_name(&mention.name)) {
        true => anywhere(&mentions, context, directory).await,
        false => context,
    };
    // To credentials or an asker confined to a few namespaces, those are the whole cluster.
    let is_few = (1..=limits::SCOPE_NAMESPACES).contains(&known.names.len());
    // A list that is not the cluster's own was written by the operator, however long it is.
    let is_given = !known.is_complete && !known.names.is_empty();
    if target.namespaces.is_empty() && (is_few || is_given) && directory.everywhere().await.is_confined {
        return Target { namespaces: known.names.iter().cloned().collect(), ..target };
    }
    target
}

/// The namespaces are settled, so other names can only pick subjects in them.
async fn inside(namespaces: Vec<Name>, mentions: &[Mention], directory: &Directory<'_>) -> Target {
    let names = || mentions.iter().filter(|mention| mention.cue != Cue::Joined).map(|mention| &mention.name);
    let others = || names().filter(|name| words::could_be_a_name(name) && !namespaces.contains(name));
    if others().next().is_none() {
        return Target { namespaces, subjects: Vec::new() };
    }
    let objects = directory.within(&namespaces, others().any(|name| words::is_name_like(name))).await;
    let known = directory.namespaces().await;
    let pods = directory.pods_and_jobs(&matching::possible_pods(mentions, known, &objects), &namespaces).await;
    // In "namespace redis", the word is not also the Deployment of that name.
    let mut mentions = mentions.to_vec();
    mentions.retain(|mention| mention.cue < Cue::BesideNamespace || !namespaces.contains(&mention.name));
    Target { subjects: matching::subjects(&matching::hits(&mentions, known, &objects, &pods), &namespaces), namespaces }
}

/// No namespace was clearly named, so the question's other names must find one.
async fn anywhere(mentions: &[Mention], context: Target, directory: &Directory<'_>) -> Target {
    let (known, objects) = (directory.namespaces().await, directory.everywhere().await);
    let pods = directory.pods_and_jobs(&matching::possible_pods(mentions, known, objects), &[]).await;
    let hits = matching::hits(mentions, known, objects, &pods);

    let mut possible = matching::possible_namespaces(mentions, &hits);
    let is_typo = |name: &&&Name| !vocabulary::is_ordinary(name) && known.has_a_near_miss(name);
    if !known.is_complete {
        possible.truncate(limits::SCOPE_LOOKUPS);
        let inhabited = directory.inhabited(&possible).await;
        if !inhabited.is_empty() {
            return inside(inhabited, mentions, directory).await;
        }
    }
    if let Some(&typo) = possible.iter().find(is_typo) {
        return Target { namespaces: vec![typo.clone()], subjects: Vec::new() };
    }

    let has_context = context.namespaces.iter().any(|namespace| known.unknown(namespace).is_none());
    let least = if has_context { Weight::Pointed } else { Weight::Ordinary };
    matching::locate(&hits, least, &context.namespaces).unwrap_or_else(|| {
        let subjects = matching::subjects(&hits, &context.namespaces);
        if subjects.is_empty() { context } else { Target { subjects, ..context } }
    })
}

/// What the question is about if it names nothing: what the thread says, its last scope, or the channel's default.
async fn context(question: &Question, earlier: Option<&Scope>, directory: &Directory<'_>) -> Target {
    let fallback = match earlier {
        Some(earlier) => Target { namespaces: earlier.namespaces.clone(), subjects: earlier.subjects.clone() },
        None => Target { namespaces: question.default_namespaces.clone(), subjects: Vec::new() },
    };
    // The earlier scope has already weighed the remarks before it, and may have overruled them.
    let is_new = |remark: &&Remark| earlier.is_none_or(|earlier| remark.at > earlier.window.end);
    let remarks: Vec<_> = question.context.iter().rev().filter(is_new).map(mentions_outside_links).collect();
    let known = directory.namespaces().await;
    for mentions in &remarks {
        let clear = matching::clear_namespaces(mentions, known);
        if !clear.is_empty() {
            return inside(clear, mentions, directory).await;
        }
    }
    for mentions in &remarks {
        let hits = matching::hits(mentions, known, directory.everywhere().await, &Objects::default());
        if let Some(target) = matching::locate(&hits, Weight::Pointed, &fallback.namespaces) {
            return target;
        }
    }
    fallback
}

/// An alert's links name Prometheus and Grafana, which often run in the cluster too.
fn mentions_outside_links(remark: &Remark) -> Vec<Mention> {
    let words = remark.text.split_inclusive(char::is_whitespace).filter(|word| !word.contains("://"));
    words::mentions(&words.collect::<String>())
}
