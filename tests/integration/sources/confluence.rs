use axum::Router;
use inquest::evidence::{Name, Read};
use inquest::limits;

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, read, summary, url_of};
use crate::support::confluence::holding;

struct Confluence;

impl Vendor for Confluence {
    const NAME: &str = "confluence";
    const MANY: usize = limits::RUNBOOKS;

    fn holding(count: usize) -> Router {
        holding((0..count).map(|page| (format!("Page {page}"), "<p>Restart the shop.</p>".into())).collect())
    }

    fn holding_back() -> Router {
        Self::holding(limits::RUNBOOKS + 1)
    }

    fn read(namespace: Name) -> Read {
        Read::Runbooks { about: namespace.to_string() }
    }
}

contract!(Confluence);

#[tokio::test]
async fn a_link_is_followed_only_into_the_site_and_its_listed_spaces() {
    let url = url_of(Confluence::holding(3)).await;
    for (spaces, expected) in [("[OPS]", "found 1"), ("[DEV]", "empty 0")] {
        let sources =
            beside_an_empty_cluster(&format!("confluence: {{ url: '{url}', spaces: {spaces} }}")).await.unwrap();
        for path in ["wiki/spaces/OPS/pages/2/Page+1", "pages/viewpage.action?pageId=2", "display/OPS/Page+1"] {
            let link = |site: &str| Read::LinkedRunbook { url: format!("{site}/{path}") };
            assert_eq!(summary(&read(&sources, &link(&url)).await), expected, "{path}");
            assert!(!sources.offers(&sources.default_cluster(), &link("https://elsewhere.example")));
        }
    }
}
