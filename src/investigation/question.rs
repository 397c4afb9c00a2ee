//! What an entry point hands over, and what it hears back while it waits.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};

use crate::evidence::{Name, Permitted, Redacted, Redactor, Scope, Trigger};
use crate::report::Answer;
use crate::sources::ReadContext;

#[derive(Clone, Debug)]
pub struct Question {
    /// The session it belongs to. The caller sees to it that a thread has one question in hand at a time.
    pub thread: String,
    /// Unique in its thread. Asking again with the same id replaces that turn rather than adding one.
    pub id: String,
    pub text: Redacted,
    pub asker: String,
    pub permitted: Permitted,
    /// What others wrote in the thread before the question, oldest first.
    pub context: Vec<Remark>,
    /// Given outright, so that the text is not searched for any.
    pub namespaces: Vec<Name>,
    /// Used when neither the question nor the thread names anything.
    pub default_namespaces: Vec<Name>,
    /// Used when neither the question nor the thread names a cluster.
    pub default_cluster: Option<Name>,
    pub since: Option<SignedDuration>,
    /// The asker wants a postmortem whatever the text says.
    pub wants_postmortem: bool,
    pub record_to: Option<PathBuf>,
    /// Its labels set the scope.
    pub alert: Option<Trigger>,
}

impl Question {
    /// Its text alone sets the scope.
    pub fn new(thread: String, id: String, asker: String, permitted: Permitted, text: Redacted) -> Self {
        Self {
            thread,
            id,
            text,
            asker,
            permitted,
            context: Vec::new(),
            namespaces: Vec::new(),
            default_namespaces: Vec::new(),
            default_cluster: None,
            since: None,
            wants_postmortem: false,
            record_to: None,
            alert: None,
        }
    }

    /// What every read for it carries.
    pub(super) fn read_context(&self, scope: &Scope, redactor: &Redactor) -> ReadContext {
        let context = ReadContext::new(scope.cluster.clone(), self.permitted.clone(), scope.window, redactor);
        ReadContext { recording: self.record_to.is_some(), ..context }
    }
}

/// What an entry point may ask for besides an answer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    /// The answer is to cost nothing.
    pub without_model: bool,
    /// How much it will add to the message, which code then keeps that much shorter.
    pub framing_chars: usize,
}

#[derive(Clone, Debug)]
pub struct Remark {
    pub author: String,
    pub at: Timestamp,
    pub text: Redacted,
}

#[derive(Clone, Debug)]
pub enum Update {
    /// A diagnosis to show now, with no postmortem. A final answer follows.
    Preliminary(Box<Answer>),
    /// What is being done, in a few words of Markdown.
    Activity(String),
}

/// Sending never waits, so a slow listener cannot hold up the investigation.
pub type Updates = tokio::sync::mpsc::UnboundedSender<Update>;
