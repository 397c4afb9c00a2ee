//! This process's counts, for Prometheus. Labels come from the code, never from a cluster or a person.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;

use crate::evidence::{Coverage, Outcome};

pub static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

type Counters<const LABELS: usize> = Family<[(&'static str, &'static str); LABELS], Counter>;

pub struct Metrics {
    investigations: Counters<1>,
    seconds: Histogram,
    reads: Family<[(&'static str, String); 2], Counter>,
    throttled: Counters<1>,
    jobs: Counters<1>,
    tokens: Counters<1>,
    cost: Counter<f64, AtomicU64>,
}

#[derive(Clone, Copy)]
pub enum Throttle {
    UserLimit,
    AlertLimit,
    ModelBudget,
    Slack,
}

#[derive(Clone, Copy)]
pub enum JobOutcome {
    Done,
    Retried,
    Abandoned,
}

/// What is looked up for each scrape.
pub struct Health {
    /// `None` while the store is down.
    pub queue_depth: Option<u32>,
    /// `None` with the Events API.
    pub link_is_open: Option<bool>,
}

const THROTTLES: [&str; 4] = ["user_limit", "alert_limit", "model_budget", "slack"];
const JOB_OUTCOMES: [&str; 3] = ["done", "retried", "abandoned"];

impl Metrics {
    fn new() -> Self {
        // A series that first appears at 1 shows no increase, so those that alerts watch start at 0.
        let zeroed = |label, values: &[&'static str]| {
            let counters = Counters::default();
            values.iter().for_each(|value| drop(counters.get_or_create(&[(label, *value)])));
            counters
        };
        Self {
            investigations: zeroed("outcome", &["failed"]),
            seconds: Histogram::new([0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 180.0]),
            reads: Family::default(),
            throttled: zeroed("by", &THROTTLES),
            jobs: zeroed("outcome", &JOB_OUTCOMES),
            tokens: zeroed("direction", &["input", "output"]),
            cost: Counter::default(),
        }
    }

    pub fn investigated(&self, outcome: &'static str, took: Duration) {
        self.investigations.get_or_create(&[("outcome", outcome)]).inc();
        self.seconds.observe(took.as_secs_f64());
    }

    pub fn read(&self, coverage: &Coverage) {
        let outcome = match &coverage.outcome {
            Outcome::Failed(failure) => failure.kind.label(),
            other => other.label(),
        };
        self.reads.get_or_create(&[("source", coverage.source.into()), ("outcome", outcome.replace(' ', "_"))]).inc();
    }

    pub fn throttled(&self, by: Throttle) {
        self.throttled.get_or_create(&[("by", THROTTLES[by as usize])]).inc();
    }

    pub fn job(&self, outcome: JobOutcome) {
        self.jobs.get_or_create(&[("outcome", JOB_OUTCOMES[outcome as usize])]).inc();
    }

    pub fn model_used(&self, input_tokens: u64, output_tokens: u64, cost_usd: f64) {
        self.tokens.get_or_create(&[("direction", "input")]).inc_by(input_tokens);
        self.tokens.get_or_create(&[("direction", "output")]).inc_by(output_tokens);
        self.cost.inc_by(cost_usd);
    }

    /// In the OpenMetrics text format.
    pub fn render(&self, health: &Health) -> Result<String, std::fmt::Error> {
        let mut all = Registry::with_prefix("inquest");
        all.register("investigations", "Investigations, by verdict", self.investigations.clone());
        all.register("investigation_seconds", "Time to the final answer", self.seconds.clone());
        all.register("reads", "Reads of sources", self.reads.clone());
        all.register("throttled", "Work that a limit refused or delayed", self.throttled.clone());
        all.register("jobs", "Attempts at jobs", self.jobs.clone());
        all.register("model_tokens", "Tokens sent to and from models", self.tokens.clone());
        all.register("model_cost_usd", "What models cost, in US dollars", self.cost.clone());
        for (name, help, value) in [
            ("store_up", "Whether the store answers", Some(health.queue_depth.is_some().into())),
            ("queue_depth", "Threads with a job waiting or running, over all replicas", health.queue_depth),
            ("slack_link_up", "Whether the Socket Mode link is open", health.link_is_open.map(u32::from)),
        ] {
            if let Some(value) = value {
                all.register(name, help, ConstGauge::new(i64::from(value)));
            }
        }
        let mut text = String::new();
        encode(&mut text, &all).map(|()| text)
    }
}
