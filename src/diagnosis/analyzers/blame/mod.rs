//! Given an error line, works out whose fault it is: the program that wrote it, or what that program called.

mod call;
mod callee;
mod dns;
mod local;
mod rbac;
mod siblings;

use jiff::Timestamp;

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site};
use crate::diagnosis::reading::failure::Failure;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::LogLine;

/// An error as a program wrote it.
#[derive(Clone, Copy, Default)]
pub struct Error<'a> {
    pub gist: &'a str,
    /// With its stack trace, which may show what kind of client it came from.
    pub whole: &'a str,
}

impl<'a> From<&'a LogLine> for Error<'a> {
    fn from(line: &'a LogLine) -> Self {
        Self { gist: &line.gist, whole: &line.text }
    }
}

/// The summary is a predicate for the workload, such as "times out calling `db`", and empty for an unknown failure.
pub fn blame(world: &World, workload: &Workload, error: Error, onset: Option<Timestamp>) -> Finding {
    let own = Finding::on(Depth::Failure, workload, String::new()).stemming_from_any_change().since(onset);
    let restart = Action::restart(&workload.id);
    match Failure::of(error.gist) {
        Some(Failure::KubernetesForbidden) => rbac::forbidden(world, workload, error.gist, own),
        Some(Failure::ReadOnlyDisk | Failure::DiskFull | Failure::FilePermission) => {
            local::storage(workload, error.gist, own)
        }
        Some(Failure::PortInUse) => local::port_in_use(workload, own),
        Some(Failure::MissingSetting) => local::missing_setting(world, workload, own),
        Some(Failure::OutOfMemory) => {
            says(own, "runs out of memory").advising_edit("give it more memory, or a heap that fits its limit")
        }
        Some(Failure::FilesExhausted) => says(own, "has run out of file descriptors")
            .advising("restart it for relief, then look for the leak", restart),
        failure => remote(world, workload, error, failure, own),
    }
}

fn remote(world: &World, workload: &Workload, error: Error, failure: Option<Failure>, own: Finding) -> Finding {
    let callee = callee::of(world, workload, error, failure);
    // An error may be passed up from further down, so one about a stranger does not clear the direct dependencies.
    let direct = callee.as_ref().is_some_and(|callee| callee.configured && callee.grounds.is_none());
    let mut own = if direct { own } else { own.suspecting(world.called_by(workload)) };
    if failure.is_some_and(Failure::is_of_the_network) {
        own = own.suspecting_site(Site::NetworkOf(workload.id.clone()));
    }
    match (failure, callee) {
        (Some(Failure::NameNotFound), callee) => dns::name_not_found(world, workload, callee, own),
        (Some(Failure::BadCredentials), callee) => call::credentials(world, workload, callee, own),
        (Some(failure), Some(callee)) => call::call_fails(world, workload, failure, &callee, own),
        (Some(Failure::ConnectionsExhausted), None)
            if workload.dependencies.is_empty() && !world.services_of(&workload.id).is_empty() =>
        {
            says(own, "has too many connections, and turns clients away")
                .advising_edit("raise its connection limit, or cut its clients' pools")
        }
        (Some(failure), None) => {
            let own = says(own, &format!("{} a dependency", call::verb(failure))).tentative();
            match siblings::odd_setting(world, workload, failure) {
                Some(difference) => difference.explain(workload, own),
                None => own,
            }
        }
        (None, callee) => {
            own.suspecting(callee.iter().filter_map(|callee| callee.target.id()).flat_map(|id| world.behind(id)))
        }
    }
}

fn says(finding: Finding, predicate: &str) -> Finding {
    Finding { summary: predicate.into(), ..finding }
}
