//! `inquest demo`: a recorded incident, through the real pipeline.

use include_dir::{Dir, include_dir};

use super::setup::Setup;
use super::show::{Output, investigate};
use super::terminal;
use crate::env::Env;
use crate::investigation::Question;
use crate::sources::Sources;

static RECORDING: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/cli/demo/recording");
const QUESTION: &str = "What is wrong in namespace toto?";

pub async fn run(output: &Output) -> anyhow::Result<()> {
    // With no settings there is no model, so the demo costs nothing and is the same for everyone.
    let setup = Setup::load(None, Env::default())?;
    let investigator = setup.investigator_for_one_run(Sources::embedded(&RECORDING, &setup.redactor)?).await?;
    let question = Question { wants_postmortem: output.postmortem.is_some(), ..setup.question(QUESTION) };
    terminal::note(&format!("Replaying a recorded incident, with no cluster and no model.\n\n> {QUESTION}\n"));
    output.show(&investigate(&investigator, &question).await?)
}
