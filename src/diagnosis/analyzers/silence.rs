//! A program that logged its work steadily and has stopped, with no error. It may be stuck, or merely idle.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::reading::complaints::{mean_interval, quote};
use crate::diagnosis::world::{Instance, Workload, World};
use crate::evidence::text::duration;

const STEADY_RECORDS: u64 = 10;
const STEADY_SECONDS: f64 = 40.0;
const QUIET_INTERVALS: f64 = 15.0;
const QUIET_SECONDS: f64 = 90.0;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    workload
        .instances()
        .filter(|instance| instance.status.ready)
        .find_map(|instance| examine(world, workload, &instance))
}

fn examine(world: &World, workload: &Workload, instance: &Instance) -> Option<Finding> {
    let log = workload.log(instance, false)?;
    let routine =
        log.templates.iter().max_by_key(|template| template.count).filter(|routine| routine.count >= STEADY_RECORDS)?;
    let (interval, quiet) = (mean_interval(routine), world.ago(log.last_at?));
    if interval * (routine.count as f64) < STEADY_SECONDS
        || quiet.as_secs_f64() < QUIET_SECONDS.max(QUIET_INTERVALS * interval)
    {
        return None;
    }
    let summary = format!("{} logged steadily, but has logged nothing for {}", workload.title(), duration(quiet));
    let asked = world.scope.subjects.contains(&workload.id);
    let finding = Finding::on(Depth::Hint, workload, summary)
        .quoting(log.tail.last().map(|line| quote(log, line, "its last line")))
        .since(log.last_at)
        .suspecting(world.called_by(workload))
        .stemming_from_any_change()
        .standing(if asked { Standing::Active } else { Standing::Latent })
        .advising("if it has work waiting, it is stuck: restart it", Action::restart(&workload.id));
    Some(Finding { breaks: Vec::new(), ..finding })
}
