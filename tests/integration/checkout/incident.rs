//! Checkout is slow and its pods are well: it calls `payment`, whose calls to an outside provider time out.

use inquest::report::Answer;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::appdynamics::FakeAppDynamics;
use crate::support::cluster::{FakeCluster, Log, TOKEN, object};
use crate::support::forge::{FakeRepository, minutes_ago};
use crate::support::log_stores::{FakeSplunk, Line};
use crate::support::model::FakeModel;
use crate::support::{confluence, inquest, serve, wait, write_files};

pub const HOST: &str = "api.paywell.example";
pub const STEP: &str = "Switch payments to the backup provider";
pub const COMMAND: &str = "kubectl -n shop set env deployment/payment PROVIDER=backup";
pub const RAISED: &str = " provider:\n-  timeout: 2s\n+  timeout: 30s";

pub struct Incident {
    pub objects: Vec<Value>,
    /// What `payment` has logged for the last 20 minutes.
    pub error: String,
    pub repository: FakeRepository,
    pub pages: Vec<(String, String)>,
    /// More of the config's `sources`.
    pub sources: Value,
    pub home: TempDir,
}

impl Incident {
    pub fn new() -> Self {
        let mut objects = vec![object("Namespace", "", "shop")];
        objects.extend(workload("checkout", json!([{"name": "PAYMENT_URL", "value": "http://payment:8080"}])));
        objects.extend(workload("payment", json!([])));
        let repository = with_commit(180, "config/app.yaml", RAISED).deployed("production", 170);
        let repository = repository.commit(100, "Fix a typo", "README.md", "-teh timeout\n+the timeout");
        let pages = vec![
            page(
                "Postmortem: payment timeouts",
                &format!("<p>{HOST} had timeouts.</p><ul><li>Restart all pods.</li></ul>"),
            ),
            page("Payment database is full", "<p>Writes end in a timeout.</p><ol><li>Delete old rows.</li></ol>"),
            runbook(),
        ];
        let error = format!("ERROR charge failed: POST https://{HOST}/v1/charges: read timed out after 30000 ms");
        Self { objects, error, repository, pages, sources: json!({}), home: tempfile::tempdir().unwrap() }
    }

    pub fn object(&mut self, kind: &str, name: &str) -> &mut Value {
        self.objects.iter_mut().find(|each| each["kind"] == kind && each["metadata"]["name"] == name).unwrap()
    }

    /// A rollout of `payment` so many minutes ago, which changed one field of its container.
    pub fn roll_out(&mut self, minutes: i64, field: &str, [before, after]: [Value; 2]) {
        let set = |object: &mut Value, value: &Value| {
            object["spec"]["template"]["spec"]["containers"][0][field] = value.clone()
        };
        set(self.object("Deployment", "payment"), &after);
        let new = self.object("ReplicaSet", "payment-6b7f9c8d5");
        let mut old = new.clone();
        set(new, &after);
        new["metadata"]["creationTimestamp"] = json!(minutes_ago(minutes));
        set(&mut old, &before);
        (old["metadata"]["name"], old["spec"]["replicas"], old["status"]) = ("payment-old".into(), 0.into(), json!({}));
        old["metadata"]["annotations"]["deployment.kubernetes.io/revision"] = "1".into();
        self.objects.push(old);
    }

