//! A recorded incident's confirmed answer, and whether another answer agrees with it.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::diagnosis::Verdict;
use crate::evidence::{Kind, Name, ObjectRef, text};
use crate::file;
use crate::report::Answer;

const FILE_NAMES: [&str; 3] = ["case.yaml", "case.yml", "case.json"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub question: String,
    pub namespace: Option<Name>,
    /// Any of them, ranked first, is right. None means that nothing is wrong.
    #[serde(default)]
    causes: Vec<ExpectedCause>,
    verdict: Option<Verdict>,
    #[serde(default)]
    says: Vec<Pattern>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct ExpectedCause {
    kind: Kind,
    name: String,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Pattern(Regex);

impl Case {
    pub fn file_in(directory: &Path) -> Option<PathBuf> {
        FILE_NAMES.iter().map(|name| directory.join(name)).find(|path| path.exists())
    }

    /// JSON is YAML too.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let options = serde_saphyr::options! { with_snippet: false };
        let parse = || anyhow::Ok(serde_saphyr::from_str_with_options(&file::read_text(path)?, options)?);
        parse().with_context(|| format!("cannot read {}", path.display()))
    }

    /// What is wrong with the answer. Nothing, if it is right.
    pub fn faults(&self, answer: &Answer) -> Vec<String> {
        let mut faults = Vec::new();
        let first = answer.causes.first().map(|cause| &cause.object);
        if self.causes.is_empty() {
            // A fault that has passed still has a cause, so a case that expects `recovered` need not name it.
            if first.is_some() && answer.verdict != Verdict::Recovered && self.verdict.is_none() {
                faults.push("expected no cause".into());
            }
        } else if !first.is_some_and(|first| self.causes.iter().any(|cause| cause.is(first))) {
            let expected: Vec<_> = self.causes.iter().map(|cause| format!("{}/{}", cause.kind, cause.name)).collect();
            faults.push(format!("expected {}", expected.join(" or ")));
        }
        match self.verdict {
            Some(verdict) if verdict != answer.verdict => faults.push(format!("expected {}", verdict_name(verdict))),
            None if self.causes.is_empty() && answer.verdict == Verdict::Inconclusive => {
                faults.push("expected healthy".into())
            }
            _ => {}
        }
        let unsaid = self.says.iter().filter(|Pattern(regex)| !regex.is_match(&answer.message));
        faults.extend(unsaid.map(|Pattern(regex)| format!("does not say /{}/", text::one_line(regex.as_str()))));
        faults
    }
}

pub fn verdict_name(verdict: Verdict) -> String {
    serde_json::to_value(verdict).ok().and_then(|name| name.as_str().map(str::to_owned)).unwrap_or_default()
}

impl ExpectedCause {
    fn is(&self, object: &ObjectRef) -> bool {
        self.kind.as_str().eq_ignore_ascii_case(object.kind.as_str()) && self.name == object.name
    }
}

impl TryFrom<String> for ExpectedCause {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        let (kind, name) = text.split_once('/').unwrap_or_default();
        ensure!(
            !kind.is_empty() && !name.is_empty() && !name.contains('/'),
            "a cause is written Kind/name, not {text:?}"
        );
        Ok(Self { kind: Kind::from_typed(kind.trim()), name: name.trim().into() })
    }
}

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(text: String) -> Result<Self, regex::Error> {
        RegexBuilder::new(&text).case_insensitive(true).build().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::report::Usage;

    #[test]
    fn only_the_first_cause_counts_and_no_cause_means_nothing_is_wrong() {
        for (case, verdict, causes, is_right) in [
            ("causes: [ConfigMap/x, deploy/a]", "incident", &["a", "b"][..], true),
            ("causes: [Deployment/b]", "incident", &["a", "b"], false),
            ("causes: [Service/a]", "incident", &["a"], false),
            ("causes: [Deployment/a], verdict: at_risk", "incident", &["a"], false),
            ("causes: []", "healthy", &[], true),
            ("causes: []", "recovered", &["a"], true),
            ("causes: []", "inconclusive", &[], false),
            ("causes: []", "incident", &["a"], false),
            ("says: ['OUT of \\w+']", "healthy", &[], true),
        ] {
            let cause = |name| {
                let object = json!({"cluster": "prod", "kind": "Deployment", "name": name});
                json!({"object": object, "summary": "", "confidence": "low", "evidence": []})
            };
            let answer = json!({
                "verdict": verdict, "causes": causes.iter().map(cause).collect::<Vec<_>>(), "message": "out of memory",
                "postmortem_file_name": "", "evidence": [], "coverage": [], "usage": Usage::default(),
            });
            let parsed: Case = serde_saphyr::from_str(&format!("{{question: why, {case}}}")).unwrap();
            assert_eq!(
                parsed.faults(&serde_json::from_value(answer).unwrap()).is_empty(),
                is_right,
                "{case} {verdict}"
            );
        }
    }
}
