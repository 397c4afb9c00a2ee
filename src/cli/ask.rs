//! `inquest ask`: one investigation.

use std::path::PathBuf;

use tokio_util::sync::CancellationToken;

use super::setup::Setup;
use crate::evidence::Name;
use crate::investigation::Question;

#[derive(clap::Args)]
pub struct Arguments {
    question: String,
    #[arg(short, long = "namespace", value_name = "NS", value_delimiter = ',')]
    namespaces: Vec<Name>,
    #[arg(long)]
    json: bool,
    #[arg(long, value_name = "DIR")]
    snapshot: Option<PathBuf>,
}

pub async fn run(arguments: Arguments, setup: &Setup) -> anyhow::Result<()> {
    let investigator = setup.investigator_for_one_run(setup.sources(arguments.snapshot.as_deref()).await?).await?;
    let question = Question { namespaces: arguments.namespaces, ..setup.question(&arguments.question) };
    let (updates, _) = tokio::sync::mpsc::unbounded_channel();
    let answer = investigator.answer(&question, &updates, &CancellationToken::new()).await?;
    println!("{}", if arguments.json { serde_json::to_string_pretty(&answer)? } else { answer.message });
    Ok(())
}
