//! What is stored about a mention until it has been answered.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::api::Thread;
use super::controls::{Action, Controls};
use super::message::Ts;
use crate::evidence::Redacted;
use crate::store::Record;

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub thread: Thread,
    /// The message or click that is being answered.
    pub ts: Ts,
    pub task: Task,
    pub progress: Progress,
}

impl Record for Job {
    const COLLECTION: &str = "slack-mention";
    const FORMAT: u32 = 1;
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    Answer {
        sender: Sender,
        text: Redacted,
    },
    Click {
        sender: Sender,
        click: Click,
    },
    /// A reply that needs no investigation.
    Say(String),
    Alert(Box<super::AlertTask>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Click {
    pub action: Action,
    /// The id of the answer's audit record.
    pub answer: String,
    /// What was typed in the box.
    pub typed: Redacted,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sender {
    pub user: String,
    pub team: Option<String>,
    /// The workspace that the event came for, unless the channel is shared with another.
    pub home: Option<String>,
}

/// What has been done in Slack, so that another worker can carry on.
#[derive(Default, Serialize, Deserialize)]
pub struct Progress {
    /// The message that each step posted, if Slack said which it is.
    pub posted: BTreeMap<String, Option<Ts>>,
    /// A step whose post was sent with no reply yet.
    pub unconfirmed: Option<String>,
    /// What the answer's message says while it is marked preliminary.
    pub preliminary: Option<String>,
    /// The addresses that stay live in it.
    #[serde(default)]
    pub links: Vec<String>,
    /// The top cause that people were last notified of.
    pub announced: Option<String>,
    pub corrections: u32,
    /// How often a message that could not be updated was posted afresh. It keeps their tags apart.
    pub replacements: u32,
    /// Kept so that a later attempt delivers the rest of this answer, not part of another.
    pub conclusion: Option<Conclusion>,
    /// What goes under its last message.
    pub controls: Option<Controls>,
    pub upload: Upload,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Conclusion {
    pub message: String,
    pub headline: Headline,
    pub postmortem: Option<File>,
    /// Not stored, so that a later attempt never uploads it again.
    #[serde(skip)]
    pub chart: Option<Vec<u8>>,
}

/// An answer's top cause.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Headline {
    pub object: Option<String>,
    /// What to post if people were told of another.
    pub correction: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct File {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Upload {
    #[default]
    NotStarted,
    /// Slack has the file with this id, and may have put it in the thread.
    Staged(String),
    Shared,
    /// Why it goes out as messages.
    Failed(String),
}
