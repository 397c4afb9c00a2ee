//! GitLab and GitHub, which owe the same.

use axum::Router;
use inquest::evidence::{Cluster, Commit, CommitSearch, Data, Kind, Name, ObjectRef, Read, Release, RepositoryLead};
use inquest::limits;
use inquest::sources::Sources;

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, context, failure, name, read, url_of};
use crate::support::forge::{FakeRepository, commit_id, minutes_ago};

fn search(annotation: &str) -> CommitSearch {
    CommitSearch {
        workload: ObjectRef::new(&Cluster::unnamed(), Kind::Deployment, Some("shop"), "web"),
        namespace: name("shop"),
        repository: RepositoryLead::Annotations(vec![("a8r.io/repository".into(), annotation.into())]),
        running: None,
        replaced: None,
    }
}

fn with_commits(count: usize) -> FakeRepository {
    let old = FakeRepository::default().commit(9_000, "Start", "app.yaml", "+wait: 1");
    (0..count).fold(old, |fake, _| fake.commit(60, "Tune", "app.yaml", "-wait: 1\n+wait: 2"))
}

async fn connect(vendor: &str, fake: Router, mapping: &str) -> Sources {
    let section = format!("{vendor}: {{ url: '{}', repositories: {{ {mapping} }} }}", url_of(fake).await);
    beside_an_empty_cluster(&section).await.unwrap()
}

async fn commits(sources: &Sources, search: CommitSearch) -> Vec<Commit> {
    let reading = read(sources, &Read::Commits(Box::new(search))).await;
    let Some(Data::Commits(commits)) = reading.data else { panic!("{:?}", reading.coverage) };
    commits
}

macro_rules! forge {
    ($vendor:ident, $files:literal) => {
        mod $vendor {
            use super::*;

            struct Forge;

            impl Vendor for Forge {
                const NAME: &str = stringify!($vendor);
                const MANY: usize = limits::COMMITS;
                const TAKES_ARGUMENTS: bool = false;

                fn holding(count: usize) -> Router {
                    with_commits(count).$vendor()
                }

                fn holding_back() -> Router {
                    Self::holding(limits::COMMITS + 1)
                }

                fn read(_: Name) -> Read {
                    Read::Commits(Box::new(search("https://127.0.0.1/shop/web.git")))
                }
            }

            contract!(Forge);

            #[tokio::test]
            async fn a_commit_is_deployed_only_when_a_record_or_the_image_says_so() {
                super::releases(Forge::NAME, FakeRepository::$vendor).await;
            }

            #[tokio::test]
            async fn repositories_and_runbooks_are_found_only_on_the_configured_host() {
                super::leads(Forge::NAME, FakeRepository::$vendor, $files).await;
            }
        }
    };
}

forge!(gitlab, "-/blob");
forge!(github, "blob");

async fn releases(vendor: &str, serve: fn(FakeRepository) -> Router) {
    let releases = async |fake, search| {
        let commits = commits(&connect(vendor, serve(fake), "shop: shop/web").await, search).await;
        assert!(commits.iter().all(|each| each.pipeline.as_deref() == Some("success") && each.edits.len() == 1));
        commits.into_iter().map(|each| each.release).collect::<Vec<_>>()
    };
    assert_eq!(releases(with_commits(1), search("")).await, [Release::Unknown]);

    let recorded = with_commits(1).deployed("production", 50).commit(40, "Next", "a", "+b").deployed("staging", 30);
    let [Release::Pending, Release::Deployed(Some(at))] = releases(recorded, search("")).await[..] else { panic!() };
    assert_eq!(minutes_ago(0).duration_since(at).as_mins(), 50);

    let running = CommitSearch { running: Some(name(&commit_id(2)[..8])), ..search("") };
    assert_eq!(releases(with_commits(2), running.clone()).await, [Release::Pending, Release::Deployed(None)]);

    let old = FakeRepository::default().commit(9_000, "Start", "a", "+a").commit(5_000, "Shipped late", "a", "+b");
    let rolled_out = CommitSearch { replaced: Some((name(&commit_id(1)), at)), ..running };
    assert_eq!(releases(old, rolled_out).await, [Release::Deployed(Some(at))]);
}

async fn leads(vendor: &str, serve: fn(FakeRepository) -> Router, files: &str) {
    let fake = || serve(with_commits(1).commit(5, "Other", "other/app.yaml", "+a: 1"));
    let sources = connect(vendor, fake(), "").await;
    let offers = |read: Read| sources.offers(&sources.default_cluster(), &read);
    assert!(!offers(Read::Commits(Box::new(search("https://elsewhere.example/shop/web")))));
    assert!(!offers(Read::LinkedRunbook {
        url: format!("https://elsewhere.example/shop/web/{files}/main/docs/slow.md")
    }));
    assert!(!offers(Read::LinkedRunbook { url: format!("https://127.0.0.1/shop/web/{files}/main/.env") }));
    let link = Read::LinkedRunbook { url: format!("https://127.0.0.1/shop/web/{files}/main/docs/slow.md#steps") };
    let Some(Data::Runbooks(runbooks)) = read(&sources, &link).await.data else { panic!() };
    assert_eq!(&*runbooks[0].title, "Slow web");

    let part = connect(vendor, fake(), "shop/web: { repository: shop/web, path: other }").await;
    let found = commits(&part, search("https://127.0.0.1/shop/absent")).await;
    assert_eq!(found.iter().map(|each| &*each.title).collect::<Vec<_>>(), ["Other"]);

    let mistyped = connect(vendor, fake(), "shop: shop/wbe").await;
    let reading = read(&mistyped, &Read::Commits(Box::new(search("")))).await;
    assert!(failure(&reading).detail.starts_with("shop/wbe does not exist, or the token may not read it"));
    assert!(mistyped.check(&context(&mistyped)).await.iter().any(|each| each.source == vendor && each.result.is_err()));
}
