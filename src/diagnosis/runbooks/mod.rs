//! Finds the runbook for a cause. A wrong runbook is a confident wrong answer, so a step becomes the advice only when
//! its page is about both what failed and how, and any doubt leaves a mere mention.

mod page;
mod topics;

use super::background::Trouble;
use super::conclusion::{Cause, Claim, Confidence, NextStep};
use super::finding::{Depth, Finding};
use super::reading::address;
use super::world::World;
use crate::evidence::text::{clip, code, one_line};
use crate::evidence::{Alert, Observation, Read, Runbook, Witness};
use crate::limits::{CAUSES, EVIDENCE_LOG_CHARS, RUNBOOK_STEP_CHARS};
use page::Step;
use topics::{Topic, speaks_of};

const NOT_A_RUNBOOK: Topic = &[
    "postmortem",
    "post-mortem",
    "post mortem",
    "retro",
    "rca",
    "incident report",
    "incident review",
    "meeting",
    "notes",
    "proposal",
    "rfc",
    "design",
    "draft",
];
const RETIRED: Topic = &["deprecated", "obsolete", "archived", "outdated", "superseded", "do not use"];
const OUTSIDERS: Topic = &["provider", "third-party", "third party", "vendor", "external", "psp"];
const REMEDY_HEADINGS: Topic = &["mitigat", "remed", "resol", "fix", "workaround", "what to do"];
const ASIDE_HEADINGS: Topic = &[
    "after",
    "once ",
    "when it recover",
    "history",
    "past ",
    "background",
    "prevent",
    "follow",
    "undo",
    "do not",
    "don't",
];
/// Imperatives that relieve, and those that only pass the matter on.
const REMEDIES: &str = "switch fail failover enable disable set turn flip toggle route reroute redirect shift roll \
    rollback revert scale restart raise increase lower reduce renew rotate drain flush delete free expand activate \
    promote pause stop move";
const ESCALATIONS: &str = "escalate page contact call notify";
const CHECKS: &str = "check confirm verify look inspect find see watch";
const WARNINGS: Topic = &["do not", "don't", "don’t", "never", "avoid"];

pub fn searches(trouble: &Trouble) -> Vec<Read> {
    let word = topic(trouble).and_then(<[_]>::first);
    let by_name = trouble.workloads.iter().take(2).filter_map(|workload| Some(format!("{} {}", workload.name, word?)));
    trouble.host.map(str::to_owned).into_iter().chain(by_name).map(|about| Read::Runbooks { about }).collect()
}

/// The runbooks that these findings' alerts link to.
pub fn linked(world: &World, findings: &[&Finding]) -> Vec<Read> {
    links(world, findings.iter().copied()).take(CAUSES).map(|url| Read::LinkedRunbook { url: url.into() }).collect()
}

fn links<'w, 'f>(world: &World<'w>, findings: impl Iterator<Item = &'f Finding>) -> impl Iterator<Item = &'w str> {
    let seen: Vec<_> = findings.flat_map(|each| &each.evidence).filter(|each| each.witness == Witness::Alert).collect();
    let link = |alert: &'w Alert| ["runbook_url", "runbook"].iter().find_map(|key| alert.annotations.get(*key));
    let links = world.facts.alerts.iter().filter_map(link).map(|url| &**url);
    links.filter(move |url| seen.iter().any(|alert| alert.text.contains(url)))
}

fn topic(trouble: &Trouble) -> Option<Topic> {
    topics::of(trouble.failure, &trouble.findings.first()?.summary)
}

struct Match<'r> {
    runbook: &'r Runbook,
    strength: usize,
    /// Only a page that surely applies has one.
    step: Option<Step>,
}

pub fn advise(world: &World, trouble: &Trouble, depth: Depth, cause: &mut Cause) {
    let links: Vec<_> = links(world, trouble.findings.iter()).collect();
    let is_linked = |runbook: &Runbook| runbook.linked_as.as_deref().is_some_and(|url| links.contains(&url));
    let mut matches: Vec<_> =
        world.facts.runbooks.iter().filter_map(|each| weigh(each, trouble, is_linked(each))).collect();
    matches.sort_by_key(|each| (std::cmp::Reverse((each.step.is_some(), each.strength)), &each.runbook.origin.query));
    let Some(best) = matches.first() else { return };
    let is_tied = matches.iter().any(|other| {
        other.step.is_some() && other.strength == best.strength && other.runbook.title != best.runbook.title
    });
    // A remedy that code has worked out for this very fault is better than a general one.
    let has_own_remedy = cause.change.is_some() || depth == Depth::Cause && cause.next.command.is_some();
    let applies = !is_tied && !has_own_remedy && depth > Depth::Symptom && cause.confidence > Confidence::Low;

    let Runbook { title, origin, text, .. } = best.runbook;
    let observe = |text: &str| Observation {
        witness: Witness::Document,
        origin: origin.clone(),
        at: None,
        text: clip(&format!("Runbook \"{title}\": {}", text.trim()), EVIDENCE_LOG_CHARS),
    };
    let title = code(&clip(title, 70));
    match best.step.as_ref().filter(|_| applies).and_then(|step| Some((step, quote(step)?))) {
        Some((step, quote)) => {
            let evidence = observe(&format!("{}\n{}\n{}", step.headings.join(" > "), whole(step), step.code));
            cause.next = NextStep { advice: format!("the runbook {title} says {quote}"), command: None };
            cause.advised_by = Some(evidence);
        }
        None => cause.add_related("Runbook that may apply", Claim { text: title, evidence: vec![observe(text)] }),
    }
}

fn whole(step: &Step) -> String {
    one_line(&format!("{} {}", step.lead, step.text))
}

