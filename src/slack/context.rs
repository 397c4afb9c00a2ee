//! Reads what was said in a thread before a question.

use std::collections::{HashMap, HashSet, VecDeque};

use futures::future::join_all;

use super::Workspace;
use super::api::{Patience, SlackError, Stretch, Thread};
use super::message::{Message, Ts};
use crate::evidence::Redactor;
use crate::evidence::text::clip;
use crate::investigation::Remark;
use crate::limits;

/// Gives what it could read, and the reason if that is not all.
pub async fn read(
    workspace: &Workspace,
    thread: &Thread,
    question: &Ts,
    redactor: &Redactor,
) -> (Vec<Remark>, Option<SlackError>) {
    if thread.ts == *question {
        return (Vec::new(), None);
    }
    let (mut first, mut latest) = (None, VecDeque::new());
    let keep = |message: Message| {
        if message.ts == thread.ts {
            first = Some(message);
        } else if message.ts.time() < question.time() && !workspace.identity.wrote(&message) {
            latest.push_back(message);
            if latest.len() >= limits::THREAD_REMARKS {
                latest.pop_front();
            }
        }
    };
    let patience = Patience::new(limits::SLACK_BRIEF_PATIENCE);
    let outcome = workspace.client.read_thread(thread, Stretch::Before(question), patience, keep).await;

    let messages: Vec<Message> = first.into_iter().chain(latest).collect();
    let names = names(workspace, &messages).await;
    let remarks = messages.iter().filter_map(|message| {
        let user = message.user.as_deref();
        let author = message.bot_name().or(user.and_then(|id| names.get(id)).map(String::as_str)).or(user);
        // Redacted before it is clipped, because half of a secret might not be recognised.
        let words = redactor.redact(&message.words(&workspace.identity.user_id));
        let text = redactor.redact(&clip(&words, limits::REMARK_CHARS));
        let author = redactor.redact(author.unwrap_or("a bot")).to_string();
        Some(Remark { author, at: message.ts.time()?, text }).filter(|remark| !remark.text.is_empty())
    });
    (remarks.collect(), outcome.err())
}

async fn names<'a>(workspace: &Workspace, messages: &'a [Message]) -> HashMap<&'a str, String> {
    let people = messages.iter().filter(|message| message.bot_name().is_none());
    let ids: HashSet<&str> = people.filter_map(|message| message.user.as_deref()).collect();
    let mut lookups = Vec::new();
    for id in ids.into_iter().take(limits::AUTHOR_LOOKUPS) {
        lookups.push(async move {
            let lookup = workspace.person(id, limits::AUTHOR_LOOKUP_TIMEOUT);
            let person = tokio::time::timeout(limits::AUTHOR_LOOKUP_TIMEOUT, lookup).await.ok()?.ok()?;
            Some((id, person.label()?.to_owned()))
        });
    }
    join_all(lookups).await.into_iter().flatten().collect()
}
