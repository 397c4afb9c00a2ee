//! Alertmanager: the alerts that are firing now.

pub mod reply;

use async_trait::async_trait;

use super::http::{HttpClient, http_settings};
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Alert, Data, Origin, Read, text};
use crate::limits;

const NAME: &str = "alertmanager";

http_settings! {}

pub struct Alertmanager(HttpClient);

impl Alertmanager {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        Ok(HttpClient::configured(NAME, &settings.access(), env)?.map(Self))
    }

    async fn firing(&self, context: &ReadContext) -> Result<Vec<Alert>, ReadError> {
        let request = self.0.get(&["api", "v2", "alerts"]).query(&[("silenced", "false"), ("inhibited", "false")]);
        Ok(reply::firing(self.0.json(request).await?, &Origin::new(NAME, "amtool alert query"), &context.redactor))
    }
}

#[async_trait]
impl Source for Alertmanager {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        *read == Read::FiringAlerts
    }

    async fn read(&self, _read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let mut alerts = self.firing(context).await?;
        let (all, most) = (alerts.len(), limits::FIRING_ALERTS);
        alerts.sort_by_key(|alert| std::cmp::Reverse(alert.started_at));
        alerts.truncate(most);
        let left_out = (all > most).then(|| format!("only the newest {most} of {all} alerts were read"));
        Ok(Found { data: Data::Alerts(alerts), left_out })
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        Ok(format!("{} firing", text::count(self.firing(context).await?.len(), "alert")))
    }
}
