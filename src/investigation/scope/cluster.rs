//! Which of several clusters a question is about.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{self, Cue, Mention};
use crate::evidence::{Cluster, Scope};
use crate::investigation::Question;

/// `cluster="prod"`, `*cluster_name:* prod`, "cluster prod".
static LABEL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?i-u)cluster(?:[_ ]?name)?[\s=:"'`*]+([\w.@-]*\w)"#).ok());

/// The one that the question names, or else a label in the thread, the last question, or the channel.
pub fn pick(question: &Question, earlier: Option<&Scope>, clusters: &[Cluster]) -> Option<Cluster> {
    if let [only] = clusters {
        return Some(only.clone());
    }
    let called = |name: &str| clusters.iter().find(|cluster| is_called(cluster, name));
    let labelled = |text: &str| LABEL.as_ref()?.captures_iter(text).find_map(|label| called(label.get(1)?.as_str()));
    let mentioned = || {
        let mentions = words::mentions(&question.text);
        mentions.iter().find_map(|mention| clusters.iter().find(|cluster| names(mention, cluster)))
    };
    let mut remarks = question.context.iter().rev().filter(|each| earlier.is_none_or(|last| each.at > last.window.end));
    (question.alert.as_ref().and_then(|alert| called(alert.cluster()?)))
        .or_else(|| labelled(&question.text))
        .or_else(mentioned)
        .or_else(|| remarks.find_map(|remark| labelled(&remark.text)))
        .or_else(|| clusters.iter().find(|cluster| earlier.is_some_and(|earlier| earlier.cluster == **cluster)))
        .or_else(|| called(question.default_cluster.as_ref()?))
        .cloned()
}

/// In "namespace prod", the word is not the cluster of that name.
pub fn names(mention: &Mention, cluster: &Cluster) -> bool {
    mention.cue < Cue::BesideNamespace && mention.cue != Cue::Joined && is_called(cluster, &mention.name)
}

/// Alerts from Google Cloud know a cluster by its name in GKE, with which its context ends.
pub fn is_called(cluster: &Cluster, word: &str) -> bool {
    let in_gke = cluster.context().and_then(|context| context.strip_prefix("gke_")?.rsplit('_').next());
    [cluster.name(), cluster.context(), in_gke].into_iter().flatten().any(|name| name.eq_ignore_ascii_case(word))
}
