//! The model's tools, with every source on.

use axum::Router;
use serde_json::json;

use super::incident::{COMMAND, Incident};
use crate::support::model::{FakeModel, Reply};
use crate::support::{mcp, serve};

/// Those that the incident does not set itself.
const OTHER_SOURCES: &[&str] =
    &["prometheus", "alertmanager", "argocd", "github", "elasticsearch", "grafana", "loki", "victorialogs"];

#[tokio::test]
async fn with_every_source_on_the_model_sees_at_most_twelve_built_in_tools_and_the_operators_own() {
    let mut incident = Incident::new();
    let nothing = axum::Json(json!({"status": "success", "data": []}));
    let quiet = serve(Router::new().fallback(async move || nothing.clone())).await;
    incident.sources = json!({
        "reachability": {"hosts": [quiet.to_string()]},
        "mcp": {"queues": {"url": format!("http://{}", serve(mcp::over_http()).await), "tools": ["echo"]}},
        "commands": {"greet": {"description": "Greets.", "run": ["echo", "hello", "{{whom}}"], "parameters": {"whom": {}}}},
    });
    for source in OTHER_SOURCES {
        incident.sources[source] = json!({"url": format!("http://{quiet}")});
    }
    let calls = Reply::call("mcp_queues_echo", json!({"text": "12 waiting"}))
        .and_call("run_greet", json!({"whom": "shop"}))
        .and_call("mcp_queues_wipe", "{}")
        .and_call("check_connection", json!({"host": "127.0.0.1", "port": quiet.port()}))
        .and_call("check_connection", json!({"host": "payment", "namespace": "shop", "port": 22}))
        .and_call("get_recent_deploys", json!({"namespace": "shop", "name": "payment"}))
        .and_call("search_runbooks", json!({"about": "provider"}));
    let model = FakeModel::start().await;
    model.script([calls]).always(Reply::text("Payment times out [E1]."));
    let answer = incident.ask(Some(&model)).await;

    let requests = model.requests();
    let (own, built_in): (Vec<_>, Vec<_>) =
        requests[0].tools.iter().partition(|name| name.starts_with("mcp_") || name.starts_with("run_"));
    assert_eq!(own, ["mcp_queues_echo", "run_greet"]);
    assert!((10..=12).contains(&built_in.len()), "{built_in:?}");
    assert!(requests[0].raw.len() < 16_000, "{} bytes", requests[0].raw.len());
    let expected = [
        "] 12 waiting",
        "] hello shop",
        "no tool named",
        "connected in",
        "ports are [8080]",
        "Tune the client",
        COMMAND,
    ];
    assert_eq!(requests[1].results().len(), expected.len());
    for (result, expected) in requests[1].results().into_iter().zip(expected) {
        assert!(result.contains(expected), "{result}");
    }
    assert!(answer.evidence.iter().any(|each| each.source == "commands.greet" && *each.query == *"echo hello shop"));
}
