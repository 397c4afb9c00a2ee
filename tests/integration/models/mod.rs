//! The model client against every provider's fake.

mod conversation;
mod cost;
mod failures;
mod settings;

use futures::future::join_all;
use inquest::model::{Message, Model, ModelError, Request, ToolResult, ToolSpec, Turn};
use inquest::report::Usage;

use crate::support::model::{FakeModel, Provider};

const SYSTEM: &str = "You diagnose incidents in Kubernetes clusters.";
const QUESTION: &str = "Why does checkout keep restarting in the shop namespace?";

async fn on_every_provider(test: impl AsyncFn(&FakeModel)) {
    join_all(Provider::ALL.map(async |provider| test(&FakeModel::of(provider).await).await)).await;
}

/// A conversation that goes through its stored form before each request.
struct Thread {
    system: String,
    tools: Vec<ToolSpec>,
    messages: Vec<Message>,
    usage: Usage,
}

impl Thread {
    fn new() -> Self {
        let tool = |name: &str, parameters| ToolSpec { name: name.into(), description: "Reads.".into(), parameters };
        let tools = vec![
            tool("get_alerts", schemars::json_schema!({"type": "object"})),
            tool("get_pod_logs", schemars::json_schema!({"type": "object", "properties": {"pod": {"type": "string"}}})),
        ];
        Self { system: SYSTEM.into(), tools, messages: vec![Message::User(QUESTION.into())], usage: Usage::default() }
    }

    /// Asks the model, and answers whatever it calls.
    async fn step(&mut self, model: &Model) -> Result<Turn, ModelError> {
        self.messages = serde_json::from_str(&serde_json::to_string(&self.messages).unwrap()).unwrap();
        let request =
            Request { system: &self.system, tools: &self.tools, messages: &self.messages, cache_key: "C1/17" };
        let turn = model.complete(request, &mut self.usage).await?;
        self.messages.push(Message::Assistant(turn.clone()));
        let results = turn.calls.iter().map(|call| ToolResult {
            call_id: call.id.clone(),
            name: call.name.clone(),
            content: format!("result of {}", call.name),
        });
        if !turn.calls.is_empty() {
            self.messages.push(Message::Results(results.collect()));
        }
        Ok(turn)
    }

    fn say(&mut self, text: &str) {
        self.messages.push(Message::User(text.into()));
    }
}
