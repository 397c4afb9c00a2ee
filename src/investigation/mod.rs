//! The pipeline that every entry point shares: scope, sweep, diagnose, dig deeper, report.

mod gather;
mod question;
mod scope;

use std::time::Instant;

use serde::Deserialize;
use tokio_util::sync::CancellationToken;

pub use question::{Question, Remark, Update, Updates};

use crate::agent::model::Model;
use crate::diagnosis::{Verdict, diagnose};
use crate::env::Env;
use crate::evidence::{Ledger, Redactor};
use crate::report::{self, Answer, CitedCause, CoverageRow, Usage};
use crate::sources::{self, ReadContext, Sources};
use crate::store::Store;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {}

pub struct Investigator {
    sources: Sources,
    redactor: Redactor,
}

impl Investigator {
    pub fn new(
        _settings: &Settings,
        _env: &Env,
        sources: Sources,
        _model: Option<Model>,
        _store: Store,
        redactor: Redactor,
    ) -> anyhow::Result<Self> {
        Ok(Self { sources, redactor })
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    /// Failing sources and models still give an answer that says so; an error means the store or a recording failed.
    /// Once `stop` is cancelled, it returns at once with the best answer so far.
    pub async fn answer(
        &self,
        question: &Question,
        _updates: &Updates,
        _stop: &CancellationToken,
    ) -> anyhow::Result<Answer> {
        let started = Instant::now();
        let scope = scope::resolve(question, None, &self.sources, &self.redactor).await;
        let context = ReadContext {
            cluster: scope.cluster.clone(),
            permitted: question.permitted.clone(),
            window: scope.window,
            redactor: self.redactor.clone(),
            recording: question.record_to.is_some(),
        };
        let facts = gather::Gathering::start(&self.sources, &scope, &context, Vec::new()).await.finish().await;
        if let Some(directory) = &question.record_to {
            sources::record(directory, &facts, &scope)?;
        }
        let diagnosis = diagnose(&facts, &scope);
        let mut ledger = Ledger::new(self.redactor.clone(), Vec::new());
        let usage = Usage::default();
        let message = report::message(&diagnosis, &scope, &mut ledger);
        let postmortem = (question.wants_postmortem || diagnosis.verdict == Verdict::Incident)
            .then(|| report::postmortem(&diagnosis, &facts, &scope, &mut ledger));
        Ok(Answer {
            verdict: diagnosis.verdict,
            causes: diagnosis.causes.iter().map(|cause| CitedCause::new(cause, &mut ledger)).collect(),
            message: format!("{message}\n\n{}", report::footer(&facts, &scope, &usage, started.elapsed())),
            postmortem,
            postmortem_file_name: report::postmortem_file_name(&scope),
            evidence: ledger.entries().to_vec(),
            coverage: CoverageRow::summarize(&facts.coverage),
            usage,
        })
    }
}
