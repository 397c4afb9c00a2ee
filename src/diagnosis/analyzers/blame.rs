//! Given an error line, works out whose fault it is: the program that wrote it, or what that program called.

use serde::Deserialize;

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site};
use crate::diagnosis::reading::address::{self, Address};
use crate::diagnosis::reading::failure::Failure;
use crate::diagnosis::wording::{between, named, names};
use crate::diagnosis::world::{Target, Workload, World};
use crate::evidence::object::{Named, Service};
use crate::evidence::text::code;
use crate::evidence::{ChangeKind, Kind, ObjectRef, Witness};

/// The summary is a predicate for the workload, such as "times out calling `db`", and empty for an unknown failure.
pub fn blame(world: &World, workload: &Workload, line: &str) -> Finding {
    let own = Finding::on(Depth::Failure, workload, String::new()).stemming_from_any_change();
    let failure = Failure::of(line);
    let callee = callee(world, workload, line, failure);
    let own = match failure {
        Some(Failure::KubernetesForbidden) => return forbidden(world, workload, line, own),
        Some(Failure::ReadOnlyDisk | Failure::DiskFull | Failure::FilePermission) => {
            return storage(workload, line, own);
        }
        Some(Failure::PortInUse) => {
            return says(own, "cannot listen because its port is already in use")
                .advising_edit("give each of its containers a port of its own");
        }
        Some(Failure::OutOfMemory) => {
            return says(own, "runs out of memory").advising_edit("give it more memory, or a heap that fits its limit");
        }
        Some(Failure::FilesExhausted) => {
            return says(own, "has run out of file descriptors")
                .advising("restart it for relief, then look for the leak", Action::restart(&workload.id));
        }
        _ => own,
    };
    // An error may be passed up from further down, so one about a stranger does not clear the direct dependencies.
    let direct = callee.as_ref().is_some_and(|callee| callee.configured && !callee.guessed);
    let mut own = if direct { own } else { own.suspecting(world.called_by(workload)) };
    if failure.is_some_and(Failure::is_of_the_network) {
        own = own.suspecting_site(Site::NetworkOf(workload.id.clone()));
    }
    match (failure, callee) {
        (Some(Failure::NameNotFound), callee) => name_not_found(world, workload, callee, own),
        (Some(Failure::BadCredentials), callee) => credentials(workload, callee, own),
        (Some(failure), Some(callee)) => call_fails(world, workload, failure, &callee, own),
        (Some(failure), None) => says(own, &format!("{} a dependency", verb(failure))).tentative(),
        (None, callee) => {
            own.suspecting(callee.iter().filter_map(|callee| callee.target.id()).flat_map(|id| world.behind(id)))
        }
    }
}

struct Callee {
    address: Address,
    target: Target,
    /// The workload's settings hold its address.
    configured: bool,
    /// The line names nobody, but the workload calls nothing else.
    guessed: bool,
}

fn callee(world: &World, workload: &Workload, line: &str, failure: Option<Failure>) -> Option<Callee> {
    let configured = |target: &Target| workload.dependencies.iter().any(|each| each.target == *target);
    let is_known = |host: &str| {
        let target = world.resolve(&workload.id, host);
        matches!(target, Target::Service(_) | Target::Workload(_)) || configured(&target)
    };
    let mut named = address::in_error(line, &is_known)
        .into_iter()
        .map(|address| (world.resolve(&workload.id, &address.host), address));
    let plausible = |(target, address): &(Target, Address)| match target {
        Target::Service(id) | Target::Workload(id) => !world.behind(id).contains(&workload.id),
        Target::Missing(_) => failure == Some(Failure::NameNotFound) || address.port.is_some() || configured(target),
        _ => true,
    };
    if let Some((target, address)) = named.find(plausible) {
        return Some(Callee { configured: configured(&target), address, target, guessed: false });
    }
    let [only] = &workload.dependencies[..] else { return None };
    Some(Callee { address: only.address.clone(), target: only.target.clone(), configured: true, guessed: true })
}

