//! What stands in for a hidden value.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use ring::hmac;
use ring::rand::SystemRandom;

use super::pem;
use super::scan::{is_blank, is_number, split, take_back};

/// A placeholder needs no escaping in Markdown, Slack, JSON, YAML, a URL or a shell.
pub const PREFIX: &str = "REDACTED-";
const DIGITS: usize = 8;

#[derive(Clone, Debug)]
pub struct Placeholders(Arc<hmac::Key>);

impl Default for Placeholders {
    fn default() -> Self {
        static OF_THIS_PROCESS: LazyLock<Arc<hmac::Key>> = LazyLock::new(|| {
            let key = hmac::Key::generate(hmac::HMAC_SHA256, &SystemRandom::new());
            Arc::new(key.expect("the operating system gives random bytes"))
        });
        Self(OF_THIS_PROCESS.clone())
    }
}

impl Placeholders {
    pub fn keyed(secret: &str) -> Self {
        // The secret may also sign Slack's requests, so outside text is never signed with it directly.
        let derived = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), b"inquest placeholders");
        Self(Arc::new(hmac::Key::new(hmac::HMAC_SHA256, derived.as_ref())))
    }

    pub fn of(&self, value: &str) -> String {
        let tag = hmac::sign(&self.0, pem::unwrapped(value).as_bytes());
        let number = tag.as_ref().iter().take(DIGITS / 2).fold(0, |number, byte| number << 8 | u32::from(*byte));
        format!("{PREFIX}{number:0DIGITS$x}")
    }

    /// The text up to `end`, with a placeholder for each of the sorted, disjoint `secrets` that starts before it.
    pub fn replace(&self, text: &str, secrets: &[Range<usize>], end: usize) -> String {
        let mut masked = String::with_capacity(end);
        let mut copied = 0;
        for secret in secrets.iter().take_while(|secret| secret.start < end) {
            let value = text.get(secret.clone()).unwrap_or_default();
            let quote = if is_number(value) { json_quote(split(text, secret.start).0) } else { "" };
            masked.extend([text.get(copied..secret.start).unwrap_or_default(), quote, &self.of(value), quote]);
            copied = secret.end;
        }
        masked + text.get(copied..end).unwrap_or_default()
    }
}

/// The quote, escaped as its key's is, that keeps JSON valid when a placeholder takes the place of a number.
fn json_quote(before: &str) -> &str {
    let Some(key) = take_back(before, is_blank).0.strip_suffix(':') else { return "" };
    key.strip_suffix('"').map_or("", |name| split(key, take_back(name, |byte| byte == b'\\').0.len()).1)
}

/// The stretches of text between placeholders.
pub fn gaps(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let placeholders = text.match_indices(PREFIX).map(|(at, _)| at..at + PREFIX.len() + DIGITS).filter(|place| {
        let digits = text.get(place.start + PREFIX.len()..place.end);
        digits.is_some_and(|digits| digits.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')))
    });
    placeholders.chain(std::iter::once(text.len()..text.len())).filter_map(move |place| {
        let gap = text.get(start..place.start);
        start = place.end;
        gap
    })
}
