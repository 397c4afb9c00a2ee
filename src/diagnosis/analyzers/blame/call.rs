//! A call that reached, or should have reached, another service.

use jiff::Timestamp;

use super::callee::Callee;
use super::says;
use super::siblings::{odd_setting, others_get_through, shared_failing_secret};
use crate::diagnosis::action::Action;
use crate::diagnosis::attribution::own_changes;
use crate::diagnosis::finding::{Depth, Finding, Site};
use crate::diagnosis::reading::address;
use crate::diagnosis::reading::failure::Failure;
use crate::diagnosis::wording::{named, names};
use crate::diagnosis::world::{Target, Workload, World};
use crate::evidence::object::{Port, Service};
use crate::evidence::text::code;
use crate::evidence::{ChangeKind, Kind, ObjectRef, Witness};

const NEIGHBOUR_LAG_SECONDS: i64 = 900;

pub fn verb(failure: Failure) -> &'static str {
    match failure {
        Failure::CertificateExpired => "gets an expired TLS certificate from",
        Failure::Tls => "fails the TLS handshake with",
        Failure::ConnectionsExhausted => "is turned away for too many connections by",
        Failure::PoolExhausted => "has used up its connection pool for",
        Failure::ReadOnlyServer => "has its writes refused as read-only by",
        Failure::ServerFull => "has its writes refused for lack of memory or disk by",
        Failure::LockWait => "waits on locks in",
        Failure::HostKeyChanged => "finds a changed SSH host key on",
        Failure::RateLimited => "is rate limited by",
        Failure::Refused => "has its connections refused by",
        Failure::TimedOut => "times out calling",
        Failure::ServerError => "gets server errors from",
        Failure::WrongRoute => "gets 404 Not Found from",
        _ => "cannot reach",
    }
}

pub fn call_fails(world: &World, workload: &Workload, failure: Failure, callee: &Callee, own: Finding) -> Finding {
    let host = callee.address.host.as_str();
    let service = callee.target.id().and_then(|id| world.view::<Service>(id));
    let alias = service.and_then(|service| service.body.spec.external_name.as_deref());
    let target = alias.map_or(callee.target.clone(), |alias| world.resolve(&workload.id, alias));
    let servers: Vec<ObjectRef> = target.id().into_iter().flat_map(|id| world.behind(id)).collect();
    let whom = match &target {
        Target::External(id) if !address::is_ip(&id.name) => format!("{}, outside the cluster", code(&id.name)),
        Target::Service(id) | Target::Workload(id) if address::is_ip(host) => named(id),
        _ => code(&callee.address.to_string()),
    };
    let mut finding =
        says(own, &format!("{} {whom}", verb(failure))).suspecting(servers.clone()).seen(callee.grounds.clone());
    finding.tentative = callee.grounds.is_some();

    if let Some((service, port)) = service.zip(callee.address.port).filter(|_| failure.is_of_the_network())
        && !service.is_only_a_name()
        && !service.offers(&Port::Number(port))
        && !callee.configured
    {
        let offered = names(service.spec.ports.iter().map(|port| port.port.to_string())).replace('`', "");
        let summary = format!("calls {whom} on the wrong port: that Service offers only {offered}");
        return says(Finding { depth: Depth::Cause, suspects: Vec::new(), ..finding }, &summary)
            .seen([service.object.observe(Witness::Spec, None, format!("offers port {offered}"))])
            .advising_edit(format!("use port {offered}"));
    }
    let changed = servers.iter().find(|id| was_changed(world, &finding, id));
    match (&target, failure) {
        (Target::Local, _) => {
            finding.advising_edit("point it at the right address, or fix the container that should listen there")
        }
        (_, Failure::PoolExhausted) => finding.advising(
            "restart it for relief, then enlarge the pool or find what holds connections",
            Action::restart(&workload.id),
        ),
        (_, Failure::Tls) if changed.is_none() => {
            finding.advising_edit("make it trust that server's certificate, or fix the certificate")
        }
        (_, Failure::WrongRoute) if changed.is_none() => {
            finding.advising_edit("correct the address or path that it calls")
        }
        (Target::External(id), _) => outside(failure, host, id, finding),
        _ => match changed.or(servers.last()) {
            Some(server) => inside(world, workload, failure, &target, server, finding),
            None => finding,
        },
    }
}

