//! Where a workload comes from: the reads that find its application and commits, and how to tell of them.

use super::conclusion::Claim;
use super::wording;
use super::world::{Workload, World};
use crate::evidence::text::{clip, clock, code, list};
use crate::evidence::{
    Application, ChangeKind, Commit, CommitSearch, Edit, Name, ObjectRef, Observation, Read, Release, RepositoryLead,
    Witness, short_revision,
};
use crate::limits::{CHANGE_WINDOW, NOTE_QUOTE_CHARS, WORKLOADS_TRACED};

/// The first of these workloads' applications and commits.
pub fn reads<'i>(world: &World, workloads: impl IntoIterator<Item = &'i ObjectRef>) -> Vec<Read> {
    let mut traced: Vec<&Workload> = Vec::new();
    for workload in workloads.into_iter().filter_map(|id| world.workload(id)) {
        if traced.len() < WORKLOADS_TRACED && traced.iter().all(|known| known.id != workload.id) {
            traced.push(workload);
        }
    }
    traced.into_iter().filter_map(|workload| trace(world, workload)).flatten().collect()
}

fn trace(world: &World, workload: &Workload) -> Option<impl Iterator<Item = Read> + use<>> {
    let namespace: Name = workload.id.namespace.as_ref()?.parse().ok()?;
    let search = |repository, running, replaced| {
        let (workload, namespace) = (workload.id.clone(), namespace.clone());
        Read::Commits(Box::new(CommitSearch { workload, namespace, repository, running, replaced }))
    };
    let own = workload.object.iter().flat_map(|object| object.meta.annotations.iter());
    let annotations =
        own.chain(workload.template().into_iter().flat_map(|template| template.metadata.annotations.iter()));
    let annotations = annotations.filter(|(_, value)| value.contains('/') && !value.contains(char::is_whitespace));
    let lead = RepositoryLead::Annotations(annotations.map(|(key, value)| (key.clone(), value.clone())).collect());
    let image = workload.spec().and_then(|spec| spec.containers.first()).map(|container| container.image.as_str());
    let rollouts = world.changes(&workload.id).iter().filter(|each| matches!(each.kind, ChangeKind::Rollout { .. }));
    let replaced =
        rollouts.flat_map(|rollout| rollout.fields.iter().map(|field| (field, rollout.at))).find_map(|(field, at)| {
            let before = field.before.as_deref().filter(|_| field.field == "image" && field.after.as_deref() == image);
            Some((image_revision(before?)?, at))
        });
    let of_code = search(lead, image.and_then(image_revision), replaced);

    let of_manifests = owner(world, &workload.id).and_then(|application| {
        let (path, branch) = (application.path.clone(), application.branch.clone());
        let lead = RepositoryLead::Manifests { url: application.repository.clone()?, path, branch };
        let last = application.syncs.first();
        let replaced = last.filter(|last| world.ago(last.at) <= CHANGE_WINDOW).and_then(|last| {
            let earlier = application.syncs.get(1).filter(|earlier| earlier.revision != last.revision)?;
            Some((earlier.revision.parse().ok()?, last.at))
        });
        Some(search(lead, last.and_then(|last| last.revision.parse().ok()), replaced))
    });
    let application = application_name(workload).map(|name| Read::Applications { namespace: namespace.clone(), name });
    Some([Some(of_code), of_manifests, application].into_iter().flatten())
}

/// The commit id within an image's tag, as in `main-3f2a9c1`, or else the whole tag.
fn image_revision(image: &str) -> Option<Name> {
    let tag = image.split('@').next()?.rsplit('/').next()?.split_once(':')?.1;
    let is_id = |part: &&str| (7..=40).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let id = tag.rsplit(['-', '_', '.']).map(|part| part.strip_prefix('g').unwrap_or(part)).find(is_id);
    id.or(Some(tag).filter(|tag| *tag != "latest"))?.parse().ok()
}

/// A mere lead: Helm sets the last of these marks too, so ownership is what the application itself says.
fn application_name(workload: &Workload) -> Option<Name> {
    let meta = &workload.object?.meta;
    let tracked = meta.annotations.get("argocd.argoproj.io/tracking-id").and_then(|id| id.split(':').next());
    let labels = ["argocd.argoproj.io/instance", "app.kubernetes.io/instance"];
    let name = tracked.or(labels.iter().find_map(|label| meta.labels.get(*label)).map(String::as_str))?;
    name.rsplit('_').next()?.parse().ok()
}

pub fn owner<'w>(world: &World<'w>, object: &ObjectRef) -> Option<&'w Application> {
    world.facts.applications.iter().find(|application| application.owns.contains(object))
}