    pub async fn ask(&self, model: Option<&FakeModel>) -> Answer {
        let mut cluster = FakeCluster::default().with(self.objects.clone());
        for name in ["checkout", "payment"] {
            cluster = cluster.with_log(&pod(name), "app", false, Log::Lines(Vec::new()));
        }
        let line = |seconds: u32, text: &str| Line::new(seconds.into(), text).of("shop", &pod("payment"), "app");
        let served = (0..350).map(|index| line(index * 10, "INFO charge received"));
        let lines = served.chain((0..400).map(|index| line(index * 3, &self.error))).collect();
        let violations =
            FakeAppDynamics::default().violation("Response time is much higher than normal", "payment", 18, "OPEN");

        let mut sources = self.sources.clone();
        for (name, fake) in [
            ("appdynamics", violations.router()),
            ("splunk", FakeSplunk::holding(lines).router()),
            ("gitlab", self.repository.clone().gitlab()),
            ("confluence", confluence::holding(self.pages.clone())),
        ] {
            sources[name] = json!({"url": format!("http://{}", serve(fake).await), "token": TOKEN});
        }
        write_files(self.home.path(), &[("config.yaml", json!({"sources": sources}).to_string())]);
        let kubeconfig = cluster.start(self.home.path()).await;
        let mut command = inquest(self.home.path());
        command.env("KUBECONFIG", kubeconfig).env("INQUEST_CONFIG", "config.yaml");
        command.envs(model.map(FakeModel::env).unwrap_or_default()).args(["ask", "Why is checkout slow?", "--json"]);
        let output = wait::within("the answer", command.output()).await.unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }
}

pub fn with_commit(minutes: i64, file: &str, lines: &str) -> FakeRepository {
    FakeRepository::default().commit(9_000, "Start", "README.md", "+Hello").commit(
        minutes,
        "Tune the client",
        file,
        lines,
    )
}

pub fn page(title: &str, body: &str) -> (String, String) {
    (title.into(), body.into())
}

pub fn runbook() -> (String, String) {
    let code = format!(
        r#"<ac:structured-macro ac:name="code"><ac:plain-text-body><![CDATA[{COMMAND}]]></ac:plain-text-body></ac:structured-macro>"#
    );
    let body = format!(
        "<p>Payment calls {HOST}.</p><h2>Certificate errors</h2><ol><li>Rotate the client certificate.</li></ol>\
         <h2>Timeouts</h2><ol><li>Check the provider&rsquo;s status page.</li><li>Do not restart the pods.</li>\
         <li><p>{STEP}:</p>{code}</li><li>Page the payments team.</li></ol><h2>Afterwards</h2><p>Switch back.</p>"
    );
    page("Payment provider runbook", &body)
}

fn pod(name: &str) -> String {
    format!("{name}-6b7f9c8d5-x2x9q")
}

fn workload(name: &str, env: Value) -> [Value; 4] {
    let (set, labels, born) = (format!("{name}-6b7f9c8d5"), json!({"app": name}), minutes_ago(9_000));
    let metadata = |own: &str, owners: Value| {
        let annotations = json!({"deployment.kubernetes.io/revision": "2"});
        json!({"name": own, "namespace": "shop", "labels": labels, "annotations": annotations, "creationTimestamp": born, "ownerReferences": owners})
    };
    let owner = |kind: &str, name: &str| json!([{"kind": kind, "name": name, "controller": true}]);
    let pod_spec = json!({"nodeName": "node-1", "containers": [{"name": "app", "image": format!("registry.example/{name}:1"), "env": env}]});
    let spec = json!({"replicas": 1, "selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod_spec}});
    let status = json!({"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1});
    let running = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
        "containerStatuses": [{"name": "app", "ready": true, "restartCount": 0, "state": {"running": {"startedAt": born}}}]});
    let mut deployment =
        json!({"kind": "Deployment", "metadata": metadata(name, json!([])), "spec": spec, "status": status});
    if name == "payment" {
        deployment["metadata"]["annotations"]["gitlab.com/project-slug"] = "shop/web".into();
    }
    [
        deployment,
        json!({"kind": "ReplicaSet", "metadata": metadata(&set, owner("Deployment", name)), "spec": spec, "status": status}),
        json!({"kind": "Pod", "metadata": metadata(&pod(name), owner("ReplicaSet", &set)), "spec": pod_spec, "status": running}),
        json!({"kind": "Service", "metadata": metadata(name, json!([])), "spec": {"selector": labels, "ports": [{"port": 8080}]}}),
    ]
}
