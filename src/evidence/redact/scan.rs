//! Splitting text by ASCII classes without indexing it.

use std::ops::Range;

/// The longest start whose bytes all pass, and the rest.
pub fn take(text: &str, passes: impl Fn(u8) -> bool) -> (&str, &str) {
    split(text, text.bytes().position(|byte| !passes(byte)).unwrap_or(text.len()))
}

/// What comes before the longest end whose bytes all pass, and that end.
pub fn take_back(text: &str, passes: impl Fn(u8) -> bool) -> (&str, &str) {
    split(text, text.bytes().rposition(|byte| !passes(byte)).map_or(0, |last| last + 1))
}

pub fn skip(text: &str, passes: impl Fn(u8) -> bool) -> &str {
    take(text, passes).1
}

/// The stretches, none of them empty, whose bytes all pass.
pub fn pieces(text: &str, passes: impl Fn(u8) -> bool) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let piece;
        (piece, rest) = take(skip(rest, |byte| !passes(byte)), &passes);
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// Like `str::split_terminator` for an ASCII character, and faster.
pub fn split_on(text: &str, terminator: u8) -> impl Iterator<Item = &str> + Clone {
    let mut rest = text;
    std::iter::from_fn(move || {
        let text = Some(rest).filter(|rest| !rest.is_empty())?;
        let end = memchr::memchr(terminator, text.as_bytes()).unwrap_or(text.len());
        rest = text.get(end + 1..).unwrap_or_default();
        text.get(..end)
    })
}

/// Splits at the nearest character boundary that is not past `at`.
pub fn split(text: &str, at: usize) -> (&str, &str) {
    text.split_at(text.floor_char_boundary(at))
}

/// About the last `count` bytes, which bounds the cost of looking back.
pub fn last_bytes(text: &str, count: usize) -> &str {
    split(text, text.len().saturating_sub(count)).1
}

/// Where `part`, which must be a slice of `text`, lies in it.
pub fn span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// Whether `word` is among `list`, in any case.
pub fn is_among(word: &str, list: &[&str]) -> bool {
    list.iter().any(|each| each.eq_ignore_ascii_case(word))
}

/// For a `match` on a word in any case. Empty if the word is longer than the buffer.
pub fn lower_case<'a>(word: &str, buffer: &'a mut [u8]) -> &'a [u8] {
    let lower = buffer.get_mut(..word.len()).unwrap_or_default();
    lower.iter_mut().zip(word.bytes()).for_each(|(lower, byte)| *lower = byte.to_ascii_lowercase());
    lower
}

pub fn starts_with_any_case(text: &str, start: &str) -> bool {
    text.get(..start.len()).is_some_and(|found| found.eq_ignore_ascii_case(start))
}

pub fn ends_with_any_case(text: &str, end: &str) -> bool {
    text.len().checked_sub(end.len()).and_then(|at| text.get(at..)).is_some_and(|found| found.eq_ignore_ascii_case(end))
}

pub fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

pub fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

/// Letters, digits and what joins them in a name.
pub fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// Like [`take_back`], but the tail of an escape such as `\n` or `\u003c` is not part of the word.
pub fn word_before(text: &str, passes: impl Fn(u8) -> bool) -> (&str, &str) {
    let (before, word) = take_back(text, passes);
    let escape = match word.as_bytes() {
        _ if !before.ends_with('\\') => 0,
        [b'u', b'0', b'0', _, _, ..] => 5,
        [b'n' | b'r' | b't', ..] => 1,
        _ => 0,
    };
    split(text, before.len() + escape)
}

/// The last word of a name written in camel, snake, kebab or dotted case, and what comes before it.
pub fn last_word(name: &str) -> (&str, &str) {
    let name = take_back(name, |byte| !byte.is_ascii_alphabetic()).0;
    let (before, lower) = take_back(name, |byte| byte.is_ascii_lowercase());
    if lower.is_empty() {
        return take_back(name, |byte| byte.is_ascii_uppercase());
    }
    split(name, before.len() - usize::from(before.ends_with(|last: char| last.is_ascii_uppercase())))
}
