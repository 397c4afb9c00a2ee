use serde_json::json;

use super::cluster::{CART_POD, DB_LINE};
use super::*;

/// Makes the calls in one step, and checks that each result holds its text.
async fn check(thread: &Thread, calls: &[(&str, String, &str)]) -> Vec<String> {
    let step = calls.iter().fold(Reply::empty(), |reply, (tool, arguments, _)| reply.and_call(tool, arguments));
    let model = scripted([step, good_answer()]).await;
    assert!(thread.ask(&model, QUESTION).await.message.starts_with(GOOD_OPENING));
    let results: Vec<String> = model.requests()[1].results().into_iter().map(Into::into).collect();
    assert_eq!(results.len(), calls.len());
    for ((tool, arguments, expected), result) in calls.iter().zip(&results) {
        assert!(result.contains(expected), "{tool} {arguments} gave:\n{result}");
    }
    results
}

#[tokio::test]
async fn each_tool_gives_numbered_evidence() {
    let thread = Thread::about(|cluster| {
        let alert = json!({"labels": {"alertname": "CartDown", "namespace": "shop"}, "startsAt": cluster.ago(100), "status": {"state": "active"}});
        cluster.file("alerts.json", &json!([alert]).to_string());
        let values =
            [(120, "1000000"), (60, "3500000")].map(|(ago, value)| json!([cluster.ago(ago).as_second(), value]));
        let series = json!([{"metric": {"namespace": "shop", "pod": CART_POD}, "values": values}]);
        cluster.file(
            "metrics/memory.json",
            &json!({"status": "success", "data": {"resultType": "matrix", "result": series}}).to_string(),
        );
    });
    let shop = json!({"namespace": "shop"}).to_string();
    let image = json!({"kind": "deploy", "namespace": "shop", "name": "cart", "field": "spec.template.spec.containers[0].image"});
    let calls = [
        ("get_alerts", String::new(), "CartDown"),
        ("get_pod_logs", json!({"namespace": "shop", "pod": CART_POD}).to_string(), CRASH),
        ("get_k8s_events", shop.clone(), "Back-off restarting"),
        ("get_recent_deploys", shop, "cart"),
        ("list_objects", json!({"kind": "pods", "containing": "stock"}).to_string(), "stock-db-6b7f9c8d5"),
        ("get_object", image.to_string(), "registry.example/cart:1"),
        ("search_logs", json!({"namespace": "shop", "containing": "CHECKPOINT"}).to_string(), DB_LINE),
        ("query_metrics", json!({"signal": "memory", "namespace": "shop"}).to_string(), "peak 3.5M"),
    ];
    for result in check(&thread, &calls).await {
        assert!(result.starts_with("[E") && result.contains("\nReads: snapshot"), "{result}");
    }
}

#[tokio::test]
async fn loose_arguments_are_accepted_and_bad_ones_are_tool_errors() {
    let arguments = json!({"namespace": "shop", "pod": "cart", "minutes": "30", "end": "now", "previous": "true", "container": null});
    let calls = [
        ("get_pod_logs", json!(arguments.to_string()).to_string(), CRASH),
        ("get_k8s_events", r#"{"namespace": "shop"#.into(), "Error: the arguments are not valid JSON"),
        ("delete_pod", "{}".into(), "Error: there is no tool named delete_pod"),
        ("get_k8s_events", json!({"namespace": "shop\") OR (\"x"}).to_string(), "Error: namespace is not valid"),
        ("get_k8s_events", "{}".into(), "Error: namespace is required"),
        ("get_k8s_events", json!({"namespace": "shop", "end": "yesterday"}).to_string(), "has no argument end"),
        (
            "get_object",
            json!({"kind": "secrets", "namespace": "shop", "name": "db"}).to_string(),
            "Secrets are never read",
        ),
        ("list_objects", json!({"kind": "Secret.v1"}).to_string(), "Secrets are never read"),
        ("get_alerts", "{}".into(), "Error: not run: at most 8 calls"),
    ];
    check(&Thread::new(), &calls).await;
}

#[tokio::test]
async fn nothing_found_is_told_apart_from_a_wrong_name_and_a_failed_read() {
    let calls = [
        ("search_logs", json!({"namespace": "shop", "containing": "deadlock"}).to_string(), "] No logs matched."),
        ("get_k8s_events", json!({"namespace": "shpo"}).to_string(), "no namespace named shpo; the nearest: shop"),
        ("get_pod_logs", json!({"namespace": "shop", "pod": "kart"}).to_string(), "named kart; the nearest: cart"),
        ("list_objects", json!({"kind": "storageclasses"}).to_string(), "does not mean there is none"),
    ];
    check(&Thread::new(), &calls).await;
}

#[tokio::test]
async fn a_large_result_is_cut_and_keeps_the_rare_error() {
    let thread = Thread::about(|cluster| {
        (0..200).for_each(|index| cluster.add_workload(&format!("service-{index}"), false));
        let mut lines: Vec<String> = (0..5_000).map(|index| format!("INFO served request {index} in 3 ms")).collect();
        lines[1_234] = "ERROR index corrupted on page 9".into();
        cluster.log(cluster::DB_POD, "app.log", &lines.iter().map(String::as_str).collect::<Vec<_>>());
    });
    let calls = [
        ("list_objects", json!({"kind": "Pod"}).to_string(), "of 202 lines left out"),
        ("get_pod_logs", json!({"namespace": "shop", "pod": "stock-db"}).to_string(), "index corrupted on page 9"),
    ];
    let results = check(&thread, &calls).await;
    assert!(results.iter().all(|result| result.len() < 5_000) && results[1].contains("of 5000 records"));
}
