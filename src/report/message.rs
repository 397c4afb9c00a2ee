//! The short answer: cause first, and small enough for a phone screen.

use crate::diagnosis::{Cause, Claim, Diagnosis, NextStep, Verdict};
use crate::evidence::text::{clip_markdown, code, count, list};
use crate::evidence::{Ledger, Observation, Scope};
use crate::limits::{FOOTER_CHARS, MESSAGE_CHARS, SUMMARY_CHARS};

/// What the footer leaves.
pub const ROOM: usize = MESSAGE_CHARS - FOOTER_CHARS - 2;
/// A line's citations, which are not known until it is shown.
const CITATION_CHARS: usize = 14;
/// "12 further findings in the postmortem."
const FURTHER_CHARS: usize = 42;
const NOTES: usize = 3;

/// Evidence gets its ids as lines are written, so a line is measured before it is cited.
struct Page<'l> {
    lines: Vec<String>,
    room: usize,
    ledger: &'l mut Ledger,
}

impl Page<'_> {
    /// Whether it fitted.
    fn add(&mut self, label: &str, text: &str, evidence: &[Observation]) -> bool {
        let fits = label.chars().count() + text.chars().count() + CITATION_CHARS <= self.room;
        if fits {
            self.insist(label, text, evidence);
        }
        fits
    }

    fn insist(&mut self, label: &str, text: &str, evidence: &[Observation]) {
        let line = format!("{label}{text}{}", citations(evidence.iter().take(2), self.ledger));
        self.room = self.room.saturating_sub(line.chars().count() + 1);
        self.lines.push(line);
    }

    fn add_claim(&mut self, label: &str, claim: &Claim) -> bool {
        self.add(label, &clip_markdown(&claim.text, SUMMARY_CHARS), &claim.evidence)
    }
}

/// Lines are left out to keep it within `room` characters, but never the top cause or the next step.
pub fn message(room: usize, diagnosis: &Diagnosis, scope: &Scope, ledger: &mut Ledger) -> String {
    let has_others = diagnosis.causes.len() + diagnosis.further.len() > 1;
    let room = room.saturating_sub(if has_others { FURTHER_CHARS } else { 0 });
    let mut page = Page { lines: Vec::new(), room, ledger };
    match diagnosis.causes.split_first() {
        Some((top, others)) => {
            lead_with(top, diagnosis.verdict, &mut page);
            diagnosis.grounds.iter().for_each(|claim| _ = page.add_claim("**Note:** ", claim));
            let shown =
                others.iter().take_while(|cause| page.add("**Separately:** ", &cause.summary, &cause.evidence)).count();
            let unshown = others.len() - shown + diagnosis.further.len();
            if unshown > 0 {
                page.lines.push(format!("{} in the postmortem.", count(unshown, "further finding")));
            }
        }
        None => without_cause(diagnosis, scope, &mut page),
    }
    page.lines.join("\n")
}

fn lead_with(cause: &Cause, verdict: Verdict, page: &mut Page) {
    let (mark, word) = match verdict {
        Verdict::AtRisk => ("🟠", "At risk"),
        Verdict::Inconclusive => ("⚪", "Unexplained"),
        _ => ("🔴", "Hypothesis"),
    };
    let quoted = cause
        .quote
        .iter()
        .flat_map(|quote| &quote.evidence)
        .chain(cause.change.iter().flat_map(|change| &change.evidence));
    let own: Vec<_> =
        cause.evidence.iter().filter(|each| !quoted.clone().any(|quoted| quoted == *each)).cloned().collect();
    page.insist(&format!("{mark} **{word} ({} confidence):** ", cause.confidence), &cause.headline, &own);
    // The next step is never what gets left out.
    let next = format!("**Next:** {}", next_step(&cause.next));
    page.room = page.room.saturating_sub(next.chars().count() + CITATION_CHARS / 2 + 1);
    if let Some(quote) = &cause.quote {
        page.add("", &code(&quote.text), &quote.evidence);
    }
    for (label, claim) in [("**Changed:** ", &cause.change), ("**Impact:** ", &cause.impact)] {
        claim.iter().for_each(|claim| _ = page.add_claim(label, claim));
    }
    cause.related.iter().for_each(|(label, claim)| _ = page.add_claim(&format!("**{label}:** "), claim));
    page.lines.push(next + &citations(&cause.advised_by, page.ledger));
}

fn without_cause(diagnosis: &Diagnosis, scope: &Scope, page: &mut Page) {
    let place = place(scope);
    let heading = match diagnosis.verdict {
        Verdict::Healthy => format!("🟢 **No fault found in {place}:** "),
        Verdict::Recovered => "🟢 **Recovered:** ".into(),
        _ if scope.unknown.is_some() => "⚪ **Cannot tell:** ".into(),
        _ => format!("⚪ **Cannot tell how {place} is doing:** "),
    };
    let labels = std::iter::once(heading.as_str()).chain(std::iter::repeat("**Also:** "));
    let (last, earlier) = diagnosis.grounds.split_last().unzip();
    let earlier = earlier.unwrap_or_default();
    labels.zip(earlier.iter().take(NOTES)).for_each(|(label, claim)| _ = page.add_claim(label, claim));
    last.into_iter()
        .for_each(|claim| _ = page.add_claim(if earlier.is_empty() { &heading } else { "**Now:** " }, claim));
    diagnosis.ruled_out.iter().take(NOTES).for_each(|claim| _ = page.add_claim("**Seen:** ", claim));
}

/// "`shop`", or "the cluster".
pub(super) fn place(scope: &Scope) -> String {
    match scope.namespaces.as_slice() {
        [] => "the cluster".into(),
        namespaces => list(namespaces.iter().map(|namespace| code(namespace)), 3),
    }
}

pub(super) fn next_step(next: &NextStep) -> String {
    next.command.as_ref().map_or(next.advice.clone(), |command| format!("{}: `{command}`", next.advice))
}

pub(super) fn cite(claim: &Claim, ledger: &mut Ledger) -> String {
    clip_markdown(&claim.text, SUMMARY_CHARS) + &citations(claim.evidence.iter().take(2), ledger)
}

/// " [E1] [E2]".
pub(super) fn citations<'o>(evidence: impl IntoIterator<Item = &'o Observation>, ledger: &mut Ledger) -> String {
    evidence.into_iter().map(|observation| format!(" [{}]", ledger.cite(observation))).collect()
}
