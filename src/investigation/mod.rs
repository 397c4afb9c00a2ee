//! The pipeline that every entry point shares: scope, sweep, diagnose, dig deeper, report.

pub mod audit;
mod gather;
mod inquiry;
mod intent;
mod question;
mod reply;
mod scope;
mod session;

use std::path::PathBuf;

use serde::Deserialize;
use tokio_util::sync::CancellationToken;

pub use question::{Question, Remark, Update, Updates};

use crate::agent::budget::{self, Budget};
use crate::agent::model::Model;
use crate::agent::skills::Skills;
use crate::env::Env;
use crate::evidence::Redactor;
use crate::report::Answer;
use crate::sources::Sources;
use crate::store::Store;
use inquiry::Inquiry;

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
        Ok(Self { sources, model, skills, budget: Budget::new(&settings.budget, store.clone())?, store, redactor })
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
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
        let inquiry = Inquiry { investigator: self, question, updates, stop, started: std::time::Instant::now() };
        Box::pin(inquiry.answer()).await
    }
}
