//! The one door for outside text.

mod bounds;
mod commands;
mod find;
mod json;
mod keys;
mod pairs;
mod pem;
mod personal;
mod placeholder;
pub(super) mod scan;
mod tokens;
mod urls;
mod values;

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use anyhow::{Context, ensure};
use regex::Regex;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

pub(super) use pem::KeyLines;
pub(super) use placeholder::PREFIX as PLACEHOLDER_PREFIX;

use crate::env::Env;
use crate::limits::REDACTION_PASSES;
use placeholder::Placeholders;

/// Text that has passed a [`Redactor`]. Clones share it. It deserializes only so that our own stored records can be
/// read back.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Redacted(Arc<str>);

/// A log that is being put together from redacted records.
#[derive(Default)]
pub(super) struct RedactedLines(String);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Keys the placeholders. Replicas must share it.
    pub key: Option<SecretString>,
    /// The operator's own regular expressions.
    pub patterns: Vec<String>,
}

impl Settings {
    pub fn apply(&mut self, env: &Env) {
        self.key = env.secret("INQUEST_REDACTION_KEY").or(self.key.take()).or(env.secret("SLACK_SIGNING_SECRET"));
    }
}

/// Cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Redactor {
    placeholders: Placeholders,
    patterns: Arc<[Regex]>,
}

impl Redactor {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let compile = |(index, pattern): (usize, &String)| {
            let regex = Regex::new(pattern)
                .with_context(|| format!("redaction.patterns[{index}] is not a regular expression"))?;
            ensure!(!regex.is_match(""), "redaction.patterns[{index}] matches empty text: make it match a character");
            Ok(regex)
        };
        let key = settings.key.as_ref().map(ExposeSecret::expose_secret).filter(|key| !key.is_empty());
        Ok(Self {
            placeholders: key.map(Placeholders::keyed).unwrap_or_default(),
            patterns: settings.patterns.iter().enumerate().map(compile).collect::<anyhow::Result<_>>()?,
        })
    }

    /// Redacting twice changes nothing more.
    pub fn redact(&self, text: &str) -> Redacted {
        Redacted(self.mask(text).into())
    }

    /// Keeps the email addresses of these accounts, unless one of the operator's own patterns hides them.
    pub(super) fn redact_sparing<'a>(&self, text: &str, accounts: impl IntoIterator<Item = &'a String>) -> Redacted {
        let is_spared = |account: &&String| {
            account.find('@').is_some_and(|at| personal::email(account, at..at + 1) == Some(account))
                && !self.patterns.iter().any(|pattern| pattern.is_match(account))
        };
        let spared = accounts.into_iter().filter(is_spared);
        let restore = |text: String, account: &String| text.replace(&*self.mask(account), account);
        Redacted(spared.fold(self.mask(text).into_owned(), restore).into())
    }

    /// For prose, in which a value ends at its Markdown marks, and may be one that `is_public`.
    pub fn redact_markdown(&self, text: &str, is_public: impl Fn(&str) -> bool) -> Redacted {
        let values = find::secrets(text, &self.patterns).into_iter().filter_map(|found| {
            let value =
                text.get(found)?.trim_start_matches(['`', '*']).split('`').next()?.trim_end_matches(['*', '.', ',']);
            let stays = value.is_empty() || value.starts_with(placeholder::PREFIX) || is_public(value);
            (!stays).then(|| scan::span(text, value))
        });
        Redacted(self.placeholders.replace(text, &values.collect::<Vec<_>>(), text.len()).into())
    }

    /// Redacts a manifest or any other JSON in place, using its structure: secret-looking keys, `name`/`value` pairs
    /// and argument lists.
    pub fn redact_json(&self, json: &mut serde_json::Value) {
        json::redact(self, json);
    }

    /// Borrows the text if it holds nothing to hide.
    pub(super) fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        // Hiding one value can change how its neighbours read.
        for _ in 0..REDACTION_PASSES {
            let secrets = find::secrets(&text, &self.patterns);
            if secrets.is_empty() {
                break;
            }
            text = Cow::Owned(self.placeholders.replace(&text, &secrets, text.len()));
        }
        text
    }

    /// The first `bytes` of the text, masked. The rest is read only to recognise a secret that the cut would split.
    pub(super) fn mask_start(&self, text: &str, bytes: usize) -> String {
        self.placeholders.replace(text, &find::secrets(text, &self.patterns), text.floor_char_boundary(bytes))
    }
}

impl Redacted {
    /// At most `bytes` long, less its middle: an error's context comes first and its root cause last.
    pub(super) fn abridged(self, bytes: usize) -> Self {
        const GAP: &str = " … ";
        const LONGEST_WORD: usize = 60;
        if self.len() <= bytes {
            return self;
        }
        let room = bytes.saturating_sub(GAP.len());
        let (head, _) = self.split_at(self.floor_char_boundary(room - room / 3));
        let (_, tail) = self.split_at(self.ceil_char_boundary(self.len() - room / 3));
        let head = head.rsplit_once(' ').filter(|(_, cut)| cut.len() < LONGEST_WORD).map_or(head, |(kept, _)| kept);
        let tail = tail.split_once(' ').filter(|(cut, _)| cut.len() < LONGEST_WORD).map_or(tail, |(_, kept)| kept);
        Self([head, GAP, tail].concat().into())
    }
}

impl RedactedLines {
    /// Adds each line, after the time if there is one.
    pub fn push(&mut self, at: Option<jiff::Timestamp>, lines: &Redacted) {
        let prefix = at.map(|at| format!("{at} ")).unwrap_or_default();
        for line in lines.split('\n') {
            self.0.extend([&prefix, line, "\n"]);
        }
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn finish(self) -> Redacted {
        Redacted(self.0.into())
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests;
