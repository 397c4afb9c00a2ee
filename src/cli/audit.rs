//! `inquest audit`: who asked what, and every tool call that followed.

use std::io::{self, Write};

use anyhow::Context;

use super::setup::Setup;
use crate::agent::tools::Caller;
use crate::evidence::text::{clip, count, one_line};
use crate::investigation::audit::Audit;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Arguments {
    /// The investigation to print in full; without it, the latest are listed
    id: Option<String>,
    /// How many to list
    #[arg(long, default_value_t = 20, value_name = "N", conflicts_with = "id")]
    last: usize,
    /// Print whole records as JSON, one a line
    #[arg(long)]
    json: bool,
}

pub async fn run(arguments: Arguments, setup: &Setup) -> anyhow::Result<()> {
    let store = Store::open(&setup.config.store, &setup.env).await?;
    let print = |audit: &Audit, text: fn(&Audit) -> String| {
        let text = if arguments.json { serde_json::to_string(audit)? } else { text(audit) };
        // Stored text comes from logs and models, and must not drive the terminal.
        let text = text.replace(|each: char| each.is_control() && !"\n\t".contains(each), "");
        match writeln!(io::stdout(), "{text}") {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error),
            _ => Ok(()),
        }
    };
    if let Some(id) = &arguments.id {
        let missing = || format!("no investigation has the id {id}, or it has expired; `inquest audit` lists them");
        return Ok(print(&store.load(id).await?.with_context(missing)?, in_full)?);
    }
    let ids = store.recent::<Audit>(arguments.last).await?;
    if ids.is_empty() {
        eprintln!("No investigations are stored. Use the same REDIS_URL or INQUEST_DATA_DIR as the bot.");
    }
    for id in ids {
        if let Some(audit) = store.load(&id).await? {
            print(&audit, row)?;
        }
    }
    Ok(())
}

fn row(audit: &Audit) -> String {
    format!(
        "{}  {}  {:<12} {:<12} {:>8}  ${:.2}  {}",
        audit.id,
        audit.at.strftime("%F %T"),
        audit.asker,
        format!("{:?}", audit.answer.verdict),
        count(audit.calls.len(), "call"),
        audit.answer.usage.cost_usd,
        clip(&one_line(&audit.question), 60),
    )
}

fn in_full(audit: &Audit) -> String {
    let indent = |text: &str| text.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let (usage, tokens) = (audit.answer.usage, audit.answer.usage.input_tokens + audit.answer.usage.output_tokens);
    let mut text = format!(
        "Investigation {} in thread {}\nAsked by {} at {}, answered in {} ms\nModel: {}, {}, {tokens} tokens, ${:.4}\n\nQuestion\n{}",
        audit.id,
        audit.thread,
        audit.asker,
        audit.at.strftime("%F %T UTC"),
        audit.milliseconds,
        audit.model.as_deref().unwrap_or("none"),
        count(usage.model_requests as usize, "request"),
        usage.cost_usd,
        indent(&audit.question),
    );
    text += "\nReads\n";
    for read in &audit.answer.coverage {
        text += &indent(&format!("{} {}: {} {}", read.source, read.read, read.outcome, read.detail));
    }
    for call in &audit.calls {
        let caller = if call.caller == Caller::Model { "The model" } else { "A skill" };
        let at = call.at.strftime("%T");
        text += &format!("\n{caller} called {} {} at {at} ({} ms)\n", call.tool, call.arguments, call.milliseconds);
        text += &indent(&call.result);
    }
    text += &format!("\nAnswer\n{}\nEvidence\n", indent(&audit.answer.message));
    for evidence in &audit.answer.evidence {
        text += &format!("  [{}] {}: {}\n{}", evidence.id, evidence.source, evidence.query, indent(&evidence.text));
    }
    text.trim_end().into()
}
