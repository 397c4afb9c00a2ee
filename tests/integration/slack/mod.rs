//! Conversations with the real binary, through a fake Slack.

mod access;
mod answers;
mod delivery;
mod fault_run;
mod faults;
mod memory;
pub mod model;
mod paging;
mod replicas;
mod rules;
mod setup;
mod socket;

use crate::support::slack::{FakeSlack, Thread};

const QUESTION: &str = "Que se passe t-il dans le namespace toto ?";
/// In the recording's logs.
const NGINX_ERROR: &str = "unknown directive";

/// Reads the first answer to an incident: one message and one file.
async fn diagnosis(slack: &FakeSlack, thread: &Thread) -> String {
    let (_, answer) = slack.post(thread).await;
    assert!(answer.contains(NGINX_ERROR) && !answer.contains("Preliminary"), "{answer}");
    slack.file(thread).await;
    answer
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}
