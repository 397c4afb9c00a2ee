//! A filter in the query DSL. Outside text is only ever a JSON string, in a clause that has no syntax of its own.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::sources::http::escape::lucene_wildcard;
use crate::sources::log_store::{Condition, Filter, Order, Role, SERVER_ERRORS, SEVERE_LEVELS, TROUBLE_STEMS};

pub struct Mapping {
    pub time: String,
    /// For each text field, any keyword field beside it. In text, `shop` would match `shop-staging`.
    pub exact: BTreeMap<String, Option<String>>,
}

impl Mapping {
    /// A field that the filter must match exactly, and that is indexed only as words.
    pub fn inexact<'a>(&self, filter: &'a Filter) -> Option<&'a str> {
        filter.conditions.iter().find_map(|condition| match condition {
            Condition::Is(field, _) | Condition::IsOrLacks(field, _) if self.exact.get(field) == Some(&None) => {
                Some(&**field)
            }
            _ => None,
        })
    }

    pub fn search(&self, filter: &Filter, order: Order, most: usize) -> Value {
        let order = if order == Order::NewestFirst { "desc" } else { "asc" };
        json!({
            "query": self.in_window(filter),
            "size": most,
            // The lines of a stack trace share a millisecond.
            "sort": [{&self.time: {"order": order, "numeric_type": "date"}}, {"_doc": order}],
            "_source": filter.fields.all(),
            "track_total_hits": false,
        })
    }

    pub fn count(&self, filter: &Filter, by: &[&str], most: usize) -> Value {
        let source = |field: &&str| json!({*field: {"terms": {"field": self.exact(field), "missing_bucket": true}}});
        let composite = json!({"size": most, "sources": by.iter().map(source).collect::<Vec<_>>()});
        json!({
            "query": self.in_window(filter),
            "size": 0,
            "aggs": {"streams": {"composite": composite, "aggs": {"first": {"min": {"field": self.time}}}}},
        })
    }

    fn in_window(&self, filter: &Filter) -> Value {
        let (start, end) = (filter.window.start.as_millisecond(), filter.window.end.as_millisecond());
        all([json!({"range": {&self.time: {"gte": start, "lte": end, "format": "epoch_millis"}}}), self.lines(filter)])
    }

    pub fn lines(&self, filter: &Filter) -> Value {
        let fields = &filter.fields;
        let messages = || fields.messages.iter().map(String::as_str);
        let words = |words: &[String]| {
            any(messages().map(|field| json!({"match": {field: {"query": words.join(" "), "operator": "and"}}})))
        };
        let mut clauses: Vec<_> = filter.conditions.iter().map(|condition| self.condition(condition)).collect();
        if let Some(text) = &filter.containing {
            // The index holds words: a wildcard finds part of one, and a phrase finds several.
            let part = format!("*{}*", lucene_wildcard(text));
            clauses.push(any(messages()
                .chain(fields.name(Role::Error))
                .flat_map(|field| [json!({"match_phrase": {field: text}}), in_any_case("wildcard", field, &part)])));
        }
        if filter.only_trouble {
            // A pattern is tried on each word of the index, so a stem ends where a word would.
            let stems = TROUBLE_STEMS.map(|stem| stem.split([' ', '=']).next().unwrap_or(stem)).join("|");
            let signs = format!(".*({stems}).*|{}", SERVER_ERRORS.join("|"));
            let severe = format!("{SEVERE_LEVELS}.*");
            let level = fields.name(Role::Level).map(|level| in_any_case("regexp", level, &severe));
            clauses.push(any(messages().map(|field| in_any_case("regexp", field, &signs)).chain(level)));
        }
        clauses.extend((!filter.with_words.is_empty()).then(|| words(&filter.with_words)));
        clauses.extend(filter.without.iter().map(|flood| not(words(flood))));
        all(clauses)
    }

    fn condition(&self, condition: &Condition) -> Value {
        let is = |field: &str, value: &str| json!({"term": {self.exact(field): value}});
        let has = |field: &str| json!({"exists": {"field": field}});
        match condition {
            Condition::Is(field, value) => is(field, value),
            Condition::IsOrLacks(field, value) => any([is(field, value), not(has(field))]),
            Condition::Has(field) => has(field),
            Condition::Lacks(field) => not(has(field)),
        }
    }

    fn exact<'a>(&'a self, field: &'a str) -> &'a str {
        self.exact.get(field).and_then(Option::as_deref).unwrap_or(field)
    }
}

fn in_any_case(kind: &str, field: &str, pattern: &str) -> Value {
    json!({kind: {field: {"value": pattern, "case_insensitive": true}}})
}

fn all(clauses: impl IntoIterator<Item = Value>) -> Value {
    json!({"bool": {"filter": Value::from_iter(clauses)}})
}

fn any(clauses: impl IntoIterator<Item = Value>) -> Value {
    json!({"bool": {"should": Value::from_iter(clauses)}})
}

fn not(clause: Value) -> Value {
    json!({"bool": {"must_not": [clause]}})
}
