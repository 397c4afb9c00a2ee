//! The blameless draft. Its times are recorded ones, and what is not known is left open.

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag};

use super::message::{citations, cite, message, next_step, place};
use super::timeline::around_timeline;
use super::{Account, Checks, CoverageRow};
use crate::diagnosis::{Cause, Claim, Diagnosis, Verdict};
use crate::evidence::text::{clip_markdown, code};
use crate::evidence::{Evidence, Facts, Ledger, Scope};
use crate::limits::{POSTMORTEM_LIST_ITEMS, POSTMORTEM_LONG_LIST_ITEMS, SUMMARY_CHARS};

const ONGOING: &str = "The incident is still going on.";
const RECOVERED: &str = "It has recovered.";

/// Code's own draft, for [`complete_postmortem`].
pub fn postmortem(diagnosis: &Diagnosis, facts: &Facts, scope: &Scope, ledger: &mut Ledger) -> String {
    let now = scope.window.end;
    let top = diagnosis.causes.first();
    let mut sections = vec![
        format!("# Postmortem draft: {}, {}", place(scope), now.strftime("%F")),
        format!(
            "Drafted by Inquest at {} UTC from what it could read. It is blameless, and needs a person's review.",
            now.strftime("%T")
        ),
    ];
    let mut section = |title: &str, body: String| sections.push(format!("{title}\n\n{body}"));

    let state = match diagnosis.verdict {
        Verdict::Incident => ONGOING,
        Verdict::AtRisk => "Nothing has failed yet.",
        Verdict::Recovered => RECOVERED,
        Verdict::Healthy => "No fault was found.",
        Verdict::Inconclusive => "The cause is not established.",
    };
    let summary = top.map(|cause| format!("{}{} ", cause.summary, citations(cause.evidence.first(), ledger)));
    let grounds = (!diagnosis.grounds.is_empty()).then(|| format!("\n\n{}", bullets(&diagnosis.grounds, ledger)));
    section(
        "## Summary",
        format!(
            "{}{state}{}",
            summary.map_or(String::new(), |text| format!("{}. ", text.trim_end())),
            grounds.unwrap_or_default()
        ),
    );
    let impacts: Vec<Claim> = diagnosis.causes.iter().filter_map(|cause| cause.impact.clone()).collect();
    section(
        "## Impact",
        lines([bullets(&impacts, ledger), "- Open: how many users or requests were affected.".into()]),
    );
    section("## Timeline", String::new());
    let causes: Vec<String> = diagnosis.causes.iter().map(|cause| root_cause(cause, ledger)).collect();
    section("## Root cause", if causes.is_empty() { "Open: none was found.".into() } else { causes.join("\n\n") });
    if !diagnosis.further.is_empty() {
        section("## Further findings", bullets(&diagnosis.further, ledger));
    }
    section(
        "## Ruled out",
        if diagnosis.ruled_out.is_empty() {
            "Nothing else looked suspicious.".into()
        } else {
            bullets(&diagnosis.ruled_out, ledger)
        },
    );
    let proposed = diagnosis
        .causes
        .iter()
        .map(|cause| format!("- Proposed: {}{}", next_step(&cause.next), citations(&cause.advised_by, ledger)));
    section("## Mitigation", lines(proposed.chain(["- Open: what was done, and when it took effect.".into()])));
    section("## Action items", lines(action_items(top, facts)));
    let unchanged =
        top.filter(|cause| cause.change.is_none()).map(|_| "What set it off? No recorded change accounts for it.");
    let why = top
        .and_then(|cause| cause.change.as_ref())
        .map(|_| "What was the change meant to do, and how did it pass review and tests?");
    let questions = diagnosis.open_questions.iter().map(String::as_str).chain(unchanged).chain(why);
    section("## Open questions", lines(questions.map(|question| format!("- {question}"))));
    section("## What was read", coverage(facts));
    sections.join("\n\n")
}

/// A draft from while the incident lasted, with what the cluster shows now.
pub fn updated_postmortem(
    draft: &str,
    checks: Checks,
    diagnosis: &Diagnosis,
    scope: &Scope,
    ledger: &mut Ledger,
) -> String {
    let draft = draft.replacen(
        ONGOING,
        if checks.first_clear.is_some() { RECOVERED } else { "Whether it is over is open." },
        1,
    );
    let now = scope.window.end.strftime("%F %H:%M UTC");
    format!("{draft}\n\n## Update, {now}\n\n{}", message(super::ROOM, diagnosis, scope, ledger))
}

