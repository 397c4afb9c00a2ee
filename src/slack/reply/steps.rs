//! Single writes to Slack, which has no idempotency key.
//!
//! The job is recorded before each write. That proves the lease, and leaves a note that the write may have happened.

use super::Reply;
use crate::limits;
use crate::slack::api::{Patience, SlackError, Stretch};
use crate::slack::markdown::Part;
use crate::slack::message::{Message, Tag, Ts};

impl Reply<'_> {
    pub(super) async fn record(&self) -> anyhow::Result<()> {
        Ok(self.lease.checkpoint(&self.job).await?)
    }

    /// Does nothing if the step has its message.
    pub(super) async fn post(&mut self, step: &str, part: &Part) -> anyhow::Result<()> {
        let mut patience = Patience::new(limits::SLACK_PATIENCE);
        while !self.job.progress.posted.contains_key(step) {
            self.job.progress.unconfirmed = Some(step.into());
            self.record().await?;
            match self.workspace.client.post_message(&self.job.thread, part, &self.tag(step)).await {
                Ok(ts) => self.settle(step, Some(ts)).await?,
                Err(error @ SlackError::Unanswered { .. }) => {
                    patience.wait(error).await?;
                    self.confirm_post().await?;
                }
                Err(error) => {
                    self.settle(step, None).await?;
                    patience.wait(error).await?;
                }
            }
        }
        Ok(())
    }

    /// False if the step has no message that can be rewritten, so that it needs a new one.
    pub(super) async fn update(&mut self, step: &str, part: &Part) -> anyhow::Result<bool> {
        let mut patience = Patience::new(limits::SLACK_PATIENCE);
        while let Some(ts) = self.job.progress.posted.get(step) {
            let Some(ts) = ts else {
                self.forget(step);
                break;
            };
            self.record().await?;
            match self.workspace.client.update_message(&self.job.thread.channel, ts, part).await {
                Ok(()) => return Ok(true),
                Err(error @ SlackError::Refused { .. }) => {
                    tracing::warn!("posting afresh: {error}");
                    self.forget(step);
                }
                Err(error) => patience.wait(error).await?,
            }
        }
        Ok(false)
    }

    fn forget(&mut self, step: &str) {
        self.job.progress.posted.remove(step);
        self.job.progress.replacements += 1;
    }

    /// Finds out whether a post that got no reply is in the thread.
    pub(super) async fn confirm_post(&mut self) -> anyhow::Result<()> {
        let Some(step) = self.job.progress.unconfirmed.clone() else { return Ok(()) };
        let tag = self.tag(&step);
        let found = self.find(|message| self.workspace.identity.wrote(message) && message.has_tag(&tag)).await?;
        self.settle(&step, found.map(Some)).await
    }

    /// A thread that may not be read counts as lacking the message: a doubled answer is better than none.
    pub(super) async fn find(&self, is_wanted: impl Fn(&Message) -> bool) -> Result<Option<Ts>, SlackError> {
        tokio::time::sleep(limits::SLACK_SETTLE).await;
        let mut found = None;
        let look = |message| found = found.take().or(is_wanted(&message).then_some(message.ts));
        let patience = Patience::new(limits::SLACK_PATIENCE);
        match self.workspace.client.read_thread(&self.job.thread, Stretch::After(&self.job.ts), patience, look).await {
            Ok(()) | Err(SlackError::Refused { .. }) => Ok(found),
            Err(error) => Err(error),
        }
    }

    async fn settle(&mut self, step: &str, posted: Option<Option<Ts>>) -> anyhow::Result<()> {
        self.job.progress.posted.extend(posted.map(|ts| (step.into(), ts)));
        self.job.progress.unconfirmed = None;
        self.record().await
    }

    fn tag(&self, step: &str) -> Tag {
        Tag { question: self.job.ts.clone(), step: format!("{step}/{}", self.job.progress.replacements) }
    }
}
