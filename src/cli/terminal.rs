//! Everything that the commands print. Control characters from outside text stop here.

use std::io::{self, IsTerminal, Write};

use console::Style;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde::Serialize;

/// Tidy on a terminal, and as it is in a pipe.
pub fn print_markdown(markdown: &str) -> io::Result<()> {
    print(&if io::stdout().is_terminal() { styled(markdown) } else { printable(markdown) })
}

pub fn print_text(text: &str) -> io::Result<()> {
    print(&printable(text))
}

pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    // JSON allows some control characters unescaped. They can only be inside strings, where an escape means the same.
    let mut json = String::new();
    for character in serde_json::to_string_pretty(value)?.chars() {
        match is_unprintable(character) {
            true => json += &format!("\\u{:04x}", u32::from(character)),
            false => json.push(character),
        }
    }
    print(&json)
}

/// For what is not the result.
pub fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

/// A reader that has seen enough, such as `head`, is not an error.
fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn printable(text: &str) -> String {
    console::strip_ansi_codes(text).replace(is_unprintable, "")
}

/// Marks that reorder text count too: they can make a command look like another.
fn is_unprintable(character: char) -> bool {
    (character.is_control() && !matches!(character, '\n' | '\t'))
        || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Lines are left for the terminal to wrap, so that a command can be copied whole.
pub fn styled(markdown: &str) -> String {
    let mut page = Page::default();
    Parser::new(&printable(markdown)).for_each(|event| page.add(event));
    page.text.trim_end().to_owned()
}

#[derive(Default)]
struct Page {
    text: String,
    styles: Vec<Style>,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<u64>>,
    links: Vec<String>,
}

impl Page {
    fn add(&mut self, event: Event) {
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            // An entity such as `&#27;` becomes a control character only now.
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text, self.style()),
            Event::Code(code) if console::colors_enabled() => self.write(&code, self.style().cyan()),
            Event::Code(code) => self.write(&format!("`{code}`"), self.style()),
            Event::SoftBreak | Event::HardBreak | Event::Rule => self.text.push('\n'),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) {
        let style = match tag {
            Tag::Heading { .. } => self.style().bold().underlined(),
            Tag::Strong => self.style().bold(),
            Tag::Emphasis | Tag::BlockQuote(_) => self.style().italic(),
            Tag::CodeBlock(_) => self.style().cyan(),
            _ => self.style(),
        };
        self.styles.push(style);
        match tag {
            Tag::List(first) => self.lists.push(first),
            Tag::Link { dest_url, .. } => self.links.push(dest_url.into_string()),
            Tag::Item => {
                self.end_lines(1);
                self.text += &"  ".repeat(self.lists.len().saturating_sub(1));
                match self.lists.last_mut() {
                    Some(Some(number)) => self.text += &format!("{}. ", std::mem::replace(number, *number + 1)),
                    _ => self.text += "• ",
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Link => {
                let address = self.links.pop().unwrap_or_default();
                self.write(&format!(" ({address})"), self.style().dim());
            }
            TagEnd::List(_) => {
                self.lists.pop();
                self.end_lines(if self.lists.is_empty() { 2 } else { 1 });
            }
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::HtmlBlock => self.end_lines(2),
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().cloned().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        let line = text.trim_end_matches('\n');
        self.text += &style.apply_to(printable(line)).to_string();
        self.end_lines(text.len() - line.len());
    }

    fn end_lines(&mut self, count: usize) {
        if !self.text.is_empty() {
            let present = self.text.len() - self.text.trim_end_matches('\n').len();
            self.text += &"\n".repeat(count.saturating_sub(present));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_loses_its_markup_and_keeps_its_lines() {
        let markdown =
            "# Title\n**Cause:** it [E1]\nsee [docs](https://example.com)\n\n1. one\n   - a\n2. two\n\n```\nls\n```";
        let expected = "Title\n\nCause: it [E1]\nsee docs (https://example.com)\n\n1. one\n  • a\n2. two\n\nls";
        assert_eq!(console::strip_ansi_codes(&styled(markdown)), expected);
    }

    #[test]
    fn control_characters_are_dropped_however_they_are_written() {
        let text = styled("a\u{1b}[2Jb\u{7}c\rd\u{202e}e &#27;&#7;&#x9b;f");
        assert_eq!(text, "abcde f");
    }
}
