//! The lines of stack traces, and what a whole one says. Indentation is never relied on: some collectors strip it.

use std::sync::LazyLock;

use memchr::memchr;
use memchr::memmem::Finder;

use super::{Severity, head};
use crate::evidence::redact::scan::{is_name, is_number, skip, split, split_on, take, take_back};
use crate::limits::LOG_RECORD_LINES;

pub const PYTHON_START: &str = "Traceback (most recent call last)";
/// Stands for the frames that were left out.
pub const OMITTED: &str = "\t... frames left out";
/// How many lines after an exception may still be its message.
const MESSAGE_LINES: usize = 3;

pub fn is_python(text: &str) -> bool {
    static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(PYTHON_START));
    FINDER.find(text.as_bytes()).is_some()
}

fn lines(text: &str) -> impl Iterator<Item = &str> + Clone {
    split_on(text, b'\n').map(str::trim_ascii)
}

/// A frame, or a line that stands only between frames.
pub fn is_frame(line: &str) -> bool {
    let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
    match line.bytes().next() {
        Some(b'a') => line.strip_prefix("at ").is_some_and(|place| {
            let has = |byte| memchr(byte, place.as_bytes()).is_some();
            let (file, number) = take_back(place, |byte| byte.is_ascii_digit());
            has(b'(') && (has(b')') || has(b'.')) || !number.is_empty() && file.ends_with(':') && has(b'/')
        }),
        Some(b'F') => line.starts_with("File \""),
        Some(b'f') => line.starts_with("from ") && line.contains(":in "),
        Some(b'g') => line.starts_with("goroutine ") && line.ends_with(':'),
        Some(b'.') => {
            line.starts_with("... ")
                && ["more", "omitted", "left out", "...", "trace ..."].iter().any(|end| line.ends_with(end))
        }
        Some(b'^' | b'~') => line.bytes().all(|byte| byte == b'^' || byte == b'~'),
        Some(b'-') => line.starts_with("--- End of "),
        Some(b'[') => starts(&["[signal SIG", "[Previous line repeated"]),
        Some(b's') => line == "stack backtrace:",
        Some(b'n') => starts(&["note: run with `RUST_BACKTRACE", "note: Some details are omitted"]),
        Some(b'N') => line.starts_with("Node.js v"),
        Some(b'S') => starts(&["Stack backtrace:", "Stack trace:", "Suppressed: "]),
        Some(b'D' | b'T') => {
            starts(&["During handling of the above exception", "The above exception was the direct cause"])
        }
        _ => false,
    }
}

/// Frames that are recognisable only once a trace has begun: Go's, Rust's and PHP's.
pub fn is_later_frame(line: &str) -> bool {
    let (function, arguments) = take(line, |byte| is_name(byte) || byte == b'/');
    let is_call =
        (function.contains('.') || function == "panic") && arguments.starts_with(['(', '[']) && line.ends_with(')');
    let is_numbered = is_number(function) && arguments.starts_with(": ")
        || line.starts_with('#') && is_number(take(split(line, 1).1, is_name).0);
    is_call
        || is_numbered
        || (function.ends_with(".go") || function.ends_with(".s") || line.starts_with('/') && line.contains(".go:"))
            && line.contains(':')
        || line.contains(".rb:") && line.contains(":in ")
        || ["created by ", "exit status ", "runtime stack:"].iter().any(|start| line.starts_with(start))
}

/// What follows the words that introduce a cause.
pub fn cause(line: &str) -> Option<&str> {
    let starts = ["Caused by:", "--->", "[cause]:"];
    starts.iter().find_map(|start| line.strip_prefix(start)).map(str::trim_ascii_start)
}

/// `java.io.IOException: ...`, `KeyError: ...`, `Declined [Error]: ...`.
pub fn is_exception(line: &str) -> bool {
    let (name, rest) = take(line, |byte| is_name(byte) || byte == b'$');
    let is_type = ["Exception", "Error", "Throwable"].iter().any(|end| name.ends_with(end));
    is_type && (rest.is_empty() || rest.starts_with(':') || rest.starts_with(" [") || rest.starts_with(" ("))
        || rest.starts_with(" [Error]: ")
}

