//! Init containers that never finish, usually because they wait for something.

use super::blame::blame;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::Finding;
use crate::diagnosis::reading::address;
use crate::diagnosis::reading::complaints::quote;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::text::duration;

const PATIENCE_SECONDS: i64 = 90;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let overdue = |since| world.age(Some(since)) > PATIENCE_SECONDS;
    let instance = workload
        .instances()
        .find(|instance| instance.is_init() && instance.status.running_since().is_some_and(overdue))?;
    let since = instance.status.running_since()?;
    let log = workload.log(&instance, false);
    // Of the lines that it keeps repeating, an error says more than "waiting".
    let repeated = log.and_then(|log| {
        log.templates.iter().filter(|each| each.count >= 3).max_by_key(|each| (each.severity, each.last.index))
    });
    let line = repeated.map(|template| &template.last).or(log.and_then(|log| log.tail.last()));
    let mut finding = blame(world, workload, line.map(Into::into).unwrap_or_default(), Some(since));
    let awaited = line.into_iter().flat_map(|line| address::in_error(&line.gist, &|_| true));
    finding = finding.suspecting(
        awaited
            .filter_map(|address| world.resolve(&workload.id, &address.host).id().cloned())
            .flat_map(|id| world.behind(&id)),
    );
    let because = if finding.summary.is_empty() {
        let logs =
            Action::Logs { pod: instance.pod.id().clone(), container: instance.spec.name.clone(), previous: false };
        finding = finding.tentative().advising("find out what it waits for", logs);
        String::new()
    } else {
        format!(", because it {}", finding.summary)
    };
    finding.summary =
        format!("{} has not finished after {}{because}", workload.title_of(&instance), duration(world.ago(since)));
    let words = log.zip(line).map(|(log, line)| quote(log, line, "while it waits"));
    Some(Finding { congenital: true, ..finding.seen([instance.observation()]).quoting(words) })
}
