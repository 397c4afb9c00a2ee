//! The real binary on a real cluster, with the rights that the chart grants in one namespace.
//!
//! `INQUEST_TEST_KUBECONFIG` names the cluster, and `INQUEST_TEST_IMAGE` an image with a shell. They need kubectl.

use std::io::Write;
use std::process::{Command, Stdio};

use inquest::evidence::Kind;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{inquest, project_yaml};

const WAIT: &str = "--timeout=300s";

/// Made for one test, and deleted after it whether it passes or not.
struct Namespace {
    name: String,
    home: TempDir,
}

fn kubectl() -> Command {
    let kubeconfig = std::env::var("INQUEST_TEST_KUBECONFIG").expect("INQUEST_TEST_KUBECONFIG must name a kubeconfig");
    let mut command = Command::new("kubectl");
    command.args(["--kubeconfig", &kubeconfig]);
    command
}

fn run(command: &mut Command, input: &str) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("kubectl must be on the PATH");
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

impl Namespace {
    fn create() -> Self {
        let manifest = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": "inquest-test-"}});
        let name = run(kubectl().args(["create", "-f-", "-ojsonpath={.metadata.name}"]), &manifest.to_string());
        let namespace = Self { name, home: tempfile::tempdir().unwrap() };
        let rules = &project_yaml("deploy/helm/inquest/files/rules.yaml")["namespaced"];
        namespace.apply("rbac.authorization.k8s.io/v1", "Role", "bot", json!({ "rules": rules }));
        namespace.kubectl("create serviceaccount bot");
        namespace.kubectl(&format!("create rolebinding bot --role=bot --serviceaccount={}:bot", namespace.name));

        let mut config: Value =
            serde_json::from_str(&namespace.kubectl("config view --minify --flatten -ojson")).unwrap();
        config["users"][0]["user"] = json!({ "token": namespace.kubectl("create token bot") });
        config["contexts"][0]["context"]["namespace"] = json!(namespace.name);
        std::fs::write(namespace.home.path().join("kubeconfig"), config.to_string()).unwrap();
        namespace
    }

    fn kubectl(&self, arguments: &str) -> String {
        run(kubectl().args(["-n", &self.name]).args(arguments.split(' ')), "")
    }

    fn apply(&self, api_version: &str, kind: &str, name: &str, mut object: Value) {
        (object["apiVersion"], object["kind"], object["metadata"]) =
            (json!(api_version), json!(kind), json!({"name": name}));
        run(kubectl().args(["-n", &self.name, "apply", "-f-"]), &object.to_string());
    }

    /// Returns once the Deployment has a pod.
    fn deploy(&self, script: &str, env_from: Value) {
        let image = std::env::var("INQUEST_TEST_IMAGE").unwrap_or("busybox:1.37".into());
        let container = json!({"name": "orders", "image": image, "command": ["sh", "-c", script], "envFrom": env_from});
        let (labels, pod) =
            (json!({"app": "orders"}), json!({"terminationGracePeriodSeconds": 0, "containers": [container]}));
        let spec =
            json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
        self.apply("apps/v1", "Deployment", "orders", json!({ "spec": spec }));
        self.kubectl(&format!("wait deployment/orders --for=jsonpath={{.status.replicas}}=1 {WAIT}"));
    }

    fn until_container(&self, condition: &str) {
        self.kubectl(&format!("wait pod --all --for=jsonpath={{.status.containerStatuses[0].{condition} {WAIT}"));
    }

    async fn ask(&self, question: &str) -> Value {
        let mut command = inquest(self.home.path());
        let output = command.env("KUBECONFIG", "kubeconfig").args(["ask", "--json", question]).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

impl Drop for Namespace {
    fn drop(&mut self) {
        let deleted = kubectl().args(["delete", "namespace", &self.name, "--wait=false"]).output();
        assert!(deleted.is_ok_and(|run| run.status.success()) || std::thread::panicking(), "{} is left", self.name);
    }
}

#[tokio::test]
#[ignore = "needs a cluster: set INQUEST_TEST_KUBECONFIG"]
async fn a_crash_is_quoted_and_only_cluster_wide_reads_are_forbidden() {
    let namespace = Namespace::create();
    namespace.deploy("echo 'FATAL: cannot parse /etc/orders.toml: unexpected token at line 3'; exit 1", json!([]));
    namespace.until_container("state.waiting.reason}=CrashLoopBackOff");

    let answer = namespace.ask("what is broken?").await;
    assert_eq!(
        (&answer["verdict"], &answer["causes"][0]["object"]["name"]),
        (&json!("incident"), &json!("orders")),
        "{answer:#}"
    );
    assert!(answer["message"].as_str().unwrap().contains("unexpected token at line 3"), "{answer:#}");
    for row in answer["coverage"].as_array().unwrap().iter().filter(|row| row["outcome"] == "failed") {
        let kind = Kind::from_typed(row["read"].as_str().unwrap());
        let is_granted = row["read"] == "logs" || kind.resource().is_some_and(|resource| resource.namespaced);
        assert!(!is_granted, "{row}");
    }
}

#[tokio::test]
#[ignore = "needs a cluster: set INQUEST_TEST_KUBECONFIG"]
async fn a_missing_config_map_is_the_cause_until_it_is_created() {
    let namespace = Namespace::create();
    namespace.deploy("echo ready; sleep 3600", json!([{"configMapRef": {"name": "orders-settings"}}]));
    namespace.until_container("state.waiting.reason}=CreateContainerConfigError");
    let answer = namespace.ask("why is orders down?").await;
    let cause = &answer["causes"][0]["object"];
    assert_eq!((&cause["kind"], &cause["name"]), (&json!("ConfigMap"), &json!("orders-settings")), "{answer:#}");

    namespace.kubectl("create configmap orders-settings");
    namespace.kubectl(&format!("wait deployment/orders --for=condition=Available {WAIT}"));
    let answer = namespace.ask("is orders down?").await;
    assert!(answer["verdict"] == "healthy" || answer["verdict"] == "recovered", "{answer:#}");
}

#[tokio::test]
#[ignore = "needs a cluster: set INQUEST_TEST_KUBECONFIG"]
async fn a_namespace_that_may_not_be_read_is_never_called_healthy() {
    let answer = Namespace::create().ask("what is wrong in namespace kube-system?").await;
    assert_eq!(answer["verdict"], "inconclusive", "{answer:#}");
    assert!(answer["message"].as_str().unwrap().contains("forbidden"), "{answer:#}");
}