/// Anyone's draft, with the thread's account in place of its timeline and the evidence it cites appended.
pub fn complete_postmortem(draft: &str, account: &Account<'_>, ledger: &Ledger) -> String {
    let (before, after) = around_timeline(draft);
    let first_section = Parser::new(&before).into_offset_iter().find_map(|(event, range)| match event {
        Event::Start(Tag::Heading { level, .. }) if range.start > 0 || level != HeadingLevel::H1 => Some(range.start),
        _ => None,
    });
    let split = first_section.filter(|start| *start > 0).and_then(|start| before.split_at_checked(start));
    let (opening, before) = split.unwrap_or((&before, ""));
    let (rulings, sections) = (account.rulings().unwrap_or_default(), account.sections());
    let parts = [opening, &rulings, before, &sections, &after].map(str::trim);
    with_evidence(parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"), ledger)
}

/// "postmortem-shop-2027-01-02.md".
pub fn postmortem_file_name(scope: &Scope) -> String {
    let subject = scope.namespaces.first().map_or("cluster", |namespace| namespace);
    format!("postmortem-{subject}-{}.md", scope.window.end.strftime("%F"))
}

fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn bullets(claims: &[Claim], ledger: &mut Ledger) -> String {
    let unlisted = claims.len().saturating_sub(POSTMORTEM_LONG_LIST_ITEMS);
    let items = claims.iter().take(POSTMORTEM_LONG_LIST_ITEMS).enumerate().map(|(index, claim)| {
        let text = if index < POSTMORTEM_LIST_ITEMS {
            cite(claim, ledger)
        } else {
            clip_markdown(&claim.text, SUMMARY_CHARS / 2)
        };
        format!("- {text}")
    });
    lines(items.chain((unlisted > 0).then(|| format!("- and {unlisted} more"))))
}

fn root_cause(cause: &Cause, ledger: &mut Ledger) -> String {
    let heading = format!(
        "**{} {}** ({} confidence): {}{}",
        cause.object.kind,
        code(&cause.object.name),
        cause.confidence,
        cause.headline,
        citations(&cause.evidence, ledger)
    );
    let quote =
        cause.quote.as_ref().map(|quote| format!("> {}{}", code(&quote.text), citations(&quote.evidence, ledger)));
    let change = cause.change.as_ref().map(|change| format!("Trigger: {}", cite(change, ledger)));
    let related = cause.related.iter().map(|(label, claim)| format!("{label}: {}", cite(claim, ledger)));
    [Some(heading), quote, change].into_iter().flatten().chain(related).collect::<Vec<_>>().join("\n\n")
}

fn action_items(top: Option<&Cause>, facts: &Facts) -> Vec<String> {
    let Some(cause) = top else { return vec!["- [ ] Open: none follows from what was read.".into()] };
    let asked = facts.coverage.iter().any(|each| each.read.topic() == "alerts" && each.outcome.is_complete());
    let alerted = facts
        .alerts
        .iter()
        .any(|alert| alert.label("namespace") == cause.workload.as_ref().unwrap_or(&cause.object).namespace.as_deref());
    let items = [
        Some(format!(
            "Fix {} {} where its configuration is kept, so that the fault does not return.",
            cause.object.kind,
            code(&cause.object.name)
        )),
        cause.change.as_ref().map(|_| "Add a check that would have stopped this change before it went out.".into()),
        (asked && !alerted).then(|| "Add an alert for this failure: none was firing for it.".into()),
    ];
    items.into_iter().flatten().map(|item| format!("- [ ] {item} (Owner: open)")).collect()
}

fn coverage(facts: &Facts) -> String {
    let (whole, gaps): (Vec<_>, Vec<_>) =
        CoverageRow::summarize(&facts.coverage).into_iter().partition(|row| row.detail.is_empty());
    let by_source = whole.chunk_by(|one, other| one.source == other.source).filter_map(|rows| {
        let mut topics: Vec<&str> = rows.iter().map(|row| row.read.as_str()).collect();
        topics.dedup();
        Some(format!("- {}: {}", rows.first()?.source, topics.join(", ")))
    });
    lines(by_source.chain(
        gaps.iter().map(|row| format!("- {}, {} ({}): {}", row.source, row.read, row.outcome, code(&row.detail))),
    ))
}

fn with_evidence(draft: String, ledger: &Ledger) -> String {
    let cited = ledger.entries().iter().filter(|evidence| draft.contains(&format!("[{}]", evidence.id)));
    let entries: Vec<String> = cited.map(entry).collect();
    if entries.is_empty() { draft + "\n" } else { format!("{draft}\n\n## Evidence\n\n{}\n", entries.join("\n\n")) }
}

fn entry(evidence: &Evidence) -> String {
    // An indented block has no closing fence for its text to imitate.
    let text = lines(
        evidence
            .text
            .lines()
            .map(|line| format!("    {}", line.replace(|each: char| each.is_control() && each != '\t', " "))),
    );
    let at = evidence.at.map_or(String::new(), |at| format!(", {}", at.strftime("%F %T UTC")));
    format!("**{}** ({}{at}) {}\n\n{text}", evidence.id, evidence.source, code(&evidence.query))
}
