//! Many workloads, or many faults at once.

use serde_json::{Value, json};

use super::scene::{Scene, ago, crash_looping, unschedulable};

fn silent_since(seconds: i64) -> Value {
    json!({"status": {"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": ago(seconds)}]}})
}

#[tokio::test]
async fn a_fault_in_the_log_of_the_last_of_many_green_workloads_is_found() {
    let scene = (100..300).fold(Scene::new(), |scene, n| scene.workload(&format!("app{n}"), json!({}), json!({})));
    let scene = scene.failing("app299", "cannot write /data/queue: no space left on device");
    scene.shows("Deployment/app299", &["no space left"]).await;
}

#[tokio::test]
async fn a_shared_dependency_is_read_however_many_callers_crash() {
    let mut scene = Scene::new().workload("store", json!({}), json!({})).service("store", json!({}));
    for n in 0..250 {
        let (name, env) = (format!("app{n}"), json!([{"name": "STORE_ADDR", "value": "store.shop:80"}]));
        let elsewhere = json!({"metadata": {"namespace": name}});
        scene = scene
            .workload(&name, json!({"containers": [{"env": env}]}), crash_looping(1, "Error"))
            .patch("Deployment", &name, elsewhere.clone())
            .patch("ReplicaSet", &format!("{name}-r2"), elsewhere.clone())
            .patch("Pod", &format!("{name}-r2-p"), elsewhere)
            .file(
                &format!("logs/{name}/{name}-r2-p/main.log"),
                "ERROR dial tcp store.shop:80: connection refused\n".into(),
            );
    }
    let answer = scene.failing("store", "cannot write /data/wal: no space left on device").ask("what is broken?").await;
    assert_eq!(answer.causes[0].object.name, "store", "{}", answer.message);
    assert!(answer.message.contains("`app0/app0`"), "{}", answer.message);
}

#[tokio::test]
async fn a_fault_that_many_share_is_counted_and_each_is_in_the_postmortem() {
    let waiting = || unschedulable("0/1 nodes are available: 1 Insufficient cpu.");
    let scene = (100..140).fold(Scene::new(), |scene, n| scene.workload(&format!("app{n}"), json!({}), waiting()));
    let answer = scene.shows("Deployment/app100", &["40 deployments have a fault of this kind"]).await;
    let postmortem = answer.postmortem.unwrap();
    assert!((100..140).all(|n| postmortem.contains(&format!("`app{n}`"))), "{postmortem}");
}

#[tokio::test]
async fn a_lost_node_is_not_blamed_for_replicas_that_crash_on_sound_ones() {
    let with_a_lost_replica = |status: Value| {
        let metadata = json!({"labels": {"app": "web"}, "ownerReferences": [{"kind": "ReplicaSet", "name": "web-r2"}]});
        let unready = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "False"}]});
        Scene::new().node("n2", silent_since(200)).workload("web", json!({}), status).with(
            "Pod",
            "web-r2-q",
            json!({"metadata": metadata, "spec": {"nodeName": "n2"}, "status": unready}),
        )
    };
    with_a_lost_replica(json!({})).shows("Node/n2", &["stopped posting status"]).await;
    with_a_lost_replica(crash_looping(1, "Error"))
        .file("logs/shop/web-r2-p/main.log", "FATAL missing setting REGION\n".into())
        .shows("Deployment/web", &["missing setting REGION"])
        .await;
}
