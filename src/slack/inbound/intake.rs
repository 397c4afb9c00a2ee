//! Decides what an event asks for, and stores that before the event is acked.

use std::sync::Arc;

use anyhow::Context;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::evidence::Redactor;
use crate::limits;
use crate::slack::access::Place;
use crate::slack::api::{Patience, SlackError, Thread};
use crate::slack::job::{Job, Progress, Sender, Task};
use crate::slack::message::{Message, Ts};
use crate::slack::{Workspace, wording};
use crate::store::{Priority, Stopped, Store};

/// Other subtypes are edits, bots and housekeeping. An edit that adds a mention also arrives as `app_mention`.
const TYPED_SUBTYPES: [&str; 3] = ["file_share", "thread_broadcast", "me_message"];

#[derive(Deserialize)]
pub(super) struct Delivery {
    pub challenge: Option<String>,
    is_ext_shared_channel: Option<bool>,
    team_id: Option<String>,
    event: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Event {
    r#type: String,
    channel: String,
    channel_type: Option<String>,
    user_team: Option<String>,
    team: Option<String>,
    #[serde(flatten)]
    message: Message,
}

/// Hears what other bots post in some channels.
#[async_trait::async_trait]
pub trait Watcher: Send + Sync {
    fn watches(&self, channel: &str) -> bool;

    /// A message may be heard more than once.
    async fn hear(&self, message: &Thread, words: &str) -> anyhow::Result<()>;
}

pub struct Intake {
    pub(super) workspace: Arc<Workspace>,
    pub(super) store: Store,
    pub(super) redactor: Redactor,
    watcher: Arc<dyn Watcher>,
}

impl Intake {
    pub fn new(workspace: Arc<Workspace>, store: Store, redactor: Redactor, watcher: Arc<dyn Watcher>) -> Self {
        Self { workspace, store, redactor, watcher }
    }

    /// After an error the delivery must not be acked, so that Slack sends it again.
    pub(super) async fn accept(&self, delivery: Delivery) -> anyhow::Result<()> {
        let Some(event) = delivery.event.as_deref().and_then(message_event) else { return Ok(()) };
        let is_shared = delivery.is_ext_shared_channel == Some(true);
        if self.is_watched(&event, is_shared) {
            let words = event.message.words(&self.workspace.identity.user_id);
            return self.watcher.hear(&Thread { channel: event.channel, ts: event.message.ts }, &words).await;
        }
        let Some(sender) = self.typist(&event) else { return Ok(()) };
        let Event { channel, message, .. } = &event;
        let bot = &self.workspace.identity.user_id;
        let is_direct = event.channel_type.as_deref() == Some("im") || channel.starts_with('D');
        let is_for_bot = is_direct || event.r#type == "app_mention" || message.mentions(bot);
        let place = Place { channel, is_direct, is_shared };
        let sender = Sender { home: delivery.team_id.filter(|_| !is_shared), ..sender };
        let admitted = self.workspace.access.admit_place(&place, &sender.user);
        let thread = Thread { channel: channel.clone(), ts: message.thread_ts.as_ref().unwrap_or(&message.ts).clone() };
        // One mention comes as two kinds of event, and again when edited. Only its channel and time stay the same.
        let id = format!("slack:{channel}:{}", message.ts);
        let words = message.words(bot);

        let task = match admitted {
            Err(refusal) => Task::Say(wording::refusal(&refusal)),
            Ok(()) if is_stop(&words) && self.may_stop(&sender).await? => {
                // The two events of one message must not each decide, so only the first to arrive does.
                match self.store.stop(&thread.key(), &format!("{id}:stop")).await? {
                    Stopped::Nothing => Task::Say(wording::NOTHING_TO_STOP.into()),
                    Stopped::Already => return Ok(()),
                    Stopped::Job => {
                        self.react(channel, &message.ts, "octagonal_sign");
                        return Ok(());
                    }
                }
            }
            Ok(()) if is_for_bot => Task::Answer { sender, text: self.redactor.redact(&words) },
            Ok(()) => return Ok(()),
        };
        if is_for_bot {
            let job = Job { thread, ts: message.ts.clone(), task, progress: Progress::default() };
            let is_new = self.store.enqueue(&job.thread.key(), &id, Priority::Urgent, &job).await?;
            if is_new && matches!(job.task, Task::Answer { .. }) {
                self.react(channel, &message.ts, "eyes");
            }
        }
        Ok(())
    }

