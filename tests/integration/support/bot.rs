//! `inquest serve` on the recorded nginx incident, and the Slack that it talks to.

use std::collections::HashMap;
use std::process::{ExitStatus, Stdio};

use http::StatusCode;
use ring::hmac;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::slack::{BOT, BOT_TOKEN, FakeSlack, MEMBER, SIGNING_SECRET, TEAM, Thread};
use super::wait::{eventually, within};
use super::{inquest, project_file};

pub const CHANNEL: &str = "COPS";
const DATA: &str = "data";

/// What outlasts a process: Slack, the settings and the data directory.
pub struct Stage {
    pub slack: FakeSlack,
    home: TempDir,
    variables: HashMap<&'static str, String>,
}

impl Stage {
    pub async fn new() -> Self {
        let slack = FakeSlack::start().await;
        let variables = [
            ("SLACK_API_URL", slack.api_url.as_str()),
            ("SLACK_BOT_TOKEN", BOT_TOKEN),
            ("SLACK_SIGNING_SECRET", SIGNING_SECRET),
            ("INQUEST_CHANNELS", CHANNEL),
            ("INQUEST_HOST", "127.0.0.1"),
            ("PORT", "0"),
            ("INQUEST_DATA_DIR", DATA),
        ];
        let variables = variables.into_iter().map(|(name, value)| (name, value.to_owned())).collect();
        Self { slack, home: tempfile::tempdir().unwrap(), variables }
    }

    pub fn with(mut self, variables: impl IntoIterator<Item = (&'static str, impl Into<String>)>) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name, value.into())));
        self
    }

    pub fn with_config(self, yaml: &str) -> Self {
        std::fs::write(self.home.path().join("config.yaml"), yaml).unwrap();
        self.with([("INQUEST_CONFIG", "config.yaml")])
    }

    /// In place of the recording.
    pub fn on_cluster(self, kubeconfig: &std::path::Path) -> Self {
        self.with([("KUBECONFIG", kubeconfig.to_str().unwrap())])
    }

    pub fn data_directory(&self) -> std::path::PathBuf {
        self.home.path().join(DATA)
    }

    pub fn env(&self) -> inquest::env::Env {
        self.variables.clone().into_iter().collect()
    }

    /// Another command, with the bot's settings and store.
    pub fn beside(&self, arguments: &[&str]) -> Command {
        let mut command = inquest(self.home.path());
        command.envs(&self.variables).args(arguments);
        command
    }

    pub fn command(&self) -> Command {
        let mut command = self.beside(&["serve"]);
        if self.variables.iter().all(|(name, _)| *name != "KUBECONFIG") {
            command.arg("--snapshot").arg(project_file("src/cli/demo/recording"));
        }
        command
    }

    pub async fn start(&self) -> Bot<'_> {
        let mut process = self.command().stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines();
        let address = loop {
            let line = within("the bot to start", log.next_line()).await.unwrap().expect("the bot exited");
            eprintln!("{line}");
            if let Some((_, rest)) = line.split_once("listening on ") {
                break rest.split(',').next().unwrap().to_owned();
            }
        };
        tokio::spawn(async move {
            while let Ok(Some(line)) = log.next_line().await {
                eprintln!("{line}");
            }
        });
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        Bot { stage: self, process, url: format!("http://{address}"), http }
    }

    /// A mention that is in Slack and has not been delivered.
    pub fn mention(&self, thread: Option<&Thread>, user: &str, text: &str) -> Value {
        let channel = thread.map_or(CHANNEL, |thread| &thread.channel);
        let message = json!({ "user": user, "team": TEAM, "text": format!("<@{BOT}> {text}") });
        let mut event = self.slack.write(channel, thread, message);
        event["type"] = "app_mention".into();
        event
    }
}

pub fn callback(event: &Value) -> Value {
    json!({ "type": "event_callback", "team_id": TEAM, "is_ext_shared_channel": false, "event": event })
}

