//! Finds what to hide: one pass looks for cues, and each cue's rule reads the text around it.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

use super::scan::{is_name, span, split, take};
use super::{commands, keys, pairs, pem, personal, placeholder, tokens, urls};

#[derive(Clone, Copy)]
enum Cue {
    Key,
    Bearer,
    SqlPassword,
    Token(&'static tokens::Shape),
    Program,
    Url,
    At,
    PrivateKey,
}

struct Cues {
    searcher: AhoCorasick,
    kinds: Vec<Cue>,
}

static CUES: LazyLock<Cues> = LazyLock::new(|| {
    let single = [
        ("bearer ", Cue::Bearer),
        ("identified by ", Cue::SqlPassword),
        ("://", Cue::Url),
        (r":\/\/", Cue::Url),
        ("@", Cue::At),
        ("%40", Cue::At),
        (pem::LABEL, Cue::PrivateKey),
    ];
    let (words, kinds): (Vec<&str>, Vec<Cue>) = (keys::CUES.iter().map(|word| (*word, Cue::Key)))
        .chain(tokens::SHAPES.iter().flat_map(|shape| shape.cues().map(move |cue| (cue, Cue::Token(shape)))))
        .chain(commands::cues().map(|program| (program, Cue::Program)))
        .chain(single)
        .unzip();
    let searcher = AhoCorasick::builder().ascii_case_insensitive(true).kind(Some(AhoCorasickKind::DFA)).build(words);
    Cues { searcher: searcher.expect("the cues are few and short"), kinds }
});

/// Sorted and disjoint.
pub fn secrets(text: &str, patterns: &[Regex]) -> Vec<Range<usize>> {
    let mut found = cued(text);
    found.extend(personal::cards(text).map(|card| span(text, card)));
    for pattern in patterns {
        let matches = placeholder::gaps(text).flat_map(|gap| pattern.find_iter(gap));
        found.extend(matches.map(|each| span(text, each.as_str())));
    }
    found.retain(|secret| !secret.is_empty());
    found.sort_unstable_by_key(|secret| secret.start);
    found.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

pub fn has_key_cue(name: &str) -> bool {
    CUES.searcher.find_overlapping_iter(name).any(|cue| matches!(CUES.kinds[cue.pattern()], Cue::Key))
}

/// Time stays linear because a rule reads a bounded stretch, or one that later cues then skip.
fn cued(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut hidden = 0..0;
    let (mut key_end, mut token_end, mut command_end, mut authority_end) = (0, 0, 0, 0);
    for cue in CUES.searcher.find_overlapping_iter(text) {
        if hidden.contains(&cue.start()) {
            continue;
        }
        let (before, from_cue) = split(text, cue.start());
        let (through_cue, after) = split(text, cue.end());
        let secret = match CUES.kinds[cue.pattern()] {
            Cue::Key if cue.start() >= key_end => {
                key_end = cue.end() + take(after, is_name).0.len();
                let (through_key, after_key) = split(text, key_end);
                pairs::value(through_key, after_key)
            }
            Cue::Token(shape) if cue.start() >= token_end => shape.candidate(text, cue.range()).and_then(|token| {
                if token.len() > tokens::LONG {
                    token_end = span(text, token).end;
                }
                shape.accepts(token).then_some(token)
            }),
            Cue::Program if cue.start() >= command_end => {
                let (passwords, rest) = commands::passwords(before, from_cue);
                command_end = text.len() - rest.len();
                found.extend(passwords.into_iter().map(|password| span(text, password)));
                None
            }
            Cue::Url => urls::user_info(after).and_then(|user_info| {
                authority_end = span(text, user_info).end + 1;
                urls::secret(user_info)
            }),
            Cue::At if cue.start() >= authority_end => {
                urls::bare_password(before, from_cue).or_else(|| personal::email(text, cue.range()))
            }
            Cue::Bearer => pairs::bearer(after),
            Cue::SqlPassword => pairs::sql_password(after),
            Cue::PrivateKey => pem::body(through_cue, after),
            Cue::Key | Cue::Token(_) | Cue::Program | Cue::At => None,
        };
        if let Some(secret) = secret {
            hidden = span(text, secret);
            if !secret.starts_with(placeholder::PREFIX) {
                found.push(hidden.clone());
            }
        }
    }
    found
}