fn was_changed(world: &World, finding: &Finding, id: &ObjectRef) -> bool {
    own_changes(world, finding, id).iter().any(|change| change.kind != ChangeKind::Created)
}

fn outside(failure: Failure, called: &str, host: &ObjectRef, finding: Finding) -> Finding {
    let name = code(&host.name);
    let finding = finding.blaming(host.clone());
    // Any change to the caller can make it send too much, but few can keep it from getting through.
    let unreachable = |finding: Finding| finding.stemming_from(&[called, "proxy"]);
    match failure {
        Failure::RateLimited => {
            finding.advising(format!("send fewer requests to {name}, or ask its owner for a higher limit"), None)
        }
        Failure::HostKeyChanged => unreachable(finding)
            .advising(format!("confirm the new key with the owner of {name}, and only then trust it"), None),
        Failure::CertificateExpired => {
            unreachable(finding).advising(format!("ask the owner of {name} to renew its certificate"), None)
        }
        _ => unreachable(finding).advising(
            format!("check the status of {name} and escalate to its owner; restarting pods will not help"),
            None,
        ),
    }
}

fn inside(
    world: &World,
    caller: &Workload,
    failure: Failure,
    target: &Target,
    server: &ObjectRef,
    mut finding: Finding,
) -> Finding {
    let is_overload = failure.is_overload();
    if let Some(neighbour) = target.id().filter(|_| is_overload).and_then(|id| greedy_neighbour(world, id, &finding)) {
        return neighbour;
    }
    if let Some(difference) = odd_setting(world, caller, failure).filter(|_| !is_overload) {
        return difference.explain(caller, finding);
    }
    if failure == Failure::TimedOut {
        finding.suspects.push(Site::SpeedOf(server.clone()));
    }
    let name = code(&server.name);
    let advice = match failure {
        Failure::CertificateExpired => format!("renew the certificate that {name} serves"),
        Failure::ConnectionsExhausted => format!("raise the connection limit of {name}, or cut its clients' pools"),
        Failure::ServerFull => format!("give {name} more room, or free some"),
        Failure::LockWait => format!("find the session that holds the lock in {name}, and end it"),
        Failure::ReadOnlyServer => format!("make {name} writable again, or point the writes at the primary"),
        Failure::RateLimited => format!("raise the rate limit of {name}, or send it fewer requests"),
        _ => {
            finding.tentative = true;
            let others = target.id().filter(|_| failure.is_of_the_network() && !was_changed(world, &finding, server));
            if let Some(others) = others.and_then(|id| others_get_through(world, caller, id)) {
                let summary = format!("{}, while {others} still can", finding.summary);
                return says(finding, &summary)
                    .advising_edit(format!("compare its settings and timeouts with those of {others}"));
            }
            format!("find out why {name} does not answer properly")
        }
    };
    finding.blaming(server.clone()).advising(advice, Action::Describe(server.clone()))
}

/// A server's own report that it has run out of something.
pub fn overloaded(world: &World, server: &Workload, failure: Failure, own: Finding) -> Finding {
    let (state, advice) = match failure {
        Failure::LockWait => ("has queries waiting on a lock", "find the session that holds the lock, and end it"),
        Failure::ServerFull => ("has run out of memory or disk, and blocks writes", "give it more room, or free some"),
        _ => (
            "has too many connections, and turns clients away",
            "raise its connection limit, or cut its clients' pools",
        ),
    };
    let finding = says(own, state).advising(advice, Action::Describe(server.id.clone()));
    let services = world.services_of(&server.id);
    services.iter().find_map(|service| greedy_neighbour(world, service.id(), &finding)).unwrap_or(finding)
}