/// A step that is cut short may lose its condition, and commands joined on one line mean something else.
fn quote(step: &Step) -> Option<String> {
    let (text, commands) = (whole(step), step.code.replace("\\\n", " "));
    let room = RUNBOOK_STEP_CHARS.checked_sub(text.chars().count())?;
    let rest = match commands.trim() {
        "" => String::new(),
        one if !one.contains(['\n', '`']) && one.chars().count() <= room => format!(" {}", code(one)),
        _ => " (its commands are in the runbook)".into(),
    };
    Some(if text.is_empty() { rest.trim_start().into() } else { code(&text) + &rest })
}

/// `None` for a page that has nothing to do with it.
fn weigh<'r>(runbook: &'r Runbook, trouble: &Trouble, is_linked: bool) -> Option<Match<'r>> {
    let (title, text) = (runbook.title.to_lowercase(), runbook.text.to_lowercase());
    let opening = text.get(..text.floor_char_boundary(200)).unwrap_or_default();
    if speaks_of(&title, NOT_A_RUNBOOK) || speaks_of(&title, RETIRED) || speaks_of(opening, RETIRED) {
        return None;
    }
    let names = |text: &str, name: &str| {
        let mut words = text.split(|each: char| !each.is_alphanumeric() && !"-.".contains(each));
        words.any(|word| word.trim_matches('.') == name) || name.contains('-') && text.contains(&name.replace('-', " "))
    };
    // People call `api.carrier.example` "Carrier".
    let brand = trouble.host.filter(|host| !address::is_ip(host)).and_then(|host| host.rsplit('.').nth(1));
    let brand = brand.filter(|brand| brand.len() > 3 && *brand != "example");
    let names_host = |text: &str| trouble.host.iter().chain(&brand).any(|name| names(text, name));
    let names_workload = |text: &str| trouble.workloads.iter().any(|workload| names(text, &workload.name));
    let page = format!("{title}\n{text}");
    let topic = topic(trouble);
    let fits_failure = topic.is_some_and(|topic| speaks_of(&page, topic));
    let is_about_it = is_linked || names_host(&page) || names_workload(&title);
    let is_titled_otherwise = topic.is_some_and(|topic| is_of_another(&title, topic));
    if !is_linked && (is_titled_otherwise || !fits_failure || !is_about_it && !names_workload(&text)) {
        return None;
    }
    // A page about one of a workload's providers says nothing of another, nor of the workload's own faults.
    let names_a_host = address::in_error(&page, &|_| false).iter().any(|each| each.host.contains('.'));
    let fits_culprit = match trouble.host {
        Some(_) => names_host(&page) || speaks_of(&page, OUTSIDERS) && !names_a_host,
        None => {
            let names_culprit = trouble.findings.first().is_some_and(|root| names(&page, &root.object.name));
            is_about_it && names_culprit && !speaks_of(&title, OUTSIDERS)
        }
    };
    let step = topic.filter(|_| fits_failure && fits_culprit && !is_titled_otherwise);
    let step = step.and_then(|topic| best_step(&runbook.text, topic, &names_host));
    let signs = [is_linked, names_host(&title), names_host(&text), names_workload(&title)];
    let strength = signs.into_iter().chain(topic.map(|topic| speaks_of(&title, topic))).filter(|sign| *sign).count();
    Some(Match { runbook, strength, step })
}

fn is_of_another(text: &str, topic: Topic) -> bool {
    !speaks_of(text, topic) && topics::ALL.iter().any(|other| speaks_of(text, other))
}

/// The first of the steps that best fit, among those that tell the reader to do something about this failure.
fn best_step(markdown: &str, topic: Topic, names_host: &dyn Fn(&str) -> bool) -> Option<Step> {
    let score = |step: &Step| {
        let (headings, text) = (step.headings.join("\n").to_lowercase(), whole(step).to_lowercase());
        let condition =
            text.split([',', ':']).next().filter(|first| first.starts_with("if ") || first.starts_with("when "));
        let is_aside = step.headings.iter().any(|heading| {
            let heading = heading.to_lowercase();
            is_of_another(&heading, topic) || ASIDE_HEADINGS.iter().any(|word| heading.starts_with(word))
        });
        let is_later = ["after", "once ", "when it recover"].iter().any(|word| text.starts_with(word));
        if is_aside
            || is_later
            || speaks_of(&step.lead.to_lowercase(), WARNINGS)
            || condition.is_some_and(|each| is_of_another(each, topic))
        {
            return None;
        }
        let clauses =
            text.split([',', ':', ';']).flat_map(|part| part.split(". ")).flat_map(|part| part.split("then "));
        let verbs: Vec<_> = clauses.filter_map(|clause| clause.split_whitespace().next()).collect();
        let orders = |list: &str| list.split(' ').any(|verb| verbs.contains(&verb));
        let under_remedy = speaks_of(&headings, REMEDY_HEADINGS);
        // A bare command may as well be a check, unless its heading says otherwise.
        let is_remedial_code = !step.code.is_empty() && speaks_of(&headings, REMEDY_HEADINGS) && !orders(CHECKS);
        let action =
            [(orders(REMEDIES), 4), (is_remedial_code, 2), (orders(ESCALATIONS), 1)].into_iter().find(|(is, _)| *is)?.1;
        let only_looks = speaks_of(&text, &["to check", "to see", "to confirm", "to verify", "to find"]);
        let fits = |text: &str| usize::from(speaks_of(text, topic) || names_host(text));
        (!only_looks).then(|| action + 2 * fits(&headings) + condition.map_or(0, fits) + usize::from(under_remedy))
    };
    let scored = page::steps(markdown).into_iter().filter_map(|step| Some((score(&step)?, step)));
    scored.rev().max_by_key(|(score, _)| *score).map(|(_, step)| step)
}
