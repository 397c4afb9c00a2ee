//! More lines than can be read, judged by what the analyzers make of the sample.

use inquest::diagnosis::diagnose;
use inquest::evidence::Facts;
use inquest::sources::Sources;

use super::{Store, digests, in_shop, shop_logs};
use crate::sources::{context, scope};
use crate::support::log_stores::Line;

/// So many lines, evenly spread from that many seconds ago until now.
fn steady(count: usize, since: f64, pod: &str, text: &str) -> impl Iterator<Item = Line> {
    (0..count).map(move |index| in_shop(2.0 + since * index as f64 / count as f64, pod, &format!("{text} {index}")))
}

/// The objects that the diagnosis blames.
async fn blamed(sources: &Sources) -> Vec<String> {
    let (mut facts, context) = (Facts::default(), context(sources));
    facts.add(shop_logs(sources, None).await.data.unwrap());
    let scope = scope(&context, "shop");
    let mut blamed: Vec<_> = diagnose(&facts, &scope).causes.iter().map(|cause| cause.object.name.clone()).collect();
    blamed.sort();
    blamed
}

fn flooded() -> Vec<Line> {
    let mut lines = vec![in_shop(2_000.0, "web", "ERROR ledger checksum mismatch")];
    lines.extend(steady(1_000, 3_500.0, "web", "INFO served order"));
    lines.extend(steady(1_500, 3_500.0, "web", "ERROR thumbnail could not be resized for item"));
    // One line in ten, but most of those that a search for errors brings.
    lines.extend(steady(1_800, 3_500.0, "search", "INFO looked up"));
    lines.extend(steady(200, 3_500.0, "search", "ERROR deadline exceeded in ranking"));
    lines.extend(steady(1_200, 3_500.0, "cart", "INFO saved basket"));
    lines.extend(steady(60, 1_500.0, "cart", "ERROR basket version conflict"));
    lines
}

pub async fn rare_errors_survive_and_keep_their_age<S: Store>() {
    let sources = &S::with(flooded(), "").await;
    let reading = shop_logs(sources, None).await;
    assert!(reading.coverage.outcome.detail().contains("of 5761 lines were read"), "{:?}", reading.coverage);
    let [cart, search, web] = digests(&reading) else { panic!() };
    assert_eq!([cart.records, search.records, web.records], [1_260, 2_000, 2_501]);
    assert!(web.templates.iter().any(|template| template.last.gist.contains("checksum mismatch")));
    assert!(cart.templates.iter().any(|template| template.last.gist.contains("conflict") && template.count == 60));
    assert_eq!(blamed(sources).await, ["cart"]);
}

pub async fn a_flood_of_unknown_age_is_never_called_new<S: Store>() {
    let error = "ERROR thumbnail could not be resized for item";
    let mut lines: Vec<_> = steady(2_000, 3_500.0, "loud", error).collect();
    // Its first error is not among the flood's oldest, nor among its newest.
    lines.extend(steady(150, 3_100.0, "quiet", error).chain(steady(600, 3_500.0, "quiet", "INFO served order")));
    let sources = S::with(lines, "").await;
    let reading = shop_logs(&sources, None).await;
    let starts = digests(&reading).iter().map(|digest| {
        digest.templates.iter().find(|template| template.last.gist.contains("thumbnail")).unwrap().first.at.is_some()
    });
    assert_eq!(starts.collect::<Vec<_>>(), [true, false]);
    assert_eq!(blamed(&sources).await, [""; 0]);
}
