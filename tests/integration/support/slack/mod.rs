//! A Slack workspace behind the real Web API, as strict as its documents.
//!
//! The test fails when the fake is dropped if the bot broke one of Slack's rules, or wrote something that the test
//! did not read.

mod controls;
mod methods;
mod rules;
mod socket;
mod workspace;

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use tokio::sync::Notify;

pub use self::methods::Fault;
pub use self::socket::Links;
use self::workspace::Workspace;
pub use self::workspace::{Thread, Written};
use super::wait::within;

pub const BOT_TOKEN: &str = "xoxb-fake";
pub const APP_TOKEN: &str = "xapp-fake";
pub const SIGNING_SECRET: &str = "fake-signing-secret";
pub const TEAM: &str = "T1";
pub const BOT: &str = "UBOT";
pub const MEMBER: &str = "UMEMBER";
pub const GUEST: &str = "UGUEST";
pub const OUTSIDER: &str = "UOUTSIDER";
pub const OTHER_BOT: &str = "UOTHERBOT";

pub struct FakeSlack {
    pub api_url: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    workspace: Mutex<Workspace>,
    changed: Notify,
}

impl FakeSlack {
    pub async fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let address = super::serve(methods::router(shared.clone())).await;
        shared.workspace.lock().unwrap().url = format!("http://{address}");
        Self { api_url: format!("http://{address}/api"), shared }
    }

    fn workspace(&self) -> MutexGuard<'_, Workspace> {
        self.shared.workspace.lock().unwrap()
    }

    /// Puts someone's message in a channel or thread, and gives it as an event would. Delivering is up to the test.
    pub fn write(&self, channel: &str, thread: Option<&Thread>, message: Value) -> Value {
        let mut event = self.workspace().add(channel, thread.map(|thread| thread.ts.as_str()), message);
        event["channel"] = channel.into();
        event["channel_type"] = json!(if channel.starts_with('D') { "im" } else { "channel" });
        event
    }

    /// The next calls to `method` go wrong in these ways.
    pub fn fail(&self, method: &str, faults: impl IntoIterator<Item = Fault>) {
        self.workspace().faults.entry(method.into()).or_default().extend(faults);
    }

    /// Forgets the faults that are still to come.
    pub fn recover(&self) {
        self.workspace().faults.clear();
    }

    pub fn revoke(&self, scope: &str) {
        self.workspace().revoked.push(scope.into());
    }

    pub fn delete(&self, ts: &str) {
        self.workspace().messages.retain(|(_, message)| message["ts"] != ts);
    }

    pub fn calls(&self, method: &str) -> usize {
        self.workspace().calls.iter().filter(|called| *called == method).count()
    }

    /// The next thing that the bot writes in the thread.
    pub async fn next(&self, thread: &Thread) -> Written {
        self.until("the bot to write", |workspace| {
            let position = workspace.unread.iter().position(|(place, _)| place == thread)?;
            Some(workspace.unread.remove(position).1)
        })
        .await
    }

    /// All that is unread in the thread, without waiting.
    pub fn take_all(&self, thread: &Thread) -> Vec<Written> {
        self.workspace().unread.extract_if(.., |(place, _)| place == thread).map(|(_, written)| written).collect()
    }

    /// Gives the message's `ts` and Markdown.
    pub async fn post(&self, thread: &Thread) -> (String, String) {
        match self.next(thread).await {
            Written::Post { ts, text } => (ts, text),
            other => panic!("expected a post, got {other:?}"),
        }
    }

    /// The next thread that the bot opens in a channel, and its first message.
    pub async fn new_thread(&self, channel: &str) -> (Thread, String) {
        let opens = |(thread, written): &&(Thread, Written)| {
            thread.channel == channel && matches!(written, Written::Post { ts, .. } if *ts == thread.ts)
        };
        let thread = self.until("a new thread", |workspace| Some(workspace.unread.iter().find(opens)?.0.clone())).await;
        let (_, text) = self.post(&thread).await;
        (thread, text)
    }

    /// For writes that come in no fixed order. Gives all that it read.
    pub async fn until_each_is_said(&self, thread: &Thread, phrases: &[&str]) -> Vec<String> {
        let mut said: Vec<String> = Vec::new();
        while !phrases.iter().all(|phrase| said.iter().any(|text| text.contains(phrase))) {
            let (Written::Post { text, .. } | Written::Update { text, .. } | Written::File { text, .. }) =
                self.next(thread).await;
            eprintln!("{text}");
            said.push(text);
        }
        said
    }

    /// Reads updates of that message up to the first whose text passes `is_wanted`.
    pub async fn update(&self, thread: &Thread, of: &str, is_wanted: impl Fn(&str) -> bool) -> String {
        loop {
            match self.next(thread).await {
                Written::Update { ts, text } if ts == of && is_wanted(&text) => return text,
                Written::Update { ts, .. } if ts == of => {}
                other => panic!("expected an update of {of}, got {other:?}"),
            }
        }
    }

    /// Gives the file's name and content, which is in base64 if it is not text.
    pub async fn file(&self, thread: &Thread) -> (String, String) {
        match self.next(thread).await {
            Written::File { name, text } => (name, text),
            other => panic!("expected a file, got {other:?}"),
        }
    }

    /// Reads up to the next file. Gives the text last posted or updated, and the file's content.
    pub async fn answer_before_file(&self, thread: &Thread) -> (String, String) {
        let mut answer = String::new();
        loop {
            match self.next(thread).await {
                Written::File { text, .. } => return (answer, text),
                Written::Post { text, .. } | Written::Update { text, .. } => answer = text,
            }
        }
    }

    pub async fn reaction(&self, to: &str) -> String {
        self.until("a reaction", |workspace| workspace.reactions.get(to).cloned()).await
    }

    async fn until<T>(&self, what: &str, mut look: impl FnMut(&mut Workspace) -> Option<T>) -> T {
        let watch = async {
            loop {
                let changed = self.shared.changed.notified();
                let found = {
                    let mut workspace = self.workspace();
                    assert!(workspace.violations.is_empty(), "{:#?}", workspace.violations);
                    look(&mut workspace)
                };
                match found {
                    Some(found) => return found,
                    None => changed.await,
                }
            }
        };
        within(what, watch).await
    }
}

impl Drop for FakeSlack {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let workspace = self.workspace();
            assert!(workspace.violations.is_empty(), "{:#?}", workspace.violations);
            assert!(workspace.unread.is_empty(), "the test did not read {:#?}", workspace.unread);
        }
    }
}