fn says(finding: Finding, predicate: &str) -> Finding {
    Finding { summary: predicate.into(), ..finding }
}

fn verb(failure: Failure) -> &'static str {
    match failure {
        Failure::CertificateExpired => "gets an expired TLS certificate from",
        Failure::Tls => "fails the TLS handshake with",
        Failure::ConnectionsExhausted => "is turned away for too many connections by",
        Failure::PoolExhausted => "has used up its connection pool for",
        Failure::ReadOnlyServer => "has its writes refused as read-only by",
        Failure::RateLimited => "is rate limited by",
        Failure::Refused => "has its connections refused by",
        Failure::TimedOut => "times out calling",
        Failure::ServerError => "gets server errors from",
        Failure::WrongRoute => "gets 404 Not Found from",
        _ => "cannot reach",
    }
}

fn call_fails(world: &World, workload: &Workload, failure: Failure, callee: &Callee, own: Finding) -> Finding {
    let host = callee.address.host.as_str();
    let alias = callee.target.id().and_then(|id| world.view::<Service>(id)?.body.spec.external_name.as_deref());
    let target = alias.map_or(callee.target.clone(), |alias| world.resolve(&workload.id, alias));
    let mut finding = own.suspecting(callee.target.id().into_iter().flat_map(|id| world.behind(id)));
    finding.tentative = callee.guessed;
    let whom = match &target {
        Target::External(id) if !address::is_ip(&id.name) => format!("{}, outside the cluster", code(&id.name)),
        Target::Service(id) | Target::Workload(id) if address::is_ip(host) => named(id),
        _ => code(&callee.address.to_string()),
    };
    let finding = says(finding, &format!("{} {whom}", verb(failure)));
    let servers: Vec<ObjectRef> = target.id().into_iter().flat_map(|id| world.behind(id)).collect();
    let changed = |id: &&ObjectRef| {
        world.changes(id).iter().any(|change| change.kind != ChangeKind::Created && world.in_window(Some(change.at)))
    };
    match (&target, failure) {
        (Target::Local, _) => {
            finding.advising_edit("point it at the right address, or fix the container that should listen there")
        }
        (_, Failure::PoolExhausted) => finding.advising(
            "restart it for relief, then enlarge the pool or find what holds connections",
            Action::restart(&workload.id),
        ),
        (_, Failure::WrongRoute | Failure::Tls) if !servers.iter().any(|id| changed(&id)) => {
            let advice = if failure == Failure::Tls {
                "make it trust that server's certificate, or fix the certificate"
            } else {
                "correct the address or path that it routes to"
            };
            finding.advising_edit(advice)
        }
        (Target::External(id), _) => {
            let advice = match failure {
                Failure::RateLimited => {
                    format!("send fewer requests to {}, or ask its owner for a higher limit", code(&id.name))
                }
                Failure::CertificateExpired => format!("ask the owner of {} to renew its certificate", code(&id.name)),
                _ => format!(
                    "check the status of {} and escalate to its owner; restarting pods will not help",
                    code(&id.name)
                ),
            };
            finding.blaming(id.clone()).stemming_from(&[host, "proxy", "timeout"]).advising(advice, None)
        }
        _ => {
            let Some(server) = servers.iter().find(changed).or(servers.last()) else { return finding };
            let mut finding = finding.blaming(server.clone());
            finding
                .suspects
                .extend(servers.iter().cloned().map(Site::SpeedOf).filter(|_| failure == Failure::TimedOut));
            let advice = match failure {
                Failure::CertificateExpired => format!("renew the certificate that {} serves", code(&server.name)),
                Failure::ConnectionsExhausted => {
                    format!("raise the connection limit of {}, or cut its clients' pools", code(&server.name))
                }
                Failure::ReadOnlyServer => {
                    format!("make {} writable again, or point the writes at the primary", code(&server.name))
                }
                Failure::RateLimited => {
                    format!("raise the rate limit of {}, or send it fewer requests", code(&server.name))
                }
                _ => {
                    finding.tentative = true;
                    format!("find out why {} does not answer properly", code(&server.name))
                }
            };
            finding.advising(advice, Action::Describe(server.clone()))
        }
    }
}

