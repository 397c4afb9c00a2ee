//! Stores a click before it is acked. Who may do what is checked when the job runs.

use serde::Deserialize;

use super::Intake;
use crate::slack::api::Thread;
use crate::slack::controls::Action;
use crate::slack::job::{Click, Job, Progress, Sender, Task};
use crate::slack::message::Ts;
use crate::store::Priority;

/// A `block_actions` payload.
#[derive(Deserialize)]
struct Interaction {
    user: User,
    channel: Channel,
    message: Clicked,
    actions: [Used; 1],
}

#[derive(Deserialize)]
struct User {
    id: String,
    team_id: Option<String>,
}

#[derive(Deserialize)]
struct Channel {
    id: String,
}

#[derive(Deserialize)]
struct Clicked {
    ts: Ts,
    thread_ts: Option<Ts>,
}

#[derive(Deserialize)]
struct Used {
    action_id: Action,
    block_id: String,
    action_ts: Ts,
    value: Option<String>,
}

impl Intake {
    /// After an error the click must not be acked, so that Slack shows that it failed.
    pub(super) async fn accept_click(&self, payload: &str) -> anyhow::Result<()> {
        let Ok(Interaction { user, channel, message, actions: [used] }) = serde_json::from_str(payload) else {
            tracing::debug!("ignored an interaction that is not with one of the bot's controls");
            return Ok(());
        };
        let thread = Thread { channel: channel.id, ts: message.thread_ts.unwrap_or(message.ts) };
        let id = format!("slack-click:{}:{}:{}", thread.channel, user.id, used.action_ts);
        // A page must not wait behind an investigation.
        let queue = if used.action_id == Action::Page { format!("{}:page", thread.key()) } else { thread.key() };
        let typed = used.value.filter(|_| used.action_id == Action::RealCause).unwrap_or_default();
        let click = Click { action: used.action_id, answer: used.block_id, typed: self.redactor.redact(&typed) };
        let task = Task::Click { sender: Sender { user: user.id, team: user.team_id, home: None }, click };
        let job = Job { thread, ts: used.action_ts, task, progress: Progress::default() };
        self.store.enqueue(&queue, &id, Priority::Urgent, &job).await?;
        Ok(())
    }
}
