//! Whole investigations from Google Cloud, through the real binary, with a service account whose tokens come from loopback.

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use inquest::diagnosis::Verdict;
use inquest::report::Answer;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::cluster::{FakeCluster, object};
use crate::support::gcp::{CLUSTER, FakeGcp, LOCATION, event, line, replayed, write};
use crate::support::google::{FakeGoogle, PROJECT, TOKEN};
use crate::support::model::{FakeModel, Reply};
use crate::support::{inquest, serve, wait, write_files};

const PERSON: &str = "oncall@example.com";
const POD: &str = "web-5d8f7c9b6d-x2k4p";

struct Project {
    fake: FakeGcp,
    google: FakeGoogle,
    home: TempDir,
    url: String,
    env: Vec<(&'static str, String)>,
}

impl Project {
    async fn with(entries: Vec<Value>) -> Self {
        let fake = FakeGcp::default().with(entries);
        let guard = from_fn(async |request: Request, next: Next| {
            match request.headers().get("authorization").is_some_and(|value| *value == format!("Bearer {TOKEN}")) {
                true => next.run(request).await,
                false => StatusCode::UNAUTHORIZED.into_response(),
            }
        });
        let url = format!("http://{}", serve(fake.router().layer(guard)).await);
        let project =
            Self { fake, google: FakeGoogle::start().await, home: tempfile::tempdir().unwrap(), url, env: Vec::new() };
        project.configure(json!({"gcp": project.section(CLUSTER)}));
        project
    }

    fn section(&self, cluster: &str) -> Value {
        json!({"cluster": cluster, "logging_url": self.url, "monitoring_url": self.url})
    }

    fn configure(&self, sources: Value) {
        write_files(self.home.path(), &[("config.yaml", json!({"sources": sources}).to_string())]);
    }

