//! One run of the model: requests and tool calls, until it answers or a limit ends it.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::briefing::Briefing;
use super::budget::{Budget, Refusal, Spend};
use super::conversation::{Conversation, Exchange, Transcript};
use super::model::{Message, Model, ModelError, Request, Turn};
use super::prompt;
use super::tools::{CallLog, Toolbox};
use super::verify::{Draft, Standing, Verifier};
use crate::evidence::Ledger;
use crate::evidence::text::{clip, code};
use crate::limits;
use crate::report::Usage;

pub struct Run<'a> {
    pub model: &'a Model,
    pub budget: &'a Budget,
    pub toolbox: &'a Toolbox<'a>,
    pub briefing: &'a Briefing<'a>,
    pub thread: &'a str,
    pub stop: &'a CancellationToken,
    /// Hears what is being done, in a few words.
    pub on_activity: &'a (dyn Fn(String) + Sync),
}

/// What an investigation has read and used, however its run ends.
pub struct Effort {
    pub ledger: Ledger,
    pub calls: CallLog,
    pub usage: Usage,
}

/// Why a run gave no answer, worded for the reader.
#[derive(Debug, thiserror::Error)]
pub enum Unanswered {
    #[error("stopped on request")]
    Stopped,
    #[error("the model reached its limit for one run (`investigation.budget.{0}`)")]
    Limit(&'static str),
    #[error(transparent)]
    Budget(#[from] Refusal),
    #[error("the model failed ({})", code(&clip(&.0.to_string(), 200)))]
    Model(ModelError),
    #[error("the model said it had no access, without reading anything")]
    Declined,
    #[error("the model's reply was garbled")]
    Garbled,
}

impl Run<'_> {
    /// Gives a checked answer, and the exchange for the thread's history.
    pub async fn answer(
        &self,
        earlier: Vec<&mut Transcript>,
        effort: &mut Effort,
    ) -> Result<(Draft, Option<Exchange>), Unanswered> {
        let system = prompt::system();
        let tools = self.stop.run_until_cancelled(self.toolbox.specs()).await.ok_or(Unanswered::Stopped)?;
        let mut window = self.window_bytes();
        let briefing = self.briefing.write(limits::BRIEFING_BYTES.min(window / 2), &mut effort.ledger);
        let said: Vec<String> = earlier.iter().flat_map(|transcript| transcript.said()).collect();
        let mut conversation = Conversation::new(self.model.name(), &system, &tools, earlier);
        conversation.push(Message::User(briefing));

        let allowed = &self.budget.limits;
        let time = Duration::from_secs(allowed.run_seconds.into());
        let (wrap_up, deadline) = (Instant::now() + time * 2 / 3, Instant::now() + time);
        let mut first_draft: Option<Draft> = None;
        let mut overflows = 0;
        let mut steps_left = allowed.run_steps;
        (self.on_activity)("Weighing the evidence".into());

        let ending = loop {
            if steps_left == 0 {
                break Unanswered::Limit("run_steps");
            }
            conversation.fit(window);
            let bytes = conversation.bytes();
            let messages = conversation.messages();
            let request = Request { system: &system, tools: &tools, messages: &messages, cache_key: self.thread };
            let mut turn = match self.request(request, bytes, deadline, &mut effort.usage).await {
                Ok(turn) => turn,
                Err(Unanswered::Model(ModelError::ContextOverflow)) if overflows < limits::OVERFLOW_RETRIES => {
                    overflows += 1;
                    window = bytes * 3 / 5;
                    continue;
                }
                Err(ending) => break ending,
            };
            steps_left -= 1;

            if turn.calls.is_empty() {
                let draft = {
                    let verifier = Verifier::new(self.briefing, effort, &said);
                    turn.text = verifier.redact(&turn.text);
                    verifier.check(&turn.text)
                };
                conversation.push(Message::Assistant(turn));
                match first_draft.take() {
                    Some(first) if draft.standing < Standing::Cited && draft.standing <= first.standing => {
                        return Ok((first.accept()?, None));
                    }
                    None if !draft.faults.is_empty() => {
                        (self.on_activity)("Checking the answer against the evidence".into());
                        conversation.push(Message::User(prompt::repair(&draft.faults)));
                        first_draft = Some(draft);
                    }
                    _ => return Ok((draft.accept()?, Some(conversation.finish()))),
                }
            } else if steps_left > 0 {
                (self.on_activity)(self.toolbox.activity(&turn.calls));
                let interruption = async { self.interruption(deadline).await.to_string() };
                let mut results = self.toolbox.answer(&turn.calls, effort, interruption).await;
                let room_for_two_more = tokens(&effort.usage) + 3 * estimate_tokens(bytes) < allowed.run_tokens;
                if (steps_left == 1 || !room_for_two_more || Instant::now() > wrap_up)
                    && let Some(last) = results.last_mut()
                {
                    last.content.push_str(prompt::LAST_STEP);
                    steps_left = 1;
                }
                conversation.push(Message::Assistant(turn));
                conversation.push(Message::Results(results));
            }
        };
        // A repair that never came leaves the first answer, with its faults marked.
        first_draft.map_or(Err(ending), |draft| Ok((draft.accept()?, None)))
    }

    async fn request(
        &self,
        request: Request<'_>,
        bytes: usize,
        deadline: Instant,
        usage: &mut Usage,
    ) -> Result<Turn, Unanswered> {
        let input = estimate_tokens(bytes);
        if self.stop.is_cancelled() {
            return Err(Unanswered::Stopped);
        } else if tokens(usage) + input > self.budget.limits.run_tokens {
            return Err(Unanswered::Limit("run_tokens"));
        }
        let held = Spend { tokens: input + limits::RESERVED_OUTPUT_TOKENS, usd: self.model.worst_cost_usd(input) };
        let reservation = self.budget.reserve(held).await?;
        let before = *usage;
        let reply = tokio::select! {
            biased;
            // The provider may still bill a request that we abandon, so what was held for it stays spent.
            ending = self.interruption(deadline) => return Err(ending),
            reply = self.model.complete(request, usage) => reply,
        };
        let spent = Spend { tokens: tokens(usage) - tokens(&before), usd: usage.cost_usd - before.cost_usd };
        let went_unreported = reply.is_ok() && spent.tokens == 0;
        self.budget.settle(reservation, if went_unreported { held } else { spent }).await;
        reply.map_err(Unanswered::Model)
    }

    async fn interruption(&self, deadline: Instant) -> Unanswered {
        tokio::select! {
            () = self.stop.cancelled() => Unanswered::Stopped,
            () = sleep_until(deadline) => Unanswered::Limit("run_seconds"),
        }
    }

    /// Leaves a quarter of the window for the reply.
    fn window_bytes(&self) -> usize {
        usize::try_from(self.model.context_tokens() / 4 * 3)
            .unwrap_or(usize::MAX)
            .saturating_mul(limits::BYTES_PER_TOKEN)
    }
}

fn estimate_tokens(bytes: usize) -> u64 {
    bytes.div_ceil(limits::BYTES_PER_TOKEN) as u64
}

fn tokens(usage: &Usage) -> u64 {
    usage.input_tokens + usage.output_tokens
}
