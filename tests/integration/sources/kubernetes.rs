use axum::Router;
use inquest::evidence::{Data, Kind, LogDigest, Name, Read};
use inquest::limits;
use inquest::sources::{Reading, Sources};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::contract::{Vendor, contract};
use super::{configured, failure, logs, name, pods, read, summary, url_of};
use crate::support::cluster::{FakeCluster, Log, object};

struct Kubernetes;

impl Vendor for Kubernetes {
    const NAME: &str = "kubernetes";
    const MANY: usize = 14_000;

    fn holding(count: usize) -> Router {
        with_pods(count).router()
    }

    fn holding_back() -> Router {
        with_pods(limits::PAGE_OBJECTS + 1).whose_pages_expire().router()
    }

    fn read(namespace: Name) -> Read {
        Read::list(Kind::Pod, Some(namespace))
    }

    async fn connect(url: &str, more_settings: &str) -> Sources {
        configured(url, more_settings).await.unwrap()
    }
}

contract!(Kubernetes);

fn with_pods(count: usize) -> FakeCluster {
    FakeCluster::default().with((0..count).map(|number| object("Pod", "shop", &format!("pod-{number}"))))
}

fn pod(name: &str, is_ready: bool) -> Value {
    let mut pod = object("Pod", "shop", name);
    pod["status"] = json!({"containerStatuses": [{"name": "app", "ready": is_ready}]});
    pod
}

fn lines(hours_ago: i64, texts: impl IntoIterator<Item = impl Into<String>>) -> Log {
    let at = Timestamp::now() - SignedDuration::from_hours(hours_ago);
    Log::Lines(texts.into_iter().map(|text| (at, text.into())).collect())
}

async fn connect(cluster: &FakeCluster) -> Sources {
    Kubernetes::connect(&url_of(cluster.router()).await, "").await
}

fn digest(reading: &Reading) -> &LogDigest {
    let Some(Data::Logs(digests)) = &reading.data else { panic!("{:?}", reading.coverage) };
    &digests[0]
}

#[tokio::test]
async fn an_object_names_its_cluster_and_the_command_that_shows_it() {
    let sources =
        connect(&FakeCluster::default().with([object("Deployment", "shop", "api"), object("Node", "", "n1")])).await;
    for (kind, object_name, command) in [
        (Kind::Deployment, Some(name("api")), "kubectl --context prod -n shop get deployments.apps api -o yaml"),
        (Kind::Node, None, "kubectl --context prod get nodes -o yaml"),
    ] {
        let wanted = Read::Objects { kind: kind.clone(), namespace: Some(name("shop")), name: object_name };
        let Some(Data::Objects(objects)) = read(&sources, &wanted).await.data else { panic!() };
        let found = &objects[0];
        assert_eq!(
            (found.id.cluster.name(), &found.id.kind, found.origin.query.as_str()),
            (Some("prod"), &kind, command)
        );
    }
    let absent = Read::Objects { kind: Kind::Deployment, namespace: Some(name("shop")), name: Some(name("web")) };
    assert_eq!(summary(&read(&sources, &absent).await), "empty 0");
}

#[tokio::test]
async fn a_role_for_one_namespace_works_there_and_a_403_names_the_permission() {
    let sources = connect(&with_pods(2).with_a_role_only_in("shop")).await;
    assert_eq!(summary(&read(&sources, &pods("shop")).await), "found 2");
    for (wanted, detail) in [
        (pods("bank"), "needs permission to list pods in namespace bank (403)"),
        (Read::list(Kind::Deployment, None), "needs permission to list deployments.apps cluster-wide (403)"),
    ] {
        assert_eq!(&*failure(&read(&sources, &wanted).await).detail, detail);
    }
}

#[tokio::test]
async fn secrets_are_not_asked_for_under_any_name() {
    let cluster = FakeCluster::default().with([object("Secret", "shop", "db")]);
    let sources = connect(&cluster).await;
    for kind in
        [Kind::Secret, Kind::Other("SECRETS".into()), Kind::Other("secrets.".into()), Kind::Other("secrets.v1".into())]
    {
        failure(&read(&sources, &Read::list(kind.clone(), Some(name("shop")))).await);
        failure(&read(&sources, &Read::Names { kind }).await);
    }
    assert_eq!(summary(&read(&sources, &Read::CustomObjects { namespace: None }).await), "empty 0");
    assert!(cluster.requests().iter().all(|request| !request.contains("secrets")));
}

#[tokio::test]
async fn custom_kinds_are_discovered_once_and_bounded() {
    let widgets = (0..=limits::CUSTOM_OBJECTS_OF_A_KIND).map(|number| object("Widget", "bank", &format!("w{number}")));
    let cluster = FakeCluster::default().with(widgets).with([object("Certificate", "shop", "tls")]);
    let sources = connect(&cluster).await;
    let custom = |namespace| Read::CustomObjects { namespace: Some(name(namespace)) };
    assert_eq!(summary(&read(&sources, &custom("shop")).await), "found 1");
    assert_eq!(
        summary(&read(&sources, &custom("bank")).await),
        format!("partial {}", limits::CUSTOM_OBJECTS_OF_A_KIND)
    );
    for typed in ["Certificate", "certificates", "certificates.example.com"] {
        assert_eq!(summary(&read(&sources, &Read::list(Kind::from_typed(typed), None)).await), "found 1");
    }
    assert_eq!(summary(&read(&sources, &Read::list(Kind::from_typed("gadgets"), None)).await), "rejected");
    assert_eq!(cluster.requests().iter().filter(|request| *request == "GET /apis").count(), 1);
}

