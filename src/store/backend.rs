//! What Redis and SQLite each provide. Every call is one atomic step, and bodies are opaque.

use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Notify;

use super::{Priority, Stopped, StoreError};

/// The arrangement of keys or tables. A store with a higher number is refused.
pub const LAYOUT: u32 = 1;

/// A call that takes a [`Hold`] fails with [`StoreError::LeaseLost`] unless that hold is the thread's latest.
#[async_trait]
pub trait Backend: Send + Sync {
    async fn load(&self, collection: &str, id: &str) -> Result<Option<String>, StoreError>;
    async fn save(&self, collection: &str, id: &str, body: &str, hold: Option<&Hold>) -> Result<(), StoreError>;
    async fn recent(&self, collection: &str, most: u32) -> Result<Vec<String>, StoreError>;
    async fn add(&self, counter: &str, amount: i64, lifetime: Duration) -> Result<i64, StoreError>;

    /// False if `id` has been seen.
    async fn enqueue(&self, thread: &str, id: &str, priority: Priority, body: &str) -> Result<bool, StoreError>;
    /// Marks the thread's first job, unless `id` has been seen.
    async fn stop(&self, thread: &str, id: &str) -> Result<Stopped, StoreError>;
    /// Leases the first job of a thread that nobody holds.
    async fn claim(&self, token: &str, lowest: Priority) -> Result<Option<Claimed>, StoreError>;
    /// Extends the lease, replaces the job's body if one is given, and says whether the job is to stop.
    async fn renew(&self, hold: &Hold, body: Option<&str>) -> Result<bool, StoreError>;
    /// Lets anyone claim the job at once.
    async fn release(&self, hold: &Hold, attempts: u32) -> Result<(), StoreError>;
    /// Deletes the job, which makes the thread's next one claimable.
    async fn finish(&self, hold: &Hold) -> Result<(), StoreError>;
    /// How many threads have a job.
    async fn depth(&self) -> Result<u32, StoreError>;

    /// Passes on other processes' signals and trims what has expired. It never returns.
    async fn attend(&self, signals: &Signals);
}

/// Proof of a lease on a thread. The token is new with each claim.
#[derive(Clone, Debug)]
pub struct Hold {
    pub thread: String,
    pub token: String,
}

pub struct Claimed {
    pub thread: String,
    pub body: String,
    /// This one included.
    pub attempts: u32,
    pub stop: bool,
}

/// Hints that spare the worker a wait. One that is lost costs a moment, because the worker also looks by itself.
#[derive(Default)]
pub struct Signals {
    pub work: Notify,
    pub stop: Notify,
}

pub fn millis(length: Duration) -> i64 {
    i64::try_from(length.as_millis()).unwrap_or(i64::MAX)
}
