//! The Web API methods that the bot calls.
//!
//! slack-morphism's client is not used: it drops fields that the access rules and alert messages depend on, and it
//! cannot say whether a failed write may have happened.

mod client;
mod patience;

use secrecy::SecretString;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

pub use client::{Client, SlackError};
pub use patience::Patience;

use super::controls::Controls;
use super::markdown::Part;
use super::message::{Message, Tag, Ts};
use crate::limits;
use crate::tls::is_private;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Thread {
    pub channel: String,
    /// Of its first message.
    pub ts: Ts,
}

impl Thread {
    /// Names its session and its queue.
    pub fn key(&self) -> String {
        format!("slack:{}:{}", self.channel, self.ts)
    }
}

/// The address of the thread with this [`Thread::key`]. Slack sends a reader on to their own workspace.
pub fn thread_link(key: &str) -> Option<String> {
    let (channel, ts) = key.strip_prefix("slack:")?.split_once(':')?;
    let id = ts.replace('.', "");
    let is_plain = channel.chars().chain(id.chars()).all(|each| each.is_ascii_alphanumeric());
    is_plain.then(|| format!("https://slack.com/archives/{channel}/p{id}"))
}

#[derive(Deserialize)]
pub struct Identity {
    pub user_id: String,
    pub bot_id: Option<String>,
    pub team_id: Option<String>,
    #[serde(default)]
    pub team: String,
    pub enterprise_id: Option<String>,
    #[serde(skip)]
    pub scopes: Option<Vec<String>>,
}

