//! Everything that the bot says in Slack of its own accord, as Markdown.

use super::access::Refusal;
use super::api::SlackError;
use crate::evidence::Scope;
use crate::evidence::text::{clip, clip_markdown, code};
use crate::investigation::past::Ruling;
use crate::paging::{Page, PageError};
use crate::report::CitedCause;

pub const NOTHING_TO_STOP: &str = "Nothing is running in this thread.";
pub const FIRST_ACTIVITY: &str = "Digging deeper…";
pub const FORGOTTEN: &str = "I no longer have that answer. Mention me to look again.";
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
        Refusal::NoRule => "No rule under `slack.access` in my config lets me read anything for you here.".into(),
        Refusal::WiderAnswer => "That answer covers more than `slack.access` lets you ask about here.".into(),
        Refusal::UnreadGroup(error) => format!("I could not check your groups, so I looked at nothing. {error}."),
        Refusal::TooMany(most) => format!(
            "You have reached the limit of {most} an hour (`slack.questions_per_hour`). A teammate can ask for you."
        ),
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

/// The question that a button stands for. It names the place, as a person would.
pub fn asked_by_button(wants_postmortem: bool, scope: &Scope) -> String {
    let request = if wants_postmortem { "Write the postmortem" } else { "Dig deeper: why is this happening?" };
    let subjects = scope.subjects.iter().map(|subject| format!("\n{}", subject.name));
    let cluster = scope.cluster.name().map(|name| format!("\ncluster: {name}"));
    [request.to_owned()].into_iter().chain(subjects).chain(cluster).collect()
}

pub fn judged(by: &str, ruling: &Ruling) -> String {
    let by = code(by);
    match ruling {
        Ruling::Right => format!("✅ {by} marked this answer right. I will remember it."),
        Ruling::Wrong { real_cause: None } => format!("❌ {by} marked this answer wrong. What was the real cause?"),
        Ruling::Wrong { real_cause: Some(cause) } => {
            format!("📝 {by} gave the real cause, which I will remember: {}", code(cause))
        }
    }
}

/// PagerDuty says only that it has the event, not that anyone was reached.
pub fn paged(Page { by, at }: &Page, user: &str) -> String {
    format!("📟 {} ({}) paged at {}. PagerDuty has accepted the alert.", code(by), code(user), at.strftime("%H:%M UTC"))
}

pub fn already_paged(Page { by, at }: &Page) -> String {
    format!(
        "{} already paged from this thread at {}, so I did not page again.",
        code(by),
        at.strftime("%b %-d %H:%M UTC")
    )
}

pub fn may_not_page(by: &str, user: &str) -> String {
    format!(
        "**Nobody was paged:** {} may not page. To allow it, add {} to `paging.allow` in my config.",
        code(by),
        code(user)
    )
}

pub fn page_failed(by: &str, error: &PageError) -> String {
    let outcome = match error {
        PageError::Refused(_) => "Nobody was paged",
        PageError::Unanswered(_) => "The page may not have gone out",
    };
    format!(
        "⚠️ **{outcome}** for {}: {}. Press Page again, or use PagerDuty itself.",
        code(by),
        code(&clip(&error.to_string(), 300))
    )
}
