//! Turns a diagnosis into what people read. It never knows where that goes.

mod answer;
pub mod excerpt;
pub mod followup;
pub mod marker;

pub use answer::{Answer, CitedCause, CoverageRow, Usage};

use std::time::Duration;

use crate::diagnosis::Diagnosis;
use crate::evidence::{Facts, Ledger, Scope};

/// The short answer, which leaves room for the footer.
pub fn message(diagnosis: &Diagnosis, scope: &Scope, ledger: &mut Ledger) -> String {
    let _ = (scope, ledger);
    format!("{:?}", diagnosis.verdict)
}

/// One line: what was read and what could not be, alerts, time and cost.
pub fn footer(facts: &Facts, scope: &Scope, usage: &Usage, elapsed: Duration) -> String {
    let _ = (facts, scope, usage, elapsed);
    String::new()
}

/// A whole blameless draft.
pub fn postmortem(diagnosis: &Diagnosis, facts: &Facts, scope: &Scope, ledger: &mut Ledger) -> String {
    let _ = (diagnosis, facts, scope, ledger);
    "# Postmortem draft".into()
}

/// A model's draft, with its timeline replaced by the recorded one and the evidence it cites appended.
pub fn complete_postmortem(draft: &str, diagnosis: &Diagnosis, ledger: &mut Ledger) -> String {
    let _ = (diagnosis, ledger);
    draft.into()
}

/// "postmortem-shop-2027-01-02.md".
pub fn postmortem_file_name(scope: &Scope) -> String {
    let subject = scope.namespaces.first().map_or("cluster", |namespace| namespace);
    format!("postmortem-{subject}-{}.md", scope.window.end.strftime("%F"))
}
