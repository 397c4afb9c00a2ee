//! Everything that the bot says in Slack of its own accord, as Markdown.

use super::access::Refusal;
use super::api::SlackError;
use crate::evidence::text::{clip, clip_markdown, code};
use crate::report::CitedCause;

pub const NOTHING_TO_STOP: &str = "Nothing is running in this thread.";
pub const FIRST_ACTIVITY: &str = "Digging deeper…";
pub const ABANDONED: &str = "This was not checked further.";

pub fn refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::Channel(id) => {
            format!("I don't answer in this channel. To turn me on here, add {} to `INQUEST_CHANNELS`.", code(id))
        }
        Refusal::DirectMessage(user) => format!(
            "I don't answer your direct messages. To allow them, add {} to `slack.direct_messages` in my config.",
            code(user)
        ),
        Refusal::SharedChannel => "I don't answer in channels that are shared with another organisation.".into(),
        Refusal::Guest => "I don't answer guests. A full member of this workspace can ask for you.".into(),
        Refusal::Outsider => "I answer only members of the workspace that I am installed in.".into(),
    }
}

pub fn unknown_asker(error: &SlackError) -> String {
    format!("I could not check who is asking, so I looked at nothing. {error}.")
}

pub fn preliminary(activity: &str) -> String {
    format!("⏳ *Preliminary.* {}", clip_markdown(activity, 150))
}

pub fn correction(cause: Option<&CitedCause>) -> String {
    match cause {
        Some(cause) => {
            format!("🔁 **The likeliest cause has changed:** {}\nThe answer above is updated.", cause.summary)
        }
        None => "🔁 **The cause that I gave no longer stands.** The answer above is updated.".into(),
    }
}

pub fn unread_thread(error: &SlackError) -> String {
    format!("⚠️ I answered without reading all of this thread. {error}.")
}

pub fn postmortem_as_messages(reason: &str, postmortem: &str) -> String {
    format!("📎 I could not upload the postmortem, so here it is. {reason}.\n\n{postmortem}")
}

pub fn gave_up(reason: &str) -> String {
    format!("I could not finish this, and have stopped trying: {}. Mention me to try again.", code(&clip(reason, 400)))
}
