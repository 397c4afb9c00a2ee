//! `inquest eval`: scores recorded incidents against their confirmed causes.

mod case;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, ensure};
use indicatif::ProgressBar;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::setup::Setup;
use super::terminal;
use crate::diagnosis::Verdict;
use crate::investigation::Question;
use crate::report::{Answer, Usage};
use case::{Case, verdict_name};

#[derive(clap::Args)]
pub struct Arguments {
    /// Each of its subdirectories is a snapshot with a case.yaml or case.json
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Exit with 1 if a smaller share is right, from 0 to 1
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, value_parser = parse_share)]
    min: f64,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Results {
    right: usize,
    total: usize,
    score: f64,
    cases: Vec<Scored>,
}

#[derive(Default, Serialize)]
struct Scored {
    name: String,
    right: bool,
    verdict: Option<Verdict>,
    /// The one ranked first, as `Kind/name`.
    cause: Option<String>,
    faults: Vec<String>,
    seconds: f64,
    usage: Usage,
}

pub async fn run(arguments: Arguments, setup: &Setup) -> anyhow::Result<ExitCode> {
    let cases = load_cases(&arguments.directory)?;
    // A wrong model setting is one error, not a miss for each case.
    setup.model()?;
    let (progress, mut scored) = (ProgressBar::new(cases.len() as u64), Vec::new());
    for (directory, case) in &cases {
        scored.push(score(directory, case, setup).await);
        progress.inc(1);
    }
    progress.finish_and_clear();
    let (right, total) = (scored.iter().filter(|case| case.right).count(), scored.len());
    let results = Results { right, total, score: right as f64 / total as f64, cases: scored };
    if arguments.json { terminal::print_json(&results) } else { terminal::print_text(&results.table()) }?;
    Ok(if results.score < arguments.min { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// All are read before any is run, so that a slip in the last does not waste a model's work on the others.
fn load_cases(root: &Path) -> anyhow::Result<Vec<(PathBuf, Case)>> {
    if let Some(file) = Case::file_in(root) {
        return Ok(vec![(root.to_owned(), Case::load(&file)?)]);
    }
    let entries = root.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut directories: Vec<PathBuf> = entries.with_context(|| format!("cannot read {}", root.display()))?;
    directories.retain(|path| path.is_dir() && !name_of(path).starts_with('.'));
    directories.sort();
    let mut cases = Vec::new();
    for directory in directories {
        match Case::file_in(&directory) {
            Some(file) => cases.push((directory, Case::load(&file)?)),
            None => terminal::note(&format!("Skipping {}: it has no case.yaml or case.json", directory.display())),
        }
    }
    ensure!(!cases.is_empty(), "{} has no subdirectory with a case.yaml or case.json", root.display());
    Ok(cases)
}

async fn score(directory: &Path, case: &Case, setup: &Setup) -> Scored {
    let started = Instant::now();
    let scored = match replay(directory, case, setup).await {
        Ok(answer) => Scored {
            verdict: Some(answer.verdict),
            cause: answer.causes.first().map(|cause| format!("{}/{}", cause.object.kind, cause.object.name)),
            faults: case.faults(&answer),
            usage: answer.usage,
            ..Scored::default()
        },
        Err(error) => Scored { faults: vec![format!("{error:#}")], ..Scored::default() },
    };
    Scored {
        name: name_of(directory),
        right: scored.faults.is_empty(),
        seconds: started.elapsed().as_secs_f64(),
        ..scored
    }
}

async fn replay(directory: &Path, case: &Case, setup: &Setup) -> anyhow::Result<Answer> {
    let investigator = setup.investigator_for_one_run(setup.sources(Some(directory)).await?).await?;
    let question = Question { namespaces: case.namespace.iter().cloned().collect(), ..setup.question(&case.question) };
    investigator.answer(&question, &tokio::sync::mpsc::unbounded_channel().0, &CancellationToken::new()).await
}

impl Results {
    fn table(&self) -> String {
        let answer = |case: &Scored| case.cause.clone().or(case.verdict.map(verdict_name)).unwrap_or("error".into());
        let names = self.cases.iter().map(|case| case.name.chars().count()).max().unwrap_or(0);
        let answers = self.cases.iter().map(|case| answer(case).chars().count()).max().unwrap_or(0);
        let mut table = String::new();
        for case in &self.cases {
            let result = if case.right { "right" } else { "WRONG" };
            let row = format!("{result}  {:names$}  {:answers$}  {}", case.name, answer(case), case.faults.join("; "));
            table += &format!("{}\n", row.trim_end());
        }
        let seconds: f64 = self.cases.iter().map(|case| case.seconds).sum();
        let cost: f64 = self.cases.iter().map(|case| case.usage.cost_usd).sum();
        format!("{table}\n{} of {} right ({:.3}) · {seconds:.1} s · ${cost:.2}", self.right, self.total, self.score)
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|share| (0.0..=1.0).contains(share)).ok_or("give a share from 0 to 1, such as 0.9")
}
