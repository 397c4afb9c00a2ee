//! The interfaces for other programs: `POST /api/ask` and `inquest mcp`.

use std::process::Stdio;

use http::StatusCode;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use crate::support::bot::{Bot, Stage};
use crate::support::model::{FakeModel, Reply};
use crate::support::project_file;
use crate::support::wait::within;

const TOKEN: &str = "a-token-for-the-tests";

async fn ask(bot: &Bot<'_>, body: Value) -> (StatusCode, Value) {
    let response = bot.post_to("/api/ask").bearer_auth(TOKEN).json(&body).send().await.unwrap();
    (response.status(), response.json().await.unwrap_or_default())
}

#[tokio::test]
async fn the_api_answers_behind_its_token_and_keeps_a_thread() {
    let stage = Stage::new().await;
    let bot = stage.start().await;
    assert_eq!(ask(&bot, json!({ "question": "toto?" })).await.0, StatusCode::NOT_FOUND);
    bot.stop().await;

    let stage = stage.with([("INQUEST_WEBHOOK_TOKEN", TOKEN)]);
    let bot = stage.start().await;
    let stranger = bot.post_to("/api/ask").bearer_auth("another").json(&json!({ "question": "toto?" }));
    assert_eq!(stranger.send().await.unwrap().status(), StatusCode::UNAUTHORIZED);
    let (_, first) = ask(&bot, json!({ "question": "what is wrong?", "namespace": "toto", "since": "2h" })).await;
    assert_eq!(first["causes"][0]["object"]["kind"], "ConfigMap", "{first}");
    let (_, next) = ask(&bot, json!({ "question": "is it fixed?", "thread": first["thread"] })).await;
    assert!(next["message"].as_str().unwrap().contains("Not fixed"), "{next}");

    for (body, status, cause) in [
        (json!({}), 400, "missing field `question`"),
        (json!({ "question": " " }), 400, "question: give"),
        (json!({ "question": "why", "since": "soon" }), 400, "since: give"),
        (json!({ "question": "why", "namespace": "../etc" }), 400, "namespace: a name"),
        (json!({ "question": "why", "namespaces": [] }), 400, "unknown field"),
        (json!({ "question": "x".repeat(70_000) }), 413, "over 65536 bytes"),
    ] {
        let (actual, reply) = ask(&bot, body).await;
        assert!(actual == status && reply["error"].as_str().unwrap().contains(cause), "{actual} {reply}");
    }
    bot.stop().await;
}

#[tokio::test]
async fn a_thread_takes_one_question_at_a_time() {
    let model = FakeModel::start().await;
    let (slow, gate) = Reply::text("Line 7 is not valid nginx.").held();
    model.script([slow, Reply::text("Remove it.")]);
    let stage = Stage::new().await.with(model.env()).with([("INQUEST_WEBHOOK_TOKEN", TOKEN)]);
    let bot = stage.start().await;
    let question = || ask(&bot, json!({ "question": "what is wrong in toto?", "thread": "ticket-7" }));
    let interrupt = async {
        gate.arrived().await;
        assert_eq!(question().await.0, StatusCode::CONFLICT);
        gate.release();
    };
    assert_eq!(tokio::join!(question(), interrupt).0.1["usage"]["model_requests"], 1);
    assert_eq!(question().await.0, StatusCode::OK);
    bot.stop().await;
}

#[tokio::test]
async fn mcp_writes_only_the_protocol_and_keeps_to_the_budget() {
    let model = FakeModel::start().await;
    let stage = Stage::new().await.with(model.env()).with([("INQUEST_LOG", "debug")]);
    let stage = stage.with_config("investigation: {budget: {daily_tokens: 1}}");
    let mut command = stage.beside(&["mcp", "--snapshot"]);
    command
        .arg(project_file("src/cli/demo/recording"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut server = command.spawn().unwrap();
    let (mut input, mut output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()).lines());
    let mut send = async |method: &str, id: Option<u32>, params: Value| {
        let mut message = json!({ "jsonrpc": "2.0", "method": method, "params": params });
        id.inspect(|id| message["id"] = json!(id));
        input.write_all(format!("{message}\n").as_bytes()).await.unwrap();
        let Some(id) = id else { return Value::Null };
        let reply: Value = within("a reply", output.next_line()).await.unwrap().unwrap().parse().unwrap();
        assert_eq!(reply["id"], id);
        reply["result"].clone()
    };

    let client = json!({ "name": "test", "version": "1" });
    let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
    assert_eq!(send("initialize", Some(1), hello).await["serverInfo"]["name"], "inquest");
    send("notifications/initialized", None, json!({})).await;
    let tool = send("tools/list", Some(2), json!({})).await["tools"][0].take();
    assert_eq!(
        (&tool["inputSchema"]["required"], &tool["annotations"]["readOnlyHint"]),
        (&json!(["question"]), &json!(true))
    );
    let call = |arguments| json!({ "name": tool["name"], "arguments": arguments });
    let answer = send("tools/call", Some(3), call(json!({ "question": "what is wrong in toto?" }))).await;
    let text = answer["content"][0]["text"].as_str().unwrap();
    assert!(text.contains("unknown directive") && text.contains("one request reserves"), "{text}");
    assert!(answer["structuredContent"]["verdict"] == "incident" && model.requests().is_empty());
    assert_eq!(send("tools/call", Some(4), call(json!({ "question": 7 }))).await["isError"], true);

    drop(input);
    assert_eq!(within("the end of the output", output.next_line()).await.unwrap(), None);
    assert!(within("the server to exit", server.wait()).await.unwrap().success());
}
