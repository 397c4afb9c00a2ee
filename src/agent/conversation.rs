//! The messages sent to the model: kept as they were for as long as they fit, then cut in whole groups.

use std::collections::BTreeSet;

use base64::Engine;
use ring::digest;
use serde::{Deserialize, Serialize};

use super::model::{Message, ToolSpec, Turn};
use super::verify::cited_ids;
use crate::evidence::EvidenceId;
use crate::evidence::text::clip;
use crate::limits;

/// One question and its answer, as later turns of the thread show them to the model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transcript {
    question: String,
    answer: String,
    /// The whole exchange with the model. Without it, the question and the answer stand in.
    exchange: Option<Exchange>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exchange {
    messages: Vec<Message>,
    /// A digest of all that preceded the messages. Their reasoning may be replayed only after the same.
    follows: String,
}

impl Transcript {
    pub fn new(question: &str, answer: &str, exchange: Option<Exchange>) -> Self {
        let kept = |text| clip(text, limits::REMEMBERED_CHARS);
        Self { question: format!("# Question\n{}", kept(question)), answer: kept(answer), exchange }
    }

    /// The evidence that the model was shown, which it may cite in a later turn.
    pub fn cited_ids(&self) -> BTreeSet<EvidenceId> {
        cited_ids(&serde_json::to_string(&self.exchange).unwrap_or_default())
    }

    pub(super) fn said(&self) -> [String; 2] {
        [self.question.clone(), self.answer.clone()]
    }

    /// Leaves only the question and the answer.
    pub fn abridge(&mut self) {
        self.exchange = None;
    }

    fn messages(&self) -> Vec<Message> {
        match &self.exchange {
            Some(exchange) => exchange.messages.clone(),
            None => vec![
                Message::User(self.question.clone()),
                Message::Assistant(Turn { text: self.answer.clone(), ..Turn::default() }),
            ],
        }
    }

    fn bytes(&self) -> usize {
        self.exchange.as_ref().map_or(self.question.len() + self.answer.len() + 100, |each| json_bytes(&each.messages))
    }
}

pub(super) struct Conversation<'a> {
    /// The model, prompt and tools, which every request starts with.
    preamble: String,
    /// Oldest first. Abridging is written back, so that the next turn starts with the same bytes as this one.
    earlier: Vec<&'a mut Transcript>,
    /// The briefing, then each of the model's turns with its results or our reply.
    current: Vec<Message>,
}

impl<'a> Conversation<'a> {
    pub fn new(model: &str, system: &str, tools: &[ToolSpec], earlier: Vec<&'a mut Transcript>) -> Self {
        let tools = tools.iter().map(|tool| (&tool.name, &tool.description, &tool.parameters)).collect::<Vec<_>>();
        let preamble = serde_json::to_string(&(model, system, tools)).unwrap_or_default();
        let mut conversation = Self { preamble, earlier, current: Vec::new() };
        if conversation.history_bytes() > limits::HISTORY_BYTES {
            conversation.shorten_history(limits::HISTORY_BYTES);
        }
        conversation
    }

    pub fn push(&mut self, message: Message) {
        self.current.push(message);
    }

    pub fn bytes(&self) -> usize {
        self.preamble.len() + self.history_bytes() + json_bytes(&self.current)
    }

    pub fn messages(&mut self) -> Vec<Message> {
        let (mut messages, _) = self.history();
        messages.extend(self.current.iter().cloned());
        messages
    }

    pub fn finish(mut self) -> Exchange {
        Exchange { follows: self.history().1, messages: self.current }
    }

    /// Gives up the least useful parts first: earlier turns, then old results, then old steps, then the briefing's end.
    pub fn fit(&mut self, most: usize) {
        if self.bytes() <= most {
            return;
        }
        forget_reasoning(&mut self.current);
        self.shorten_history(most.saturating_sub(self.bytes() - self.history_bytes()));
        for index in 0..self.current.len() {
            if self.bytes() > most
                && let Some(Message::Results(results)) = self.current.get_mut(index)
            {
                results.iter_mut().for_each(|result| shorten(&mut result.content, limits::SHRUNK_RESULT_BYTES));
            }
        }
        while self.bytes() > most && self.current.len() > 3 {
            self.current.drain(1..3);
        }
        let excess = self.bytes().saturating_sub(most);
        if let Some(Message::User(briefing)) = self.current.first_mut() {
            shorten(briefing, briefing.len().saturating_sub(excess).max(limits::SHRUNK_BRIEFING_BYTES));
        }
    }

    /// Frees more than it must, because each rewrite costs the provider's cache.
    fn shorten_history(&mut self, most: usize) {
        let mut bytes = self.history_bytes();
        if bytes <= most {
            return;
        }
        let newest = self.earlier.len().saturating_sub(1);
        for (index, transcript) in self.earlier.iter_mut().enumerate() {
            if bytes > if index == newest { most } else { most / 2 } {
                bytes -= transcript.bytes();
                transcript.abridge();
                bytes += transcript.bytes();
            }
        }
        // The first turn says what the thread is about, so it goes last.
        while bytes > most && !self.earlier.is_empty() {
            bytes -= self.earlier.remove(usize::from(self.earlier.len() > 2)).bytes();
        }
    }

    fn history_bytes(&self) -> usize {
        self.earlier.iter().map(|transcript| transcript.bytes()).sum()
    }

    /// The earlier turns' messages, and the digest of everything up to their end.
    fn history(&mut self) -> (Vec<Message>, String) {
        let text = |state: &digest::Context| base64::prelude::BASE64_STANDARD.encode(state.clone().finish());
        let mut state = digest::Context::new(&digest::SHA256);
        state.update(self.preamble.as_bytes());
        let mut history = Vec::new();
        for transcript in &mut self.earlier {
            if let Some(exchange) = transcript.exchange.as_mut().filter(|exchange| exchange.follows != text(&state)) {
                forget_reasoning(&mut exchange.messages);
            }
            let messages = transcript.messages();
            state.update(&serde_json::to_vec(&messages).unwrap_or_default());
            history.extend(messages);
        }
        (history, text(&state))
    }
}

fn forget_reasoning(messages: &mut [Message]) {
    for message in messages {
        if let Message::Assistant(turn) = message {
            turn.replay = None;
        }
    }
}

/// Keeps the last line too, which says how the read went or what to do next.
fn shorten(text: &mut String, most: usize) {
    const CUT: &str = "…\n(Cut to fit the context window.)\n";
    let last_line = clip(text.lines().next_back().unwrap_or_default(), 200);
    if text.len() > most {
        text.truncate(text.floor_char_boundary(most.saturating_sub(CUT.len() + last_line.len())));
        text.extend([CUT, &last_line]);
    }
}

fn json_bytes(messages: &[Message]) -> usize {
    serde_json::to_vec(messages).map_or(0, |json| json.len())
}
