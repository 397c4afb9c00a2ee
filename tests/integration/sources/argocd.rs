use std::collections::HashMap;

use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use inquest::evidence::{Data, Name, Read};
use inquest::limits;
use serde_json::{Value, json};

use super::contract::{Vendor, contract};
use super::{configured, name, read, url_of};
use crate::support::cluster::FakeCluster;
use crate::support::forge::{application, commit_id};

struct ArgoCd;

fn web() -> Value {
    application("web", "https://git.example/shop/web.git")
}

impl Vendor for ArgoCd {
    const NAME: &str = "argocd";
    const MANY: usize = limits::APPLICATIONS;

    fn holding(count: usize) -> Router {
        let list = async move |Query(query): Query<HashMap<String, String>>| {
            assert!(!query.contains_key("refresh"), "that would make it reconcile");
            let mut items = vec![web(); count];
            items.push(application("other", "https://git.example/shop/other.git"));
            items.retain(|each| query.get("name").is_none_or(|name| each["metadata"]["name"] == *name));
            Json(json!({"metadata": {}, "items": Some(items).filter(|items| !items.is_empty())}))
        };
        Router::new().route("/api/v1/applications", get(list))
    }

    fn holding_back() -> Router {
        Self::holding(limits::APPLICATIONS + 1)
    }

    fn read(namespace: Name) -> Read {
        Read::Applications { namespace, name: name("web") }
    }
}

contract!(ArgoCd);

#[tokio::test]
async fn an_application_is_read_from_its_own_namespace_with_its_failed_sync() {
    let mut object = web();
    let values = json!({"repoURL": "https://bot:wombat-pass@git.example/shop/values.git", "ref": "values"});
    object["spec"] = json!({"sources": [{"repoURL": "https://charts.example", "chart": "web"}, values]});
    object["status"]["history"][1]["revisions"] = json!(["1.2.0", commit_id(7)]);
    object["status"]["sync"]["status"] = "OutOfSync".into();
    object["status"]["operationState"] = json!({"phase": "Failed", "message": "field is immutable"});
    let sources = configured(&url_of(FakeCluster::default().with([object]).router()).await, "").await.unwrap();

    let Some(Data::Applications(found)) = read(&sources, &ArgoCd::read(name("shop"))).await.data else { panic!() };
    let [found] = &found[..] else { panic!("{found:?}") };
    assert_eq!((found.failure.as_deref(), found.is_automatic), (Some("field is immutable"), false));
    assert_eq!(found.syncs[0].revision, commit_id(7));
    assert!(found.repository.as_ref().is_some_and(|url| url.ends_with("/values.git") && !url.contains("wombat")));
}
