//! One answer, in the form that `ask --json` prints and every entry point delivers.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::diagnosis::{Cause, Confidence, Verdict};
use crate::evidence::{Coverage, Evidence, EvidenceId, Ledger, ObjectRef, Outcome};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub verdict: Verdict,
    pub causes: Vec<CitedCause>,
    /// Markdown, footer included.
    pub message: String,
    /// The addresses in the message that code built. No other may be shown as a live link.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<String>,
    pub postmortem: Option<String>,
    pub postmortem_file_name: String,
    pub evidence: Vec<Evidence>,
    /// The id under which people can mark it right or wrong, if it gives its thread a new hypothesis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incident: Option<String>,
    pub coverage: Vec<CoverageRow>,
    pub usage: Usage,
    /// A PNG, for the first answer to an alert.
    #[serde(skip)]
    pub chart: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CitedCause {
    pub object: ObjectRef,
    pub workload: Option<ObjectRef>,
    pub summary: String,
    pub confidence: Confidence,
    pub evidence: Vec<EvidenceId>,
}

impl CitedCause {
    pub fn new(cause: &Cause, ledger: &mut Ledger) -> Self {
        Self {
            object: cause.object.clone(),
            workload: cause.workload.clone(),
            summary: cause.summary.clone(),
            confidence: cause.confidence,
            evidence: cause.evidence.iter().map(|observation| ledger.cite(observation)).collect(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CoverageRow {
    pub source: String,
    pub read: String,
    pub outcome: String,
    pub detail: String,
}

impl CoverageRow {
    /// One row for each source, topic and outcome, with the first detail given. A topic is empty only if nothing was found.
    pub fn summarize(coverage: &[Coverage]) -> Vec<Self> {
        let topic = |each: &Coverage| (each.source, each.read.topic().to_owned());
        let found: BTreeSet<_> = coverage.iter().filter(|each| each.outcome == Outcome::Found).map(topic).collect();
        let mut rows: Vec<Self> = coverage
            .iter()
            .filter(|each| each.outcome != Outcome::Empty || !found.contains(&topic(each)))
            .map(|each| Self {
                source: each.source.into(),
                read: each.read.topic().into(),
                outcome: each.outcome.label().into(),
                detail: each.outcome.detail().into(),
            })
            .collect();
        rows.sort();
        rows.dedup_by(|a, b| (&a.source, &a.read, &a.outcome) == (&b.source, &b.read, &b.outcome));
        rows
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub model_requests: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cost_usd: f64,
    /// The model's price is unknown, so the cost was worked out from a cautious one.
    pub cost_is_estimate: bool,
}
