//! What both backends promise.

use std::time::Duration;

use futures::future::join_all;
use inquest::store::Priority::{Background, Urgent};
use inquest::store::{Lease, Record, Stopped, Store, StoreError};
use serde::{Deserialize, Serialize};

use super::{Note, note, open};
use crate::support::redis::RedisServer;
use crate::support::wait::eventually;

macro_rules! on_both_backends {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            #[tokio::test]
            async fn redis() {
                let server = super::RedisServer::start().await;
                super::$test(super::Place("REDIS_URL", &server.url())).await;
            }

            #[tokio::test]
            async fn sqlite() {
                let directory = tempfile::tempdir().unwrap();
                super::$test(super::Place("INQUEST_DATA_DIR", directory.path().to_str().unwrap())).await;
            }
        }
    )*};
}

on_both_backends!(
    records_outlive_the_process,
    a_newer_format_is_refused,
    records_and_seen_ids_expire,
    counters_are_atomic_and_expire,
    a_job_is_stored_once,
    a_thread_is_in_order_and_threads_are_side_by_side,
    urgent_jobs_go_first,
    attempts_count_failures_but_not_handing_back,
    a_silent_worker_is_replaced_and_fenced_off,
    stop_reaches_only_the_current_job,
);

/// The variable that points at a store.
struct Place<'a>(&'a str, &'a str);

impl Place<'_> {
    async fn open(&self) -> Store {
        open(&[(self.0, self.1)]).await.unwrap()
    }
}

/// The text is the job's id too.
async fn enqueue(store: &Store, thread: &str, text: &str) -> bool {
    store.enqueue(thread, text, Urgent, &note(text)).await.unwrap()
}

async fn claim(store: &Store, expected: &str) -> Lease {
    let lease = store.claim(Background).await.unwrap().expect("a job");
    assert_eq!(lease.job::<Note>().unwrap(), note(expected));
    lease
}

async fn nothing_to_claim(store: &Store) {
    assert!(store.claim(Background).await.unwrap().is_none());
}

async fn records_outlive_the_process(place: Place<'_>) {
    let store = place.open().await;
    for (id, text) in [("a", "old"), ("b:é ' \"", "two"), ("c", "three"), ("a", "new\0\n")] {
        store.save(id, &note(text)).await.unwrap();
    }
    drop(store);
    let store = place.open().await;
    assert_eq!(store.load("a").await.unwrap(), Some(note("new\0\n")));
    assert_eq!(store.load::<Note>("absent").await.unwrap(), None);
    assert_eq!(store.recent::<Note>(usize::MAX).await.unwrap(), ["a", "c", "b:é ' \""]);
    assert_eq!(store.recent::<Note>(1).await.unwrap(), ["a"]);
    assert!(store.recent::<Note>(0).await.unwrap().is_empty());
}

async fn a_newer_format_is_refused(place: Place<'_>) {
    #[derive(Serialize, Deserialize)]
    struct LaterNote(String);
    impl Record for LaterNote {
        const COLLECTION: &str = "notes";
        const FORMAT: u32 = 2;
    }
    let store = place.open().await;
    store.save("old", &note("kept")).await.unwrap();
    store.save("new", &LaterNote("ahead".into())).await.unwrap();
    assert_eq!(store.load::<LaterNote>("old").await.unwrap().unwrap().0, "kept");
    assert!(matches!(store.load::<Note>("new").await, Err(StoreError::Newer(_))));
}

async fn records_and_seen_ids_expire(place: Place<'_>) {
    let store = open(&[(place.0, place.1), ("INQUEST_RETENTION", "100ms")]).await.unwrap();
    assert!(enqueue(&store, "thread", "job").await);
    store.save("a", &note("brief")).await.unwrap();
    eventually("the record to expire", async || store.load::<Note>("a").await.unwrap().is_none().then_some(())).await;
    assert!(store.recent::<Note>(10).await.unwrap().is_empty());
    assert!(enqueue(&store, "other", "job").await);
    assert_eq!(claim(&store, "job").await.thread(), "thread", "a waiting job never expires");
}

async fn counters_are_atomic_and_expire(place: Place<'_>) {
    let (one, other, hour) = (place.open().await, place.open().await, Duration::from_hours(1));
    let totals = join_all([&one, &other].repeat(10).into_iter().map(|store| store.add("spent", 1, hour))).await;
    let mut totals: Vec<i64> = totals.into_iter().map(Result::unwrap).collect();
    totals.sort();
    assert_eq!(totals, Vec::from_iter(1..=20));
    assert_eq!(one.add("spent", -25, hour).await.unwrap(), -5);
    assert_eq!(one.add("large", i64::MAX - 1, hour).await.unwrap(), i64::MAX - 1);

    assert_eq!(one.add("brief", 7, Duration::from_millis(100)).await.unwrap(), 7);
    eventually("the counter to expire", async || (one.add("brief", 0, hour).await.unwrap() == 0).then_some(())).await;
}

