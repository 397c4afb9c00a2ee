//! How many alerts get a model, over all replicas.

use std::time::Duration;

use super::Settings;
use crate::store::{Store, StoreError};
use crate::telemetry::{METRICS, Throttle};

/// Takes one run, or names the setting that forbids it. A period begins with its first run.
pub async fn take_run(settings: &Settings, store: &Store) -> Result<Result<(), &'static str>, StoreError> {
    for (setting, most, hours) in [("per_hour", settings.per_hour, 1), ("per_day", settings.per_day, 24)] {
        if store.add(&format!("alerts:{setting}"), 1, Duration::from_hours(hours)).await? > most.into() {
            METRICS.throttled(Throttle::AlertLimit);
            return Ok(Err(setting));
        }
    }
    Ok(Ok(()))
}
