//! Buttons and text boxes: what Slack asks of them, and what it sends when one is used.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{FakeSlack, TEAM, Thread};

pub fn is_valid(block: &Value) -> bool {
    let fits = |text: &Value, most| text.as_str().is_some_and(|text| (1..=most).contains(&text.chars().count()));
    let is_plain = |text: &Value, most| text["type"] == "plain_text" && fits(&text["text"], most);
    let is_button = |button: &Value| {
        let dialog = [("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)];
        button["type"] == "button"
            && is_plain(&button["text"], 75)
            && fits(&button["value"], 2_000)
            && button
                .get("confirm")
                .is_none_or(|confirm| dialog.iter().all(|(part, most)| is_plain(&confirm[part], *most)))
    };
    let ids: HashSet<_> = elements(block).filter_map(|each| each["action_id"].as_str()).collect();
    let is_whole =
        fits(&block["block_id"], 255) && (1..=25).contains(&ids.len()) && ids.len() == elements(block).count();
    match block["type"].as_str() {
        Some("actions") => is_whole && elements(block).all(is_button),
        Some("input") => is_whole && is_plain(&block["label"], 2_000) && block["element"]["type"] == "plain_text_input",
        _ => false,
    }
}

fn elements(block: &Value) -> impl Iterator<Item = &Value> {
    block["elements"].as_array().into_iter().flatten().chain(block.get("element"))
}

impl FakeSlack {
    pub fn buttons(&self, ts: &str) -> Vec<String> {
        elements(&self.workspace().controls[ts])
            .filter_map(|each| Some(each["text"]["text"].as_str()?.into()))
            .collect()
    }

    /// The payload for pressing a button that the message really has. Delivering is up to the test.
    pub fn click(&self, thread: &Thread, ts: &str, label: &str, user: &str) -> Value {
        let block = self.workspace().controls[ts].clone();
        let button = elements(&block).find(|each| each["text"]["text"] == label).expect("no such button");
        payload(thread, ts, user, &block, button.clone())
    }

    pub fn type_in(&self, thread: &Thread, ts: &str, text: &str, user: &str) -> Value {
        let block = self.workspace().controls[ts].clone();
        assert_eq!(block["dispatch_action"], true, "Slack would send nothing");
        let action = json!({ "type": "plain_text_input", "action_id": block["element"]["action_id"], "value": text });
        payload(thread, ts, user, &block, action)
    }
}

fn payload(thread: &Thread, ts: &str, user: &str, block: &Value, mut action: Value) -> Value {
    let now = jiff::Timestamp::now();
    action["block_id"] = block["block_id"].clone();
    action["action_ts"] = format!("{}.{:06}", now.as_second(), now.subsec_microsecond()).into();
    json!({
        "type": "block_actions", "user": { "id": user, "team_id": TEAM }, "team": null,
        "channel": { "id": thread.channel }, "message": { "ts": ts, "thread_ts": thread.ts },
        "container": { "type": "message", "message_ts": ts, "thread_ts": thread.ts }, "actions": [action],
    })
}
