//! A read under way. Others who want the same can join it, and its time limit starts afresh whenever it gets on.

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{Notify, OnceCell};
use tokio::time::{Instant, sleep_until};

use super::{Found, ReadError};
use crate::evidence::Read;
use crate::limits;

tokio::task_local! {
    static FLIGHT: Arc<Flight>;
}

#[derive(Default)]
pub struct Flight {
    outcome: OnceCell<Result<Found, ReadError>>,
    progress: Notify,
}

/// Nothing is kept once a read has ended, so an answer is never older than one read takes.
#[derive(Default)]
pub struct Flights(Mutex<BTreeMap<Read, Weak<Flight>>>);

impl Flights {
    pub fn join(&self, read: &Read) -> Arc<Flight> {
        let mut flights = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        flights.retain(|_, flight| flight.strong_count() > 0);
        let under_way = flights.get(read).and_then(Weak::upgrade).filter(|flight| !flight.outcome.initialized());
        under_way.unwrap_or_else(|| {
            let flight = Arc::default();
            flights.insert(read.clone(), Arc::downgrade(&flight));
            flight
        })
    }
}

impl Flight {
    /// Only one asker's `read` runs, and another's if that one gives up. `None` if it stalls for `patience`.
    pub async fn outcome(
        self: Arc<Self>,
        read: impl Future<Output = Result<Found, ReadError>>,
        patience: Duration,
    ) -> Option<Result<Found, ReadError>> {
        let latest = Instant::now() + patience * limits::PAGED_READ_FACTOR;
        {
            let mut ending = pin!(self.outcome.get_or_init(|| FLIGHT.scope(self.clone(), read)));
            loop {
                tokio::select! {
                    biased;
                    _ = &mut ending => break,
                    () = self.progress.notified() => {}
                    () = sleep_until(latest.min(Instant::now() + patience)) => return None,
                }
            }
        }
        Arc::try_unwrap(self).map_or_else(|shared| shared.outcome.get().cloned(), |own| own.outcome.into_inner())
    }
}

/// For a source to call with each page, since a large cluster's list can outlast any limit that suits a hung server.
pub fn report_progress() {
    // A health check is no flight.
    let _ = FLIGHT.try_with(|flight| flight.progress.notify_waiters());
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use tokio::time::{sleep, timeout};

    use super::*;
    use crate::evidence::Data;

    const PATIENCE: Duration = Duration::from_secs(10);

    async fn pages(count: u32, each: Duration, started: &AtomicU32) -> Result<Found, ReadError> {
        started.fetch_add(1, Ordering::Relaxed);
        for _ in 0..count {
            sleep(each).await;
            report_progress();
        }
        Ok(Data::Names(Vec::new()).into())
    }

    #[tokio::test(start_paused = true)]
    async fn askers_share_a_slow_read_that_is_getting_on_and_a_later_one_reads_afresh() {
        let (flights, started) = (Flights::default(), AtomicU32::new(0));
        let ask = || flights.join(&Read::FiringAlerts).outcome(pages(4, PATIENCE / 2, &started), PATIENCE);
        let (first, second) = tokio::join!(ask(), ask());
        assert!(first.is_some() && second.is_some());
        assert_eq!(started.load(Ordering::Relaxed), 1);
        assert!(ask().await.is_some());
        assert_eq!(started.load(Ordering::Relaxed), 2);
    }

    #[tokio::test(start_paused = true)]
    async fn a_read_goes_on_when_its_first_asker_leaves() {
        let (flights, started) = (Flights::default(), AtomicU32::new(0));
        let ask = || flights.join(&Read::FiringAlerts).outcome(pages(1, PATIENCE / 2, &started), PATIENCE);
        let (left, stayed) = tokio::join!(timeout(PATIENCE / 4, ask()), ask());
        assert!(left.is_err() && stayed.is_some());
    }

    #[tokio::test(start_paused = true)]
    async fn a_read_that_stalls_or_never_ends_is_given_up() {
        for (count, each) in [(1, PATIENCE * 2), (u32::MAX, PATIENCE / 2)] {
            let outcome = Arc::<Flight>::default().outcome(pages(count, each, &AtomicU32::new(0)), PATIENCE).await;
            assert!(outcome.is_none());
        }
    }
}
