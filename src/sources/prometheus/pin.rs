//! Confines any PromQL to one cluster, by adding a matcher to each of its selectors.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Words that are not a metric's name, even with no bracket after them.
const KEYWORDS: [&str; 10] =
    ["and", "or", "unless", "atan2", "bool", "offset", "group_left", "group_right", "inf", "nan"];

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let string = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`"#;
    let name = "[a-zA-Z_:][a-zA-Z0-9_:]*";
    let labels = format!(r#"(?i:by|without|on|ignoring|group_left|group_right)\s*\((?:{string}|[^)])*\)"#);
    let call = format!(r"{name}(?:\s+(?:{labels}))?\s*\(|{name}\s+(?:{labels})");
    let untouched = format!(r"#.*|{string}|\[[^\]]*\]|[0-9][0-9a-zA-Z_.]*|{labels}|{call}");
    let matchers = format!(r"\{{(?<matchers>(?:{string}|[^}}])*)\}}");
    Regex::new(&format!(r"{untouched}|{matchers}|(?<name>{name})(?<braces>\s*\{{(?:{string}|[^}}])*\}})?"))
        .expect("the pattern is valid")
});

pub fn pinned(query: &str, matcher: &str) -> String {
    pinned_by(query, |_| Some(matcher))
}

/// `matcher_for` is given each selector, and may leave it as it is.
pub fn pinned_by<'m>(query: &str, matcher_for: impl Fn(&str) -> Option<&'m str>) -> String {
    let token = |found: &Captures| {
        let whole = found.get_match().as_str();
        let Some(matcher) = matcher_for(whole) else { return whole.into() };
        let name = found.name("name").map(|name| name.as_str());
        match whole.split_once('{') {
            Some((name, rest)) if found.name("matchers").or(found.name("braces")).is_some() => {
                format!("{name}{{{matcher},{rest}")
            }
            _ if name.is_some_and(|name| !KEYWORDS.contains(&&*name.to_lowercase())) => format!("{whole}{{{matcher}}}"),
            _ => whole.into(),
        }
    };
    TOKEN.replace_all(query, token).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_selector_is_pinned_and_nothing_else() {
        for expected in [
            "up{PIN}",
            r#"rate(a:b{PIN,code=~"5..|}"}[5m:1m] offset 1h) > bool 1e3"#,
            r#"{PIN,__name__="up"} or {PIN,job='x'} unless on_call{PIN}"#,
            "sum by (pod, node) (a{PIN}) / ON (pod) group_left (node) sum(by_zone{PIN}) without (x)",
            "a{PIN} * on () group_left b{PIN} and (c{PIN} > Inf) # d\nor ignoring(x) e {PIN,}",
            r#"label_replace(a{PIN}, "to", "$1", "from", "(b{.+})")"#,
        ] {
            assert_eq!(pinned(&expected.replace("{PIN}", "").replace("PIN,", ""), "PIN"), expected);
        }
    }
}
