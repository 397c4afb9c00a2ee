//! The SPL that we write, and the check of SPL that we are given.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::sources::http::escape::spl_string;
use crate::sources::log_store::{Condition, Filter, SERVER_ERRORS, TROUBLE_STEMS};

/// Splunk's REST API runs any command, `delete` included, and apps add more. These only filter or reshape each event.
const ALLOWED: [&str; 9] = ["search", "where", "regex", "eval", "rex", "spath", "rename", "fields", "fillnull"];

/// Terms that would override the question's window, or run a search that we have not seen.
static MODIFIER: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(_index_)?(earliest|latest)|(start|end|searchtimespan)\w*(ago|time|timeu|days|hours|minutes)|(minutes|hours|days|months)ago|saved(search|splunk)";
    Regex::new(&format!(r"(?i)(^|[\s(])({names})\s*(=|::)")).expect("the pattern is valid")
});

/// The start of every search, known to only read.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct BaseSearch(String);

impl Default for BaseSearch {
    fn default() -> Self {
        Self("index=*".into())
    }
}

impl fmt::Display for BaseSearch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "search {}", self.0)
    }
}

impl TryFrom<String> for BaseSearch {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.trim();
        let text = text.strip_prefix("search ").unwrap_or(text);
        let bare = without_strings(text)?;
        let mut stages = bare.split('|');
        if stages.next().is_none_or(|terms| terms.trim().is_empty()) {
            return Err("the search must start with terms, such as index=k8s".into());
        }
        for command in stages.map(|stage| stage.split_whitespace().next().unwrap_or_default()) {
            if !ALLOWED.iter().any(|allowed| allowed.eq_ignore_ascii_case(command)) {
                return Err(format!("the command {command:?} is not allowed; use only {}", ALLOWED.join(", ")));
            }
        }
        match MODIFIER.captures(&bare).and_then(|found| found.get(2)) {
            Some(modifier) => Err(format!("{} is not allowed in the search", modifier.as_str())),
            None => Ok(Self(text.into())),
        }
    }
}

/// Refuses whatever could make Splunk see a string's end, and so a command, where we do not.
fn without_strings(text: &str) -> Result<String, &'static str> {
    if text.contains('`') {
        return Err("macros and comments are not allowed in the search");
    }
    let (mut bare, mut open, mut characters) = (String::new(), None, text.chars());
    while let Some(character) = characters.next() {
        match (open, character) {
            (Some('"'), '\\') => _ = characters.next(),
            (Some(quote), _) if character == quote => open = None,
            (Some('"'), _) => {}
            (_, '[' | ']') => return Err("subsearches are not allowed in the search"),
            (_, '\\') | (Some(_), '"' | '|') => return Err("put text with \\, \" or | in double quotes"),
            (None, '"' | '\'') => {
                open = Some(character);
                bare.push(character);
            }
            _ => bare.push(character),
        }
    }
    if open.is_some() { Err("the search has an unclosed quote") } else { Ok(bare) }
}

pub fn terms(filter: &Filter) -> String {
    let all = |words: &[String]| words.iter().map(|word| spl_string(word)).collect::<Vec<_>>().join(" ");
    let within = |text: &str| spl_string(&format!("*{text}*"));
    let mut terms: Vec<_> = filter.conditions.iter().map(condition).collect();
    terms.extend(filter.containing.as_deref().map(within));
    if filter.only_trouble {
        let signs: Vec<_> = TROUBLE_STEMS.map(within).into_iter().chain(SERVER_ERRORS.map(spl_string)).collect();
        terms.push(format!("({})", signs.join(" OR ")));
    }
    terms.extend(filter.with_words.iter().map(|word| spl_string(word)));
    terms.extend(filter.without.iter().map(|words| format!("NOT ({})", all(words))));
    terms.join(" ")
}

fn condition(condition: &Condition) -> String {
    match condition {
        Condition::Is(field, value) => format!("{field}={}", spl_string(value)),
        Condition::IsOrLacks(field, value) => format!("({field}={} OR NOT {field}=*)", spl_string(value)),
        Condition::Has(field) => format!("{field}=*"),
        Condition::Lacks(field) => format!("NOT {field}=*"),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn is_allowed(search: &str) -> bool {
        BaseSearch::try_from(search.to_owned()).is_ok()
    }

    #[test]
    fn a_search_may_filter_and_reshape() {
        assert!(is_allowed("search index=k8s OR index=os"));
        assert!(is_allowed(r#"index=k8s | SPATH | rex "(?<a>[x|y])\"" | eval pod='k.pod' | rename a as b"#));
    }

    #[test]
    fn nothing_else_gets_through() {
        for search in [
            "index=k8s | delete",
            "index=k8s |\n\tCollect index=x",
            "| rest /services",
            "index=k8s [ search x | delete ]",
            "index=k8s `macro`",
            r#"index=k8s "a\\" | delete"#,
            r#"index=k8s \" | delete \""#,
            r#"index=k8s | eval a='"' | delete | eval b='"'"#,
            "index=k8s 'a | delete | search b'",
            r#"index=k8s | "delete""#,
            r#"index=k8s "open"#,
            "index=k8s |",
            "index=k8s earliest = -1y",
            "savedsearch=cleanup",
            "",
        ] {
            assert!(!is_allowed(search), "{search}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn escaped_text_never_leaves_its_string(text in r#"([ -~]|["\\`|\n]|\| delete){0,30}"#) {
            prop_assert_eq!(without_strings(&format!("a={} b", spl_string(&text))), Ok("a=\" b".into()));
        }
    }
}
