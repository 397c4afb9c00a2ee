//! The embedded store, for one replica.

mod database;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use rusqlite::{OptionalExtension, Transaction};

use self::database::{Database, Survives};
use super::backend::{Backend, Claimed, Hold, Signals, millis};
use super::{Priority, Stopped, StoreError};
use crate::limits;

pub struct Sqlite {
    database: Database,
    retention: Duration,
}

impl Sqlite {
    pub async fn open(directory: PathBuf, retention: Duration) -> Result<Self, StoreError> {
        let opened = tokio::task::spawn_blocking(move || Database::open(&directory)).await;
        let sqlite = Self { database: opened.map_err(database::unavailable)??, retention };
        sqlite.trim().await?;
        Ok(sqlite)
    }

    pub fn in_memory(retention: Duration) -> Result<Self, StoreError> {
        Ok(Self { database: Database::in_memory()?, retention })
    }

    async fn transact<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Transaction, i64) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.database.transact(Survives::Crash, work).await
    }

    /// `work` is given the position of the held job, and the time.
    async fn holding<T: Send + 'static>(
        &self,
        hold: &Hold,
        work: impl FnOnce(&Transaction, i64, i64) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        let Hold { thread, token } = hold.clone();
        let fenced = self.transact(move |sql, now| {
            let mut held = sql.prepare_cached("SELECT position FROM jobs WHERE thread = ? AND token = ?")?;
            let position = held.query_row((thread, token), |row| row.get(0)).optional()?;
            position.map(|position| work(sql, position, now)).transpose()
        });
        fenced.await?.ok_or(StoreError::LeaseLost)
    }

    async fn trim(&self) -> Result<(), StoreError> {
        self.transact(|sql, now| {
            for table in ["records", "counters", "seen"] {
                sql.execute(&format!("DELETE FROM {table} WHERE expires <= ?"), [now])?;
            }
            Ok(())
        })
        .await
    }
}

#[async_trait]
impl Backend for Sqlite {
    async fn load(&self, collection: &str, id: &str) -> Result<Option<String>, StoreError> {
        let (collection, id) = (collection.to_owned(), id.to_owned());
        self.transact(move |sql, now| {
            sql.prepare_cached("SELECT body FROM records WHERE collection = ? AND id = ? AND expires > ?")?
                .query_row((collection, id, now), |row| row.get(0))
                .optional()
        })
        .await
    }

    async fn save(&self, collection: &str, id: &str, body: &str, hold: Option<&Hold>) -> Result<(), StoreError> {
        let (collection, id, body, retention) = (collection.to_owned(), id.to_owned(), body.to_owned(), self.retention);
        let write = move |sql: &Transaction, now| {
            sql.prepare_cached("REPLACE INTO records (collection, id, saved, expires, body) VALUES (?, ?, ?, ?, ?)")?
                .execute((collection, id, now, after(now, retention), body))
                .map(drop)
        };
        match hold {
            Some(hold) => self.holding(hold, |sql, _, now| write(sql, now)).await,
            None => self.transact(write).await,
        }
    }

    async fn recent(&self, collection: &str, most: u32) -> Result<Vec<String>, StoreError> {
        let collection = collection.to_owned();
        self.transact(move |sql, now| {
            sql.prepare_cached(
                "SELECT id FROM records WHERE collection = ? AND expires > ? ORDER BY saved DESC LIMIT ?",
            )?
            .query_map((collection, now, most), |row| row.get(0))?
            .collect()
        })
        .await
    }

    async fn add(&self, counter: &str, amount: i64, lifetime: Duration) -> Result<i64, StoreError> {
        let counter = counter.to_owned();
        self.transact(move |sql, now| {
            sql.prepare_cached("DELETE FROM counters WHERE name = ? AND expires <= ?")?.execute((&counter, now))?;
            sql.prepare_cached(
                "INSERT INTO counters (name, total, expires) VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET total = total + excluded.total RETURNING total",
            )?
            .query_row((counter, amount, after(now, lifetime)), |row| row.get(0))
        })
        .await
    }

