//! VictoriaLogs, and the part of LogsQL that we use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::extract::State;
use axum::routing::post;
use axum::{Form, Json, Router};
use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::syntax::{expression, stages, unquoted};
use super::{Line, Test, grouped, has_word, oldest_first};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    query: String,
    start: Timestamp,
    end: Timestamp,
}

pub fn holding(lines: Vec<Line>) -> Router {
    let stored = oldest_first(lines).into_iter().map(|line| {
        let (at, text) = (line.at.to_string(), line.text.clone());
        line.with("_time", &at).with("_msg", &text)
    });
    Router::new()
        .route("/select/logsql/field_names", post(field_names))
        .route("/select/logsql/query", post(query))
        .with_state(stored.collect::<Arc<[_]>>())
}

fn within<'a>(lines: &'a [Line], request: &Request) -> Vec<&'a Line> {
    lines.iter().filter(|line| (request.start..request.end).contains(&line.at)).collect()
}

async fn field_names(State(lines): State<Arc<[Line]>>, Form(request): Form<Request>) -> Json<Value> {
    assert_eq!(request.query, "*");
    let names: BTreeSet<_> = within(&lines, &request).into_iter().flat_map(|line| line.fields.keys()).collect();
    Json(json!({"values": Value::from_iter(names.into_iter().map(|name| json!({"value": name, "hits": 1})))}))
}

async fn query(State(lines): State<Arc<[Line]>>, Form(request): Form<Request>) -> String {
    let (mut lines, stages) = (within(&lines, &request), stages(&request.query));
    let test = expression(&stages[0], filter);
    lines.retain(|line| test(line));
    let names = |list: &[&str]| list.iter().map(|name| unquoted(name.trim_end_matches(','))).collect::<Vec<_>>();
    let rows: Vec<BTreeMap<String, String>> = match (&stages[1][..], &stages[2][..]) {
        (["fields", fields @ ..], ["sort", "by", "(", "_time", ")", order @ .., "limit", most]) => {
            if order == ["desc"] {
                lines.reverse();
            }
            let fields = names(fields);
            let row =
                |line: &&Line| line.fields.clone().into_iter().filter(|(name, _)| fields.contains(name)).collect();
            lines.iter().take(most.parse().unwrap()).map(row).collect()
        }
        (
            [
                "stats",
                "by",
                "(",
                by @ ..,
                ")",
                "count",
                "(",
                ")",
                "as",
                "lines,",
                "min",
                "(",
                "_time",
                ")",
                "as",
                "began",
            ],
            ["rename", "began", "as", "_time"],
        ) => {
            let row = |(mut row, lines): (BTreeMap<_, _>, Vec<&Line>)| {
                row.extend([("lines".into(), lines.len().to_string()), ("_time".into(), lines[0].at.to_string())]);
                row
            };
            grouped(&lines, &names(by)).into_iter().map(row).collect()
        }
        unknown => panic!("unknown pipes: {unknown:?}"),
    };
    rows.iter().map(|row| format!("{}\n", json!(row))).collect()
}

fn filter(token: &str) -> Test {
    let (field, rest) = token.strip_prefix('"').unwrap().split_once("\":").unwrap();
    let (field, value) = (field.to_owned(), unquoted(rest.trim_start_matches(['=', '~'])));
    match rest.chars().next().unwrap() {
        '*' => Box::new(move |line| !line.field(&field).is_empty()),
        '=' => Box::new(move |line| line.field(&field) == value),
        '"' => Box::new(move |line| has_word(line.field(&field), &value)),
        '~' => {
            let regex = Regex::new(&value).unwrap();
            Box::new(move |line| regex.is_match(line.field(&field)))
        }
        _ => panic!("unknown filter: {token}"),
    }
}