impl Identity {
    pub fn wrote(&self, message: &Message) -> bool {
        message.user.as_ref() == Some(&self.user_id) || (message.bot_id.is_some() && message.bot_id == self.bot_id)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Person {
    pub name: Option<String>,
    pub real_name: Option<String>,
    pub team_id: Option<String>,
    pub enterprise_user: Option<EnterpriseUser>,
    pub is_bot: bool,
    pub is_stranger: bool,
    pub is_restricted: bool,
    pub is_ultra_restricted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct EnterpriseUser {
    pub enterprise_id: String,
}

impl Person {
    pub fn label(&self) -> Option<&str> {
        [&self.real_name, &self.name].into_iter().flatten().map(String::as_str).find(|name| !name.is_empty())
    }
}

pub enum Stretch<'a> {
    Before(&'a Ts),
    After(&'a Ts),
}

impl Client {
    pub async fn identity(&self, mut patience: Patience) -> Result<Identity, SlackError> {
        let call = || self.ask::<Identity>("auth.test");
        let (identity, headers) = patience.retry(call).await?;
        let scopes = headers.get("x-oauth-scopes").and_then(|scopes| scopes.to_str().ok());
        Ok(Identity {
            scopes: scopes.map(|list| list.split(',').map(|scope| scope.trim().into()).collect()),
            ..identity
        })
    }

    pub async fn person(&self, id: &str) -> Result<Person, SlackError> {
        #[derive(Deserialize)]
        struct Reply {
            user: Person,
        }
        self.get::<Reply>("users.info", &[("user", id)]).await.map(|reply| reply.user)
    }

    pub async fn members(&self, group: &str) -> Result<Vec<String>, SlackError> {
        #[derive(Deserialize)]
        struct Reply {
            users: Vec<String>,
        }
        self.get::<Reply>("usergroups.users.list", &[("usergroup", group)]).await.map(|reply| reply.users)
    }

    /// Oldest first, page by page. Slack repeats the thread's first message on each page, whatever the stretch.
    pub async fn read_thread(
        &self,
        thread: &Thread,
        stretch: Stretch<'_>,
        mut patience: Patience,
        mut each: impl FnMut(Message),
    ) -> Result<(), SlackError> {
        #[derive(Deserialize)]
        struct Page {
            messages: Vec<Message>,
            response_metadata: Option<Next>,
        }
        #[derive(Deserialize)]
        struct Next {
            next_cursor: Option<String>,
        }
        let limit = limits::THREAD_PAGE_MESSAGES.to_string();
        let bound = match stretch {
            Stretch::Before(ts) => ("latest", ts.as_str()),
            Stretch::After(ts) => ("oldest", ts.as_str()),
        };
        let mut cursor: Option<String> = None;
        for _ in 0..limits::THREAD_PAGES {
            let mut query = vec![("channel", &*thread.channel), ("ts", thread.ts.as_str()), ("limit", &limit), bound];
            query.push(("include_all_metadata", "true"));
            query.extend(cursor.as_deref().map(|cursor| ("cursor", cursor)));
            let page: Page = patience.retry(|| self.get("conversations.replies", &query)).await?;
            page.messages.into_iter().for_each(&mut each);
            cursor = page.response_metadata.and_then(|next| next.next_cursor).filter(|next| !next.is_empty());
            if cursor.is_none() {
                return Ok(());
            }
        }
        Err(SlackError::refused("conversations.replies", "thread_too_long"))
    }

    /// A channel's latest messages, newest first.
    pub async fn latest(&self, channel: &str) -> Result<Vec<Message>, SlackError> {
        #[derive(Deserialize)]
        struct Page {
            messages: Vec<Message>,
        }
        let limit = limits::CHANNEL_MESSAGES.to_string();
        let query = [("channel", channel), ("limit", &limit), ("include_all_metadata", "true")];
        self.get::<Page>("conversations.history", &query).await.map(|page| page.messages)
    }

    pub async fn react(&self, channel: &str, ts: &Ts, emoji: &str) -> Result<(), SlackError> {
        let body = json!({ "channel": channel, "timestamp": ts, "name": emoji });
        self.post::<IgnoredAny>("reactions.add", &body).await.map(drop)
    }

    pub async fn post_message(&self, thread: &Thread, part: &Part, tag: &Tag) -> Result<Option<Ts>, SlackError> {
        self.post_in(&thread.channel, Some(&thread.ts), part, tag).await
    }

    /// `None` if Slack took the message without saying where it is.
    pub async fn post_in(
        &self,
        channel: &str,
        thread: Option<&Ts>,
        part: &Part,
        tag: &Tag,
    ) -> Result<Option<Ts>, SlackError> {
        let mut arguments = json!({
            "channel": channel,
            "metadata": tag.metadata(),
            "unfurl_links": false,
            "unfurl_media": false,
        });
        if let Some(ts) = thread {
            arguments["thread_ts"] = ts.as_str().into();
        }
        self.write_message("chat.postMessage", arguments, part).await
    }

    pub async fn update_message(&self, channel: &str, ts: &Ts, part: &Part) -> Result<(), SlackError> {
        self.write_message("chat.update", json!({ "channel": channel, "ts": ts }), part).await.map(drop)
    }

    /// A Markdown block, with plain text for notifications and screen readers. That stands alone if the block is refused.
    async fn write_message(
        &self,
        method: &'static str,
        mut arguments: serde_json::Value,
        part: &Part,
    ) -> Result<Option<Ts>, SlackError> {
        #[derive(Deserialize)]
        struct Written {
            ts: Option<Ts>,
        }
        arguments["parse"] = "none".into();
        arguments["text"] = part.plain().into();
        let text = json!({ "type": "markdown", "text": part.markdown() });
        arguments["blocks"] = [text].into_iter().chain(part.controls().map(Controls::block)).collect();
        let written: Written = match self.post(method, &arguments).await {
            Err(SlackError::Refused { code, .. }) if code.contains("blocks") || code == "msg_too_long" => {
                arguments["blocks"] = json!([]);
                self.post(method, &arguments).await?
            }
            outcome => outcome?,
        };
        Ok(written.ts)
    }

    /// The first two steps of an upload, which nobody sees. Gives the file's id.
    pub async fn stage_file(&self, name: &str, bytes: &[u8]) -> Result<String, SlackError> {
        #[derive(Deserialize)]
        struct Slot {
            upload_url: Url,
            file_id: String,
        }
        let query = [("filename", name), ("length", &bytes.len().to_string())];
        let slot: Slot = self.get("files.getUploadURLExternal", &query).await?;
        self.send_bytes(slot.upload_url, bytes.to_vec()).await?;
        Ok(slot.file_id)
    }

    pub async fn share_file(&self, thread: &Thread, id: &str, title: &str) -> Result<(), SlackError> {
        let body =
            json!({ "files": [{ "id": id, "title": title }], "channel_id": thread.channel, "thread_ts": thread.ts });
        self.post::<IgnoredAny>("files.completeUploadExternal", &body).await.map(drop)
    }

    /// An address for one Socket Mode connection.
    pub async fn socket_url(&self, app_token: &SecretString) -> Result<Url, SlackError> {
        #[derive(Deserialize)]
        struct Reply {
            url: Url,
        }
        const METHOD: &str = "apps.connections.open";
        let (reply, _) = self.with_token(app_token).ask::<Reply>(METHOD).await?;
        Some(reply.url).filter(is_private).ok_or_else(|| SlackError::refused(METHOD, "unencrypted_url"))
    }
}
