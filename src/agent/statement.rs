//! The optional line in which a model names its cause in a form that code can read.

use std::sync::LazyLock;

use regex::Regex;

use super::prompt::CAUSE_LABEL;
use crate::diagnosis::Confidence;
use crate::evidence::{Kind, Name};

pub enum Statement {
    NothingWrong,
    Cause { kind: Kind, namespace: Option<Name>, name: Name, confidence: Confidence },
}

impl Statement {
    /// The statement, and the message without it. A line that is prose after the label stays in the message.
    pub fn take_from(message: &str) -> (Option<Self>, String) {
        let kept: Vec<_> = message.lines().filter(|line| Self::parse(line).is_none()).collect();
        (message.lines().find_map(Self::parse), kept.join("\n").trim().to_owned())
    }

    fn parse(line: &str) -> Option<Self> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            let object = r"([a-z]+)[ /]+(?:([a-z0-9.-]+)/)?([a-z0-9.:-]*[a-z0-9])";
            let confidence = r"(?:[ ,|(-]+(high|medium|low)(?: confidence)?\)?)?";
            Regex::new(&format!(r"(?-u)^{CAUSE_LABEL} *(?i:(?:none|{object}){confidence})\.?$"))
                .expect("the pattern is valid")
        });
        let plain = line.replace(['*', '`', '#'], "");
        let found = LINE.captures(plain.trim())?;
        let [kind, namespace, name, confidence] = [1, 2, 3, 4].map(|index| found.get(index).map(|part| part.as_str()));
        let Some((kind, name)) = kind.zip(name) else { return Some(Self::NothingWrong) };
        let kind = match Kind::from_typed(kind) {
            Kind::Other(_) => Kind::from(kind.to_owned()),
            built_in => built_in,
        };
        let is_two_words_of_prose = namespace.is_none()
            && confidence.is_none()
            && ![Kind::Node, Kind::External, Kind::ControlPlane].contains(&kind);
        if is_two_words_of_prose {
            return None;
        }
        let confidence = match confidence.map(str::to_lowercase).as_deref() {
            Some("high") => Confidence::High,
            Some("low") => Confidence::Low,
            _ => Confidence::Medium,
        };
        Some(Self::Cause {
            kind,
            namespace: namespace.and_then(|each| each.parse().ok()),
            name: name.parse().ok()?,
            confidence,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_names_an_object_is_taken_out() {
        for (line, expected) in [
            ("CAUSE: ConfigMap shop/cart-config high", Some("ConfigMap shop/cart-config High")),
            ("**CAUSE:** `deploy/shop/cart` (Low confidence).", Some("Deployment shop/cart Low")),
            ("CAUSE: External db.example.com:5432", Some("External /db.example.com:5432 Medium")),
            ("CAUSE: None", Some("none")),
            ("CAUSE: invalid directive", None),
            ("CAUSE: the cart has no memory left", None),
        ] {
            let (statement, message) = Statement::take_from(&format!("{line}\nRest"));
            let read = statement.map(|statement| match statement {
                Statement::NothingWrong => "none".into(),
                Statement::Cause { kind, namespace, name, confidence } => {
                    format!("{kind} {}/{name} {confidence:?}", namespace.as_deref().unwrap_or_default())
                }
            });
            assert_eq!((read.as_deref(), message.contains(line)), (expected, expected.is_none()));
        }
    }
}
