//! Pages through PagerDuty's Events API: the one thing that Inquest does outside a thread.

use anyhow::{Context, bail, ensure};
use backon::{ExponentialBuilder, Retryable};
use jiff::Timestamp;
use reqwest::StatusCode;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::env::Env;
use crate::evidence::text::{clip, one_line};
use crate::limits;
use crate::report::Answer;
use crate::store::{Record, short_id};
use crate::tls;

const EVENTS_URL: &str = "https://events.pagerduty.com/v2/enqueue";
const KEY_CHARS: usize = 32;
/// PagerDuty takes 1,024 bytes, and a character has at most four.
const SUMMARY_CHARS: usize = 250;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The integration key of an Events API v2 integration.
    pub routing_key: Option<SecretString>,
    pub url: Option<Url>,
    /// The Slack ids of the people who may page, or `*` for all who may ask.
    pub allow: Vec<String>,
}

pub struct Pager {
    http: reqwest::Client,
    url: Url,
    routing_key: SecretString,
    allow: Vec<String>,
}

/// That a thread has paged. Its id is the thread.
#[derive(Serialize, Deserialize)]
pub struct Page {
    pub by: String,
    pub at: Timestamp,
}

impl Record for Page {
    const COLLECTION: &str = "pages";
    const FORMAT: u32 = 1;
}

#[derive(Debug, thiserror::Error)]
pub enum PageError {
    #[error("PagerDuty refused it ({0}): check the routing key")]
    Refused(StatusCode),
    /// The page may or may not have gone out.
    #[error("{0}")]
    Unanswered(String),
}

impl Pager {
    /// `None` without a routing key.
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let Some(routing_key) = env.secret("PAGERDUTY_ROUTING_KEY").or_else(|| settings.routing_key.clone()) else {
            ensure!(
                settings.allow.is_empty(),
                "paging.allow is set, but PAGERDUTY_ROUTING_KEY (paging.routing_key) is not"
            );
            return Ok(None);
        };
        ensure!(
            routing_key.expose_secret().len() == KEY_CHARS,
            "PAGERDUTY_ROUTING_KEY must be the {KEY_CHARS}-character key of an Events API v2 integration"
        );
        let is_id = |id: &String| id == "*" || id.starts_with(['U', 'W']);
        if settings.allow.is_empty() || !settings.allow.iter().all(is_id) {
            bail!("paging.allow must list who may page: Slack ids such as U0123456789, or \"*\" for all who may ask");
        }
        let url = settings.url.clone().map_or_else(|| EVENTS_URL.parse(), Ok)?;
        ensure!(tls::is_private(&url), "paging.url must start with https://, unless it is a loopback address");
        tls::install();
        let http = reqwest::Client::builder().timeout(limits::PAGE_TIMEOUT).redirect(reqwest::redirect::Policy::none());
        let http = http.build().context("cannot make a client for PagerDuty")?;
        Ok(Some(Self { http, url, routing_key, allow: settings.allow.clone() }))
    }

    pub fn allows(&self, user: &str) -> bool {
        self.allow.iter().any(|id| id == "*" || id == user)
    }

    /// Safe to repeat: PagerDuty makes one alert of all that a thread sends.
    pub async fn page(&self, thread: &str, link: Option<&str>, by: &str, answer: &Answer) -> Result<(), PageError> {
        let top = answer.causes.first();
        let finding = top.map_or("an incident whose cause is not known", |cause| &cause.summary);
        let event = json!({
            "routing_key": self.routing_key.expose_secret(),
            "event_action": "trigger",
            "dedup_key": format!("inquest-{}", short_id(&[thread])),
            "client": "Inquest",
            "links": Vec::from_iter(link.map(|href| json!({ "href": href, "text": "Slack thread" }))),
            "payload": {
                "summary": clip(&one_line(&format!("{by} asks for help with: {}", finding.replace('`', ""))), SUMMARY_CHARS),
                "source": top.map_or("inquest".into(), |cause| cause.object.to_string()),
                "severity": "critical",
                "custom_details": { "paged_by": by, "hypothesis": clip(&answer.message, limits::PAGE_DETAIL_CHARS) },
            },
        });
        let backoff =
            ExponentialBuilder::new().with_min_delay(limits::PAGE_FIRST_RETRY).with_max_times(limits::PAGE_RETRIES);
        (|| self.send(&event)).retry(backoff).when(|error| matches!(error, PageError::Unanswered(_))).await
    }

    async fn send(&self, event: &impl Serialize) -> Result<(), PageError> {
        let response = self.http.post(self.url.clone()).json(event).send().await;
        let unanswered =
            |error: reqwest::Error| PageError::Unanswered(format!("{:#}", anyhow::Error::from(error.without_url())));
        match response.map_err(unanswered)?.status() {
            StatusCode::ACCEPTED => Ok(()),
            status if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS => {
                Err(PageError::Refused(status))
            }
            status => Err(PageError::Unanswered(format!("HTTP {status}"))),
        }
    }
}
