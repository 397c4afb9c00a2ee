//! Jobs: each runs at least once, and those of one thread run one at a time, in order.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use ring::rand::SystemRandom;
use tokio_util::sync::CancellationToken;

use super::backend::Hold;
use super::{Record, Store, StoreError, format};
use crate::limits;

tokio::task_local! {
    static HOLD: Hold;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// Somebody is waiting.
    Urgent = 0,
    Background = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stopped {
    Job,
    Nothing,
    /// This request had arrived before.
    Already,
}

/// Does one kind of job.
#[async_trait]
pub trait Handler: Send + Sync {
    /// The [`Record::COLLECTION`] of its jobs.
    fn kind(&self) -> &'static str;

    /// May be cut off at any point and called again, with the job as [`Lease::checkpoint`] last left it.
    async fn run(&self, lease: &Lease) -> anyhow::Result<()>;

    /// Tells whoever is waiting that the job will not be tried again.
    async fn give_up(&self, lease: &Lease, reason: &str) -> anyhow::Result<()>;
}

impl Store {
    /// Stores a job behind the thread's others. False means that `id` was seen before, and nothing was stored.
    pub async fn enqueue<J: Record>(
        &self,
        thread: &str,
        id: &str,
        priority: Priority,
        job: &J,
    ) -> Result<bool, StoreError> {
        let stored = self.backend.enqueue(thread, id, priority, &format::encode(job)?).await?;
        self.signals.work.notify_one();
        Ok(stored)
    }

    /// Asks the thread's current job to stop, wherever it runs. A repeat of `id` does not reach a later job.
    pub async fn stop(&self, thread: &str, id: &str) -> Result<Stopped, StoreError> {
        let stopped = self.backend.stop(thread, id).await?;
        self.signals.stop.notify_one();
        Ok(stopped)
    }

    /// Takes a job of priority `lowest` or above: a new one, or one whose lease ran out.
    pub async fn claim(&self, lowest: Priority) -> Result<Option<Lease>, StoreError> {
        let random = ring::rand::generate(&SystemRandom::new())
            .map_err(|_| StoreError::Unavailable("the system gave no random numbers".into()))?;
        let token = format!("{:x}", u128::from_le_bytes(random.expose()));
        let Some(claimed) = self.backend.claim(&token, lowest).await? else { return Ok(None) };
        let stop = CancellationToken::new();
        if claimed.stop {
            stop.cancel();
        }
        let (hold, body) = (Hold { thread: claimed.thread, token }, Arc::new(Mutex::new(claimed.body)));
        Ok(Some(Lease { store: self.clone(), hold, body, attempt: claimed.attempts, stop }))
    }

    /// How many threads have a job waiting or running.
    pub async fn depth(&self) -> Result<u32, StoreError> {
        self.backend.depth().await
    }

    /// Resolves when there may be a job to claim.
    pub async fn work_signal(&self) {
        self.signals.work.notified().await;
    }

    /// Resolves when some job may have been asked to stop.
    pub async fn stop_signal(&self) {
        self.signals.stop.notified().await;
    }

    /// Listens for other replicas' signals and trims the store. It never returns.
    pub async fn attend(&self) {
        self.backend.attend(&self.signals).await;
    }
}

/// A job in hand, and the sole right to work in its thread for as long as it is renewed.
#[derive(Clone)]
pub struct Lease {
    store: Store,
    hold: Hold,
    body: Arc<Mutex<String>>,
    attempt: u32,
    stop: CancellationToken,
}

impl Lease {
    pub fn thread(&self) -> &str {
        &self.hold.thread
    }

    /// Counts from 1.
    pub fn attempt(&self) -> u32 {
        self.attempt
    }

    /// Cancelled by the first renewal after [`Store::stop`].
    pub fn stop(&self) -> &CancellationToken {
        &self.stop
    }

    pub fn kind(&self) -> Result<String, StoreError> {
        format::kind(&self.body()).map(String::from)
    }

    /// The job as it was last checkpointed.
    pub fn job<J: Record>(&self) -> Result<J, StoreError> {
        format::decode(&self.body())
    }

    fn body(&self) -> MutexGuard<'_, String> {
        self.body.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs `work` so that each [`Store::save`] in it needs this lease, without its code knowing of leases.
    pub async fn fence<T>(&self, work: impl Future<Output = T>) -> T {
        HOLD.scope(self.hold.clone(), work).await
    }

    pub async fn renew(&self) -> Result<(), StoreError> {
        if self.store.backend.renew(&self.hold, None).await? {
            self.stop.cancel();
        }
        Ok(())
    }

    /// Replaces the job with one that records its progress. Success also means a full lease lies ahead.
    pub async fn checkpoint<J: Record>(&self, job: &J) -> Result<(), StoreError> {
        let body = format::encode(job)?;
        patiently(|| self.store.backend.renew(&self.hold, Some(&body))).await?;
        *self.body() = body;
        Ok(())
    }

    pub async fn finish(&self) -> Result<(), StoreError> {
        patiently(|| self.store.backend.finish(&self.hold)).await?;
        self.store.signals.work.notify_one();
        Ok(())
    }

    /// Puts the job back after a failed attempt.
    pub async fn retry(&self) -> Result<(), StoreError> {
        self.release(self.attempt).await
    }

    /// Puts the job back without counting this attempt against it.
    pub async fn hand_back(&self) -> Result<(), StoreError> {
        self.release(self.attempt.saturating_sub(1)).await
    }

    async fn release(&self, attempts: u32) -> Result<(), StoreError> {
        patiently(|| self.store.backend.release(&self.hold, attempts)).await?;
        self.store.signals.work.notify_one();
        Ok(())
    }
}

pub(super) fn current_hold() -> Option<Hold> {
    HOLD.try_with(Hold::clone).ok()
}

/// Repeats a fenced write until the store is back: giving up would only throw away work that is already done.
pub(super) async fn patiently<T, F: Future<Output = Result<T, StoreError>>>(
    write: impl Fn() -> F,
) -> Result<T, StoreError> {
    loop {
        match write().await {
            Err(StoreError::Unavailable(_)) => tokio::time::sleep(limits::STORE_RETRY).await,
            outcome => return outcome,
        }
    }
}
