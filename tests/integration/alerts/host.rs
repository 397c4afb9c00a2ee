//! An alert about one machine, traced through its services' logs.

use std::collections::HashMap;

use axum::routing::post as on_post;
use axum::{Form, Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{assert_has, fire, on_host, stage};
use crate::support::bot::CHANNEL;
use crate::support::cluster::{FakeCluster, object};
use crate::support::log_stores::{Line, loki};
use crate::support::serve;

const OVERFLOWS: &str = "rate(node_netstat_TcpExt_ListenOverflows[5m])";
const FLOOD_SECONDS: i64 = 900;

/// Two hosts, one of which has overflowed for a quarter of an hour. It knows only that metric.
async fn query_range(Form(form): Form<HashMap<String, String>>) -> Json<Value> {
    let number = |name: &str| form[name].parse::<i64>().unwrap();
    let began = Timestamp::now().as_second() - FLOOD_SECONDS;
    let has_threshold = form["query"].ends_with("> 1");
    let series =
        ["build-3", "build-4"].into_iter().filter(|_| form["query"].contains("ListenOverflows")).filter_map(|host| {
            let times = (number("start")..=number("end")).step_by(number("step") as usize);
            let samples = times.map(|at| (at, if host == "build-3" && at > began { 40 + at / 60 % 7 } else { 0 }));
            let values: Vec<_> = samples
                .filter(|(_, value)| !has_threshold || *value > 1)
                .map(|(at, value)| json!([at, value.to_string()]))
                .collect();
            (!values.is_empty()).then(|| json!({"metric": {"instance": format!("{host}:9100")}, "values": values}))
        });
    Json(json!({"status": "success", "data": {"resultType": "matrix", "result": series.collect::<Vec<_>>()}}))
}

fn journal() -> Vec<Line> {
    let line =
        |age: i64, unit: &str, text: String| Line::new(age as f64, &text).with("host", "build-3").with("unit", unit);
    let routine = (1..70).map(|minute| {
        line(minute * 60, "sshd", format!("Accepted publickey for deploy from 10.0.0.{minute} port 5{minute:04} ssh2"))
    });
    let chronic = (1..140).map(|step| line(step * 30, "chronyd", "error: could not read the leap second file".into()));
    let flood = (0..FLOOD_SECONDS * 4).map(|index| {
        let (peer, port) = (["10.9.8.7", "10.9.8.21"][index as usize % 2], 30_000 + index);
        let text = match index % 3 {
            0 => format!("Connection closed by authenticating user ci {peer} port {port} [preauth]"),
            _ => format!("drop connection #{} from [{peer}]:{port} on [10.0.0.3]:22 past MaxStartups", index % 90),
        };
        line(index / 4, "sshd", text)
    });
    routine.chain(chronic).chain(flood).collect()
}

#[tokio::test]
async fn a_full_listen_queue_is_traced_to_a_flood_of_logins_and_not_to_the_alerts_advice() {
    let home = tempfile::tempdir().unwrap();
    let kubeconfig = FakeCluster::default().with([object("Namespace", "", "shop")]).start(home.path()).await;
    let prometheus = serve(Router::new().route("/api/v1/query_range", on_post(query_range))).await;
    let loki = serve(loki::holding(journal())).await;
    let stage = stage("").await.with([
        ("KUBECONFIG", kubeconfig.display().to_string()),
        ("PROMETHEUS_URL", format!("http://{prometheus}")),
        ("LOKI_URL", format!("http://{loki}")),
    ]);
    let (bot, slack) = (stage.start().await, &stage.slack);

    let mut alert = on_host("KubeListenQueueOverflow", "build-3");
    alert["startsAt"] = json!(Timestamp::now() - SignedDuration::from_mins(10));
    alert["annotations"] = json!({"ai": "Raise net.core.somaxconn."});
    let link =
        url::Url::parse_with_params("http://prometheus.example/graph", [("g0.expr", format!("{OVERFLOWS} > 1"))]);
    alert["generatorURL"] = link.unwrap().as_str().into();
    fire(&bot, &[&alert]).await;

    let (thread, _) = slack.new_thread(CHANNEL).await;
    // Slow sources make it preliminary at first, so it is read until the chart shows that it is final.
    let (answer, png) = slack.answer_before_file(&thread).await;
    assert_has(&answer, "`sshd` on `build-3` is turning away a flood of logins from `10.9.8.21` and `10.9.8.7`");
    assert_has(&answer, "new this week, and on `build-3:9100` only");
    assert!(!answer.contains("somaxconn"), "{answer}");

    let png = BASE64_STANDARD.decode(png).unwrap();
    assert!(png.starts_with(b"\x89PNG") && png.len() < 100_000);
    std::fs::write(std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("chart.png"), png).unwrap();
    assert_has(&slack.file(&thread).await.1, "MaxStartups");
}
