//! Where a value ends: quoted, escaped inside another string, bare or as a YAML block.

use super::scan::{is_blank, is_name, skip, span, split, take, take_back};

pub fn is_quoting(each: char) -> bool {
    matches!(each, '"' | '\'' | '\\')
}

/// Skips what separates the fields of a map, however it is escaped.
pub fn next_item(text: &str) -> &str {
    let mut rest = text;
    loop {
        rest = skip(rest, |byte| byte.is_ascii_whitespace() || b"\"',".contains(&byte));
        match rest.strip_prefix("\\n").or(rest.strip_prefix('\\')) {
            Some(unescaped) => rest = unescaped,
            None => return rest,
        }
    }
}

/// What is inside the quotes that the text starts with, which may themselves be escaped. A string that is not closed
/// runs to the end of its line.
pub fn quoted(text: &str) -> Option<&str> {
    let (escapes, rest) = take(text, |byte| byte == b'\\');
    let quote = rest.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    let inside = split(rest, 1).1;
    let end = memchr::memchr2_iter(quote, b'\n', inside.as_bytes()).find_map(|at| {
        let (value, from_end) = split(inside, at);
        let backslashes = take_back(value, |byte| byte == b'\\').1.len();
        let closes = backslashes % (2 * escapes.len() + 2) == escapes.len();
        if from_end.starts_with('\n') { Some(at) } else { closes.then(|| at - escapes.len()) }
    });
    Some(split(inside, end.unwrap_or(inside.len())).0)
}

/// A value without quotes. Punctuation ends it only where it reads as a separator, since passwords hold any of it.
pub fn bare(text: &str) -> &str {
    let ends = |(at, byte): &(usize, u8)| match byte {
        b'&' | b';' | b',' => {
            let (name, rest) = take(split(text, at + 1).1, is_name);
            !name.is_empty() && (rest.starts_with('=') || *byte == b',' && rest.starts_with(':'))
        }
        _ => byte.is_ascii_whitespace() || ends_string(text, *at),
    };
    let end = text.bytes().enumerate().find(ends).map_or(text.len(), |(at, _)| at);
    split(text, end).0.trim_end_matches([',', ';', ')', ']', '}'])
}

pub fn rest_of_line(text: &str) -> &str {
    let end = text.bytes().enumerate().position(|(at, byte)| byte == b'\n' || byte == b'\r' || ends_string(text, at));
    split(text, end.unwrap_or(text.len())).0
}

/// Whether a string that the text is part of, or a line of that string, ends here.
fn ends_string(text: &str, at: usize) -> bool {
    match text.as_bytes().get(at..).unwrap_or_default() {
        [b'\\', b'n' | b'r' | b't' | b'"' | b'\\', ..] | [b'\\', b'u', b'0', b'0', ..] | [b'"' | b'\'' | b'`'] => true,
        [b'"' | b'\'' | b'`', next, ..] => next.is_ascii_whitespace() || b",;:})]>\"\\".contains(next),
        _ => false,
    }
}

/// The lines of a YAML block scalar. `text` starts with the line break before it.
pub fn block(text: &str) -> &str {
    let newline = if text.starts_with('\\') { "\\n" } else { "\n" };
    let mut lines = text.split(newline).skip(1).peekable();
    let indent = lines.peek().map_or("", |first| take(first, is_blank).0);
    let last = lines.take_while(|line| !indent.is_empty() && line.starts_with(indent)).last();
    let block = split(text, last.map_or(0, |last| span(text, rest_of_line(last)).end)).0;
    block.trim_start_matches('\r').trim_start_matches(newline)
}
