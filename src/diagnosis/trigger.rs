//! What the alert's own expression tells: whether this is new, where else it happens, and what to draw.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::conclusion::{Claim, Diagnosis, Plot};
use super::reading::trend;
use super::wording::names;
use super::world::World;
use crate::evidence::text::{clock, count};
use crate::evidence::{Observation, Read, Scope, Series, Span, Trigger, Witness};

/// Labels that tell one place from another, the most telling first.
const PLACES: [&str; 9] =
    ["node", "host", "instance", "deployment", "statefulset", "cronjob", "service", "pod", "namespace"];

pub fn reads(scope: &Scope) -> Vec<Read> {
    let Some(expression) = expression(scope) else { return Vec::new() };
    let asked =
        [(expression, Span::Window), (expression, Span::PastWeek), (without_threshold(expression).0, Span::Window)];
    asked.map(|(query, span)| Read::PromQl { query: query.into(), span }).into()
}

fn expression(scope: &Scope) -> Option<&str> {
    scope.alert.as_ref()?.expression.as_deref()
}

/// "rate(x[5m]) > 3" has samples only while it fires, so it is "rate(x[5m])" that shows the rise.
fn without_threshold(expression: &str) -> (&str, Option<f64>) {
    let is_compound = [" and ", " or ", " unless "].iter().any(|word| expression.contains(word));
    let split = expression.rfind(['>', '<']).filter(|_| !is_compound).and_then(|at| {
        let threshold = expression[at + 1..].trim_start_matches('=').trim().parse().ok()?;
        Some((expression[..at].trim_end(), Some(threshold)))
    });
    split.unwrap_or((expression, None))
}

fn results<'w>(world: &'w World, query: &'w str, span: Span) -> impl Iterator<Item = &'w Series> {
    let free = world.facts.metrics.iter().filter(move |series| series.signal.is_none() && series.span == span);
    free.filter(move |series| series.origin.query == query && !series.samples.is_empty())
}

/// The alert has this series' labels, and others that its rule adds.
fn is_its_own(alert: &Trigger, series: &Series) -> bool {
    series.labels.iter().all(|(name, value)| alert.label(name).is_none_or(|own| own == &**value))
}

/// When the expression was last true before its present run, within the window.
fn earlier_episode(series: &Series) -> Option<Timestamp> {
    let gaps = || series.samples.windows(2).map(|pair| (pair[0].at, pair[1].at.duration_since(pair[0].at).as_secs()));
    let step = gaps().map(|(_, gap)| gap).min()?;
    gaps().rfind(|(_, gap)| *gap > (3 * step).max(120)).map(|(at, _)| at)
}

/// Said only if both the window and the week before it could be read.
pub fn history(world: &World) -> Option<Claim> {
    let (alert, expression) = (world.scope.alert.as_ref()?, expression(world.scope)?);
    let was_read = |span| {
        let read = Read::PromQl { query: expression.into(), span };
        world.facts.coverage.iter().any(|each| each.read == read && each.outcome.is_complete())
    };
    let current = results(world, expression, Span::Window).find(|series| is_its_own(alert, series));
    let current = current.filter(|_| was_read(Span::Window) && was_read(Span::PastWeek))?;

    let past = results(world, expression, Span::PastWeek).filter(|series| is_its_own(alert, series));
    let times: BTreeSet<_> =
        past.flat_map(|series| &series.samples).map(|sample| sample.at).chain(earlier_episode(current)).collect();
    let days: BTreeSet<_> = times.iter().map(|at| at.as_second().div_euclid(86_400)).collect();
    let novelty = match times.last() {
        None => "This is new this week".into(),
        Some(last) => format!(
            "This also happened on {} of the past week, last at {}",
            count(days.len(), "day"),
            clock(*last, world.now)
        ),
    };
    let label = PLACES.into_iter().find(|label| current.label(label).is_some());
    let all = [Span::Window, Span::PastWeek].into_iter().flat_map(|span| results(world, expression, span));
    let others = names(all.filter_map(|series| {
        series.label(label?).filter(|place| Some(*place) != current.label(label.unwrap_or_default()))
    }));
    let spread = match label.and_then(|label| current.label(label)) {
        Some(place) if others.is_empty() => format!(", and on {} only", names([place])),
        Some(_) => format!("; this week it has happened on {others} too"),
        None => String::new(),
    };
    let text = format!("{novelty}{spread}");
    let seen = format!("The alert's expression, sampled over the past 7 days: {}", text.replace('`', ""));
    Some(Claim {
        text,
        evidence: vec![Observation { witness: Witness::Metric, origin: current.origin.clone(), at: None, text: seen }],
    })
}

/// The series behind the top cause, or else the alert's own.
pub fn plot(world: &World, diagnosis: &Diagnosis) -> Option<Plot> {
    let alert = world.scope.alert.as_ref().filter(|alert| alert.resolved_at.is_none())?;
    let cause = diagnosis.causes.first();
    let cited = cause.into_iter().flat_map(|cause| &cause.evidence).find_map(|evidence| {
        let mut window = world.facts.metrics.iter().filter(|series| series.span == Span::Window);
        window.find(|series| {
            series.origin == evidence.origin && evidence.text.starts_with(&trend::observe(series, None, "").text)
        })
    });
    let own = || {
        let (query, threshold) = without_threshold(expression(world.scope)?);
        Some((results(world, query, Span::Window).find(|series| is_its_own(alert, series))?, threshold))
    };
    let (series, threshold) =
        cited.map(|series| (series, None)).or_else(own).filter(|(series, _)| series.samples.len() >= 3)?;
    let place =
        PLACES.into_iter().find_map(|label| series.label(label)).map_or(String::new(), |place| format!(": {place}"));
    let changes =
        cause.iter().flat_map(|cause| &cause.change).flat_map(|change| &change.evidence).filter_map(|change| change.at);
    let rise = trend::rise(&series.samples, 2.0, f64::MIN_POSITIVE);
    Some(Plot {
        title: format!("{}{place}", series.signal.map_or(&*alert.name, |signal| signal.name())),
        series: series.clone(),
        threshold,
        changes: changes.collect(),
        // An alert starts some time after its metric has risen.
        onset: rise.map(|rise| rise.onset).or(cause.and_then(|cause| cause.onset)).or(alert.started_at),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_plain_threshold_is_taken_off() {
        assert_eq!(without_threshold("rate(x{a=\"b\"}[5m]) >= 0.5"), ("rate(x{a=\"b\"}[5m])", Some(0.5)));
        for whole in ["up == 0", "a > b", "a > 1 and b < 2", "sum(a > 1)"] {
            assert_eq!(without_threshold(whole), (whole, None));
        }
    }
}
