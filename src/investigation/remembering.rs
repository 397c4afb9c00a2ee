//! Where a question meets the past: what is looked up before the answer, and what is kept after it.

use jiff::Timestamp;

use super::audit::Audit;
use super::inquiry::Inquiry;
use super::past::recording::Recording;
use super::past::{Incident, signs};
use super::reply::Case;
use crate::evidence::Ledger;
use crate::report::{Answer, CitedCause};

impl Inquiry<'_> {
    pub(super) async fn recall_by_code(&self, case: &mut Case<'_>, ledger: &Ledger) {
        // A scratch ledger, because evidence is numbered in the order that the message cites it.
        let top = case.diagnosis.causes.first().map(|cause| CitedCause::new(cause, &mut ledger.clone()));
        self.recall(case, top.as_ref()).await;
    }

    pub(super) async fn recall(&self, case: &mut Case<'_>, top: Option<&CitedCause>) {
        if let Some(past) = &self.investigator.past {
            case.recall = past.recall(&signs(top, &case.diagnosis, &case.facts, case.scope), self.question).await;
        }
    }

    /// Gives the incident's id, if the answer is one to keep.
    pub(super) async fn remember(&self, case: Case<'_>, answer: &Answer) -> anyhow::Result<Option<String>> {
        let (question, top) = (self.question, answer.causes.first());
        let is_kept = case.is_news(top) && case.scope.unknown.is_none();
        let Some(past) = self.investigator.past.as_ref().filter(|_| is_kept) else { return Ok(None) };
        let model = self.investigator.model.as_ref().filter(|_| answer.usage.model_requests > 0);
        let incident = Incident {
            id: Audit::id_of(&question.thread, &question.id),
            thread: question.thread.clone(),
            permitted: question.permitted.clone(),
            at: Timestamp::now(),
            question: question.text.clone(),
            namespaces: case.scope.namespaces.clone(),
            verdict: answer.verdict,
            cause: top.cloned(),
            model: model.map(|model| model.name().into()),
            signs: signs(top, &case.diagnosis, &case.facts, case.scope),
            judgement: None,
        };
        incident.keep(case.scope.alert.is_some(), &past.store).await?;

        let (facts, scope) = (case.facts, case.scope.clone());
        match tokio::task::spawn_blocking(move || Recording::of(&facts, &scope)).await?? {
            Some(recording) => past.store.save(&incident.id, &recording).await?,
            None => tracing::info!(incident = incident.id, "what was read is too large to keep as a recording"),
        }
        Ok(Some(incident.id))
    }
}
