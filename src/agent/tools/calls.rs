//! Runs calls side by side, turns what they find into numbered evidence, and keeps a record of each.

use std::collections::BTreeSet;
use std::time::Instant;

use futures::FutureExt;
use futures::future::join_all;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{BadCall, Found, Query, Toolbox};
use crate::agent::Effort;
use crate::agent::briefing::indented;
use crate::agent::model::{Call, ToolResult};
use crate::evidence::text::{clip, one_line};
use crate::evidence::{Coverage, Ledger, Observation, Origin, Read, Redacted, Witness};
use crate::limits;

/// Every call of one investigation, in order.
#[derive(Default)]
pub struct CallLog {
    pub records: Vec<CallRecord>,
    pub coverage: Vec<Coverage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallRecord {
    pub caller: Caller,
    pub tool: Redacted,
    pub arguments: Redacted,
    pub result: Redacted,
    pub failed: bool,
    pub at: Timestamp,
    pub milliseconds: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caller {
    Model,
    Skill,
}

impl CallLog {
    pub(in crate::agent) fn model_read_something(&self) -> bool {
        self.records.iter().any(|record| record.caller == Caller::Model && !record.failed)
    }
}

struct Pending {
    tool: String,
    arguments: String,
    query: Result<Task, BadCall>,
}

enum Task {
    BuiltIn(Query),
    Own(Read),
}

impl Pending {
    fn new(query: Query) -> Self {
        Self { tool: query.entry.name.into(), arguments: query.arguments_json(), query: Ok(Task::BuiltIn(query)) }
    }
}

impl Toolbox<'_> {
    /// Every call gets a result. Those still running when `interruption` gives its reason get that as their error.
    pub(in crate::agent) async fn answer(
        &self,
        calls: &[Call],
        effort: &mut Effort,
        interruption: impl Future<Output = String>,
    ) -> Vec<ToolResult> {
        let pending = calls.iter().enumerate().map(|(index, call)| {
            let as_written = |query| Pending {
                tool: clip(&call.name, 64),
                arguments: clip(&self.context.redactor.redact(&call.arguments), limits::OWN_ARGUMENTS_BYTES),
                query,
            };
            if index >= limits::CALLS_PER_STEP {
                return as_written(Err(BadCall(format!(
                    "not run: at most {} calls at a time",
                    limits::CALLS_PER_STEP
                ))));
            } else if let Some(own) = self.own_call(call) {
                return as_written(own.map(Task::Own));
            }
            match Query::new(&call.name, &call.arguments) {
                Ok(query) if self.offers(query.entry.tool) => Pending::new(query),
                Ok(_) => as_written(Err(BadCall("no working source offers this".into()))),
                Err(error) => as_written(Err(error)),
            }
        });
        let records = self.run_all(Caller::Model, pending.collect(), effort, interruption).await;
        let result = |(call, record): (&Call, CallRecord)| ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: record.result.to_string(),
        };
        calls.iter().zip(records).map(result).collect()
    }

    /// Runs the queries that skills declare.
    pub async fn run_declared(
        &self,
        queries: &[&Query],
        effort: &mut Effort,
        interruption: impl Future<Output = String>,
    ) -> Vec<CallRecord> {
        if queries.len() > limits::DECLARED_QUERIES {
            tracing::warn!("skills declare {} queries; only the first {} run", queries.len(), limits::DECLARED_QUERIES);
        }
        let pending = queries.iter().take(limits::DECLARED_QUERIES).map(|query| Pending::new((*query).clone()));
        self.run_all(Caller::Skill, pending.collect(), effort, interruption).await
    }

    async fn run_task(&self, task: &Task) -> Result<Found, BadCall> {
        match task {
            Task::BuiltIn(query) => self.run(query).await,
            Task::Own(read) => Ok(self.run_own(read).await),
        }
    }

