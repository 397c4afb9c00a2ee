//! Containers that exit when they should not: crash loops, failed init containers and runs, and OOM kills.

use jiff::Timestamp;

use super::blame::{Error, blame};
use super::probes::killing_probe;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote, Standing};
use crate::diagnosis::reading::complaints::last_words;
use crate::diagnosis::world::{Instance, Workload, World};
use crate::evidence::object::{Exit, Job, format_bytes};
use crate::evidence::text::{count, duration};
use crate::evidence::{Kind, Severity, Witness};

/// The kubelet's longest pause between restarts.
const LONGEST_BACK_OFF_SECONDS: i64 = 300;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let exits = workload
        .instances()
        .filter_map(|instance| Some((instance, instance.last_exit()?, standing(world, &instance)?)));
    let own_exits = exits.filter(|(instance, exit, _)| {
        was_oom_killed(exit) || killing_probe(world, instance).is_none() && !never_started(exit)
    });
    let is_unread = |instance: &Instance| workload.log(instance, false).or(workload.log(instance, true)).is_none();
    let (instance, exit, standing) = own_exits.min_by_key(|(instance, exit, standing)| {
        (std::cmp::Reverse(*standing), !was_oom_killed(exit), is_unread(instance))
    })?;
    if !instance.pod.status.reason.is_empty() || ran_out_of_time(world, &instance) {
        return None;
    }
    let finding =
        if was_oom_killed(exit) { out_of_memory(workload, &instance) } else { crash(world, workload, &instance, exit) };
    let mut finding = finding.seen([instance.observation()]).since(onset(world, &instance, exit));
    finding.congenital = world.age(instance.pod.meta().creation_timestamp)
        < (i64::from(instance.status.restart_count) + 2) * LONGEST_BACK_OFF_SECONDS;
    if standing != Standing::Active {
        let how = if was_oom_killed(exit) {
            "an OOM kill".into()
        } else {
            exit.exit_code.map_or("a crash".into(), |code| format!("exit code {code}"))
        };
        let up = instance
            .status
            .running_since()
            .map_or(String::new(), |since| format!(", and has been up for {} since", duration(world.ago(since))));
        let restarts = count(instance.status.restart_count as usize, "time");
        finding.summary = format!("{} restarted {restarts}, last after {how}{up}", workload.title_of(&instance));
    }
    Some(finding.standing(standing))
}

/// Whether a container that has exited is still in trouble. `None` if it never was, or not lately.
pub fn standing(world: &World, instance: &Instance) -> Option<Standing> {
    let exit = instance.last_exit()?;
    let completed = instance.status.state.terminated.is_some() && exit.exit_code == Some(0);
    let meant_to_end = instance.is_init() || instance.pod.is_finished() || instance.status.restart_count == 0;
    if completed && meant_to_end {
        return None;
    }
    let Some(since) = instance.status.running_since() else {
        return matches!(instance.status.waiting_reason(), "" | "CrashLoopBackOff").then_some(Standing::Active);
    };
    let last_run = exit.started_at.zip(exit.finished_at).map_or(0, |(start, end)| end.duration_since(start).as_secs());
    let steady = instance.status.ready && world.age(Some(since)) > (3 * last_run).max(60);
    let repeats = instance.status.restart_count >= 2 && last_run < 3_600 || !instance.status.ready;
    // It dies slowly: about as often as its last run lasted, and the next time is not yet overdue.
    let restarts = i64::from(instance.status.restart_count);
    let usual_run = world.age(instance.pod.meta().creation_timestamp) / (restarts + 1);
    let is_pattern = restarts >= 3 && (600..=86_400).contains(&usual_run) && (last_run >= 600 || was_oom_killed(exit));
    if is_pattern && (steady || !repeats) && world.age(Some(since)) < 2 * usual_run {
        return Some(Standing::AtRisk);
    }
    let standing = match (steady, repeats) {
        (false, true) => Standing::Active,
        (false, false) if was_oom_killed(exit) => Standing::AtRisk,
        _ => Standing::Recovered,
    };
    world.in_window(exit.finished_at.or(Some(since))).then_some(standing)
}

fn was_oom_killed(exit: &Exit) -> bool {
    exit.reason == "OOMKilled" || exit.message.contains("OOM-killed")
}

fn never_started(exit: &Exit) -> bool {
    matches!(exit.reason.as_str(), "StartError" | "ContainerCannotRun")
}

fn ran_out_of_time(world: &World, instance: &Instance) -> bool {
    let job = instance.pod.object.owner().and_then(|owner| world.view::<Job>(&owner));
    job.is_some_and(|job| job.object.holds("Failed").is_some_and(|failed| failed.reason == "DeadlineExceeded"))
}

