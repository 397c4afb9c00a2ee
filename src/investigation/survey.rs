//! A quick look at an alert's cause, with no model and no session, to tell which alerts belong together.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::gather::Gathering;
use super::{Investigator, Question, scope};
use crate::diagnosis::{Confidence, Verdict, diagnose};
use crate::evidence::{Cluster, Facts, Name, ObjectRef, Scope, Trigger};
use crate::limits;

#[derive(Default)]
pub struct Survey {
    pub subjects: Vec<ObjectRef>,
    /// Only a fault that is tied to the alert's subjects.
    pub suspect: Option<Suspect>,
    /// The cluster that was read, if the alert calls its own by another name.
    pub other_cluster: Option<Cluster>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Suspect {
    pub object: ObjectRef,
    pub summary: String,
    pub confidence: Confidence,
}

/// Keeps what it read for a few seconds, so that the alerts of a storm share a sweep.
pub struct Surveyor {
    investigator: Arc<Investigator>,
    recent: Arc<Mutex<Vec<Swept>>>,
}

struct Swept {
    /// The thread that asked, and the cluster and namespace in the alert's labels.
    place: (String, Option<String>, Option<Name>),
    at: Timestamp,
    scope: Scope,
    facts: Facts,
}

impl Surveyor {
    pub fn new(investigator: Arc<Investigator>) -> Self {
        Self { investigator, recent: Arc::default() }
    }

    /// Finds nothing if the cluster is too slow, since other alerts are waiting.
    pub async fn survey(&self, question: &Question) -> Survey {
        let Some(alert) = &question.alert else { return Survey::default() };
        tokio::time::timeout(limits::SURVEY_TIMEOUT, Box::pin(self.look(question, alert))).await.unwrap_or_default()
    }

    async fn look(&self, question: &Question, alert: &Trigger) -> Survey {
        let Investigator { sources, redactor, .. } = &*self.investigator;
        let place = (question.thread.clone(), alert.cluster().map(String::from), alert.namespace());
        let earlier = {
            let mut recent = lock(&self.recent);
            let index = recent.iter().position(|swept| swept.place == place);
            // A sweep from before the alert began may not show its cause.
            index.map(|index| recent.remove(index)).filter(|swept| alert.started_at <= Some(swept.at))
        };
        let (at, scope, facts) = match earlier {
            Some(Swept { at, scope, facts, .. }) if place.2.is_some() => {
                (at, scope::for_neighbour(alert, scope, &facts), facts)
            }
            earlier => {
                let (now, scope) = (Timestamp::now(), scope::resolve(question, None, sources, redactor).await);
                let same =
                    |swept: &Swept| swept.scope.cluster == scope.cluster && swept.scope.namespaces == scope.namespaces;
                let (at, facts) = earlier.filter(same).map_or((now, Facts::default()), |swept| (swept.at, swept.facts));
                (at, scope, facts)
            }
        };
        let context = question.read_context(&scope, redactor);
        let mut facts = Gathering::resume(sources, &scope, &context, Vec::new(), facts).await.facts;
        let diagnosis = diagnose(&facts, &scope);
        let is_explained = matches!(diagnosis.verdict, Verdict::Incident | Verdict::AtRisk) && !diagnosis.is_unlinked;
        let suspect = diagnosis.causes.into_iter().next().filter(|_| is_explained);
        let survey = Survey {
            subjects: scope.subjects.clone(),
            suspect: suspect.map(|top| Suspect {
                object: top.object,
                summary: top.summary,
                confidence: top.confidence,
            }),
            other_cluster: Some(scope.cluster.clone()).filter(|read| scope::is_elsewhere(alert, read)),
        };
        facts.alerts.retain(|each| each.name != alert.name || each.labels != alert.labels);
        self.keep(Swept { place, at, scope, facts });
        survey
    }

    fn keep(&self, swept: Swept) {
        let (at, recent) = (swept.at, self.recent.clone());
        let Some(left) = limits::SWEEP_REUSE.checked_sub(Timestamp::now().duration_since(at).unsigned_abs()) else {
            return;
        };
        let mut kept = lock(&self.recent);
        kept.insert(0, swept);
        kept.truncate(limits::SWEEPS_KEPT);
        tokio::spawn(async move {
            tokio::time::sleep(left).await;
            lock(&recent).retain(|swept| swept.at > at);
        });
    }
}

fn lock(recent: &Mutex<Vec<Swept>>) -> MutexGuard<'_, Vec<Swept>> {
    recent.lock().unwrap_or_else(PoisonError::into_inner)
}
