//! What a diagnosis concludes. Its texts are Markdown on one line, with outside text in code spans.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::evidence::{ObjectRef, Observation, Series};

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    pub verdict: Verdict,
    /// Independent faults, the one that was asked about first. Never their symptoms.
    pub causes: Vec<Cause>,
    /// None of them is tied to what was asked about.
    pub is_unlinked: bool,
    /// Faults beyond those, or too weak to call causes.
    pub further: Vec<Claim>,
    /// Why the verdict is what it is; with causes, what the reader should bear in mind about them.
    pub grounds: Vec<Claim>,
    /// Oldest first.
    pub timeline: Vec<Moment>,
    /// What looks suspicious and is not the cause.
    pub ruled_out: Vec<Claim>,
    /// What is not known, and what would settle it.
    pub open_questions: Vec<String>,
    /// One line for each workload in scope, troubled ones first.
    pub overview: Vec<Observation>,
    /// For an alert, the metric that decides the matter.
    pub plot: Option<Plot>,
}

#[derive(Clone, Debug)]
pub struct Plot {
    pub title: String,
    pub series: Series,
    pub threshold: Option<f64>,
    pub changes: Vec<Timestamp>,
    pub onset: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Incident,
    AtRisk,
    Recovered,
    Healthy,
    #[default]
    Inconclusive,
}

impl Verdict {
    pub fn label(self) -> &'static str {
        match self {
            Self::Incident => "incident",
            Self::AtRisk => "at_risk",
            Self::Recovered => "recovered",
            Self::Healthy => "healthy",
            Self::Inconclusive => "inconclusive",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Cause {
    /// The thing to fix.
    pub object: ObjectRef,
    /// The first workload that it breaks.
    pub workload: Option<ObjectRef>,
    /// What is wrong, for where the quote is shown beside it.
    pub headline: String,
    /// The same, standing alone.
    pub summary: String,
    pub confidence: Confidence,
    pub evidence: Vec<Observation>,
    /// The one line most worth showing, word for word as its evidence has it.
    pub quote: Option<Claim>,
    pub change: Option<Claim>,
    pub impact: Option<Claim>,
    /// What else bears on it, each with its label: a commit that made it worse, a failed sync.
    pub related: Vec<(&'static str, Claim)>,
    pub next: NextStep,
    /// The runbook that the next step quotes.
    pub advised_by: Option<Observation>,
    pub onset: Option<Timestamp>,
}

impl Cause {
    pub(super) fn add_related(&mut self, label: &'static str, claim: Claim) {
        self.related.push((label, claim));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    Low,
    Medium,
    High,
}

impl fmt::Display for Confidence {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    pub text: String,
    pub evidence: Vec<Observation>,
}

#[derive(Clone, Debug)]
pub struct Moment {
    pub at: Timestamp,
    pub claim: Claim,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NextStep {
    pub advice: String,
    /// Built by code from a typed action.
    pub command: Option<String>,
}
