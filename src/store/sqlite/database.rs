//! The SQLite file: opening it, and running transactions off the async threads.

use std::fmt::Display;
use std::fs::{DirBuilder, File};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Connection, Transaction, TransactionBehavior};
use tokio::sync::Mutex;

use crate::limits;
use crate::store::StoreError;
use crate::store::backend::LAYOUT;

const FILE: &str = "inquest.sqlite";

pub struct Database {
    connection: Arc<Mutex<Connection>>,
}

/// What a commit must survive. Waiting for the disk is kept for writes that nobody would send again.
#[derive(Clone, Copy)]
pub enum Survives {
    Crash,
    PowerLoss,
}

impl Database {
    pub fn open(directory: &Path) -> Result<Self, StoreError> {
        let unusable = |error: &dyn Display| {
            StoreError::Setting(format!(
                "cannot use {}: {error}. Set INQUEST_DATA_DIR to a writable directory, or set REDIS_URL",
                directory.join(FILE).display()
            ))
        };
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(directory).map_err(|error| unusable(&error))?;
        // SQLite does not wait for a lock while it switches a new file to WAL, so processes that start together take turns.
        let _turn = File::open(directory).and_then(|handle| handle.lock().map(|()| handle));
        match Connection::open(directory.join(FILE)).and_then(Self::prepare).map_err(|error| unusable(&error))? {
            (database, ..=LAYOUT) => Ok(database),
            _ => Err(StoreError::Newer(directory.join(FILE).display().to_string())),
        }
    }

    pub fn in_memory() -> Result<Self, StoreError> {
        Connection::open_in_memory().and_then(Self::prepare).map(|(database, _)| database).map_err(unavailable)
    }

    /// Also gives the layout that it found.
    fn prepare(mut connection: Connection) -> rusqlite::Result<(Self, u32)> {
        connection.busy_timeout(limits::STORE_TIMEOUT)?;
        connection.pragma_update(None, "journal_mode", "WAL")?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let layout = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if layout == 0 {
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "user_version", LAYOUT)?;
        }
        transaction.commit()?;
        Ok((Self { connection: Arc::new(Mutex::new(connection)) }, layout))
    }

    /// `work` is also given the time, in microseconds.
    pub async fn transact<T: Send + 'static>(
        &self,
        survives: Survives,
        work: impl FnOnce(&Transaction, i64) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let mut connection = self.connection.clone().lock_owned().await;
        let run = move || -> rusqlite::Result<T> {
            connection.execute_batch(match survives {
                Survives::Crash => "PRAGMA synchronous = NORMAL",
                Survives::PowerLoss => "PRAGMA synchronous = FULL",
            })?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let outcome = work(&transaction, Timestamp::now().as_microsecond())?;
            transaction.commit()?;
            Ok(outcome)
        };
        tokio::task::spawn_blocking(run).await.map_err(unavailable)?.map_err(unavailable)
    }
}

pub fn unavailable(error: impl Display) -> StoreError {
    StoreError::Unavailable(format!("cannot use SQLite: {error}. Check the disk that holds INQUEST_DATA_DIR"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_can_open_a_new_database_at_once() {
        for _ in 0..10 {
            let (directory, start) = (tempfile::tempdir().unwrap(), std::sync::Barrier::new(4));
            let open = || {
                start.wait();
                Database::open(directory.path()).map(drop)
            };
            std::thread::scope(|scope| {
                [(); 4].map(|()| scope.spawn(open)).into_iter().for_each(|each| each.join().unwrap().unwrap());
            });
        }
    }
}