fn onset(world: &World, instance: &Instance, exit: &Exit) -> Option<Timestamp> {
    let back_offs = world.events(instance.pod.id()).filter(|event| event.reason == "BackOff");
    // A container that never ran has the start of 1970 for its times.
    back_offs.filter_map(|event| event.first_seen()).chain(exit.finished_at).filter(|at| at.as_second() > 0).min()
}

pub fn out_of_memory(workload: &Workload, instance: &Instance) -> Finding {
    let title = workload.title_of(instance);
    let Some(limit) = instance.spec.resources.limits.get("memory") else {
        if !workload.is_spec_known() {
            return Finding::on(Depth::Cause, workload, format!("{title} is OOM-killed"))
                .stemming_from_any_change()
                .advising_edit("compare its memory limit with what it needs");
        }
        return Finding::on(
            Depth::Failure,
            workload,
            format!("{title} is OOM-killed: it has no memory limit, so its node ran out of memory"),
        )
        .suspecting(instance.pod.spec.node_name.iter().map(|node| workload.id.sibling(Kind::Node, node)))
        .stemming_from_any_change()
        .advising_edit("request the memory that it needs, so that it gets a node with room");
    };
    let finding = Finding::on(
        Depth::Cause,
        workload,
        format!("{title} is OOM-killed: it needs more than its memory limit of {limit}"),
    )
    .seen(workload.observe(Witness::Spec, format!("container {} has a memory limit of {limit}", instance.spec.name)))
    .stemming_from_any_change();
    raising_memory(finding, workload, &instance.spec.name, limit.value().unwrap_or_default())
}

/// Advises twice the limit, and no less than any real program needs.
pub fn raising_memory(finding: Finding, workload: &Workload, container: &str, limit: f64) -> Finding {
    let limit = format_bytes((limit * 2.0).max(f64::from(64 << 20)));
    let action =
        Action::SetLimit { workload: workload.id.clone(), container: container.into(), resource: "memory", limit };
    if workload.spec().is_some_and(|spec| spec.container(container).is_none()) {
        return finding.advising("raise the limit in the settings of whatever injects that container", None);
    }
    // Only a controller's template can be changed this way.
    finding.advising("raise the memory limit", workload.controller().map(|_| action))
}

fn crash(world: &World, workload: &Workload, instance: &Instance, exit: &Exit) -> Finding {
    let restarted = instance.status.running_since().is_some();
    let own_log = workload.log(instance, false).filter(|digest| !restarted && digest.records > 0);
    // With its last run's log lost, an error of the new run is the next best thing.
    let again =
        || workload.log(instance, false).and_then(last_words).filter(|(line, _)| line.severity >= Severity::Error);
    let words = own_log.or(workload.log(instance, true)).and_then(last_words).or_else(again);
    let stated = Error { gist: &exit.message, whole: &exit.message };
    let error = words.as_ref().map_or(stated, |(line, _)| Error::from(*line));
    let message = || Some(Quote { text: exit.message.lines().last()?.into(), evidence: instance.observation() });
    let is_error = words.as_ref().is_none_or(|(line, _)| line.severity > Severity::Info);
    let quote = words.map(|(_, quote)| quote).or_else(message);

    let mut finding = blame(
        world,
        workload,
        if exit.exit_code == Some(0) { Error::default() } else { error },
        onset(world, instance, exit),
    );
    let verb = if instance.is_init() || instance.pod.is_finished() { "fails" } else { "crash-loops" };
    let because = match finding.summary.as_str() {
        "" if exit.exit_code == Some(0) => ": its process ends instead of staying in the foreground".into(),
        "" if quote.is_none() => "; no log of that run was read".into(),
        "" if !is_error => "; it logged no error, and this was its last line".into(),
        "" => String::new(),
        predicate => format!(" because it {predicate}"),
    };
    if finding.summary.is_empty() {
        let logs =
            Action::Logs { pod: instance.pod.id().clone(), container: instance.spec.name.clone(), previous: restarted };
        finding = finding.advising(
            if is_error && quote.is_some() { "fix the error that it exits with" } else { "find out why it exits" },
            logs,
        );
        // A program that says what is wrong with it, and names no callee, is not failing because of one.
        if is_error && quote.is_some() && finding.suspects.len() > 2 {
            finding.suspects.clear();
        }
        finding.tentative = !is_error || quote.is_none();
    }
    let how = exit.exit_code.map_or(String::new(), |code| format!(" with {}", exit_words(code)));
    finding.summary = format!("{} {verb}{how}{because}", workload.title_of(instance));
    finding.quoting(quote)
}

fn exit_words(exit_code: i32) -> String {
    let meaning = match exit_code {
        126 => "command not executable",
        127 => "command not found",
        132 => "SIGILL",
        134 => "SIGABRT",
        135 => "SIGBUS",
        137 => "SIGKILL",
        139 => "SIGSEGV, a segmentation fault",
        143 => "SIGTERM",
        _ => return format!("exit code {exit_code}"),
    };
    format!("exit code {exit_code} ({meaning})")
}
