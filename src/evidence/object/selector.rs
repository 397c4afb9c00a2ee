//! Label and node selectors.

use std::fmt;

use serde::Deserialize;

use super::Labels;

/// With no terms it matches everything.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Selector {
    pub match_labels: Labels,
    pub match_expressions: Vec<Requirement>,
    /// In a node selector: terms on the node's name.
    pub match_fields: Vec<Requirement>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Requirement {
    pub key: String,
    operator: String,
    values: Vec<String>,
}

pub fn has_labels(labels: &Labels, wanted: &Labels) -> bool {
    wanted.iter().all(|(key, value)| labels.get(key) == Some(value))
}

/// "app=web,tier=front".
pub fn format_labels(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        has_labels(labels, &self.match_labels)
            && self.match_expressions.iter().all(|term| term.accepts(labels.get(&term.key).map(String::as_str)))
    }

    pub fn matches_node(&self, name: &str, labels: &Labels) -> bool {
        self.matches(labels) && self.match_fields.iter().all(|term| term.accepts(Some(name)))
    }
}

impl Requirement {
    fn accepts(&self, value: Option<&str>) -> bool {
        let listed = self.values.iter().any(|each| Some(each.as_str()) == value);
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator.as_str() {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => value.is_some(),
            "DoesNotExist" => value.is_none(),
            "Gt" => order().is_some_and(|order| order.is_gt()),
            "Lt" => order().is_some_and(|order| order.is_lt()),
            _ => false,
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let terms = self.match_expressions.iter().chain(&self.match_fields).map(|term| match term.values.as_slice() {
            [] => format!("{} {}", term.key, term.operator),
            [value] if term.operator == "In" => format!("{}={value}", term.key),
            values => format!("{} {} ({})", term.key, term.operator, values.join(",")),
        });
        let labels = (!self.match_labels.is_empty()).then(|| format_labels(&self.match_labels));
        formatter.write_str(&labels.into_iter().chain(terms).collect::<Vec<_>>().join(","))
    }
}