/// A shared server runs out because of whichever client has just changed, which need not be the one that suffers.
fn greedy_neighbour(world: &World, server: &ObjectRef, finding: &Finding) -> Option<Finding> {
    let just_before = |at: &Timestamp| {
        finding.onset.is_some_and(|onset| (-5..=NEIGHBOUR_LAG_SECONDS).contains(&onset.duration_since(*at).as_secs()))
    };
    let others = world.callers(server).filter(|(caller, _)| Some(&caller.id) != finding.workload.as_ref());
    let suspects = others.filter_map(|(caller, dependency)| {
        let run = caller.runs.first().filter(|run| run.status.active > 0).and_then(|run| run.meta().creation_timestamp);
        let changes = world
            .changes(&caller.id)
            .iter()
            .filter(|change| !matches!(change.kind, ChangeKind::Created | ChangeKind::Restart));
        let (at, change) = changes
            .map(|change| (change.at, Some(change)))
            .chain(run.map(|at| (at, None)))
            .find(|(at, _)| just_before(at))?;
        Some((at, change, caller, dependency))
    });
    let (_, change, caller, dependency) = suspects.max_by_key(|(at, ..)| *at)?;
    let name = code(&caller.id.name);
    let event = if change.is_some() { format!("a change to {name}") } else { format!("the start of Job {name}") };
    let summary = format!("{} since {event}, a client of {}", finding.summary, code(&server.name));
    let suspect =
        says(finding.clone().tentative(), &summary).seen(dependency.observation(world)).blaming(caller.id.clone());
    let less = format!("make {name} use less of {}", code(&server.name));
    Some(match change.map(|change| &change.kind) {
        None => suspect.advising(
            "let the Job finish, or stop it if that is safe",
            caller.runs.first().map(|run| Action::Delete(run.id().clone())),
        ),
        Some(ChangeKind::Scaled { .. }) => suspect.stemming_from(&["replicas"]).advising_edit(less),
        Some(_) => suspect.advising_edit(less),
    })
}

pub fn credentials(world: &World, workload: &Workload, callee: Option<Callee>, own: Finding) -> Finding {
    let server = callee.as_ref().map(|callee| code(&callee.address.host));
    let by = server.as_ref().map_or(String::new(), |server| format!(" by {server}"));
    let finding = says(Finding { suspects: Vec::new(), ..own }, &format!("has its credentials rejected{by}"));
    if let Some(difference) = odd_setting(world, workload, Failure::BadCredentials) {
        return difference.explain(workload, finding);
    }
    let used = workload.spec().into_iter().flat_map(|spec| spec.uses());
    let secrets = names(used.filter(|(kind, _)| *kind == Kind::Secret).map(|(_, name)| name));
    let place =
        if secrets.is_empty() { "its credentials".into() } else { format!("the credentials in Secret {secrets}") };
    let advice =
        format!("make {place} match what {} expects, then restart it", server.as_deref().unwrap_or("the server"));
    // If only the server has changed, it is the server's password that moved.
    let servers = callee.iter().filter_map(|callee| callee.target.id()).flat_map(|id| world.backends(id));
    let moved = servers
        .map(|server| &server.id)
        .find(|id| was_changed(world, &finding, id) && !was_changed(world, &finding, &workload.id));
    if let Some((secret, users)) = shared_failing_secret(world, workload).filter(|_| moved.is_none()) {
        let summary = format!("{}, as do others of the {users} workloads that use {}", finding.summary, named(&secret));
        let advice = format!("correct the credentials in {}, then restart everything that uses it", named(&secret));
        return says(finding, &summary)
            .suspecting([secret.clone()])
            .advising(advice, Action::Edit(secret.clone()))
            .blaming(secret);
    }
    let object = moved.unwrap_or(&workload.id).clone();
    let sources =
        workload.spec().into_iter().flat_map(|spec| spec.uses()).map(|(kind, name)| workload.id.sibling(kind, name));
    finding.suspecting(sources).advising(advice, Action::restart(&workload.id)).blaming(object)
}
