//! MCP servers of the revisions that need a handshake. Each has the tools `echo`, `fail` and `wipe`.

use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

/// For `sh`. Its `echo` tells two variables, and its `fail` ends the server.
pub const STDIO_SERVER: &str = r#"
while read -r line; do
  id=${line#*\"id\":}; id=${id%%[,\}]*}
  say() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
  case $line in
    *'"notifications/'*) ;;
    *'"initialize"'*) say '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}' ;;
    *'"tools/list"'*) say '"result":{"tools":[{"name":"echo","inputSchema":{"type":"object"}},{"name":"fail","inputSchema":{"type":"object"}}]}' ;;
    *'"fail"'*) exit 1 ;;
    *'"tools/call"'*) say "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"given ($GIVEN), inherited ($CARGO_PKG_NAME)\"}]}" ;;
    *) say '"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
done
"#;

pub fn over_http() -> Router {
    let answer = async |headers: HeaderMap, Json(request): Json<Value>| {
        let tool =
            |name: &str| json!({"name": name, "description": "Does as it says.", "inputSchema": {"type": "object"}});
        let said =
            |text: &Value, is_error: bool| json!({"content": [{"type": "text", "text": text}], "isError": is_error});
        let result = match (request["method"].as_str().unwrap(), request["params"]["name"].as_str()) {
            ("initialize", _) => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "fake", "version": "1"}})
            }
            _ if !headers.contains_key("mcp-session-id") => {
                let error = json!({"jsonrpc": "2.0", "id": request["id"], "error": {"code": -32600, "message": "Missing session ID"}});
                return (StatusCode::BAD_REQUEST, Json(error)).into_response();
            }
            ("tools/list", _) if request["params"]["cursor"].is_null() => {
                json!({"tools": [tool("wipe")], "nextCursor": "2"})
            }
            ("tools/list", _) => json!({"tools": [tool("echo"), tool("fail")]}),
            ("tools/call", Some("echo")) => said(&request["params"]["arguments"]["text"], false),
            ("tools/call", Some("fail")) => said(&"no such queue".into(), true),
            ("tools/call", _) => said(&"wiped".into(), false),
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        ([("mcp-session-id", "1")], Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})))
            .into_response()
    };
    Router::new().route("/", post(answer))
}
