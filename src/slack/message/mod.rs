//! A message as Slack sends it, in an event or from a thread.

mod layout;
mod typed;

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::layout::Layout;

const TAG_TYPE: &str = "inquest_reply";

#[derive(Deserialize)]
pub struct Message {
    pub ts: Ts,
    pub thread_ts: Option<Ts>,
    pub subtype: Option<String>,
    pub user: Option<String>,
    pub bot_id: Option<String>,
    username: Option<String>,
    bot_profile: Option<BotProfile>,
    text: Option<String>,
    #[serde(default)]
    blocks: Layout,
    #[serde(default)]
    attachments: Layout,
    files: Option<Vec<File>>,
    metadata: Option<Metadata>,
}

#[derive(Deserialize)]
struct BotProfile {
    name: Option<String>,
}

#[derive(Deserialize)]
struct File {
    id: Option<String>,
}

/// Any app may put anything here.
#[derive(Deserialize, Serialize)]
pub struct Metadata(serde_json::Value);

/// Marks a post as one step of the reply to one question, so that it can be found again.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Tag {
    pub question: Ts,
    pub step: String,
}

impl Tag {
    pub fn metadata(&self) -> Metadata {
        Metadata(serde_json::json!({ "event_type": TAG_TYPE, "event_payload": self }))
    }
}

impl Message {
    /// All that it says, as it was typed, without mentions of the bot. Alert bots often leave `text` empty.
    pub fn words(&self, bot: &str) -> String {
        let text = typed::as_typed(self.text.as_deref().unwrap_or_default(), bot);
        layout::with_layout(text, &self.blocks, &self.attachments, bot)
    }

    pub fn mentions(&self, user: &str) -> bool {
        let text = self.text.as_deref().unwrap_or_default();
        text.contains(&format!("<@{user}>")) || text.contains(&format!("<@{user}|"))
    }

    pub fn bot_name(&self) -> Option<&str> {
        self.username.as_deref().or(self.bot_profile.as_ref().and_then(|profile| profile.name.as_deref()))
    }

    pub fn has_tag(&self, tag: &Tag) -> bool {
        let payload = self.metadata.as_ref().and_then(|metadata| metadata.0.get("event_payload"));
        payload.is_some_and(|payload| Tag::deserialize(payload).is_ok_and(|found| found == *tag))
    }

    pub fn has_file(&self, id: &str) -> bool {
        self.files.iter().flatten().any(|file| file.id.as_deref() == Some(id))
    }
}

/// A message's id in its channel: seconds and microseconds, as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ts(String);

impl Ts {
    pub(super) fn at(time: Timestamp) -> Self {
        Self(format!("{}.{:06}", time.as_second(), time.subsec_microsecond()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn time(&self) -> Option<Timestamp> {
        let (seconds, micros) = self.0.split_once('.').unwrap_or((&self.0, "0"));
        Timestamp::new(seconds.parse().ok()?, micros.parse::<i32>().ok()?.checked_mul(1_000)?).ok()
    }
}

impl fmt::Display for Ts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
