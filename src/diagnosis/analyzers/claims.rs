//! Claims that are not bound, and what keeps each volume from matching.

use std::cell::LazyCell;
use std::collections::HashMap;

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote, Standing};
use crate::diagnosis::wording::{full_title, names};
use crate::diagnosis::world::World;
use crate::evidence::object::{Claim, PersistentVolume, StorageClass, View, format_labels};
use crate::evidence::text::code;
use crate::evidence::{Kind, ObjectRef, Witness};

pub fn analyze(world: &World) -> Vec<Finding> {
    let unbound = world
        .all::<Claim>(Kind::PersistentVolumeClaim)
        .filter(|claim| matches!(claim.status.phase.as_str(), "Pending" | "Lost"));
    let users = LazyCell::new(|| users(world));
    unbound
        .map(|claim| Finding { workload: users.get(claim.id()).copied().cloned(), ..examine(world, claim) })
        .collect()
}

/// For each claim, the first workload with a pod that mounts it. A StatefulSet's template names none of its claims.
fn users<'w>(world: &'w World) -> HashMap<ObjectRef, &'w ObjectRef> {
    let mut users = HashMap::new();
    for workload in world.workloads() {
        let used = workload.current.iter().flat_map(|pod| pod.body.spec.uses());
        for (kind, name) in used.filter(|(kind, _)| *kind == Kind::PersistentVolumeClaim) {
            users.entry(workload.id.sibling(kind, name)).or_insert(&workload.id);
        }
    }
    users
}

fn examine(world: &World, claim: View<Claim>) -> Finding {
    let class_name = &claim.spec.storage_class_name;
    let class_id = world.id(Kind::StorageClass, None, class_name);
    let class = world.view::<StorageClass>(&class_id);
    let event = world.events(claim.id()).min_by_key(|event| !event.is_warning());
    let no_class = !class_name.is_empty() && world.is_missing(&class_id)
        || event.is_some_and(|event| event.message.contains("storageclass") && event.message.contains("not found"));
    let provisioner =
        class.map(|class| class.body.provisioner.as_str()).filter(|name| *name != "kubernetes.io/no-provisioner");
    let volumes: Vec<_> = world.all::<PersistentVolume>(Kind::PersistentVolume).collect();
    let closest = volumes
        .iter()
        .map(|volume| (mismatches(claim, *volume), volume))
        .filter(|(mismatches, _)| !mismatches.is_empty())
        .min_by_key(|(mismatches, _)| mismatches.len());
    let class_has_volumes = volumes.iter().any(|volume| volume.spec.storage_class_name == *class_name);

    let mut seen = None;
    let (depth, why, advice) = if claim.status.phase == "Lost" {
        (Depth::Cause, "its volume is gone".into(), "restore the volume from a backup")
    } else if no_class && !class_has_volumes {
        let others = names(world.objects(Kind::StorageClass, None).map(|class| &class.id.name));
        let others = match others.is_empty() {
            true if claim.object.is_inferred() => String::new(),
            true => " (the cluster has none)".into(),
            false => format!(" (there is {others})"),
        };
        (
            Depth::Cause,
            format!("its storage class {} does not exist{others}", code(class_name)),
            "create that class, or make the claim again with one that exists",
        )
    } else if let Some(provisioner) = provisioner {
        (
            Depth::Failure,
            format!("provisioner {} has not made a volume for it", code(provisioner)),
            "check that the provisioner is running, and its logs",
        )
    } else if let Some((mismatches, volume)) = closest {
        seen = Some(volume.object.observe(Witness::Spec, None, mismatches.join("; ").replace('`', "")));
        (
            Depth::Cause,
            format!("the closest volume, {}, {}", code(&volume.id().name), mismatches.join(" and ")),
            "add a volume that matches, or make the claim again to match this one",
        )
    } else {
        (
            Depth::Failure,
            "there is no volume for it, and no storage class to make one".into(),
            "add a volume, or make the claim again with a storage class",
        )
    };
    // A claim may wait for its first pod on purpose, so it counts only once a pod is waiting for it.
    Finding::new(depth, claim.id(), format!("{} cannot bind: {why}", full_title(claim.id())))
        .standing(Standing::Latent)
        .seen([claim.object.observe(
            Witness::Spec,
            None,
            format!("is {}, with storage class \"{class_name}\"", claim.status.phase),
        )])
        .seen(seen)
        .quoting(event.map(Quote::of_event))
        .since(event.and_then(|event| event.first_seen()))
        .wanting([Kind::PersistentVolume, Kind::StorageClass], None)
        .advising(
            advice,
            Action::ListBeside(if no_class { class_id } else { world.id(Kind::PersistentVolume, None, "") }),
        )
}

/// Each way in which a volume fails the claim, as a predicate for the volume.
fn mismatches(claim: View<Claim>, volume: View<PersistentVolume>) -> Vec<String> {
    let (wanted, offered) = (&claim.body.spec, &volume.body.spec);
    let mut found = Vec::new();
    if let Some(holder) = offered.claim_ref.as_ref().filter(|holder| {
        holder.name != claim.id().name || holder.namespace != claim.id().namespace || volume.status.phase == "Released"
    }) {
        let state = if volume.status.phase == "Released" {
            "is released but still bound to the deleted claim"
        } else {
            "is already bound to another claim,"
        };
        found.push(format!("{state} {}", code(&holder.name)));
    }
    if wanted.volume_name.as_ref().is_some_and(|name| *name != volume.id().name) {
        found.push("is not the one that it names".into());
    }
    if wanted.storage_class_name != offered.storage_class_name {
        let class = |name: &str| if name.is_empty() { "none".into() } else { code(name) };
        found.push(format!(
            "has storage class {} while the claim asks for {}",
            class(&offered.storage_class_name),
            class(&wanted.storage_class_name)
        ));
    }
    if let (Some(asked), Some(capacity)) = (wanted.resources.requests.get("storage"), offered.capacity.get("storage"))
        && asked.value() > capacity.value()
    {
        found.push(format!("is too small: its capacity is {capacity} and the claim requests {asked}"));
    }
    if !wanted.access_modes.iter().all(|mode| offered.access_modes.contains(mode)) {
        found.push(format!(
            "has access mode {} while the claim asks for {}",
            names(&offered.access_modes),
            names(&wanted.access_modes)
        ));
    }
    if let Some(selector) = wanted.selector.as_ref().filter(|selector| !selector.matches(&volume.meta().labels)) {
        let labels = if volume.meta().labels.is_empty() {
            "no labels".into()
        } else {
            format!("labels {}", code(&format_labels(&volume.meta().labels)))
        };
        found.push(format!("has {labels}, so the claim's selector {} does not match", code(&selector.to_string())));
    }
    found
}
