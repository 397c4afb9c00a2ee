//! Finding the right lines, and no others.

use inquest::evidence::Read;

use super::{Store, in_shop, shop_logs, shown};
use crate::sources::{failure, name, read};
use crate::support::log_stores::Line;

pub async fn every_collectors_fields_are_discovered<S: Store>() {
    for [namespace, pod, container] in [
        ["kubernetes.pod_namespace", "kubernetes.pod_name", "kubernetes.container_name"],
        ["kubernetes.namespace_name", "kubernetes.pod_name", "kubernetes.container_name"],
        ["kubernetes.namespace", "kubernetes.pod.name", "kubernetes.container.name"],
        ["k8s.namespace.name", "k8s.pod.name", "k8s.container.name"],
        ["namespace", "pod", "container"],
    ] {
        // An application's own field must not be taken for the collector's.
        let line = |text, home, claimed| {
            Line::new(9.0, text)
                .with("namespace", claimed)
                .with(namespace, home)
                .with(pod, "web")
                .with(container, "app")
        };
        let sources = S::with(vec![line("ours", "shop", "bank"), line("theirs", "bank", "shop")], "").await;
        assert_eq!(shown(&shop_logs(&sources, None).await), ["web/app: ours"], "{namespace}");
    }
}

pub async fn unusual_fields_can_be_named<S: Store>() {
    let lines = vec![Line::new(9.0, "served").with("team", "shop").with("replica", "web")];
    let unnamed = shop_logs(&S::with(lines.clone(), "").await, None).await;
    assert!(failure(&unnamed).detail.ends_with(&format!("name it in sources.{}.fields.namespace", S::KEY)));
    let named = S::with(lines, "fields: { namespace: team, pod: replica }").await;
    assert_eq!(shown(&shop_logs(&named, None).await), ["web/unknown: served"]);
}

pub async fn other_clusters_are_left_out<S: Store>() {
    let lines = |clusters: [&str; 2]| clusters.map(|each| in_shop(9.0, "web", each).with("cluster", each)).to_vec();
    let ours = S::with(Vec::new(), "").await.default_cluster().to_string();
    let by_name = S::with(lines([&ours, "staging"]), "").await;
    assert_eq!(shown(&shop_logs(&by_name, None).await), [format!("web/app: {ours}")]);

    let unknown = shop_logs(&S::with(lines(["eu", "us"]), "").await, None).await;
    assert!(failure(&unknown).detail.starts_with(r#"it holds the clusters "eu" and "us"; set sources."#));
    assert_eq!(shown(&shop_logs(&S::with(lines(["eu", "us"]), "cluster: us").await, None).await), ["web/app: us"]);
}

pub async fn a_host_has_its_services_and_not_its_pods<S: Store>() {
    let on = |host, unit, text| Line::new(9.0, text).with("host", host).with("unit", unit);
    let lines = vec![
        on("node-1", "kubelet", "evicting").with("cluster", "eu"),
        on("node-1", "sshd", "accepted"),
        on("node-1", "kubelet", "in another cluster").with("cluster", "us"),
        on("node-10", "kubelet", "on another host"),
        in_shop(9.0, "web", "in a pod").with("host", "node-1").with("cluster", "eu").with("unit", "x"),
    ];
    let reading =
        read(&S::with(lines, "cluster: eu").await, &Read::HostLogs { host: name("node-1"), containing: None }).await;
    assert_eq!(shown(&reading), ["node-1/kubelet: evicting", "node-1/sshd: accepted"]);
}

pub async fn sought_text_stays_text<S: Store>() {
    let hostile = [r#"x" OR "served"#, r#"y") | delete"#, r"C:\temp\", "a.*b", "`macro`", "größe"];
    let mut lines: Vec<_> = hostile.iter().map(|text| in_shop(9.0, "web", text)).collect();
    lines.extend([in_shop(8.0, "web", "served a to b"), in_shop(7.0, "web", "SocketTimeoutException")]);
    let sources = S::with(lines, "").await;
    for text in hostile {
        assert_eq!(shown(&shop_logs(&sources, Some(text)).await), [format!("web/app: {text}")]);
    }
    assert_eq!(shown(&shop_logs(&sources, Some("timeout")).await), ["web/app: SocketTimeoutException"]);
}

pub async fn an_earlier_run_is_a_stream_of_its_own<S: Store>() {
    let run = |seconds_ago, id, text| in_shop(seconds_ago, "web", text).with("kubernetes.docker_id", id);
    let sources = S::with(vec![run(90.0, "b", "FATAL no config"), run(9.0, "a", "listening")], "").await;
    assert_eq!(shown(&shop_logs(&sources, None).await), ["web/app: listening", "web/app before: FATAL no config"]);
}
