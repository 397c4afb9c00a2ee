//! Quotas that are used up. A refused Service or claim leaves no event, only a full quota and an absent object.

use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::wording::{full_title, names};
use crate::diagnosis::world::World;
use crate::evidence::object::{Quota, View};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

/// A claim is refused before its quota is quite full, when what is left is too little for it.
const NEARLY_FULL: f64 = 0.8;
const SMALL_CLAIM_BYTES: f64 = (1u64 << 30) as f64;

pub fn analyze(world: &World) -> Vec<Finding> {
    world
        .all::<Quota>(Kind::ResourceQuota)
        .flat_map(|quota| quota.body.status.hard.keys().filter_map(move |resource| examine(world, quota, resource)))
        .collect()
}

fn examine(world: &World, quota: View<Quota>, resource: &str) -> Option<Finding> {
    let kind = match resource.trim_start_matches("count/") {
        resource if resource.starts_with("services") => Kind::Service,
        resource if resource.ends_with("persistentvolumeclaims") || resource.ends_with("requests.storage") => {
            Kind::PersistentVolumeClaim
        }
        _ => return None,
    };
    let (hard, used) = (quota.status.hard.get(resource)?, quota.status.used.get(resource)?);
    let (limit, taken) = (hard.value()?, used.value()?);
    let full = taken >= limit
        || resource.ends_with("storage") && (taken >= limit * NEARLY_FULL || limit - taken <= SMALL_CLAIM_BYTES);
    let namespace = quota.id().namespace.as_deref();
    let unserved: Vec<_> = world
        .workloads_in(namespace)
        .filter(|workload| {
            resource.ends_with("services")
                && !world.is_old(&workload.id)
                && workload.ready() > 0
                && world.services_of(&workload.id).is_empty()
        })
        .filter(|workload| {
            workload.spec().is_some_and(|spec| spec.containers.iter().any(|container| !container.ports.is_empty()))
        })
        .collect();
    let mut summary = format!(
        "{} has no room for another {kind}: {used} of {hard} {} is used",
        full_title(quota.id()),
        code(resource)
    );
    if !unserved.is_empty() {
        summary += &format!(", and there is none for {}", names(unserved.iter().map(|workload| &workload.id.name)));
    }
    let finding = Finding::new(Depth::Cause, quota.id(), summary)
        .seen([quota.object.observe(Witness::Status, None, format!("{resource}: {used} used of {hard}"))])
        .breaking([Site::Creating(kind.clone(), quota.id().namespace.clone())])
        .standing(if unserved.is_empty() || limit == 0.0 { Standing::Latent } else { Standing::Active })
        .tentative()
        .advising_edit(format!("raise the quota, then apply the missing {kind} again"));
    full.then(|| Finding { workload: unserved.first().map(|workload| workload.id.clone()), ..finding })
}
