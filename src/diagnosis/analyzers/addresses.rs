//! Settings that point at something the cluster does not offer: a Service that is not there, or a port it lacks.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::wording::{full_title, named, names, nearest};
use crate::diagnosis::world::{Dependency, Target, Workload, World};
use crate::evidence::object::{Port, Service, View};
use crate::evidence::text::code;
use crate::evidence::{ChangeKind, Kind, ObjectRef, Witness};

pub fn analyze(world: &World) -> Vec<Finding> {
    let running = world.workloads().filter(|workload| workload.desired() > 0);
    running
        .flat_map(|workload| {
            workload.dependencies.iter().filter_map(move |dependency| examine(world, workload, dependency))
        })
        .collect()
}

fn examine(world: &World, workload: &Workload, dependency: &Dependency) -> Option<Finding> {
    let finding = match &dependency.target {
        Target::Missing(service) => no_such_service(world, workload, dependency, service)?,
        Target::Service(service) => no_such_port(world, workload, dependency, world.view(service)?)?,
        Target::External(host) if host.name.contains('.') => misspelt_domain(world, workload, dependency, host)?,
        _ => return None,
    };
    Some(finding.seen(dependency.observation(world)))
}

/// A finding that the setting is wrong. It explains the failures of calls to that target, and no others.
fn wrong_setting(workload: &Workload, dependency: &Dependency, problem: &str, advice: String) -> Finding {
    let place = match dependency.holder == workload.id {
        true if dependency.setting.contains(' ') => dependency.setting.clone(),
        true => format!("env {}", code(&dependency.setting)),
        false => format!("{} of {}", code(&dependency.setting), named(&dependency.holder)),
    };
    let summary = format!(
        "{} has the wrong address in {place}: {}, but {problem}",
        workload.title(),
        code(&dependency.address.to_string())
    );
    let action = Action::edit_setting(&dependency.holder, &workload.id);
    Finding::on(Depth::Cause, workload, summary)
        .blaming(dependency.holder.clone())
        .stemming_from(&dependency.setting.split('/').chain([&*dependency.address.host]).collect::<Vec<_>>())
        .advising(advice, action)
}

fn no_such_service(
    world: &World,
    workload: &Workload,
    dependency: &Dependency,
    missing: &ObjectRef,
) -> Option<Finding> {
    let namespace = missing.namespace.as_deref();
    if let Some(orphan) = world.workloads_in(namespace).find(|other| {
        other.id.name == missing.name && other.id != workload.id && world.services_of(&other.id).is_empty()
    }) {
        let summary = format!(
            "{} does not exist, so {} cannot reach the pods of {}",
            full_title(missing),
            code(&workload.id.name),
            named(&orphan.id)
        );
        let finding = Finding::new(Depth::Cause, missing, summary)
            .suspecting_site(Site::Creating(Kind::Service, missing.namespace.clone()))
            .advising("apply the Service's manifest again", Action::ListBeside(missing.clone()));
        return Some(Finding { workload: Some(workload.id.clone()), ..finding });
    }
    // A Service that nobody is set up to call is likely the one that was meant.
    let services: Vec<_> = world.within::<Service>(Kind::Service, workload.id.namespace.as_deref()).collect();
    let squashed = |text: &str| text.to_lowercase().replace(['-', '_', '.'], "");
    let not_called = |service: &&View<Service>| {
        !workload.dependencies.iter().any(|other| other.target.id() == Some(service.id()))
            && !world.behind(service.id()).contains(&workload.id)
    };
    let candidates = || services.iter().filter(not_called).map(|service| service.id().name.as_str());
    let named_for = |name: &&str| name.len() > 3 && squashed(&dependency.setting).contains(&squashed(name));
    let meant = nearest(&missing.name, candidates())
        .or_else(|| candidates().find(|name| *name == missing.name))
        .or_else(|| candidates().find(named_for));
    let elsewhere = || {
        world
            .all::<Service>(Kind::Service)
            .find(|service| service.id().name == missing.name)
            .and_then(|service| Some(format!("{}.{}", missing.name, service.id().namespace.as_ref()?)))
    };
    let meant = meant.map(str::to_owned).or_else(elsewhere);
    let changed = world.changes(&workload.id).iter().any(|change| {
        change
            .fields
            .iter()
            .any(|field| field.after.as_ref().is_some_and(|after| after.contains(&dependency.address.host)))
    });
    if meant.is_none() && !changed {
        return None;
    }
    let advice = meant.as_ref().map_or("correct the address".into(), |meant| format!("point it at {}", code(meant)));
    let problem = format!(
        "no Service has that name{}",
        meant.as_ref().map_or(String::new(), |meant| format!(" ({} exists)", code(meant)))
    );
    let finding = wrong_setting(workload, dependency, &problem, advice).breaking([Site::Object(missing.clone())]);
    Some(if meant.is_some() {
        finding
    } else {
        Finding { breaks: vec![Site::Object(missing.clone())], ..finding.standing(Standing::Latent) }
    })
}

/// A Service's name followed by a domain that is not the cluster's.
fn misspelt_domain(world: &World, workload: &Workload, dependency: &Dependency, host: &ObjectRef) -> Option<Finding> {
    let (name, domain) = host.name.split_once('.')?;
    let service = world.get(&workload.id.sibling(Kind::Service, name))?;
    let is_typo = domain.ends_with(".local") || nearest(domain, workload.id.namespace.as_deref()).is_some();
    let finding = wrong_setting(
        workload,
        dependency,
        &format!("that is not the name of {}", named(&service.id)),
        format!("point it at {}", code(name)),
    );
    is_typo.then(|| Finding { breaks: vec![Site::Object(host.clone())], ..finding.standing(Standing::Latent) })
}

fn no_such_port(
    world: &World,
    workload: &Workload,
    dependency: &Dependency,
    service: View<Service>,
) -> Option<Finding> {
    let port = dependency.address.port?;
    if service.is_only_a_name()
        || service.offers(&Port::Number(port))
        || world.behind(service.id()).contains(&workload.id)
    {
        return None;
    }
    let offered = names(service.spec.ports.iter().map(|port| port.port.to_string())).replace('`', "");
    let offer = service.object.observe(Witness::Spec, None, format!("offers port {offered}"));
    let edited = world.changes(service.id()).iter().any(|change| change.kind == ChangeKind::Edited);
    let ports: Vec<_> = world.callers(service.id()).filter_map(|(_, dependency)| dependency.address.port).collect();
    let finding = if edited || ports.len() > 1 && ports.iter().all(|other| *other == port) {
        let summary = format!(
            "{} exposes port {offered}, but {} calls it on port {port}",
            full_title(service.id()),
            code(&workload.id.name)
        );
        let finding = Finding::new(Depth::Cause, service.id(), summary)
            .stemming_from(&[&dependency.setting])
            .advising_edit(format!("expose port {port} again"));
        Finding { workload: Some(workload.id.clone()), ..finding }
    } else {
        wrong_setting(
            workload,
            dependency,
            &format!("that Service offers only port {offered}"),
            format!("use port {offered}"),
        )
    };
    Some(finding.seen([offer]))
}