async fn a_job_is_stored_once(place: Place<'_>) {
    let (one, other) = (place.open().await, place.open().await);
    let stored = join_all([&one, &other].repeat(5).into_iter().map(|store| enqueue(store, "thread", "job"))).await;
    assert_eq!(stored.into_iter().filter(|stored| *stored).count(), 1);
    claim(&one, "job").await.finish().await.unwrap();
    assert!(!enqueue(&other, "thread", "job").await);
    nothing_to_claim(&other).await;
}

async fn a_thread_is_in_order_and_threads_are_side_by_side(place: Place<'_>) {
    let (one, other) = (place.open().await, place.open().await);
    for (thread, text) in [("a", "a1"), ("a", "a2"), ("b", "b1"), ("a", "a3")] {
        enqueue(&one, thread, text).await;
    }
    let first = claim(&one, "a1").await;
    claim(&other, "b1").await.finish().await.unwrap();
    nothing_to_claim(&other).await;
    first.finish().await.unwrap();
    assert!(matches!(first.finish().await, Err(StoreError::LeaseLost)), "finishing twice must not drop a2");
    claim(&other, "a2").await.finish().await.unwrap();
    claim(&one, "a3").await.finish().await.unwrap();
    nothing_to_claim(&one).await;
}

async fn urgent_jobs_go_first(place: Place<'_>) {
    let store = place.open().await;
    store.enqueue("a", "alert", Background, &note("alert")).await.unwrap();
    assert!(store.claim(Urgent).await.unwrap().is_none());
    enqueue(&store, "b", "question").await;
    claim(&store, "question").await.finish().await.unwrap();
    claim(&store, "alert").await;
}

async fn attempts_count_failures_but_not_handing_back(place: Place<'_>) {
    let store = place.open().await;
    enqueue(&store, "thread", "first").await;
    enqueue(&store, "thread", "second").await;
    claim(&store, "first").await.hand_back().await.unwrap();
    let lease = claim(&store, "first").await;
    assert_eq!(lease.attempt(), 1);
    lease.retry().await.unwrap();
    let lease = claim(&store, "first").await;
    assert_eq!(lease.attempt(), 2);
    lease.finish().await.unwrap();
    assert_eq!(claim(&store, "second").await.attempt(), 1);
}

async fn a_silent_worker_is_replaced_and_fenced_off(place: Place<'_>) {
    let (one, other) = (place.open().await, place.open().await);
    enqueue(&one, "alive", "renewed").await;
    enqueue(&one, "silent", "begun").await;
    let alive = claim(&one, "renewed").await;
    let stalled = claim(&one, "begun").await;
    stalled.checkpoint(&note("half done")).await.unwrap();

    let successor = eventually("the takeover", async || {
        alive.renew().await.unwrap();
        other.claim(Background).await.unwrap()
    })
    .await;
    assert_eq!((successor.job::<Note>().unwrap(), successor.attempt()), (note("half done"), 2));
    successor.fence(other.save("session", &note("fresh"))).await.unwrap();

    let late = [
        stalled.fence(one.save("session", &note("stale"))).await,
        stalled.checkpoint(&note("stale")).await,
        stalled.renew().await,
        stalled.hand_back().await,
        stalled.finish().await,
    ];
    assert!(late.iter().all(|write| matches!(write, Err(StoreError::LeaseLost))), "{late:?}");
    assert_eq!(one.load("session").await.unwrap(), Some(note("fresh")));
    successor.finish().await.unwrap();
}

async fn stop_reaches_only_the_current_job(place: Place<'_>) {
    let (one, other) = (place.open().await, place.open().await);
    assert_eq!(other.stop("thread", "too early").await.unwrap(), Stopped::Nothing);
    enqueue(&one, "thread", "first").await;
    enqueue(&one, "thread", "second").await;
    let lease = claim(&one, "first").await;
    assert!(!lease.stop().is_cancelled());

    assert_eq!(other.stop("thread", "stop").await.unwrap(), Stopped::Job);
    lease.renew().await.unwrap();
    assert!(lease.stop().is_cancelled());
    lease.hand_back().await.unwrap();
    let lease = claim(&other, "first").await;
    assert!(lease.stop().is_cancelled(), "a takeover keeps the stop");
    lease.finish().await.unwrap();

    assert_eq!(other.stop("thread", "stop").await.unwrap(), Stopped::Already);
    assert!(!claim(&one, "second").await.stop().is_cancelled());
}
