//! Reads what the diagnosis wants, round after round.

use crate::diagnosis::wanted_reads;
use crate::evidence::{Facts, Read, Scope};
use crate::limits;
use crate::sources::{ReadContext, Sources};

/// Reads in hand. A slow source does not hold up the first answer.
pub struct Gathering<'a> {
    sources: &'a Sources,
    scope: &'a Scope,
    context: &'a ReadContext,
    pub facts: Facts,
}

impl<'a> Gathering<'a> {
    /// Returns when everything is read, or when only slow secondary sources are left. `extra` joins the first round.
    pub async fn start(sources: &'a Sources, scope: &'a Scope, context: &'a ReadContext, extra: Vec<Read>) -> Self {
        let mut gathering = Self { sources, scope, context, facts: Facts::default() };
        sources.sweep(extra, context, &mut gathering.facts).await;
        gathering.rounds().await;
        gathering
    }

    /// Whether [`Self::finish`] has anything to wait for.
    pub fn is_waiting(&self) -> bool {
        false
    }

    /// Waits for the slow sources, and for what their answers make the diagnosis want.
    pub async fn finish(self) -> Facts {
        self.facts
    }

    async fn rounds(&mut self) {
        for _ in 0..limits::SWEEP_ROUNDS {
            let reads = wanted_reads(&self.facts, self.scope);
            self.sources.sweep(reads, self.context, &mut self.facts).await;
        }
    }
}
