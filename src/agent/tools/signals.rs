//! Tools over metrics, alerts and runbooks.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Found, Query, Toolbox};
use crate::evidence::text::{clip, clock, one_line};
use crate::evidence::{Read, Redacted, Sample, Series, Span, Witness};
use crate::limits;

impl Toolbox<'_> {
    pub(super) async fn metrics(&self, query: &Query) -> Found {
        let span = if query.flag("past_week") { Span::PastWeek } else { Span::Window };
        let read = match query.signal() {
            Some(signal) => {
                let namespace = query.name("namespace").filter(|_| !signal.is_of_nodes()).cloned();
                Read::Metrics { signal, namespace, span }
            }
            None => Read::PromQl { query: query.text("promql").unwrap_or_default().into(), span },
        };
        let facts = self.read(query, vec![read]).await;
        let mut found = Found::of(&facts);
        let rows = facts.metrics.iter().filter(|series| query.admits(&labels(&series.labels)));
        let mut rows: Vec<_> = rows.filter_map(|series| summarize(series, self.scope.window.end)).collect();
        rows.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        if let Some(first) = facts.metrics.first() {
            let rows = rows.into_iter().map(|(_, row)| row).collect();
            found.add_lines(Witness::Metric, first.origin.clone(), rows, limits::TOOL_RESULT_BYTES);
        }
        found
    }

    pub(super) async fn alerts(&self, query: &Query) -> Found {
        let mut facts = self.read(query, vec![Read::FiringAlerts]).await;
        let mut found = Found::of(&facts);
        facts.alerts.sort_by_key(|alert| !alert.label("namespace").is_some_and(|each| self.scope.covers(each)));
        let rows = facts.alerts.iter().map(|alert| {
            let since = alert.started_at.map(|at| format!(" since {}", clock(at, self.scope.window.end)));
            let row = format!(
                "firing{}: {} {} unchecked hints: {}",
                since.unwrap_or_default(),
                alert.name,
                labels(&alert.labels),
                labels(&alert.annotations)
            );
            clip(&one_line(&row), limits::ROW_CHARS)
        });
        if let Some(first) = facts.alerts.first() {
            found.add_lines(Witness::Alert, first.origin.clone(), rows.collect(), limits::TOOL_RESULT_BYTES);
        }
        found
    }

    pub(super) async fn runbooks(&self, query: &Query) -> Found {
        const SHOWN: usize = 3;
        let facts =
            self.read(query, vec![Read::Runbooks { about: query.text("about").unwrap_or_default().into() }]).await;
        let mut found = Found::of(&facts);
        for runbook in facts.runbooks.iter().take(SHOWN) {
            let lines = [&*runbook.title].into_iter().chain(runbook.text.lines()).map(str::to_owned).collect();
            found.add_lines(Witness::Document, runbook.origin.clone(), lines, limits::TOOL_RESULT_BYTES / SHOWN);
        }
        if facts.runbooks.len() > SHOWN {
            found.notes.push(format!("{} more runbooks left out.", facts.runbooks.len() - SHOWN));
        }
        found
    }
}

fn labels(labels: &BTreeMap<String, Redacted>) -> String {
    format!("{{{}}}", labels.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(", "))
}

/// The peak, and a line that gives the series' shape as evenly spaced means.
fn summarize(series: &Series, now: Timestamp) -> Option<(f64, String)> {
    const POINTS: usize = 10;
    let samples = &series.samples;
    let (first, last) = (samples.first()?, samples.last()?);
    let peak = samples.iter().max_by(|a, b| a.value.total_cmp(&b.value))?;
    let mean = |chunk: &[Sample]| number(chunk.iter().map(|sample| sample.value).sum::<f64>() / chunk.len() as f64);
    let means: Vec<_> = samples.chunks(samples.len().div_ceil(POINTS)).map(mean).collect();
    let row = format!(
        "{}{} {} to {}: {}; peak {} at {}, last {}",
        series.signal.map_or("", |signal| signal.name()),
        clip(&one_line(&labels(&series.labels)), 200),
        clock(first.at, now),
        clock(last.at, now),
        means.join(" "),
        number(peak.value),
        clock(peak.at, now),
        number(last.value),
    );
    Some((peak.value, row))
}

/// Three significant digits.
fn number(value: f64) -> String {
    let scales = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, suffix) = scales.into_iter().find(|(scale, _)| value.abs() >= *scale).unwrap_or((1.0, ""));
    let rounded: f64 = format!("{:.2e}", value / scale).parse().unwrap_or(value);
    format!("{rounded}{suffix}")
}
