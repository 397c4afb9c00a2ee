//! An alert that is firing. A rule or policy that merely exists is never one of these.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Name, Origin, Redacted};

#[derive(Clone, Debug)]
pub struct Alert {
    pub origin: Arc<Origin>,
    pub name: Redacted,
    pub labels: BTreeMap<String, Redacted>,
    /// Written by people before the fact: hints to check, never a cause.
    pub annotations: BTreeMap<String, Redacted>,
    pub started_at: Option<Timestamp>,
}

impl Alert {
    /// Heartbeats such as Watchdog, and mere notices, are not.
    pub fn is_urgent(&self) -> bool {
        !matches!(self.label("severity"), Some("none" | "info"))
    }

    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(|value| &**value)
    }
}

/// The alert that an investigation was started for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Trigger {
    pub name: Redacted,
    pub labels: BTreeMap<String, Redacted>,
    pub annotations: BTreeMap<String, Redacted>,
    pub started_at: Option<Timestamp>,
    /// Set when the investigation checks a recovery.
    pub resolved_at: Option<Timestamp>,
    /// The rule's own PromQL, threshold included.
    pub expression: Option<Redacted>,
}

impl Trigger {
    pub fn label(&self, name: &str) -> Option<&str> {
        self.labels.get(name).map(|value| &**value).filter(|value| !value.is_empty())
    }

    /// `None` once it has resolved.
    pub fn firing(&self) -> Option<Alert> {
        self.resolved_at.is_none().then(|| Alert {
            origin: Origin::new("alert", self.expression.as_ref().unwrap_or(&self.name).to_string()),
            name: self.name.clone(),
            labels: self.labels.clone(),
            annotations: self.annotations.clone(),
            started_at: self.started_at,
        })
    }

    pub fn cluster(&self) -> Option<&str> {
        self.first(&["cluster", "cluster_name", "k8s_cluster_name"])
    }

    pub fn namespace(&self) -> Option<Name> {
        let labels =
            ["exported_namespace", "namespace", "namespace_name", "kubernetes_namespace", "k8s_namespace_name"];
        self.first(&labels).filter(|_| !self.is_from_host_exporter())?.parse().ok()
    }

    /// The names of workloads, Services, Jobs and pods in its labels, the most telling first.
    pub fn workloads(&self) -> impl Iterator<Item = &str> {
        const LABELS: [&str; 15] = [
            "deployment",
            "statefulset",
            "daemonset",
            "cronjob",
            "job_name",
            "workload",
            "horizontalpodautoscaler",
            "top_level_controller_name",
            "exported_pod",
            "pod",
            "pod_name",
            "exported_service",
            "service",
            "app",
            "job",
        ];
        // On metrics about other objects, these labels name the exporter that was scraped.
        let is_exporter = |name: &str| name.contains("kube-state-metrics") || name.ends_with("kubelet");
        let names = LABELS.into_iter().filter_map(|label| self.label(label));
        names.filter(move |name| !is_exporter(name) && !self.is_from_host_exporter())
    }

    /// The node or machine, which need not be in the cluster. Beside a namespace, `instance` is a pod's address.
    pub fn host(&self) -> Option<Name> {
        let instance = || self.first(&["instance_name", "instance"]).filter(|_| self.namespace().is_none());
        // On an ingress's metrics, which have a namespace, `host` is a site.
        let machine = || self.first(&["host", "hostname"]).filter(|_| self.label("ingress").is_none());
        let host = self.first(&["node", "node_name", "nodename"]).or_else(machine).or_else(instance)?;
        host.rsplit_once(':')
            .filter(|(_, port)| port.parse::<u16>().is_ok())
            .map_or(host, |(host, _)| host)
            .parse()
            .ok()
    }

    /// Its namespace and pod are then the exporter's own.
    fn is_from_host_exporter(&self) -> bool {
        self.label("job").is_some_and(|job| job.replace('_', "-").contains("node-exporter"))
    }

    fn first(&self, labels: &[&str]) -> Option<&str> {
        labels.iter().find_map(|label| self.label(label))
    }
}
