//! Confines a PromQL query to one cluster. Google's endpoint spans every cluster of the project.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::logging::Target;
use crate::sources::http::escape::promql_string;

const KEYWORDS: [&str; 11] =
    ["and", "or", "unless", "atan2", "bool", "offset", "group_left", "group_right", "inf", "nan", "default"];

/// In order: what holds no selector, a name that is called, and a selector.
static TOKEN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let string = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"#;
    let labels = format!(r"(?i:by|without|on|ignoring|group_left|group_right)\s*\((?:{string}|[^)])*\)");
    let name = "[a-zA-Z_:][a-zA-Z0-9_:]*";
    let matchers = format!(r"\{{(?:{string}|[^}}])*\}}");
    let inert = format!(r"{string}|#[^\n]*|\[[^\]]*\]|[0-9.][0-9a-zA-Z.]*|(?:{name}\s+)?{labels}");
    Regex::new(&format!(r"{inert}|{name}\s*\(|(?<name>{name})(?:\s*(?<matchers>{matchers}))?|(?<bare>{matchers})")).ok()
});

pub fn to_cluster(query: &str, target: &Target) -> String {
    let Some(token) = &*TOKEN else { return String::new() };
    let replace = |found: &Captures| pinned(found, target);
    token.replace_all(query, replace).into_owned()
}

fn pinned(found: &Captures, target: &Target) -> String {
    let text = |group| found.name(group).map(|text| text.as_str());
    let whole = found.get(0).map_or("", |whole| whole.as_str());
    let (name, matchers) = (text("name").unwrap_or_default(), text("matchers").or(text("bare")));
    let is_keyword = |word: &str| KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(word));
    if matchers.is_none() && (name.is_empty() || is_keyword(name)) {
        // `metric on (label)` cannot occur, so a name before a list of labels is an operator or an aggregation.
        return whole.into();
    }
    // Metrics of other Google services belong to no cluster.
    if whole.contains("googleapis") {
        return whole.into();
    }
    let label =
        if whole.contains("kubernetes_io:") || whole.contains("kubernetes.io/") { "cluster_name" } else { "cluster" };
    let own =
        matchers.unwrap_or_default().strip_prefix('{').and_then(|rest| rest.strip_suffix('}')).unwrap_or_default();
    let mut all =
        vec![own.trim().trim_end_matches(',').to_owned(), format!("{label}=\"{}\"", promql_string(&target.cluster))];
    all.extend(target.location.as_ref().map(|location| format!("location=\"{}\"", promql_string(location))));
    all.retain(|matcher| !matcher.is_empty());
    format!("{name}{}{{{}}}", if is_keyword(name) { " " } else { "" }, all.join(","))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn pin(query: &str) -> String {
        let target = Target { project: "p".into(), cluster: "prod".parse().unwrap(), location: None };
        to_cluster(query, &target).replace(r#"cluster="prod""#, "@")
    }

    #[test]
    fn every_selector_is_pinned_and_nothing_else() {
        for (query, expected) in [
            ("up", "up{@}"),
            (
                r#"sum by (pod) (rate(a{x="}b",}[5m:1m] offset 1h))"#,
                r#"sum by (pod) (rate(a{x="}b",@}[5m:1m] offset 1h))"#,
            ),
            ("a / on (x) group_left (y) b > bool 1e3", "a{@} / on (x) group_left (y) b{@} > bool 1e3"),
            (
                r#"sum(a) without (x) or {__name__="b"} or (c)"#,
                r#"sum(a{@}) without (x) or {__name__="b",@} or (c{@})"#,
            ),
            ("online unless on (x) bytes", "online{@} unless on (x) bytes{@}"),
            (r#"label_replace(a, "b", "$1", "c", "(.+)")"#, r#"label_replace(a{@}, "b", "$1", "c", "(.+)")"#),
            ("kubernetes_io:container_uptime", r#"kubernetes_io:container_uptime{cluster_name="prod"}"#),
        ] {
            assert_eq!(pin(query), expected);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_label_value_is_never_touched(value in "[ -~]{0,20}") {
            let value = promql_string(&value);
            prop_assert_eq!(pin(&format!("a{{b=\"{value}\"}}")), format!("a{{b=\"{value}\",@}}"));
        }
    }
}
