//! Containers held back by their CPU limit.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::reading::trend::{self, rise};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::{Signal, Span, Witness};

/// Bursty programs are throttled in a few periods with no harm done.
const NOTICEABLE: f64 = 0.1;
const SEVERE: f64 = 0.5;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let levels = workload.live_series(Signal::CpuThrottling).filter_map(|series| {
        let rise = rise(&series.samples, 2.5, NOTICEABLE).filter(|rise| rise.is_open(world.now));
        Some((series, rise, rise.map(|rise| rise.after).or(trend::current(&series.samples))?))
    });
    let (series, rise, level) =
        levels.max_by(|one, other| one.2.total_cmp(&other.2)).filter(|(.., level)| *level >= NOTICEABLE)?;
    let container = workload.measured_container(series)?;
    let limit = container.resources.limits.get("cpu")?;

    let usual = workload
        .series(Signal::CpuThrottling, Span::PastWeek)
        .filter_map(|series| trend::median(&series.samples))
        .any(|usual| usual >= level / 2.0);
    let lowered =
        world.changes(&workload.id).iter().any(|change| change.fields.iter().any(|field| field.field == "cpu limit"));
    let share = trend::format(series.signal, level);

    let usage = workload.live_series(Signal::Cpu).find(|usage| usage.labels == series.labels);
    let busier = usage.and_then(|usage| Some((usage, trend::rise(&usage.samples, 1.5, 0.01)?)));
    let load = busier.map_or(String::new(), |(usage, rise)| format!("; its CPU use rose {}", rise.words(usage)));
    let summary =
        format!("{} is CPU-throttled {share} of the time at its CPU limit of {limit}{load}", workload.title());
    let doubled = format!("{:.0}m", (limit.value()? * 2e3).max(100.0));
    let action = Action::SetLimit {
        workload: workload.id.clone(),
        container: container.name.clone(),
        resource: "cpu",
        limit: doubled,
    };
    let mut finding = Finding::on(Depth::Cause, workload, summary)
        .seen([rise
            .map_or_else(|| trend::observe(series, None, &format!("is at {share}")), |rise| rise.observation(series))])
        .seen(busier.map(|(usage, rise)| rise.observation(usage)))
        .seen(workload.observe(Witness::Spec, format!("container {} has a CPU limit of {limit}", container.name)))
        .since(rise.map(|rise| rise.onset))
        .stemming_from(&["cpu limit", "image"])
        .wanting_past_week(Signal::CpuThrottling)
        .advising("raise the CPU limit", workload.controller().map(|_| action));
    let is_news = lowered || rise.is_some();
    finding.breaks =
        if is_news || level >= SEVERE && !usual { vec![Site::SpeedOf(workload.id.clone())] } else { Vec::new() };
    let active = level >= SEVERE && (is_news || !usual && world.scope.subjects.contains(&workload.id))
        || lowered && level >= SEVERE / 2.0;
    let eased = rise.is_some_and(|rise| rise.ended.is_some());
    Some(finding.standing(if active && !eased { Standing::Active } else { Standing::Latent }))
}
