//! One escaper for each query language. Outside text reaches a query through these only.

/// What goes between the double quotes of a PromQL string.
pub fn promql_string(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '"' | '\\' => escaped.extend(['\\', character]),
            // Prometheus takes a literal replacement character for broken UTF-8.
            _ if character.is_control() || character == char::REPLACEMENT_CHARACTER => {
                escaped += &format!("\\u{:04x}", u32::from(character));
            }
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A string with its quotes, in PromQL, LogQL or LogsQL. All three take Go's escapes.
pub fn go_string(text: &str) -> String {
    format!("\"{}\"", promql_string(text))
}

/// What goes between the double quotes of a PromQL `=~` matcher, so that it matches `text` alone.
pub fn promql_regex(text: &str) -> String {
    promql_string(&regex_of(text))
}

/// Part of an Elasticsearch `wildcard` pattern that matches `text` alone.
pub fn lucene_wildcard(text: &str) -> String {
    text.replace('\\', r"\\").replace('*', r"\*").replace('?', r"\?")
}

/// An RE2 pattern that matches `text` alone.
pub fn regex_of(text: &str) -> String {
    let mut pattern = String::with_capacity(text.len());
    for character in text.chars() {
        // A hyphen is left alone, so that a namespace's name reads the same in an `=` matcher.
        if r"\.+*?()|[]{}^$".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// An SPL string with its quotes. What SPL cannot escape becomes a wildcard, as `*` always is.
pub fn spl_string(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace(|each: char| each == '`' || each.is_control(), "*"))
}

/// A string of CQL or of a Cloud Logging filter, with its quotes. Neither can hold a control character.
pub fn quoted_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace(char::is_control, " "))
}

/// Words for CQL's `~`, if there are any. Its search operators stay active inside quotes, so only words are kept.
pub fn cql_words(text: &str) -> Option<String> {
    let text = text.to_lowercase();
    let words = text.split(|each: char| !each.is_alphanumeric() && !"-._".contains(each));
    let words: Vec<_> = words.map(|word| word.trim_matches(['-', '.'])).filter(|word| !word.is_empty()).collect();
    (!words.is_empty()).then(|| quoted_string(&words.join(" ")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The escapes used here mean the same in JSON as in PromQL, so its parser is an independent judge.
    fn unquoted(escaped: &str) -> String {
        serde_json::from_str(&format!("\"{escaped}\"")).unwrap()
    }

    const HOSTILE: &str = r#"([ -~]|["\\\n\x00\u{85}\u{fffd}é名]){0,30}"#;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_string_reads_back_as_itself(text in HOSTILE) {
            prop_assert_eq!(serde_json::from_str::<String>(&go_string(&text)).unwrap(), text);
        }

        #[test]
        fn a_wildcard_pattern_has_no_wildcard_left(text in HOSTILE) {
            let (pattern, pair) = (lucene_wildcard(&text), regex::Regex::new(r"(?s)\\(.)").unwrap());
            prop_assert!(!pair.replace_all(&pattern, "").contains(['*', '?', '\\']));
            prop_assert_eq!(pair.replace_all(&pattern, "$1"), text);
        }

        #[test]
        fn an_spl_string_reads_back_as_itself_or_a_wildcard(text in HOSTILE) {
            let read: String = serde_json::from_str(&spl_string(&text)).unwrap();
            prop_assert_eq!(read.chars().count(), text.chars().count());
            prop_assert!(read.chars().zip(text.chars()).all(|(read, given)| read == given || read == '*'));
            prop_assert!(!read.contains('`'));
        }

        #[test]
        fn cql_stays_one_string_without_operators(text in HOSTILE) {
            let read: String = serde_json::from_str(&quoted_string(&text)).unwrap();
            prop_assert_eq!(read, text.replace(char::is_control, " "));
            let words: String = cql_words(&text).map(|words| serde_json::from_str(&words).unwrap()).unwrap_or_default();
            prop_assert!(!words.contains(['*', '?', '~', ':', '(', '[', '"', '\\', 'O']) && !words.contains(" -"));
        }

        #[test]
        fn a_regex_matches_only_its_text(text in HOSTILE, other in HOSTILE) {
            let regex = regex::Regex::new(&format!("^(?:{})$", unquoted(&promql_regex(&text)))).unwrap();
            prop_assert!(regex.is_match(&text));
            prop_assert_eq!(regex.is_match(&other), other == text);
        }
    }
}
