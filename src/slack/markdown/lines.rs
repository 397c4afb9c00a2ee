//! Parses Markdown and writes it out again, so that only markup which we wrote ourselves is left.

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use super::escape;

/// Deeper lists are shown at this depth.
const LIST_DEPTH: usize = 3;
/// Escaping turns one character into at most this many bytes, by [`escape::sent_size`].
const GROWTH: usize = 10;

pub struct Line {
    pub text: String,
    pub is_code: bool,
}

/// No line takes more than `room`.
pub fn render(markdown: &str, live: &[String], room: usize) -> Vec<Line> {
    let mut writer = Writer { room, ..Writer::default() };
    let mut events = TextMergeStream::new(Parser::new(markdown));
    while let Some(event) = events.next() {
        match event {
            Event::Start(Tag::Link { dest_url, .. })
                if live.iter().any(|url| **url == *dest_url) && escape::sent_size(&dest_url) < room / 2 =>
            {
                let inside = events.by_ref().take_while(|event| *event != Event::End(TagEnd::Link));
                let words: String = inside
                    .filter_map(|event| if let Event::Text(text) = event { Some(text.into_string()) } else { None })
                    .collect();
                let words = words.chars().filter(|each| each.is_alphanumeric() || " -/".contains(*each));
                writer.push(&format!("[{}]({dest_url})", words.take(room / GROWTH).collect::<String>()));
            }
            event => writer.event(event),
        }
    }
    writer.end_line();
    writer.lines
}

#[derive(Default)]
struct Writer {
    room: usize,
    lines: Vec<Line>,
    line: String,
    size: usize,
    in_code_block: bool,
    in_heading: bool,
    quotes: usize,
    /// For each open list, its next number.
    lists: Vec<Option<u64>>,
    /// Goes before the item's first words.
    marker: Option<String>,
    /// For each open link, its destination and the text seen so far.
    links: Vec<(String, String)>,
}

