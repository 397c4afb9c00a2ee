//! One question's way through the pipeline.

use std::collections::BTreeSet;
use std::time::Instant;

use tokio_util::sync::CancellationToken;

use super::audit::Audit;
use super::gather::Gathering;
use super::intent::Intent;
use super::past::Recall;
use super::reply::{Case, Memory};
use super::session::{Session, Turn};
use super::{Investigator, Question, Update, Updates, scope};
use crate::agent::model::Model;
use crate::agent::tools::{CallLog, CallRecord, Toolbox};
use crate::agent::{Briefing, Conclusion, Effort, Exchange, Run, Transcript, Unanswered, cited_ids, reconcile};
use crate::diagnosis::{Verdict, diagnose};
use crate::evidence::text::{clip, clock, code};
use crate::evidence::{Ledger, Scope};
use crate::report::{Answer, Usage};
use crate::sources::{self, ReadContext};

pub struct Inquiry<'a> {
    pub investigator: &'a Investigator,
    pub model: Option<&'a Model>,
    pub framing_chars: usize,
    pub question: &'a Question,
    pub updates: &'a Updates,
    pub stop: &'a CancellationToken,
    pub started: Instant,
}

impl Inquiry<'_> {
    pub async fn answer(&self) -> anyhow::Result<Answer> {
        let (Investigator { sources, store, redactor, .. }, question) = (self.investigator, self.question);
        let mut session: Session = store.load(&question.thread).await?.unwrap_or_default();
        let ledger = session.ledger(&question.permitted, redactor);
        let mut effort = Effort { ledger, calls: CallLog::default(), usage: Usage::default() };
        let mut earlier = session.earlier(&question.id, &question.permitted);
        let memory = Memory::of(&earlier);

        let resolving = scope::resolve(question, memory.scope_to_continue(&question.text), sources, redactor);
        let Some(scope) = self.stop.run_until_cancelled(resolving).await else { return Ok(stopped_early()) };
        let context = question.read_context(&scope, redactor);
        let Some(mut case) = self.read(&scope, &context, &memory, &mut effort.ledger).await else {
            return Ok(stopped_early());
        };
        if let Some(directory) = &question.record_to {
            sources::record(directory, &case.facts, &scope)?;
        }

        let history = earlier.iter_mut().map(|turn| &mut turn.transcript).collect();
        let (mut conclusion, exchange) = self.dig(&case, &context, history, &mut effort).await;
        let Effort { mut ledger, calls, usage } = effort;
        if case.is_overturned(&conclusion) {
            self.recall(&mut case, conclusion.causes.first()).await;
        }
        let mut write_up = None;
        if conclusion.postmortem.is_some() || self.wants_postmortem(&case, conclusion.verdict) {
            let written = case.write_up(&mut conclusion, question, store.load(&question.thread).await?, &mut ledger);
            conclusion.postmortem = Some(written.postmortem.clone());
            write_up = Some(written);
        }
        case.facts.coverage.extend(calls.coverage);
        let transcript = Transcript::new(&question.text, &conclusion.message, exchange);
        let mut answer = Answer { chart: case.chart(), ..case.answer(conclusion, usage, &ledger) };

        let mut used: BTreeSet<_> = answer.evidence.iter().map(|each| each.id).collect();
        used.extend(session.ids_given_for(&question.id, &ledger));
        used.extend(calls.records.iter().flat_map(|call| cited_ids(&call.result)).chain(transcript.cited_ids()));
        answer.evidence = used.iter().filter_map(|id| ledger.get(*id)).cloned().collect();
        let findings = case.findings(&answer);
        let is_ongoing = !answer.causes.is_empty() && answer.verdict != Verdict::Recovered;
        let turn = Turn {
            question_id: question.id.clone(),
            permitted: question.permitted.clone(),
            scope: scope.clone(),
            transcript,
            evidence: used,
            postmortem: write_up.filter(|_| is_ongoing).map(|written| written.into_draft(findings.clone())),
            checks: case.checks(answer.verdict),
            findings,
        };
        session.record(turn, &ledger);
        store.save(&question.thread, &session).await?;
        answer.incident = self.remember(case, &answer).await?;
        self.audit(&scope, calls.records, answer).await
    }

    /// `None` if stopped before there was anything to say.
    async fn read<'a>(
        &self,
        scope: &'a Scope,
        context: &ReadContext,
        memory: &'a Memory,
        ledger: &mut Ledger,
    ) -> Option<Case<'a>> {
        let sources = &self.investigator.sources;
        let intent = Intent::of(&self.question.text, scope, memory.is_follow_up());
        let case = |facts| Case {
            intent,
            scope,
            memory,
            diagnosis: diagnose(&facts, scope),
            facts,
            recall: Recall::default(),
            started: self.started,
            framing_chars: self.framing_chars,
        };
        let gathering = self.stop.run_until_cancelled(Gathering::start(sources, scope, context, Vec::new())).await?;
        let facts = if gathering.is_waiting() {
            let mut early = case(gathering.facts.clone());
            // Most faults behind green pods show only in the logs, so an all-clear waits for them.
            if !early.diagnosis.causes.is_empty() || !gathering.awaits_container_logs() {
                self.recall_by_code(&mut early, ledger).await;
                self.show(&early, ledger);
            }
            self.tell("Waiting for slower sources".into());
            self.stop.run_until_cancelled(gathering.finish()).await.unwrap_or(early.facts)
        } else {
            gathering.finish().await
        };
        let mut case = case(facts);
        if let Some((_, reads)) = case.wanted_logs() {
            self.stop.run_until_cancelled(sources.sweep(reads, context, &mut case.facts)).await;
        }
        self.recall_by_code(&mut case, ledger).await;
        Some(case)
    }

    /// Runs the skills' queries and the model, where there are any.
    async fn dig(
        &self,
        case: &Case<'_>,
        context: &ReadContext,
        history: Vec<&mut Transcript>,
        effort: &mut Effort,
    ) -> (Conclusion, Option<Exchange>) {
        let (Investigator { sources, skills, budget, .. }, question) = (self.investigator, self.question);
        let model = self.model;
        let Case { scope, facts, diagnosis, memory, .. } = case;
        let remarks = question
            .context
            .iter()
            .map(|each| format!("{}, {}: {}", each.author, clock(each.at, scope.window.end), each.text));
        let remarks: Vec<String> = remarks.collect();
        let matching = skills.matching(&format!("{}\n{}", question.text, remarks.join("\n")), scope, facts, diagnosis);
        let queries = skills.queries(&matching);

        let mut by_code = case.conclude(&mut effort.ledger);
        if self.stop.is_cancelled() {
            return (case.conclude_with(&note(&Unanswered::Stopped), &mut effort.ledger), None);
        } else if model.is_some() || !queries.is_empty() {
            self.show(case, &mut effort.ledger);
        }
        let toolbox = Toolbox { sources, context, scope, facts, skills };
        let stopped = async {
            self.stop.cancelled().await;
            Unanswered::Stopped.to_string()
        };
        let declared = toolbox.run_declared(&queries, effort, stopped).await;
        let Some(model) = model else {
            add_declared(&mut by_code.message, case.room(), &declared, &effort.ledger);
            return (by_code, None);
        };

        let briefing = Briefing {
            question: &question.text,
            remarks,
            scope,
            facts,
            diagnosis,
            skills,
            matching: &matching,
            declared,
            precedents: case.recall.for_briefing(),
            postmortem_due: self.wants_postmortem(case, diagnosis.verdict),
            is_follow_up: memory.is_follow_up(),
        };
        let on_activity = &|activity| self.tell(activity);
        let run = Run {
            model,
            budget,
            toolbox: &toolbox,
            briefing: &briefing,
            thread: &question.thread,
            stop: self.stop,
            on_activity,
        };
        match run.answer(history, effort).await {
            Ok((draft, exchange)) => {
                let shown = memory.findings.as_ref().map_or(&[][..], |findings| &findings.causes);
                (reconcile(draft, by_code, shown, &briefing, &mut effort.ledger), exchange)
            }
            Err(reason) => {
                tracing::info!(thread = question.thread, %reason, "answering without the model");
                (case.conclude_with(&note(&reason), &mut effort.ledger), None)
            }
        }
    }

    fn wants_postmortem(&self, case: &Case<'_>, verdict: Verdict) -> bool {
        let is_asked_for = self.question.wants_postmortem || case.intent == Intent::Postmortem;
        !self.stop.is_cancelled() && (is_asked_for || case.is_first_incident(verdict))
    }

    async fn audit(&self, scope: &Scope, calls: Vec<CallRecord>, answer: Answer) -> anyhow::Result<Answer> {
        let (Investigator { store, .. }, question) = (self.investigator, self.question);
        let id = Audit::id_of(&question.thread, &question.id);
        let earlier_calls = store.load::<Audit>(&id).await?.into_iter().flat_map(|attempt| attempt.calls);
        let elapsed = self.started.elapsed();
        let audit = Audit {
            id,
            thread: question.thread.clone(),
            asker: question.asker.clone(),
            permitted: question.permitted.clone(),
            at: jiff::Timestamp::now() - elapsed,
            milliseconds: elapsed.as_millis().try_into().unwrap_or(u64::MAX),
            question: question.text.clone(),
            scope: scope.clone(),
            model: self.model.map(|model| model.name().into()),
            calls: earlier_calls.chain(calls).collect(),
            answer,
        };
        store.save(&audit.id, &audit).await?;
        Ok(audit.answer)
    }

    fn show(&self, case: &Case<'_>, ledger: &mut Ledger) {
        let answer = case.answer(case.conclude(ledger), Usage::default(), ledger);
        // Nobody may be listening, and the final answer does not depend on it.
        let _ = self.updates.send(Update::Preliminary(Box::new(answer)));
    }

    fn tell(&self, activity: String) {
        let _ = self.updates.send(Update::Activity(activity));
    }
}

fn note(reason: &Unanswered) -> String {
    match reason {
        Unanswered::Stopped => "\n\nStopped on request. This is what was known by then.".into(),
        reason => format!("\n\nThis answer was made without the model: {reason}."),
    }
}

/// With no model to weigh them, the start of each result is shown for as long as the message has room.
fn add_declared(message: &mut String, room: usize, declared: &[CallRecord], ledger: &Ledger) {
    for evidence in declared.iter().filter_map(|call| ledger.get(*cited_ids(&call.result).first()?)) {
        let line = format!("\n**From a skill's query:** {} [{}]", code(&clip(&evidence.text, 200)), evidence.id);
        if message.chars().count() + line.chars().count() <= room {
            message.push_str(&line);
        }
    }
}

fn stopped_early() -> Answer {
    Answer {
        verdict: Verdict::Inconclusive,
        causes: Vec::new(),
        message: "Stopped on request, before the cluster had been read.".into(),
        links: Vec::new(),
        postmortem: None,
        postmortem_file_name: String::new(),
        evidence: Vec::new(),
        incident: None,
        coverage: Vec::new(),
        usage: Usage::default(),
        chart: None,
    }
}
