//! One hypothesis that a thread was given, and whether it was right.

use futures::future::{join_all, try_join_all};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::signs::Sign;
use crate::diagnosis::Verdict;
use crate::evidence::text::clip;
use crate::evidence::{Name, Permitted, Redacted, Redactor};
use crate::limits;
use crate::report::CitedCause;
use crate::store::{Record, Store, StoreError, short_id};

const JUDGED: &str = "judged";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    /// Also that of the answer's audit record.
    pub id: String,
    pub thread: String,
    pub permitted: Permitted,
    pub at: Timestamp,
    pub question: Redacted,
    pub namespaces: Vec<Name>,
    pub verdict: Verdict,
    pub cause: Option<CitedCause>,
    /// The model that had a part in the answer.
    pub model: Option<String>,
    pub(in crate::investigation) signs: Vec<Sign>,
    pub judgement: Option<Judgement>,
}

impl Record for Incident {
    const COLLECTION: &str = "incidents";
    const FORMAT: u32 = 1;
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub by: String,
    pub at: Timestamp,
    pub ruling: Ruling,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    Right,
    Wrong { real_cause: Option<Redacted> },
}

impl Ruling {
    pub fn wrong(real_cause: &str, redactor: &Redactor) -> Self {
        // Redacted before it is clipped, because half of a secret might not be recognised.
        let words = redactor.redact(&clip(&redactor.redact(real_cause.trim()), limits::REAL_CAUSE_CHARS));
        Self::Wrong { real_cause: Some(words).filter(|words| !words.is_empty()) }
    }
}

impl Incident {
    /// An answer that found nothing is no occurrence of anything, unless an alert fired.
    pub(in crate::investigation) async fn keep(&self, has_alert: bool, store: &Store) -> Result<(), StoreError> {
        store.save(&self.id, self).await?;
        let signs = self.signs.iter().filter(|_| has_alert || self.cause.is_some());
        try_join_all(signs.map(|sign| store.file_under::<Self>(&sign.key, &self.id))).await.map(drop)
    }

    /// The last word stands, except that a bare "wrong" keeps the real cause that somebody gave.
    pub async fn judge(&mut self, judgement: Judgement, store: &Store) -> Result<(), StoreError> {
        if judgement.ruling != (Ruling::Wrong { real_cause: None }) || self.real_cause().is_none() {
            self.judgement = Some(judgement);
        }
        store.save(&self.id, self).await?;
        // Judged incidents have their own lists, so that no number of later occurrences can push them out of sight.
        let keys = self.signs.iter().map(|sign| judged_key(&sign.key));
        let keys: Vec<_> = keys.chain([thread_key(&self.thread), JUDGED.into()]).collect();
        try_join_all(keys.iter().map(|key| store.file_under::<Self>(key, &self.id))).await.map(drop)
    }

    /// The most recently judged first.
    pub async fn judged(store: &Store, most: usize) -> Result<Vec<Self>, StoreError> {
        let mut incidents = Vec::new();
        for id in store.filed_under::<Self>(JUDGED, most).await? {
            incidents.extend(store.load(&id).await?);
        }
        Ok(incidents)
    }

    /// Those that the asker may see. One that cannot be read is left out, because no answer depends on it.
    pub(super) async fn under(key: &str, most: usize, permitted: &Permitted, store: &Store) -> Vec<Self> {
        let report = |error: &StoreError| tracing::warn!(%error, "could not look up past incidents");
        let ids = store.filed_under::<Self>(key, most).await.inspect_err(report).unwrap_or_default();
        let loaded = join_all(ids.iter().map(|id| store.load::<Self>(id))).await;
        let incidents = loaded.into_iter().filter_map(|incident| incident.inspect_err(report).ok().flatten());
        incidents.filter(|incident| permitted.includes(&incident.permitted)).collect()
    }

    pub fn is_confirmed(&self) -> bool {
        self.judgement.as_ref().is_some_and(|judgement| judgement.ruling == Ruling::Right)
    }

    pub fn is_rejected(&self) -> bool {
        self.judgement.is_some() && !self.is_confirmed()
    }

    pub fn real_cause(&self) -> Option<&Redacted> {
        match &self.judgement.as_ref()?.ruling {
            Ruling::Wrong { real_cause } => real_cause.as_ref(),
            Ruling::Right => None,
        }
    }
}

pub(super) fn judged_key(sign: &str) -> String {
    format!("{JUDGED}-{sign}")
}

pub(super) fn thread_key(thread: &str) -> String {
    judged_key(&short_id(&["thread", thread]))
}
