//! MCP servers and commands.

use axum::Router;
use inquest::evidence::{Data, FailureKind, Name, Outcome, Permitted, Read};
use inquest::sources::{ReadContext, Sources};
use serde_json::{Value, json};

use super::contract::{Vendor, contract};
use super::{beside_an_empty_cluster, context, failure, read, url_of};
use crate::support::cluster::TOKEN;
use crate::support::{mcp, wait, write_files};

struct OverHttp;

impl Vendor for OverHttp {
    const NAME: &str = "mcp.queues";
    const MANY: usize = 2;

    fn holding(_: usize) -> Router {
        mcp::over_http()
    }

    fn holding_back() -> Router {
        mcp::over_http()
    }

    fn read(_: Name) -> Read {
        Read::OwnTools
    }

    async fn connect(url: &str, more: &str) -> Sources {
        let section = format!("mcp: {{ queues: {{ url: '{url}', token: {TOKEN}, tools: [echo, fail] }} }}, {more}");
        beside_an_empty_cluster(&section).await.unwrap()
    }
}

// A tool call is never repeated, so the suite's rules on retries do not apply.
contract!(OverHttp: every_page_is_read, a_closed_port_is_unreachable, no_error_holds_the_credential, the_check_makes_a_real_read);

fn call(name: &str, arguments: Value) -> Read {
    Read::OwnToolCall { name: name.into(), arguments: arguments.to_string() }
}

/// The output, or why there is none.
async fn said(sources: &Sources, name: &str, arguments: Value) -> String {
    let reading = read(sources, &call(name, arguments)).await;
    match &reading.data {
        Some(Data::Outputs(outputs)) => outputs.iter().map(|output| &*output.text).collect(),
        _ => format!("failed: {}", failure(&reading).detail),
    }
}

async fn check(sources: &Sources, source: &str) -> Result<String, String> {
    let check = sources.check(&context(sources)).await.into_iter().find(|check| check.source == source).unwrap();
    check.result.map(|seen| seen.to_string()).map_err(|failure| failure.detail.to_string())
}

async fn command(settings: Value, more: &str) -> Sources {
    beside_an_empty_cluster(&format!("commands: {{ it: {settings} }}, {more}")).await.unwrap()
}

#[tokio::test]
async fn only_listed_tools_are_offered_and_their_results_are_redacted() {
    let url = url_of(mcp::over_http()).await;
    let sources = OverHttp::connect(&url, "").await;
    assert!(!sources.offers(&sources.default_cluster(), &call("mcp_queues_wipe", json!({}))));
    let echoed =
        said(&sources, "mcp_queues_echo", json!({"text": format!("12 waiting, password=wombat, {TOKEN}")})).await;
    assert!(echoed.starts_with("12 waiting") && !echoed.contains("wombat") && !echoed.contains(TOKEN), "{echoed}");
    assert_eq!(said(&sources, "mcp_queues_fail", json!({})).await, "failed: no such queue");

    let mistyped = beside_an_empty_cluster(&format!("mcp: {{ q: {{ url: '{url}', tools: [ecko] }} }}")).await.unwrap();
    assert_eq!(check(&mistyped, "mcp.q").await.unwrap_err(), "the server has no tool ecko; it has wipe, echo and fail");
    let unlisted = beside_an_empty_cluster(&format!("mcp: {{ q: {{ url: '{url}' }} }}")).await.err().unwrap();
    assert!(format!("{unlisted:#}").contains("list the tools that may be called"));
}

#[tokio::test]
async fn a_stdio_server_gets_only_its_own_environment_and_is_started_again() {
    let home = tempfile::tempdir().unwrap();
    write_files(home.path(), &[("server", mcp::STDIO_SERVER)]);
    let server = json!({"run": ["sh", home.path().join("server")], "env": {"GIVEN": "yes"}, "tools": ["echo", "fail"]});
    let sources = beside_an_empty_cluster(&format!("mcp: {{ local: {server} }}")).await.unwrap();
    assert_eq!(check(&sources, "mcp.local").await.unwrap(), "offers its 2 allowed tools");
    assert!(said(&sources, "mcp_local_fail", json!({})).await.starts_with("failed: "));
    assert_eq!(said(&sources, "mcp_local_echo", json!({})).await, "given (yes), inherited ()");
}

#[tokio::test]
async fn a_value_is_one_argument_and_never_an_option() {
    let parameters = json!({"what": {"type": "text"}, "count": {"type": "integer", "default": 5}});
    let run = ["printf", "<%s>", "{{what}}", "--count={{count}}"];
    let sources = command(json!({"description": "Prints.", "run": run, "parameters": parameters}), "").await;
    for (arguments, expected) in [
        (json!({"what": "a b; $(id) `id` *"}), "<a b; $(id) `id` *><--count=5>"),
        (json!({"what": "a", "count": "7"}), "<a><--count=7>"),
        (json!({"what": "--help"}), "failed: what is not valid"),
        (json!({"what": "a", "count": "many"}), "failed: count is not valid"),
        (json!({"what": "a", "more": 1}), "failed: there is no argument more"),
        (json!({}), "failed: what is required"),
    ] {
        let said = said(&sources, "run_it", arguments).await;
        assert!(said.starts_with(expected), "{said}");
    }
}

#[tokio::test]
async fn a_command_has_a_clean_environment_and_bounded_output() {
    let run =
        async |run: Value| command(json!({"description": "Runs.", "run": run, "env": {"PLACE": "wombat"}}), "").await;
    assert_eq!(said(&run(json!(["env"])).await, "run_it", json!({})).await, "PATH=/usr/bin:/bin\nPLACE=[hidden]");
    let endless = read(&run(json!(["yes"])).await, &call("run_it", json!({}))).await;
    assert!(matches!(endless.coverage.outcome, Outcome::Partial(_)), "{:?}", endless.coverage);
    assert!(check(&run(json!(["ls", "/absent"])).await, "commands.it").await.unwrap_err().contains("No such file"));
    assert!(check(&run(json!(["absent"])).await, "commands.it").await.unwrap_err().contains("not a program"));
}

#[tokio::test]
async fn a_command_that_hangs_is_ended_with_what_it_started() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("pid");
    let script = format!("sleep 600 & echo $! > {}; wait", file.display());
    let sources = command(json!({"description": "Hangs.", "run": ["sh", "-c", script]}), "timeout_seconds: 1").await;
    assert_eq!(failure(&read(&sources, &call("run_it", json!({}))).await).kind, FailureKind::TimedOut);
    let pid = std::fs::read_to_string(file).unwrap();
    let has_ended = || std::fs::read(format!("/proc/{}/cmdline", pid.trim())).unwrap_or_default().is_empty();
    wait::eventually("the command's child to end", async || has_ended().then_some(())).await;
}

#[tokio::test]
async fn they_are_off_for_a_confined_asker() {
    let sources = command(json!({"description": "Prints.", "run": ["echo", "seen"]}), "").await;
    let permitted = Permitted::Only([(sources.default_cluster(), None)].into());
    for read in [Read::OwnTools, call("run_it", json!({}))] {
        let readings = sources.read(&read, &ReadContext { permitted: permitted.clone(), ..context(&sources) }).await;
        assert_eq!(failure(&readings[0]).kind, FailureKind::Forbidden);
    }
}
