//! Numbered evidence: what answers cite and quotes are checked against.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Redacted, Redactor};

/// Which source gave a fact, and the query with which a person can see it too.
#[derive(Debug, PartialEq, Eq)]
pub struct Origin {
    pub source: &'static str,
    pub query: String,
    /// Who made the change that is told of. Redaction would otherwise hide an email address.
    accounts: Vec<String>,
}

impl Origin {
    pub fn new(source: &'static str, query: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { source, query: query.into(), accounts: Vec::new() })
    }

    pub fn naming(&self, account: &str) -> Arc<Self> {
        Arc::new(Self { source: self.source, query: self.query.clone(), accounts: vec![account.into()] })
    }

    /// For one text that tells of what all of them do. The first gives its source and query.
    pub fn joined<'a>(origins: impl Iterator<Item = &'a Self> + Clone) -> Option<Arc<Self>> {
        let accounts = origins.clone().flat_map(|origin| &origin.accounts).cloned().collect();
        origins
            .into_iter()
            .next()
            .map(|first| Arc::new(Self { source: first.source, query: first.query.clone(), accounts }))
    }
}

/// The independent kinds of evidence. Confidence is high only when two agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Witness {
    /// What an object asks for.
    Spec,
    /// What Kubernetes reports about it, in its status or in events.
    Status,
    Log,
    Metric,
    Change,
    Alert,
    /// A runbook or any other text that people wrote.
    Document,
}

/// Something seen in the facts, which gets an id once it is cited.
#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    pub witness: Witness,
    pub origin: Arc<Origin>,
    pub at: Option<Timestamp>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct EvidenceId(usize);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub id: EvidenceId,
    pub source: String,
    pub query: Redacted,
    pub at: Option<Timestamp>,
    pub text: Redacted,
}

/// A thread's evidence. An id is never given twice.
#[derive(Clone, Debug)]
pub struct Ledger {
    redactor: Redactor,
    entries: Vec<Evidence>,
    last: Option<EvidenceId>,
    /// Those that cited changes name.
    accounts: BTreeSet<String>,
}

impl Ledger {
    /// `earlier` is what the thread has cited so far, in order of id.
    pub fn new(redactor: Redactor, earlier: Vec<Evidence>) -> Self {
        Self { redactor, last: earlier.last().map(|last| last.id), entries: earlier, accounts: BTreeSet::new() }
    }

    /// For a thread that has given ids up to `last` to evidence which this ledger does not hold.
    pub fn after(self, last: Option<EvidenceId>) -> Self {
        Self { last: self.last.max(last), ..self }
    }

    /// Citing the same observation again gives the same id.
    pub fn cite(&mut self, observation: &Observation) -> EvidenceId {
        let text = self.redactor.redact_sparing(&observation.text, &observation.origin.accounts);
        self.accounts.extend(observation.origin.accounts.clone());
        let query = self.redactor.redact(&observation.origin.query);
        if let Some(known) = self.entries.iter().find(|known| known.text == text && known.query == query) {
            return known.id;
        }
        let id = EvidenceId(self.last.map_or(1, |last| last.0 + 1));
        self.last = Some(id);
        self.entries.push(Evidence { id, source: observation.origin.source.into(), query, at: observation.at, text });
        id
    }

    /// For text that quotes evidence, so that who made a change stays in it.
    pub fn redact(&self, text: &str) -> Redacted {
        self.redactor.redact_sparing(text, &self.accounts)
    }

    pub fn redactor(&self) -> &Redactor {
        &self.redactor
    }

    pub fn get(&self, id: EvidenceId) -> Option<&Evidence> {
        self.entries.binary_search_by_key(&id, |entry| entry.id).ok().map(|index| &self.entries[index])
    }

    pub fn entries(&self) -> &[Evidence] {
        &self.entries
    }
}

impl fmt::Display for EvidenceId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "E{}", self.0)
    }
}

impl FromStr for EvidenceId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.strip_prefix('E').and_then(|digits| digits.parse().ok()).map(Self).ok_or("an evidence id looks like E1")
    }
}

impl From<EvidenceId> for String {
    fn from(id: EvidenceId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for EvidenceId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}
