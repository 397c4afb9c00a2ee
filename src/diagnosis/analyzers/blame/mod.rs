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
use crate::diagnosis::reading::failure::{Failure, is_access_line};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::{Kind, LogLine, ObjectRef};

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
        Some(failure) if failure.is_overload() && failure != Failure::RateLimited && is_store(world, workload) => {
            call::overloaded(world, workload, failure, own)
        }
        failure => remote(world, workload, error, failure, own),
    }
}

/// A database or broker that calls nobody, so whatever it reports is about itself or its clients.
pub fn is_store(world: &World, workload: &Workload) -> bool {
    let is_itself = |target: &ObjectRef| world.behind(target).contains(&workload.id);
    let mut ports = world.services_of(&workload.id).iter().flat_map(|service| &service.body.spec.ports);
    ports.any(|port| callee::is_store_port(port.port))
        && workload.dependencies.iter().all(|each| each.target.id().is_none_or(is_itself))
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
        (Some(_), None) if is_access_line(error.gist) => says(own, "answers requests with server errors"),
        (Some(failure), None) => {
            let own = says(own, &format!("{} a dependency", call::verb(failure)))
                .tentative()
                .wanting(callee::server_port(error.whole).map(|_| Kind::Service), None);
            match siblings::odd_setting(world, workload, failure) {
                Some(difference) => difference.explain(workload, own),
                None => own,
            }
        }
        (None, callee) => {
            if let Some(difference) = siblings::quoted_setting(world, workload, error.gist) {
                return difference.explain(workload, says(own, "fails on a setting"));
            }
            let named = callee.iter().filter_map(|callee| callee.target.id()).flat_map(|id| world.behind(id));
            own.suspecting(named).suspecting(callee::queue_peers(world, workload))
        }
    }
}

fn says(finding: Finding, predicate: &str) -> Finding {
    Finding { summary: predicate.into(), ..finding }
}
