//! What a thread remembers between questions.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::write_up::Draft;
use crate::agent::Transcript;
use crate::evidence::{Evidence, EvidenceId, Ledger, Permitted, Redactor, Scope};
use crate::limits;
use crate::report::Checks;
use crate::report::followup::Findings;
use crate::store::Record;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Session {
    /// Oldest first.
    turns: Vec<Turn>,
    /// All that the turns use, in order of id.
    evidence: Vec<Evidence>,
    /// No id is given twice, even after its evidence is dropped.
    last_id: Option<EvidenceId>,
}

impl Record for Session {
    const COLLECTION: &str = "sessions";
    const FORMAT: u32 = 1;
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Turn {
    pub question_id: String,
    /// Only askers who may read as much are shown this turn.
    pub permitted: Permitted,
    pub scope: Scope,
    pub findings: Findings,
    pub transcript: Transcript,
    pub evidence: BTreeSet<EvidenceId>,
    /// The draft of an incident, which outlives the incident. Only the thread's latest is kept.
    pub postmortem: Option<Draft>,
    pub checks: Checks,
}

impl Session {
    /// The turns before this question that its asker may see.
    pub fn earlier(&mut self, question_id: &str, permitted: &Permitted) -> Vec<&mut Turn> {
        let before = self.turns.iter_mut().take_while(|turn| turn.question_id != question_id);
        before.filter(|turn| permitted.includes(&turn.permitted)).collect()
    }

    /// Includes what an earlier attempt at the same question cited, so that a repeat gives the same ids.
    pub fn ledger(&self, permitted: &Permitted, redactor: &Redactor) -> Ledger {
        let visible = self.turns.iter().filter(|turn| permitted.includes(&turn.permitted));
        let ids: BTreeSet<_> = visible.flat_map(|turn| &turn.evidence).collect();
        let evidence = self.evidence.iter().filter(|each| ids.contains(&each.id)).cloned().collect();
        Ledger::new(redactor.clone(), evidence).after(self.last_id)
    }

    /// The ids that this attempt at a question has given out, and those of an earlier attempt.
    pub fn ids_given_for(&self, question_id: &str, ledger: &Ledger) -> Vec<EvidenceId> {
        let attempt = self.turns.iter().find(|turn| turn.question_id == question_id);
        self.new_ids(ledger).chain(attempt.into_iter().flat_map(|turn| &turn.evidence).copied()).collect()
    }

    fn new_ids<'a>(&self, ledger: &'a Ledger) -> impl Iterator<Item = EvidenceId> + use<'a> {
        let last = self.last_id;
        ledger.entries().iter().map(|each| each.id).filter(move |id| Some(*id) > last)
    }

    /// Replaces the turn with the same question id, if there is one.
    pub fn record(&mut self, turn: Turn, ledger: &Ledger) {
        self.evidence.extend(self.new_ids(ledger).filter_map(|id| ledger.get(id)).cloned());
        self.last_id = self.last_id.max(self.evidence.last().map(|last| last.id));
        let at = self.turns.iter().position(|each| each.question_id == turn.question_id).unwrap_or(self.turns.len());
        if turn.postmortem.is_some() {
            let superseded = self.turns.iter_mut().take(at).filter(|each| each.permitted == turn.permitted);
            superseded.for_each(|each| each.postmortem = None);
        }
        match self.turns.get_mut(at) {
            Some(repeated) => *repeated = turn,
            None => self.turns.push(turn),
        }
        self.shrink();
    }

    /// Drops the oldest turns but the first, which says what the thread is about, and the one with the postmortem.
    fn shrink(&mut self) {
        loop {
            let used: BTreeSet<_> = self.turns.iter().flat_map(|turn| &turn.evidence).collect();
            self.evidence.retain(|each| used.contains(&each.id));
            let bytes = serde_json::to_vec(self).map_or(0, |json| json.len());
            if self.turns.len() <= limits::SESSION_TURNS && bytes <= limits::SESSION_BYTES {
                return;
            }
            let Some(oldest) = (1..self.turns.len() - 1).find(|index| self.turns[*index].postmortem.is_none()) else {
                self.turns.iter_mut().for_each(|turn| turn.transcript.abridge());
                return;
            };
            self.turns.remove(oldest);
        }
    }
}
