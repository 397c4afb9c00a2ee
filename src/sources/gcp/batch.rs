//! Lets the many reads of one investigation share one query, within Logging's 60 calls a minute.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::BoxFuture;
use jiff::Timestamp;
use tokio::sync::OnceCell;

use crate::evidence::{Name, Window};
use crate::limits;
use crate::sources::ReadError;

/// Each investigation has a window of its own, so none is given what an earlier one read.
type Key = (Option<Name>, Timestamp, Timestamp);
type Cell<T> = Arc<OnceCell<Result<Arc<T>, ReadError>>>;

pub struct Batches<T>(Arc<Mutex<HashMap<Key, Cell<T>>>>);

impl<T: Send + Sync + 'static> Batches<T> {
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// A failure is shared too: asking again for each read would only spend more of the quota.
    pub async fn get(
        &self,
        namespace: Option<&Name>,
        window: Window,
        read: BoxFuture<'_, Result<T, ReadError>>,
    ) -> Result<Arc<T>, ReadError> {
        let cell = self.cell((namespace.cloned(), window.start, window.end));
        cell.get_or_init(|| async { read.await.map(Arc::new) }).await.clone()
    }

    pub fn has(&self, namespace: Option<&Name>, window: Window) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).contains_key(&(
            namespace.cloned(),
            window.start,
            window.end,
        ))
    }

    fn cell(&self, key: Key) -> Cell<T> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || {
            let (cells, key) = (self.0.clone(), key.clone());
            tokio::spawn(async move {
                tokio::time::sleep(limits::GCP_BATCH_LIFETIME).await;
                cells.lock().unwrap_or_else(PoisonError::into_inner).remove(&key);
            });
            Cell::default()
        };
        cells.entry(key.clone()).or_insert_with(make).clone()
    }
}
