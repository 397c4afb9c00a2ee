//! The rules that hold for every source: permitted scope, bounded concurrency, a time limit and four outcomes.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;
use tracing::Instrument;
use tracing::field::Empty;

use super::flight::Flights;
use super::{Found, ReadContext, ReadError, Source, permission};
use crate::evidence::{Cluster, Coverage, Data, Failure, FailureKind, Outcome, Read, Redacted, text};
use crate::limits;
use crate::telemetry::METRICS;

/// One source's answer to one read. A failed read has no data.
#[derive(Clone, Debug)]
pub struct Reading {
    pub coverage: Coverage,
    pub data: Option<Data>,
}

/// How a source's health check went.
#[derive(Clone, Debug)]
pub struct Check {
    pub source: &'static str,
    pub cluster: Cluster,
    pub result: Result<Redacted, Failure>,
    /// What its credentials may do that Inquest never needs.
    pub excess_rights: Result<Vec<String>, Failure>,
}

pub struct Guarded {
    pub cluster: Cluster,
    pub source: Box<dyn Source>,
    time_limit: Duration,
    slots: Semaphore,
    log_slots: Semaphore,
    flights: Flights,
    /// Spares the reads that are queued behind a failed connection from each waiting for their own.
    unreachable: Mutex<Option<(Instant, ReadError)>>,
}

impl Guarded {
    pub fn new(cluster: Cluster, source: Box<dyn Source>, time_limit: Duration) -> Self {
        Self {
            cluster,
            source,
            time_limit,
            slots: Semaphore::new(limits::READS_AT_ONCE),
            log_slots: Semaphore::new(limits::LOG_READS_AT_ONCE),
            flights: Flights::default(),
            unreachable: Mutex::new(None),
        }
    }

    pub async fn read(&self, read: &Read, context: &ReadContext) -> Reading {
        // The name of a custom kind may be the model's own words.
        let topic = || context.redactor.redact(read.topic());
        let span = tracing::debug_span!("read", source = self.source.name(), topic = %topic(), outcome = Empty);
        let result = match permission::refusal(read, context) {
            Some(refusal) => Err(refusal),
            None => self.in_flight(read, context).instrument(span.clone()).await,
        };
        let (outcome, data) = match result {
            Ok(mut found) => {
                permission::narrow(&mut found, context);
                let outcome = match &found.left_out {
                    Some(left_out) => Outcome::Partial(presentable(left_out, context)),
                    None if found.data.is_empty() => Outcome::Empty,
                    None => Outcome::Found,
                };
                (outcome, Some(found.data))
            }
            Err(error) => (Outcome::Failed(failure(&error, context)), None),
        };
        span.record("outcome", outcome.label());
        let coverage = Coverage { source: self.source.name(), read: read.clone(), outcome };
        METRICS.read(&coverage);
        Reading { coverage, data }
    }

    pub async fn check(&self, context: &ReadContext) -> Check {
        let context = &ReadContext { cluster: self.cluster.clone(), ..context.clone() };
        let result = self.in_time(self.source.check(context)).await;
        let excess_rights = match result {
            Ok(_) => self.in_time(self.source.excess_rights()).await.map_err(|error| failure(&error, context)),
            Err(_) => Ok(Vec::new()),
        };
        let result = result.map(|seen| presentable(&seen, context)).map_err(|error| failure(&error, context));
        Check { source: self.source.name(), cluster: self.cluster.clone(), result, excess_rights }
    }

    /// The wait for a turn counts too, so a source that hangs costs one time limit rather than one for each batch.
    async fn in_flight(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let flight = if self.source.is_same_for_all(read) { self.flights.join(read) } else { Arc::default() };
        flight.outcome(self.in_turn(read, context), self.time_limit).await.unwrap_or_else(|| Err(self.timed_out()))
    }

    async fn in_time<T>(&self, work: impl Future<Output = Result<T, ReadError>>) -> Result<T, ReadError> {
        tokio::time::timeout(self.time_limit, work).await.unwrap_or_else(|_| Err(self.timed_out()))
    }

    fn timed_out(&self) -> ReadError {
        ReadError::new(FailureKind::TimedOut, format!("no answer within {} s", self.time_limit.as_secs_f64()))
    }

    async fn in_turn(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let _log_slot = if let Read::ContainerLogs { .. } = read { Some(self.log_slots.acquire().await) } else { None };
        let _slot = self.slots.acquire().await;
        let unreachable = || self.unreachable.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, error)) = unreachable().as_ref().filter(|(at, _)| at.elapsed() < limits::UNREACHABLE_FOR) {
            return Err(error.clone());
        }
        self.source.read(read, context).await.inspect_err(|error| {
            if error.kind == FailureKind::Unreachable {
                *unreachable() = Some((Instant::now(), error.clone()));
            }
        })
    }
}

fn failure(error: &ReadError, context: &ReadContext) -> Failure {
    Failure { kind: error.kind, detail: presentable(&error.detail, context) }
}

/// Redaction comes before the cut, which could otherwise leave half a secret that no rule matches.
fn presentable(detail: &str, context: &ReadContext) -> Redacted {
    let whole = context.redactor.redact(detail);
    context.redactor.redact(&text::clip(&text::one_line(&whole), limits::FAILURE_CHARS))
}