#[tokio::test]
async fn each_container_and_run_has_its_own_log() {
    let cluster = FakeCluster::default()
        .with([pod("web", false)])
        .with_log("web", "init", false, lines(0, ["migration failed"]))
        .with_log("web", "app", false, lines(0, ["starting"]))
        .with_log("web", "app", true, lines(0, ["out of memory"]));
    let sources = connect(&cluster).await;
    for (container, previous, text, command) in [
        ("init", false, "migration failed", "kubectl --context prod -n shop logs web -c init --since 60m"),
        ("app", true, "out of memory", "kubectl --context prod -n shop logs web -c app --previous"),
    ] {
        let reading = read(&sources, &logs("web", container, previous)).await;
        let digest = digest(&reading);
        assert_eq!((digest.records, &*digest.tail[0].text, digest.origin.query.as_str()), (1, text, command));
        assert!(digest.tail[0].at.is_some());
    }
}

#[tokio::test]
async fn a_container_with_no_output_to_give_is_empty_and_a_wrong_name_is_not() {
    let cluster = FakeCluster::default()
        .with([pod("web", false)])
        .with_log("web", "app", false, Log::Waiting)
        .with_log("web", "proxy", true, Log::Removed);
    let sources = connect(&cluster).await;
    for (wanted, expected) in [
        (logs("web", "app", false), "empty 0"),
        (logs("web", "app", true), "empty 0"),
        (logs("web", "proxy", true), "empty 0"),
        (logs("web", "typo", false), "rejected"),
        (logs("typo", "app", false), "rejected"),
    ] {
        assert_eq!(summary(&read(&sources, &wanted).await), expected, "{wanted:?}");
    }
}

#[tokio::test]
async fn output_from_before_the_window_is_read_only_from_a_container_that_is_down() {
    let cluster = FakeCluster::default()
        .with([pod("dead", false), pod("quiet", true)])
        .with_log("dead", "app", false, lines(30, ["fatal: no config"]))
        .with_log("quiet", "app", false, lines(30, ["error: an old story"]))
        .with_log("quiet", "app", true, lines(31, ["panic: nil map"]));
    let sources = connect(&cluster).await;
    assert_eq!(summary(&read(&sources, &logs("dead", "app", false)).await), "found 1");
    assert_eq!(summary(&read(&sources, &logs("quiet", "app", false)).await), "empty 0");
    assert_eq!(summary(&read(&sources, &logs("quiet", "app", true)).await), "found 1");
}

async fn read_long_log(texts: impl Iterator<Item = String>, containing: Option<&str>) -> Reading {
    let cluster = FakeCluster::default().with([pod("web", true)]).with_log("web", "app", false, lines(0, texts));
    let sources = Kubernetes::connect(&url_of(cluster.router()).await, "timeout_seconds: 300").await;
    let (namespace, pod, container, containing) = (name("shop"), name("web"), name("app"), containing.map(Into::into));
    read(&sources, &Read::ContainerLogs { namespace, pod, container, previous: false, containing }).await
}

#[tokio::test]
async fn one_error_in_eleven_megabytes_is_kept() {
    let line = |number| match number {
        7 => "FATAL the ledger is corrupt".into(),
        _ => format!("INFO served request {number} {}", "ok".repeat(500)),
    };
    let reading = read_long_log((0..11_000).map(line), None).await;
    assert_eq!(summary(&reading), "found 11000");
    assert!(digest(&reading).templates.iter().any(|template| template.first.text.contains("ledger is corrupt")));
}

#[tokio::test]
async fn a_log_over_the_cap_keeps_its_newest_lines_and_says_so() {
    let filler = std::iter::repeat_n("x".repeat(1 << 20), (limits::CONTAINER_LOG_BYTES >> 20) + 2);
    let texts = ["edge: oldest".into()].into_iter().chain(filler).chain(["edge: newest".into()]);
    let reading = read_long_log(texts, Some("edge")).await;
    assert!(reading.coverage.outcome.detail().starts_with("only the newest"), "{:?}", reading.coverage);
    assert_eq!(digest(&reading).tail.iter().map(|line| &*line.text).collect::<Vec<_>>(), ["edge: newest"]);
}

#[tokio::test]
async fn a_kubelet_that_hangs_is_a_timeout() {
    let cluster = FakeCluster::default().with([pod("web", true)]).with_log("web", "app", false, Log::Hangs);
    let sources = Kubernetes::connect(&url_of(cluster.router()).await, "timeout_seconds: 1").await;
    assert_eq!(summary(&read(&sources, &logs("web", "app", false)).await), "timed out");
}
