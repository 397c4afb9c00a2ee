//! `inquest feedback`: how often the answers were right, and judged incidents as cases for `inquest eval`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::setup::Setup;
use super::terminal;
use crate::diagnosis::{Confidence, Verdict};
use crate::evidence::text::{clip, one_line};
use crate::evidence::{Kind, Name};
use crate::investigation::past::recording::Recording;
use crate::investigation::past::{Incident, Judgement, Ruling};
use crate::store::Store;
use crate::{limits, sources};

const LISTED: usize = 20;

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print the figures and every judged incident as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Confirm an answer, as its Right button does
    Right { id: String },
    /// Reject an answer, as its Wrong button does
    Wrong { id: String, real_cause: Vec<String> },
    /// Write a judged incident as a case for `inquest eval`
    Export {
        id: String,
        /// A new directory
        directory: PathBuf,
        /// The object that was at fault, if the feedback does not name it in this form
        #[arg(long, value_name = "KIND/NAME", value_parser = parse_object)]
        cause: Option<String>,
    },
}

#[derive(Serialize)]
struct Figure {
    of: &'static str,
    right: usize,
    judged: usize,
}

#[derive(Serialize)]
struct Report {
    accuracy: Vec<Figure>,
    incidents: Vec<Incident>,
}

#[derive(Serialize)]
struct Case<'a> {
    question: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespace: Option<&'a Name>,
    causes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
}

pub async fn run(arguments: Arguments, setup: &Setup) -> anyhow::Result<()> {
    let store = Store::open(&setup.config.store, &setup.env).await?;
    let (id, ruling) = match arguments.action {
        None => return report(Incident::judged(&store, limits::RULINGS_COUNTED).await?, arguments.json),
        Some(Action::Export { id, directory, cause }) => return export(&id, &directory, cause, &store).await,
        Some(Action::Right { id }) => (id, Ruling::Right),
        Some(Action::Wrong { id, real_cause }) => (id, Ruling::wrong(&real_cause.join(" "), &setup.redactor)),
    };
    let by = setup.env.get("USER").unwrap_or("cli").into();
    Ok(load(&id, &store).await?.judge(Judgement { by, at: Timestamp::now(), ruling }, &store).await?)
}

async fn load(id: &str, store: &Store) -> anyhow::Result<Incident> {
    let missing = || format!("no incident has the id {id}, or it has expired. Use the same store as the bot");
    store.load(id).await?.with_context(missing)
}

fn report(incidents: Vec<Incident>, as_json: bool) -> anyhow::Result<()> {
    let figure = |of, belongs: fn(&Incident) -> bool| {
        let judged = incidents.iter().filter(|each| belongs(each));
        Figure { of, right: judged.clone().filter(|each| each.is_confirmed()).count(), judged: judged.count() }
    };
    let accuracy = vec![
        figure("all answers", |_| true),
        figure("high confidence", |each| each.cause.as_ref().is_some_and(|cause| cause.confidence == Confidence::High)),
        figure("without a model", |each| each.model.is_none()),
        figure("with a model", |each| each.model.is_some()),
    ];
    if as_json {
        return Ok(terminal::print_json(&Report { accuracy, incidents })?);
    } else if incidents.is_empty() {
        terminal::note("Nobody has judged an answer yet. Use the same REDIS_URL or INQUEST_DATA_DIR as the bot.");
        return Ok(());
    }
    let figures = accuracy.iter().filter(|figure| figure.judged > 0).map(|Figure { of, right, judged }| {
        format!("{of:<16} {right} of {judged} right ({:.0}%)\n", 100.0 * *right as f64 / *judged as f64)
    });
    let rows = incidents.iter().take(LISTED).map(|each| {
        let blamed = each.cause.as_ref().map_or("no cause".into(), |cause| cause.object.to_string());
        let real = each.real_cause().map(|cause| format!(" -> {}", clip(&one_line(cause), 80))).unwrap_or_default();
        let ruling = if each.is_confirmed() { "right" } else { "wrong" };
        format!("\n{}  {}  {ruling}  {blamed}{real}", each.id, each.at.strftime("%F %R"))
    });
    Ok(terminal::print_text(&figures.chain(rows).collect::<String>())?)
}

async fn export(id: &str, directory: &Path, cause: Option<String>, store: &Store) -> anyhow::Result<()> {
    let incident = load(id, store).await?;
    let confirmed = incident.cause.as_ref().filter(|_| incident.is_confirmed());
    let confirmed = confirmed.map(|cause| format!("{}/{}", cause.object.kind, cause.object.name));
    let cause = cause.or(confirmed).or_else(|| object_in(incident.real_cause()?));
    ensure!(
        cause.is_some() || incident.is_confirmed(),
        "its real cause is not known as an object: add --cause Kind/name"
    );
    let case = Case {
        question: &incident.question,
        namespace: incident.namespaces.first().filter(|_| incident.namespaces.len() == 1),
        verdict: cause.is_none().then_some(incident.verdict),
        causes: cause.into_iter().collect(),
    };
    let recording: Recording = store.load(id).await?.context("its recording has expired, or was too large to keep")?;
    ensure!(!directory.exists() || directory.read_dir()?.next().is_none(), "{} is not empty", directory.display());
    let mut files = recording.files().context("its recording is damaged")?;
    files.insert("case.json".into(), serde_json::to_string_pretty(&case)? + "\n");
    sources::write_files(directory, files).with_context(|| format!("cannot write to {}", directory.display()))?;
    terminal::note(&format!("Wrote the case. Score it with `inquest eval {}`.", directory.display()));
    Ok(())
}

/// The only `Kind/name` of a built-in kind in a person's words.
fn object_in(text: &str) -> Option<String> {
    let words = text.split_whitespace().map(|word| word.trim_matches(|each: char| !each.is_alphanumeric()));
    let is_built_in =
        |word: &&str| word.split_once('/').is_some_and(|(kind, _)| Kind::from_typed(kind).resource().is_some());
    let mut objects = words.filter(is_built_in).filter_map(|word| parse_object(word).ok());
    objects.next().filter(|_| objects.next().is_none())
}

fn parse_object(text: &str) -> Result<String, &'static str> {
    let parts = text.split_once('/').filter(|(kind, name)| !kind.is_empty() && name.parse::<Name>().is_ok());
    parts
        .map(|(kind, name)| format!("{}/{name}", Kind::from_typed(kind)))
        .ok_or("write it as Kind/name, such as Deployment/cart")
}
