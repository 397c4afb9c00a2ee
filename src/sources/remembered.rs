//! What a source has discovered about its server, kept for a while.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::Mutex;

use super::ReadError;
use crate::limits;

pub struct Remembered<T>(Mutex<Option<(Instant, Arc<T>)>>);

impl<T> Remembered<T> {
    pub fn new() -> Self {
        Self(Mutex::new(None))
    }

    /// Reads that arrive together share one discovery. A failure is not remembered.
    pub async fn get(&self, discover: impl Future<Output = Result<T, ReadError>>) -> Result<Arc<T>, ReadError> {
        let mut known = self.0.lock().await;
        match &*known {
            Some((at, value)) if at.elapsed() < limits::DISCOVERY_LIFETIME => Ok(value.clone()),
            _ => Ok(known.insert((Instant::now(), Arc::new(discover.await?))).1.clone()),
        }
    }
}
