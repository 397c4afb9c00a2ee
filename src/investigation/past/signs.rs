//! What an incident can be recognised by.

use serde::{Deserialize, Serialize};

use crate::diagnosis::{Cause, Diagnosis};
use crate::evidence::{Facts, LogLine, ObjectRef, Scope, Witness};
use crate::report::CitedCause;
use crate::store::short_id;

/// Enough of a log line to tell which template a piece of evidence came from.
const LINE_START_BYTES: usize = 200;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sign {
    pub likeness: Likeness,
    pub key: String,
}

/// What two incidents with the same sign have in common.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Likeness {
    /// The same object, failing in the same way.
    Fault,
    Alert,
    LogTemplate,
    Cause(ObjectRef),
    Workload(ObjectRef),
}

/// The most telling first. `top` is the cause that the reader is given, which may be a model's own.
pub fn signs(top: Option<&CitedCause>, diagnosis: &Diagnosis, facts: &Facts, scope: &Scope) -> Vec<Sign> {
    let cluster = scope.cluster.to_string();
    let sign = |likeness, parts: &[&str]| Sign { likeness, key: short_id(&[&[cluster.as_str()], parts].concat()) };
    let found = top.and_then(|top| diagnosis.causes.iter().find(|cause| cause.object == top.object));
    let template = found.and_then(|cause| template(cause, facts)).map(|shape| shape.to_string());

    let mut signs = Vec::new();
    signs.extend(top.map(|top| {
        let manner = manner(found.map_or(&top.summary, |cause| &cause.headline));
        sign(Likeness::Fault, &["fault", &top.object.to_string(), &manner, template.as_deref().unwrap_or_default()])
    }));
    signs.extend(scope.alert.as_ref().map(|alert| {
        let place = alert.namespace().or_else(|| alert.host());
        sign(Likeness::Alert, &["alert", &alert.name, place.as_deref().unwrap_or_default()])
    }));
    signs.extend(template.map(|shape| sign(Likeness::LogTemplate, &["log", &shape])));
    signs.extend(top.map(|top| sign(Likeness::Cause(top.object.clone()), &["cause", &top.object.to_string()])));
    let workload = top.and_then(|top| top.workload.as_ref()).or(scope.subjects.first());
    signs.extend(workload.map(|id| sign(Likeness::Workload(id.clone()), &["workload", &id.to_string()])));
    signs
}

/// The wording of a fault, less the names, amounts and times that differ between occurrences.
fn manner(headline: &str) -> String {
    let words = headline.split('`').step_by(2).flat_map(str::split_whitespace);
    let words = words.filter(|word| word.len() > 3 && word.chars().all(char::is_alphabetic));
    words.map(|word| word.trim_end_matches('s')).collect::<Vec<_>>().join(" ")
}

fn template(cause: &Cause, facts: &Facts) -> Option<u64> {
    let quoted = cause.quote.iter().flat_map(|quote| &quote.evidence).find(|seen| seen.witness == Witness::Log)?;
    let starts = |text: &str| {
        let line = text.lines().next().unwrap_or_default();
        line.get(..line.floor_char_boundary(LINE_START_BYTES))
            .is_some_and(|start| !start.is_empty() && quoted.text.contains(start))
    };
    let is_quoted = |line: &LogLine| starts(&line.text) || starts(&line.gist);
    let templates = facts.logs.values().filter(|log| log.origin == quoted.origin).flat_map(|log| &log.templates);
    let candidates = templates.filter(|template| is_quoted(&template.first) || is_quoted(&template.last));
    candidates.max_by_key(|template| (template.severity, template.last.gist.len())).map(|template| template.shape)
}

#[cfg(test)]
mod tests {
    use super::manner;

    #[test]
    fn a_fault_is_the_same_whatever_its_names_and_amounts() {
        let killed = manner("`cart-1` is killed for memory at its limit of 24Mi in 1 pod since 13:39 UTC");
        assert_eq!(killed, manner("`cart-2` is killed for memory at its limit of 1Gi in 3 pod since 09:00 UTC"));
        assert_ne!(killed, manner("`cart-1` cannot pull its image"));
    }
}
