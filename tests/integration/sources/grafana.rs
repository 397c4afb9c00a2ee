use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use inquest::evidence::{Data, Name, Read};
use inquest::limits;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, name, read, url_of};
use crate::support::bot::Stage;
use crate::support::cluster::{FakeCluster, object, write_kubeconfig};

struct Grafana;

type Arguments = Query<Vec<(String, String)>>;

fn annotation(minutes_ago: i64, text: &str, tags: &[&str]) -> Value {
    json!({"time": Timestamp::now().as_millisecond() - minutes_ago * 60_000, "text": text, "tags": tags})
}

/// Besides these annotations, it has some that are not about `shop` in this cluster today.
fn fake(mut all: Vec<Value>) -> Router {
    let mut of_an_alert = annotation(1, "High CPU", &["shop"]);
    of_an_alert["alertId"] = 4.into();
    all.extend([
        of_an_alert,
        annotation(1, "theirs", &["namespace:bank"]),
        annotation(1, "elsewhere", &["shop", "cluster:staging"]),
        annotation(3_000, "long ago", &["shop"]),
    ]);
    let annotations = async move |Query(query): Arguments| {
        let given = |key: &'static str| query.iter().filter(move |(name, _)| name == key).map(|(_, value)| value);
        let number = |key| given(key).next().unwrap().parse::<i64>().unwrap();
        let matching = all.iter().filter(|each| {
            let has = |tag: &String| each["tags"].as_array().unwrap().contains(&json!(tag));
            (given("tags").all(has) || given("matchAny").eq(["true"]) && given("tags").any(has))
                && (number("from")..=number("to")).contains(&each["time"].as_i64().unwrap())
                && (each["alertId"].is_null() || !given("type").eq(["annotation"]))
        });
        Json(Value::from_iter(matching.take(number("limit") as usize).cloned()))
    };
    let search = async |Query(query): Arguments| {
        assert!(query.contains(&("type".into(), "dash-db".into())));
        Json(json!([
            {"uid": "any", "title": "Kubernetes / Compute Resources / Workload", "url": "/d/any/k"},
            {"uid": "near", "title": "Webhooks", "url": "/d/near/webhooks"},
            {"uid": "a/../b", "title": "Web", "url": "/d/a"},
            {"uid": "own", "title": "Storefront](<!here>", "tags": ["service:web"], "url": "//elsewhere.example"},
        ]))
    };
    Router::new().route("/api/annotations", get(annotations)).route("/api/search", get(search))
}

impl Vendor for Grafana {
    const NAME: &str = "grafana";
    const MANY: usize = 90;

    fn holding(count: usize) -> Router {
        fake(vec![annotation(5, "deployed", &["namespace:shop"]); count])
    }

    fn holding_back() -> Router {
        Self::holding(limits::ANNOTATIONS + 1)
    }

    fn read(namespace: Name) -> Read {
        Read::Notes { namespace: Some(namespace) }
    }
}

contract!(Grafana);

#[tokio::test]
async fn links_are_built_on_the_operators_url_without_its_credentials() {
    let url = url_of(fake(Vec::new())).await;
    let with_secrets = url.replace("//", "//user:hunter2@") + "?key=hunter2";
    for (settings, home) in [("", &*url), ("public_url: 'https://ops.example/grafana/'", "https://ops.example/grafana")]
    {
        let sources =
            beside_an_empty_cluster(&format!("grafana: {{ url: '{with_secrets}', {settings} }}")).await.unwrap();
        let reading = read(&sources, &Read::Dashboards { namespace: name("shop"), workload: name("web") }).await;
        let Some(Data::Dashboards(all)) = reading.data else { panic!("{:?}", reading.coverage) };
        let pages: Vec<_> = all.iter().map(|each| each.url.as_str().split_once("?from=").unwrap().0).collect();
        assert_eq!(pages, [format!("{home}/d/own"), format!("{home}/d/any")]);
    }
}

#[tokio::test]
async fn the_thread_gets_a_live_link_and_the_postmortem_gets_the_annotation() {
    let mut pod = object("Pod", "shop", "web");
    pod["spec"] = json!({"containers": [{"name": "app", "image": "web:9"}]});
    let waiting = json!({"waiting": {"reason": "ImagePullBackOff", "message": "web:9: not found"}});
    pod["status"] = json!({"phase": "Pending", "containerStatuses": [{"name": "app", "state": waiting}]});
    let cluster = url_of(FakeCluster::default().with([object("Namespace", "", "shop"), pod]).router()).await;
    let directory = tempfile::tempdir().unwrap();
    let kubeconfig = write_kubeconfig(directory.path(), &cluster, "default");
    let grafana = url_of(fake(vec![annotation(5, "released 9", &["shop"])])).await;
    let stage = Stage::new().await.with([("KUBECONFIG", kubeconfig.to_str().unwrap()), ("GRAFANA_URL", &grafana)]);
    let bot = stage.start().await;

    let thread = bot.ask("what is wrong in shop?").await;
    let answer = match stage.slack.post(&thread).await {
        (ts, text) if text.contains("Preliminary") => {
            stage.slack.update(&thread, &ts, |text| !text.contains("Preliminary")).await
        }
        (_, text) => text,
    };
    assert!(answer.contains(&format!("**Dashboards:** [Storefront here]({grafana}/d/own?from=")), "{answer}");
    let (_, postmortem) = stage.slack.file(&thread).await;
    assert!(postmortem.contains("Noted in grafana: `released 9`"), "{postmortem}");
    bot.stop().await;
}