/// Whether a line among the frames of a Python traceback is its exception, which may have any name.
pub fn ends_python(line: &str) -> bool {
    let (name, rest) = take(line, |byte| is_name(byte) && byte != b'-');
    let is_class =
        name.rsplit('.').next().is_some_and(|class| class.trim_start_matches('_').starts_with(char::is_uppercase));
    rest.starts_with(": ") && (is_class || name.contains('.')) || rest.is_empty() && is_class
}

fn is_message(line: &str) -> bool {
    !is_frame(line) && !is_exception(line) && cause(line).is_none() && !line.starts_with(PYTHON_START)
}

/// The least severity of a record of several lines that has no level.
pub fn severity(text: &str) -> Severity {
    match text.lines().map(str::trim_ascii).rfind(|line| is_frame(line)) {
        // Node signs off with its version when an exception ends it.
        Some(last) if last.starts_with("Node.js v") => Severity::Fatal,
        Some(_) => Severity::Error,
        None => Severity::Info,
    }
}

/// The gist of a record of several lines: its message, its exception and the root cause.
pub fn summary(text: &str) -> String {
    let mut gist = String::new();
    let is_trace = lines(text).skip(1).any(|line| is_frame(line) || cause(line).is_some());
    for line in lines(text).take(if is_trace { 1 + MESSAGE_LINES } else { LOG_RECORD_LINES }) {
        if is_trace && !is_message(line) {
            break;
        }
        push_part(&mut gist, " ", line);
    }
    // Node shows the line of source that threw before the exception.
    if lines(text).nth(2).is_some_and(|line| line.starts_with('^')) && !is_python(text) {
        gist.clear();
    }
    push_exceptions(&mut gist, text);
    if gist.is_empty() { text.lines().next().unwrap_or_default().to_owned() } else { gist }
}

pub fn push_exceptions(gist: &mut String, text: &str) {
    let is_python = is_python(text);
    let (mut first, mut last) = (None, None);
    let mut lines = lines(text);
    while let Some(line) = lines.next() {
        let is_ruby = first.is_some() | !gist.is_empty()
            && line.ends_with(')')
            && memchr(b'\'', line.as_bytes()).is_some()
            && line.contains(":in ")
            && line.contains("': ");
        let own = (is_exception(line) || is_python && ends_python(line) || is_ruby).then_some(line);
        if let Some(exception) = cause(line).or(own) {
            last = Some((exception, lines.clone()));
            first = first.or(last.clone());
        }
    }
    // Python prints the root cause first.
    let (outer, root) = if is_python { (last, first) } else { (first, last) };
    for (index, (exception, following)) in outer.into_iter().chain(root).enumerate() {
        let mut message = exception.to_owned();
        for line in following.take_while(|line| is_message(line)).take(MESSAGE_LINES) {
            // Rust's error chains are numbered.
            push_part(&mut message, " ", skip(line, |byte| byte.is_ascii_digit()).strip_prefix(": ").unwrap_or(line));
        }
        push_part(gist, if index == 0 { ": " } else { "; caused by " }, &message);
    }
}

/// Adds what the gist does not say yet.
pub fn push_part(gist: &mut String, separator: &str, part: &str) {
    let part = part.trim_ascii();
    if gist.is_empty() {
        gist.push_str(part);
    } else if !gist.contains(part) {
        gist.extend([if gist.ends_with([':', '.']) && separator == ": " { " " } else { separator }, part]);
    }
}

/// The head of a trace, the first and last exceptions of its middle, and its end.
pub fn shortened(text: &str) -> String {
    const KEPT: usize = LOG_RECORD_LINES / 3;
    let lines: Vec<&str> = text.lines().collect();
    let (start, rest) = lines.split_at(KEPT.min(lines.len()));
    let (middle, end) = rest.split_at(rest.len().saturating_sub(KEPT));
    let is_python = is_python(text);
    let tells = |line: &str| cause(line).is_some() || is_exception(line) || is_python && ends_python(line);
    let mut exceptions = middle.iter().copied().filter(|line| tells(line.trim_ascii()));
    let kept = [exceptions.next(), exceptions.next_back()].into_iter().flatten().flat_map(|line| [line, OMITTED]);
    start.iter().copied().chain([OMITTED]).chain(kept).chain(end.iter().copied()).collect::<Vec<_>>().join("\n")
}

/// Whether the line is a logger's own, and so starts a record.
pub fn is_logged(line: &str) -> bool {
    let head = head::read(line);
    line.starts_with("{\"") || head.time.is_some() || head.level.is_some() && !is_exception(line)
}
