//! The line that divides an answer into the message and the postmortem.

pub const MARKER: &str = "===DRAFT POSTMORTEM===";

/// The message, and the postmortem if there is one.
pub fn split(answer: &str) -> (String, Option<String>) {
    match answer.split_once(MARKER) {
        Some((message, postmortem)) => (message.trim().into(), Some(postmortem.trim().into())),
        None => (answer.trim().into(), None),
    }
}
