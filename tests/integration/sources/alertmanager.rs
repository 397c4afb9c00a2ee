use std::collections::HashMap;

use axum::extract::Query;
use axum::routing::get;
use axum::{Json, Router};
use inquest::evidence::{Name, Read};
use inquest::limits;
use serde_json::json;

use super::contract::{Vendor, contract};

pub struct Alertmanager;

impl Vendor for Alertmanager {
    const NAME: &str = "alertmanager";
    const MANY: usize = 300;
    const TAKES_ARGUMENTS: bool = false;

    /// Beside them are a heartbeat and, as by default in the real one, a silenced alert.
    fn holding(count: usize) -> Router {
        let list = async move |Query(query): Query<HashMap<String, String>>| {
            let alert = |severity: &str, state: &str| {
                let labels = json!({"alertname": "Down", "namespace": "shop", "severity": severity});
                json!({"labels": labels, "annotations": {}, "startsAt": "2027-01-02T13:39:00.000Z", "status": {"state": state}})
            };
            let mut alerts = vec![alert("critical", "active"); count];
            alerts.push(alert("none", "active"));
            if query.get("silenced").is_none_or(|wanted| wanted != "false") {
                alerts.push(alert("critical", "suppressed"));
            }
            Json(alerts)
        };
        Router::new().route("/api/v2/alerts", get(list))
    }

    fn holding_back() -> Router {
        Self::holding(limits::FIRING_ALERTS + 1)
    }

    fn read(_namespace: Name) -> Read {
        Read::FiringAlerts
    }
}

contract!(Alertmanager);