    async fn run_all(
        &self,
        caller: Caller,
        pending: Vec<Pending>,
        effort: &mut Effort,
        interruption: impl Future<Output = String>,
    ) -> Vec<CallRecord> {
        let redact = |text: &str| self.context.redactor.redact(text);
        let (at, interruption) = (Timestamp::now(), interruption.shared());
        let log = &mut effort.calls;
        let mut made: BTreeSet<_> =
            log.records.iter().map(|record| (record.tool.clone(), record.arguments.clone())).collect();
        let runs = pending.into_iter().map(|Pending { tool, arguments, query }| {
            let (tool, arguments) = (redact(&tool), redact(&arguments));
            let is_new = made.insert((tool.clone(), arguments.clone()));
            let interruption = interruption.clone();
            async move {
                let started = Instant::now();
                let outcome = match query {
                    Ok(query) if is_new => Some(tokio::select! {
                        found = self.run_task(&query) => found,
                        () = tokio::time::sleep(limits::TOOL_TIMEOUT) => Err(BadCall("it timed out; narrow the call".into())),
                        reason = interruption => Err(BadCall(format!("not finished: {reason}"))),
                    }),
                    Ok(_) => None,
                    Err(error) => Some(Err(error)),
                };
                (tool, arguments, outcome, started.elapsed())
            }
        });
        let outcomes = join_all(runs.collect::<Vec<_>>()).await;

        let start = log.records.len();
        for (tool, arguments, outcome, elapsed) in outcomes {
            let first = log.records.iter().find(|record| record.tool == tool && record.arguments == arguments);
            let (result, failed) = match (outcome, first) {
                (Some(Ok(found)), _) => {
                    let result = render(&found, format!("{tool} {arguments}"), &mut effort.ledger);
                    let failed =
                        found.observations.is_empty() && !found.coverage.iter().any(|each| each.outcome.is_complete());
                    log.coverage.extend(found.coverage);
                    (result, failed)
                }
                (Some(Err(error)), _) => (format!("Error: {error}."), true),
                (None, first) => (
                    format!("You made this call before. Its result was:\n{}", first.map_or("", |first| &first.result)),
                    first.is_none_or(|first| first.failed),
                ),
            };
            let milliseconds = elapsed.as_millis().try_into().unwrap_or(u64::MAX);
            tracing::debug!(%tool, %arguments, failed, milliseconds, "tool call");
            log.records.push(CallRecord {
                caller,
                tool,
                arguments,
                result: effort.ledger.redact(&result),
                failed,
                at,
                milliseconds,
            });
        }
        log.records.iter().skip(start).cloned().collect()
    }
}

fn render(found: &Found, call: String, ledger: &mut Ledger) -> String {
    let mut lines = Vec::new();
    let mut cite = |observation: &Observation| {
        let id = ledger.cite(observation);
        format!("[{id}] {}", indented(ledger.get(id).map_or("", |evidence| &evidence.text), usize::MAX))
    };
    lines.extend(found.observations.iter().map(&mut cite));
    if found.observations.is_empty() {
        let is_complete = found.notes.is_empty() && found.coverage.iter().all(|each| each.outcome.is_complete());
        lines.push(match found.coverage.first() {
            None => "Nothing was read: no source offers this.".into(),
            Some(Coverage { source, read, .. }) if is_complete => {
                let text = format!("No {} matched.", read.topic());
                cite(&Observation { witness: Witness::Status, origin: Origin::new(source, call), at: None, text })
            }
            Some(_) => "Nothing to show, but not everything was read, so this does not mean there is none.".into(),
        });
    }
    lines.extend(found.notes.iter().cloned());
    let reads = crate::report::CoverageRow::summarize(&found.coverage).into_iter().map(|row| {
        let detail =
            if row.detail.is_empty() { String::new() } else { format!(" ({})", clip(&one_line(&row.detail), 300)) };
        format!("{} {} {}{detail}", row.source, row.read, row.outcome)
    });
    if !found.coverage.is_empty() {
        lines.push(format!("Reads: {}.", reads.collect::<Vec<_>>().join("; ")));
    }
    lines.join("\n")
}
