//! Many alerts with one cause.

use jiff::SignedDuration;

use super::*;
use crate::support::cluster::{FakeCluster, Log, object};

const CALLERS: usize = 30;

/// A Deployment with one pod, which is either ready or cannot pull its image.
fn workload(name: &str, is_up: bool) -> [Value; 3] {
    let (since, labels) = (Timestamp::now() - SignedDuration::from_mins(30), json!({ "app": name }));
    let spec = json!({ "containers": [{ "name": "main", "image": format!("{name}:1") }] });
    let mut deployment = object("Deployment", "shop", name);
    let template = json!({ "metadata": { "labels": labels }, "spec": spec });
    deployment["spec"] = json!({ "replicas": 1, "selector": { "matchLabels": labels }, "template": template });
    deployment["status"] = json!({ "replicas": 1, "updatedReplicas": 1, "readyReplicas": u8::from(is_up) });
    let owned = |kind, own_name: String, owner_kind: &str, owner: &str| {
        let mut owned = object(kind, "shop", &own_name);
        owned["metadata"]["ownerReferences"] = json!([{ "kind": owner_kind, "name": owner, "controller": true }]);
        owned["metadata"]["creationTimestamp"] = json!(since);
        owned["metadata"]["labels"] = labels.clone();
        owned
    };
    let mut replica_set = owned("ReplicaSet", format!("{name}-5d8f7"), "Deployment", name);
    replica_set["spec"] = deployment["spec"].clone();
    let mut pod = owned("Pod", format!("{name}-5d8f7-x2x9q"), "ReplicaSet", &format!("{name}-5d8f7"));
    let state = match is_up {
        true => json!({ "running": { "startedAt": since } }),
        false => json!({ "waiting": { "reason": "ImagePullBackOff", "message": "Back-off pulling image: not found" } }),
    };
    pod["spec"] = spec;
    pod["status"] = json!({
        "phase": if is_up { "Running" } else { "Pending" },
        "conditions": [{ "type": "Ready", "status": if is_up { "True" } else { "False" }, "lastTransitionTime": since }],
        "containerStatuses": [{ "name": "main", "ready": is_up, "restartCount": 0, "state": state }],
    });
    [deployment, replica_set, pod]
}

/// A Service, and callers that it refused for twenty seconds. If it is up, they have since been served for as long.
fn cluster(callers: usize, is_up: bool) -> FakeCluster {
    let mut service = object("Service", "shop", "ledger");
    service["spec"] = json!({ "selector": { "app": "ledger" }, "ports": [{ "port": 5432 }], "clusterIP": "10.0.0.9" });
    let others = [object("Namespace", "", "shop"), service];
    let cluster = FakeCluster::default().with(others).with(workload("ledger", is_up)).with(workload("bystander", true));
    (0..callers).fold(cluster, |cluster, index| {
        let served = if is_up { 20 } else { 0 };
        let line = |ago| {
            let text = if ago < served { "INFO served" } else { "ERROR dial tcp ledger:5432: connection refused" };
            (Timestamp::now() - SignedDuration::from_secs(ago), text.into())
        };
        let log = Log::Lines((0..served + 20).rev().map(line).collect());
        cluster.with(workload(&format!("api{index}"), true)).with_log(
            &format!("api{index}-5d8f7-x2x9q"),
            "main",
            false,
            log,
        )
    })
}

#[tokio::test]
async fn thirty_alerts_from_one_dead_dependency_make_one_thread_that_names_it() {
    let (cluster, directory) = (cluster(CALLERS, false), tempfile::tempdir().unwrap());
    let stage = stage("").await.on_cluster(&cluster.start(directory.path()).await);
    let (bot, slack) = (stage.start().await, &stage.slack);
    let about = |name: &str, workload: &str| alert(name, json!({ "namespace": "shop", "deployment": workload }));
    let storm: Vec<_> =
        (0..CALLERS).map(|index| about(&format!("KubeErrors{index}"), &format!("api{index}"))).collect();
    for alert in &storm {
        fire(&bot, &[alert]).await;
    }
    let (thread, card) = slack.new_thread(CHANNEL).await;
    assert_has(&card, "ledger");
    let said = slack.until_each_is_said(&thread, &["30 alerts in this thread", "**Next", "## Timeline"]).await;
    assert_has(said.iter().find(|text| text.contains("**Next")).unwrap().lines().next().unwrap(), "ledger");
    let sweeps = cluster.requests().iter().filter(|request| request.contains("/shop/pods?")).count();
    assert!(sweeps < CALLERS / 3, "{sweeps} sweeps");

    // Being in the same namespace does not make an alert part of it.
    fire(&bot, &[&about("KubeUnrelated", "bystander")]).await;
    let (thread, card) = slack.new_thread(CHANNEL).await;
    assert!(card.contains("KubeUnrelated") && !card.contains("ledger"), "{card}");
    slack.post(&thread).await;
}

#[tokio::test]
async fn errors_that_stopped_just_before_the_alert_resolved_do_not_deny_the_recovery() {
    let (broken, mended) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let stage = stage("").await.on_cluster(&cluster(1, false).start(broken.path()).await);
    let alert = alert("KubeErrors", json!({ "namespace": "shop", "deployment": "api0" }));
    let bot = stage.start().await;
    fire(&bot, &[&alert]).await;
    let (thread, _) = stage.slack.new_thread(CHANNEL).await;
    stage.slack.until_each_is_said(&thread, &["## Timeline"]).await;
    bot.stop().await;

    let stage = stage.on_cluster(&cluster(1, true).start(mended.path()).await);
    let bot = stage.start().await;
    fire(&bot, &[&resolved(&alert)]).await;
    let said = stage.slack.until_each_is_said(&thread, &["looked again", "Resolved:"]).await;
    assert_has(&said.join("\n"), "It looks fixed");
}
