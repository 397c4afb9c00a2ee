//! Errors in the logs of containers that keep running, which is how most incidents with green pods show.

use super::blame::{blame, is_store};
use crate::diagnosis::action::Action;
use crate::diagnosis::attribution::{is_named_in, own_changes};
use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::reading::complaints::{self, Complaint, Course};
use crate::diagnosis::reading::failure::Failure;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::text::code;
use crate::evidence::{ChangeKind, Kind, LogDigest, LogStream, ObjectRef, Severity};

/// A workload may be failing against several things at once.
const FINDINGS_PER_WORKLOAD: usize = 3;
const COMPLAINTS_WEIGHED: usize = 20;

pub fn analyze(world: &World) -> Vec<Finding> {
    world.workloads().flat_map(|workload| of_workload(world, workload)).collect()
}

fn of_workload(world: &World, workload: &Workload) -> Vec<Finding> {
    let complaints = complaints::of(world, workload);
    let mut judged: Vec<_> =
        complaints.iter().take(COMPLAINTS_WEIGHED).filter_map(|complaint| judge(world, workload, complaint)).collect();
    judged.sort_by_key(|finding| std::cmp::Reverse(finding.standing));
    let mut findings: Vec<Finding> = Vec::new();
    for finding in judged {
        let adds = finding.object != workload.id
            && findings.iter().all(|known| known.object != finding.object && known.object != workload.id);
        if findings.is_empty() || adds && finding.standing == Standing::Active && findings.len() < FINDINGS_PER_WORKLOAD
        {
            findings.push(finding);
        }
    }
    findings
}

fn judge(world: &World, workload: &Workload, complaint: &Complaint) -> Option<Finding> {
    let template = complaint.template;
    let mut finding = blame(world, workload, complaint.line().into(), complaint.onset).quoting(Some(complaint.quote()));
    finding.congenital = complaint.course == Course::FromStart && (complaint.share() >= 0.3 || template.count < 3);
    let is_error = template.severity >= Severity::Error || complaint.halted;
    let changes = own_changes(world, &finding.clone().stemming_from_any_change(), &workload.id);
    let changed = changes.iter().any(|change| change.kind != ChangeKind::Restart);
    let names_change = changes.iter().any(|change| is_named_in(&complaint.line().gist, change));
    let specific =
        complaint.failure.is_some_and(|failure| !matches!(failure, Failure::WrongRoute | Failure::ServerError));
    let inside = finding.object != workload.id && finding.object.kind != Kind::External;
    // Any busy service logs a few errors. Being asked about it lowers the bar.
    let is_grave =
        template.severity == Severity::Fatal || complaint.halted || complaint.failure.is_some_and(Failure::is_grave);
    let is_many = template.count >= 20
        || template.count >= 5 && complaint.share() >= 0.02
        || template.count >= 3 && complaint.share() >= 0.3;
    let is_stray = !(is_grave || is_many || specific && world.scope.subjects.contains(&workload.id));
    let matters = match complaint.course {
        _ if complaint.failure == Some(Failure::BadCredentials) && is_store(world, workload) => false,
        _ if is_stray => false,
        Course::New => is_error || template.count >= 5 && (specific || complaint.share() >= 0.3),
        Course::Unknown if is_error && complaint.share() >= 0.5 => true,
        _ if finding.depth == Depth::Cause => is_error || template.count >= 5,
        Course::FromStart if changed => is_error || template.count >= 5 && (specific || names_change),
        _ if !is_error => specific && template.count >= 5 && complaint.share() >= 0.8,
        _ => {
            specific && complaint.share() >= 0.3
                || complaint.failure.is_some() && inside && complaint.share() >= 0.1
                || template.severity == Severity::Fatal && template.count < 3
        }
    };
    let standing = match (complaint.ongoing, matters && !complaint.sounds_harmless()) {
        (true, true) => Standing::Active,
        (true, false) if is_error || template.count >= 5 => Standing::Latent,
        (false, true) if complaint.course == Course::New && template.count >= 3 => Standing::Recovered,
        _ => return None,
    };
    finding.tentative |= complaint.course != Course::New && !changed && finding.depth < Depth::Cause;

    let unexplained =
        finding.summary.is_empty() || complaint.failure == Some(Failure::ServerError) && finding.object == workload.id;
    let predicate = match (standing, complaint.course) {
        (Standing::Latent, Course::New) => "logs errors that seem too few or too harmless to be a fault",
        (Standing::Latent, Course::Unknown) => "has logged this for as far back as was read",
        (Standing::Latent, Course::FromStart) => "has logged this ever since it started",
        (Standing::Latent, Course::Chronic) => "has logged this all along",
        (Standing::Recovered, _) => "logged a burst of errors, which has stopped",
        _ if unexplained && complaint.halted => "stopped its usual work after an error",
        _ if !unexplained => &finding.summary,
        _ if template.severity == Severity::Fatal && template.count < 3 => "logged a fatal error and is still running",
        _ if complaint.course == Course::Unknown => "logs mostly errors",
        _ if is_error => "has started to log errors",
        _ => "has started to log warnings",
    };
    finding.summary = format!("{} {predicate}", workload.title());
    if standing == Standing::Latent {
        finding.breaks.clear();
        finding.suspects.clear();
    }
    // An exception, a fatal line or a changed value says how it fails; any other error only says that it does.
    let line = complaint.line();
    let is_telling = names_change
        || template.severity == Severity::Fatal
        || line.text.contains('\n')
        || line.gist.contains("Exception");
    if unexplained && !is_telling {
        finding.depth = Depth::Symptom;
    }
    if let LogStream::Container { pod, container, .. } = &complaint.digest.stream
        && finding.action == Some(Action::Describe(workload.id.clone()))
    {
        let logs =
            Action::Logs { pod: workload.id.sibling(Kind::Pod, pod), container: container.clone(), previous: false };
        finding = finding.advising("read the errors in full, and take them to its owners", logs);
    }
    if let Some(pod) = lone_replica(workload, complaint).filter(|_| standing == Standing::Active && !changed) {
        finding.summary += &format!(", in pod {} only", code(&pod.name));
        finding = finding.blaming(workload.id.clone());
        // A StatefulSet's pods have roles and data of their own, which replacing one does not cure.
        if workload.id.kind == Kind::Deployment {
            finding = finding.advising("replace that pod, since the others are fine", Action::Delete(pod));
        }
    }
    Some(finding.standing(standing))
}

/// The pod that complains, if the other replicas are at work and do not.
fn lone_replica(workload: &Workload, complaint: &Complaint) -> Option<ObjectRef> {
    let LogStream::Container { pod, container, .. } = &complaint.digest.stream else { return None };
    let replicas = workload.instances().filter(|each| each.spec.name == *container && each.pod.id().name != *pod);
    let logs: Vec<_> = replicas.filter_map(|replica| workload.log(&replica, false)).collect();
    let is_clean =
        |log: &&LogDigest| log.records >= 10 && log.templates.iter().all(|each| each.shape != complaint.template.shape);
    (complaint.template.count >= 5 && !logs.is_empty() && logs.iter().all(is_clean))
        .then(|| workload.id.sibling(Kind::Pod, pod))
}
