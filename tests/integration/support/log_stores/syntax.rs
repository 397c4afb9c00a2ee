//! The grammar that SPL and LogsQL share: stages between pipes, and terms joined by spaces, OR and NOT.

use std::iter::Peekable;
use std::sync::LazyLock;

use regex::Regex;

use super::Test;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(?:"(?:[^"\\]|\\.)*"|[^\s"|()])+|\S"#).unwrap());

pub fn stages(query: &str) -> Vec<Vec<&str>> {
    let tokens: Vec<_> = TOKEN.find_iter(query).map(|token| token.as_str()).collect();
    tokens.split(|token| *token == "|").map(<[_]>::to_vec).collect()
}

pub fn unquoted(text: &str) -> String {
    if text.starts_with('"') { serde_json::from_str(text).unwrap() } else { text.into() }
}

pub fn expression(tokens: &[&str], term: fn(&str) -> Test) -> Test {
    let mut tokens = tokens.iter().copied().peekable();
    let test = group(&mut tokens, term);
    assert_eq!(tokens.next(), None);
    test
}

/// The two languages bind OR differently, so it must never be mixed with AND.
fn group<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, term: fn(&str) -> Test) -> Test {
    let (mut tests, mut ors) = (vec![operand(tokens, term)], 0);
    while tokens.peek().is_some_and(|token| *token != ")") {
        ors += usize::from(tokens.next_if_eq(&"OR").is_some());
        tests.push(operand(tokens, term));
    }
    assert!(ors == 0 || ors == tests.len() - 1);
    Box::new(
        move |line| if ors == 0 { tests.iter().all(|test| test(line)) } else { tests.iter().any(|test| test(line)) },
    )
}

fn operand<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, term: fn(&str) -> Test) -> Test {
    match tokens.next().unwrap() {
        "NOT" => {
            let test = operand(tokens, term);
            Box::new(move |line| !test(line))
        }
        "(" => {
            let test = group(tokens, term);
            assert_eq!(tokens.next(), Some(")"));
            test
        }
        token => term(token),
    }
}
