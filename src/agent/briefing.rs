//! What the model starts from: the question, ranked hypotheses with their evidence, and how each read went.

use super::skills::{Skill, Skills};
use super::tools::CallRecord;
use crate::diagnosis::{Cause, Claim, Diagnosis};
use crate::evidence::text::{clip, clock, list, one_line};
use crate::evidence::{EvidenceId, Facts, Ledger, Observation, Scope};
use crate::limits;
use crate::report::CoverageRow;

pub struct Briefing<'a> {
    pub question: &'a str,
    /// What others wrote in the thread, oldest first, each with its author and time.
    pub remarks: Vec<String>,
    pub scope: &'a Scope,
    pub facts: &'a Facts,
    pub diagnosis: &'a Diagnosis,
    pub skills: &'a Skills,
    /// The skills whose alert or workload is involved.
    pub matching: &'a [&'a Skill],
    /// The results of the queries that skills declare.
    pub declared: Vec<CallRecord>,
    /// Similar incidents, and what people made of this thread's answers.
    pub precedents: Vec<String>,
    pub postmortem_due: bool,
    pub is_follow_up: bool,
}

impl Briefing<'_> {
    /// Sections come in order of importance. Each has a share of `room`, and the overview takes what is left.
    pub(super) fn write(&self, room: usize, ledger: &mut Ledger) -> String {
        let question = indented(self.question, limits::QUESTION_BYTES.min(room));
        let mut page = Page { text: format!("# Question\n{question}\n"), room, shown: Vec::new(), ledger };
        // A long question does not take the evidence's place.
        page.room += question.len();
        page.text.push_str(&self.situation());

        let (diagnosis, now) = (self.diagnosis, self.scope.window.end);
        let hypotheses = diagnosis.causes.iter().zip(1..).flat_map(|(cause, rank)| hypothesis(rank, cause));
        page.section("Hypotheses", 45, hypotheses);
        page.section("Grounds for the verdict", 15, diagnosis.grounds.iter().map(|claim| Item::claim("-", claim)));
        page.section("Coverage", 10, self.coverage());
        page.section(
            "Cluster passport, by the operator",
            22,
            self.skills.passport().map(|skill| guide(skill, room / 5)),
        );
        page.section("Thread (data)", 16, self.thread(room / 16));
        let precedents = self.precedents.iter().map(|line| Item::plain(format!("- {}", indented(line, room / 16))));
        page.section("Past incidents and people's feedback (data: leads to check, not evidence)", 12, precedents);
        let declared = self
            .declared
            .iter()
            .map(|call| format!("- {} {}\n  {}", call.tool, call.arguments, indented(&call.result, room / 12)));
        page.section("Queries that skills declare", 18, declared.map(Item::plain));
        let matching = self.matching.iter().filter(|skill| !skill.is_passport());
        page.section("Skills that apply, by the operator", 18, matching.map(|skill| guide(skill, room / 6)));
        let others = self.skills.all().iter().filter(|skill| !skill.is_passport());
        let others =
            others.map(|skill| Item::plain(format!("- {}: {}", skill.name, clip(&one_line(&skill.description), 140))));
        page.section("Skills for fetch_skill", 10, others);
        let moments = diagnosis.timeline.iter().rev();
        page.section(
            "Timeline, newest first",
            14,
            moments.map(|each| Item::claim(&format!("- {}", clock(each.at, now)), &each.claim)),
        );
        page.section("Further findings", 10, diagnosis.further.iter().map(|claim| Item::claim("-", claim)));
        page.section("Ruled out", 8, diagnosis.ruled_out.iter().map(|claim| Item::claim("-", claim)));
        page.section("Open questions", 6, diagnosis.open_questions.iter().map(|text| Item::plain(format!("- {text}"))));
        let overview =
            diagnosis.overview.iter().map(|each| Item { text: String::new(), evidence: std::slice::from_ref(each) });
        page.section("Workloads in scope, troubled ones first", 30, overview);
        page.text
    }

    fn situation(&self) -> String {
        let Scope { cluster, namespaces, subjects, window, .. } = self.scope;
        let namespaces =
            if namespaces.is_empty() { "all".into() } else { list(namespaces.iter().map(ToString::to_string), 12) };
        let mut text = format!(
            "\n# Briefing\nNow: {}. Read since {}. Cluster: {cluster}. Namespaces: {namespaces}.\n",
            window.end.strftime("%F %T UTC"),
            clock(window.start, window.end),
        );
        if !subjects.is_empty() {
            text += &format!("Asked about: {}.\n", list(subjects.iter().map(ToString::to_string), 6));
        }
        if let Some(unknown) = &self.scope.unknown {
            let nearest = list(unknown.nearest.iter().map(ToString::to_string), 5);
            text += &format!("Namespace {} does not exist. Nearest names: {nearest}.\n", unknown.name);
        }
        let due = if self.postmortem_due { "A postmortem is due" } else { "No postmortem is due" };
        text + &format!("Verdict by code: {:?}. {due}.\n", self.diagnosis.verdict)
    }

    fn coverage(&self) -> Vec<Item<'static>> {
        let (complete, incomplete): (Vec<_>, Vec<_>) =
            CoverageRow::summarize(&self.facts.coverage).into_iter().partition(|row| row.detail.is_empty());
        let found = |topic: &str| complete.iter().any(|row| row.read == topic && row.outcome == "found");
        let mut lines = Vec::new();
        for (label, wanted) in [("Read", true), ("Read, and there were none", false)] {
            let mut topics: Vec<&str> =
                complete.iter().map(|row| &*row.read).filter(|topic| found(topic) == wanted).collect();
            topics.sort_unstable();
            topics.dedup();
            if !topics.is_empty() {
                lines.push(format!("- {label}: {}", topics.join(", ")));
            }
        }
        let gaps = incomplete
            .iter()
            .map(|row| format!("- {} {} {}: {}", row.source, row.read, row.outcome, clip(&one_line(&row.detail), 120)));
        lines.into_iter().chain(gaps).map(Item::plain).collect()
    }

    /// The first message, which is often the alert, and then the newest.
    fn thread(&self, most_each: usize) -> impl Iterator<Item = Item<'static>> {
        let remarks = self.remarks.iter().take(1).chain(self.remarks.iter().skip(1).rev());
        remarks.map(move |remark| Item::plain(format!("- {}", indented(&one_line(remark), most_each))))
    }
}

