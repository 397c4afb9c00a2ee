//! Logs, metrics, traces and completions, from the real binary.

use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use serde_json::Value;

use crate::support::bot::Stage;
use crate::support::model::{FakeModel, Reply};
use crate::support::redis::RedisServer;
use crate::support::wait::eventually;
use crate::support::{inquest, project_file, serve};

const QUESTION: &str = "what is wrong in toto?";

#[tokio::test]
async fn metrics_follow_a_question_through_either_store_and_outlast_an_outage() {
    let mut redis = RedisServer::start().await;
    for url in [String::new(), redis.url()] {
        let model = FakeModel::start().await;
        let (reply, gate) = Reply::text("Line 7 is not valid nginx.").held();
        model.script([reply]);
        let stage = Stage::new().await.with(model.env()).with([("REDIS_URL", &url)]);
        let bot = stage.start().await;
        let shows = async |line: &str| {
            eventually(line, async || Some(bot.metrics().await).filter(|metrics| metrics.contains(line))).await
        };
        let thread = bot.ask(QUESTION).await;
        gate.arrived().await;
        shows("inquest_queue_depth 1\n").await;
        gate.release();
        let metrics = shows("inquest_queue_depth 0\n").await;
        for line in [
            "inquest_investigations_total{outcome=\"incident\"} 1\n",
            "inquest_jobs_total{outcome=\"done\"} 1\n",
            "inquest_reads_total{source=\"snapshot\",outcome=\"found\"}",
            &format!("inquest_model_tokens_total{{direction=\"input\"}} {}\n", model.requests()[0].tokens()),
        ] {
            assert!(metrics.contains(line), "{line} is not in {metrics}");
        }
        if !url.is_empty() {
            redis.kill().await;
            shows("inquest_store_up 0\n").await;
        }
        bot.stop().await;
        assert!(!stage.slack.take_all(&thread).is_empty());
    }
}

#[tokio::test]
async fn json_logs_are_one_object_a_line_even_for_a_failed_start() {
    let stage = Stage::new().await.with([("INQUEST_LOG_FORMAT", "json"), ("PORT", "eighty"), ("INQUEST_SKILLS", ".")]);
    let log = String::from_utf8(stage.command().output().await.unwrap().stderr).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for (severity, message) in [("WARNING", "skill skipped"), ("ERROR", "PORT is not valid")] {
        let line = lines.iter().find(|line| line["severity"] == severity).expect(&log);
        assert!(line["message"].as_str().unwrap().contains(message), "{log}");
        line["time"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    }
}

#[tokio::test]
async fn traces_reach_the_collector_and_hold_neither_question_nor_evidence() {
    let received = Arc::new(Mutex::new(Vec::new()));
    let sink = received.clone();
    let collect = async move |headers: http::HeaderMap, body: Bytes| {
        if headers["content-type"] == "application/x-protobuf" && headers["x-key"] == "open" {
            sink.lock().unwrap().extend(body);
        }
    };
    let collector = serve(Router::new().route("/v1/traces", post(collect))).await;
    let stage = Stage::new().await.with([
        ("OTEL_EXPORTER_OTLP_ENDPOINT", &*format!("http://{collector}")),
        ("OTEL_EXPORTER_OTLP_HEADERS", "x-key=open"),
        ("OTEL_BSP_SCHEDULE_DELAY", "50"),
    ]);
    let bot = stage.start().await;
    let thread = bot.ask(QUESTION).await;
    let sent = || String::from_utf8_lossy(&received.lock().unwrap()).into_owned();
    let spans = eventually("the job's span", async || Some(sent()).filter(|spans| spans.contains(&thread.ts))).await;
    assert!(["inquest", "investigation", "snapshot", "pods"].iter().all(|word| spans.contains(word)), "{spans}");
    assert!(!spans.contains("what is wrong") && !spans.contains("directive"), "{spans}");
    bot.stop().await;
    assert_eq!(stage.slack.take_all(&thread).len(), 2);
}

#[tokio::test]
async fn the_completion_script_completes_a_command() {
    let script = inquest(&project_file(".")).args(["completions", "bash"]).output().await.unwrap().stdout;
    let try_it = "COMP_WORDS=(inquest ser) COMP_CWORD=1; _inquest inquest ser inquest; echo ${COMPREPLY[@]}";
    let script = String::from_utf8(script).unwrap() + try_it;
    assert_eq!(std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout, b"serve\n");
}
