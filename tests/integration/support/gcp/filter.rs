//! The Logging query language, as far as the fake evaluates it. Anything else is a syntax error.

use std::cmp::Ordering;
use std::iter::Peekable;

use jiff::Timestamp;
use regex::Regex;
use serde_json::Value;

pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    LogId(String),
    Anywhere(String),
    Matches(String, Regex),
    Compares(String, String, String),
}

type Tokens<'a> = Peekable<std::vec::IntoIter<&'a str>>;

impl Filter {
    pub fn parse(text: &str) -> Option<Self> {
        let token = Regex::new(r#""(?:[^"\\]|\\["\\])*"|[\w.]+|=~|!=|>=|<=|\S"#).unwrap();
        let mut tokens = token.find_iter(text).map(|found| found.as_str()).collect::<Vec<_>>().into_iter().peekable();
        let filter = all(&mut tokens)?;
        (tokens.peek().is_none() && text.len() <= 20_000 && !text.contains(char::is_control)).then_some(filter)
    }

    pub fn admits(&self, entry: &Value) -> bool {
        let field = |path: &str| path.split('.').fold(entry, |value, key| &value[key]).as_str();
        match self {
            Self::All(all) => all.iter().all(|each| each.admits(entry)),
            Self::Any(any) => any.iter().any(|each| each.admits(entry)),
            Self::Not(inner) => !inner.admits(entry),
            Self::LogId(id) => {
                field("logName").is_some_and(|name| name.ends_with(&format!("/logs/{}", id.replace('/', "%2F"))))
            }
            Self::Anywhere(text) => entry.to_string().to_lowercase().contains(&text.to_lowercase()),
            Self::Matches(path, regex) => field(path).is_some_and(|value| regex.is_match(value)),
            Self::Compares(path, operator, wanted) => field(path).is_some_and(|value| {
                let (value, wanted) = (value.to_lowercase(), wanted.to_lowercase());
                let time = |text: &str| text.parse::<Timestamp>().unwrap();
                let order = if path == "timestamp" { time(&value).cmp(&time(&wanted)) } else { value.cmp(&wanted) };
                match operator.as_str() {
                    ":" => value.contains(&wanted),
                    "=" => order == Ordering::Equal,
                    "!=" => order != Ordering::Equal,
                    ">=" => order != Ordering::Less,
                    _ => order == Ordering::Less,
                }
            }),
        }
    }
}

/// OR binds tighter than AND.
fn all(tokens: &mut Tokens) -> Option<Filter> {
    let any = |tokens: &mut Tokens| joined(tokens, "OR", one).map(Filter::Any);
    joined(tokens, "AND", any).map(Filter::All)
}

fn joined(tokens: &mut Tokens, word: &str, part: fn(&mut Tokens) -> Option<Filter>) -> Option<Vec<Filter>> {
    let mut parts = vec![part(tokens)?];
    while tokens.next_if_eq(&word).is_some() {
        parts.push(part(tokens)?);
    }
    Some(parts)
}

fn one(tokens: &mut Tokens) -> Option<Filter> {
    let string = |token: &str| serde_json::from_str::<String>(token).ok();
    match tokens.next()? {
        "NOT" => Some(Filter::Not(Box::new(one(tokens)?))),
        "(" => all(tokens).filter(|_| tokens.next() == Some(")")),
        "log_id" => match [tokens.next()?, tokens.next()?, tokens.next()?] {
            ["(", id, ")"] => string(id).map(Filter::LogId),
            _ => None,
        },
        text if text.starts_with('"') => string(text).map(Filter::Anywhere),
        path => match (tokens.next()?, string(tokens.next()?)?) {
            ("=~", pattern) => Some(Filter::Matches(path.into(), Regex::new(&pattern).ok()?)),
            (operator @ (":" | "=" | "!=" | ">=" | "<"), value) => {
                Some(Filter::Compares(path.into(), operator.into(), value))
            }
            _ => None,
        },
    }
}
