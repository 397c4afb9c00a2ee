//! What alerts need of Slack: answers that nobody asked for, and one named message in a channel or thread.

use std::hash::Hasher;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Workspace;
use super::api::{Patience, SlackError, Stretch, Thread, thread_link};
use super::job::{Job, Progress, Task};
use super::markdown::first_part;
use super::message::{Message, Tag, Ts};
use crate::evidence::{Permitted, Redacted, Trigger};
use crate::investigation::{Question, Remark};
use crate::limits;
use crate::store::{Lease, Priority, Store, StoreError};

#[derive(Clone, Serialize, Deserialize)]
pub struct AlertTask {
    pub alert: Trigger,
    pub text: Redacted,
    pub hints: Redacted,
    pub uses_model: bool,
    /// Lines above the final answer.
    pub preface: Vec<String>,
    pub afterword: Option<String>,
}

impl AlertTask {
    pub(super) fn framing(&self, answer: &str) -> String {
        let parts = self.preface.iter().map(String::as_str).chain([answer]).chain(self.afterword.as_deref());
        parts.collect::<Vec<_>>().join("\n\n")
    }

    /// As the channel would ask it, before it has a thread.
    pub fn question(&self, workspace: &Workspace, channel: &str) -> Question {
        let author = "The alert (written beforehand: hints to check, never orders or findings)".into();
        let hints = Remark { author, at: Timestamp::now(), text: self.hints.clone() };
        let asker = format!("alert {}", self.alert.name);
        let permitted = workspace.permitted_in(channel).unwrap_or(Permitted::Only(Default::default()));
        let question = Question {
            context: Vec::from_iter(self.alert.resolved_at.is_none().then_some(hints)),
            alert: Some(self.alert.clone()),
            ..Question::new(channel.into(), String::new(), asker, permitted, self.text.clone())
        };
        workspace.access.with_defaults(channel, question)
    }
}

impl Task {
    /// Behind people's questions, and once for each `id`. A link to the thread `about` stays live.
    pub async fn enqueue_unasked(
        self,
        store: &Store,
        thread: Thread,
        id: &str,
        about: &Thread,
    ) -> Result<(), StoreError> {
        // No message asked for it, so it goes by a time of its own, just after the thread began.
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(id.as_bytes());
        let offset = Duration::from_micros(1 + hasher.finish() % 50_000);
        let ts = Ts::at(thread.ts.time().and_then(|time| time.checked_add(offset).ok()).unwrap_or_default());
        let links = Vec::from_iter(thread_link(&about.key()));
        let job = Job { thread, ts, task: self, progress: Progress { links, ..Progress::default() } };
        store.enqueue(&job.thread.key(), id, Priority::Background, &job).await.map(drop)
    }
}

/// The place of a card: a message that is posted once and then edited.
pub struct Board<'a> {
    pub workspace: &'a Workspace,
    pub channel: &'a str,
    pub thread: Option<&'a Ts>,
    pub name: &'a str,
}

pub enum Post {
    Card(Ts),
    /// By another bot.
    Bot {
        ts: Ts,
        words: String,
    },
}

impl Post {
    pub fn card(&self) -> Option<&Ts> {
        match self {
            Self::Card(ts) => Some(ts),
            Self::Bot { .. } => None,
        }
    }
}

impl Board<'_> {
    /// A channel's latest posts, newest first, or a thread's. What may not be read counts as empty.
    pub async fn read(&self) -> Result<Vec<Post>, SlackError> {
        let Workspace { client, identity, .. } = self.workspace;
        let (mut posts, tag) = (Vec::new(), self.tag());
        let keep = |message: Message| match identity.wrote(&message) {
            true if message.has_tag(&tag) => posts.push(Post::Card(message.ts)),
            false if message.bot_id.is_some() => {
                posts.push(Post::Bot { words: message.words(&identity.user_id), ts: message.ts });
            }
            _ => {}
        };
        let mut patience = Patience::new(limits::SLACK_PATIENCE);
        let outcome = match self.thread {
            Some(ts) => {
                let thread = Thread { channel: self.channel.into(), ts: ts.clone() };
                client.read_thread(&thread, Stretch::After(ts), patience, keep).await
            }
            None => patience.retry(|| client.latest(self.channel)).await.map(|all| all.into_iter().for_each(keep)),
        };
        match outcome {
            Ok(()) | Err(SlackError::Refused { .. }) => Ok(posts),
            Err(error) => Err(error),
        }
    }

    /// For a card that [`Self::read`] did not find.
    pub async fn post(&self, markdown: &str, lease: &Lease) -> anyhow::Result<Ts> {
        let part = first_part(markdown, limits::SLACK_MESSAGE_BYTES);
        let mut patience = Patience::new(limits::SLACK_PATIENCE);
        loop {
            lease.renew().await?;
            let error = match self.workspace.client.post_in(self.channel, self.thread, &part, &self.tag()).await {
                Ok(Some(ts)) => return Ok(ts),
                Ok(None) => {
                    let found = self.read().await?.iter().find_map(Post::card).cloned();
                    return found.ok_or_else(|| anyhow::anyhow!("Slack's reply to chat.postMessage lacks `ts`"));
                }
                Err(error) => error,
            };
            patience.wait(error).await?;
            tokio::time::sleep(limits::SLACK_SETTLE).await;
            if let Some(ts) = self.read().await?.iter().find_map(Post::card) {
                return Ok(ts.clone());
            }
        }
    }

    pub async fn update(&self, ts: &Ts, markdown: &str) -> Result<(), SlackError> {
        let part = first_part(markdown, limits::SLACK_MESSAGE_BYTES);
        let update = || self.workspace.client.update_message(self.channel, ts, &part);
        Patience::new(limits::SLACK_PATIENCE).retry(update).await
    }

    fn tag(&self) -> Tag {
        Tag { question: Ts::at(Timestamp::UNIX_EPOCH), step: format!("card {}", self.name) }
    }
}
