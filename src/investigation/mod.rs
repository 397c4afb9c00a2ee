//! The pipeline that every entry point shares: scope, sweep, diagnose, dig deeper, report.

pub mod audit;
mod gather;
mod inquiry;
mod intent;
pub mod past;
mod question;
mod remembering;
mod reply;
pub(crate) mod request;
mod scope;
mod session;
mod survey;
mod write_up;

use std::path::PathBuf;

use serde::Deserialize;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub(crate) use question::Updates;
pub use question::{Question, Remark, Terms, Update};
pub(crate) use survey::{Survey, Surveyor, Suspect};

use crate::agent::budget::{self, Budget};
use crate::agent::model::Model;
use crate::agent::skills::Skills;
use crate::env::Env;
use crate::evidence::{Cluster, Redactor};
use crate::limits;
use crate::report::Answer;
use crate::sources::Sources;
use crate::store::Store;
use crate::telemetry::METRICS;
use inquiry::Inquiry;
use past::{Linker, Past};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Folders of skills, or single `SKILL.md` files.
    pub skills: Vec<PathBuf>,
    pub budget: budget::Settings,
}

pub struct Investigator {
    sources: Sources,
    model: Option<Model>,
    skills: Skills,
    budget: Budget,
    store: Store,
    redactor: Redactor,
    past: Option<Past>,
    requests: Semaphore,
}

impl Investigator {
    pub fn new(
        settings: &Settings,
        env: &Env,
        sources: Sources,
        model: Option<Model>,
        store: Store,
        redactor: Redactor,
    ) -> anyhow::Result<Self> {
        let from_env: Option<Vec<_>> = env.get("INQUEST_SKILLS").map(|paths| std::env::split_paths(paths).collect());
        let skills = Skills::load(from_env.as_ref().unwrap_or(&settings.skills), &redactor)?;
        let (budget, requests) =
            (Budget::new(&settings.budget, store.clone())?, Semaphore::new(limits::CONCURRENT_REQUESTS));
        Ok(Self { sources, model, skills, budget, store, redactor, past: None, requests })
    }

    /// Keeps incidents and looks up earlier ones. Without it, a run neither learns nor is swayed, as scoring needs.
    pub fn with_memory(self, link: Linker) -> Self {
        Self { past: Some(Past { store: self.store.clone(), link }), ..self }
    }

    pub fn has_model(&self) -> bool {
        self.model.is_some()
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    pub fn clusters(&self) -> Vec<Cluster> {
        self.sources.clusters()
    }

    /// Their declared queries run with [`crate::agent::tools::Toolbox::run`].
    pub fn skills(&self) -> &Skills {
        &self.skills
    }

    /// Failing sources and models still give an answer that says so; an error means the store or a recording failed.
    /// Once `stop` is cancelled, it returns at once with the best answer so far.
    pub async fn answer(
        &self,
        question: &Question,
        updates: &Updates,
        stop: &CancellationToken,
    ) -> anyhow::Result<Answer> {
        self.answer_on(Terms::default(), question, updates, stop).await
    }

    pub async fn answer_on(
        &self,
        Terms { without_model, framing_chars }: Terms,
        question: &Question,
        updates: &Updates,
        stop: &CancellationToken,
    ) -> anyhow::Result<Answer> {
        let (model, started) = (self.model.as_ref().filter(|_| !without_model), std::time::Instant::now());
        let inquiry = Inquiry { investigator: self, model, framing_chars, question, updates, stop, started };
        let answer = Box::pin(inquiry.answer()).instrument(tracing::debug_span!("investigation")).await;
        let outcome = answer.as_ref().map_or("failed", |answer| answer.verdict.label());
        METRICS.investigated(outcome, inquiry.started.elapsed());
        answer
    }
}
