//! What may be read for whom.
//!
//! Everyone in a channel sees its answers, so belonging to a group never widens a channel that the rule does not name.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, ensure};
use serde::{Deserialize, Deserializer};

use super::{Ids, Place};
use crate::evidence::{Cluster, Name, Permitted};

/// One entry of `slack.access`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Without any, the rule is for its people's direct messages.
    #[serde(default)]
    channels: Vec<String>,
    /// Ids of users and user groups. Left out, the rule is for everyone in its channels, and for alerts there.
    #[serde(default, deserialize_with = "written")]
    people: Option<Vec<String>>,
    /// Left out, all of them.
    #[serde(default, deserialize_with = "written")]
    clusters: Option<Vec<String>>,
    /// Never implied, so that a forgotten line grants nothing.
    namespaces: Vec<String>,
}

/// A key whose items are all commented out is an empty list. Taken as left out, it would grant everything.
fn written<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    crate::file::section(deserializer).map(Some)
}

pub struct Rule {
    channels: Ids,
    pub(super) people: Option<Ids>,
    clusters: Option<Vec<String>>,
    /// `None` is all of them, and what belongs to none.
    namespaces: Option<BTreeSet<Name>>,
}

impl Rule {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let Settings { channels, people, clusters, namespaces } = settings;
        ensure!(!channels.is_empty() || people.is_some(), "it needs channels, people or both");
        for (key, list) in
            [("people", people.as_ref()), ("clusters", clusters.as_ref()), ("namespaces", Some(namespaces))]
        {
            ensure!(list.is_none_or(|list| !list.is_empty()), "{key} is empty: list some, or write [\"*\"] for all");
        }
        let is_all = |list: &[String]| list.iter().any(|each| each == "*");
        let name = |text: &String| text.parse().ok().with_context(|| format!("{text:?} is not a namespace's name"));
        Ok(Self {
            channels: Ids::new("channels", channels)?,
            people: people.as_ref().map(|people| Ids::new("people", people)).transpose()?,
            clusters: clusters.clone().filter(|clusters| !is_all(clusters)),
            namespaces: (!is_all(namespaces)).then(|| namespaces.iter().map(name).collect()).transpose()?,
        })
    }

    pub fn holds_at(&self, place: &Place) -> bool {
        if place.is_direct { self.channels.0.is_empty() } else { self.channels.contains(place.channel) }
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.people.iter().flat_map(|people| &people.0).map(String::as_str).filter(|id| id.starts_with('S'))
    }

    pub fn unknown_cluster(&self, known: &[Cluster]) -> Option<&String> {
        self.clusters.iter().flatten().find(|name| !known.contains(&Cluster::new(name)))
    }
}

/// The sum of the rules, or `None` if that is nothing.
pub fn granted(rules: &[&Rule], clusters: &[Cluster]) -> Option<Permitted> {
    let mut granted = BTreeMap::new();
    for rule in rules {
        let is_named = |cluster: &&Cluster| rule.clusters.as_ref().is_none_or(|all| all.contains(&cluster.to_string()));
        for cluster in clusters.iter().filter(is_named) {
            match (granted.entry(cluster.clone()).or_insert_with(|| Some(BTreeSet::new())), &rule.namespaces) {
                (Some(so_far), Some(more)) => so_far.extend(more.iter().cloned()),
                (so_far, _) => *so_far = None,
            }
        }
    }
    let is_everything = granted.len() == clusters.len() && granted.values().all(Option::is_none);
    (!granted.is_empty()).then_some(if is_everything { Permitted::Everything } else { Permitted::Only(granted) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rule(yaml: &str) -> anyhow::Result<Rule> {
        Rule::new(&serde_saphyr::from_str(yaml)?)
    }

    #[test]
    fn rules_add_up_for_each_cluster() {
        let clusters = ["prod", "staging"].map(Cluster::new);
        let [shop, staging, prod] =
            ["namespaces: [shop]", "clusters: [staging], namespaces: ['*']", "clusters: [prod], namespaces: ['*']"]
                .map(|grant| rule(&format!("{{channels: [C1], {grant}}}")).unwrap());
        let only_shop = Some(["shop".parse().unwrap()].into());
        let sum = Permitted::Only([(clusters[0].clone(), only_shop), (clusters[1].clone(), None)].into());
        assert_eq!(granted(&[&shop, &staging], &clusters), Some(sum.clone()));
        assert_eq!(granted(&[&staging, &shop], &clusters), Some(sum));
        assert_eq!(granted(&[&staging, &prod], &clusters), Some(Permitted::Everything));
        assert!(!granted(&[&staging], &clusters).unwrap().allows(&clusters[0], None));
        assert_eq!(granted(&[], &clusters), None);
    }

    #[test]
    fn a_rule_that_could_grant_more_than_was_meant_is_refused() {
        for (yaml, advice) in [
            ("{channels: [C1]}", "namespaces"),
            ("{namespaces: [shop]}", "needs channels, people or both"),
            ("{channels: [C1], people: [], namespaces: [shop]}", "people is empty"),
            ("{channels: [C1], people: null, namespaces: [shop]}", "people is empty"),
            ("{channels: [C1], clusters: null, namespaces: [shop]}", "clusters is empty"),
            ("{channels: [C1], namespaces: ['shop-*']}", "not a namespace's name"),
            ("{people: ['@oncall'], namespaces: [shop]}", "not names"),
        ] {
            let error = rule(yaml).err().unwrap().to_string();
            assert!(error.contains(advice), "{yaml}: {error}");
        }
    }
}
