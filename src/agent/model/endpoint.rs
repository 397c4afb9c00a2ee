//! Calls one model: timeouts, retries and the bill.

use std::time::Duration;

use anyhow::{Context, ensure};
use backon::{BackoffBuilder, ExponentialBuilder};
use genai::ServiceTarget;
use genai::resolver::AuthData;

use super::cost::{Prices, Tokens};
use super::failure::{Confidential, Failure, Remedy};
use super::provider::Target;
use super::reply::Reply;
use super::request::{self, Reasoning};
use super::{Request, Settings, Turn};
use crate::env::Env;
use crate::limits::{MODEL_CONNECT_TIMEOUT, MODEL_LONGEST_PAUSE, MODEL_RETRIES, MODEL_RETRY_PAUSE};
use crate::report::Usage;

const TIMEOUT_SECONDS: u32 = 90;

pub(super) struct Endpoint {
    pub target: Target,
    prices: Option<Prices>,
    timeout: Duration,
    client: genai::Client,
}

impl Endpoint {
    pub fn new(settings: &Settings, env: &Env) -> anyhow::Result<Self> {
        let target = Target::new(settings, env)?;
        let prices = settings.prices.map(Prices::checked).transpose()?.or(target.is_free().then(Prices::default));
        let timeout = Duration::from_secs(settings.timeout_seconds.unwrap_or(TIMEOUT_SECONDS).into());
        ensure!(!timeout.is_zero(), "model.timeout_seconds must be above 0");

        crate::tls::install();
        let http = reqwest::Client::builder()
            .user_agent(concat!("inquest/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(MODEL_CONNECT_TIMEOUT)
            // Keys travel in headers that would follow a redirect to any host.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .context("cannot set up the model's HTTP client")?;
        let client = genai::Client::builder().with_reqwest(http).build()?;
        Ok(Self { target, prices, timeout, client })
    }

    pub fn worst_cost_usd(&self, input: u64) -> f64 {
        let output = self.target.max_output_tokens.into();
        let cost = |cache_write| Tokens { input, cache_write, output, ..Tokens::default() }.priced(self.prices);
        cost(0).max(cost(input))
    }

    pub async fn complete(&self, request: Request<'_>, usage: &mut Usage) -> Result<Turn, Failure> {
        let backoff = ExponentialBuilder::new().with_min_delay(MODEL_RETRY_PAUSE).with_max_times(MODEL_RETRIES);
        let mut pauses = backoff.with_jitter().build();
        let mut reasoning = Reasoning::Replayed;
        loop {
            let failure = match self.attempt(request, reasoning, usage).await {
                Ok(turn) => return Ok(turn),
                Err(failure) => failure,
            };
            let pause = match failure.remedy {
                Remedy::Retry => pauses.next(),
                Remedy::RetryAfter(asked) if asked <= MODEL_LONGEST_PAUSE => pauses.next().map(|_| asked),
                // A new release or a source that went away changes the prompt that stored reasoning is bound to.
                Remedy::LeaveOutReasoning if reasoning == Reasoning::Replayed => {
                    reasoning = Reasoning::LeftOut;
                    Some(Duration::ZERO)
                }
                _ => None,
            };
            let Some(pause) = pause else { return Err(failure) };
            tracing::debug!(model = self.target.name, %failure, ?pause, "trying the model again");
            tokio::time::sleep(pause).await;
        }
    }

    async fn attempt(&self, request: Request<'_>, reasoning: Reasoning, usage: &mut Usage) -> Result<Turn, Failure> {
        let address = self.target.address().await.map_err(|error| Failure::new(Remedy::None, error.to_string()))?;
        let confidential = Confidential { secrets: address.secrets(), request };
        let (model, chat, options) = request::build(&self.target, request, reasoning);
        let service = ServiceTarget {
            model,
            endpoint: genai::resolver::Endpoint::from_owned(address.url.origin().ascii_serialization()),
            auth: AuthData::RequestOverride { url: address.url.into(), headers: address.headers.into() },
        };

        // A request that times out or is cancelled may still be billed, so it is charged first and corrected after.
        usage.model_requests += 1;
        let uncharged = *usage;
        Tokens::guess(request, 0).charge(self.prices, usage);
        let call = self.client.exec_chat(service, chat, Some(&options));
        let Ok(outcome) = tokio::time::timeout(self.timeout, call).await else {
            // Waiting as long again would use up the run's time, which a fallback can put to better use.
            let advice = format!("no reply within {} s (model.timeout_seconds)", self.timeout.as_secs());
            return Err(Failure::new(Remedy::None, advice));
        };
        *usage = uncharged;

        let (body, parsed) = match outcome {
            Ok(mut response) => (response.captured_raw_body.take().unwrap_or_default(), Some(response)),
            Err(genai::Error::ChatResponseGeneration { response_body, .. }) => (*response_body, None),
            Err(error) => return Err(Failure::of_call(error, &confidential)),
        };
        let reply = Reply::read(self.target.dialect, parsed, &body);
        let failure = Failure::inside(&body, &confidential);
        let guess = || failure.is_none().then(|| Tokens::guess(request, reply.as_ref().map_or(0, Reply::bytes)));
        if let Some(tokens) = reply.as_ref().and_then(|reply| reply.tokens).or_else(guess) {
            tokens.charge(self.prices, usage);
        }
        match (failure, reply) {
            (Some(failure), _) => Err(failure),
            (None, Some(reply)) => reply.into_turn(&self.target),
            (None, None) => Err(Failure::new(Remedy::Retry, "the reply was not in the provider's format")),
        }
    }
}
