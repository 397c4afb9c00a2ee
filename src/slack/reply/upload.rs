//! Puts files in the thread once. A postmortem that cannot be uploaded goes out as messages.

use super::Reply;
use crate::limits;
use crate::slack::api::{Patience, SlackError};
use crate::slack::job::{File, Upload};
use crate::slack::wording;

impl Reply<'_> {
    pub(super) async fn attach(&mut self, file: &File) -> anyhow::Result<()> {
        let mut patience = Patience::new(limits::SLACK_UPLOAD_PATIENCE);
        loop {
            let outcome = match self.job.progress.upload.clone() {
                Upload::Shared => return self.record().await,
                Upload::Failed(reason) => {
                    return self.post_text("postmortem", &wording::postmortem_as_messages(&reason, &file.text)).await;
                }
                Upload::NotStarted => self.upload(file).await,
                Upload::Staged(id) => self.finish_upload(&id, file).await,
            };
            if let Err(error) = outcome
                && let Err(error) = patience.wait(error.downcast::<SlackError>()?).await
            {
                tracing::warn!("posting the postmortem as messages: {error}");
                self.job.progress.upload = Upload::Failed(error.to_string());
            }
        }
    }

    /// One try: the answer stands without its chart.
    pub(super) async fn attach_chart(&mut self, png: &[u8]) {
        const NAME: &str = "chart.png";
        let client = &self.workspace.client;
        let shared = async { client.share_file(&self.job.thread, &client.stage_file(NAME, png).await?, NAME).await };
        if let Err(error) = shared.await {
            tracing::warn!("the chart was not uploaded: {error}");
        }
    }

    async fn upload(&mut self, file: &File) -> anyhow::Result<()> {
        let id = self.workspace.client.stage_file(&file.name, file.text.as_bytes()).await?;
        self.job.progress.upload = Upload::Staged(id.clone());
        self.share(&id, file).await
    }

    /// For a file that may be in the thread already. Slack shares a file only once, so trying again is safe.
    async fn finish_upload(&mut self, id: &str, file: &File) -> anyhow::Result<()> {
        if self.find(|message| message.has_file(id)).await?.is_some() {
            self.job.progress.upload = Upload::Shared;
            return Ok(());
        }
        match self.share(id, file).await {
            // Either the first try worked and is slow to show, or the staged file has lapsed.
            Err(error) if matches!(error.downcast_ref(), Some(SlackError::Refused { .. })) => {
                let found = self.find(|message| message.has_file(id)).await?;
                self.job.progress.upload = if found.is_some() { Upload::Shared } else { Upload::NotStarted };
                Ok(())
            }
            outcome => outcome,
        }
    }

    async fn share(&mut self, id: &str, file: &File) -> anyhow::Result<()> {
        self.record().await?;
        self.workspace.client.share_file(&self.job.thread, id, &file.name).await?;
        self.job.progress.upload = Upload::Shared;
        Ok(())
    }
}
