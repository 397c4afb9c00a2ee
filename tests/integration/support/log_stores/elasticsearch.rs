//! An index `logs-1` with dynamic mappings: each string is text, with a keyword field beside it.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::routing::{get, post};
use axum::{Json, Router};
use regex::Regex;
use serde_json::{Value, json};

use super::{Line, Test, grouped, has_word, oldest_first};

struct Index {
    lines: Vec<Line>,
    failed_shards: u32,
}

pub fn holding(lines: Vec<Line>, failed_shards: u32) -> Router {
    let lines = oldest_first(lines).into_iter().map(|line| line.clone().with("message", &line.text)).collect();
    Router::new()
        .route("/{index}/_field_caps", get(field_caps))
        .route("/{index}/_search", post(search))
        .with_state(Arc::new(Index { lines, failed_shards }))
}

fn is_ours(patterns: &str) -> bool {
    patterns.split(',').any(|pattern| wildcard(pattern).is_match("logs-1"))
}

async fn field_caps(State(index): State<Arc<Index>>, Path(patterns): Path<String>) -> Json<Value> {
    let mut fields = json!({"@timestamp": {"date": {}}});
    for name in index.lines.iter().flat_map(|line| line.fields.keys()) {
        fields[name] = json!({"text": {}});
        fields[format!("{name}.keyword")] = json!({"keyword": {}});
        name.split_once('.').into_iter().for_each(|(parent, _)| fields[parent] = json!({"object": {}}));
    }
    Json(json!({"fields": if is_ours(&patterns) { fields } else { json!({}) }}))
}

async fn search(State(index): State<Arc<Index>>, Path(patterns): Path<String>, Json(body): Json<Value>) -> Json<Value> {
    let test = clause(&body["query"]);
    let mut lines: Vec<_> = index.lines.iter().filter(|line| is_ours(&patterns) && test(line)).collect();
    let shards = json!({"total": 3, "failed": index.failed_shards});
    let mut reply = json!({"timed_out": false, "_shards": shards});
    if let Some(sources) = body["aggs"]["streams"]["composite"]["sources"].as_array() {
        let by = sources.iter().map(only).map(|(name, source)| {
            assert_eq!(source["terms"]["field"], format!("{name}.keyword"), "text cannot be aggregated");
            assert_eq!(source["terms"]["missing_bucket"], true);
            name
        });
        let buckets = grouped(&lines, &by.collect::<Vec<_>>()).into_iter().map(|(key, lines)| {
            json!({"key": key, "doc_count": lines.len(), "first": {"value": lines[0].at.as_millisecond() as f64}})
        });
        reply["aggregations"] = json!({"streams": {"buckets": Value::from_iter(buckets)}});
    }
    if body["sort"][0]["@timestamp"]["order"] == "desc" {
        lines.reverse();
    }
    let hit = |line: &Line| {
        let mut source = json!({});
        for (name, value) in line.fields.iter().filter(|(name, _)| list(&body["_source"]).any(|each| each == *name)) {
            match name.split_once('.') {
                Some((parent, rest)) => source[parent][rest] = json!(value),
                None => source[name] = json!(value),
            }
        }
        json!({"_source": source, "sort": [line.at.as_millisecond(), 0]})
    };
    reply["hits"]["hits"] = lines.into_iter().take(body["size"].as_u64().unwrap_or(10) as usize).map(hit).collect();
    Json(reply)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn only(object: &Value) -> (String, Value) {
    let [(key, value)] = object.as_object().unwrap().iter().collect::<Vec<_>>()[..] else { panic!("{object}") };
    (key.clone(), value.clone())
}

fn words(text: &str) -> Vec<String> {
    text.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

fn terms(line: &Line, field: &str) -> Vec<String> {
    field.strip_suffix(".keyword").map_or_else(|| words(line.field(field)), |field| vec![line.field(field).into()])
}

fn wildcard(pattern: &str) -> Regex {
    let pieces = Regex::new(r"\\?.").unwrap();
    let pieces = pieces.find_iter(pattern).map(|piece| match piece.as_str() {
        "*" => ".*".into(),
        "?" => ".".into(),
        piece => regex::escape(piece.strip_prefix('\\').unwrap_or(piece)),
    });
    Regex::new(&format!("(?i)^{}$", pieces.collect::<String>())).unwrap()
}

fn clause(query: &Value) -> Test {
    let (kind, body) = only(query);
    let (field, argument) = only(&body);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    match &*kind {
        "bool" => {
            let tests: Vec<_> = list(&argument).map(clause).collect();
            Box::new(move |line| match &*field {
                "filter" => tests.iter().all(|test| test(line)),
                "should" => tests.iter().any(|test| test(line)),
                "must_not" => !tests.iter().any(|test| test(line)),
                unknown => panic!("unknown occurrence: {unknown}"),
            })
        }
        "range" if field == "@timestamp" && argument["format"] == "epoch_millis" => {
            let range = argument["gte"].as_i64().unwrap()..=argument["lte"].as_i64().unwrap();
            Box::new(move |line| range.contains(&line.at.as_millisecond()))
        }
        "exists" => Box::new(move |line| line.fields.contains_key(&text(&argument))),
        "term" => Box::new(move |line| terms(line, &field).contains(&text(&argument))),
        "match" if argument["operator"] == "and" => {
            let sought = words(&text(&argument["query"]));
            Box::new(move |line| sought.iter().all(|word| has_word(&line.field(&field).to_lowercase(), word)))
        }
        "match_phrase" => {
            let phrase = words(&text(&argument));
            Box::new(move |line| terms(line, &field).windows(phrase.len()).any(|window| window == phrase))
        }
        "wildcard" => {
            let regex = wildcard(&text(&argument["value"]));
            Box::new(move |line| terms(line, &field).iter().any(|term| regex.is_match(term)))
        }
        "regexp" => {
            // It must match one word whole.
            let pattern = text(&argument["value"]).replace('.', r"\w").replace(' ', r"\x00");
            let regex = Regex::new(&format!(r"(?i-u)\b(?:{pattern})\b")).unwrap();
            Box::new(move |line| regex.is_match(line.field(&field)))
        }
        _ => panic!("unknown query: {query}"),
    }
}
