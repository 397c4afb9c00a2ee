//! Containers that cannot be created or started: missing config, a forbidden user, a command that is not there.

use super::crash::out_of_memory;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote};
use crate::diagnosis::wording::{between, named, names};
use crate::diagnosis::world::{Instance, Workload, World};
use crate::evidence::object::ConfigMap;
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let (instance, message) = workload.instances().find_map(|instance| Some((instance, refusal(&instance)?)))?;
    let title = workload.title_of(&instance);
    let cannot_start = |why: &str| Finding::on(Depth::Cause, workload, format!("{title} cannot start: {why}"));
    let finding = if let Some(finding) = missing_config(world, workload, message) {
        finding
    } else if message.contains("OOM-killed") {
        out_of_memory(workload, &instance)
    } else if message.contains("runAsNonRoot") || message.contains("non-root policy") {
        cannot_start("its security context has runAsNonRoot, but the image runs as root or as a user with no number")
            .stemming_from(&["securitycontext", "image"])
            .advising_edit("set a numeric `runAsUser` that is not 0")
    } else if let Some(command) = between(message, "exec: \"", "\"") {
        let problem = if message.contains("permission denied") { "is not executable" } else { "is not in the image" };
        cannot_start(&format!("its command {} {problem}", code(command)))
            .seen(workload.observe(Witness::Spec, format!("container {} runs {command}", instance.spec.name)))
            .stemming_from(&["command", "args", "image", "mount", "container "])
            .advising_edit("correct the command or the image")
    } else {
        let node = instance.pod.spec.node_name.iter().map(|node| workload.id.sibling(Kind::Node, node));
        Finding { depth: Depth::Failure, ..cannot_start("the container runtime refuses it") }
            .suspecting(node)
            .stemming_from_any_change()
    };
    let onset = world.event(instance.pod.id(), &["Failed", "FailedPostStartHook"]).and_then(|event| event.first_seen());
    let finding = finding.quoting(Some(Quote { text: message.into(), evidence: instance.observation() })).since(onset);
    Some(Finding { congenital: true, ..finding })
}

fn refusal<'a>(instance: &Instance<'a>) -> Option<&'a str> {
    let waiting = instance.status.state.waiting.as_deref();
    let refused = waiting.filter(|waiting| {
        ["CreateContainerConfigError", "CreateContainerError", "RunContainerError", "PostStartHookError"]
            .contains(&waiting.reason.as_str())
    });
    let failed_start = instance.last_exit().filter(|exit| {
        ["StartError", "ContainerCannotRun"].contains(&exit.reason.as_str())
            && instance.status.running_since().is_none()
    });
    refused.map(|waiting| waiting.message.as_str()).or(failed_start.map(|exit| exit.message.as_str()))
}

/// Reads the kubelet's complaint about a Secret, a ConfigMap or a key of one, whether for a variable or a volume.
pub fn missing_config(world: &World, workload: &Workload, message: &str) -> Option<Finding> {
    let kind = if message.to_lowercase().contains("configmap") { Kind::ConfigMap } else { Kind::Secret };
    let key = between(message, "couldn't find key ", " ")
        .or(between(message, "non-existent config key: ", " "))
        .or(between(message, "non-existent secret key: ", " "));
    let of_volume = || {
        let volume = between(message, "for volume \"", "\"")?;
        let mut used = workload.spec()?.volumes.iter().filter(|each| each.name == volume).flat_map(|each| each.uses());
        used.find(|(used, _)| *used == kind).map(|(_, name)| name)
    };
    let name = match key {
        Some(_) => message.rsplit_once('/').map(|(_, name)| name).or_else(of_volume)?,
        None => between(message, &format!("{} \"", kind.as_str().to_lowercase()), "\" not found")
            .filter(|_| message.contains("\" not found"))?,
    };
    let config = workload.id.sibling(kind.clone(), name);
    let (problem, advice, action) = match key {
        Some(key) => {
            let keys = world
                .view::<ConfigMap>(&config)
                .map_or(String::new(), |config| format!(" (it has {})", names(config.data.keys())));
            (
                format!("has no key {}{keys}", code(key)),
                "add the key, or refer to one that exists",
                Action::Edit(config.clone()),
            )
        }
        None => ("does not exist".into(), "create it, or refer to one that exists", Action::ListBeside(config.clone())),
    };
    let finding =
        Finding::on(Depth::Cause, workload, format!("{} cannot start: {} {problem}", workload.title(), named(&config)))
            .seen(workload.observe(
                Witness::Spec,
                format!("needs {}{config}", key.map_or(String::new(), |key| format!("key {key} of "))),
            ))
            .stemming_from(&[key.unwrap_or(name), "source name", "volume ", "container "])
            .suspecting([config.clone()])
            .advising(advice, action);
    Some(finding.blaming(config))
}
