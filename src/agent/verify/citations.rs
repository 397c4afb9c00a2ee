//! Citations: `[E1]`, and lists such as `[E1, E2]`.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::passages::Passage;
use crate::evidence::{EvidenceId, Ledger};

static CITATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r" ?\[E[0-9]+(?: *[,;–-] *E[0-9]+)*\]").expect("the pattern is valid"));

/// Also as models stray from the form: `(E1)`, `[e1]`, `[see E1 and E2]`, `[E1, 2]`.
static WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    let more = r"(?:[ ,;&/+–-]+(?:(?:and|et|und|y|to) )?(?:[Ee][0-9]+|[0-9]{1,3}))*";
    let label = r"(?:(?:[Ss]ee|[Ee]vidence|[Ss]ources?|[Vv]oir|cf\.?):? )?";
    Regex::new(&format!(r" ?(?:[\[【]{label}[Ee][0-9]+{more}[\]】]|\({label}[Ee][0-9]{{1,3}}{more}\))"))
        .expect("the pattern is valid")
});

/// Every id that the text cites, whether or not it exists.
pub fn cited_ids(text: &str) -> BTreeSet<EvidenceId> {
    CITATION.find_iter(text).flat_map(|found| ids(found.as_str())).filter_map(|id| id.parse().ok()).collect()
}

pub fn has_any(text: &str) -> bool {
    WRITTEN.is_match(text)
}

pub fn without(text: &str) -> String {
    WRITTEN.replace_all(text, "").into_owned()
}

/// Each citation that is false or oddly written: its place, what it becomes, and the ids that do not exist.
pub fn corrections(text: &str, passages: &[Passage], ledger: &Ledger) -> Vec<(Range<usize>, String, Vec<String>)> {
    let in_code = |at: usize| passages.iter().any(|passage| passage.is_code() && passage.range.contains(&at));
    let citations = WRITTEN.find_iter(text).filter(|found| !in_code(found.end() - 1)).filter_map(|found| {
        let (real, made_up): (Vec<_>, Vec<_>) =
            ids(found.as_str()).partition(|id| id.parse().is_ok_and(|id| ledger.get(id).is_some()));
        let stays = if CITATION.is_match(found.as_str()) {
            made_up.is_empty()
        } else {
            // A program's own error code, such as `(E42)`.
            ledger.entries().iter().any(|each| each.text.contains(found.as_str().trim()))
        };
        (!stays).then(|| (found.range(), real.iter().map(|id| format!(" [{id}]")).collect(), made_up))
    });
    citations.collect()
}

fn ids(citation: &str) -> impl Iterator<Item = String> {
    citation
        .split(|each: char| !each.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
        .map(|digits| format!("E{digits}"))
}
