//! One small scene for each kind of fault that the recordings lack, and for evidence that misleads.

use inquest::diagnosis::{Confidence, Verdict};
use serde_json::{Value, json};

use super::scene::{Scene, ago, crash_looping, unschedulable, waiting};

fn container(fields: Value) -> Value {
    json!({"containers": [fields]})
}

fn calling(name: &str, address: &str) -> Value {
    container(json!({"env": [{"name": name, "value": address}]}))
}

fn web(spec: Value, status: Value) -> Scene {
    Scene::new().workload("web", spec, status)
}

fn step(before: f64, after: f64) -> impl Fn(i64) -> f64 {
    move |age| if age > 300 { before } else { after }
}

fn of(service: &str) -> Value {
    json!({"namespace": "shop", "service": service})
}

fn limits(resource: &str, amount: &str) -> Value {
    container(json!({"resources": {"limits": {resource: amount}}}))
}

#[tokio::test]
async fn an_oom_kill_gives_the_limit_and_the_change_to_it() {
    let scene =
        web(limits("memory", "32Mi"), crash_looping(137, "OOMKilled")).rolled_out("web", limits("memory", "256Mi"));
    let answer = scene
        .shows(
            "Deployment/web",
            &["OOM-killed", "memory limit `256Mi` → `32Mi`", "rollout undo deployment/web --to-revision=1"],
        )
        .await;
    assert_eq!(answer.causes[0].confidence, Confidence::High);
}

#[tokio::test]
async fn a_workload_that_git_owns_gets_no_kubectl_fix() {
    let tracked = json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "shop"}}});
    let scene =
        web(limits("memory", "32Mi"), crash_looping(137, "OOMKilled")).rolled_out("web", limits("memory", "256Mi"));
    let answer = scene.patch("Deployment", "web", tracked).shows("Deployment/web", &["revert", "Argo CD"]).await;
    assert!(!answer.message.contains("`kubectl"), "{}", answer.message);
}

#[tokio::test]
async fn of_three_containers_the_one_that_died_is_quoted() {
    let running = |name: &str| json!({"name": name, "ready": true, "state": {"running": {"startedAt": ago(900)}}});
    let mut dead = crash_looping(1, "Error")["containerStatuses"][0].clone();
    dead["name"] = "third".into();
    web(
        json!({"containers": [{}, {"name": "second"}, {"name": "third"}]}),
        json!({"containerStatuses": [{}, running("second"), dead]}),
    )
    .file("logs/shop/web-r2-p/main.log", "INFO all is well\n".into())
    .file(
        "logs/shop/web-r2-p/third.previous.log",
        "starting\nERROR schema 41 is newer than this build\nexiting\n".into(),
    )
    .shows("Deployment/web", &["Container `third`", "exit code 1", "schema 41 is newer"])
    .await;
}

#[tokio::test]
async fn a_pod_that_never_restarts_has_still_failed() {
    let status = json!({"phase": "Failed", "containerStatuses": [{"name": "main", "state": {"terminated": {"exitCode": 1, "finishedAt": ago(30)}}}]});
    let pod = json!({"metadata": {"creationTimestamp": ago(60)}, "spec": {"restartPolicy": "Never", "containers": [{"name": "main"}]}, "status": status});
    Scene::new().with("Pod", "once", pod).shows("Pod/once", &["fails with exit code 1"]).await;
}

#[tokio::test]
async fn says_why_a_container_cannot_start() {
    for (reason, message, object, phrase) in [
        ("ErrImagePull", "failed to resolve reference: not found", "Deployment/web", "does not exist in the registry"),
        ("ErrImagePull", "lookup repo.example: no such host", "Deployment/web", "does not resolve"),
        ("ErrImagePull", "401 Unauthorized", "Deployment/web", "no image pull secret"),
        ("ErrImagePull", "dial tcp: i/o timeout", "External/repo.example", "cannot be reached"),
        ("CreateContainerConfigError", "secret \"keys\" not found", "Secret/keys", "does not exist"),
        (
            "CreateContainerConfigError",
            "couldn't find key url in ConfigMap shop/conf",
            "ConfigMap/conf",
            "has no key `url`",
        ),
        (
            "CreateContainerConfigError",
            "container has runAsNonRoot and image will run as root",
            "Deployment/web",
            "runAsUser",
        ),
        (
            "RunContainerError",
            "exec: \"serve\": executable file not found in $PATH",
            "Deployment/web",
            "`serve` is not in the image",
        ),
    ] {
        web(json!({}), waiting(reason, message)).shows(object, &[phrase]).await;
    }
    web(json!({}), waiting("ContainerCreating", ""))
        .event(
            "Pod",
            "web-r2-p",
            "FailedMount",
            "MountVolume.SetUp failed for volume \"conf\" : configmap \"conf\" not found",
        )
        .shows("ConfigMap/conf", &["does not exist"])
        .await;
}

