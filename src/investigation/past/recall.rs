//! Looks up the earlier incidents that bear on an answer.

use std::cmp::Reverse;
use std::collections::HashSet;

use futures::future::join_all;
use jiff::Timestamp;

use super::incident::{judged_key, thread_key};
use super::signs::{Likeness, Sign};
use super::{Incident, Past};
use crate::investigation::Question;
use crate::limits;

#[derive(Default)]
pub struct Recall {
    pub(super) seen: Option<Seen>,
    /// The closest incident from another thread on which somebody ruled.
    pub(super) lesson: Option<Lesson>,
    /// This thread's own judged hypotheses, the latest ruling first.
    pub(super) here: Vec<Incident>,
}

pub(super) struct Seen {
    pub likeness: Likeness,
    pub threads: usize,
    /// The look-up reached its limit, so there may be more.
    pub is_capped: bool,
    pub first_at: Timestamp,
    pub last_at: Timestamp,
    pub link: Option<String>,
}

pub(super) struct Lesson {
    pub likeness: Likeness,
    pub incident: Incident,
    pub link: Option<String>,
}

impl Past {
    pub async fn recall(&self, signs: &[Sign], question: &Question) -> Recall {
        let under =
            |key: String, most| async move { Incident::under(&key, most, &question.permitted, &self.store).await };
        let (here, judged) = tokio::join!(
            under(thread_key(&question.thread), limits::RULINGS_RECALLED),
            join_all(signs.iter().map(|sign| under(judged_key(&sign.key), limits::RULINGS_RECALLED)))
        );
        let lesson = signs.iter().zip(judged).find_map(|(sign, incidents)| {
            let others = incidents.into_iter().filter(|each| each.thread != question.thread);
            let incident = others.filter(|each| teaches(each, &sign.likeness)).max_by_key(|each| each.at)?;
            Some(Lesson { likeness: sign.likeness.clone(), link: (self.link)(&incident.thread), incident })
        });
        let mut seen = None;
        for sign in signs {
            seen = self.count(sign, under(sign.key.clone(), limits::INCIDENTS_RECALLED).await, &question.thread);
            if seen.is_some() {
                break;
            }
        }
        Recall { seen, lesson, here }
    }

    /// A thread counts once. An alert fired whatever was made of it, but a rejected hypothesis never happened.
    fn count(&self, sign: &Sign, mut incidents: Vec<Incident>, thread: &str) -> Option<Seen> {
        let is_capped = incidents.len() >= limits::INCIDENTS_RECALLED;
        let rejected = incidents.iter().filter(|each| each.is_rejected() && sign.likeness != Likeness::Alert);
        let rejected: HashSet<String> = rejected.map(|each| each.thread.clone()).collect();
        let mut counted = HashSet::from([thread.to_owned()]);
        incidents.sort_by_key(|each| Reverse(each.at));
        incidents.retain(|each| {
            (each.is_confirmed() || !rejected.contains(&each.thread)) && counted.insert(each.thread.clone())
        });
        let (last, first) = incidents.first().zip(incidents.last())?;
        Some(Seen {
            likeness: sign.likeness.clone(),
            threads: incidents.len(),
            is_capped,
            first_at: first.at,
            last_at: last.at,
            link: (self.link)(&last.thread),
        })
    }
}

/// That another hypothesis was wrong says nothing of this one.
fn teaches(incident: &Incident, likeness: &Likeness) -> bool {
    match incident.is_confirmed() {
        true => incident.cause.is_some(),
        false => incident.real_cause().is_some() || *likeness == Likeness::Fault,
    }
}
