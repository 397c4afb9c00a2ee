//! A question from another program, and the reply to it.

use std::time::Duration;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use ring::rand::SystemRandom;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{Investigator, Question};
use crate::evidence::{Name, Permitted};
use crate::limits;
use crate::report::Answer;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Request {
    /// What to investigate, in any language. Name a namespace, workload, Service, pod or node, or nothing for the whole cluster.
    question: String,
    /// Investigate this namespace, whatever the question names.
    #[schemars(with = "Option<String>")]
    namespace: Option<Name>,
    /// How far back to read, such as 30m, 2h or 3d. The default is 1h.
    since: Option<String>,
    /// The `thread` of an earlier reply, to ask a follow-up.
    #[schemars(with = "Option<String>")]
    thread: Option<Name>,
    /// Write a postmortem draft, whatever the verdict.
    #[serde(default)]
    pub postmortem: bool,
}

#[derive(Serialize)]
pub struct Response {
    pub thread: String,
    #[serde(flatten)]
    pub answer: Answer,
}

#[derive(Debug, thiserror::Error)]
pub enum RequestError {
    #[error("{0}")]
    Invalid(String),
    #[error("this thread already has a question in hand: wait for its answer")]
    ThreadBusy,
    #[error("{} questions are already in hand: try again shortly", limits::CONCURRENT_REQUESTS)]
    Overloaded,
    #[error("{0:#}")]
    Failed(#[from] anyhow::Error),
}

impl Investigator {
    /// Run it to its end: `stop` is the way to cut it short. `asker` names the interface in the audit.
    pub async fn respond(
        &self,
        request: Request,
        asker: &str,
        stop: &CancellationToken,
    ) -> Result<Response, RequestError> {
        let _slot = self.requests.try_acquire().map_err(|_| RequestError::Overloaded)?;
        if request.question.trim().is_empty() || request.question.len() > limits::REQUEST_BYTES {
            return Err(RequestError::Invalid(format!("question: give 1 to {} bytes of text", limits::REQUEST_BYTES)));
        }
        let since = request.since.as_deref().map(parse_since).transpose();
        let id = random_id()?;
        let thread = request.thread.map_or(id.clone(), |thread| thread.to_string());
        // The prefix keeps a caller out of Slack's threads.
        let (session, text) = (format!("api:{thread}"), self.redactor.redact(&request.question));
        let question = Question {
            namespaces: request.namespace.into_iter().collect(),
            since: since.map_err(|advice| RequestError::Invalid(format!("since: {advice}")))?,
            wants_postmortem: request.postmortem,
            ..Question::new(session, id, asker.into(), Permitted::Everything, text)
        };
        let is_free = self.count_in_hand(&question.thread, 1).await? <= 1;
        let (updates, _) = tokio::sync::mpsc::unbounded_channel();
        let answer = if is_free { Some(self.answer(&question, &updates, stop).await) } else { None };
        if let Err(error) = self.count_in_hand(&question.thread, -1).await {
            tracing::warn!("{error}");
        }
        Ok(Response { thread, answer: answer.ok_or(RequestError::ThreadBusy)?? })
    }

    /// Over all replicas. The count expires, so that a crash cannot close a thread for good.
    async fn count_in_hand(&self, thread: &str, change: i64) -> anyhow::Result<i64> {
        const LIFETIME: Duration = Duration::from_mins(10);
        Ok(self.store.add(&format!("in-hand:{thread}"), change, LIFETIME).await?)
    }
}

pub fn parse_since(text: &str) -> Result<SignedDuration, String> {
    let length = text.parse::<Span>().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    let allowed = SignedDuration::from_mins(1)..=limits::LONGEST_WINDOW;
    length.ok().filter(|length| allowed.contains(length)).ok_or_else(|| {
        format!("give a time from 1m to {}d, such as 30m, 2h or 3d", limits::LONGEST_WINDOW.as_hours() / 24)
    })
}

fn random_id() -> anyhow::Result<String> {
    let random =
        ring::rand::generate(&SystemRandom::new()).map_err(|_| anyhow::anyhow!("the system gave no random numbers"))?;
    Ok(hex::encode::<[u8; 8]>(random.expose()))
}
