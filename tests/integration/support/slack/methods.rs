//! The Web API.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Path, Query, State};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, post};
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, StatusCode};
use inquest::slack::app::{GROUPS_SCOPE, SCOPES};
use serde_json::{Value, json};

use super::workspace::{Thread, Upload, Workspace, Written};
use super::{APP_TOKEN, BOT, BOT_TOKEN, GUEST, MEMBER, OTHER_BOT, OUTSIDER, Shared, TEAM, rules};

/// Slack may send shorter pages than were asked for.
const PAGE: usize = 3;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// The call works.
    None,
    /// `ok: false` with HTTP 200.
    Error(&'static str),
    Status(u16),
    RateLimit {
        seconds: u64,
    },
    /// The call takes effect, and the connection drops.
    LoseReply,
    /// The call takes effect, and no reply comes.
    Hang,
    /// The call takes effect, and its reply lacks this field, also under `user`.
    Omit(&'static str),
}

enum Failure {
    /// Slack's answer to a fair call.
    Error(&'static str),
    /// The bot's mistake, which fails the test.
    Violation(String),
}

impl<T: Into<String>> From<T> for Failure {
    fn from(mistake: T) -> Self {
        Self::Violation(mistake.into())
    }
}

pub fn router(shared: Arc<Shared>) -> Router {
    Router::new().route("/api/{method}", any(call)).route("/upload/{index}", post(upload)).with_state(shared)
}

async fn call(
    State(shared): State<Arc<Shared>>,
    Path(method): Path<String>,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let response = shared.workspace.lock().unwrap().respond(&method, json!(query), &headers, &body);
    shared.changed.notify_waiters();
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

async fn upload(State(shared): State<Arc<Shared>>, Path(index): Path<usize>, body: axum::body::Bytes) -> String {
    let mut workspace = shared.workspace.lock().unwrap();
    if workspace.uploads[index].length != body.len() {
        workspace.violations.push("an upload's length differs from the one declared".into());
    }
    workspace.uploads[index].text =
        Some(String::from_utf8(body.to_vec()).unwrap_or_else(|_| BASE64_STANDARD.encode(body)));
    "OK".into()
}

impl Workspace {
    fn respond(&mut self, method: &str, query: Value, headers: &HeaderMap, body: &str) -> Option<Response> {
        self.calls.push(method.into());
        let wait = self.throttled_until.get(method).and_then(|until| until.checked_duration_since(Instant::now()));
        let fault = match wait {
            Some(wait) => Fault::RateLimit { seconds: wait.as_secs() + 1 },
            None => self.faults.get_mut(method).and_then(|faults| faults.pop_front()).unwrap_or(Fault::None),
        };
        let reply = match fault {
            Fault::Status(status) => return Some(StatusCode::from_u16(status).unwrap().into_response()),
            Fault::RateLimit { seconds } => {
                if wait.is_none() {
                    self.throttled_until.insert(method.into(), Instant::now() + Duration::from_secs(seconds));
                }
                return Some((StatusCode::TOO_MANY_REQUESTS, [("retry-after", seconds.to_string())]).into_response());
            }
            Fault::Error(code) => Err(Failure::Error(code)),
            Fault::None | Fault::LoseReply | Fault::Hang | Fault::Omit(_) => self.admit(method, query, headers, body),
        };
        let reply = match reply {
            Ok(mut reply) => {
                reply["ok"] = reply.get("error").is_none().into();
                if let Fault::Omit(field) = fault {
                    for within in ["", "/user"] {
                        reply.pointer_mut(within).and_then(Value::as_object_mut).map(|fields| fields.remove(field));
                    }
                }
                reply
            }
            Err(Failure::Error(code)) => json!({ "ok": false, "error": code }),
            Err(Failure::Violation(mistake)) => {
                self.violations.push(format!("{method}: {mistake}"));
                json!({ "ok": false, "error": "invalid_arguments" })
            }
        };
        let granted: Vec<&str> = SCOPES.into_iter().chain([GROUPS_SCOPE]).filter(|scope| self.has(scope)).collect();
        match fault {
            Fault::Hang => None,
            Fault::LoseReply => Some(crate::support::broken_reply()),
            _ => Some(([("x-oauth-scopes", granted.join(","))], Json(reply)).into_response()),
        }
    }

    fn has(&self, scope: &str) -> bool {
        (SCOPES.contains(&scope) || scope == GROUPS_SCOPE) && !self.revoked.iter().any(|revoked| revoked == scope)
    }

    fn admit(&mut self, method: &str, query: Value, headers: &HeaderMap, body: &str) -> Result<Value, Failure> {
        let header = |name| headers.get(name).map_or("", |value| value.to_str().unwrap());
        let token = if method == "apps.connections.open" { APP_TOKEN } else { BOT_TOKEN };
        if header("authorization") != format!("Bearer {token}") {
            return Err(Failure::Error("invalid_auth"));
        }
        let is_json = header("content-type") == "application/json; charset=utf-8";
        let arguments = if is_json { serde_json::from_str(body).map_err(|error| error.to_string())? } else { query };
        let channel = arguments["channel"].as_str().unwrap_or_default();
        let (scope, takes_json) = rules::of_method(method, channel).ok_or("an unknown method")?;
        let is_read = is_json && takes_json;
        if !body.is_empty() && !is_read {
            return Err("a body that this method would not read".into());
        }
        if !scope.is_empty() && !self.has(scope) {
            return Ok(json!({ "error": "missing_scope", "needed": scope }));
        }
        self.run(method, &arguments)
    }

    fn run(&mut self, method: &str, arguments: &Value) -> Result<Value, Failure> {
        let text = |name: &str| arguments[name].as_str().ok_or(format!("{name} is missing"));
        Ok(match method {
            "auth.test" => json!({ "user_id": BOT, "bot_id": "B1", "team_id": TEAM, "team": "Shop" }),
            "apps.connections.open" => json!({ "url": self.socket_url }),
            "usergroups.users.list" if text("usergroup")? == "SONCALL" => json!({ "users": [MEMBER] }),
            "usergroups.users.list" => return Err(Failure::Error("no_such_subteam")),
            "users.info" => json!({ "user": person(text("user")?)? }),
            "conversations.replies" => self.replies(text("channel")?, text("ts")?, arguments)?,
            "conversations.history" => self.history(text("channel")?, arguments),
            "reactions.add" => {
                self.find(text("channel")?, text("timestamp")?).ok_or(Failure::Error("message_not_found"))?;
                match self.reactions.insert(text("timestamp")?.into(), text("name")?.into()) {
                    Some(_) => return Err(Failure::Error("already_reacted")),
                    None => json!({}),
                }
            }
            "chat.postMessage" => {
                if arguments["unfurl_links"] != false || arguments["unfurl_media"] != false {
                    return Err("unfurling is not turned off".into());
                }
                let (channel, shown) = (text("channel")?, rules::shown(arguments)?);
                let under = arguments.get("thread_ts").map(|_| self.thread(channel, text("thread_ts")?)).transpose()?;
                let message = json!({ "user": BOT, "bot_id": "B1", "text": shown, "metadata": arguments["metadata"] });
                let message = self.add(channel, under.as_ref().map(|thread| &*thread.ts), message);
                let thread =
                    under.unwrap_or(Thread { channel: channel.into(), ts: message["ts"].as_str().unwrap().into() });
                self.controls.insert(message["ts"].as_str().unwrap().into(), arguments["blocks"][1].clone());
                self.unread.push((thread, Written::Post { ts: message["ts"].as_str().unwrap().into(), text: shown }));
                json!({ "channel": arguments["channel"], "ts": message["ts"], "message": message })
            }
            "chat.update" => {
                let (channel, ts, shown) = (text("channel")?, text("ts")?, rules::shown(arguments)?);
                let message = self.find(channel, ts).ok_or(Failure::Error("message_not_found"))?;
                if message["user"] != BOT {
                    return Err("an edit of somebody else's message".into());
                }
                message["text"] = shown.clone().into();
                let thread = Thread { channel: channel.into(), ts: message["thread_ts"].as_str().unwrap_or(ts).into() };
                self.controls.insert(ts.into(), arguments["blocks"][1].clone());
                self.unread.push((thread, Written::Update { ts: ts.into(), text: shown }));
                json!({ "channel": channel, "ts": ts })
            }
            "files.getUploadURLExternal" => {
                let length = text("length")?.parse().ok().filter(|length| *length > 0).ok_or("no length")?;
                let index = self.uploads.len();
                self.uploads.push(Upload { name: text("filename")?.into(), length, text: None, is_shared: false });
                json!({ "upload_url": format!("{}/upload/{index}", self.url), "file_id": format!("F{index}") })
            }
            _ => {
                let thread = self.thread(text("channel_id")?, text("thread_ts")?)?;
                self.share(arguments["files"][0]["id"].as_str().ok_or("no file")?, thread)?
            }
        })
    }

    fn thread(&mut self, channel: &str, ts: &str) -> Result<Thread, Failure> {
        match self.find(channel, ts) {
            Some(first) if first.get("thread_ts").is_none() => Ok(Thread { channel: channel.into(), ts: ts.into() }),
            _ => Err("not the first message of a thread".into()),
        }
    }

    fn history(&self, channel: &str, arguments: &Value) -> Value {
        let at_top = self.messages.iter().filter(|(place, message)| place == channel && message["thread_ts"].is_null());
        let mut page: Vec<Value> = at_top.rev().map(|(_, message)| message.clone()).collect();
        if arguments["include_all_metadata"] != "true" {
            page.iter_mut().for_each(|message| message["metadata"] = Value::Null);
        }
        json!({ "messages": page, "has_more": false })
    }

    fn replies(&mut self, channel: &str, ts: &str, arguments: &Value) -> Result<Value, Failure> {
        let first = self.find(channel, ts).ok_or(Failure::Error("thread_not_found"))?.clone();
        let is_in_stretch = |message: &&Value| {
            let at = message["ts"].as_str();
            at > arguments["oldest"].as_str() && arguments["latest"].as_str().is_none_or(|latest| at < Some(latest))
        };
        let in_thread = self.messages.iter().filter(|(place, message)| place == channel && message["thread_ts"] == ts);
        let replies: Vec<&Value> = in_thread.map(|(_, message)| message).filter(is_in_stretch).collect();
        let start: usize = arguments["cursor"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let mut page: Vec<Value> =
            [&first].into_iter().chain(replies.iter().copied().skip(start).take(PAGE)).cloned().collect();
        if arguments["include_all_metadata"] != "true" {
            page.iter_mut().for_each(|message| message["metadata"] = Value::Null);
        }
        let next = if start + PAGE < replies.len() { (start + PAGE).to_string() } else { String::new() };
        Ok(json!({ "messages": page, "has_more": !next.is_empty(), "response_metadata": { "next_cursor": next } }))
    }

    fn share(&mut self, id: &str, thread: Thread) -> Result<Value, Failure> {
        let upload = &mut self.uploads[id.trim_start_matches('F').parse::<usize>().unwrap()];
        let (name, text) = (upload.name.clone(), upload.text.clone().ok_or("the bytes were never sent")?);
        if std::mem::replace(&mut upload.is_shared, true) {
            return Err(Failure::Error("file_not_found"));
        }
        self.add(&thread.channel, Some(&thread.ts), json!({ "user": BOT, "text": "", "files": [{ "id": id }] }));
        self.unread.push((thread, Written::File { name, text }));
        Ok(json!({ "files": [{ "id": id }] }))
    }
}

fn person(id: &str) -> Result<Value, Failure> {
    Ok(match id {
        MEMBER => {
            json!({ "id": id, "team_id": TEAM, "name": "oncall", "real_name": "On Call", "is_restricted": false })
        }
        GUEST => json!({ "id": id, "team_id": TEAM, "name": "guest", "is_restricted": true }),
        OUTSIDER => json!({ "id": id, "team_id": "T2", "name": "outsider" }),
        BOT | OTHER_BOT => json!({ "id": id, "team_id": TEAM, "name": "bot", "is_bot": true }),
        _ => return Err(Failure::Error("user_not_found")),
    })
}
