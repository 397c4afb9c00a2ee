//! A scripted model behind each provider's real wire format.
//!
//! ```ignore
//! let model = FakeModel::start().await;
//! model.script([Reply::call("get_alerts", "{}"), Reply::text("Nothing is firing.")]);
//! inquest(home).envs(model.env()).args(["ask", "what is wrong?"]).output().await;
//! assert!(model.requests()[1].results()[0].contains("No alert"));
//! ```
//!
//! The test fails when the fake is dropped if it had to reject a request, ran out of replies or has some left.

#![allow(dead_code, reason = "no one test needs the whole vocabulary")]

mod chat;
mod claude;
mod converse;
mod gemini;
mod provider;
mod responses;
mod script;
mod seen;
mod wire;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use http::{HeaderMap, StatusCode, Uri};
use inquest::model::Model;

pub use self::provider::Provider;
pub use self::script::Reply;
use self::script::Step;
pub use self::seen::{Said, Seen};
use self::wire::{Answer, Problem};
use super::google::FakeGoogle;

/// The key that every fake expects.
pub const KEY: &str = "fake-key-5f0c1d7e9b2a4c68";
/// The fakes count a token for this many bytes of a request or reply.
pub const BYTES_PER_TOKEN: usize = 4;

pub struct FakeModel {
    pub provider: Provider,
    url: String,
    /// Where Vertex AI's tokens come from.
    pub google: Option<FakeGoogle>,
    script: Arc<Mutex<Script>>,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<Reply>,
    otherwise: Option<Reply>,
    window: Option<usize>,
    requests: Vec<Seen>,
    answers: Vec<Answer>,
    rejections: Vec<String>,
    overflows: usize,
}

impl FakeModel {
    /// An OpenAI-compatible server.
    pub async fn start() -> Self {
        Self::of(Provider::Compatible).await
    }

    pub async fn of(provider: Provider) -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let router = Router::new().fallback(handle).layer(DefaultBodyLimit::disable());
        let address = super::serve(router.with_state((provider, script.clone()))).await;
        let google = if provider.is_vertex() { Some(FakeGoogle::start().await) } else { None };
        Self { provider, url: format!("http://{address}"), google, script }
    }

    /// Adds replies, each given once, in order.
    pub fn script(&self, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.script.lock().unwrap().replies.extend(replies);
        self
    }

    /// The reply to every request that the script has none for.
    pub fn always(&self, reply: Reply) -> &Self {
        self.script.lock().unwrap().otherwise = Some(reply);
        self
    }

    /// A larger request gets the provider's overflow error and uses up no reply. Inquest is not told of the window.
    pub fn context_window(&self, tokens: usize) -> &Self {
        self.script.lock().unwrap().window = Some(tokens);
        self
    }

    /// Every well-formed request so far, those that overflowed included.
    pub fn requests(&self) -> Vec<Seen> {
        self.script.lock().unwrap().requests.clone()
    }

    pub fn overflows(&self) -> usize {
        self.script.lock().unwrap().overflows
    }

    /// Why requests were rejected, for a test that expects it.
    pub fn take_rejections(&self) -> Vec<String> {
        std::mem::take(&mut self.script.lock().unwrap().rejections)
    }

    /// The variables that point Inquest at this fake.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("INQUEST_MODEL", self.provider.name().into()),
            ("INQUEST_MODEL_URL", self.base_url()),
            self.google.as_ref().map_or_else(|| (self.provider.key_variable(), KEY.into()), FakeGoogle::env),
        ]
    }

    /// The same as a `model` or `model.fallback` section. Vertex AI still needs its variable from `env`.
    pub fn config(&self) -> serde_json::Value {
        serde_json::json!({"name": self.provider.name(), "url": self.base_url(), "key": KEY})
    }

    pub fn base_url(&self) -> String {
        format!("{}{}", self.url, self.provider.base_path())
    }

    /// A client of this fake, for a test that does not start the binary.
    pub fn client(&self) -> Model {
        self.client_with("{}")
    }

    /// The same, with the `model` section of a config file.
    pub fn client_with(&self, yaml: &str) -> Model {
        Model::configured(&serde_saphyr::from_str(yaml).unwrap(), &self.env().into_iter().collect()).unwrap().unwrap()
    }
}

impl Drop for FakeModel {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let script = self.script.lock().unwrap();
            assert!(script.rejections.is_empty(), "{:?} rejected requests: {:#?}", self.provider, script.rejections);
            assert_eq!(script.replies.len(), 0, "{:?} has scripted replies that nobody asked for", self.provider);
        }
    }
}

async fn handle(
    State((provider, script)): State<(Provider, Arc<Mutex<Script>>)>,
    uri: Uri,
    headers: HeaderMap,
    raw: Bytes,
) -> Response {
    let received = script.lock().unwrap().receive(provider, &uri, &headers, &raw);
    let (seen, mut reply) = match received {
        Ok(received) => received,
        Err(problem) => return provider.refuse(&problem),
    };
    loop {
        reply = match reply.0 {
            Step::Computed(compute) => compute(&seen),
            Step::Held(reply, gate) => {
                gate.pass().await;
                *reply
            }
            Step::Fail(problem) => return provider.refuse(&problem),
            Step::FailInside200(problem) => return Json(provider.error_body(&problem)).into_response(),
            Step::Raw(status, body) => {
                return (StatusCode::from_u16(status).unwrap(), [("content-type", "application/json")], body)
                    .into_response();
            }
            Step::Drop => return super::broken_reply(),
            Step::Say(speech) => {
                let mut script = script.lock().unwrap();
                let answer = Answer::new(provider, speech, script.answers.len(), seen);
                script.answers.push(answer.clone());
                return Json(provider.answer_body(&answer)).into_response();
            }
        };
    }
}

impl Script {
    fn receive(
        &mut self,
        provider: Provider,
        uri: &Uri,
        headers: &HeaderMap,
        raw: &[u8],
    ) -> Result<(Seen, Reply), Problem> {
        let seen = provider.read(uri, headers, raw, &self.answers).map_err(|problem| self.reject(problem))?;
        self.requests.push(seen.clone());
        if let Some(window) = self.window.filter(|window| seen.tokens() > *window) {
            self.overflows += 1;
            return Err(provider.overflow(seen.tokens(), window));
        }
        match self.replies.pop_front().or_else(|| self.otherwise.clone()) {
            Some(reply) => Ok((seen, reply)),
            None => Err(self.reject(format!("the script has no reply for request {}", self.requests.len()).into())),
        }
    }

    fn reject(&mut self, problem: Problem) -> Problem {
        self.rejections.push(problem.message.clone());
        problem
    }
}
