//! Services that have become slow or have begun to fail requests. Each suspects what it calls, so the blame settles on
//! the deepest one that is slow in itself.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::reading::trend::{self, Rise, rise};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::{Series, Signal, Span};

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let (slower, failing) = (slower(workload), worse(workload, Signal::ErrorRatio, 3.0, 0.05));
    let (series, rise) = slower
        .into_iter()
        .chain(failing)
        .max_by_key(|(series, rise)| (rise.is_open(world.now), series.signal == Some(Signal::Latency)))?;
    let (title, words) = (workload.title(), rise.words(series));
    let traffic = worse(workload, Signal::RequestRate, 3.0, 1.0).filter(|(_, traffic)| traffic.is_open(world.now));
    let has_cpu = workload.series(Signal::Cpu, Span::Window).next().is_some();
    let calm = has_cpu && worse(workload, Signal::Cpu, 2.0, 0.05).is_none();
    let what = if series.signal == Some(Signal::Latency) { "latency" } else { "error ratio" };
    let summary = match traffic {
        _ if !rise.is_open(world.now) => format!("The {what} of {title} rose {words} and has come down again"),
        Some((rate, traffic)) => format!(
            "{title} is overloaded: its {what} rose {words} as its requests a second rose {}",
            traffic.words(rate)
        ),
        None if what == "latency" && calm => format!(
            "{title} is slow in itself: its latency rose {words} with no rise in its CPU use, which points to network delay or a blocking call"
        ),
        None if what == "latency" => format!("{title} is slow in itself: its latency rose {words}"),
        None => format!("{title} fails requests: its error ratio rose {words}"),
    };
    let summary =
        if rise.ended.is_some() && rise.is_open(world.now) { summary + "; it has only just eased" } else { summary };
    let callees = world.called_by(workload);
    let mut finding = Finding::on(Depth::Symptom, workload, summary)
        .seen(slower.into_iter().chain(failing).chain(traffic).map(|(series, rise)| rise.observation(series)))
        .since(Some(rise.onset))
        .stemming_from_any_change()
        .wanting_past_week(series.signal?)
        .standing(if rise.is_open(world.now) { Standing::Active } else { Standing::Recovered });
    finding.suspects.extend(callees.iter().chain([&workload.id]).cloned().map(Site::SpeedOf));
    let finding = finding.suspecting(callees);
    Some(match traffic {
        Some(_) => finding.advising(
            "add replicas",
            Action::Scale { workload: workload.id.clone(), replicas: workload.desired().max(1) as u32 * 2 },
        ),
        None => finding
            .advising("replace its pods, and if it stays so, trace a slow request", Action::restart(&workload.id)),
    })
}

/// How its latency has risen, if it is slow now.
pub fn slowdown<'a>(world: &World, workload: &Workload<'a>) -> Option<(&'a Series, Rise)> {
    slower(workload).filter(|(_, rise)| rise.is_open(world.now))
}

fn slower<'a>(workload: &Workload<'a>) -> Option<(&'a Series, Rise)> {
    worse(workload, Signal::Latency, 2.0, 0.02)
}

/// The largest rise in a signal, unless the past week has often seen that level.
fn worse<'a>(workload: &Workload<'a>, signal: Signal, factor: f64, least: f64) -> Option<(&'a Series, Rise)> {
    let past = workload.series(signal, Span::PastWeek).flat_map(|series| &series.samples).map(|sample| sample.value);
    let usual = trend::quantile(past.collect(), 0.9).unwrap_or(0.0);
    let rises = workload
        .series(signal, Span::Window)
        .filter_map(|series| Some((series, rise(&series.samples, factor, least)?)));
    rises.filter(|(_, rise)| rise.after > usual * 1.2).max_by(|(_, one), (_, other)| one.after.total_cmp(&other.after))
}
