use axum::Router;

use super::{Store, in_shop, log_store, shop_logs, shown};
use crate::support::log_stores::{Line, victorialogs};

struct VictoriaLogs;

impl Store for VictoriaLogs {
    const KEY: &str = "victorialogs";

    fn fake(lines: Vec<Line>) -> Router {
        victorialogs::holding(lines)
    }
}

log_store!(VictoriaLogs);

#[tokio::test]
async fn a_level_and_an_error_that_the_collector_moved_out_are_put_back() {
    let line = in_shop(9.0, "web", "saving the order").with("level", "error").with("error", "disk is full");
    let reading = shop_logs(&VictoriaLogs::with(vec![line], "").await, Some("disk")).await;
    assert_eq!(shown(&reading), ["web/app: ERROR saving the order: disk is full"]);
}
