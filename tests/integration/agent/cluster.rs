//! A small cluster as a snapshot: in `shop`, `cart` crash-loops and `stock-db` is well.

use std::fs;
use std::path::{Path, PathBuf};

use inquest::evidence::Kind;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const CRASH: &str = "invalid value for pool_size in /etc/cart/cart.toml:7";
const CRASH_LINE: &str = "FATAL: invalid value for pool_size in /etc/cart/cart.toml:7";
pub const CART_POD: &str = "cart-6b7f9c8d5-x2x9q";
pub const DB_POD: &str = "stock-db-6b7f9c8d5-x2x9q";
pub const DB_LINE: &str = "checkpoint complete: wrote 12 buffers";

pub struct Cluster {
    pub directory: PathBuf,
    pub objects: Vec<Value>,
    now: Timestamp,
}

impl Cluster {
    pub fn broken(home: &Path) -> Self {
        Self::new(home, true)
    }

    pub fn fixed(home: &Path) -> Self {
        Self::new(home, false)
    }

    fn new(home: &Path, is_broken: bool) -> Self {
        let directory = home.join(if is_broken { "broken" } else { "fixed" });
        let namespace = json!({"kind": "Namespace", "metadata": {"name": "shop"}});
        let mut cluster = Self { directory, objects: vec![namespace], now: Timestamp::now() };
        cluster.add_workload("cart", is_broken);
        cluster.add_workload("stock-db", false);
        cluster.log(DB_POD, "app.log", &["ready to accept connections", DB_LINE]);
        cluster.file("alerts.json", "[]");
        cluster
    }

    pub fn add_workload(&mut self, name: &str, crashes: bool) {
        let (set, pod) = (format!("{name}-6b7f9c8d5"), format!("{name}-6b7f9c8d5-x2x9q"));
        let born = self.ago(if crashes { 600 } else { 400_000 });
        let metadata = |own: &str, owner: Option<(&str, &str)>| {
            let owners: Vec<_> = owner
                .iter()
                .map(|(kind, name)| json!({"kind": kind, "name": name, "uid": name, "controller": true}))
                .collect();
            json!({"name": own, "uid": own, "namespace": "shop", "labels": {"app": name}, "creationTimestamp": born, "ownerReferences": owners,
                "annotations": {"deployment.kubernetes.io/revision": "1"}})
        };
        let pod_spec = json!({"nodeName": "node-1", "containers": [{"name": "app", "image": format!("registry.example/{name}:1")}]});
        let spec = json!({"replicas": 1, "selector": {"matchLabels": {"app": name}},
            "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec}});
        let ready = u8::from(!crashes);
        let status = json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": ready, "availableReplicas": ready});
        let container = match crashes {
            true => {
                json!({"name": "app", "ready": false, "restartCount": 6, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
                "lastState": {"terminated": {"exitCode": 1, "reason": "Error", "startedAt": self.ago(61), "finishedAt": self.ago(60)}}})
            }
            false => {
                json!({"name": "app", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": born}}})
            }
        };
        let condition =
            json!({"type": "Ready", "status": if crashes { "False" } else { "True" }, "lastTransitionTime": born});
        self.objects.extend([
            json!({"kind": "Deployment", "metadata": metadata(name, None), "spec": spec, "status": status}),
            json!({"kind": "ReplicaSet", "metadata": metadata(&set, Some(("Deployment", name))), "spec": spec, "status": status}),
            json!({"kind": "Pod", "metadata": metadata(&pod, Some(("ReplicaSet", &set))), "spec": pod_spec,
                "status": {"phase": "Running", "startTime": born, "conditions": [condition], "containerStatuses": [container]}}),
        ]);
        if crashes {
            self.add_event(&pod, "Back-off restarting failed container app");
            self.log(&pod, "app.previous.log", &["starting", CRASH_LINE]);
        }
        self.log(&pod, "app.log", if crashes { &["starting", CRASH_LINE] } else { &["listening on :8080"] });
    }

    pub fn add_event(&mut self, pod: &str, message: &str) {
        self.objects.push(
            json!({"kind": "Event", "type": "Warning", "reason": "BackOff", "message": message, "count": 6,
            "metadata": {"name": format!("{pod}.{}", self.objects.len()), "namespace": "shop"},
            "involvedObject": {"kind": "Pod", "namespace": "shop", "name": pod, "uid": pod},
            "firstTimestamp": self.ago(590), "lastTimestamp": self.ago(30)}),
        );
    }

    pub fn log(&self, pod: &str, file: &str, lines: &[&str]) {
        let text: String = lines.iter().map(|line| format!("{} {line}\n", self.ago(60))).collect();
        self.file(&format!("logs/shop/{pod}/{file}"), &text);
    }

    pub fn file(&self, path: &str, text: &str) {
        write(&self.directory.join(path), text);
    }

    /// Kinds with no objects get an empty file, which says that there are none.
    pub fn save(&self) -> &Path {
        let kinds = "nodes events services endpoints endpointslices configmaps serviceaccounts persistentvolumeclaims statefulsets \
            daemonsets jobs cronjobs horizontalpodautoscalers ingresses networkpolicies resourcequotas limitranges controllerrevisions \
            poddisruptionbudgets";
        for plural in kinds.split(' ') {
            self.file(
                &format!("objects/{}.json", Kind::from_typed(plural).plural()),
                r#"{"kind": "List", "items": []}"#,
            );
        }
        self.file("objects/all.json", &json!({"kind": "List", "items": self.objects}).to_string());
        self.file("snapshot.json", &json!({"format": 1, "taken_at": self.now}).to_string());
        &self.directory
    }

    pub fn ago(&self, seconds: i64) -> Timestamp {
        self.now - SignedDuration::from_secs(seconds)
    }
}

pub fn write(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}
