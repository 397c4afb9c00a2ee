//! From chunks of bytes to clean lines.

use std::borrow::Cow;

use crate::evidence::redact::scan::{skip, split};
use crate::limits::{LOG_LINE_BYTES, LOG_LOOKAHEAD_BYTES};

pub const READ_BYTES: usize = LOG_LINE_BYTES + LOG_LOOKAHEAD_BYTES;

/// Holds the start of a line whose end has not arrived.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn feed(&mut self, chunk: &[u8], mut emit: impl FnMut(&str)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            let line = &chunk[start..end];
            start = end + 1;
            if self.unfinished.is_empty() {
                emit(&decode(&line[..line.len().min(READ_BYTES)]));
            } else {
                self.hold(line);
                self.flush(&mut emit);
            }
        }
        self.hold(&chunk[start..]);
    }

    pub fn flush(&mut self, mut emit: impl FnMut(&str)) {
        emit(&decode(&self.unfinished));
        self.unfinished.clear();
    }

    fn hold(&mut self, bytes: &[u8]) {
        self.unfinished.extend_from_slice(&bytes[..bytes.len().min(READ_BYTES - self.unfinished.len())]);
    }
}

fn decode(bytes: &[u8]) -> Cow<'_, str> {
    // The strict check is several times faster, and nearly always passes.
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed)
}

/// Without colour codes and other terminal escapes, which could also split a secret from its key.
pub fn plain(line: &str) -> Cow<'_, str> {
    if memchr::memchr2(0x1b, 0, line.as_bytes()).is_none() {
        return line.into();
    }
    let mut pieces = line.split('\x1b');
    let first = pieces.next();
    let after_escapes = pieces.map(|piece| match piece.strip_prefix('[') {
        Some(parameters) => split(skip(parameters, |byte| (0x20..0x40).contains(&byte)), 1).1,
        None => piece,
    });
    first.into_iter().chain(after_escapes).flat_map(|piece| piece.split('\0')).collect()
}
