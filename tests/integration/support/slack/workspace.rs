//! What the fake remembers.

use std::collections::{HashMap, VecDeque};
use std::time::Instant;

use serde_json::Value;

use super::Fault;

#[derive(Clone, Debug, PartialEq)]
pub struct Thread {
    pub channel: String,
    pub ts: String,
}

impl Thread {
    /// The thread that an event is in, or starts.
    pub fn of(event: &Value) -> Self {
        let ts = event["thread_ts"].as_str().or(event["ts"].as_str()).unwrap();
        Self { channel: event["channel"].as_str().unwrap().into(), ts: ts.into() }
    }
}

/// `text` is what a reader sees: the Markdown block, or without one the plain text.
#[derive(Debug)]
pub enum Written {
    Post { ts: String, text: String },
    Update { ts: String, text: String },
    File { name: String, text: String },
}

pub struct Upload {
    pub name: String,
    pub length: usize,
    pub text: Option<String>,
    pub is_shared: bool,
}

#[derive(Default)]
pub struct Workspace {
    pub url: String,
    pub socket_url: String,
    /// With their channels.
    pub messages: Vec<(String, Value)>,
    /// The block under each message's text, by `ts`.
    pub controls: HashMap<String, Value>,
    pub reactions: HashMap<String, String>,
    /// A file's id is `F` and its index.
    pub uploads: Vec<Upload>,
    pub revoked: Vec<String>,
    pub faults: HashMap<String, VecDeque<Fault>>,
    pub throttled_until: HashMap<String, Instant>,
    pub calls: Vec<String>,
    pub unread: Vec<(Thread, Written)>,
    pub violations: Vec<String>,
    last_microsecond: i64,
}

impl Workspace {
    pub fn add(&mut self, channel: &str, thread_ts: Option<&str>, mut message: Value) -> Value {
        self.last_microsecond = jiff::Timestamp::now().as_microsecond().max(self.last_microsecond + 1);
        let now = self.last_microsecond;
        message["type"] = "message".into();
        message["ts"] = format!("{}.{:06}", now / 1_000_000, now % 1_000_000).into();
        if let Some(thread_ts) = thread_ts {
            message["thread_ts"] = thread_ts.into();
        }
        self.messages.push((channel.into(), message.clone()));
        message
    }

    pub fn find(&mut self, channel: &str, ts: &str) -> Option<&mut Value> {
        self.messages.iter_mut().find(|(place, message)| place == channel && message["ts"] == ts).map(|(_, each)| each)
    }
}