impl Writer {
    fn event(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.start(tag),
            Event::End(tag) => self.end(tag),
            Event::Text(text) if self.in_code_block => text.lines().for_each(|line| self.code_line(line)),
            // What parses as HTML is nearly always a placeholder such as <pod>.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.text(&text),
            Event::Code(code) => self.code_span(&code),
            Event::Rule => self.end_block(),
            _ => self.end_line(),
        }
    }

    fn start(&mut self, tag: Tag) {
        match tag {
            // A heading would fill a phone's screen.
            Tag::Heading { .. } => {
                self.push("**");
                self.in_heading = true;
            }
            Tag::Strong if !self.in_heading => self.push("**"),
            Tag::Emphasis => self.push("*"),
            Tag::BlockQuote(_) => {
                self.end_line();
                self.quotes += 1;
            }
            Tag::CodeBlock(_) => {
                self.end_line();
                self.in_code_block = true;
            }
            Tag::List(first) => {
                self.end_line();
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self.lists.last_mut().and_then(|next| next.take().inspect(|this| *next = Some(this + 1)));
                self.marker = Some(number.map_or("- ".into(), |number| format!("{number}. ")));
            }
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push((dest_url.to_string(), String::new()));
            }
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Heading(_) => {
                self.push("**");
                self.in_heading = false;
                self.end_block();
            }
            TagEnd::Strong if self.in_heading => {}
            TagEnd::Strong => self.push("**"),
            TagEnd::Emphasis => self.push("*"),
            TagEnd::Item => self.end_line(),
            TagEnd::Link | TagEnd::Image => {
                if let Some((destination, _)) = self.links.pop().filter(|(destination, text)| destination != text) {
                    self.push(" (");
                    self.code_span(&destination);
                    self.push(")");
                }
            }
            other => {
                self.end_line();
                match other {
                    TagEnd::BlockQuote(_) => self.quotes = self.quotes.saturating_sub(1),
                    TagEnd::List(_) => drop(self.lists.pop()),
                    _ => self.in_code_block = false,
                }
                if self.lists.is_empty() {
                    self.end_block();
                }
            }
        }
    }

    fn text(&mut self, text: &str) {
        if let Some((_, seen)) = self.links.last_mut() {
            seen.push_str(text);
        }
        for (index, line) in text.split(['\n', '\r']).enumerate() {
            if index > 0 {
                self.end_line();
            }
            let mut rest = 0;
            for address in escape::ADDRESS.find_iter(line) {
                self.words(line.get(rest..address.start()).unwrap_or_default());
                self.code_span(address.as_str());
                rest = address.end();
            }
            self.words(line.get(rest..).unwrap_or_default());
        }
    }

    fn words(&mut self, text: &str) {
        let escaped = escape::prose(text);
        if escape::sent_size(&escaped) + self.size < self.room * 3 / 4 {
            return self.push(&escaped);
        }
        let room = self.room;
        for word in text.split_inclusive(' ').flat_map(|word| pieces(word, room)) {
            self.push(&escape::prose(word));
        }
    }

    fn code_span(&mut self, code: &str) {
        let code = code.replace(['\n', '\r'], " ");
        for piece in pieces(&code, self.room) {
            // Two spans that touch would read as one with doubled backticks.
            let gap = if self.line.ends_with('`') { " " } else { "" };
            let piece = escape::code(piece);
            self.push(&match piece.contains('`') {
                true => format!("{gap}`` {} ``", piece.replace("``", "`\u{200b}`\u{200b}")),
                false => format!("{gap}`{piece}`"),
            });
        }
    }

    fn code_line(&mut self, line: &str) {
        for piece in pieces(line, self.room) {
            let text = escape::code(piece).replace("```", "`\u{200b}`\u{200b}`\u{200b}").replace('\r', " ");
            self.lines.push(Line { text, is_code: true });
        }
        if line.is_empty() {
            self.lines.push(Line { text: String::new(), is_code: true });
        }
    }

    /// Adds markup that must not be cut.
    fn push(&mut self, markup: &str) {
        let size = escape::sent_size(markup);
        if size == 0 {
            return;
        } else if self.size + size > self.room {
            self.end_line();
        }
        if self.line.is_empty() {
            let marker = self.marker.take();
            let depth = self.lists.len().min(LIST_DEPTH).saturating_sub(marker.is_some().into());
            let quote = if self.quotes > 0 { "> " } else { "" };
            self.line = format!("{quote}{}{}", "   ".repeat(depth), marker.unwrap_or_default());
            self.size = escape::sent_size(&self.line);
        }
        // Brackets and parentheses that were apart must not meet and form a link.
        let joins = self.line.ends_with(']') && markup.starts_with('(');
        self.line.push_str(if joins { " " } else { "" });
        self.line.push_str(markup);
        self.size += size + usize::from(joins);
    }

    fn end_line(&mut self) {
        if !self.line.is_empty() {
            let mut text = std::mem::take(&mut self.line);
            if is_link_definition(&text) {
                text = text.replace("]:", "] :");
            }
            self.lines.push(Line { text, is_code: false });
            self.size = 0;
        }
    }

    fn end_block(&mut self) {
        self.end_line();
        if self.lines.last().is_some_and(|line| line.is_code || !line.text.is_empty()) {
            self.lines.push(Line { text: String::new(), is_code: false });
        }
    }
}

/// Whether the first bracket that closes on this line could end the label of `[label]: destination`.
fn is_link_definition(line: &str) -> bool {
    line.split_once(']').is_some_and(|(before, after)| {
        let lead = before.split_once('[').map_or("", |(lead, _)| lead);
        after.starts_with(':') && !lead.contains(char::is_alphabetic)
    })
}

/// Text that fits a line stays whole, because a command that is cut cannot be copied.
fn pieces(mut text: &str, room: usize) -> impl Iterator<Item = &str> {
    // A quarter is left for list markers and the like.
    let room = room * 3 / 4;
    let awkward = text.matches(['`', '<', '>', '&', '@', '\\', '*', '_', '~', ']', ':']).count();
    let most = if text.len() + awkward * GROWTH <= room { text.len() } else { room / GROWTH };
    std::iter::from_fn(move || {
        let (piece, rest) = text.split_at(text.char_indices().nth(most).map_or(text.len(), |(end, _)| end));
        text = rest;
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
