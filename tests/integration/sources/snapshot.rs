use std::path::Path;

use inquest::evidence::{Data, Facts, Kind, Read, Redactor, Scope, Signal, Span};
use inquest::sources::{ReadContext, Sources, record};
use jiff::Timestamp;
use tempfile::TempDir;

use super::{configured, context, logs, name, pods, read, summary, url_of};
use crate::support::cluster::{FakeCluster, Log, object};
use crate::support::write_files;

const POD: &str = r#"{"kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}}"#;
const POD_AS_YAML: &str = "kind: Pod\nmetadata:\n  name: web\n  namespace: shop\n";
const CPU: &str = r#"{"status": "success", "data": {"resultType": "matrix", "result": [
    {"metric": {"namespace": "shop", "pod": "web"}, "values": [[1798905594.5, "0.25"], [1798905604, "NaN"]]},
    {"metric": {"namespace": "bank", "pod": "db"}, "values": [[1798905594, "1"]]}]}}"#;
const ALERTS: &str = r#"[{"labels": {"alertname": "Down"}, "startsAt": "2027-01-02T13:39:00Z"},
    {"labels": {"alertname": "Hushed"}, "status": {"state": "suppressed"}}]"#;

fn open(files: &[(&str, impl AsRef<[u8]>)]) -> anyhow::Result<(Sources, TempDir)> {
    let directory = tempfile::tempdir().unwrap();
    write_files(directory.path(), files);
    Ok((Sources::snapshot(directory.path(), &Redactor::default())?, directory))
}

fn cpu(span: Span) -> Read {
    Read::Metrics { signal: Signal::Cpu, namespace: Some(name("shop")), span }
}

