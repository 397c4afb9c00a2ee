//! Loki, and the part of LogQL that we use.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::routing::get;
use axum::{Json, Router};
use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::syntax::unquoted;
use super::{Line, grouped, oldest_first};

const STRING: &str = r#""(?:[^"\\]|\\.)*""#;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    start: i64,
    end: i64,
    query: Option<String>,
    limit: Option<usize>,
    direction: Option<String>,
    step: Option<String>,
}

/// A label's name cannot hold a dot.
pub fn holding(mut lines: Vec<Line>) -> Router {
    for line in &mut lines {
        line.fields = line.fields.iter().map(|(name, value)| (name.replace('.', "_"), value.clone())).collect();
    }
    Router::new()
        .route("/loki/api/v1/labels", get(labels))
        .route("/loki/api/v1/label/{name}/values", get(values))
        .route("/loki/api/v1/query_range", get(query_range))
        .with_state(Arc::from(oldest_first(lines)))
}

fn nanoseconds(line: &Line) -> i64 {
    line.at.as_nanosecond().try_into().unwrap()
}

fn within<'a>(lines: &'a [Line], request: &Request) -> impl Iterator<Item = &'a Line> {
    lines.iter().filter(|line| (request.start..request.end).contains(&nanoseconds(line)))
}

fn names(names: BTreeSet<&String>) -> Json<Value> {
    Json(if names.is_empty() { json!({"status": "success"}) } else { json!({"status": "success", "data": names}) })
}

async fn labels(State(lines): State<Arc<[Line]>>, Query(request): Query<Request>) -> Json<Value> {
    names(within(&lines, &request).flat_map(|line| line.fields.keys()).collect())
}

async fn values(
    State(lines): State<Arc<[Line]>>,
    Path(name): Path<String>,
    Query(request): Query<Request>,
) -> Json<Value> {
    names(within(&lines, &request).filter_map(|line| line.fields.get(&name)).collect())
}

async fn query_range(State(lines): State<Arc<[Line]>>, Query(request): Query<Request>) -> Json<Value> {
    let query = request.query.as_deref().unwrap();
    let counting = Regex::new(r"^sum by \((.*?)\) \(count_over_time\((.*) \[(\d+)ms\]\)\)$").unwrap();
    let result: Vec<_> = if let Some(found) = counting.captures(query) {
        let step = request.step.as_ref().unwrap().strip_suffix("ms").unwrap().parse::<usize>().unwrap() * 1_000_000;
        let range = found[3].parse::<i64>().unwrap() * 1_000_000;
        let series = |(metric, lines): (BTreeMap<_, _>, Vec<&Line>)| {
            let points = (request.start..=request.end).step_by(step).filter_map(|at| {
                let count = lines.iter().filter(|line| (at - range + 1..=at).contains(&nanoseconds(line))).count();
                (count > 0).then(|| json!([at as f64 / 1e9, count.to_string()]))
            });
            json!({"metric": metric, "values": Value::from_iter(points)})
        };
        let by: Vec<_> = found[1].split(", ").collect();
        grouped(&select(&found[2], lines.iter().collect()), &by).into_iter().map(series).collect()
    } else {
        let mut lines = select(query, within(&lines, &request).collect());
        if request.direction.as_deref() != Some("forward") {
            lines.reverse();
        }
        let mut streams: BTreeMap<_, Vec<_>> = BTreeMap::new();
        assert!(request.limit <= Some(5_000));
        for line in lines.into_iter().take(request.limit.unwrap_or(100)) {
            streams.entry(&line.fields).or_default().push(json!([nanoseconds(line).to_string(), line.text]));
        }
        streams.into_iter().map(|(stream, values)| json!({"stream": stream, "values": values})).collect()
    };
    Json(json!({"status": "success", "data": {"result": result}}))
}

fn select<'a>(query: &str, mut lines: Vec<&'a Line>) -> Vec<&'a Line> {
    let grammar = format!(r"^\{{\w+=~?{STRING}(, \w+=~?{STRING})*\}}( (\|=|\|~|!~) {STRING})*$");
    assert!(Regex::new(&grammar).unwrap().is_match(query), "not LogQL: {query}");
    let mut needs_a_label = false;
    for found in Regex::new(&format!(r"(\w*)(=~|=|\|=|\|~|!~) ?({STRING})")).unwrap().captures_iter(query) {
        let (label, operator, value) = (&found[1], &found[2], unquoted(&found[3]));
        let pattern = if operator.ends_with('~') { value } else { regex::escape(&value) };
        if label.is_empty() {
            let regex = Regex::new(&pattern).unwrap();
            lines.retain(|line| regex.is_match(&line.text) != (operator == "!~"));
        } else {
            let regex = Regex::new(&format!("^(?:{pattern})$")).unwrap();
            needs_a_label |= !regex.is_match("");
            lines.retain(|line| regex.is_match(line.field(label)));
        }
    }
    assert!(needs_a_label, "every matcher matches an empty label: {query}");
    lines
}
