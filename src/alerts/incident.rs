//! The alerts that share a thread. Only their channel's triage writes these records.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::notice::Notice;
use crate::evidence::Trigger;
use crate::investigation::Suspect;
use crate::limits;
use crate::slack::{Task, Ts};
use crate::store::Record;

#[derive(Serialize, Deserialize)]
pub struct Incident {
    pub id: String,
    pub channel: String,
    /// The alert that was investigated.
    pub lead: Trigger,
    pub suspect: Option<Suspect>,
    pub members: Vec<Member>,
    /// `None` until it has a place in Slack.
    pub root: Option<Root>,
    pub opened_at: Timestamp,
    /// When an alert last joined or resolved.
    pub changed_at: Timestamp,
    /// The same, repeats included.
    pub heard_at: Timestamp,
    /// How often it fired again after all its alerts had resolved.
    pub relapses: u32,
    /// Counts changes, and so names the jobs that each leads to.
    pub revision: u32,
    /// Saved with the change that calls for them, so that a crash loses neither.
    pub outbox: Vec<Errand>,
}

impl Record for Incident {
    const COLLECTION: &str = "alert-incidents";
    const FORMAT: u32 = 1;
}

#[derive(Serialize, Deserialize)]
pub struct Member {
    pub fingerprint: String,
    pub episode: Option<Timestamp>,
    pub name: String,
    pub is_firing: bool,
    pub resolved_at: Option<Timestamp>,
    pub is_from_chat: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Root {
    pub ts: Ts,
    pub is_ours: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Errand {
    pub id: String,
    /// Another thread than the incident's.
    pub under: Option<Ts>,
    pub task: Task,
}

/// Leads from a fingerprint, a cause or a place to its latest incident.
#[derive(Serialize, Deserialize)]
pub struct Pointer {
    pub incident: String,
}

impl Record for Pointer {
    const COLLECTION: &str = "alert-pointers";
    const FORMAT: u32 = 1;
}

impl Incident {
    pub fn new(notice: &Notice) -> Self {
        Self {
            id: super::notice::key(&(&notice.channel, &notice.fingerprint, notice.received_at)),
            channel: notice.channel.clone(),
            lead: notice.alert.clone(),
            suspect: None,
            members: Vec::new(),
            root: notice.message.clone().map(|ts| Root { ts, is_ours: false }),
            opened_at: notice.received_at,
            changed_at: notice.received_at,
            heard_at: notice.received_at,
            relapses: 0,
            revision: 0,
            outbox: Vec::new(),
        }
    }

    pub fn is_firing(&self) -> bool {
        self.members.iter().any(|member| member.is_firing)
    }

    /// Not every sender reports resolutions, so silence ends an incident too.
    pub fn is_open_to(&self, notice: &Notice) -> bool {
        match (self.is_firing(), notice.cron_job()) {
            (_, Some(_)) => notice.received_at.duration_since(self.heard_at) < limits::CRON_ALERT_SILENCE,
            (true, None) => notice.received_at.duration_since(self.heard_at) < limits::ALERT_SILENCE,
            (false, None) => notice.received_at.duration_since(self.changed_at) < limits::ALERT_FLAP_WINDOW,
        }
    }

    /// Whether a firing notice is of an episode that it has, or of an earlier one.
    pub fn knows(&self, notice: &Notice) -> bool {
        let mut same = self.members.iter().filter(|member| member.fingerprint == notice.fingerprint);
        same.any(|member| match notice.episode {
            // A sender can fire an episode again after resolving it, but a late retry looks the same at first.
            Some(_) if notice.episode == member.episode => {
                member.resolved_at.is_none_or(|at| notice.received_at.duration_since(at) < limits::ALERT_RETRY_GRACE)
            }
            Some(_) => notice.episode < member.episode,
            None => member.is_firing && self.is_open_to(notice),
        })
    }

    pub fn add(&mut self, notice: &Notice) {
        let (name, is_from_chat) = (notice.alert.name.to_string(), notice.message.is_some());
        // An alert that comes both ways is followed by its webhook, which says more exactly when it resolves.
        let is_copy = |member: &Member| member.is_from_chat && !is_from_chat && member.name == name;
        self.members.retain(|member| member.fingerprint != notice.fingerprint && !is_copy(member));
        if self.members.len() >= limits::INCIDENT_ALERTS {
            self.members.remove(self.members.iter().position(|member| !member.is_firing).unwrap_or_default());
        }
        let fingerprint = notice.fingerprint.clone();
        self.members.push(Member {
            fingerprint,
            episode: notice.episode,
            name,
            is_firing: true,
            resolved_at: None,
            is_from_chat,
        });
        self.change(notice);
    }

    pub fn has_by_webhook(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.is_firing && !member.is_from_chat && member.name == name)
    }

    /// False if that changes nothing.
    pub fn resolve(&mut self, notice: &Notice) -> bool {
        let is_ended = |member: &&mut Member| {
            let is_stale = notice.episode.is_some() && notice.episode < member.episode;
            member.is_firing && member.fingerprint == notice.fingerprint && !is_stale
        };
        let Some(member) = self.members.iter_mut().find(is_ended) else { return false };
        member.is_firing = false;
        member.resolved_at = Some(notice.received_at);
        self.change(notice);
        true
    }

    pub fn send(&mut self, under: Option<Ts>, task: Task) {
        let id = format!("alert:{}:{}:{}", self.id, self.revision, self.outbox.len());
        self.outbox.push(Errand { id, under, task });
    }

    fn change(&mut self, notice: &Notice) {
        (self.changed_at, self.heard_at) = (notice.received_at, notice.received_at);
        self.revision += 1;
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;

    fn notice(episode: i64, hours: i64) -> Notice {
        let at = |hours| Timestamp::UNIX_EPOCH + SignedDuration::from_hours(hours);
        let (channel, fingerprint, alert) = Default::default();
        Notice { channel, alert, fingerprint, episode: Some(at(episode)), message: None, received_at: at(hours) }
    }

    #[test]
    fn an_episode_is_known_however_long_it_fires_and_a_later_one_joins_only_while_the_thread_is_fresh() {
        let mut incident = Incident::new(&notice(1, 1));
        incident.add(&notice(1, 1));
        assert!(incident.knows(&notice(1, 500)) && !incident.knows(&notice(2, 2)));
        assert!(incident.is_open_to(&notice(4, 4)) && !incident.is_open_to(&notice(9, 9)));
        assert!(!incident.resolve(&notice(0, 2)) && incident.resolve(&notice(1, 2)));
        assert!(incident.is_open_to(&notice(2, 2)) && !incident.is_open_to(&notice(4, 4)));
        assert!(incident.knows(&notice(1, 2)) && !incident.knows(&notice(1, 3)), "it may fire again after a grace");
    }
}