/// Where to change an object that an application owns.
pub fn manager(world: &World, object: &ObjectRef) -> Option<String> {
    let application = owner(world, object)?;
    let place = list(application.repository.iter().chain(&application.path).map(|part| code(part)), 2);
    let place = if place.is_empty() { place } else { format!(" ({})", place.replacen("` and `", "`, in `", 1)) };
    Some(format!("Git{place}: it is synced by {} as {}", application.controller, code(&application.name)))
}

/// Newest first, each once.
pub fn commits<'w>(world: &World<'w>, is_wanted: impl Fn(&ObjectRef) -> bool) -> Vec<&'w Commit> {
    let mut commits: Vec<_> = world.facts.commits.iter().filter(|commit| is_wanted(&commit.workload)).collect();
    commits.sort_by_key(|commit| {
        (std::cmp::Reverse(commit.at), &commit.id, !matches!(commit.release, Release::Deployed(_)))
    });
    commits.dedup_by_key(|commit| &commit.id);
    commits
}

/// Every application and commit that was read.
pub fn claims(world: &World) -> Vec<Claim> {
    let mut claims: Vec<_> = world.facts.applications.iter().map(|each| tell_application(world, each)).collect();
    claims.dedup();
    claims.extend(commits(world, |_| true).into_iter().map(|commit| tell_commit(world, commit, &[])));
    claims
}

/// "commit `3f2a9c1d` `Wait longer` at 10:39 UTC (timeout `2` → `30`)". The evidence lists those edits first.
pub fn tell_commit(world: &World, commit: &Commit, edits: &[&Edit]) -> Claim {
    let shown = list(edits.iter().map(|edit| wording::field(&edit.change)), 2);
    let text = format!(
        "commit {} {} at {}{}",
        code(commit.short_id()),
        code(&clip(&commit.title, 60)),
        clock(commit.at, world.now),
        if shown.is_empty() { shown } else { format!(" ({shown})") },
    );
    let release = match commit.release {
        Release::Deployed(Some(at)) => format!("deployed at {}", at.strftime("%FT%TZ")),
        Release::Deployed(None) => "deployed".into(),
        Release::Pending => "not deployed".into(),
        Release::Unknown => "no record says whether it is deployed".into(),
    };
    let mut whole =
        format!("At {}, commit {} for {}", commit.at.strftime("%FT%TZ"), commit.short_id(), commit.workload);
    whole.extend(commit.by.as_ref().map(|by| format!(" by {by}")));
    whole += &format!(": {}; {release}", commit.title);
    whole.extend(commit.pipeline.as_ref().map(|state| format!("; pipeline {state}")));
    let all = edits.iter().copied().chain(commit.edits.iter().filter(|edit| !edits.contains(edit)));
    let all = list(all.map(|edit| format!("{}: {}", edit.file, wording::field(&edit.change).replace('`', ""))), 8);
    whole.extend((!all.is_empty()).then(|| format!("; {all}")));
    let evidence =
        Observation { witness: Witness::Change, origin: commit.origin.clone(), at: Some(commit.at), text: whole };
    Claim { text, evidence: vec![evidence] }
}

pub fn tell_application(world: &World, application: &Application) -> Claim {
    let Application { controller, name, sync, health, syncs, failure, .. } = application;
    let mut text = format!("{controller} application {} is {} and {}", code(name), code(sync), code(health));
    text.extend(match (failure, syncs.first()) {
        (Some(failure), _) => Some(format!("; syncing fails: {}", code(&clip(failure, NOTE_QUOTE_CHARS)))),
        (None, last) => last.map(|last| {
            format!("; synced to {} at {}", code(short_revision(&last.revision)), clock(last.at, world.now))
        }),
    });
    let how = if application.is_automatic { "automatically" } else { "on request" };
    let mut whole = format!("{controller} application {name} is {sync} and {health}; it syncs {how}");
    whole.extend(application.repository.as_ref().map(|repository| format!(" from {repository}")));
    whole.extend(application.path.as_ref().map(|path| format!(", path {path}")));
    whole.extend(failure.as_ref().map(|failure| format!("; syncing fails: {failure}")));
    for record in syncs.iter().take(3) {
        whole += &format!("; synced to {} at {}", short_revision(&record.revision), record.at.strftime("%FT%TZ"));
        whole.extend(record.by.as_ref().map(|by| format!(" by {by}")));
    }
    let at = syncs.first().map(|last| last.at);
    let evidence = Observation { witness: Witness::Change, origin: application.origin.clone(), at, text: whole };
    Claim { text, evidence: vec![evidence] }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_names_its_revision() {
        for (image, revision) in [
            ("registry.example:5000/shop/web:main-3f2a9c1", Some("3f2a9c1")),
            ("web:v1.4.0-2-g3f2a9c1@sha256:aaaaaaaaaaaa", Some("3f2a9c1")),
            ("web:v1.4.0", Some("v1.4.0")),
            ("registry.example:5000/web", None),
            ("web:latest", None),
        ] {
            assert_eq!(image_revision(image).as_deref(), revision, "{image}");
        }
    }
}