pub struct Bot<'a> {
    stage: &'a Stage,
    process: Child,
    url: String,
    http: reqwest::Client,
}

impl Bot<'_> {
    /// A member mentions the bot in the channel.
    pub async fn ask(&self, text: &str) -> Thread {
        self.hear(&self.stage.mention(None, MEMBER, text)).await
    }

    pub async fn ask_in(&self, thread: &Thread, text: &str) {
        self.hear(&self.stage.mention(Some(thread), MEMBER, text)).await;
    }

    /// Delivers an event, which must be acked.
    pub async fn hear(&self, event: &Value) -> Thread {
        assert_eq!(self.deliver(&callback(event)).await, StatusCode::OK);
        Thread::of(event)
    }

    /// Delivers an event until it is acked, as Slack does.
    pub async fn hear_eventually(&self, event: &Value) -> Thread {
        eventually("an ack", async || self.deliver(&callback(event)).await.is_success().then(|| Thread::of(event)))
            .await
    }

    pub async fn deliver(&self, body: &Value) -> StatusCode {
        self.signed(body.to_string(), SIGNING_SECRET, 0).send().await.unwrap().status()
    }

    pub fn signed(&self, body: String, secret: &str, seconds_ago: i64) -> reqwest::RequestBuilder {
        self.signed_for("/slack/events", "application/json", body, secret, seconds_ago)
    }

    /// Delivers a `block_actions` payload as Slack does: in a signed form.
    pub async fn interact(&self, payload: &Value, secret: &str) -> StatusCode {
        let body =
            url::form_urlencoded::Serializer::new(String::new()).append_pair("payload", &payload.to_string()).finish();
        let request = self.signed_for("/slack/interactions", "application/x-www-form-urlencoded", body, secret, 0);
        request.send().await.unwrap().status()
    }

    /// A member presses a button under the message `ts`.
    pub async fn press(&self, thread: &Thread, ts: &str, label: &str) {
        let payload = self.stage.slack.click(thread, ts, label, MEMBER);
        assert_eq!(self.interact(&payload, SIGNING_SECRET).await, StatusCode::OK);
    }

    pub fn post_to(&self, path: &str) -> reqwest::RequestBuilder {
        self.http.post(format!("{}{path}", self.url))
    }

    fn signed_for(
        &self,
        path: &str,
        form: &str,
        body: String,
        secret: &str,
        seconds_ago: i64,
    ) -> reqwest::RequestBuilder {
        let time = jiff::Timestamp::now().as_second() - seconds_ago;
        let tag =
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), format!("v0:{time}:{body}").as_bytes());
        let signature: String = tag.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        let request = self.post_to(path).header("content-type", form);
        request
            .header("x-slack-request-timestamp", time)
            .header("x-slack-signature", format!("v0={signature}"))
            .body(body)
    }

    pub async fn probe(&self, path: &str) -> StatusCode {
        self.http.get(format!("{}{path}", self.url)).send().await.unwrap().status()
    }

    pub async fn metrics(&self) -> String {
        self.http.get(format!("{}/metrics", self.url)).send().await.unwrap().text().await.unwrap()
    }

    pub async fn until_readiness_is(&self, status: StatusCode) {
        eventually("readiness to change", async || (self.probe("/readyz").await == status).then_some(())).await;
    }

    pub async fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.process.id().unwrap());
        assert!(Command::new("sh").args(["-c", &kill]).status().await.unwrap().success());
    }

    pub async fn exit_status(mut self) -> ExitStatus {
        within("the bot to exit", self.process.wait()).await.unwrap()
    }

    /// `kill -9`.
    pub async fn kill(mut self) {
        self.process.kill().await.unwrap();
    }

    /// SIGTERM. Work in hand gets a moment to finish, so anything that it should not have written is there to be found.
    pub async fn stop(self) {
        self.signal("TERM").await;
        assert!(self.exit_status().await.success());
    }
}
