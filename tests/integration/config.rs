//! The config file.

use inquest::config::Config;
use inquest::env::Env;

fn parse(yaml: &str) -> Result<Config, String> {
    let env = Env::from_iter([("WORD", "a: #b $c\n"), ("NUMBER", "5")]);
    Config::parse(yaml, &env).map_err(|error| format!("{error:#}"))
}

#[test]
fn a_variable_is_expanded_quoted_or_not_and_its_value_stays_text() {
    for (written, expected) in [
        ("${WORD}", "a: #b $c"),
        ("\"x-${WORD}\"", "x-a: #b $c"),
        ("'${NUMBER}'", "5"),
        ("${UNSET:-fallback}", "fallback"),
        ("'pa$word$$'", "pa$word$$"),
        ("'$${WORD}'", "${WORD}"),
    ] {
        let config = parse(&format!("redaction:\n  patterns:\n    - {written} # ${{IN_A_COMMENT}}\n")).unwrap();
        assert_eq!(config.redaction.patterns, [expected]);
    }
    assert!(parse("sources:\n  timeout_seconds: ${NUMBER}\n").is_ok());
}

#[test]
fn a_file_with_nothing_set_gives_the_defaults() {
    for yaml in ["", "# later\n", "---\n", "sources:\n  # prometheus:\n"] {
        assert!(parse(yaml).unwrap().redaction.patterns.is_empty());
    }
}

#[test]
fn a_mistake_is_named_with_its_line_and_no_other_text_of_the_file() {
    for (line, expected) in
        [("sorces: {}", "unknown field `sorces`"), ("sources: ${UNSET}", "UNSET"), ("redaction: {}", "duplicate")]
    {
        let error = parse(&format!("redaction: {{ key: opensesame }}\n{line}\n")).unwrap_err();
        assert!(error.contains(expected) && error.contains("line 2") && !error.contains("sesame"), "{error}");
    }
}

#[test]
fn a_value_in_place_of_a_section_is_named_by_its_key() {
    for (yaml, key) in [("slack: xoxb-sesame", "`slack`"), ("sources: {splunk: sesame}", "`sources.splunk`")] {
        let error = parse(yaml).unwrap_err();
        assert!(error.contains(key) && error.contains("keys below it") && !error.contains("sesame"), "{error}");
    }
}
