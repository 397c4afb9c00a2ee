//! Splunk's search jobs, and the part of SPL that we use.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use regex::Regex;
use serde_json::json;

use super::syntax::{expression, stages, unquoted};
use super::{Line, Test, grouped, has_word, oldest_first};

type Arguments = HashMap<String, String>;
type Row = BTreeMap<String, String>;

/// Every line is in the index `main`, unless it has a field `index`.
#[derive(Clone, Default)]
pub struct FakeSplunk {
    lines: Arc<Vec<Line>>,
    jobs: Arc<Mutex<HashMap<String, Job>>>,
    pub never_finishes: bool,
    /// What each job says of itself, as a type and a text.
    pub message: Option<(&'static str, &'static str)>,
}

struct Job {
    rows: Vec<Row>,
    polls: usize,
}

impl FakeSplunk {
    pub fn holding(mut lines: Vec<Line>) -> Self {
        lines.iter_mut().for_each(|line| _ = line.fields.entry("index".into()).or_insert("main".into()));
        Self { lines: oldest_first(lines).into(), ..Self::default() }
    }

    pub fn router(&self) -> Router {
        let jobs = Router::new()
            .route("/", post(start))
            .route("/{id}", get(status))
            .route("/{id}/results", post(results))
            .route("/{id}/control", post(control));
        Router::new().nest("/services/search/v2/jobs", jobs).with_state(self.clone())
    }

    /// Those that have not been cancelled.
    pub fn jobs(&self) -> usize {
        self.jobs.lock().unwrap().len()
    }
}

fn reply(arguments: &Arguments, status: StatusCode, body: serde_json::Value) -> Response {
    match arguments.get("output_mode").map(String::as_str) {
        Some("json") => (status, Json(body)).into_response(),
        _ => (status, "<response/>").into_response(),
    }
}

async fn start(State(splunk): State<FakeSplunk>, Form(form): Form<Arguments>) -> Response {
    let window = form["earliest_time"].parse::<i64>().unwrap()..form["latest_time"].parse().unwrap();
    let lines = splunk.lines.iter().rev().filter(|line| window.contains(&line.at.as_second()));
    let rows = evaluate(&form["search"], lines.collect());
    splunk.jobs.lock().unwrap().insert(form["id"].clone(), Job { rows, polls: 0 });
    reply(&form, StatusCode::CREATED, json!({"sid": form["id"]}))
}

async fn status(State(splunk): State<FakeSplunk>, Path(id): Path<String>, Query(query): Query<Arguments>) -> Response {
    let mut jobs = splunk.jobs.lock().unwrap();
    let Some(job) = jobs.get_mut(&id) else { return StatusCode::NOT_FOUND.into_response() };
    job.polls += 1;
    if job.polls == 1 {
        return StatusCode::NO_CONTENT.into_response();
    }
    let messages: Vec<_> = splunk.message.iter().map(|(kind, text)| json!({"type": kind, "text": text})).collect();
    let is_failed = splunk.message.is_some_and(|(kind, _)| kind == "FATAL");
    let content = json!({"isDone": !splunk.never_finishes, "isFailed": is_failed, "messages": messages});
    reply(&query, StatusCode::OK, json!({"entry": [{"content": content}]}))
}

async fn results(State(splunk): State<FakeSplunk>, Path(id): Path<String>, Form(form): Form<Arguments>) -> Response {
    let job = &splunk.jobs.lock().unwrap()[&id];
    if job.polls < 2 || splunk.never_finishes {
        return StatusCode::NO_CONTENT.into_response();
    }
    let most = form.get("count").map_or(100, |count| count.parse().unwrap());
    let rows: Vec<_> = job.rows.iter().take(if most == 0 { usize::MAX } else { most }).collect();
    reply(&form, StatusCode::OK, json!({"preview": false, "messages": [], "results": rows}))
}

async fn control(State(splunk): State<FakeSplunk>, Path(id): Path<String>, Form(form): Form<Arguments>) -> Response {
    assert_eq!(form["action"], "cancel");
    splunk.jobs.lock().unwrap().remove(&id);
    reply(&form, StatusCode::OK, json!({"messages": []}))
}

fn evaluate(search: &str, mut lines: Vec<&Line>) -> Vec<Row> {
    assert!(search.starts_with("search "));
    let seconds = |line: &Line| format!("{:.6}", line.at.as_microsecond() as f64 / 1e6);
    let (mut has_time, mut filled) = (false, Vec::new());
    for stage in stages(search) {
        match &stage[..] {
            ["search", terms @ ..] => {
                let test = expression(terms, term);
                lines.retain(|line| test(line));
            }
            ["head", most] => lines.truncate(most.parse().unwrap()),
            ["tail", most] => lines = lines.into_iter().rev().take(most.parse().unwrap()).collect(),
            ["eval", "at=_time"] => has_time = true,
            ["fillnull", r#"value="""#, names @ ..] => filled = names.to_vec(),
            ["fieldsummary"] => {
                let names: BTreeSet<_> = lines.iter().flat_map(|line| line.fields.keys()).collect();
                return names.into_iter().map(|name| Row::from([("field".into(), name.clone())])).collect();
            }
            ["stats", "count", "min", "(", "_time", ")", "as", "at", "by", by @ ..] => {
                lines.retain(|line| by.iter().all(|name| filled.contains(name) || line.fields.contains_key(*name)));
                let row = |(mut row, lines): (Row, Vec<&Line>)| {
                    row.extend([
                        ("count".into(), lines.len().to_string()),
                        ("at".into(), seconds(lines.last().unwrap())),
                    ]);
                    row
                };
                return grouped(&lines, by).into_iter().map(row).collect();
            }
            ["table", names @ ..] => {
                let row = |line: &Line| {
                    let mut row = line.fields.clone();
                    row.insert("_raw".into(), line.text.clone());
                    row.extend(has_time.then(|| ("at".into(), seconds(line))));
                    row.retain(|name, _| names.contains(&&**name));
                    row
                };
                return lines.into_iter().map(row).collect();
            }
            unknown => panic!("unknown SPL: {unknown:?}"),
        }
    }
    panic!("{search} names no fields")
}

fn term(token: &str) -> Test {
    let wildcards =
        |pattern: &str| Regex::new(&format!("(?is)^{}$", regex::escape(pattern).replace(r"\*", ".*"))).unwrap();
    if let Some((field, value)) = token.split_once('=').filter(|_| !token.starts_with('"')) {
        let (field, pattern) = (field.to_owned(), wildcards(&unquoted(value)));
        return Box::new(move |line| line.fields.get(&field).is_some_and(|value| pattern.is_match(value)));
    }
    let text = unquoted(token).to_lowercase();
    if text.contains('*') {
        let pattern = wildcards(&text);
        return Box::new(move |line| pattern.is_match(&line.text));
    }
    Box::new(move |line| has_word(&line.text.to_lowercase(), &text))
}
