//! One request to Slack, and what its failure means.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reqwest::header::{CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder, Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use url::Url;

use crate::telemetry::{METRICS, Throttle};
use crate::tls::is_private;
use crate::{limits, retry_after};

/// Slack's own trouble, reported with HTTP 200.
const PASSING_ERRORS: [&str; 4] = ["internal_error", "fatal_error", "service_unavailable", "request_timeout"];
const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);

#[derive(Debug, thiserror::Error)]
pub enum SlackError {
    /// Trying again would not help.
    #[error("Slack refused {method}: {code}{}", needed.as_ref().map(|scope| format!(" (the app needs the {scope} scope)")).unwrap_or_default())]
    Refused { method: &'static str, code: String, needed: Option<String> },
    #[error("Slack is rate-limiting {method}")]
    Throttled { method: &'static str, wait: Duration },
    /// The request may or may not have taken effect.
    #[error("no usable reply from Slack to {method}: {cause}")]
    Unanswered { method: &'static str, cause: String },
}

impl SlackError {
    pub(super) fn refused(method: &'static str, code: &str) -> Self {
        Self::Refused { method, code: code.into(), needed: None }
    }

    /// Slack said `ok`, so the call is not to be repeated. Only a field's name is safe to quote.
    fn incomplete(method: &'static str, error: &serde_json::Error) -> Self {
        let error = error.to_string();
        let field = error.strip_prefix("missing field ").and_then(|rest| rest.split(' ').next());
        Self::refused(
            method,
            &field.map_or("its reply is unreadable".into(), |field| format!("its reply lacks {field}")),
        )
    }

    /// Without the address, because an upload's is a credential.
    fn unanswered(method: &'static str, error: reqwest::Error) -> Self {
        Self::Unanswered { method, cause: format!("{:#}", anyhow::Error::from(error.without_url())) }
    }
}

#[derive(Clone)]
pub struct Client {
    http: reqwest::Client,
    base: String,
    token: SecretString,
    /// Slack limits each method for the whole app, so one job's Retry-After holds back the others too.
    throttled_until: Arc<Mutex<HashMap<&'static str, Instant>>>,
}

impl Client {
    pub fn new(base: Url, token: SecretString) -> anyhow::Result<Self> {
        crate::tls::install();
        let http = reqwest::Client::builder()
            .timeout(limits::SLACK_REQUEST_TIMEOUT)
            .redirect(reqwest::redirect::Policy::none())
            .build()?;
        Ok(Self { http, base: base.as_str().trim_end_matches('/').into(), token, throttled_until: Arc::default() })
    }

    pub(super) fn with_token(&self, token: &SecretString) -> Self {
        Self { token: token.clone(), ..self.clone() }
    }

    pub(super) async fn get<T: DeserializeOwned>(
        &self,
        method: &'static str,
        query: &[(&str, &str)],
    ) -> Result<T, SlackError> {
        Ok(self.call(method, self.request(Method::GET, method).query(query)).await?.0)
    }

    pub(super) async fn post<T: DeserializeOwned>(
        &self,
        method: &'static str,
        body: &serde_json::Value,
    ) -> Result<T, SlackError> {
        let request = self.request(Method::POST, method).header(CONTENT_TYPE, "application/json; charset=utf-8");
        Ok(self.call(method, request.json(body)).await?.0)
    }

    /// A method that takes no arguments.
    pub(super) async fn ask<T: DeserializeOwned>(&self, method: &'static str) -> Result<(T, HeaderMap), SlackError> {
        self.call(method, self.request(Method::POST, method).form(&[("", ""); 0])).await
    }

    /// The address authorises the upload, so the token stays out of it.
    pub(super) async fn send_bytes(&self, url: Url, bytes: Vec<u8>) -> Result<(), SlackError> {
        const STEP: &str = "the upload";
        if !is_private(&url) {
            return Err(SlackError::refused(STEP, "unencrypted_url"));
        }
        self.send(STEP, self.http.post(url).header(CONTENT_TYPE, "application/octet-stream").body(bytes))
            .await
            .map(drop)
    }

    fn request(&self, verb: Method, method: &str) -> RequestBuilder {
        self.http.request(verb, format!("{}/{method}", self.base)).bearer_auth(self.token.expose_secret())
    }

    async fn call<T: DeserializeOwned>(
        &self,
        method: &'static str,
        request: RequestBuilder,
    ) -> Result<(T, HeaderMap), SlackError> {
        #[derive(Deserialize)]
        struct Outcome {
            ok: bool,
            #[serde(default)]
            error: String,
            needed: Option<String>,
        }
        let mut response = self.send(method, request).await?;
        let headers = std::mem::take(response.headers_mut());
        let body = response.bytes().await.map_err(|error| SlackError::unanswered(method, error))?;
        // The parser's own message could quote the reply, which has not been redacted.
        let garbled = |_| SlackError::Unanswered { method, cause: "it is not the JSON that Slack sends".into() };
        let Outcome { ok, error, needed } = serde_json::from_slice(&body).map_err(garbled)?;
        match error.as_str() {
            _ if ok => {
                Ok((serde_json::from_slice(&body).map_err(|error| SlackError::incomplete(method, &error))?, headers))
            }
            "ratelimited" | "rate_limited" => Err(self.throttle(method, &headers)),
            code if PASSING_ERRORS.contains(&code) => Err(SlackError::Unanswered { method, cause: error }),
            _ => Err(SlackError::Refused { method, code: error, needed }),
        }
    }

    async fn send(&self, method: &'static str, request: RequestBuilder) -> Result<Response, SlackError> {
        let wait = self.throttles().get(method).and_then(|until| until.checked_duration_since(Instant::now()));
        if let Some(wait) = wait {
            return Err(SlackError::Throttled { method, wait });
        }
        let response = request.send().await.map_err(|error| SlackError::unanswered(method, error))?;
        match response.status() {
            status if status.is_success() => Ok(response),
            StatusCode::TOO_MANY_REQUESTS => Err(self.throttle(method, response.headers())),
            status if status.is_server_error() => {
                Err(SlackError::Unanswered { method, cause: format!("HTTP {status}") })
            }
            status => Err(SlackError::refused(method, &format!("HTTP {status}"))),
        }
    }

    fn throttle(&self, method: &'static str, headers: &HeaderMap) -> SlackError {
        let wait = retry_after::of(headers).unwrap_or(DEFAULT_RETRY_AFTER).min(limits::SLACK_PATIENCE / 2);
        METRICS.throttled(Throttle::Slack);
        self.throttles().insert(method, Instant::now() + wait);
        SlackError::Throttled { method, wait }
    }

    fn throttles(&self) -> MutexGuard<'_, HashMap<&'static str, Instant>> {
        self.throttled_until.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