#[tokio::test]
async fn says_which_constraint_no_node_meets() {
    let refused = |spec, why| web(spec, unschedulable(why));
    let selector = "1 node(s) didn't match Pod's node affinity/selector.";
    refused(json!({"nodeSelector": {"disk": "nvme"}}), selector)
        .shows("Deployment/web", &["node selector `disk=nvme`"])
        .await;
    refused(container(json!({"resources": {"requests": {"memory": "20Gi"}}})), "1 Insufficient memory.")
        .shows("Deployment/web", &["20Gi", "the largest has 8Gi"])
        .await;
    refused(json!({}), "1 node(s) had untolerated taint {gpu: yes}.")
        .patch("Node", "n1", json!({"spec": {"taints": [{"key": "gpu", "value": "yes", "effect": "NoSchedule"}]}}))
        .shows("Deployment/web", &["`gpu=yes:NoSchedule`"])
        .await;
    refused(json!({}), "1 node(s) were unschedulable.")
        .patch("Node", "n1", json!({"spec": {"unschedulable": true}}))
        .shows("Node/n1", &["kubectl uncordon n1"])
        .await;
}

#[tokio::test]
async fn an_unbound_claim_is_the_cause_and_not_the_pod_that_waits_for_it() {
    let claim = json!({"spec": {"resources": {"requests": {"storage": "5Gi"}}}, "status": {"phase": "Pending"}});
    web(
        json!({"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]}),
        unschedulable("pod has unbound immediate PersistentVolumeClaims."),
    )
    .with("PersistentVolumeClaim", "data", claim.clone())
    .with(
        "PersistentVolume",
        "disk",
        json!({"metadata": {"namespace": null}, "spec": {"capacity": {"storage": "1Gi"}}}),
    )
    .shows("PersistentVolumeClaim/data", &["its capacity is 1Gi and the claim requests 5Gi"])
    .await;
    web(json!({}), json!({})).with("PersistentVolumeClaim", "unused", claim).shows("Healthy", &[]).await;
}

#[tokio::test]
async fn a_refusal_counts_only_while_pods_are_missing() {
    let refusal =
        "pods \"web-r2-x\" is forbidden: exceeded quota: team, requested: pods=1, used: pods=1, limited: pods=1";
    let scene = || web(json!({}), json!({})).event("ReplicaSet", "web-r2", "FailedCreate", refusal);
    scene().shows("Healthy", &[]).await;
    let more = json!({"spec": {"replicas": 3}});
    scene()
        .patch("Deployment", "web", more.clone())
        .patch("ReplicaSet", "web-r2", more)
        .shows("ResourceQuota/team", &["1 of 1 `pods`"])
        .await;
}

#[tokio::test]
async fn a_dead_node_explains_its_pods() {
    let lost =
        json!({"status": {"conditions": [{"status": "Unknown", "message": "Kubelet stopped posting node status."}]}});
    web(json!({}), json!({"conditions": [{"type": "Ready", "status": "False"}]}))
        .patch("Node", "n1", lost)
        .shows("Node/n1", &["kubelet"])
        .await;
}

#[tokio::test]
async fn a_control_plane_is_judged_by_its_work_and_not_by_its_pods() {
    web(json!({}), json!({})).shows("Healthy", &["1/1 pods ready"]).await;
    web(json!({}), json!({"phase": "Pending", "containerStatuses": []}))
        .shows("ControlPlane/kube-scheduler", &["no attempt"])
        .await;
}

#[tokio::test]
async fn tells_a_wrong_probe_from_a_sick_program() {
    let probed = |port: u16, error: &str| {
        web(
            container(json!({"ports": [{"containerPort": 80}], "readinessProbe": {"httpGet": {"port": port}}})),
            json!({"containerStatuses": [{"ready": false}]}),
        )
        .event("Pod", "web-r2-p", "Unhealthy", &format!("Readiness probe failed: {error}"))
    };
    probed(81, "connection refused").shows("Deployment/web", &["wrong port, 81"]).await;
    probed(80, "malformed HTTP response").shows("Deployment/web", &["wrong protocol"]).await;
    let sick =
        probed(80, "HTTP probe failed with statuscode: 503").shows("Deployment/web", &["answered with an error"]).await;
    assert_ne!(sick.causes[0].confidence, Confidence::High);
}

#[tokio::test]
async fn follows_a_refused_call_to_the_setting_that_is_wrong() {
    let scene = |address: &str, service: Value| {
        web(calling("API_URL", address), json!({}))
            .workload("api", container(json!({"ports": [{"containerPort": 80}]})), json!({}))
            .service("api", service)
            .failing("web", &format!("Get \"{address}\": connection refused"))
    };
    scene("http://api:80", json!({"selector": {"app": "apo"}}))
        .shows("Service/api", &["`app=apo` matches no pod", "affects `web`"])
        .await;
    scene("http://api:80", json!({"ports": [{"targetPort": 90}]})).shows("Service/api", &["targetPort 90"]).await;
    scene("http://api:80", json!({"ports": [{"protocol": "UDP"}]})).shows("Service/api", &["protocol UDP"]).await;
    scene("http://api:81", json!({})).shows("Deployment/web", &["`API_URL`", "only port 80"]).await;
}

#[tokio::test]
async fn an_outside_host_is_blamed_and_not_a_deploy_that_only_came_before() {
    web(calling("RATES_URL", "https://rates.example.net"), json!({}))
        .rolled_out("web", container(json!({"image": "repo.example/app:0"})))
        .failing("web", "GET https://rates.example.net/today timed out")
        .shows("External/rates.example.net", &["escalate"])
        .await;
}

#[tokio::test]
async fn one_fatal_line_outweighs_chronic_errors() {
    let noise = |age: i64| if age % 30 == 0 { "ERROR thumbnail skipped".into() } else { format!("INFO served {age}") };
    let path = "logs/shop/web-r2-p/main.log";
    web(json!({}), json!({})).log(path, noise).shows("Healthy", &["as far back as was read"]).await;
    web(json!({}), json!({}))
        .log(path, |age| if age == 400 { "FATAL writer stopped: No space left on device".into() } else { noise(age) })
        .shows("Deployment/web", &["disk space"])
        .await;
}

#[tokio::test]
async fn latency_is_followed_to_the_deepest_service_and_an_alerts_advice_is_not_repeated() {
    let alert = json!([{"labels": {"alertname": "Slow", "namespace": "shop", "service": "web"}, "annotations": {"advice": "add replicas of web"}, "startsAt": ago(200)}]);
    let scene = || {
        web(calling("API_URL", "http://api"), json!({}))
            .workload("api", limits("cpu", "100m"), json!({}))
            .service("api", json!({}))
            .metric("latency", &[(of("web"), &step(0.03, 0.9)), (of("api"), &step(0.01, 0.8))])
            .file("alerts.json", alert.to_string())
    };
    let answer = scene().shows("Deployment/api", &["slow in itself", "from 10 ms to 800 ms"]).await;
    assert!(!answer.message.contains("add replicas of web"));
    scene()
        .metric("cpu_throttling", &[(of("api"), &step(0.0, 0.4))])
        .shows("Deployment/api", &["throttled 40%", "100m"])
        .await;
}

#[tokio::test]
async fn an_alert_that_nothing_bears_out_is_inconclusive() {
    let alert = json!([{"labels": {"alertname": "Slow", "namespace": "shop", "service": "web"}, "startsAt": ago(200)}]);
    let answer = web(json!({}), json!({})).file("alerts.json", alert.to_string()).ask("what is wrong in shop?").await;
    assert_eq!(answer.verdict, Verdict::Inconclusive);
}

#[tokio::test]
async fn memory_is_at_risk_when_it_climbs_and_not_when_it_is_high_and_flat() {
    let using =
        |bytes: &dyn Fn(i64) -> f64| web(limits("memory", "1000M"), json!({})).metric("memory", &[(of("web"), bytes)]);
    using(&|_| 9.5e8).shows("Healthy", &["not growing"]).await;
    let answer = using(&|age| 9e8 - age as f64 * 1e5).shows("Deployment/web", &["OOM-killed in about 17 min"]).await;
    assert_eq!(answer.verdict, Verdict::AtRisk);
}

#[tokio::test]
async fn what_was_not_read_is_never_called_healthy() {
    Scene::new().shows("Inconclusive", &["pods could not be read"]).await;
    let typo = web(json!({}), json!({})).ask("what is wrong in namespace shoop?").await;
    assert_eq!(typo.verdict, Verdict::Inconclusive);
    assert!(typo.message.contains("Did you mean `shop`?"), "{}", typo.message);
}

#[tokio::test]
async fn everyday_noise_is_not_an_incident() {
    let path = "logs/shop/web-r2-p/main.log";
    let at = |ages: &'static [i64], line: &'static str| {
        move |age: i64| if ages.contains(&age) { line.into() } else { "INFO request done".to_owned() }
    };
    web(json!({}), json!({}))
        .log(path, at(&[0, 150, 300], "ERROR order has no items"))
        .shows("Healthy", &["too few"])
        .await;
    web(json!({}), json!({})).log(path, at(&[900], "FATAL password authentication failed")).shows("Healthy", &[]).await;
    web(container(json!({"ports": [{"containerPort": 80}], "livenessProbe": {"httpGet": {"port": 81}}})), json!({}))
        .event("Pod", "web-r2-p", "Unhealthy", "Liveness probe failed: context deadline exceeded")
        .shows("Healthy", &[])
        .await;
    // Declaring ports is optional, and this Service has worked for days.
    web(container(json!({"ports": [{"containerPort": 9090}]})), json!({}))
        .service("web", json!({}))
        .shows("Healthy", &[])
        .await;
}

#[tokio::test]
async fn a_word_that_only_holds_a_harmless_one_hides_nothing() {
    web(json!({}), json!({}))
        .failing("web", "hotel search failed: NullPointerException at java.util.Optional.get")
        .shows("Deployment/web", &[])
        .await;
}

#[tokio::test]
async fn one_bad_secret_is_one_cause() {
    let user = || container(json!({"envFrom": [{"secretRef": {"name": "db"}}]}));
    let refused = "Access denied for user 'app'@'10.1.0.5'";
    let scene =
        web(user(), json!({})).workload("api", user(), json!({})).failing("web", refused).failing("api", refused);
    assert_eq!(scene.shows("Secret/db", &["2 workloads"]).await.causes.len(), 1);
}

#[tokio::test]
async fn a_container_that_dies_every_hour_is_at_risk_between_times() {
    let exit = json!({"exitCode": 137, "reason": "OOMKilled", "startedAt": ago(8_000), "finishedAt": ago(4_000)});
    let status =
        json!({"restartCount": 50, "state": {"running": {"startedAt": ago(3_990)}}, "lastState": {"terminated": exit}});
    let answer = web(limits("memory", "1Gi"), json!({"containerStatuses": [status]}))
        .shows("Deployment/web", &["restarted 50 times"])
        .await;
    assert_eq!(answer.verdict, Verdict::AtRisk);
}

#[tokio::test]
async fn a_failed_init_container_is_named_and_quoted() {
    let mut failed = crash_looping(3, "Error")["containerStatuses"][0].clone();
    failed["name"] = "schema".into();
    let mut status = waiting("PodInitializing", "");
    status["initContainerStatuses"] = json!([failed]);
    web(json!({"initContainers": [{"name": "schema"}]}), status)
        .file("logs/shop/web-r2-p/schema.log", "ERROR relation exists already\n".into())
        .shows("Deployment/web", &["Init container `schema`", "exit code 3", "relation exists already"])
        .await;
}

#[tokio::test]
async fn a_failed_run_is_over_once_the_next_one_succeeds() {
    let run = |age: i64, outcome: &str| {
        let metadata =
            json!({"creationTimestamp": ago(age), "ownerReferences": [{"kind": "CronJob", "name": "export"}]});
        json!({"metadata": metadata, "status": {"conditions": [{"type": outcome, "status": "True"}]}})
    };
    let failed =
        || web(json!({}), json!({})).with("CronJob", "export", json!({})).with("Job", "export-1", run(600, "Failed"));
    failed().shows("CronJob/export", &["failed"]).await;
    failed().with("Job", "export-2", run(300, "Complete")).shows("Recovered", &["a later run succeeded"]).await;
}

#[tokio::test]
async fn the_cluster_is_not_healthy_while_an_alert_that_names_nothing_in_it_fires() {
    let alert = json!([{"labels": {"alertname": "SiteDown", "severity": "critical"}, "startsAt": ago(200)}]);
    let answer = web(json!({}), json!({})).file("alerts.json", alert.to_string()).ask("is anything wrong?").await;
    assert_eq!(answer.verdict, Verdict::Inconclusive);
    assert!(answer.message.contains("`SiteDown`"), "{}", answer.message);
}

#[tokio::test]
async fn a_scheduled_run_that_is_just_starting_is_no_fault() {
    let young = |kind: &str, owner: &str| json!({"creationTimestamp": ago(2), "ownerReferences": [{"kind": kind, "name": owner}]});
    web(json!({}), json!({}))
        .with("CronJob", "export", json!({}))
        .with("Job", "export-1", json!({"metadata": young("CronJob", "export")}))
        .with("Pod", "export-1-p", json!({"metadata": young("Job", "export-1"), "status": {"phase": "Pending"}}))
        .shows("Healthy", &[])
        .await;
}

#[tokio::test]
async fn text_after_a_json_object_is_not_lost() {
    web(json!({}), crash_looping(1, "Error"))
        .file("logs/shop/web-r2-p/main.log", "{\"request\":\"r1\"} FATAL missing setting REGION\n".into())
        .shows("Deployment/web", &["missing setting REGION"])
        .await;
}

#[tokio::test]
async fn an_empty_log_is_not_called_clean() {
    let scene = web(json!({}), json!({})).file("logs/shop/web-r2-p/main.log", String::new());
    scene.shows("Healthy", &["nothing was logged in the last 60 min"]).await;
}