    async fn enqueue(&self, thread: &str, id: &str, priority: Priority, body: &str) -> Result<bool, StoreError> {
        let (thread, id, body, retention) = (thread.to_owned(), id.to_owned(), body.to_owned(), self.retention);
        let insert = move |sql: &Transaction, now| {
            let new = first_sight(sql, &id, now, retention)?;
            if new {
                sql.prepare_cached(
                    "INSERT INTO jobs (thread, head, priority, body)
                     VALUES (?1, NOT EXISTS (SELECT 1 FROM jobs WHERE thread = ?1), ?2, ?3)",
                )?
                .execute((thread, priority as u32, body))?;
            }
            Ok(new)
        };
        self.database.transact(Survives::PowerLoss, insert).await
    }

    async fn stop(&self, thread: &str, id: &str) -> Result<Stopped, StoreError> {
        let (thread, id, retention) = (thread.to_owned(), id.to_owned(), self.retention);
        self.transact(move |sql, now| {
            if !first_sight(sql, &id, now, retention)? {
                return Ok(Stopped::Already);
            }
            let marked = sql.execute("UPDATE jobs SET stop = TRUE WHERE thread = ? AND head", [thread])?;
            Ok(if marked == 0 { Stopped::Nothing } else { Stopped::Job })
        })
        .await
    }

    async fn claim(&self, token: &str, lowest: Priority) -> Result<Option<Claimed>, StoreError> {
        let token = token.to_owned();
        self.transact(move |sql, now| {
            sql.prepare_cached(
                "UPDATE jobs SET token = ?, leased_until = ?, attempts = attempts + 1
                 WHERE position = (SELECT position FROM jobs WHERE head AND priority <= ? AND leased_until <= ?
                                   ORDER BY priority, position LIMIT 1)
                 RETURNING thread, body, attempts, stop",
            )?
            .query_row((token, after(now, limits::LEASE), lowest as u32, now), |row| {
                Ok(Claimed { thread: row.get(0)?, body: row.get(1)?, attempts: row.get(2)?, stop: row.get(3)? })
            })
            .optional()
        })
        .await
    }

    async fn renew(&self, hold: &Hold, body: Option<&str>) -> Result<bool, StoreError> {
        let body = body.map(str::to_owned);
        self.holding(hold, move |sql, position, now| {
            sql.prepare_cached(
                "UPDATE jobs SET leased_until = ?, body = coalesce(?, body) WHERE position = ? RETURNING stop",
            )?
            .query_row((after(now, limits::LEASE), body, position), |row| row.get(0))
        })
        .await
    }

    async fn release(&self, hold: &Hold, attempts: u32) -> Result<(), StoreError> {
        let release = "UPDATE jobs SET token = NULL, leased_until = 0, attempts = ? WHERE position = ?";
        self.holding(hold, move |sql, position, _| sql.execute(release, (attempts, position)).map(drop)).await
    }

    async fn finish(&self, hold: &Hold) -> Result<(), StoreError> {
        let thread = hold.thread.clone();
        self.holding(hold, move |sql, position, _| {
            sql.prepare_cached("DELETE FROM jobs WHERE position = ?")?.execute([position])?;
            sql.prepare_cached(
                "UPDATE jobs SET head = TRUE WHERE position = (SELECT min(position) FROM jobs WHERE thread = ?)",
            )?
            .execute([thread])
            .map(drop)
        })
        .await
    }

    /// One process signals itself directly, which leaves only the trimming.
    async fn depth(&self) -> Result<u32, StoreError> {
        self.transact(|sql, _| sql.query_row("SELECT count(*) FROM jobs WHERE head", [], |row| row.get(0))).await
    }

    async fn attend(&self, _signals: &Signals) {
        loop {
            tokio::time::sleep(limits::TRIM_INTERVAL).await;
            if let Err(error) = self.trim().await {
                tracing::warn!(%error, "could not delete expired records");
            }
        }
    }
}

fn first_sight(sql: &Transaction, id: &str, now: i64, retention: Duration) -> rusqlite::Result<bool> {
    sql.prepare_cached("INSERT INTO seen VALUES (?1, ?2) ON CONFLICT DO UPDATE SET expires = ?2 WHERE expires <= ?3")?
        .execute((id, after(now, retention), now))
        .map(|changed| changed == 1)
}

fn after(now: i64, length: Duration) -> i64 {
    now.saturating_add(millis(length).saturating_mul(1_000))
}