fn name_not_found(world: &World, workload: &Workload, callee: Option<Callee>, own: Finding) -> Finding {
    let dns = world.id(Kind::Service, Some("kube-system"), "kube-dns");
    let Some(Callee { address, target, .. }) = callee else {
        return says(own, "cannot resolve a host name").suspecting(world.behind(&dns)).tentative();
    };
    let host = code(&address.host);
    let own = own.suspecting(target.id().into_iter().flat_map(|id| world.behind(id))).stemming_from(&[
        &address.host,
        "dns",
        "hostnetwork",
    ]);
    match target {
        Target::Missing(service) => says(own, &format!("cannot resolve {host}: there is no such Service"))
            .seen(workload.observe(Witness::Spec, format!("calls {address}, and {service} does not exist")))
            .advising(
                format!("restore Service {}, or correct the address", code(&service.name)),
                Action::ListBeside(service.clone()),
            )
            .blaming(service),
        Target::External(id) => says(own, &format!("cannot resolve {host} in DNS"))
            .suspecting(world.behind(&dns))
            .advising(format!("check the spelling of {host} and its DNS record"), None)
            .blaming(id),
        _ => {
            let spec = workload.spec();
            let policy = spec.and_then(|spec| spec.dns_policy.as_deref()).unwrap_or("ClusterFirst");
            let bypasses = matches!(policy, "Default" | "None")
                || policy == "ClusterFirst" && spec.is_some_and(|spec| spec.host_network);
            if bypasses {
                let own = Finding { depth: Depth::Cause, suspects: Vec::new(), ..own };
                return says(
                    own,
                    &format!(
                        "cannot resolve {host}: with dnsPolicy {} its pods do not use the cluster's DNS",
                        code(policy)
                    ),
                )
                .seen(workload.observe(Witness::Spec, format!("dnsPolicy is {policy}")))
                .advising_edit(
                    "set dnsPolicy to `ClusterFirst`, or to `ClusterFirstWithHostNet` on the host's network",
                );
            }
            says(own, &format!("cannot resolve {host} in DNS"))
                .suspecting(world.behind(&dns))
                .tentative()
                .advising("check the cluster's DNS", Action::Describe(dns))
        }
    }
}

fn credentials(workload: &Workload, callee: Option<Callee>, own: Finding) -> Finding {
    let server = callee.map(|callee| code(&callee.address.host));
    let by = server.as_ref().map_or(String::new(), |server| format!(" by {server}"));
    let secrets = names(
        workload
            .spec()
            .into_iter()
            .flat_map(|spec| spec.uses())
            .filter(|(kind, _)| *kind == Kind::Secret)
            .map(|(_, name)| name),
    );
    let place =
        if secrets.is_empty() { "its credentials".into() } else { format!("the credentials in Secret {secrets}") };
    let advice =
        format!("make {place} match what {} expects, then restart it", server.as_deref().unwrap_or("the server"));
    says(Finding { suspects: Vec::new(), ..own }, &format!("has its credentials rejected{by}"))
        .advising(advice, Action::restart(&workload.id))
}

