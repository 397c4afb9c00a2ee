//! The parts of an answer that can hold a quote or a command.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use regex::Regex;

pub struct Passage {
    pub form: Form,
    /// With its backticks, fences or quotation marks.
    pub range: Range<usize>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    CodeSpan,
    CodeBlock {
        language: String,
    },
    BlockQuote,
    QuotationMarks,
    /// A line's text between code spans.
    Prose,
}

impl Passage {
    pub fn is_code(&self) -> bool {
        matches!(self.form, Form::CodeSpan | Form::CodeBlock { .. })
    }

    /// A remark as it must be written to stand right after the passage.
    pub fn note(&self, remark: &str) -> String {
        format!("{}{remark}", if matches!(self.form, Form::CodeBlock { .. }) { "\n" } else { " " })
    }
}

pub fn find(answer: &str) -> Vec<Passage> {
    let mut passages = Vec::new();
    let trimmed =
        |range: Range<usize>| range.start..range.start + answer.get(range).unwrap_or_default().trim_end().len();
    let mut block = None;
    for (event, range) in Parser::new(answer).into_offset_iter() {
        match event {
            Event::Code(text) => passages.push(Passage { form: Form::CodeSpan, range, text: text.into_string() }),
            Event::Start(Tag::CodeBlock(kind)) => {
                let language =
                    if let CodeBlockKind::Fenced(language) = kind { language.to_lowercase() } else { String::new() };
                block =
                    Some(Passage { form: Form::CodeBlock { language }, range: trimmed(range), text: String::new() });
            }
            Event::Text(text) => block.iter_mut().for_each(|block| block.text.push_str(&text)),
            Event::End(TagEnd::CodeBlock) => passages.extend(block.take()),
            _ => {}
        }
    }

    let code: Vec<_> = passages.iter().map(|passage| passage.range.clone()).collect();
    let mut start = 0;
    for next in code.into_iter().chain(std::iter::once(answer.len()..answer.len())) {
        for line in answer.get(start..next.start).unwrap_or_default().split_inclusive('\n') {
            let is_whole = answer.get(..start).is_some_and(|before| before.is_empty() || before.ends_with('\n'))
                && (line.ends_with('\n') || next.is_empty());
            in_prose(line, trimmed(start..start + line.len()), is_whole, &mut passages);
            start += line.len();
        }
        start = next.end;
    }
    passages
}

fn in_prose(line: &str, range: Range<usize>, is_whole: bool, passages: &mut Vec<Passage>) {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""([^"]+)"|“([^”]+)”|«([^»]+)»|„([^“]+)“|\B['‘](\S(?:[^'’]|\b['’]\b)*)['’]\B"#)
            .expect("the pattern is valid")
    });
    let before = passages.len();
    // Quotes nest in log lines, so a block quote is taken whole unless marks enclose it.
    let block_quote = line.trim_start().strip_prefix('>').filter(|_| is_whole).map(str::trim);
    if block_quote.is_none_or(|text| text.starts_with(['"', '“', '«', '„'])) {
        for found in QUOTED.captures_iter(line) {
            let (whole, (_, [text])) = (found.get_match(), found.extract());
            let range = range.start + whole.start()..range.start + whole.end();
            passages.push(Passage { form: Form::QuotationMarks, range, text: text.into() });
        }
    }
    let (form, text) = match block_quote {
        Some(text) if passages.len() == before => (Form::BlockQuote, super::citations::without(text)),
        _ => (Form::Prose, line.into()),
    };
    passages.push(Passage { form, range, text });
}
