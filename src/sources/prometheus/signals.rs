//! The PromQL for each signal. `$namespace` stands for a regular expression, and `$rate` for a rate's window.

use crate::evidence::Signal;

/// One way to get a signal.
pub struct Recipe {
    /// Metrics without which it is not worth asking.
    pub needs: Vec<&'static str>,
    pub template: String,
}

const CONTAINERS: &str = r#"{namespace=~"$namespace",container!="",container!="POD"}"#;
/// `max` rather than `sum`, because many clusters scrape each kubelet twice.
const BY_CONTAINER: &str = "max by (namespace, pod, container)";

/// Best first.
pub fn recipes(signal: Signal) -> Vec<Recipe> {
    let from_cadvisor = |template| vec![Recipe { needs: Vec::new(), template }];
    let rate = |metric| format!("{BY_CONTAINER} (rate({metric}{CONTAINERS}[$rate]))");
    let packets = |direction| {
        let series =
            format!(r#"container_network_{direction}_packets_total{{namespace=~"$namespace",interface!="lo"}}"#);
        format!("sum by (namespace, pod) (max by (namespace, pod, interface) (rate({series}[$rate])))")
    };
    match signal {
        Signal::Cpu => from_cadvisor(rate("container_cpu_usage_seconds_total")),
        Signal::Memory => from_cadvisor(format!("{BY_CONTAINER} (container_memory_working_set_bytes{CONTAINERS})")),
        Signal::CpuThrottling => from_cadvisor(format!(
            "{} / {}",
            rate("container_cpu_cfs_throttled_periods_total"),
            rate("container_cpu_cfs_periods_total")
        )),
        Signal::NetworkReceive => from_cadvisor(packets("receive")),
        Signal::NetworkTransmit => from_cadvisor(packets("transmit")),
        Signal::RequestRate => TRAFFIC.iter().map(Traffic::request_rate).collect(),
        Signal::ErrorRatio => TRAFFIC.iter().map(Traffic::error_ratio).collect(),
        Signal::Latency => TRAFFIC.iter().map(Traffic::latency).collect(),
        Signal::NodeCpu => of_nodes(
            r#"1 - avg without (cpu, mode) (rate(node_cpu_seconds_total{mode="idle"}[$rate]))"#,
            Some((r#"rate(container_cpu_usage_seconds_total{id="/"}[$rate])"#, "machine_cpu_cores")),
        ),
        Signal::NodeMemory => of_nodes(
            "1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes",
            Some((r#"container_memory_working_set_bytes{id="/"}"#, "machine_memory_bytes")),
        ),
        Signal::NodeTcpRetransmits => of_nodes("rate(node_netstat_Tcp_RetransSegs[$rate])", None),
    }
}

/// Neither node-exporter nor cAdvisor labels a series with its node's name, so each is joined to something that does.
fn of_nodes(from_node_exporter: &str, used_and_capacity: Option<(&str, &'static str)>) -> Vec<Recipe> {
    let joined = |value: &str, on: &str, info: &str, label: &str| {
        format!("max by ({on}) ({value}) * on ({on}) group_left ({label}) group by ({on}, {label}) ({info})")
    };
    let recipe =
        |needs: &[&'static str], query| Recipe { needs: needs.into(), template: format!("max by (node) ({query})") };
    let by_host_name = joined(from_node_exporter, "instance", "node_uname_info", "nodename");
    let mut recipes = vec![
        recipe(
            &["node_uname_info", "kube_pod_info"],
            joined(from_node_exporter, "namespace, pod", "kube_pod_info", "node"),
        ),
        recipe(&["node_uname_info"], relabel(&by_host_name, "nodename", "node")),
    ];
    if let Some((used, capacity)) = used_and_capacity {
        let share = format!("max by (instance) ({used}) / max by (instance) ({capacity})");
        recipes.push(recipe(&["kubelet_node_name"], joined(&share, "instance", "kubelet_node_name", "node")));
        recipes.push(recipe(&[capacity], relabel(&share, "instance", "node")));
    }
    recipes
}

fn relabel(query: &str, from: &str, to: &str) -> String {
    if from == to { query.into() } else { format!(r#"label_replace({query}, "{to}", "$1", "{from}", "(.+)")"#) }
}

/// One product's metrics of the requests that a workload serves.
struct Traffic {
    counter: &'static str,
    buckets: &'static str,
    units_in_a_second: u32,
    /// Matchers that follow the namespace's.
    served: &'static str,
    failed: &'static str,
    namespace: &'static str,
    /// The label that names the server, and what we call it.
    server: (&'static str, &'static str),
}

const OPEN_TELEMETRY: Traffic = Traffic {
    counter: "http_server_request_duration_seconds_count",
    buckets: "http_server_request_duration_seconds_bucket",
    units_in_a_second: 1,
    served: "",
    failed: r#"http_response_status_code=~"5..""#,
    namespace: "k8s_namespace_name",
    server: ("service_name", "service"),
};

const INGRESS_NGINX: Traffic = Traffic {
    counter: "nginx_ingress_controller_requests",
    buckets: "nginx_ingress_controller_request_duration_seconds_bucket",
    units_in_a_second: 1,
    served: r#",exported_namespace="""#,
    failed: r#"status=~"5..""#,
    namespace: "namespace",
    server: ("service", "service"),
};

const TRAFFIC: [Traffic; 8] = [
    Traffic {
        counter: "istio_requests_total",
        buckets: "istio_request_duration_milliseconds_bucket",
        units_in_a_second: 1_000,
        served: r#",reporter=~"destination|waypoint""#,
        failed: r#"response_code=~"5..|0""#,
        namespace: "destination_service_namespace",
        server: ("destination_service_name", "service"),
    },
    // Linkerd.
    Traffic {
        counter: "response_total",
        buckets: "response_latency_ms_bucket",
        units_in_a_second: 1_000,
        served: r#",direction="inbound",target_port!="4191""#,
        failed: r#"classification="failure""#,
        namespace: "namespace",
        server: ("pod", "pod"),
    },
    OPEN_TELEMETRY,
    // The same, scraped from each pod rather than pushed.
    Traffic { served: r#",k8s_namespace_name="""#, namespace: "namespace", server: ("pod", "pod"), ..OPEN_TELEMETRY },
    Traffic {
        counter: "traces_span_metrics_calls_total",
        buckets: "traces_span_metrics_duration_milliseconds_bucket",
        units_in_a_second: 1_000,
        served: r#",span_kind="SPAN_KIND_SERVER""#,
        failed: r#"status_code="STATUS_CODE_ERROR""#,
        ..OPEN_TELEMETRY
    },
    // Prometheus renames the controller's labels where they clash with those of its scrape target.
    Traffic { served: "", namespace: "exported_namespace", server: ("exported_service", "service"), ..INGRESS_NGINX },
    Traffic { served: r#",exported_service="""#, namespace: "exported_namespace", ..INGRESS_NGINX },
    INGRESS_NGINX,
];

impl Traffic {
    fn request_rate(&self) -> Recipe {
        self.recipe(self.counter, &self.rate(self.counter, "", ""))
    }

    /// A counter of failures does not exist until the first one, and its absence must read as zero.
    fn error_ratio(&self) -> Recipe {
        let (failed, all) =
            (self.rate(self.counter, &format!(",{}", self.failed), ""), self.rate(self.counter, "", ""));
        self.recipe(self.counter, &format!("({failed} or 0 * {all}) / {all}"))
    }

    fn latency(&self) -> Recipe {
        let buckets = self.rate(self.buckets, "", ", le");
        self.recipe(self.buckets, &format!("histogram_quantile(0.95, {buckets}) / {}", self.units_in_a_second))
    }

    fn rate(&self, metric: &str, matcher: &str, label: &str) -> String {
        let Self { namespace, served, server: (server, _), .. } = self;
        let series = format!(r#"{metric}{{{namespace}=~"$namespace",{server}!=""{served}{matcher}}}"#);
        format!("sum by ({namespace}, {server}{label}) (rate({series}[$rate]))")
    }

    fn recipe(&self, metric: &'static str, query: &str) -> Recipe {
        let (server, ours) = self.server;
        let renamed = relabel(&relabel(query, self.namespace, "namespace"), server, ours);
        Recipe { needs: vec![metric], template: format!("max by (namespace, {ours}) ({renamed})") }
    }
}
