//! Every signal's PromQL, judged by a real Prometheus.

use std::fmt::Write;
use std::path::Path;
use std::process::Stdio;

use inquest::evidence::{Data, Read, Signal, Span};
use inquest::sources::Sources;
use jiff::Timestamp;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{Child, Command};

use super::{beside_an_empty_cluster, name, read};
use crate::support::wait;

const MISSING: &str = "prometheus and promtool must be on the PATH; tests/run installs them";

/// Each is a series, and its growth in a second or, after `=`, its constant value.
const CADVISOR: &str = r#"
container_cpu_usage_seconds_total{namespace="shop",pod="web",container="app",job="a"} 0.5
container_cpu_usage_seconds_total{namespace="shop",pod="web",container="app",job="b"} 0.5
container_cpu_usage_seconds_total{namespace="shop",pod="web"} 0.6
container_cpu_usage_seconds_total{namespace="bank",pod="db",container="db"} 1
container_cpu_usage_seconds_total{id="/",instance="10.0.0.1"} 3
container_memory_working_set_bytes{namespace="shop",pod="web",container="app"} =64
container_memory_working_set_bytes{id="/",instance="10.0.0.1"} =500
container_cpu_cfs_periods_total{namespace="shop",pod="web",container="app"} 10
container_cpu_cfs_throttled_periods_total{namespace="shop",pod="web",container="app"} 9
container_network_receive_packets_total{namespace="shop",pod="web",interface="eth0"} 7
container_network_transmit_packets_total{namespace="shop",pod="web",interface="eth0"} 8
machine_cpu_cores{instance="10.0.0.1"} =4
machine_memory_bytes{instance="10.0.0.1"} =1000
"#;
const NODE_EXPORTER: &str = r#"
node_uname_info{instance="i",namespace="m",pod="exporter",nodename="host"} =1
node_cpu_seconds_total{instance="i",namespace="m",pod="exporter",cpu="0",mode="idle"} 0.1
node_cpu_seconds_total{instance="i",namespace="m",pod="exporter",cpu="1",mode="idle"} 0.3
node_memory_MemAvailable_bytes{instance="i",namespace="m",pod="exporter"} =100
node_memory_MemTotal_bytes{instance="i",namespace="m",pod="exporter"} =1000
node_netstat_Tcp_RetransSegs{instance="i",namespace="m",pod="exporter"} 2
"#;

/// The counter, the histogram, the upper bound of its bucket of two seconds, their labels, and those of a failure.
const TRAFFIC: [(&str, &str, u32, &str, &str); 8] = [
    (
        "istio_requests_total",
        "istio_request_duration_milliseconds",
        2_000,
        r#"reporter="destination",destination_service_namespace="shop",destination_service_name="a""#,
        r#"response_code="503""#,
    ),
    (
        "response_total",
        "response_latency_ms",
        2_000,
        r#"direction="inbound",namespace="shop",pod="b""#,
        r#"classification="failure""#,
    ),
    (
        "http_server_request_duration_seconds_count",
        "http_server_request_duration_seconds",
        2,
        r#"k8s_namespace_name="shop",service_name="c""#,
        r#"http_response_status_code="500""#,
    ),
    (
        "http_server_request_duration_seconds_count",
        "http_server_request_duration_seconds",
        2,
        r#"namespace="shop",pod="d""#,
        r#"http_response_status_code="500""#,
    ),
    (
        "traces_span_metrics_calls_total",
        "traces_span_metrics_duration_milliseconds",
        2_000,
        r#"span_kind="SPAN_KIND_SERVER",k8s_namespace_name="shop",service_name="e""#,
        r#"status_code="STATUS_CODE_ERROR""#,
    ),
    (
        "nginx_ingress_controller_requests",
        "nginx_ingress_controller_request_duration_seconds",
        2,
        r#"namespace="ingress",service="nginx",exported_namespace="shop",exported_service="f""#,
        r#"status="502""#,
    ),
    (
        "nginx_ingress_controller_requests",
        "nginx_ingress_controller_request_duration_seconds",
        2,
        r#"namespace="ingress",exported_namespace="shop",service="g""#,
        r#"status="502""#,
    ),
    (
        "nginx_ingress_controller_requests",
        "nginx_ingress_controller_request_duration_seconds",
        2,
        r#"namespace="shop",service="h""#,
        r#"status="404""#,
    ),
];

#[tokio::test]
async fn cadvisor_alone_is_enough_even_when_scraped_once_a_minute() {
    let prometheus = Prometheus::holding(CADVISOR, 60).await;
    for (signal, expected) in [
        (Signal::Cpu, "app shop web 0.50"),
        (Signal::Memory, "app shop web 64.00"),
        (Signal::CpuThrottling, "app shop web 0.90"),
        (Signal::NetworkReceive, "shop web 7.00"),
        (Signal::NetworkTransmit, "shop web 8.00"),
        (Signal::NodeCpu, "10.0.0.1 0.75"),
        (Signal::NodeMemory, "10.0.0.1 0.50"),
        (Signal::Latency, ""),
    ] {
        assert_eq!(prometheus.latest(signal).await.join(", "), expected, "{signal:?}");
    }
}

#[tokio::test]
async fn a_node_gets_its_best_known_name() {
    let kubelet = format!("{CADVISOR}kubelet_node_name{{instance=\"10.0.0.1\",node=\"node-1\"}} =1");
    assert_eq!(Prometheus::holding(&kubelet, 15).await.latest(Signal::NodeCpu).await, ["node-1 0.75"]);
    assert_eq!(Prometheus::holding(NODE_EXPORTER, 15).await.latest(Signal::NodeCpu).await, ["host 0.80"]);
    let with_state = format!("{NODE_EXPORTER}kube_pod_info{{namespace=\"m\",pod=\"exporter\",node=\"node-1\"}} =1");
    let prometheus = Prometheus::holding(&with_state, 15).await;
    assert_eq!(prometheus.latest(Signal::NodeMemory).await, ["node-1 0.90"]);
    assert_eq!(prometheus.latest(Signal::NodeTcpRetransmits).await, ["node-1 2.00"]);
}

