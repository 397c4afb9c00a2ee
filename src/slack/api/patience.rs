//! When to try Slack again.

use std::time::{Duration, Instant};

use super::SlackError;
use crate::limits;

pub struct Patience {
    deadline: Option<Instant>,
    pause: Duration,
}

impl Patience {
    pub fn new(length: Duration) -> Self {
        Self { deadline: Some(Instant::now() + length), ..Self::endless() }
    }

    /// Only a refusal ends it.
    pub fn endless() -> Self {
        Self { deadline: None, pause: limits::SLACK_FIRST_RETRY }
    }

    /// Only for calls that are safe to repeat.
    pub async fn retry<T, F: Future<Output = Result<T, SlackError>>>(
        &mut self,
        call: impl Fn() -> F,
    ) -> Result<T, SlackError> {
        loop {
            match call().await {
                Ok(reply) => return Ok(reply),
                Err(error) => self.wait(error).await?,
            }
        }
    }

    /// Waits until the call is worth making again, or gives the error back.
    pub async fn wait(&mut self, error: SlackError) -> Result<(), SlackError> {
        let pause = match &error {
            SlackError::Refused { .. } => return Err(error),
            SlackError::Throttled { wait, .. } => self.pause.max(*wait),
            SlackError::Unanswered { .. } => self.pause,
        };
        if self.deadline.is_some_and(|deadline| Instant::now() + pause > deadline) {
            return Err(error);
        }
        tracing::warn!("{error}; trying again in {pause:.1?}");
        self.pause = (self.pause * 2).min(limits::SLACK_LONGEST_RETRY);
        tokio::time::sleep(pause).await;
        Ok(())
    }
}
