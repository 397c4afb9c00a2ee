//! Memory that is heading for its limit. High and flat is not a fault.

use jiff::SignedDuration;

use super::crash::raising_memory;
use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::reading::trend;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::format_bytes;
use crate::evidence::text::duration;
use crate::evidence::{Series, Signal, Span, Witness};

/// How soon the limit must be reached for growth to matter. The fuller it is, the further we trust the line.
fn horizon_seconds(fullness: f64) -> f64 {
    match fullness {
        0.7.. => 6.0 * 3_600.0,
        0.3.. => 3_600.0,
        _ => 600.0,
    }
}

pub fn analyze(_: &World, workload: &Workload) -> Option<Finding> {
    workload
        .live_series(Signal::Memory)
        .filter_map(|series| examine(workload, series))
        .max_by_key(|finding| finding.standing)
}

fn examine(workload: &Workload, series: &Series) -> Option<Finding> {
    let container = workload.measured_container(series)?;
    let quantity = container.resources.limits.get("memory")?;
    let (limit, used) = (quantity.value().filter(|limit| *limit > 0.0)?, series.samples.last()?.value);
    let level = format!("{} of its {quantity} memory limit", format_bytes(used));
    let spec =
        workload.observe(Witness::Spec, format!("container {} has a memory limit of {quantity}", container.name));
    // A heap or cache that has been this full before, and lived, will be collected again.
    let past =
        workload.series(Signal::Memory, Span::PastWeek).flat_map(|series| &series.samples).map(|sample| sample.value);
    let familiar = trend::quantile(past.collect(), 0.9).is_some_and(|usual| usual >= used)
        && workload.current.iter().all(|pod| pod.restarts() == 0);
    let growth = trend::climb(&series.samples)
        .filter(|growth| !familiar && (limit - used) / growth < horizon_seconds(used / limit));

    let Some(growth) = growth else {
        let finding = Finding::on(
            Depth::Symptom,
            workload,
            format!("{} uses {level}, but that is not growing towards it", workload.title()),
        )
        .seen([trend::observe(series, None, &format!("is at {}", format_bytes(used)))])
        .standing(Standing::Latent);
        return (used / limit >= 0.8).then(|| Finding { breaks: Vec::new(), ..finding });
    };
    let left = duration(SignedDuration::from_secs(((limit - used).max(0.0) / growth) as i64));
    let rate = format!("{} a minute", format_bytes(growth * 60.0));
    let summary =
        format!("{} uses {level} and grows by {rate}, so it will be OOM-killed in about {left}", workload.title());
    let finding = Finding::on(Depth::Cause, workload, summary)
        .seen([trend::observe(series, None, &format!("is at {} and climbs steadily by {rate}", format_bytes(used)))])
        .seen(spec)
        .stemming_from(&["memory limit", "image"])
        .wanting_past_week(Signal::Memory)
        .standing(Standing::AtRisk)
        .tentative();
    let finding = raising_memory(finding, workload, &container.name, limit);
    Some(Finding {
        advice: "raise the limit to buy time, which restarts it, then look for the leak".into(),
        breaks: Vec::new(),
        ..finding
    })
}
