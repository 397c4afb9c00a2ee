//! Waits for an answer with progress on the terminal, and shows it.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use indicatif::ProgressBar;
use tokio_util::sync::CancellationToken;

use super::terminal;
use crate::evidence::text;
use crate::investigation::{Investigator, Question, Update};
use crate::report::Answer;

const SPINNER_TICK: Duration = Duration::from_millis(100);
const ACTIVITY_CHARS: usize = 70;
const QUERY_CHARS: usize = 200;

#[derive(clap::Args)]
pub struct Output {
    /// Print the whole answer as JSON
    #[arg(long)]
    pub json: bool,
    /// Write a postmortem draft to this file
    #[arg(long, value_name = "FILE")]
    pub postmortem: Option<PathBuf>,
}

/// Ctrl-C ends the wait with the best answer so far.
pub async fn investigate(investigator: &Investigator, question: &Question) -> anyhow::Result<Answer> {
    let spinner = ProgressBar::new_spinner().with_message("Reading");
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(SPINNER_TICK);
    }
    let (stop, (updates, mut received)) = (CancellationToken::new(), tokio::sync::mpsc::unbounded_channel());
    let mut answering = std::pin::pin!(investigator.answer(question, &updates, &stop));
    let answer = loop {
        tokio::select! {
            biased;
            answer = &mut answering => break answer,
            Ok(()) = tokio::signal::ctrl_c() => match stop.is_cancelled() {
                true => break Err(anyhow::anyhow!("interrupted")),
                false => stop.cancel(),
            },
            Some(update) = received.recv() => match update {
                Update::Activity(doing) => spinner.set_message(text::clip(&text::one_line(&terminal::printable(&doing)), ACTIVITY_CHARS)),
                Update::Preliminary(so_far) => spinner.println(format!("So far:\n{}\n ", terminal::styled(&so_far.message))),
            },
        }
    };
    spinner.finish_and_clear();
    answer
}

impl Output {
    /// The answer is printed first, so that a file that cannot be written does not lose it.
    pub fn show(&self, answer: &Answer) -> anyhow::Result<()> {
        let is_for_a_person = !self.json && io::stdout().is_terminal();
        match (self.json, is_for_a_person) {
            (true, _) => terminal::print_json(answer)?,
            (_, true) => terminal::print_markdown(&format!("{}\n\n{}", answer.message, cited_queries(answer)))?,
            (_, false) => terminal::print_markdown(&answer.message)?,
        }
        match (&self.postmortem, &answer.postmortem) {
            (Some(path), Some(postmortem)) => {
                std::fs::write(path, terminal::printable(postmortem.trim_end()) + "\n")
                    .with_context(|| format!("cannot write the postmortem to {}", path.display()))?;
                terminal::note(&format!("Wrote the postmortem draft to {}", path.display()));
            }
            (None, Some(_)) if is_for_a_person => terminal::note("\nAdd --postmortem FILE for a postmortem draft."),
            _ => {}
        }
        Ok(())
    }
}

/// Where to see each piece of evidence that the message cites.
fn cited_queries(answer: &Answer) -> String {
    let cited = answer.evidence.iter().filter(|evidence| answer.message.contains(&format!("[{}]", evidence.id)));
    let lines =
        cited.map(|evidence| format!("[{}] {}", evidence.id, text::code(&text::clip(&evidence.query, QUERY_CHARS))));
    lines.collect::<Vec<_>>().join("\n")
}
