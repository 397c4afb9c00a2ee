//! One search job, from its start to its cancellation.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::evidence::Window;
use crate::limits;
use crate::sources::ReadError;
use crate::sources::http::HttpClient;

const JSON: (&str, &str) = ("output_mode", "json");

pub struct Results {
    pub rows: Vec<BTreeMap<String, String>>,
    pub warning: Option<String>,
}

pub async fn run(client: &Arc<HttpClient>, search: &str, window: Window) -> Result<Results, ReadError> {
    // With an id of our own, a job can be cancelled even if the reply to its start never arrives.
    let id = format!("inquest_{:016x}", RandomState::new().hash_one(search));
    let mut job = Job { client: client.clone(), id, may_exist: true };
    let [earliest, latest, idle] = [window.start.as_second(), window.end.as_second() + 1, limits::SPLUNK_IDLE_SECONDS]
        .map(|each| each.to_string());
    let form = [
        JSON,
        ("id", &job.id),
        ("search", search),
        ("earliest_time", &earliest),
        ("latest_time", &latest),
        // In case this process dies first.
        ("auto_cancel", &idle),
    ];
    let start = client.post(&path(&[])).form(&form);
    client.json::<Started>(start).await.inspect_err(|_| job.may_exist = false)?;
    let status = job.finished().await?;
    let reply: Reply = client.json(client.post(&path(&[&job.id, "results"])).form(&[JSON, ("count", "0")])).await?;
    let said = |kinds: &[&str]| {
        let message = status.messages.iter().chain(&reply.messages).find(|each| kinds.contains(&&*each.kind))?;
        Some(client.secrets.hide_in(&message.text))
    };
    if let Some(error) = said(&["FATAL"]) {
        return Err(ReadError::rejected(error));
    }
    let warning = said(&["ERROR", "WARN"]).or(status.is_finalized.then(|| "it was stopped early".into()));
    let row = |row: BTreeMap<String, Value>| row.into_iter().map(|(name, value)| (name, value.first())).collect();
    let rows = reply.results.into_iter().map(row).collect();
    Ok(Results { rows, warning: warning.map(|warning| format!("only part of the search may have run: {warning}")) })
}

fn path<'a>(rest: &[&'a str]) -> Vec<&'a str> {
    [&["services", "search", "v2", "jobs"], rest].concat()
}

/// Cancelled when dropped. That stops a running job, and frees the disk quota of a finished one.
struct Job {
    client: Arc<HttpClient>,
    id: String,
    may_exist: bool,
}

impl Job {
    async fn finished(&self) -> Result<Status, ReadError> {
        let mut pause = limits::SPLUNK_FIRST_POLL;
        loop {
            let request = self.client.get(&path(&[&self.id])).query(&[JSON]);
            // A job that has only just started has no status yet.
            let parse =
                |body: &[u8]| if body.is_empty() { Ok(Listing::default()) } else { serde_json::from_slice(body) };
            match self.client.parsed(request, parse).await?.entry.pop().map(|entry| entry.content) {
                Some(status) if status.is_failed => {
                    let why = status.messages.last().map_or("no reason given", |message| &message.text);
                    return Err(ReadError::rejected(format!(
                        "the search failed: {}",
                        self.client.secrets.hide_in(why)
                    )));
                }
                Some(status) if status.is_done => return Ok(status),
                _ => tokio::time::sleep(pause).await,
            }
            pause = (pause * 3 / 2).min(limits::SPLUNK_LONGEST_POLL);
        }
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        let request = self.client.post(&path(&[&self.id, "control"])).form(&[JSON, ("action", "cancel")]);
        if self.may_exist
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(request.timeout(limits::READ_TIMEOUT).send());
        }
    }
}

#[derive(Deserialize)]
struct Started {
    #[serde(rename = "sid")]
    _sid: IgnoredAny,
}

#[derive(Default, Deserialize)]
struct Listing {
    entry: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    content: Status,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    is_done: bool,
    is_failed: bool,
    is_finalized: bool,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    #[serde(rename = "type")]
    kind: String,
    text: String,
}

#[derive(Deserialize)]
struct Reply {
    results: Vec<BTreeMap<String, Value>>,
    #[serde(default)]
    messages: Vec<Message>,
}

/// A field that is both indexed and extracted has its value twice.
#[derive(Deserialize)]
#[serde(untagged)]
enum Value {
    One(Option<String>),
    Several(Vec<String>),
}

impl Value {
    fn first(self) -> String {
        match self {
            Self::One(value) => value,
            Self::Several(values) => values.into_iter().next(),
        }
        .unwrap_or_default()
    }
}