#[tokio::test]
async fn objects_are_read_in_every_form_that_kubectl_and_editors_write() {
    let bare = r#"{"metadata": {"name": "web", "namespace": "shop"}}"#;
    let utf_16: Vec<u8> = format!("\u{feff}{POD}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (path, content) in [
        ("objects/a.json", POD.into()),
        ("objects/a.json", format!(r#"{{"kind": "List", "items": [{POD}]}}"#).into()),
        ("objects/a.json", format!(r#"{{"kind": "PodList", "items": [{bare}]}}"#).into()),
        ("objects/a.json", format!("[{POD}]\n{POD}").into()),
        ("objects/a.json", utf_16),
        ("objects/shop/a.yml", format!("\u{feff}{POD_AS_YAML}").replace('\n', "\r\n").into()),
        (
            "objects/a.yaml",
            format!("---\n# nothing\n---\n{POD_AS_YAML}---\nkind: Node\nmetadata: {{name: n}}\n").into(),
        ),
    ] {
        let (sources, _directory) = open(&[(path, &content)]).unwrap();
        assert_eq!(summary(&read(&sources, &pods("shop")).await), "found 1", "{}", String::from_utf8_lossy(&content));
    }
}

#[tokio::test]
async fn not_recorded_is_not_the_same_as_none() {
    let secret = r#"{"kind": "Secret", "metadata": {"name": "db", "namespace": "shop"}}"#;
    let knative = r#"{"apiVersion": "serving.knative.dev/v1", "kind": "Service", "metadata": {"name": "a", "namespace": "shop"}}"#;
    let (sources, _directory) = open(&[
        ("objects/all.json", &*format!("{POD}{secret}{knative}")),
        ("objects/jobs.json", r#"{"kind": "List", "items": []}"#),
        ("objects/events.json", ""),
    ])
    .unwrap();
    for (kind, expected) in [
        (Kind::Job, "empty 0"),
        (Kind::Event, "not recorded"),
        (Kind::Service, "not recorded"),
        (Kind::Secret, "forbidden"),
    ] {
        assert_eq!(summary(&read(&sources, &Read::list(kind, Some(name("shop")))).await), expected);
    }
    assert_eq!(summary(&read(&sources, &pods("kube-system")).await), "not recorded");
    assert_eq!(summary(&read(&sources, &logs("web", "app", false)).await), "not recorded");
    assert!(!sources.offers(&sources.default_cluster(), &Read::FiringAlerts));
}

#[tokio::test]
async fn logs_metrics_and_alerts_are_found_by_their_paths() {
    let (sources, directory) = open(&[
        ("snapshot.json", r#"{"format": 1, "taken_at": "2027-01-02T14:00:00Z"}"#),
        ("logs/shop/web/app.log", "one\ntwo\n"),
        ("logs/shop/web/app.previous.log", "2027-01-02T13:39:00Z boom\n"),
        ("host-logs/node-1/kubelet.log", "down\n"),
        ("metrics/cpu.json", CPU),
        ("alerts.json", ALERTS),
    ])
    .unwrap();
    assert_eq!(sources.now().to_string(), "2027-01-02T14:00:00Z");
    for (wanted, expected) in [
        (Read::NamespaceLogs { namespace: name("shop"), containing: None }, "found 3"),
        (Read::NamespaceLogs { namespace: name("shop"), containing: Some("BOOM".into()) }, "found 1"),
        (Read::HostLogs { host: name("node-1"), containing: None }, "found 1"),
        (cpu(Span::Window), "found 1"),
        (Read::FiringAlerts, "found 1"),
    ] {
        assert_eq!(summary(&read(&sources, &wanted).await), expected, "{wanted:?}");
    }
    std::fs::remove_dir_all(directory.path().join("logs")).unwrap();
    assert_eq!(summary(&read(&sources, &logs("web", "app", false)).await), "found 2", "a file is mined only once");
}

#[test]
fn a_file_that_cannot_be_used_is_named() {
    for (path, content, expected) in [
        ("snapshot.json", r#"{"format": 2, "taken_at": 5}"#, "upgrade Inquest"),
        ("snapshot.json", r#"{"taken_at": "yesterday"}"#, "taken_at"),
        ("objects/pods.json", r#"{"kind": "List", "items": ["#, "line 1"),
        ("objects/a.yaml", "kind: [Pod\n", "line"),
        ("objects/a.yaml", "NAME READY STATUS\n", "expected a Kubernetes object"),
        ("objects/a.json", r#"{"items": [{"metadata": {"name": "a"}}]}"#, "item 1: an object has no `kind`"),
        ("objects/a.json", &"[".repeat(100_000), "line 1"),
        ("objects/a.yaml", "kind: secret\n", "is written Secret"),
        ("metrics/cpu.json", "{}", "not a reply to a Prometheus query"),
        ("metrics/cpus.json", CPU, "names no signal"),
        ("logs/web.log", "", "is misplaced"),
        ("alerts.json", "{}", "expected a sequence"),
    ] {
        let error = format!("{:#}", open(&[(path, content)]).err().unwrap());
        assert!(error.contains(path) && error.contains(expected), "{error}");
    }
}

async fn record_from(sources: &Sources, reads: &[Read], directory: &Path) -> anyhow::Result<Facts> {
    let (context, mut facts) = (ReadContext { recording: true, ..context(sources) }, Facts::default());
    sources.sweep(reads.to_vec(), &context, &mut facts).await;
    let ReadContext { cluster, window, .. } = context;
    record(
        directory,
        &facts,
        &Scope { cluster, namespaces: Vec::new(), subjects: Vec::new(), unknown: None, window, alert: None },
    )?;
    Ok(facts)
}

#[tokio::test]
async fn a_recording_answers_what_was_read_and_nothing_else() {
    let cluster = FakeCluster::default()
        .with([object("Pod", "shop", "web"), object("Pod", "bank", "db"), object("Widget", "shop", "w")])
        .with_log(
            "web",
            "app",
            false,
            Log::Lines(vec![(Timestamp::now(), "cannot use postgres://me:hunter2@db".into())]),
        );
    let live = configured(&url_of(cluster.router()).await, "").await.unwrap();
    let reads = [
        pods("shop"),
        Read::list(Kind::Job, Some(name("shop"))),
        Read::Objects { kind: Kind::ConfigMap, namespace: Some(name("bank")), name: Some(name("absent")) },
        Read::CustomObjects { namespace: Some(name("shop")) },
        logs("web", "app", false),
        logs("web", "app", true),
    ];
    let directory = tempfile::tempdir().unwrap();
    record_from(&live, &reads, directory.path()).await.unwrap();

    let replay = Sources::snapshot(directory.path(), &Redactor::default()).unwrap();
    assert_eq!(replay.default_cluster(), live.default_cluster());
    for each in &reads {
        assert_eq!(summary(&read(&replay, each).await), summary(&read(&live, each).await), "{each:?}");
    }
    assert_eq!(summary(&read(&replay, &pods("bank")).await), "not recorded");
    assert_eq!(summary(&read(&replay, &Read::list(Kind::Pod, None)).await), "partial 1");
    let log = std::fs::read_to_string(directory.path().join("logs/shop/web/app.log")).unwrap();
    assert!(log.contains("cannot use postgres://") && !log.contains("hunter2"), "{log}");
}

#[tokio::test]
async fn a_recorded_file_that_is_emptied_or_deleted_was_not_recorded() {
    let (sources, _by_hand) = open(&[("objects/pods.json", POD), ("objects/jobs.json", "[]")]).unwrap();
    let jobs = Read::list(Kind::Job, Some(name("shop")));
    let damages: [fn(&Path) -> std::io::Result<()>; 2] =
        [|path| std::fs::write(path, ""), |path| std::fs::remove_file(path)];
    for damage in damages {
        let directory = tempfile::tempdir().unwrap();
        record_from(&sources, &[pods("shop"), jobs.clone()], directory.path()).await.unwrap();
        damage(&directory.path().join("objects/pods.json")).unwrap();
        let replay = Sources::snapshot(directory.path(), &Redactor::default()).unwrap();
        assert_eq!(summary(&read(&replay, &pods("shop")).await), "not recorded");
        assert_eq!(summary(&read(&replay, &jobs).await), "empty 0");
    }
}

#[tokio::test]
async fn metrics_and_alerts_survive_a_recording() {
    let files = [("metrics/cpu.json", CPU), ("metrics/cpu.past-week.json", CPU), ("alerts.json", ALERTS)];
    let ((first, _kept), directory) = (open(&files).unwrap(), tempfile::tempdir().unwrap());
    let reads = [cpu(Span::Window), cpu(Span::PastWeek), Read::FiringAlerts];
    let recorded = record_from(&first, &reads, directory.path()).await.unwrap();
    let second = Sources::snapshot(directory.path(), &Redactor::default()).unwrap();
    let Some(Data::Metrics(series)) = read(&second, &cpu(Span::PastWeek)).await.data else { panic!() };
    assert_eq!((&series[0].labels, &series[0].samples), (&recorded.metrics[1].labels, &recorded.metrics[1].samples));
    let Some(Data::Alerts(alerts)) = read(&second, &Read::FiringAlerts).await.data else { panic!() };
    assert_eq!((&*alerts[0].name, alerts[0].started_at), ("Down", recorded.alerts[0].started_at));
}

#[tokio::test]
async fn recording_replaces_only_what_it_wrote() {
    let (sources, by_hand) = open(&[("objects/pods.json", POD), ("logs/shop/web/app.log", "one\n")]).unwrap();
    let refused = record_from(&sources, &[pods("shop")], by_hand.path()).await.unwrap_err();
    assert!(refused.to_string().contains("which Inquest did not record"));
    assert_eq!(std::fs::read_to_string(by_hand.path().join("objects/pods.json")).unwrap(), POD);

    let directory = tempfile::tempdir().unwrap();
    write_files(directory.path(), &[("case.yaml", "mine")]);
    record_from(&sources, &[logs("web", "app", false)], directory.path()).await.unwrap();
    record_from(&sources, &[pods("shop")], directory.path()).await.unwrap();
    assert!(directory.path().join("case.yaml").exists() && !directory.path().join("logs").exists());
    write_files(directory.path(), &[("objects/mine.yaml", POD_AS_YAML)]);
    assert!(record_from(&sources, &[pods("shop")], directory.path()).await.is_err());
}
