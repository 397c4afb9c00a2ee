//! How many requests the API server gets at once: fewer while it says that it is overloaded.

use std::sync::Arc;

use http::{Response, StatusCode};
use tokio::sync::Semaphore;

use crate::limits;

pub struct Pace {
    slots: Arc<Semaphore>,
    /// The slots that may be withheld. The rest keep the reads going.
    spare: Arc<Semaphore>,
}

impl Pace {
    pub fn new() -> Self {
        let spare = limits::READS_AT_ONCE - limits::READS_AT_ONCE_IN_OVERLOAD;
        Self { slots: Arc::new(Semaphore::new(limits::READS_AT_ONCE)), spare: Arc::new(Semaphore::new(spare)) }
    }

    /// Each refusal takes one slot out of use for a while, which leaves as many as the server accepted.
    pub async fn send<B, E>(&self, request: impl Future<Output = Result<Response<B>, E>>) -> Result<Response<B>, E> {
        let slot = self.slots.clone().acquire_owned().await;
        let response = request.await?;
        if response.status() == StatusCode::TOO_MANY_REQUESTS
            && let Ok(spare) = self.spare.clone().try_acquire_owned()
        {
            tokio::spawn(async move {
                tokio::time::sleep(limits::OVERLOAD_PAUSE).await;
                drop((slot, spare));
            });
        }
        Ok(response)
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use futures::future::join_all;
    use tokio::time::sleep;

    use super::*;

    /// How many of a hundred requests a server that takes `capacity` at once refuses, and the most that it saw.
    async fn burst(pace: &Pace, capacity: usize) -> (usize, usize) {
        let (now, most) = (Cell::new(0), Cell::new(0));
        let serve = async || {
            now.set(now.get() + 1);
            most.set(most.get().max(now.get()));
            let status = if now.get() > capacity { 429 } else { 200 };
            sleep(Duration::from_millis(if status == 200 { 50 } else { 5 })).await;
            now.set(now.get() - 1);
            Response::builder().status(status).body(())
        };
        let responses = join_all((0..100).map(|_| pace.send(serve()))).await;
        (responses.iter().filter(|each| each.as_ref().unwrap().status() == 429).count(), most.get())
    }

    #[tokio::test(start_paused = true)]
    async fn it_settles_at_what_the_server_accepts_and_recovers() {
        let pace = Pace::new();
        assert_eq!(burst(&pace, 4).await.0, limits::READS_AT_ONCE - 4);
        assert_eq!(burst(&pace, 4).await, (0, 4));
        assert_eq!(burst(&pace, 0).await.0, 100);
        sleep(limits::OVERLOAD_PAUSE).await;
        assert_eq!(burst(&pace, 100).await, (0, limits::READS_AT_ONCE));
    }
}
