//! Jobs that failed, and CronJobs that do not run.

use jiff::Timestamp;

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote, Site, Standing};
use crate::diagnosis::wording::{full_title, quotes};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{CronJob, Job, View};
use crate::evidence::text::{clock, code, duration};
use crate::evidence::{ChangeKind, Kind, Witness};
use crate::limits::CHANGE_WINDOW;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let cron = workload.object?.view::<CronJob>();
    cron.and_then(|cron| not_running(world, workload, cron)).or_else(|| failed(world, workload))
}

fn failed(world: &World, workload: &Workload) -> Option<Finding> {
    let title = full_title(&workload.id);
    let had_failures = |job: &View<Job>| {
        job.object.holds("Failed").is_some() || job.object.holds("Complete").is_some() && job.status.failed > 0
    };
    let position = workload.runs.iter().position(had_failures)?;
    let job = workload.runs.get(position)?;
    let verdict = job.object.holds("Failed").or(job.object.holds("Complete"))?;
    let at = verdict.last_transition_time.or(job.meta().creation_timestamp);
    let evidence = job.object.observe(Witness::Status, at, format!("{verdict}; failed pods: {}", job.status.failed));
    let named = world.scope.subjects.contains(&workload.id);

    if let Some(success) = workload.runs.iter().take(position + 1).find(|run| run.object.holds("Complete").is_some()) {
        let when = success.status.completion_time.map_or(String::new(), |at| format!(" at {}", clock(at, world.now)));
        let finding = Finding::on(Depth::Failure, workload, format!("{title} failed, but a later run succeeded{when}"))
            .seen([evidence, success.object.observe(Witness::Status, success.status.completion_time, "completed")]);
        return (named || world.age(at) < CHANGE_WINDOW.as_secs())
            .then(|| finding.standing(Standing::Recovered).since(at));
    }
    let finding = match job.spec.active_deadline_seconds.filter(|_| verdict.reason == "DeadlineExceeded") {
        Some(deadline) => Finding::on(
            Depth::Cause,
            workload,
            format!("{title} is stopped by its deadline of {deadline} s (activeDeadlineSeconds) before it finishes"),
        )
        .seen([job.object.observe(Witness::Spec, None, format!("activeDeadlineSeconds is {deadline}"))])
        .suspecting(world.called_by(workload))
        .advising_edit("allow it longer, or find out why it is slow"),
        None => Finding::on(Depth::Symptom, workload, format!("{title} failed, and no pod is left to say why")),
    };
    let forgotten = !named && workload.id == *job.id() && world.age(at) > CHANGE_WINDOW.as_secs();
    let quote = Quote { text: verdict.message.clone(), evidence };
    Some(finding.quoting(Some(quote)).since(at).stemming_from_any_change().standing(if forgotten {
        Standing::Latent
    } else {
        Standing::Active
    }))
}

/// Another CronJob was made as this one was suspended, as when one replaces the other.
fn has_successor(world: &World, cron: View<CronJob>, suspended_at: Timestamp) -> bool {
    world.within::<CronJob>(Kind::CronJob, cron.id().namespace.as_deref()).any(|other| {
        let created = other.meta().creation_timestamp.filter(|at| Some(*at) > cron.meta().creation_timestamp);
        !other.spec.suspend && created.is_some_and(|at| at.duration_since(suspended_at).as_mins().abs() < 15)
    })
}

fn not_running(world: &World, workload: &Workload, cron: View<CronJob>) -> Option<Finding> {
    let title = full_title(&workload.id);
    if cron.spec.suspend {
        let edit = world.changes(&workload.id).iter().find(|change| change.kind == ChangeKind::Edited);
        let lately = edit.is_some_and(|edit| !has_successor(world, cron, edit.at));
        let finding = Finding::on(Depth::Cause, workload, format!("{title} is suspended, so it starts no runs"))
            .seen([cron.object.observe(
                Witness::Spec,
                None,
                format!("suspend is true; schedule {}", cron.spec.schedule),
            )])
            .advising_edit("if that is not meant, set `suspend` to false");
        // What it would have renewed goes stale.
        let manifest = cron.object.manifest.to_json();
        let mentions = |name: &str| {
            quotes(&manifest, name)
                || workload.logs.iter().flat_map(|log| &log.tail).any(|line| quotes(&line.gist, name))
        };
        let used = world
            .workloads_in(workload.id.namespace.as_deref())
            .filter_map(|other| other.spec())
            .flat_map(|spec| spec.uses());
        let finding = finding.breaking(
            used.filter(|(_, name)| mentions(name)).map(|(kind, name)| Site::Object(workload.id.sibling(kind, name))),
        );
        let asked = world.scope.subjects.contains(&workload.id);
        return Some(finding.standing(if lately && asked {
            Standing::Active
        } else if lately {
            Standing::AtRisk
        } else {
            Standing::Latent
        }));
    }
    let running = workload.runs.iter().rfind(|job| job.status.active > 0);
    if let Some((job, skipped)) = running
        .zip(world.event(&workload.id, &["JobAlreadyActive"]))
        .filter(|(job, skipped)| skipped.last_seen() > job.meta().creation_timestamp)
    {
        let age =
            job.meta().creation_timestamp.map_or(String::new(), |at| format!(" after {}", duration(world.ago(at))));
        let summary = format!(
            "{title} skips its runs: Job {} is still running{age}, and concurrencyPolicy is {}",
            code(&job.id().name),
            code(&cron.spec.concurrency_policy)
        );
        let finding = Finding::on(Depth::Failure, workload, summary)
            .suspecting(world.called_by(workload))
            .seen([cron.object.observe(
                Witness::Spec,
                None,
                format!("concurrencyPolicy is {}", cron.spec.concurrency_policy),
            )])
            .quoting(Some(Quote::of_event(skipped)))
            .since(skipped.first_seen());
        return Some(finding.advising(
            "end the stuck run, and give the Job an `activeDeadlineSeconds`",
            Action::Delete(job.id().clone()),
        ));
    }
    let newest_run = workload.runs.first().and_then(|job| job.meta().creation_timestamp);
    let missed = world.event(
        &workload.id,
        &["MissSchedule", "TooManyMissedTimes", "UnparseableSchedule", "InvalidSchedule", "UnknownTimeZone"],
    );
    let missed = missed.filter(|event| event.last_seen() > newest_run)?;
    let finding =
        Finding::on(Depth::Failure, workload, format!("{title} misses its schedule {}", code(&cron.spec.schedule)));
    Some(
        finding
            .quoting(Some(Quote::of_event(missed)))
            .since(missed.first_seen())
            .advising_edit("check its schedule and `startingDeadlineSeconds`"),
    )
}
