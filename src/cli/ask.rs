//! `inquest ask`: one investigation, and follow-ups at a prompt.

use std::path::PathBuf;

use anyhow::ensure;
use jiff::SignedDuration;
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;

use super::setup::Setup;
use super::show::{Output, investigate};
use crate::evidence::Name;
use crate::investigation::request::parse_since;
use crate::investigation::{Investigator, Question};
use crate::sources;

#[derive(clap::Args)]
pub struct Arguments {
    /// In any language. Name a namespace, workload, Service, pod or node, or nothing for the whole cluster
    #[arg(required = true)]
    question: Vec<String>,
    /// Investigate these namespaces, whatever the question names
    #[arg(short, long = "namespace", value_name = "NS", value_delimiter = ',')]
    namespaces: Vec<Name>,
    /// How far back to read, such as 30m, 2h or 3d [default: 1h]
    #[arg(long, value_name = "TIME", value_parser = parse_since)]
    since: Option<SignedDuration>,
    #[command(flatten)]
    output: Output,
    /// Read this recording and nothing live
    #[arg(long, value_name = "DIR")]
    snapshot: Option<PathBuf>,
    /// Record what is read, redacted, for --snapshot and `inquest eval`
    #[arg(long, value_name = "DIR")]
    record: Option<PathBuf>,
    /// Take follow-up questions at a prompt
    #[arg(long)]
    chat: bool,
}

pub async fn run(arguments: Arguments, setup: &Setup) -> anyhow::Result<()> {
    let Arguments { question, mut namespaces, since, output, snapshot, record, chat } = arguments;
    if let Some(directory) = &record {
        let replayed = snapshot.as_ref().and_then(|snapshot| snapshot.canonicalize().ok());
        ensure!(
            replayed.is_none() || replayed != directory.canonicalize().ok(),
            "--record would replace the --snapshot that it reads"
        );
        sources::check_recordable(directory)?;
    }
    let mut seen = std::collections::BTreeSet::new();
    namespaces.retain(|namespace| seen.insert(namespace.clone()));
    let investigator = setup.investigator_for_one_run(setup.sources(snapshot.as_deref()).await?).await?;
    let opening = Question { since, ..setup.question(&question.join(" ")) };
    let first =
        Question { namespaces, record_to: record, wants_postmortem: output.postmortem.is_some(), ..opening.clone() };
    output.show(&investigate(&investigator, &first).await?)?;
    if chat { follow_up(&investigator, opening, &output).await } else { Ok(()) }
}

async fn follow_up(investigator: &Investigator, mut question: Question, output: &Output) -> anyhow::Result<()> {
    let mut editor = DefaultEditor::new()?;
    for number in 2.. {
        let line = match tokio::task::block_in_place(|| editor.readline("\n> ")) {
            Ok(line) if line.trim().is_empty() => continue,
            Ok(line) if !matches!(line.trim(), "exit" | "quit") => line,
            Ok(_) | Err(ReadlineError::Eof | ReadlineError::Interrupted) => break,
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(&line)?;
        (question.id, question.text) = (format!("{number}"), investigator.redactor().redact(&line));
        let mut answer = investigate(investigator, &question).await?;
        // It was asked for, and there is no file to put it in.
        if let Some(postmortem) = answer.postmortem.take_if(|_| !output.json && output.postmortem.is_none()) {
            answer.message = format!("{}\n\n{postmortem}", answer.message);
        }
        output.show(&answer)?;
    }
    Ok(())
}
