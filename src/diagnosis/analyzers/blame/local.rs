//! Failures inside the pod: its disk, ports and settings.

use super::says;
use super::siblings::missing_source;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding};
use crate::diagnosis::reading::failure::Failure;
use crate::diagnosis::wording::names;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

pub fn port_in_use(workload: &Workload, own: Finding) -> Finding {
    let containers = || workload.spec().into_iter().flat_map(|spec| spec.all_containers());
    let holders = |port: u16| containers().filter(move |each| each.ports.iter().any(|own| own.container_port == port));
    let shared = containers()
        .flat_map(|each| &each.ports)
        .map(|port| port.container_port)
        .find(|port| holders(*port).count() > 1);
    let finding = match shared {
        Some(port) => {
            let both = format!("containers {} both use port {port}", names(holders(port).map(|each| &each.name)));
            says(Finding { depth: Depth::Cause, ..own }, &format!("finds its port already in use: {both}"))
                .seen(workload.observe(Witness::Spec, both.replace('`', "")))
        }
        None if containers().count() > 1 => {
            says(own, "finds its port already in use, likely by another container of its pod")
        }
        None => says(own, "finds its port already in use"),
    };
    finding.advising_edit("give each container a port of its own")
}

pub fn missing_setting(world: &World, workload: &Workload, own: Finding) -> Finding {
    let own = says(own, "lacks a setting that it needs").advising_edit("set what the error names");
    match missing_source(world, workload) {
        Some(difference) => difference.explain(workload, own),
        None => own,
    }
}

pub fn storage(workload: &Workload, line: &str, own: Finding) -> Finding {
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
