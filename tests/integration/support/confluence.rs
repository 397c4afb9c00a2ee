//! Confluence's content search. It evaluates the CQL that it is sent, and pages below the limit as Cloud does.

use std::collections::HashMap;

use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

const PAGE: usize = 4;

/// Each page is a title and a body in storage format, in the space `OPS`. Ids count from 1.
pub fn holding(pages: Vec<(String, String)>) -> Router {
    let search = async move |Query(query): Query<HashMap<String, String>>| {
        let matches = |(id, (title, body)): &(usize, &(String, String))| {
            query["cql"].split(" AND ").all(|clause| match clause.split_once(['=', '~']) {
                Some(("type", kind)) => kind == "page",
                Some(("id", wanted)) => wanted == id.to_string(),
                Some(("space", key)) => key == "\"OPS\"",
                Some(("title", wanted)) => wanted == format!("{title:?}"),
                Some(("text ", words)) => {
                    let (words, text): (String, _) =
                        (serde_json::from_str(words).unwrap(), format!("{title} {body}").to_lowercase());
                    let has =
                        |word| text.split([' ', '<', '>', ',']).any(|each| each.trim_end_matches(['s', '.']) == word);
                    words.split(' ').all(|word| word.len() > 1 && has(word.trim_end_matches('s')))
                }
                _ => clause.strip_prefix("space IN (").unwrap().contains("\"OPS\""),
            })
        };
        let from: usize = query.get("cursor").map_or(0, |cursor| cursor.parse().unwrap());
        let mut rest = (1..).zip(&pages).filter(matches).skip(from).map(|(id, (title, body))| {
            let body = query.get("expand").filter(|parts| parts.contains("body.storage")).map(|_| json!({"storage": {"value": body}}));
            json!({"id": id.to_string(), "title": title, "body": body, "_links": {"webui": format!("/spaces/OPS/pages/{id}")}})
        });
        let results: Vec<_> = rest.by_ref().take(PAGE.min(query["limit"].parse().unwrap())).collect();
        let next =
            rest.next().map(|_| format!("/rest/api/content/search?cursor={}&limit=25&cql=x", from + results.len()));
        Json(json!({"results": results, "_links": {"base": "https://wiki.example/wiki", "next": next}}))
    };
    Router::new().route("/rest/api/content/search", get(search))
}
