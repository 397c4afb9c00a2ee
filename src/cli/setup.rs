//! Builds the parts that the commands share from the config and the environment.

use std::path::Path;

use crate::agent::model::Model;
use crate::config::Config;
use crate::env::Env;
use crate::evidence::{Permitted, Redactor};
use crate::investigation::{Investigator, Question};
use crate::sources::Sources;
use crate::store::Store;

pub struct Setup {
    pub config: Config,
    pub env: Env,
    pub redactor: Redactor,
}

impl Setup {
    pub fn load(config: Option<&Path>, env: Env) -> anyhow::Result<Self> {
        let config = Config::load(config, &env)?;
        Ok(Self { redactor: Redactor::new(&config.redaction)?, config, env })
    }

    pub async fn sources(&self, snapshot: Option<&Path>) -> anyhow::Result<Sources> {
        match snapshot {
            Some(directory) => Sources::snapshot(directory, &self.redactor),
            None => Sources::live(&self.config.sources, &self.env).await,
        }
    }

    pub fn model(&self) -> anyhow::Result<Option<Model>> {
        Model::configured(&self.config.model, &self.env)
    }

    pub fn investigator(&self, sources: Sources, model: Option<Model>, store: Store) -> anyhow::Result<Investigator> {
        Investigator::new(&self.config.investigation, &self.env, sources, model, store, self.redactor.clone())
    }

    /// Leaves nothing on disk unless a model is set, whose budgets and audit are shared with the bot.
    pub async fn investigator_for_one_run(&self, sources: Sources) -> anyhow::Result<Investigator> {
        let model = self.model()?;
        let store = match model {
            Some(_) => Store::open(&self.config.store, &self.env).await?,
            None => Store::in_memory()?,
        };
        self.investigator(sources, model, store)
    }

    /// The first question of a new thread. Whoever runs the command may read all that their credentials allow.
    pub fn question(&self, text: &str) -> Question {
        let thread = format!("cli-{}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
        let asker = self.env.get("USER").unwrap_or("cli").into();
        Question::new(thread, "1".into(), asker, Permitted::Everything, self.redactor.redact(text))
    }
}
