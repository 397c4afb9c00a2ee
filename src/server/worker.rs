//! Claims jobs, keeps their leases alive, and hands them back at shutdown.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;
use tokio::task::{self, AbortHandle, JoinSet};
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;

use super::attempt::attempt;
use super::threads;
use crate::limits;
use crate::store::{Handler, Lease, Priority, Store, StoreError};

pub struct Worker {
    store: Store,
    handlers: Vec<Arc<dyn Handler>>,
    tasks: JoinSet<()>,
    running: HashMap<task::Id, (Lease, AbortHandle)>,
    next_renewal: Instant,
    store_is_down: bool,
}

impl Worker {
    pub fn new(store: Store, handlers: Vec<Arc<dyn Handler>>) -> Self {
        let (tasks, running) = (JoinSet::new(), HashMap::new());
        Self { store, handlers, tasks, running, next_renewal: Instant::now(), store_is_down: false }
    }

    pub async fn run(mut self, shutdown: &CancellationToken) {
        let store = self.store.clone();
        let _attending = AbortOnDropHandle::new(tokio::spawn(async move { store.attend().await }));
        while !shutdown.is_cancelled() {
            let outcome = self.step().await;
            self.report(outcome.as_ref().err());
            if !matches!(outcome, Ok(true)) {
                shutdown.run_until_cancelled(self.wait()).await;
            }
        }
        self.hand_back().await;
    }

    /// True if it started a job. Renewal comes first, so that after a stall or an outage the worker does not take
    /// over its own jobs.
    async fn step(&mut self) -> Result<bool, StoreError> {
        if self.store_is_down || Instant::now() >= self.next_renewal {
            self.next_renewal = Instant::now() + limits::WORKER_TICK;
            self.renew().await?;
        }
        let lowest = match self.running.len() {
            limits::CONCURRENT_JOBS.. => return Ok(false),
            count if count >= limits::CONCURRENT_JOBS / 2 => Priority::Urgent,
            _ => Priority::Background,
        };
        let Some(lease) = self.store.claim(lowest).await? else { return Ok(false) };
        let span = tracing::info_span!("job", thread = lease.thread(), attempt = lease.attempt());
        let work = attempt(lease.clone(), self.handlers.clone()).instrument(span);
        let task = self.tasks.spawn_on(work, &threads::investigating());
        self.running.insert(task.id(), (lease, task));
        Ok(true)
    }

    async fn renew(&self) -> Result<(), StoreError> {
        let renewals = join_all(self.running.values().map(|(lease, _)| lease.renew())).await;
        for (renewal, (_, task)) in renewals.into_iter().zip(self.running.values()) {
            match renewal {
                Err(StoreError::LeaseLost) => task.abort(),
                renewal => renewal?,
            }
        }
        Ok(())
    }

    async fn wait(&mut self) {
        tokio::select! {
            () = self.store.work_signal() => {}
            () = sleep_until(self.next_renewal) => {}
            // A renewal is how a job learns that it is to stop.
            () = self.store.stop_signal() => self.next_renewal = Instant::now(),
            Some(ended) = self.tasks.join_next_with_id() => {
                self.running.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
            }
        }
    }

    /// Logs an outage once, and its end.
    fn report(&mut self, error: Option<&StoreError>) {
        match (error, self.store_is_down) {
            (Some(error), false) => tracing::error!("{error}"),
            (None, true) => tracing::info!("the store is back"),
            _ => {}
        }
        self.store_is_down = error.is_some();
    }

    async fn hand_back(mut self) {
        let finish = async { while self.tasks.join_next().await.is_some() {} };
        if timeout(limits::SHUTDOWN_GRACE, finish).await.is_err() {
            self.tasks.shutdown().await;
            // A job that did finish has no lease left, and is not affected.
            join_all(self.running.values().map(|(lease, _)| lease.hand_back())).await;
        }
    }
}
