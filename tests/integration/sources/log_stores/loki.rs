use axum::Router;
use inquest::limits;

use super::{Store, in_shop, log_store, shop_logs};
use crate::sources::summary;
use crate::support::log_stores::{Line, loki};

struct Loki;

impl Store for Loki {
    const KEY: &str = "loki";

    fn fake(lines: Vec<Line>) -> Router {
        loki::holding(lines)
    }
}

log_store!(Loki);

#[tokio::test]
async fn a_search_does_not_confirm_a_guess_at_a_secret() {
    let lines =
        (0..=limits::STORE_LINES).map(|index| in_shop(2.0 + index as f64, "web", "login password=hunter2hunter2"));
    let sources = Loki::with(lines.collect(), "").await;
    assert_eq!(summary(&shop_logs(&sources, Some("password=hun")).await), "empty 0");
}
