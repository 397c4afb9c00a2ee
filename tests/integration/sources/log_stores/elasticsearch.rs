use axum::{Json, Router};
use serde_json::json;

use super::{Store, in_shop, log_store, shop_logs, shown};
use crate::sources::contract::Vendor;
use crate::sources::{failure, url_of};
use crate::support::log_stores::{Line, elasticsearch};

struct Elasticsearch;

impl Store for Elasticsearch {
    const KEY: &str = "elasticsearch";

    fn fake(lines: Vec<Line>) -> Router {
        elasticsearch::holding(lines, 0)
    }
}

log_store!(Elasticsearch);

#[tokio::test]
async fn a_pattern_that_matches_no_index_is_not_an_empty_log() {
    let sources = Elasticsearch::with(vec![in_shop(9.0, "web", "served")], "index: lgos-*").await;
    assert!(failure(&shop_logs(&sources, None).await).detail.starts_with("no index that matches lgos-*"));
}

#[tokio::test]
async fn a_failed_shard_makes_the_read_partial() {
    let url = url_of(elasticsearch::holding(vec![in_shop(9.0, "web", "served")], 1)).await;
    let reading = shop_logs(&Elasticsearch::connect(&url, "").await, None).await;
    assert_eq!(reading.coverage.outcome.detail(), "only 2 of 3 shards answered");
    assert_eq!(shown(&reading), ["web/app: served"]);
}

#[tokio::test]
async fn a_namespace_that_is_indexed_only_as_words_is_refused() {
    let fields =
        json!({"@timestamp": {"date": {}}, "namespace": {"text": {}}, "pod": {"keyword": {}}, "log": {"text": {}}});
    let url = url_of(Router::new().fallback(async move || Json(json!({"fields": fields})))).await;
    let reading = shop_logs(&Elasticsearch::connect(&url, "").await, None).await;
    assert_eq!(&*failure(&reading).detail, "namespace is mapped only as text; map it as a keyword");
}
