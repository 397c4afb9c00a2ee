//! Citations: `[E1]`, and lists such as `[E1, E2]`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::passages::Passage;
use crate::evidence::{EvidenceId, Ledger};

static CITATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" ?\[E[0-9]+(?: *[,;–-] *E[0-9]+)*\]").expect("the pattern is valid"));

/// Every id that the text cites, whether or not it exists.
pub fn cited_ids(text: &str) -> BTreeSet<EvidenceId> {
    CITATION.find_iter(text).flat_map(|found| ids(found.as_str())).filter_map(|id| id.parse().ok()).collect()
}

pub fn has_any(text: &str) -> bool {
    CITATION.is_match(text)
}

pub fn without(text: &str) -> String {
    CITATION.replace_all(text, "").into_owned()
}

/// Each citation that names evidence which does not exist: its place, what is left of it, and the false ids.
pub fn false_ones(text: &str, passages: &[Passage], ledger: &Ledger) -> Vec<(Range<usize>, String, String)> {
    let in_code = |at: usize| passages.iter().any(|passage| passage.is_code() && passage.range.contains(&at));
    let citations = CITATION.find_iter(text).filter_map(|found| {
        let (real, made_up): (Vec<_>, Vec<_>) =
            ids(found.as_str()).partition(|id| id.parse().is_ok_and(|id| ledger.get(id).is_some()));
        let kept = real.iter().map(|id| format!(" [{id}]")).collect();
        (!made_up.is_empty() && !in_code(found.end() - 1)).then(|| (found.range(), kept, made_up.join(", ")))
    });
    citations.collect()
}

fn ids(citation: &str) -> impl Iterator<Item = &str> {
    citation.split(|each: char| !each.is_ascii_alphanumeric()).filter(|id| !id.is_empty())
}
