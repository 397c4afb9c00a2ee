//! Every tier's response time, calls and errors, in the units of our signals.

use std::collections::BTreeMap;

use futures::future::try_join;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::api::{Named, between};
use super::{AppDynamics, NAME};
use crate::evidence::{Origin, Sample, Series, Signal, Span, Window};
use crate::sources::{ReadContext, ReadError, redact_labels};

pub const SIGNALS: [Signal; 3] = [Signal::Latency, Signal::RequestRate, Signal::ErrorRatio];
const FOLDER: &str = "Overall Application Performance";
const RESPONSE_TIME: &str = "Average Response Time (ms)";
const CALLS: &str = "Calls per Minute";
const ERRORS: &str = "Errors per Minute";
const WEEK: SignedDuration = SignedDuration::from_hours(7 * 24);

/// For each tier, its values by Unix millisecond.
type ByTier = BTreeMap<String, BTreeMap<i64, f64>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metric {
    metric_path: String,
    metric_values: Vec<Point>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Point {
    start_time_in_millis: i64,
    value: f64,
    count: u64,
}

impl AppDynamics {
    pub(super) async fn series(
        &self,
        application: Named,
        signal: Signal,
        span: Span,
        context: &ReadContext,
    ) -> Result<Vec<Series>, ReadError> {
        let window = match span {
            Span::Window => context.window,
            Span::PastWeek => Window { start: context.window.start - WEEK, end: context.window.start },
        };
        let read = |metric| self.metric(&application, metric, window);
        let (shown, tiers) = match signal {
            Signal::Latency => (RESPONSE_TIME.into(), divided(read(RESPONSE_TIME).await?, 1e3)),
            Signal::RequestRate => (CALLS.into(), divided(read(CALLS).await?, 60.0)),
            _ => {
                let (errors, calls) = try_join(read(ERRORS), read(CALLS)).await?;
                (format!("{ERRORS} / {CALLS}"), ratio(&errors, calls))
            }
        };
        let mut all = Vec::new();
        for (tier, values) in tiers {
            let sample = |(at, value)| Some(Sample { at: Timestamp::from_millisecond(at).ok()?, value });
            let samples: Vec<_> = values.into_iter().filter_map(sample).filter(|each| each.value.is_finite()).collect();
            let labels =
                redact_labels(self.tiers.labels(&application.name, Some(&tier), context).await, &context.redactor);
            let origin = Origin::new(NAME, format!("{}: {FOLDER}|{tier}|{shown}", application.name));
            all.extend((!samples.is_empty()).then_some(Series { origin, signal: Some(signal), span, labels, samples }));
        }
        Ok(all)
    }

    async fn metric(&self, application: &Named, metric: &str, window: Window) -> Result<ByTier, ReadError> {
        let which = [("metric-path", format!("{FOLDER}|*|{metric}")), ("rollup", "false".into())];
        let query = [&which[..], &between(window)].concat();
        let metrics: Vec<Metric> = self.api.get(&[&application.id.to_string(), "metric-data"], &query).await?;
        let of_tier = |found: Metric| {
            let tier = found.metric_path.strip_prefix(FOLDER)?.strip_suffix(metric)?.trim_matches('|').to_owned();
            // A minute in which no agent reported comes as a zero.
            let reported = found.metric_values.into_iter().filter(|point| point.count > 0);
            Some((tier, reported.map(|point| (point.start_time_in_millis, point.value)).collect()))
        };
        Ok(metrics.into_iter().filter_map(of_tier).collect())
    }
}

fn divided(mut tiers: ByTier, divisor: f64) -> ByTier {
    tiers.values_mut().flat_map(BTreeMap::values_mut).for_each(|value| *value /= divisor);
    tiers
}

/// A minute without errors has no value for them.
fn ratio(errors: &ByTier, mut calls: ByTier) -> ByTier {
    for (tier, values) in &mut calls {
        for (at, value) in values {
            *value = errors.get(tier).and_then(|errors| errors.get(at)).unwrap_or(&0.0) / *value;
        }
    }
    calls
}
