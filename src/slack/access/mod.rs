//! Who may ask, where, and about what.

mod admission;
pub mod rules;

use std::collections::{HashMap, HashSet};

use anyhow::{Context, bail, ensure};

use super::Settings;
use super::api::{Identity, Person};
use super::job::Sender;
use crate::env::Env;
use crate::evidence::text::list;
use crate::evidence::{Cluster, Name};
use crate::investigation::Question;
use crate::limits;
use rules::Rule;

pub struct Access {
    channels: Ids,
    direct_messages: Ids,
    default_namespaces: HashMap<String, Vec<Name>>,
    default_cluster: HashMap<String, Name>,
    allow_guests: bool,
    allow_outside_users: bool,
    allow_shared_channels: bool,
    rules: Vec<Rule>,
    clusters: Vec<Cluster>,
    questions_per_hour: u32,
}

pub struct Place<'a> {
    pub channel: &'a str,
    pub is_direct: bool,
    pub is_shared: bool,
}

#[derive(Debug)]
pub enum Refusal {
    Channel(String),
    DirectMessage(String),
    SharedChannel,
    Guest,
    Outsider,
    NoRule,
    /// A button under an answer that was made with more than the person may read.
    WiderAnswer,
    /// Why Slack would not list a group that might have had a rule for the asker.
    UnreadGroup(String),
    TooMany(u32),
}

impl Access {
    pub fn new(settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        let channels = match env.get("INQUEST_CHANNELS") {
            Some(list) => Ids::new("INQUEST_CHANNELS", list.split([',', ' ', '\n']))?,
            None => Ids::new("slack.channels", &settings.channels)?,
        };
        Ids::new("slack.default_namespaces", settings.default_namespaces.keys())?;
        Ids::new("slack.default_cluster", settings.default_cluster.keys())?;
        let rule =
            |(rule, number)| Rule::new(rule).with_context(|| format!("cannot use rule {number} of slack.access"));
        Ok(Self {
            rules: settings.access.iter().zip(1..).map(rule).collect::<anyhow::Result<_>>()?,
            clusters: Vec::new(),
            questions_per_hour: settings.questions_per_hour.map_or(limits::QUESTIONS_PER_HOUR, Into::into),
            channels,
            direct_messages: Ids::new("slack.direct_messages", &settings.direct_messages)?,
            default_namespaces: settings.default_namespaces.clone(),
            default_cluster: settings.default_cluster.clone(),
            allow_guests: settings.allow_guests,
            allow_outside_users: settings.allow_outside_users,
            allow_shared_channels: settings.allow_shared_channels,
        })
    }

    pub fn is_closed(&self) -> bool {
        self.channels.0.is_empty() && self.direct_messages.0.is_empty()
    }

    pub fn serve(&mut self, clusters: Vec<Cluster>) -> anyhow::Result<()> {
        if let Some(name) = self.rules.iter().find_map(|rule| rule.unknown_cluster(&clusters)) {
            let known = list(clusters.iter().map(Cluster::to_string), clusters.len());
            bail!("slack.access names the cluster {name}, but the configured ones are: {known}");
        }
        self.clusters = clusters;
        Ok(())
    }

    pub fn names_groups(&self) -> bool {
        self.rules.iter().any(|rule| rule.groups().next().is_some())
    }

    /// The half of the rules that needs no call to Slack.
    pub fn admit_place(&self, place: &Place, user: &str) -> Result<(), Refusal> {
        if place.is_direct && !self.direct_messages.contains(user) {
            Err(Refusal::DirectMessage(user.into()))
        } else if !place.is_direct && !self.channels.contains(place.channel) {
            Err(Refusal::Channel(place.channel.into()))
        } else if place.is_shared && !self.allow_shared_channels {
            Err(Refusal::SharedChannel)
        } else {
            Ok(())
        }
    }

    /// Where Slack's replies name no workspace, the one that the event came for stands in.
    pub fn admit_person(&self, person: &Person, sender: &Sender, bot: &Identity) -> Result<(), Refusal> {
        let (sent_from, home) = (sender.team.as_deref(), sender.home.as_deref());
        let is_ours =
            |team: &str| [bot.team_id.as_deref().or(home), bot.enterprise_id.as_deref()].contains(&Some(team));
        let in_organisation = person.enterprise_user.as_ref().is_some_and(|user| is_ours(&user.enterprise_id));
        let in_workspace =
            person.team_id.as_deref().or(sent_from).or(home).is_some_and(is_ours) && sent_from.is_none_or(is_ours);
        if (person.is_stranger || !(in_organisation || in_workspace)) && !self.allow_outside_users {
            Err(Refusal::Outsider)
        } else if (person.is_restricted || person.is_ultra_restricted) && !self.allow_guests {
            Err(Refusal::Guest)
        } else {
            Ok(())
        }
    }

    /// Adds where the channel looks when a question names no place.
    pub fn with_defaults(&self, channel: &str, question: Question) -> Question {
        let namespaces = self.default_namespaces.get(channel).or(self.default_namespaces.get("*"));
        let cluster = self.default_cluster.get(channel).or(self.default_cluster.get("*"));
        Question {
            default_namespaces: namespaces.cloned().unwrap_or_default(),
            default_cluster: cluster.cloned(),
            ..question
        }
    }
}

/// Slack ids, among which `*` stands for all.
struct Ids(HashSet<String>);

impl Ids {
    fn new(setting: &str, ids: impl IntoIterator<Item: AsRef<str>>) -> anyhow::Result<Self> {
        let ids: HashSet<String> =
            ids.into_iter().map(|id| id.as_ref().trim().to_owned()).filter(|id| !id.is_empty()).collect();
        for id in &ids {
            ensure!(
                id == "*" || id.starts_with(|first: char| first.is_ascii_uppercase()),
                "{setting} holds {id:?}, but takes ids such as C0123456789 or U0123456789, not names. \
                 Slack shows a channel's id at the foot of its details, and a person's in their profile"
            );
        }
        Ok(Self(ids))
    }

    fn contains(&self, id: &str) -> bool {
        self.0.contains(id) || self.0.contains("*")
    }
}
