//! Finds the words in blocks and attachments.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::typed::as_typed;

/// The members that hold words or further layout, in reading order.
const MEMBERS: [&str; 12] = [
    "pretext",
    "author_name",
    "title",
    "text",
    "value",
    "fields",
    "blocks",
    "elements",
    "rows",
    "message_blocks",
    "message",
    "footer",
];

/// Blocks or attachments. Slack keeps adding kinds, and apps fill them loosely.
#[derive(Default, Deserialize)]
pub struct Layout(Value);

/// `text`, then whatever else the message shows.
pub fn with_layout(text: String, blocks: &Layout, attachments: &Layout, bot: &str) -> String {
    // What people type comes twice: as `text`, and as a rich text block.
    let is_repeat = |block: &&Value| !text.is_empty() && block["type"] == "rich_text";
    let mut lines = Vec::new();
    for block in items(&blocks.0).filter(|block| !is_repeat(block)) {
        collect(block, bot, &mut lines);
    }
    for attachment in items(&attachments.0) {
        let before = lines.len();
        collect(attachment, bot, &mut lines);
        if lines.len() == before {
            collect(&attachment["fallback"], bot, &mut lines);
        }
    }
    let mut seen = HashSet::new();
    let lines = [&text].into_iter().chain(&lines).filter(|line| !line.is_empty() && seen.insert(*line));
    lines.map(String::as_str).collect::<Vec<_>>().join("\n")
}

fn collect(node: &Value, bot: &str, lines: &mut Vec<String>) {
    match (node, node["type"].as_str()) {
        (Value::String(text), _) if !text.is_empty() => lines.push(as_typed(text, bot)),
        (Value::Number(number), _) => lines.push(number.to_string()),
        (Value::Array(nodes), _) => nodes.iter().for_each(|node| collect(node, bot, lines)),
        (_, Some("actions" | "button")) => {}
        (_, Some("rich_text_section" | "rich_text_preformatted" | "rich_text_quote")) => {
            let runs = items(&node["elements"]).filter_map(|run| run["text"].as_str().or(run["url"].as_str()));
            lines.push(runs.collect::<String>().trim().into());
        }
        (Value::Object(members), _) => {
            let mut found = Vec::new();
            MEMBERS.iter().filter_map(|name| members.get(*name)).for_each(|member| collect(member, bot, &mut found));
            if members.contains_key("value") { lines.push(found.join(": ")) } else { lines.append(&mut found) }
        }
        _ => {}
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::slack::message::Message;

    fn words(message: serde_json::Value) -> String {
        serde_json::from_value::<Message>(message).unwrap().words("UBOT")
    }

    #[test]
    fn an_alert_with_no_text_is_read_from_its_layout() {
        let alert = json!({ "ts": "1.0", "text": "", "blocks": [
            { "type": "header", "text": { "type": "plain_text", "text": "Firing" } },
            { "type": "actions", "elements": [{ "type": "button", "text": { "text": "Silence" }, "value": "1" }] },
        ], "attachments": [
            { "fallback": "only a title", "pretext": "Page", "title": "Firing", "text": "a &gt; b",
              "fields": [{ "title": "namespace", "value": "shop" }, { "title": "count", "value": 3 }],
              "blocks": [{ "type": "section", "fields": [{ "type": "mrkdwn", "text": "*pod*: cart-1" }] }] },
            { "fallback": "all there is", "text": "", "fields": null },
        ] });
        assert_eq!(words(alert), "Firing\nPage\na > b\nnamespace: shop\ncount: 3\n*pod*: cart-1\nall there is");
    }

    #[test]
    fn rich_text_is_read_only_when_it_repeats_nothing() {
        let runs = json!([{ "type": "text", "text": "see " }, { "type": "link", "url": "https://a.io" }]);
        let blocks = json!([{ "type": "rich_text", "elements": [{ "type": "rich_text_section", "elements": runs }] }]);
        assert_eq!(words(json!({ "ts": "1.0", "blocks": blocks })), "see https://a.io");
        assert_eq!(
            words(json!({ "ts": "1.0", "text": "*see* <https://a.io>", "blocks": blocks })),
            "*see* https://a.io"
        );
    }
}
