//! The `inquest` command.

mod ask;
mod audit;
mod demo;
mod doctor;
mod eval;
mod feedback;
mod setup;
mod show;
mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::env::Env;
use crate::investigation::Investigator;
use crate::store::Store;
use crate::{mcp, server, slack, telemetry, tls};
use setup::Setup;

/// Finds the cause of a Kubernetes incident. It only reads.
#[derive(Parser)]
#[command(name = "inquest", version, after_help = "Start with `inquest demo`: it needs no cluster and no key.")]
struct Arguments {
    /// A YAML file of settings [env: INQUEST_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Diagnose a recorded incident, with no cluster, key or Slack
    Demo(show::Output),
    /// Investigate a question
    Ask(ask::Arguments),
    /// Run the Slack bot
    Serve {
        /// Read this recording and nothing live
        #[arg(long, value_name = "DIR")]
        snapshot: Option<PathBuf>,
    },
    /// Try every configured part, and say what is wrong
    Doctor(doctor::Arguments),
    /// Score recorded incidents against their confirmed causes
    Eval(eval::Arguments),
    /// List past investigations, or print one with every tool call
    Audit(audit::Arguments),
    /// Show how often answers were marked right, or turn one into a case for `inquest eval`
    Feedback(feedback::Arguments),
    /// Serve the investigation to other agents, by MCP over stdio
    Mcp {
        /// Read this recording and nothing live
        #[arg(long, value_name = "DIR")]
        snapshot: Option<PathBuf>,
    },
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn main() -> ExitCode {
    tls::install();
    let arguments = Arguments::parse();
    let env = Env::current();
    let is_json = telemetry::logs_json(&env);
    let logged = if matches!(arguments.command, Command::Serve { .. }) { "inquest=info" } else { "inquest=warn" };
    let outcome = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let traces = telemetry::start(logged, &env, runtime.handle())?;
        let outcome = runtime.block_on(run(arguments, env));
        traces.into_iter().for_each(telemetry::Traces::finish);
        // A name lookup or a credential plugin that hangs must not keep the process alive.
        runtime.shutdown_background();
        outcome
    });
    outcome.unwrap_or_else(|error| {
        match is_json && tracing::enabled!(tracing::Level::ERROR) {
            true => tracing::error!("{error:#}"),
            false => terminal::note(&format!("error: {error:#}")),
        }
        ExitCode::FAILURE
    })
}

async fn run(arguments: Arguments, env: Env) -> anyhow::Result<ExitCode> {
    let config = arguments.config.or_else(|| env.get("INQUEST_CONFIG").map(PathBuf::from));
    let setup = || Setup::load(config.as_deref(), env);
    match arguments.command {
        Command::Demo(output) => demo::run(&output).await?,
        Command::Doctor(arguments) => return doctor::run(&arguments, setup()).await,
        Command::Eval(arguments) => return eval::run(arguments, &setup()?).await,
        Command::Ask(arguments) => ask::run(arguments, &setup()?).await?,
        Command::Audit(arguments) => audit::run(arguments, &setup()?).await?,
        Command::Feedback(arguments) => feedback::run(arguments, &setup()?).await?,
        Command::Mcp { snapshot } => mcp::serve(lasting_investigator(snapshot, &setup()?).await?.0).await?,
        Command::Completions { shell } => completions(shell)?,
        Command::Serve { snapshot } => serve(snapshot, &setup()?).await?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Written in one piece, because the generator panics on a closed pipe.
fn completions(shell: clap_complete::Shell) -> std::io::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "inquest", &mut script);
    terminal::print_text(&String::from_utf8_lossy(&script))
}

async fn serve(snapshot: Option<PathBuf>, setup: &Setup) -> anyhow::Result<()> {
    let (investigator, store) = lasting_investigator(snapshot, setup).await?;
    server::serve(&setup.config, &setup.env, investigator, store).await
}

async fn lasting_investigator(snapshot: Option<PathBuf>, setup: &Setup) -> anyhow::Result<(Investigator, Store)> {
    let sources = setup.sources(snapshot.as_deref()).await?;
    let model = setup.model()?;
    let store = Store::open(&setup.config.store, &setup.env).await?;
    Ok((setup.investigator(sources, model, store.clone())?.with_memory(slack::thread_link), store))
}
