//! Finds the words of the messages that fill a page, so that the next query can look past them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::limits;

/// A flood makes up at least one line in this many.
const ONE_IN: usize = 20;
const MOST_WORDS: usize = 24;

/// The largest first. Each is the common words of its lines, in their order.
pub fn among(messages: &[&str]) -> Vec<Vec<String>> {
    let lines: Vec<_> = messages.iter().map(|message| words(message)).collect();
    let mut uses: HashMap<&str, usize> = HashMap::new();
    lines.iter().flatten().for_each(|word| *uses.entry(word).or_default() += 1);
    let is_many = |count: usize| count * ONE_IN >= lines.len();
    let mut sizes: BTreeMap<Vec<&str>, usize> = BTreeMap::new();
    for line in &lines {
        let common: Vec<_> = line.iter().copied().filter(|word| uses.get(word).copied().is_some_and(is_many)).collect();
        // Varied errors have little more than "error" in common, and leaving that out would hide them all.
        if common.len() >= 2 && 2 * common.len() > line.len() {
            *sizes.entry(common).or_default() += 1;
        }
    }
    let mut floods: Vec<_> = sizes.into_iter().filter(|(_, size)| is_many(*size)).collect();
    floods.sort_by_key(|(_, size)| Reverse(*size));
    let owned = |(words, _): (Vec<&str>, usize)| words.into_iter().map(str::to_owned).collect();
    floods.into_iter().take(limits::FLOODS_IN_A_ROUND).map(owned).collect()
}

/// Only what every store's index also takes for a whole word, and each once.
fn words(message: &str) -> Vec<&str> {
    let pieces = message.split(|each: char| each.is_whitespace() || "\"[]{}()=,;|".contains(each));
    let mut seen = HashSet::new();
    pieces
        .map(|piece| piece.trim_end_matches([':', '.', '!']))
        .filter(|word| word.len() >= 3 && word.bytes().all(|byte| byte.is_ascii_alphabetic()) && seen.insert(*word))
        .take(MOST_WORDS)
        .collect()
}
