//! Alertmanager's webhook, whose shape Grafana's shares.

use serde::Deserialize;
use serde_json::value::RawValue;
use url::form_urlencoded;

use super::{LooseLabels, Parsed, Reported, real_time};

#[derive(Deserialize)]
struct Group<'a> {
    status: Option<String>,
    #[serde(borrow)]
    alerts: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Alert {
    status: Option<String>,
    labels: LooseLabels,
    annotations: LooseLabels,
    starts_at: Option<String>,
    #[serde(rename = "generatorURL")]
    generator_url: Option<String>,
    fingerprint: Option<String>,
}

pub fn parse(body: &[u8]) -> Parsed {
    let group: Group = serde_json::from_slice(body)?;
    Ok(group.alerts.iter().map(|alert| read(alert, group.status.as_deref())).collect())
}

fn read(alert: &RawValue, group_status: Option<&str>) -> Option<Reported> {
    let alert: Alert = serde_json::from_str(alert.get()).ok()?;
    let labels = alert.labels.into_text();
    Some(Reported {
        name: labels.get("alertname")?.clone(),
        labels,
        annotations: alert.annotations.into_text(),
        started_at: real_time(alert.starts_at.and_then(|time| time.parse().ok())),
        is_resolved: alert.status.as_deref().or(group_status) == Some("resolved"),
        expression: alert.generator_url.as_deref().and_then(expression),
        fingerprint: alert.fingerprint.filter(|fingerprint| !fingerprint.is_empty()),
        event: None,
    })
}

/// The address may be relative.
fn expression(generator_url: &str) -> Option<String> {
    let mut arguments = form_urlencoded::parse(generator_url.split_once('?')?.1.as_bytes());
    arguments.find(|(name, _)| name == "g0.expr").map(|(_, expression)| expression.into_owned())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn each_alert_has_its_own_status_and_expression() {
        let body = json!({ "status": "firing", "alerts": [
            { "labels": { "alertname": "A", "code": 500 }, "annotations": null, "startsAt": "0001-01-01T00:00:00Z",
              "generatorURL": "/graph?g0.expr=up%7Bjob%3D%22a%22%7D+%3D%3D+0&g0.tab=1" },
            { "labels": { "alertname": "B" }, "status": "resolved" },
        ] });
        let alerts: Vec<_> = super::parse(body.to_string().as_bytes()).unwrap().into_iter().flatten().collect();
        assert_eq!(alerts[0].expression.as_deref(), Some(r#"up{job="a"} == 0"#));
        assert_eq!((alerts[0].started_at, &*alerts[0].labels["code"]), (None, "500"));
        assert_eq!((alerts[0].is_resolved, alerts[1].is_resolved), (false, true));
    }
}
