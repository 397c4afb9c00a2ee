//! A request as the model saw it, the same for every provider.

use serde_json::Value;

use super::BYTES_PER_TOKEN;

#[derive(Clone, Debug, Default)]
pub struct Seen {
    /// The body, byte for byte.
    pub raw: String,
    pub json: Value,
    pub system: String,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    pub messages: Vec<Said>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Said {
    User(String),
    Assistant { text: String, calls: Vec<SeenCall>, reasoning: Vec<String> },
    Result { call_id: String, content: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct SeenCall {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

impl Seen {
    pub fn tokens(&self) -> usize {
        self.raw.len() / BYTES_PER_TOKEN
    }

    /// The user's messages, oldest first.
    pub fn user_texts(&self) -> Vec<&str> {
        let texts = self.messages.iter();
        texts.filter_map(|said| if let Said::User(text) = said { Some(text.as_str()) } else { None }).collect()
    }

    /// The tools' results, oldest first.
    pub fn results(&self) -> Vec<&str> {
        let results = self.messages.iter();
        results
            .filter_map(|said| if let Said::Result { content, .. } = said { Some(content.as_str()) } else { None })
            .collect()
    }

    /// The replayed reasoning and signatures, oldest first.
    pub fn reasoning(&self) -> Vec<&str> {
        let turns = self.messages.iter().flat_map(|said| match said {
            Said::Assistant { reasoning, .. } => reasoning.as_slice(),
            _ => &[],
        });
        turns.map(String::as_str).collect()
    }

    /// The text of the last message, whoever it is from.
    pub fn last(&self) -> &str {
        self.messages.last().map_or("", Said::text)
    }

    /// The prompt and all messages, without JSON escapes.
    pub fn text(&self) -> String {
        [self.system.as_str()].into_iter().chain(self.messages.iter().map(Said::text)).collect::<Vec<_>>().join("\n")
    }
}

impl Said {
    pub fn text(&self) -> &str {
        let (Self::User(text) | Self::Assistant { text, .. } | Self::Result { content: text, .. }) = self;
        text
    }
}
