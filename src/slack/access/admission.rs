//! The checks that need Slack or the store: the asker's groups, and how often they have asked.

use std::time::Duration;

use super::{Place, Refusal, rules};
use crate::evidence::{Cluster, Permitted};
use crate::slack::Workspace;
use crate::slack::api::{Person, SlackError, Thread};
use crate::slack::job::Sender;
use crate::slack::message::Ts;
use crate::store::{Store, StoreError};
use crate::telemetry::{METRICS, Throttle};

const HOUR: Duration = Duration::from_hours(1);

impl Workspace {
    /// Gives the access rules their clusters. Until then they grant nothing.
    pub fn serving(mut self, clusters: Vec<Cluster>) -> anyhow::Result<Self> {
        self.access.serve(clusters)?;
        Ok(self)
    }

    /// What may be shown in a channel when nobody has asked, as for an alert.
    pub fn permitted_in(&self, channel: &str) -> Option<Permitted> {
        let place = Place { channel, is_direct: false, is_shared: false };
        let rules = self.access.rules.iter().filter(|rule| rule.holds_at(&place) && rule.people.is_none());
        self.granted(&rules.collect::<Vec<_>>())
    }

    /// Every check of a question that intake has not made.
    pub(in crate::slack) async fn admit(
        &self,
        person: &Person,
        sender: &Sender,
        thread: &Thread,
        ts: &Ts,
        store: &Store,
    ) -> anyhow::Result<Result<Permitted, Refusal>> {
        if let Err(refusal) = self.access.admit_person(person, sender, &self.identity) {
            return Ok(Err(refusal));
        }
        let permitted = self.permitted(&thread.channel, &sender.user).await?;
        let Ok(permitted) = permitted else { return Ok(permitted) };
        let counted = self.count_question(&sender.user, &format!("{}:{ts}", thread.channel), store).await?;
        Ok(counted.map(|()| permitted))
    }

    /// What may be read for this person, with the answer going to this channel.
    pub(in crate::slack) async fn permitted(
        &self,
        channel: &str,
        user: &str,
    ) -> Result<Result<Permitted, Refusal>, SlackError> {
        let place = Place { channel, is_direct: channel.starts_with('D'), is_shared: false };
        let (mut theirs, mut unread) = (Vec::new(), None);
        for rule in self.access.rules.iter().filter(|rule| rule.holds_at(&place)) {
            let mut is_theirs = rule.people.as_ref().is_none_or(|people| people.contains(user));
            for group in rule.groups() {
                if is_theirs {
                    break;
                }
                match self.members(group).await {
                    Err(error @ SlackError::Refused { .. }) => {
                        tracing::warn!(group, "a user group grants nothing: {error}");
                        unread = Some(Refusal::UnreadGroup(error.to_string()));
                    }
                    members => is_theirs = members?.iter().any(|member| member == user),
                }
            }
            theirs.extend(is_theirs.then_some(rule));
        }
        Ok(self.granted(&theirs).ok_or(unread.unwrap_or(Refusal::NoRule)))
    }

    /// Counts a question against its asker's hour. Another attempt at the same one gets the same result.
    async fn count_question(
        &self,
        user: &str,
        question: &str,
        store: &Store,
    ) -> Result<Result<(), Refusal>, StoreError> {
        let (most, turn_of_question) = (self.access.questions_per_hour, format!("turn:{question}"));
        let mut turn = store.add(&turn_of_question, 0, HOUR).await?;
        if turn == 0 {
            turn = store.add(&format!("questions:{user}"), 1, HOUR).await?;
            store.add(&turn_of_question, turn, HOUR).await?;
        }
        if turn <= most.into() {
            return Ok(Ok(()));
        }
        METRICS.throttled(Throttle::UserLimit);
        Ok(Err(Refusal::TooMany(most)))
    }

    fn granted(&self, rules: &[&rules::Rule]) -> Option<Permitted> {
        if self.access.rules.is_empty() {
            Some(Permitted::Everything)
        } else {
            rules::granted(rules, &self.access.clusters)
        }
    }
}
