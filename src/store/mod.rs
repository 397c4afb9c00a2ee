//! Records, counters, jobs and leases, in Redis or SQLite. It never knows what they mean.

mod backend;
mod format;
mod index;
mod jobs;
mod redis;
mod settings;
mod sqlite;

use std::sync::Arc;
use std::time::Duration;

pub use format::Record;
pub use index::short_id;
pub use jobs::{Handler, Lease, Priority, Stopped};
pub use settings::Settings;

use self::backend::{Backend, Signals};
use self::settings::Location;
use crate::env::Env;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Setting(String),
    /// Worth trying again.
    #[error("{0}")]
    Unavailable(String),
    #[error("{0} was written by a newer release of Inquest: upgrade this one")]
    Newer(String),
    #[error("{0}")]
    Unreadable(String),
    #[error("another worker has taken over this job")]
    LeaseLost,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    signals: Arc<Signals>,
}

impl Store {
    /// Redis if `REDIS_URL` is set, otherwise SQLite in the data directory.
    pub async fn open(settings: &Settings, env: &Env) -> Result<Self, StoreError> {
        let retention = settings.retention(env)?;
        Ok(match settings.location(env)? {
            Location::Redis { url, ca_file } => Self::on(redis::Redis::open(&url, ca_file, retention).await?),
            Location::Directory(directory) => Self::on(sqlite::Sqlite::open(directory, retention).await?),
        })
    }

    /// For a run that leaves nothing behind.
    pub fn in_memory() -> Result<Self, StoreError> {
        sqlite::Sqlite::in_memory(settings::DEFAULT_RETENTION).map(Self::on)
    }

    fn on(backend: impl Backend + 'static) -> Self {
        Self { backend: Arc::new(backend), signals: Arc::default() }
    }

    pub async fn load<R: Record>(&self, id: &str) -> Result<Option<R>, StoreError> {
        self.backend.load(R::COLLECTION, id).await?.as_deref().map(format::decode).transpose()
    }

    /// The record expires when the retention time has passed since it was last saved.
    ///
    /// Inside [`Lease::fence`], it waits out an outage and is refused once the lease is lost.
    pub async fn save<R: Record>(&self, id: &str, record: &R) -> Result<(), StoreError> {
        self.write(R::COLLECTION, id, &format::encode(record)?).await
    }

    async fn write(&self, collection: &str, id: &str, body: &str) -> Result<(), StoreError> {
        match jobs::current_hold() {
            Some(hold) => jobs::patiently(|| self.backend.save(collection, id, body, Some(&hold))).await,
            None => self.backend.save(collection, id, body, None).await,
        }
    }

    /// The ids of a collection's records, most recently saved first.
    pub async fn recent<R: Record>(&self, most: usize) -> Result<Vec<String>, StoreError> {
        self.backend.recent(R::COLLECTION, u32::try_from(most).unwrap_or(u32::MAX)).await
    }

    /// Adds to a counter atomically and gives the total. It expires `lifetime` after its first use.
    pub async fn add(&self, counter: &str, amount: i64, lifetime: Duration) -> Result<i64, StoreError> {
        self.backend.add(counter, amount, lifetime).await
    }

    /// Succeeds if the store takes writes.
    pub async fn check(&self) -> Result<(), StoreError> {
        self.add("checks", 1, Duration::from_secs(60)).await.map(drop)
    }
}
