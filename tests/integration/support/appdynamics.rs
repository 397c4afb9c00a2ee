//! A fake AppDynamics Controller with one application, `Shop`.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use jiff::Timestamp;
use serde_json::{Value, json};

pub const RESPONSE_TIME: &str = "Average Response Time (ms)";
pub const CALLS: &str = "Calls per Minute";
pub const ERRORS: &str = "Errors per Minute";
const MINUTE: i64 = 60_000;

/// A metric's value so many minutes ago. The Controller sends a minute without one as a zero.
pub type Curve = fn(i64) -> Option<i64>;
type Arguments = HashMap<String, String>;

#[derive(Clone, Default)]
pub struct FakeAppDynamics {
    violations: Vec<Value>,
    transactions: Vec<Value>,
    metrics: Vec<(String, &'static str, Curve)>,
    /// Ends the description of each violation that is added from now on.
    pub advice: &'static str,
    /// Lists a second application, which may not be read.
    pub has_a_closed_application: bool,
}

impl FakeAppDynamics {
    /// `status` is `OPEN`, `RESOLVED` or `CANCELLED`.
    pub fn violation(self, rule: &str, tier: &str, minutes_ago: i64, status: &str) -> Self {
        self.violating(
            rule,
            json!({"entityType": "APPLICATION_COMPONENT", "entityId": 1, "name": tier}),
            minutes_ago,
            status,
        )
    }

    pub fn transaction_violation(mut self, rule: &str, transaction: &str, tier: &str) -> Self {
        let id = self.transactions.len() + 1;
        self.transactions.push(json!({"id": id, "name": transaction, "tierName": tier}));
        self.violating(
            rule,
            json!({"entityType": "BUSINESS_TRANSACTION", "entityId": id, "name": transaction}),
            5,
            "OPEN",
        )
    }

    fn violating(mut self, rule: &str, entity: Value, minutes_ago: i64, status: &str) -> Self {
        let start = Timestamp::now().as_millisecond() - minutes_ago * MINUTE;
        self.violations.push(json!({
            "id": self.violations.len(), "name": rule, "severity": "CRITICAL", "incidentStatus": status,
            "startTimeInMillis": start, "endTimeInMillis": if status == "OPEN" { 0 } else { start + MINUTE },
            "description": format!("<b>{rule}</b> started violating<br>and is now <b>critical</b> {}", self.advice),
            "affectedEntityDefinition": entity,
        }));
        self
    }

    pub fn metric(mut self, tier: &str, metric: &'static str, curve: Curve) -> Self {
        self.metrics.push((tier.into(), metric, curve));
        self
    }

    pub fn router(self) -> Router {
        Router::new()
            .route("/controller/rest/applications", get(applications))
            .route("/controller/rest/applications/{id}/{*what}", get(of_application))
            .with_state(Arc::new(self))
    }

    fn metric_data(&self, query: &Arguments) -> Value {
        let (start, end) = between(query);
        let ["Overall Application Performance", "*", wanted] = query["metric-path"].split('|').collect::<Vec<_>>()[..]
        else {
            panic!("unknown path in {query:?}")
        };
        let now = Timestamp::now().as_millisecond() / MINUTE;
        let step = if end - start > 240 * MINUTE { 60 } else { 1 };
        let most = if query.get("rollup").is_some_and(|rollup| rollup == "false") { usize::MAX } else { 1 };
        let series = self.metrics.iter().filter(|(_, metric, _)| *metric == wanted).map(|(tier, metric, curve)| {
            let points = (start / MINUTE..end / MINUTE).step_by(step).take(most).map(|minute| {
                let value = curve(now - minute);
                json!({"startTimeInMillis": minute * MINUTE, "value": value.unwrap_or(0), "count": value.iter().count()})
            });
            let path = format!("Overall Application Performance|{tier}|{metric}");
            json!({"metricName": metric, "metricPath": path, "metricValues": points.collect::<Vec<_>>()})
        });
        let none =
            json!({"metricName": "METRIC DATA NOT FOUND", "metricPath": query["metric-path"], "metricValues": []});
        series.chain([none]).collect()
    }
}

fn between(query: &Arguments) -> (i64, i64) {
    assert_eq!(query["time-range-type"], "BETWEEN_TIMES");
    (query["start-time"].parse().unwrap(), query["end-time"].parse().unwrap())
}

fn reply(query: &Arguments, body: Value) -> Response {
    if query.get("output").is_some_and(|output| output == "JSON") {
        Json(body).into_response()
    } else {
        "<xml/>".into_response()
    }
}

async fn applications(State(fake): State<Arc<FakeAppDynamics>>, Query(query): Query<Arguments>) -> Response {
    let closed = fake.has_a_closed_application.then(|| json!({"id": 8, "name": "Bank"}));
    reply(&query, [json!({"id": 7, "name": "Shop"})].into_iter().chain(closed).collect())
}

async fn of_application(
    State(fake): State<Arc<FakeAppDynamics>>,
    Path((id, what)): Path<(u64, String)>,
    Query(query): Query<Arguments>,
) -> Response {
    let body = match &*what {
        _ if id != 7 => return StatusCode::FORBIDDEN.into_response(),
        "metric-data" => fake.metric_data(&query),
        "business-transactions" => fake.transactions.clone().into(),
        "problems/healthrule-violations" => {
            let (start, _) = between(&query);
            let overlaps = |each: &&Value| each["endTimeInMillis"].as_i64().is_some_and(|end| end == 0 || end >= start);
            fake.violations.iter().filter(overlaps).cloned().collect()
        }
        "tiers" => {
            let tiers: BTreeSet<_> = fake.metrics.iter().map(|(tier, ..)| tier).collect();
            tiers.into_iter().enumerate().map(|(id, name)| json!({"id": id, "name": name})).collect()
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    };
    reply(&query, body)
}
