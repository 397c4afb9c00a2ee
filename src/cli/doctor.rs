//! `inquest doctor`: tries every configured part for real, and says what is wrong and how to fix it.

use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use futures::future::join_all;
use serde::Serialize;

use super::setup::Setup;
use super::terminal;
use crate::agent::model::{Message, Model, Request, ToolSpec};
use crate::agent::skills::Skills;
use crate::agent::tools::{Query, Toolbox};
use crate::evidence::{Facts, Outcome, Scope, text};
use crate::report::Usage;
use crate::slack;
use crate::sources::{self, ReadContext, Sources};
use crate::store::Store;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print the checks as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report {
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    ok: bool,
    /// It works, and should be put right all the same.
    warning: bool,
    detail: String,
}

impl Check {
    fn new(name: &str, result: anyhow::Result<String>) -> Self {
        let ok = result.is_ok();
        Self { name: name.into(), ok, warning: false, detail: result.unwrap_or_else(|error| format!("{error:#}")) }
    }

    fn warning(name: &str, detail: String) -> Self {
        Self { name: name.into(), ok: true, warning: true, detail }
    }
}

pub async fn run(arguments: &Arguments, setup: anyhow::Result<Setup>) -> anyhow::Result<ExitCode> {
    let checks = match setup {
        Ok(setup) => checks(&setup).await,
        Err(error) => vec![Check::new("config", Err(error))],
    };
    let code = if checks.iter().all(|check| check.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    if arguments.json {
        terminal::print_json(&Report { checks })?;
        return Ok(code);
    }
    let width = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    let row = |Check { name, ok, warning, detail }: &Check| {
        let mark = if !ok {
            "FAIL"
        } else if *warning {
            "warn"
        } else {
            "ok"
        };
        format!("{mark:4}  {name:width$}  {}\n", text::one_line(detail))
    };
    terminal::print_text(&checks.iter().map(row).collect::<String>())?;
    Ok(code)
}

async fn checks(setup: &Setup) -> Vec<Check> {
    let (mut checks, store, model, slack) = tokio::join!(reads(setup), store(setup), model(setup), slack(setup));
    checks.push(Check::new("store", store));
    checks.extend(model.transpose().map(|result| Check::new("model", result)));
    checks.extend(slack.map(|result| Check::new("slack", result)));
    checks.iter_mut().for_each(|check| check.detail = setup.redactor.redact(&check.detail).to_string());
    checks
}

/// The sources, and the skills' queries of them.
async fn reads(setup: &Setup) -> Vec<Check> {
    let sources = match setup.sources(None).await {
        Ok(sources) => sources,
        Err(error) => return vec![Check::new("sources", Err(error))],
    };
    let context = sources.default_context(&setup.redactor);
    let clusters = sources.clusters();
    let mut checks: Vec<_> =
        sources.check(&context).await.into_iter().flat_map(|check| of_source(check, clusters.len())).collect();
    checks.extend(
        slack::check_rules(&setup.config.slack, &setup.env, &clusters)
            .err()
            .map(|error| Check::new("config", Err(error))),
    );
    for (channel, name) in &setup.config.slack.default_cluster {
        if clusters.iter().all(|cluster| cluster.name() != Some(name)) {
            let error = anyhow::anyhow!(
                "slack.default_cluster gives {channel} the cluster {name}, which sources.clusters lacks"
            );
            checks.push(Check::new("config", Err(error)));
        }
    }
    let investigator =
        Store::in_memory().map_err(Into::into).and_then(|store| setup.investigator(sources.clone(), None, store));
    match investigator {
        Ok(investigator) => checks.extend(skills(investigator.skills(), &sources, &context).await),
        Err(error) => checks.push(Check::new("investigation", Err(error))),
    }
    checks
}

fn of_source(check: sources::Check, clusters: usize) -> impl Iterator<Item = Check> {
    let place = if clusters > 1 { format!("cluster {}: ", check.cluster) } else { String::new() };
    let result = check.result.map(|seen| format!("{place}{seen}"));
    let result = result.map_err(|failure| anyhow::anyhow!("{place}{}", failure.detail));
    let warning = match check.excess_rights {
        Ok(rights) if rights.is_empty() => None,
        Ok(rights) => Some(format!(
            "{place}these credentials may {}. Inquest never does: give it a read-only role without Secrets",
            text::list(rights, usize::MAX)
        )),
        Err(failure) => Some(format!("{place}could not learn whether these credentials may write: {}", failure.detail)),
    };
    let warning = warning.map(|detail| Check::warning(&format!("{} permissions", check.source), detail));
    [Check::new(check.source, result)].into_iter().chain(warning)
}

async fn skills(skills: &Skills, sources: &Sources, context: &ReadContext) -> Vec<Check> {
    let (cluster, window) = (context.cluster.clone(), context.window);
    let scope = Scope { cluster, namespaces: Vec::new(), subjects: Vec::new(), unknown: None, alert: None, window };
    let toolbox = Toolbox { sources, context, scope: &scope, facts: &Facts::default(), skills };
    let mut checks: Vec<_> =
        skills.skipped().iter().map(|why| Check::new("skills", Err(anyhow::anyhow!("skipped {why}")))).collect();
    for skill in skills.all() {
        let results = join_all(skill.queries.iter().map(|query| declared(&toolbox, query))).await;
        let faults: Vec<_> =
            results.iter().filter_map(|result| Some(format!("{:#}", result.as_ref().err()?))).collect();
        let result = match (faults.is_empty(), results.len()) {
            (true, 0) => Ok("declares no query".into()),
            (true, queries) => Ok(format!("{queries} of {queries} queries return something")),
            (false, _) => Err(anyhow::anyhow!("{}", faults.join("; "))),
        };
        checks.push(Check::new(&format!("skill {}", skill.name), result));
    }
    checks
}

async fn declared(toolbox: &Toolbox<'_>, query: &Query) -> anyhow::Result<()> {
    let found = toolbox.run(query).await.with_context(|| format!("{query} cannot run"))?;
    if !found.observations.is_empty() {
        return Ok(());
    }
    if let Some(failed) = found.coverage.iter().find(|each| matches!(each.outcome, Outcome::Failed(_))) {
        bail!("{query} failed at {}: {}", failed.source, failed.outcome.detail());
    }
    ensure!(!found.coverage.is_empty(), "{query} returns nothing: no configured source can answer it");
    bail!("{query} returns nothing: check its names and text, unless it should match only during an incident")
}

async fn store(setup: &Setup) -> anyhow::Result<String> {
    Store::open(&setup.config.store, &setup.env).await?.check().await?;
    Ok("opens and answers".into())
}

async fn slack(setup: &Setup) -> Option<anyhow::Result<String>> {
    let (settings, env) = (&setup.config.slack, &setup.env);
    let in_file = settings.bot_token.as_ref().or(settings.app_token.as_ref()).or(settings.signing_secret.as_ref());
    let in_env = ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET"].iter().find_map(|name| env.get(name));
    in_file.map(drop).or(in_env.map(drop))?;
    Some(slack::check(settings, env).await)
}

async fn model(setup: &Setup) -> anyhow::Result<Option<String>> {
    let Some(model) = setup.model()? else { return Ok(None) };
    probe_tool_calling(&model).await?;
    Ok(Some(format!("{} answers and calls tools", model.name())))
}

async fn probe_tool_calling(model: &Model) -> anyhow::Result<()> {
    const TOOL: &str = "get_k8s_events";
    let parameters = schemars::json_schema!({
        "type": "object", "properties": {"namespace": {"type": "string"}}, "required": ["namespace"],
    });
    let request = Request {
        system: "You are being tested. Reply with a tool call and nothing else.",
        tools: &[ToolSpec { name: TOOL.into(), description: "Lists a namespace's events.".into(), parameters }],
        messages: &[Message::User(format!("Call {TOOL} for the namespace default."))],
        cache_key: "doctor",
    };
    let turn = model.complete(request, &mut Usage::default()).await?;
    let call = turn.calls.first().with_context(|| {
        format!("{} answers, but did not call the tool it was told to: choose a model with tool calling, or turn that on in its server", model.name())
    })?;
    Query::new(&call.name, &call.arguments)
        .with_context(|| format!("{} makes tool calls that cannot be used", model.name()))?;
    Ok(())
}
