//! Everything that one question puts in its thread. Any step may be run again by another worker.

mod steps;
mod upload;

use super::controls::Controls;
use super::job::{Conclusion, Headline, Job};
use super::markdown::{Part, first_part, linked_parts, parts};
use super::{Workspace, wording};
use crate::limits;
use crate::store::Lease;

/// The step that posts the message which is later updated.
const ANSWER: &str = "answer";

pub struct Reply<'a> {
    workspace: &'a Workspace,
    lease: &'a Lease,
    job: Job,
}

impl<'a> Reply<'a> {
    pub async fn resume(workspace: &'a Workspace, lease: &'a Lease) -> anyhow::Result<Self> {
        let mut reply = Self { workspace, lease, job: lease.job()? };
        reply.confirm_post().await?;
        Ok(reply)
    }

    pub fn job(&self) -> &Job {
        &self.job
    }

    pub fn allow_links(&mut self, links: &[String]) {
        self.job.progress.links = links.into();
    }

    /// They go under the conclusion.
    pub fn offer(&mut self, controls: Controls) {
        self.job.progress.controls = Some(controls);
    }

    pub async fn show_preliminary(&mut self, message: &str, headline: &Headline, activity: &str) -> anyhow::Result<()> {
        self.job.progress.preliminary = Some(message.into());
        self.show(&with_status(message, &self.job.progress.links, &wording::preliminary(activity)), headline).await
    }

    /// Changes the line under a preliminary answer. It is tried once, because the next change replaces it anyway.
    pub async fn show_status(&mut self, status: &str) -> anyhow::Result<()> {
        let progress = &self.job.progress;
        if let Some((message, ts)) =
            progress.preliminary.as_ref().zip(progress.posted.get(ANSWER).and_then(Option::as_ref))
        {
            self.record().await?;
            let part = with_status(message, &progress.links, status);
            if let Err(error) = self.workspace.client.update_message(&self.job.thread.channel, ts, &part).await {
                tracing::debug!("skipped a status update: {error}");
            }
        }
        Ok(())
    }

    pub async fn conclude(&mut self, conclusion: Conclusion) -> anyhow::Result<()> {
        self.job.progress.conclusion = Some(conclusion.clone());
        let mut parts = linked_parts(&conclusion.message, &self.job.progress.links, limits::SLACK_MESSAGE_BYTES);
        if let Some(last) = parts.last_mut() {
            last.set_controls(self.job.progress.controls.clone());
        }
        for (index, part) in parts.iter().enumerate() {
            if index > 0 {
                self.post(&format!("{ANSWER}-{index}"), part).await?;
            } else if self.job.progress.preliminary.is_some() {
                // Should the job be abandoned in between, it is this text that stays.
                self.job.progress.preliminary = Some(conclusion.message.clone());
                self.show(part, &conclusion.headline).await?;
                self.job.progress.preliminary = None;
            } else {
                self.post(ANSWER, part).await?;
            }
        }
        if let Some(png) = &conclusion.chart {
            self.attach_chart(png).await;
        }
        match &conclusion.postmortem {
            Some(file) => self.attach(file).await,
            None => Ok(()),
        }
    }

    /// Leaves no message saying that work is going on.
    pub async fn abandon(&mut self, message: &str) -> anyhow::Result<()> {
        self.post_text("failure", message).await?;
        self.show_status(wording::ABANDONED).await
    }

    /// Posts the answer's message or rewrites it. Slack tells nobody of an edit, so a new cause is also a new reply.
    async fn show(&mut self, part: &Part, headline: &Headline) -> anyhow::Result<()> {
        if !self.update(ANSWER, part).await? {
            self.job.progress.announced = headline.object.clone();
            return self.post(ANSWER, part).await;
        }
        if self.job.progress.announced != headline.object {
            let object = headline.object.as_deref().unwrap_or_default();
            self.post_text(&format!("correction-{} {object}", self.job.progress.corrections), &headline.correction)
                .await?;
            self.job.progress.announced = headline.object.clone();
            self.job.progress.corrections += 1;
            self.record().await?;
        }
        Ok(())
    }

    async fn post_text(&mut self, step: &str, markdown: &str) -> anyhow::Result<()> {
        for (index, part) in parts(markdown, limits::SLACK_MESSAGE_BYTES).iter().enumerate() {
            self.post(&format!("{step}-{index}"), part).await?;
        }
        Ok(())
    }
}

fn with_status(message: &str, links: &[String], status: &str) -> Part {
    let message = linked_parts(message, links, limits::SLACK_MESSAGE_BYTES).into_iter().next().unwrap_or_default();
    message.followed_by(&first_part(status, limits::SLACK_STATUS_BYTES))
}
