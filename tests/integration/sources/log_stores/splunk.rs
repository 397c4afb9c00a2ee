use axum::Router;
use inquest::evidence::{FailureKind, Outcome};
use inquest::sources::Sources;

use super::{Store, in_shop, log_store, shop_logs, shown};
use crate::sources::contract::Vendor;
use crate::sources::{beside_an_empty_cluster, failure, url_of};
use crate::support::log_stores::{FakeSplunk, Line};
use crate::support::wait;

struct Splunk;

impl Store for Splunk {
    const KEY: &str = "splunk";

    fn fake(lines: Vec<Line>) -> Router {
        FakeSplunk::holding(lines).router()
    }
}

log_store!(Splunk);

fn one_line() -> FakeSplunk {
    FakeSplunk::holding(vec![in_shop(9.0, "web", "served")])
}

async fn connect(fake: &FakeSplunk, settings: &str) -> Sources {
    Splunk::connect(&url_of(fake.router()).await, settings).await
}

async fn jobs_come_to(fake: &FakeSplunk, count: usize) {
    wait::eventually("Splunk's jobs to start or end", async || (fake.jobs() == count).then_some(())).await;
}

#[tokio::test]
async fn no_job_outlives_its_read() {
    let mut fake = one_line();
    assert_eq!(shown(&shop_logs(&connect(&fake, "").await, None).await), ["web/app: served"]);
    jobs_come_to(&fake, 0).await;

    fake.never_finishes = true;
    let late = shop_logs(&connect(&fake, "timeout_seconds: 1").await, None).await;
    assert_eq!(failure(&late).kind, FailureKind::TimedOut);
    jobs_come_to(&fake, 0).await;

    let sources = connect(&fake, "timeout_seconds: 600").await;
    tokio::select! {
        reading = shop_logs(&sources, None) => panic!("{reading:?}"),
        () = jobs_come_to(&fake, 1) => {}
    }
    jobs_come_to(&fake, 0).await;
}

#[tokio::test]
async fn a_job_that_failed_or_missed_an_indexer_says_so() {
    let mut fake = one_line();
    fake.message = Some(("FATAL", "out of disk quota"));
    let failed = shop_logs(&connect(&fake, "").await, None).await;
    assert_eq!(&*failure(&failed).detail, "the search failed: out of disk quota");
    fake.message = Some(("WARN", "peer idx2 is down"));
    let partial = shop_logs(&connect(&fake, "").await, None).await;
    assert!(matches!(&partial.coverage.outcome, Outcome::Partial(why) if why.ends_with("peer idx2 is down")));
}

#[tokio::test]
async fn the_operators_search_narrows_ours_and_may_only_read() {
    let indexed = |index| in_shop(9.0, "web", index).with("index", index);
    let lines = vec![indexed("a"), indexed("c"), Line::new(9.0, "theirs").of("bank", "db", "db").with("index", "b")];
    let sources = Splunk::with(lines, "search: index=b OR index=a").await;
    assert_eq!(shown(&shop_logs(&sources, None).await), ["web/app: a"]);

    let refused = beside_an_empty_cluster("splunk: { url: 'http://127.0.0.1:1', search: 'index=a | delete' }").await;
    assert!(format!("{:#}", refused.err().unwrap()).contains(r#"the command "delete" is not allowed"#));
}