#[tokio::test]
async fn requests_are_read_from_every_mesh_and_ingress() {
    let mut series = String::new();
    for (counter, histogram, bound, labels, failed) in TRAFFIC {
        writeln!(series, "{counter}{{{labels}}} 3\n{counter}{{{labels},{failed}}} 1").unwrap();
        writeln!(
            series,
            "{histogram}_bucket{{{labels},le=\"{bound}\"}} 4\n{histogram}_bucket{{{labels},le=\"+Inf\"}} 4"
        )
        .unwrap();
    }
    let prometheus = Prometheus::holding(&series, 15).await;
    for (signal, value, without_failures) in
        [(Signal::RequestRate, "4.00", "4.00"), (Signal::ErrorRatio, "0.25", "0.00"), (Signal::Latency, "1.90", "1.90")]
    {
        let mut expected: Vec<_> = ('a'..='g').map(|server| format!("shop {server} {value}")).collect();
        expected.push(format!("shop h {without_failures}"));
        assert_eq!(prometheus.latest(signal).await, expected, "{signal:?}");
    }
}

#[tokio::test]
async fn a_store_of_several_clusters_is_read_for_ours_alone() {
    let ours = beside_an_empty_cluster("").await.unwrap().default_cluster();
    let of = |cluster: &str, series: &str| series.replace('{', &format!("{{cluster=\"{cluster}\","));
    let series =
        of(&ours.to_string(), CADVISOR) + &of("staging", &CADVISOR.replace("=64", "=99").replace("} 3", "} 4"));
    let prometheus = Prometheus::holding(&series, 15).await;
    assert_eq!(prometheus.latest(Signal::Memory).await, ["app shop web 64.00"]);
    assert_eq!(prometheus.latest(Signal::NodeCpu).await, ["10.0.0.1 0.75"]);
    let free = read(&prometheus.sources, &Read::PromQl { query: "machine_cpu_cores".into(), span: Span::Window }).await;
    assert_eq!(super::summary(&free), "found 1");

    let unknown = Prometheus::holding(&(of("eu", CADVISOR) + &of("us", CADVISOR)), 60).await;
    let reading =
        read(&unknown.sources, &Read::Metrics { signal: Signal::Cpu, namespace: None, span: Span::Window }).await;
    assert!(super::failure(&reading).detail.ends_with("set sources.prometheus.cluster to this one"));
}

struct Prometheus {
    sources: Sources,
    _server: Child,
    _directory: tempfile::TempDir,
}

impl Prometheus {
    async fn holding(series: &str, scrape_seconds: usize) -> Self {
        let directory = tempfile::tempdir().unwrap();
        backfill(directory.path(), series, scrape_seconds).await;
        let mut server = Command::new("prometheus");
        server.args(["--config.file=/dev/null", "--storage.tsdb.path=data", "--web.listen-address=127.0.0.1:0"]);
        let mut server =
            server.current_dir(&directory).stderr(Stdio::piped()).kill_on_drop(true).spawn().expect(MISSING);
        let mut log = BufReader::new(server.stderr.take().unwrap()).lines();
        let (mut address, mut is_ready) = (None, false);
        while address.is_none() || !is_ready {
            let line = wait::within("Prometheus to start", log.next_line()).await.unwrap().unwrap();
            is_ready |= line.contains("Server is ready");
            address = address.or(line.split_once("\"Listening on\" address=").map(|(_, address)| address.to_owned()));
        }
        tokio::spawn(async move { while let Ok(Some(_)) = log.next_line().await {} });
        let sources = beside_an_empty_cluster(&format!("prometheus: {{ url: 'http://{}' }}", address.unwrap())).await;
        Self { sources: sources.unwrap(), _server: server, _directory: directory }
    }

    /// Each series in `shop`, as its label values and its last sample.
    async fn latest(&self, signal: Signal) -> Vec<String> {
        let reading =
            read(&self.sources, &Read::Metrics { signal, namespace: Some(name("shop")), span: Span::Window }).await;
        let Some(Data::Metrics(all)) = reading.data else { panic!("{:?}", reading.coverage) };
        let line = |series: inquest::evidence::Series| {
            let labels: Vec<&str> = series.labels.values().map(|value| &**value).collect();
            format!("{} {:.2}", labels.join(" "), series.samples.last().unwrap().value)
        };
        all.into_iter().map(line).collect()
    }
}

/// From ten minutes ago to ten minutes ahead, so that a slow start changes nothing.
async fn backfill(directory: &Path, series: &str, scrape_seconds: usize) {
    let (start, mut text) = (Timestamp::now().as_second() - 600, String::new());
    for second in (0..1_200).step_by(scrape_seconds) {
        for (name, growth) in series.lines().filter_map(|line| line.rsplit_once(' ')) {
            let grown = || growth.parse::<f64>().unwrap() * (second + 1_000) as f64;
            let value = growth.strip_prefix('=').map_or_else(grown, |constant| constant.parse().unwrap());
            writeln!(text, "{name} {value} {}", start + second).unwrap();
        }
    }
    std::fs::write(directory.join("series"), text + "# EOF\n").unwrap();
    let mut promtool = Command::new("promtool");
    let done =
        promtool.args(["tsdb", "create-blocks-from", "openmetrics", "series", "data"]).current_dir(directory).output();
    assert!(done.await.expect(MISSING).status.success());
}
