//! Rewrites Markdown so that Slack can show it and nothing in it is live.
//!
//! Answers quote logs, and a model may repeat what a log tells it to. So nothing may ping, and every address becomes
//! code: Slack fetches links by itself, and `chat.update` has no argument to stop that.

mod escape;
mod lines;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use self::lines::Line;
use super::controls::Controls;

/// Safe Markdown that fits one message, and what goes under it.
#[derive(Debug, Default)]
pub struct Part(String, Option<Controls>);

/// Splits between lines where it can, and reopens a code block that it cuts. Gives at least one part.
pub fn parts(markdown: &str, most_bytes: usize) -> Vec<Part> {
    linked_parts(markdown, &[], most_bytes)
}

/// The same, except that links to exactly these addresses stay live.
pub fn linked_parts(markdown: &str, live: &[String], most_bytes: usize) -> Vec<Part> {
    const FENCE: &str = "```\n";
    let room = most_bytes - 3 * FENCE.len();
    let mut parts = Vec::new();
    let (mut part, mut size, mut in_code) = (String::new(), 0, false);
    let mut close = |part: &mut String, in_code| {
        part.push_str(if in_code { FENCE } else { "" });
        parts.push(Part(std::mem::take(part).trim().into(), None));
    };
    for Line { text, is_code } in lines::render(markdown, live, room) {
        let cost = escape::sent_size(&text) + 1;
        if size + cost > room && !part.trim().is_empty() {
            close(&mut part, in_code);
            (size, in_code) = (0, false);
        }
        if is_code != in_code {
            part.push_str(FENCE);
            (size, in_code) = (size + FENCE.len(), is_code);
        }
        part.push_str(&text);
        part.push('\n');
        size += cost;
    }
    close(&mut part, in_code);
    parts.retain(|part| !part.0.is_empty());
    if parts.is_empty() { vec![Part("…".into(), None)] } else { parts }
}

/// As much as fits one message.
pub fn first_part(markdown: &str, most_bytes: usize) -> Part {
    parts(markdown, most_bytes).into_iter().next().unwrap_or_default()
}

impl Part {
    pub fn markdown(&self) -> &str {
        &self.0
    }

    pub fn controls(&self) -> Option<&Controls> {
        self.1.as_ref()
    }

    pub fn set_controls(&mut self, controls: Option<Controls>) {
        self.1 = controls;
    }

    pub fn followed_by(&self, other: &Self) -> Self {
        Self(format!("{}\n\n{}", self.0, other.0), None)
    }

    /// The same words without markup, escaped for a message's `text`.
    pub fn plain(&self) -> String {
        let mut plain = String::new();
        for event in Parser::new(&self.0) {
            match event {
                Event::Text(text) | Event::Code(text) => plain.push_str(&text),
                Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => plain.push('\n'),
                Event::Start(Tag::Item) => plain.push_str("- "),
                Event::Start(Tag::List(_)) if !plain.ends_with('\n') => plain.push('\n'),
                _ => {}
            }
        }
        escape::plain(plain.trim())
    }
}

#[cfg(test)]
mod tests;
