//! The store that replicas share. The logic is in `store.lua`, where each operation is atomic.

mod connection;

use std::path::PathBuf;
use std::time::Duration;

use async_trait::async_trait;
use redis::streams::{StreamReadOptions, StreamReadReply};
use redis::{AsyncCommands, FromRedisValue, RedisResult, Script, ToRedisArgs};
use secrecy::SecretString;

use self::connection::Connection;
use super::backend::{Backend, Claimed, Hold, LAYOUT, Signals, millis};
use super::{Priority, Stopped, StoreError};
use crate::limits;

const SIGNALS: &str = "inquest:signals";
/// A blocking read returns this often, so that a dead connection is noticed.
const BLOCK_MILLIS: u16 = 5_000;

pub struct Redis {
    connection: Connection,
    script: Script,
    retention: i64,
}

impl Redis {
    pub async fn open(url: &SecretString, ca_file: Option<PathBuf>, retention: Duration) -> Result<Self, StoreError> {
        let connection = Connection::new(url, ca_file)?;
        let redis = Self { connection, script: Script::new(include_str!("store.lua")), retention: millis(retention) };
        if redis.call::<u32>("layout", LAYOUT).await? > LAYOUT {
            return Err(StoreError::Newer("the data in Redis".into()));
        }
        Ok(redis)
    }

    async fn call<T: FromRedisValue>(&self, operation: &str, arguments: impl ToRedisArgs) -> Result<T, StoreError> {
        let mut invocation = self.script.arg(operation);
        invocation.arg(arguments);
        self.connection.invoke(&invocation).await
    }

    async fn relay(&self, signals: &Signals) -> RedisResult<()> {
        let block = Duration::from_millis(BLOCK_MILLIS.into());
        let mut connection = self.connection.dedicated(block + limits::STORE_TIMEOUT).await?;
        let options = StreamReadOptions::default().block(BLOCK_MILLIS.into());
        // The stream is short and old signals are harmless, so starting at its beginning is the simple way to miss none.
        let mut cursor = "0".to_owned();
        loop {
            let reply: Option<StreamReadReply> = connection.xread_options(&[SIGNALS], &[&cursor], &options).await?;
            for entry in reply.into_iter().flat_map(|reply| reply.keys).flat_map(|stream| stream.ids) {
                match entry.get::<String>("kind").as_deref() {
                    Some("stop") => signals.stop.notify_one(),
                    _ => signals.work.notify_one(),
                }
                cursor = entry.id;
            }
        }
    }
}

#[async_trait]
impl Backend for Redis {
    async fn load(&self, collection: &str, id: &str) -> Result<Option<String>, StoreError> {
        self.call("load", (collection, id)).await
    }

    async fn save(&self, collection: &str, id: &str, body: &str, hold: Option<&Hold>) -> Result<(), StoreError> {
        self.call("save", (collection, id, body, self.retention, hold.map(|hold| (&hold.thread, &hold.token)))).await
    }

    async fn recent(&self, collection: &str, most: u32) -> Result<Vec<String>, StoreError> {
        self.call("recent", (collection, most, self.retention)).await
    }

    async fn add(&self, counter: &str, amount: i64, lifetime: Duration) -> Result<i64, StoreError> {
        self.call("add", (counter, amount, millis(lifetime).max(1))).await
    }

    async fn enqueue(&self, thread: &str, id: &str, priority: Priority, body: &str) -> Result<bool, StoreError> {
        self.call("enqueue", (thread, id, priority as u32, body, self.retention)).await
    }

    async fn stop(&self, thread: &str, id: &str) -> Result<Stopped, StoreError> {
        Ok(match self.call("stop", (thread, id, self.retention)).await? {
            Some(true) => Stopped::Job,
            Some(false) => Stopped::Nothing,
            None => Stopped::Already,
        })
    }

    async fn claim(&self, token: &str, lowest: Priority) -> Result<Option<Claimed>, StoreError> {
        let claimed: Option<_> = self.call("claim", (token, lowest as u32, millis(limits::LEASE))).await?;
        Ok(claimed.map(|(thread, body, attempts, stop)| Claimed { thread, body, attempts, stop }))
    }

    async fn renew(&self, hold: &Hold, body: Option<&str>) -> Result<bool, StoreError> {
        self.call("renew", (&hold.thread, &hold.token, body)).await
    }

    async fn release(&self, hold: &Hold, attempts: u32) -> Result<(), StoreError> {
        self.call("release", (&hold.thread, &hold.token, attempts, millis(limits::LEASE))).await
    }

    async fn finish(&self, hold: &Hold) -> Result<(), StoreError> {
        self.call("finish", (&hold.thread, &hold.token)).await
    }

    async fn depth(&self) -> Result<u32, StoreError> {
        self.call("depth", [""; 0].as_slice()).await
    }

    async fn attend(&self, signals: &Signals) {
        loop {
            if let Err(error) = self.relay(signals).await {
                tracing::debug!(%error, "lost the Redis connection that listens for signals");
            }
            tokio::time::sleep(limits::STORE_RETRY).await;
        }
    }
}
