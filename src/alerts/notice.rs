//! Word that an alert is firing or has resolved, whoever sent it.

use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};

use crate::evidence::Trigger;
use crate::slack::Ts;
use crate::store::Record;

#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub channel: String,
    pub alert: Trigger,
    /// The same for each episode of one alert.
    pub fingerprint: String,
    /// Tells its episodes apart, where the sender gives the same start in every delivery.
    pub episode: Option<Timestamp>,
    /// The alert bot's message that it was read from.
    pub message: Option<Ts>,
    pub received_at: Timestamp,
}

impl Record for Notice {
    const COLLECTION: &str = "alert-notice";
    const FORMAT: u32 = 1;
}

impl Notice {
    /// The CronJob that made the Job it is about, whose name ends in the scheduled minute.
    pub fn cron_job(&self) -> Option<&str> {
        let (name, minute) = self.alert.label("job_name")?.rsplit_once('-')?;
        (minute.len() >= 8 && minute.bytes().all(|byte| byte.is_ascii_digit())).then_some(name)
    }

    /// Investigating those could feed the very overload that they report.
    pub fn is_about_inquest(&self) -> bool {
        let is_ours = |name: &str| name.split('-').any(|part| part == "inquest");
        self.alert
            .name
            .split(|each: char| !each.is_alphanumeric())
            .any(|word| word.to_lowercase().starts_with("inquest"))
            || self.alert.workloads().chain(self.alert.label("container")).any(is_ours)
            || self.alert.namespace().is_some_and(|namespace| &*namespace == "inquest")
    }
}

/// A short key that keeps outside text out of the store's key names.
pub fn key(parts: &impl Serialize) -> String {
    let json = serde_json::to_vec(parts).unwrap_or_default();
    hex::encode(&digest(&SHA256, &json).as_ref()[..16])
}
