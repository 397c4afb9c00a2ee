//! What models may use: in one run, and in a day and a month across every replica and entry point.

use std::time::Duration;

use anyhow::ensure;
use jiff::Timestamp;
use serde::Deserialize;

use crate::store::{Store, StoreError};
use crate::telemetry::{METRICS, Throttle};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Model requests in one run.
    pub run_steps: u32,
    pub run_tokens: u64,
    pub run_seconds: u32,
    pub daily_tokens: u64,
    pub monthly_tokens: u64,
    pub daily_usd: f64,
    pub monthly_usd: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            run_steps: 8,
            run_tokens: 200_000,
            run_seconds: 180,
            daily_tokens: 5_000_000,
            monthly_tokens: 50_000_000,
            daily_usd: 10.0,
            monthly_usd: 100.0,
        }
    }
}

pub struct Budget {
    pub(super) limits: Settings,
    store: Store,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Spend {
    pub tokens: u64,
    pub usd: f64,
}

/// Budget held for a request. Holding it first keeps concurrent runs from overspending together.
pub(super) struct Reservation {
    at: Timestamp,
    held: Spend,
}

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the model budget is used up (`investigation.budget.{0}`)")]
    UsedUp(&'static str),
    #[error(
        "one request reserves {needed} before it is sent, so set `investigation.budget.{setting}` to more than that"
    )]
    TooSmall { setting: &'static str, needed: String },
    #[error("the model budget could not be checked, because the store failed")]
    Unknown(#[from] StoreError),
}

struct Counter {
    setting: &'static str,
    key: String,
    limit: i64,
    amount: i64,
}

/// Longer than the longest period. A counter's key names its period, so expiry only tidies up.
const COUNTER_LIFETIME: Duration = Duration::from_hours(32 * 24);

impl Budget {
    pub fn new(limits: &Settings, store: Store) -> anyhow::Result<Self> {
        for (setting, amount) in [("daily_usd", limits.daily_usd), ("monthly_usd", limits.monthly_usd)] {
            ensure!(amount >= 0.0, "investigation.budget.{setting} must be zero or more");
        }
        Ok(Self { limits: limits.clone(), store })
    }

    pub(super) async fn reserve(&self, held: Spend) -> Result<Reservation, Refusal> {
        let at = Timestamp::now();
        let too_small = self.counters(at, held).into_iter().find(|each| (1..each.amount).contains(&each.limit));
        if let Some(Counter { setting, .. }) = too_small {
            let needed = match setting.ends_with("usd") {
                true => format!("${:.2}", (held.usd * 100.0).ceil() / 100.0),
                false => format!("{} tokens", held.tokens),
            };
            return Err(Refusal::TooSmall { setting, needed });
        }
        let mut used_up = None;
        for counter in self.counters(at, held) {
            if self.store.add(&counter.key, counter.amount, COUNTER_LIFETIME).await? > counter.limit {
                used_up = Some(counter.setting);
            }
        }
        let reservation = Reservation { at, held };
        let Some(setting) = used_up else { return Ok(reservation) };
        self.settle(reservation, Spend::default()).await;
        METRICS.throttled(Throttle::ModelBudget);
        Err(Refusal::UsedUp(setting))
    }

    /// If the store fails now, what was held stays spent, which errs on the safe side.
    pub(super) async fn settle(&self, Reservation { at, held }: Reservation, spent: Spend) {
        for (held, spent) in self.counters(at, held).into_iter().zip(self.counters(at, spent)) {
            if let Err(error) = self.store.add(&held.key, spent.amount - held.amount, COUNTER_LIFETIME).await {
                tracing::warn!(%error, "could not settle the model budget");
            }
        }
    }

    fn counters(&self, at: Timestamp, spend: Spend) -> [Counter; 4] {
        let tokens = |tokens: u64| i64::try_from(tokens).unwrap_or(i64::MAX);
        let microdollars = |usd: f64| (usd * 1e6).ceil() as i64;
        let counter = |setting, period: &str, limit, amount| Counter {
            setting,
            key: format!("budget:{setting}:{}", at.strftime(period)),
            limit,
            amount,
        };
        [
            counter("daily_tokens", "%F", tokens(self.limits.daily_tokens), tokens(spend.tokens)),
            counter("daily_usd", "%F", microdollars(self.limits.daily_usd), microdollars(spend.usd)),
            counter("monthly_tokens", "%Y-%m", tokens(self.limits.monthly_tokens), tokens(spend.tokens)),
            counter("monthly_usd", "%Y-%m", microdollars(self.limits.monthly_usd), microdollars(spend.usd)),
        ]
    }
}