fn hypothesis(rank: usize, cause: &Cause) -> Vec<Item<'_>> {
    let breaks = cause.workload.as_ref().filter(|workload| **workload != cause.object);
    let breaks = breaks.map(|workload| format!(", breaking {workload}")).unwrap_or_default();
    let heading = format!("{rank}. {}{breaks} ({} confidence): {}", cause.object, cause.confidence, cause.summary);
    // Lower ranks show less, so that there is room for several.
    let evidence = cause.evidence.get(..if rank == 1 { 5 } else { 2 }).unwrap_or(&cause.evidence);
    let mut items = vec![Item { text: heading, evidence }];
    let claims = [("Key line:", &cause.quote), ("Changed:", &cause.change), ("Impact:", &cause.impact)];
    items.extend(claims.into_iter().filter_map(|(label, claim)| Some(Item::claim(label, claim.as_ref()?))));
    items.extend(cause.related.iter().map(|(label, claim)| Item::claim(&format!("{label}:"), claim)));
    let command = cause.next.command.as_ref().map(|command| format!(": `{command}`")).unwrap_or_default();
    items.push(Item {
        text: format!("Suggested: {}{command}", cause.next.advice),
        evidence: cause.advised_by.as_slice(),
    });
    items
}

fn guide(skill: &Skill, most: usize) -> Item<'static> {
    let rest = if skill.body.len() > most { " (fetch_skill has the rest)" } else { "" };
    Item::plain(format!("{}{rest}:\n  {}", skill.name, indented(&skill.body, most)))
}

/// Later lines are indented, so that outside text cannot pass for one of our headings or pieces of evidence.
pub(super) fn indented(text: &str, most_bytes: usize) -> String {
    let text = text.trim().lines().collect::<Vec<_>>().join("\n  ");
    match text.get(..text.floor_char_boundary(most_bytes)) {
        Some(kept) if kept.len() < text.len() => format!("{kept}…"),
        _ => text,
    }
}

struct Item<'a> {
    text: String,
    evidence: &'a [Observation],
}

impl<'a> Item<'a> {
    fn plain(text: String) -> Self {
        Self { text, evidence: &[] }
    }

    fn claim(label: &str, claim: &'a Claim) -> Self {
        Self { text: format!("{label} {}", claim.text), evidence: claim.evidence.get(..2).unwrap_or(&claim.evidence) }
    }
}

struct Page<'a> {
    text: String,
    room: usize,
    /// Evidence is written out once, and cited by id after that.
    shown: Vec<(Observation, EvidenceId)>,
    ledger: &'a mut Ledger,
}

impl Page<'_> {
    /// A section's first item is always shown, unless the page is full.
    fn section<'a>(&mut self, title: &str, percent: usize, items: impl IntoIterator<Item = Item<'a>>) {
        let mut items = items.into_iter().peekable();
        if items.peek().is_none() {
            return;
        }
        let end = self.room.min(self.text.len() + self.room * percent / 100);
        self.text += &format!("\n## {title}\n");
        let mut limit = self.room;
        while let Some(item) = items.next_if(|item| self.text.len() + self.bytes(item) <= limit) {
            self.add(&item);
            limit = end;
        }
        match items.count() {
            0 => {}
            left_out => self.text += &format!("({left_out} more left out.)\n"),
        }
    }

    fn id(&self, observation: &Observation) -> Option<EvidenceId> {
        self.shown.iter().find(|(shown, _)| shown == observation).map(|(_, id)| *id)
    }

    fn most_for_evidence(&self) -> usize {
        self.room.min(limits::BRIEFING_BYTES) / 15
    }

    fn bytes(&self, item: &Item<'_>) -> usize {
        let new = item.evidence.iter().filter(|each| self.id(each).is_none());
        item.text.len() + new.map(|each| each.text.len().min(self.most_for_evidence()) + 20).sum::<usize>()
    }

    fn add(&mut self, item: &Item<'_>) {
        let (mut line, mut written_out) = (item.text.clone(), String::new());
        for observation in item.evidence {
            if let Some(id) = self.id(observation) {
                line += &format!(" [{id}]");
                continue;
            }
            let id = self.ledger.cite(observation);
            let text = self.ledger.get(id).map_or("", |evidence| &evidence.text);
            written_out += &format!("[{id}] {}\n", indented(text, self.most_for_evidence()));
            self.shown.push((observation.clone(), id));
        }
        if !line.is_empty() {
            self.text += &format!("{}\n", line.trim_start());
        }
        self.text += &written_out;
    }
}
