//! From chunks of bytes to clean lines.

use std::borrow::Cow;

use memchr::{memchr, memchr_iter, memchr2, memrchr};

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
        let (Some(first), Some(last)) = (memchr(b'\n', chunk), memrchr(b'\n', chunk)) else { return self.hold(chunk) };
        self.hold(&chunk[..first]);
        self.flush(&mut emit);
        let whole = &chunk[first + 1..=last];
        // One check of all the lines is several times faster than one for each.
        let checked = str::from_utf8(whole).unwrap_or_default();
        let mut start = 0;
        for end in memchr_iter(b'\n', whole) {
            let line = start..end.min(start + READ_BYTES);
            emit(&checked.get(line.clone()).map_or_else(|| decode(&whole[line]), Cow::Borrowed));
            start = end + 1;
        }
        self.hold(&chunk[last + 1..]);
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
    if memchr2(0x1b, 0, line.as_bytes()).is_none() {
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