    async fn ask(&self, question: &str) -> Answer {
        let mut command = inquest(self.home.path());
        command.envs(self.env.clone()).envs([self.google.env()]).args([
            "--config",
            "config.yaml",
            "ask",
            "--json",
            question,
        ]);
        let output = wait::within("the answer", command.output()).await.unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
    }
}

/// A real cluster's events, logs and audit entries. The entries have no bodies, so no template is known.
fn nginx() -> Vec<Value> {
    replayed(&include_str!("../data/gcp-nginx.jsonl").replace("kubernetes-super-admin", PERSON))
}

#[track_caller]
fn assert_says(answer: &Answer, phrases: &[&str]) {
    for phrase in phrases {
        assert!(answer.message.contains(phrase), "no {phrase:?} in:\n{}", answer.message);
    }
}

/// A rollout of `web` ten minutes ago, in which its container went from `before` to `after`, and the new pod's events.
fn rollout(before: Value, after: Value, events: &[(i64, &str, &str)]) -> Vec<Value> {
    let body = |mut container: Value| {
        container["name"] = "app".into();
        let metadata = json!({"annotations": {"deployment.kubernetes.io/revision": "1"}});
        json!({"response": {"metadata": metadata, "spec": {"template": {"spec": {"containers": [container]}}}}})
    };
    let pod = format!("Pod/{POD}");
    let placed = event(599, &pod, "Scheduled", &format!("Successfully assigned shop/{POD} to node-1"));
    let events = events.iter().map(|(ago, reason, message)| event(*ago, &pod, reason, message));
    [write(200_000, "create", PERSON, body(before)), write(600, "patch", PERSON, body(after)), placed]
        .into_iter()
        .chain(events)
        .collect()
}

#[tokio::test]
async fn the_nginx_incident_is_diagnosed_from_logging_alone_with_who_made_the_change() {
    let project = Project::with(nginx()).await;
    let answer = project.ask("what is wrong in toto?").await;
    assert_eq!(
        (answer.verdict, &*answer.causes[0].object.name),
        (Verdict::Incident, "dummy-app-conf"),
        "{}",
        answer.message
    );
    assert_says(&answer, &["crash-loops", "unknown directive", &format!("edited by `{PERSON}`"), "inferred from logs"]);
    assert!(!answer.message.contains("exit code"), "{}", answer.message);
    assert!(answer.evidence.iter().any(|each| each.text.contains(PERSON)));
    let filters = project.fake.contents().filters.clone();
    assert!(
        filters.len() <= 6 && filters.iter().all(|filter| filter.contains("cluster_name=\"prod\"")),
        "{filters:#?}"
    );
}

#[tokio::test]
async fn the_model_is_told_who_made_the_change_and_may_say_so() {
    let (mut project, model) = (Project::with(nginx()).await, FakeModel::start().await);
    let conclusion = format!("ConfigMap `dummy-app-conf` was edited by `{PERSON}`, and nginx rejects it [E1].");
    model.script([Reply::call("get_recent_deploys", json!({"namespace": "toto"})), Reply::text(&conclusion)]);
    project.env = model.env();
    assert_says(&project.ask("what is wrong in toto?").await, &[&conclusion]);
    let requests = model.requests();
    assert!(
        requests[0].raw.contains(PERSON) && requests[1].results()[0].contains(PERSON),
        "{:?}",
        requests[1].results()
    );
}

#[tokio::test]
async fn a_healthy_project_with_a_high_cpu_policy_is_healthy_and_a_missing_namespace_is_not() {
    let mut elsewhere = nginx();
    for entry in &mut elsewhere {
        *entry = serde_json::from_str(&entry.to_string().replace("toto", "shop").replace("\"prod\"", "\"staging\""))
            .unwrap();
    }
    let project =
        Project::with((1..30).map(|ago| line(ago * 10, POD, "GET /cart 200")).chain(elsewhere).collect()).await;
    project.fake.contents().alerts = vec![json!({"state": "CLOSED", "policy": {"displayName": "High CPU"}})];
    for question in ["is shop ok?", "is anything wrong?"] {
        let answer = project.ask(question).await;
        assert_eq!(answer.verdict, Verdict::Healthy, "{}", answer.message);
        assert_says(&answer, &["No alert is firing"]);
        assert!(!answer.message.contains("High CPU"));
    }
    for question in ["what is wrong in shpo?", "is namespace shops ok?"] {
        let answer = project.ask(question).await;
        assert_eq!(answer.verdict, Verdict::Inconclusive);
        assert_says(&answer, &["no trace of a namespace", "Did you mean `shop`"]);
    }
}

#[tokio::test]
async fn an_oom_kill_is_tied_to_the_container_that_exited_and_the_limit_that_was_lowered() {
    let limit = |memory| json!({"image": "web:1", "resources": {"limits": {"memory": memory}}});
    let events = [
        (590, "Started", "Started"),
        (100, "Started", "Started"),
        (59, "BackOff", "Back-off restarting failed container"),
    ];
    let mut entries = rollout(limit("128Mi"), limit("24Mi"), &events);
    entries.push(event(60, "Node/node-1", "OOMKilling", "Memory cgroup out of memory: Killed process 812 (python)"));
    let answer = Project::with(entries).await.ask("why is web down?").await;
    assert_says(
        &answer,
        &["OOM-killed", "memory limit `128Mi` → `24Mi`", "rollout undo deployment/web --to-revision=1"],
    );
}

#[tokio::test]
async fn faults_that_only_events_show_are_named() {
    let probed = json!({"image": "web:1", "readinessProbe": {"httpGet": {"port": 80, "path": "/helth"}}});
    let unready = |ago| (ago, "Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 404");
    let cases = [
        (
            json!({"image": "web:2"}),
            vec![(30, "Failed", "Failed to pull image \"web:2\": not found")],
            "tag does not exist",
        ),
        (
            json!({"image": "web:2"}),
            vec![(30, "Failed", "Error: secret \"db\" not found")],
            "Secret `db` does not exist",
        ),
        (
            probed,
            vec![(590, "Started", "Started"), unready(30), unready(20), unready(10)],
            "`/helth`, which answers 404",
        ),
    ];
    for (container, events, expected) in cases {
        let project = Project::with(rollout(json!({"image": "web:1"}), container, &events)).await;
        assert_says(&project.ask("what is wrong in shop?").await, &[expected]);
    }
    let quota = "Error creating: pods \"x\" is forbidden: exceeded quota: team, requested: pods=1, used: pods=2, limited: pods=2";
    for (entry, expected) in [
        (event(30, "ReplicaSet/web-5d8f7c9b6d", "FailedCreate", quota), "ResourceQuota `team` would be exceeded"),
        (
            event(30, &format!("Pod/{POD}"), "FailedScheduling", "0/3 nodes are available: 3 Insufficient cpu."),
            "enough free `cpu`",
        ),
    ] {
        assert_says(&Project::with(vec![entry]).await.ask("what is wrong in shop?").await, &[expected]);
    }
}

#[tokio::test]
async fn a_failing_pod_that_has_been_replaced_is_no_incident() {
    let events = [(500, "BackOff", "Back-off restarting failed container")];
    let mut entries = rollout(json!({"image": "web:1"}), json!({"image": "web:2"}), &events);
    entries.push(event(400, "ReplicaSet/web-5d8f7c9b6d", "SuccessfulDelete", &format!("Deleted pod: {POD}")));
    entries.push(line(5, "web-7c9b6d5d8f-b5n2q", "GET /cart 200"));
    let answer = Project::with(entries).await.ask("what is wrong in shop?").await;
    assert_eq!(answer.verdict, Verdict::Healthy, "{}", answer.message);
}

#[tokio::test]
async fn beside_the_api_a_change_is_told_once_and_gains_its_author() {
    let edit = write(60, "patch", PERSON, json!({})).to_string().replace("deployments", "configmaps");
    let edit: Value = serde_json::from_str(&edit).unwrap();
    let mut config = object("ConfigMap", "shop", "web");
    config["metadata"]["managedFields"] =
        json!([{"manager": "kubectl-edit", "time": edit["timestamp"], "fieldsV1": {"f:data": {}}}]);
    let mut project = Project::with(vec![edit]).await;
    FakeCluster::default().with([object("Namespace", "", "shop"), config]).start(project.home.path()).await;
    project.env.push(("KUBECONFIG", "kubeconfig".into()));
    let answer = project.ask("what changed in shop?").await;
    assert_says(&answer, &[&format!("ConfigMap `web` edited by `{PERSON}`")]);
    assert_eq!(answer.message.matches("edited").count(), 1, "{}", answer.message);
    assert!(answer.coverage.iter().all(|row| row.source != "gcp" || row.read != "pods"));
}

#[tokio::test]
async fn a_question_picks_one_of_several_clusters_and_commands_use_its_context() {
    let project = Project::with(nginx()).await;
    let mut live = project.section(CLUSTER);
    (live["project"], live["location"]) = (PROJECT.into(), LOCATION.into());
    project.configure(json!({"default_cluster": "test", "clusters": {"live": {"gcp": live}, "test": {"gcp": project.section("staging")}}}));
    assert_says(&project.ask("what is wrong in namespace toto?").await, &["no trace of a namespace"]);
    let answer = project.ask("what is wrong in namespace toto on live?").await;
    assert_eq!(answer.causes[0].object.cluster.name(), Some("live"));
    assert_says(&answer, &["--context gke_shop-prod-1234_europe-west1_prod"]);
}

#[tokio::test]
async fn without_a_kubeconfig_the_api_is_sought_where_gke_says_it_is() {
    // Bound and not listening, so that no other test can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let endpoint = socket.local_addr().unwrap().to_string();
    let described = axum::Json(json!({"endpoint": endpoint, "masterAuth": {"clusterCaCertificate": ""}}));
    let path = format!("/v1/projects/{PROJECT}/locations/{LOCATION}/clusters/{CLUSTER}");
    let gke = serve(axum::Router::new().route(&path, axum::routing::get(async move || described))).await;
    let project = Project::with(Vec::new()).await;
    let mut gcp = project.section(CLUSTER);
    (gcp["kubernetes_api"], gcp["location"]) = (true.into(), LOCATION.into());
    gcp["container_url"] = format!("http://{gke}").into();
    project.configure(json!({"gcp": gcp}));
    assert_says(&project.ask("is namespace shop ok?").await, &[&format!("cannot reach the cluster at {endpoint}")]);
}
