//! Reaching Redis, and saying what to fix when that fails.

use std::path::PathBuf;
use std::time::Duration;

use redis::aio::MultiplexedConnection;
use redis::io::tcp::TcpSettings;
use redis::{
    AsyncConnectionConfig, Client, ConnectionAddr, ErrorKind, FromRedisValue, IntoConnectionInfo, RedisError,
    RedisResult, ScriptInvocation, TlsCertificates,
};
use secrecy::{ExposeSecret, SecretString};
use tokio::sync::Mutex;

use crate::limits;
use crate::store::StoreError;

/// One shared connection, replaced after any failure: a timeout or a READONLY reply is how a failover looks.
pub struct Connection {
    client: Client,
    shared: Mutex<Option<MultiplexedConnection>>,
}

impl Connection {
    pub fn new(url: &SecretString, ca_file: Option<PathBuf>) -> Result<Self, StoreError> {
        crate::tls::install();
        let info = url.expose_secret().into_connection_info().map_err(|_| {
            StoreError::Setting(
                "REDIS_URL is not valid: write redis://[:PASSWORD@]HOST:PORT, or rediss:// for TLS".into(),
            )
        })?;
        let info = info.set_tcp_settings(TcpSettings::default().set_nodelay(true));
        let client = match ca_file {
            None => Client::open(info).map_err(|error| format!("REDIS_URL is not valid: {error}")),
            Some(_) if !matches!(info.addr(), ConnectionAddr::TcpTls { .. }) => {
                Err("REDIS_CA_FILE is set, so REDIS_URL must start with rediss://".into())
            }
            Some(path) => std::fs::read(&path)
                .map_err(RedisError::from)
                .and_then(|pem| {
                    Client::build_with_tls(info, TlsCertificates { client_tls: None, root_cert: Some(pem) })
                })
                .map_err(|error| format!("cannot use REDIS_CA_FILE {}: {error}", path.display())),
        };
        Ok(Self { client: client.map_err(StoreError::Setting)?, shared: Mutex::default() })
    }

    /// A connection of the caller's own, for commands that block.
    pub async fn dedicated(&self, reply_within: Duration) -> RedisResult<MultiplexedConnection> {
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(limits::STORE_TIMEOUT))
            .set_response_timeout(Some(reply_within));
        self.client.get_multiplexed_async_connection_with_config(&config).await
    }

    pub async fn invoke<T: FromRedisValue>(&self, script: &ScriptInvocation<'_>) -> Result<T, StoreError> {
        let call = async { script.invoke_async(&mut self.shared().await?).await };
        let error = match tokio::time::timeout(limits::STORE_TIMEOUT, call).await {
            Ok(Ok(reply)) => return Ok(reply),
            Ok(Err(error)) if error.code() == Some("LEASELOST") => return Err(StoreError::LeaseLost),
            Ok(Err(error)) => error,
            Err(elapsed) => std::io::Error::from(elapsed).into(),
        };
        // Whoever holds the lock is already connecting afresh.
        if let Ok(mut shared) = self.shared.try_lock() {
            *shared = None;
        }
        Err(self.explain(&error))
    }

    async fn shared(&self) -> RedisResult<MultiplexedConnection> {
        let mut shared = self.shared.lock().await;
        match &*shared {
            Some(connection) => Ok(connection.clone()),
            None => Ok(shared.insert(self.dedicated(limits::STORE_TIMEOUT).await?).clone()),
        }
    }

    fn explain(&self, error: &RedisError) -> StoreError {
        let advice = if error.kind() == ErrorKind::AuthenticationFailed || error.code() == Some("NOAUTH") {
            "Check the password in REDIS_URL"
        } else if error.to_string().contains("certificate") {
            "Set REDIS_CA_FILE to the PEM file of the authority that signed its certificate"
        } else {
            "Check that it is running, and that REDIS_URL names it (rediss:// for TLS)"
        };
        let address = self.client.get_connection_info().addr();
        StoreError::Unavailable(format!("cannot use Redis at {address}: {error}. {advice}"))
    }
}