    fn typist(&self, event: &Event) -> Option<Sender> {
        let is_typed = event.message.subtype.as_deref().is_none_or(|subtype| TYPED_SUBTYPES.contains(&subtype))
            && !self.workspace.identity.wrote(&event.message);
        let sender = Sender {
            user: event.message.user.clone()?,
            team: event.user_team.clone().or(event.team.clone()),
            home: None,
        };
        is_typed.then_some(sender)
    }

    /// Another bot's new message at the top of a watched channel.
    fn is_watched(&self, Event { channel, message, .. }: &Event, is_shared: bool) -> bool {
        let place = Place { channel, is_direct: false, is_shared };
        self.watcher.watches(channel)
            && message.bot_id.is_some()
            && message.subtype.as_deref().is_none_or(|subtype| matches!(subtype, "bot_message" | "file_share"))
            && message.thread_ts.as_ref().is_none_or(|thread| *thread == message.ts)
            && !self.workspace.identity.wrote(message)
            && (!is_shared || self.workspace.access.admit_place(&place, "").is_ok())
    }

    /// Checked here, because a job would wait behind the very work that it is meant to stop.
    async fn may_stop(&self, sender: &Sender) -> anyhow::Result<bool> {
        let Workspace { access, identity, .. } = &*self.workspace;
        let lookup = self.workspace.person(&sender.user, limits::STOP_LOOKUP_TIMEOUT);
        match tokio::time::timeout(limits::STOP_LOOKUP_TIMEOUT, lookup).await.context("Slack is slow to answer")? {
            Ok(person) => Ok(!person.is_bot && access.admit_person(&person, sender, identity).is_ok()),
            Err(SlackError::Refused { .. }) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }

    /// In the background: the ack does not wait for it, and a question behind another still shows that it was heard.
    fn react(&self, channel: &str, ts: &Ts, emoji: &'static str) {
        let (client, channel, ts) = (self.workspace.client.clone(), channel.to_owned(), ts.clone());
        tokio::spawn(async move {
            let mut patience = Patience::new(limits::SLACK_BRIEF_PATIENCE);
            if let Err(error) = patience.retry(|| client.react(&channel, &ts, emoji)).await {
                tracing::warn!("could not react to a message: {error}");
            }
        });
    }
}

fn message_event(event: &RawValue) -> Option<Event> {
    let event: Event = serde_json::from_str(event.get())
        .inspect_err(|error| tracing::debug!(column = error.column(), "ignored an event that is not a message"))
        .ok()?;
    matches!(event.r#type.as_str(), "app_mention" | "message").then_some(event)
}

/// The whole message is the order: "why did it stop?" is a question.
fn is_stop(words: &str) -> bool {
    const ORDERS: &str =
        "stop cancel abort halt arrête arrete arrêtez arretez annule annulez stopp abbrechen cancela стоп";
    const PADDING: &str = "please pls it that this now ok thanks investigating the investigation stp svp s il te vous plaît plait toi bitte";
    let is_among = |list: &str, word: &str| list.split(' ').any(|each| each == word);
    let words = words.to_lowercase();
    let mut rest = words
        .split(|each: char| !each.is_alphanumeric())
        .filter(|word| !word.is_empty() && !is_among(PADDING, word))
        .peekable();
    rest.peek().is_some() && rest.all(|word| is_among(ORDERS, word))
}
