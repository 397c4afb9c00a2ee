//! What people and pipelines noted about the scope, for the timeline.

use std::cmp::Reverse;

use super::conclusion::{Claim, Moment};
use crate::evidence::text::{clip, code};
use crate::evidence::{Facts, Observation, Witness};
use crate::limits::{EVIDENCE_LOG_CHARS, NOTES_TOLD, QUOTE_CHARS};

/// Newest first.
pub fn moments(facts: &Facts) -> Vec<Moment> {
    let mut notes: Vec<_> = facts.notes.iter().collect();
    notes.sort_by_key(|note| (Reverse(note.at), &*note.text, &note.origin.query));
    notes.dedup_by_key(|note| (note.at, &*note.text));
    let told = notes.into_iter().take(NOTES_TOLD).map(|note| {
        let text = format!("Annotation: {}", clip(&note.text, EVIDENCE_LOG_CHARS));
        let evidence =
            vec![Observation { witness: Witness::Document, origin: note.origin.clone(), at: Some(note.at), text }];
        let text = format!("Noted in {}: {}", note.origin.source, code(&clip(&note.text, QUOTE_CHARS)));
        Moment { at: note.at, claim: Claim { text, evidence } }
    });
    told.collect()
}
