//! Waiting, with a limit that only a broken program reaches.

use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(45);
const POLL: Duration = Duration::from_millis(20);

pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(LIMIT, future).await.unwrap_or_else(|_| panic!("timed out waiting for {what}"))
}

/// For states that give no signal, such as an expiry.
pub async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let poll = async {
        loop {
            match look().await {
                Some(found) => return found,
                None => tokio::time::sleep(POLL).await,
            }
        }
    };
    within(what, poll).await
}
