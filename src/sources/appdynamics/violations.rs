//! Health rule violations. The Controller lists ended ones too, and those are not alerts.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;
use serde::Deserialize;

use super::api::{Named, between};
use super::{AppDynamics, NAME};
use crate::evidence::{Alert, Origin, Window, text};
use crate::limits;
use crate::sources::{ReadContext, ReadError, redact_labels};

const TIER: &str = "APPLICATION_COMPONENT";
/// What else a rule can be about and still belong to one tier, and where those are listed.
const PARTS_OF_A_TIER: [(&str, &str); 2] =
    [("BUSINESS_TRANSACTION", "business-transactions"), ("APPLICATION_COMPONENT_NODE", "nodes")];

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("</?[a-zA-Z][^<>]*>").expect("the pattern is valid"));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Violation {
    name: String,
    severity: String,
    incident_status: String,
    start_time_in_millis: i64,
    description: Option<String>,
    affected_entity_definition: Entity,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entity {
    entity_type: String,
    entity_id: u64,
    name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part {
    id: u64,
    tier_name: String,
}

impl AppDynamics {
    pub(super) async fn violations(&self, application: Named, context: &ReadContext) -> Result<Vec<Alert>, ReadError> {
        let (id, now) = (application.id.to_string(), context.window.end);
        let times = between(Window { start: now - limits::CHANGE_WINDOW, end: now });
        let mut open: Vec<Violation> = self.api.get(&[&id, "problems", "healthrule-violations"], &times).await?;
        open.retain(|violation| violation.incident_status == "OPEN");

        let mut tier_of = BTreeMap::new();
        for (kind, list) in PARTS_OF_A_TIER {
            if open.iter().any(|violation| violation.affected_entity_definition.entity_type == kind) {
                let parts: Vec<Part> = self.api.get(&[&id, list], &[]).await?;
                tier_of.extend(parts.into_iter().map(|part| ((kind.to_owned(), part.id), part.tier_name)));
            }
        }

        let origin = Origin::new(NAME, format!("open health rule violations of {}", application.name));
        let mut alerts = Vec::new();
        for violation in open {
            let Entity { entity_type, entity_id, name } = violation.affected_entity_definition;
            let tier = if entity_type == TIER { name.as_ref() } else { tier_of.get(&(entity_type.clone(), entity_id)) };
            let mut labels = self.tiers.labels(&application.name, tier.map(String::as_str), context).await;
            labels.insert("severity".into(), violation.severity.to_lowercase());
            labels.extend(name.filter(|_| entity_type != TIER).map(|name| ("affects".into(), name)));
            let description = violation.description.map(|html| text::one_line(&TAG.replace_all(&html, " ")));
            let annotations = description.map(|text| ("description".to_owned(), text)).into_iter().collect();
            alerts.push(Alert {
                origin: origin.clone(),
                name: context.redactor.redact(&violation.name),
                labels: redact_labels(labels, &context.redactor),
                annotations: redact_labels(annotations, &context.redactor),
                started_at: Timestamp::from_millisecond(violation.start_time_in_millis).ok(),
            });
        }
        Ok(alerts)
    }
}
