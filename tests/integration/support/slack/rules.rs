//! What Slack asks of a call, and what the bot must never send.

use serde_json::Value;

/// The scope that a method needs, and whether it takes JSON.
pub fn of_method(method: &str, channel: &str) -> Option<(&'static str, bool)> {
    Some(match method {
        "auth.test" | "apps.connections.open" => ("", true),
        "usergroups.users.list" => ("usergroups:read", false),
        "users.info" => ("users:read", false),
        "conversations.replies" if channel.starts_with('D') => ("im:history", false),
        "conversations.replies" | "conversations.history" => ("channels:history", false),
        "reactions.add" => ("reactions:write", true),
        "chat.postMessage" | "chat.update" => ("chat:write", true),
        "files.getUploadURLExternal" => ("files:write", false),
        "files.completeUploadExternal" => ("files:write", true),
        _ => return None,
    })
}

/// What a reader would see, or what is wrong with the message.
pub fn shown(arguments: &Value) -> Result<String, String> {
    let plain = arguments["text"].as_str().filter(|text| !text.is_empty()).ok_or("no notification text")?;
    let markdown = match arguments["blocks"].as_array().map(Vec::as_slice) {
        None | Some([]) => None,
        Some([block]) if block["type"] == "markdown" => block["text"].as_str(),
        Some([block, controls]) if block["type"] == "markdown" && super::controls::is_valid(controls) => {
            block["text"].as_str()
        }
        Some(blocks) => return Err(format!("unexpected blocks {blocks:?}")),
    };
    let shown = markdown.unwrap_or(plain);
    let prose = shown.split('`').step_by(2).collect::<String>();
    // Links to the operator's own Grafana, which in tests is on loopback, and to earlier threads are meant to be live.
    let prose = prose.replace("](http://127.0.0.1:", "").replace("](https://slack.com/archives/", "");
    let faults = [
        (plain.len() > 4_000, "text over 4,000 bytes"),
        (shown.chars().count() > 12_000, "a Markdown block over 12,000 characters"),
        (plain.contains('<') || shown.contains("<!") || shown.contains("<@"), "a live mention"),
        (plain.contains("://") || prose.contains("://"), "a link that Slack would fetch"),
        (shown.contains("DRAFT POSTMORTEM=="), "the marker"),
    ];
    match faults.iter().find(|(is_present, _)| *is_present) {
        Some((_, fault)) => Err(format!("{fault} in {arguments}")),
        None => Ok(shown.into()),
    }
}