fn storage(workload: &Workload, line: &str, own: Finding) -> Finding {
    let Some(spec) = workload.spec() else { return says(own, "cannot write to its storage") };
    let mounts = || spec.all_containers().flat_map(|container| &container.volume_mounts);
    let mount = mounts().filter(|mount| line.contains(&mount.mount_path)).max_by_key(|mount| mount.mount_path.len());
    let claim = |volume: &str| {
        let mut used = spec.volumes.iter().filter(|each| each.name == volume).flat_map(|each| each.uses());
        used.find(|(kind, _)| *kind == Kind::PersistentVolumeClaim).map(|(kind, name)| workload.id.sibling(kind, name))
    };
    let place =
        mount.map_or(String::new(), |mount| format!(" on volume {} at {}", code(&mount.name), code(&mount.mount_path)));
    match Failure::of(line) {
        Some(Failure::DiskFull) => {
            let finding = says(own, &format!("has run out of disk space{place}"));
            match mount.and_then(|mount| claim(&mount.name)) {
                Some(claim) => finding
                    .blaming(claim)
                    .stemming_from(&["volume"])
                    .advising_edit("free some space, or enlarge the claim"),
                None => finding.advising("free or add disk space, then restart it", Action::restart(&workload.id)),
            }
        }
        Some(Failure::ReadOnlyDisk) => {
            let root = spec.all_containers().any(|container| container.security_context.read_only_root_filesystem);
            let setting = match mount {
                Some(mount) => mount.read_only.then(|| format!("volume {} is mounted readOnly", mount.name)),
                None => root.then(|| "readOnlyRootFilesystem is set".into()),
            };
            let finding = says(own, &format!("cannot write to a read-only file system{place}"));
            match setting {
                Some(setting) => finding
                    .seen(workload.observe(Witness::Spec, setting))
                    .advising_edit("mount a writable volume at that path"),
                None => finding.advising(
                    "check the disk for errors, then restart it to mount the volume again",
                    Action::restart(&workload.id),
                ),
            }
        }
        _ => {
            let user = spec
                .all_containers()
                .find_map(|container| container.security_context.run_as_user)
                .or(spec.security_context.run_as_user);
            let as_user = user.map_or(String::new(), |user| format!(" as user {user}"));
            says(own, &format!("is denied permission{place}{as_user}"))
                .seen(user.and_then(|user| workload.observe(Witness::Spec, format!("runs as user {user}"))))
                .advising_edit("give its user access, with `fsGroup` or the files' owner and mode")
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RoleBinding {
    #[serde(default)]
    subjects: Vec<Named>,
    role_ref: Named,
}

fn forbidden(world: &World, workload: &Workload, line: &str, own: Finding) -> Finding {
    let line = line.replace('\\', "");
    let account = between(&line, "system:serviceaccount:", " ")
        .and_then(|user| user.trim_end_matches(['"', '\'']).split_once(':'));
    let (namespace, name) = account.unwrap_or((workload.id.namespace.as_deref().unwrap_or_default(), "default"));
    let verb = between(&line, " cannot ", " ").unwrap_or("use");
    let denied = code(&format!("{verb} {}", between(&line, "resource \"", "\"").unwrap_or("that resource")));
    let bindings = world.objects(Kind::RoleBinding, Some(namespace)).filter_map(|object| object.parse::<RoleBinding>());
    let bound = bindings.filter(|binding| binding.subjects.iter().any(|subject| subject.name == name));
    let role =
        bound.filter_map(|binding| world.get(&world.id(Kind::Role, Some(namespace), &binding.role_ref.name))).next();
    let finding = says(
        Finding { depth: Depth::Cause, ..own },
        &format!("is forbidden by RBAC to {denied} as ServiceAccount {}", code(name)),
    )
    .stemming_from(&["serviceaccount"])
    .wanting([Kind::Role, Kind::RoleBinding], Some(namespace));
    match role {
        Some(role) => finding.blaming(role.id.clone()).advising_edit(format!("allow {denied} in {}", named(&role.id))),
        None => {
            let account = world.id(Kind::ServiceAccount, Some(namespace), name);
            let bindings = Action::ListBeside(account.sibling(Kind::RoleBinding, name));
            finding.blaming(account).advising(format!("bind {} to a role that allows {denied}", code(name)), bindings)
        }
    }
}
