//! One attempt at a job, and what becomes of the job afterwards.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use anyhow::anyhow;
use futures::FutureExt;
use tokio::time::sleep;

use crate::limits;
use crate::store::{Handler, Lease, StoreError};
use crate::telemetry::{JobOutcome, METRICS};

pub async fn attempt(lease: Lease, handlers: Vec<Arc<dyn Handler>>) {
    let settled = match lease.kind().map(|kind| handlers.iter().find(|handler| handler.kind() == kind)) {
        Ok(Some(handler)) => run(&lease, handler.as_ref()).await,
        Ok(None) => leave_for_newer_replica(&lease).await,
        Err(error) => {
            tracing::error!("dropped a job: {error}");
            lease.finish().await
        }
    };
    if let Err(error) = settled {
        tracing::warn!("{error}");
    }
}

async fn run(lease: &Lease, handler: &dyn Handler) -> Result<(), StoreError> {
    let started = Instant::now();
    let outcome = match lease.attempt() {
        ..=limits::JOB_ATTEMPTS => guarded(lease, handler.run(lease)).await,
        _ => Err(anyhow!("the bot went down each time that it worked on this")),
    };
    let Err(error) = outcome else {
        METRICS.job(JobOutcome::Done);
        tracing::info!("done in {:.0?}", started.elapsed());
        return lease.finish().await;
    };
    if let Some(StoreError::LeaseLost) = error.downcast_ref() {
        return Err(StoreError::LeaseLost);
    }
    let reason = format!("{error:#}");
    if lease.attempt() < limits::JOB_ATTEMPTS {
        METRICS.job(JobOutcome::Retried);
        tracing::warn!("the job failed, and will be tried again: {reason}");
        sleep(limits::JOB_FIRST_RETRY * (1 << lease.attempt().saturating_sub(1))).await;
        return lease.retry().await;
    }
    METRICS.job(JobOutcome::Abandoned);
    tracing::error!("giving up on the job: {reason}");
    match guarded(lease, handler.give_up(lease, &reason)).await {
        Err(error) if matches!(error.downcast_ref(), Some(StoreError::Newer(_))) => {
            return leave_for_newer_replica(lease).await;
        }
        Err(error) => tracing::error!("could not say so either: {error:#}"),
        Ok(()) => {}
    }
    lease.finish().await
}

async fn guarded(lease: &Lease, work: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let outcome = AssertUnwindSafe(lease.fence(work)).catch_unwind().await;
    outcome.unwrap_or_else(|_| Err(anyhow!("Inquest hit a bug, which its log describes")))
}

/// During an upgrade, an old replica may claim a job that only a new one can read.
async fn leave_for_newer_replica(lease: &Lease) -> Result<(), StoreError> {
    tracing::warn!("leaving a job for a newer release of Inquest");
    sleep(limits::LEASE).await;
    lease.hand_back().await
}
