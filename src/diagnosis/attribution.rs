//! Ties a cause to the change that brought it about, and lets that change decide what to fix and how.

use super::action::Action;
use super::conclusion::NextStep;
use super::finding::{Fields, Finding};
use super::wording::{named, quotes};
use super::world::World;
use crate::evidence::object::ConfigMap;
use crate::evidence::text::code;
use crate::evidence::{Change, ChangeKind, FieldChange, Kind, Object, ObjectRef};

/// Clocks and one-second timestamps can put an effect just before its cause.
const SKEW_SECONDS: i64 = 5;
/// A change this long before the first symptom, with nothing else to link them, is not taken for its cause.
const LONGEST_LAG_SECONDS: i64 = 1_800;
/// Objects made this close to their workload were installed with it.
const INSTALL_SECONDS: i64 = 30;

/// The changes behind a finding, oldest first. Where they show that something else is the thing to fix, the finding's
/// object and advice are changed to say so.
pub fn attribute<'w>(world: &'w World, finding: &mut Finding) -> Vec<&'w Change> {
    let mut changes = own_changes(world, finding, &finding.object);
    if let Some(workload) =
        finding.workload.clone().filter(|workload| changes.is_empty() && *workload != finding.object)
    {
        changes = own_changes(world, finding, &workload);
        changes.retain(|change| !is_circumstantial(finding, change));
        if changes.iter().any(|change| is_new_template(change) || change.object.kind == Kind::ConfigMap) {
            finding.object = workload;
        }
    }
    changes.sort_by_key(|change| (change.at, change.object.kind != Kind::ConfigMap));
    let rollout = changes.iter().find(|change| is_new_template(change) && change.object == finding.object);
    let config = changes
        .iter()
        .rfind(|change| change.object.kind == Kind::ConfigMap && world.workload(&finding.object).is_some());
    // A checksum annotation changes with the config, and rolling it back would not bring the old config back.
    let only_annotations =
        |rollout: &&&Change| rollout.fields.iter().all(|field| field.field.starts_with("annotation "));
    match (rollout.filter(|rollout| config.is_none() || !only_annotations(rollout)), config) {
        (Some(rollout), config) => roll_back(world, finding, rollout, config.copied()),
        (None, Some(config)) => fix_config(world, finding, config),
        (None, None) => {}
    }
    changes
}

/// Only timing links them: the new pods did work, and the error names nothing that the rollout changed.
pub fn is_circumstantial(finding: &Finding, change: &Change) -> bool {
    let error = finding.quote.as_ref().map_or("", |quote| &quote.text);
    is_new_template(change) && finding.stems_from == Fields::Any && !finding.congenital && !is_named_in(error, change)
}

pub fn is_named_in(error: &str, change: &Change) -> bool {
    change.fields.iter().flat_map(|field| [&field.before, &field.after]).flatten().any(|value| quotes(error, value))
}

fn is_new_template(change: &Change) -> bool {
    matches!(change.kind, ChangeKind::Rollout { .. } | ChangeKind::Rollback)
}

/// The changes to one object that could have caused a finding; for a workload, those to its config too.
pub fn own_changes<'w>(world: &'w World, finding: &Finding, object: &ObjectRef) -> Vec<&'w Change> {
    let lag = |change: &Change| finding.onset.map(|onset| onset.duration_since(change.at).as_secs());
    let before_onset = |change: &&Change| lag(change).is_none_or(|lag| lag >= -SKEW_SECONDS);
    let shortly_before = |change: &Change| lag(change).unwrap_or(world.age(Some(change.at))) <= LONGEST_LAG_SECONDS;
    let Some(workload) =
        world.workload(object).filter(|workload| workload.object.is_some() || workload.pods.is_empty())
    else {
        let installed = finding.workload.as_ref().and_then(|workload| world.get(workload)?.meta.creation_timestamp);
        let is_news = |change: &&Change| {
            change.kind != ChangeKind::Created
                || installed.is_some_and(|at| change.at.duration_since(at).as_secs() > INSTALL_SECONDS)
        };
        return world.changes(object).iter().filter(before_onset).filter(is_news).take(1).collect();
    };
    let own = || world.changes(object).iter().filter(before_onset);
    let template = own().find(|change| is_new_template(change) || change.kind == ChangeKind::Restart);
    match &finding.stems_from {
        Fields::Named(words) => {
            let scaled = own()
                .find(|change| matches!(change.kind, ChangeKind::Scaled { .. }))
                .filter(|_| finding.congenital || words.iter().any(|word| word == "replicas"));
            let edited = own().find(|change| change.kind == ChangeKind::Edited).filter(|_| template.is_none());
            let may_concern = |change: &Change| match workload.is_spec_known() {
                true => change.fields.iter().any(|field| concerns(field, words)),
                false => shortly_before(change),
            };
            let rollout = own().find(|change| is_new_template(change) && may_concern(change));
            rollout.or(scaled).or(edited).into_iter().collect()
        }
        Fields::Any => {
            let template = template.filter(|change| finding.congenital || shortly_before(change));
            let configs =
                workload.spec().into_iter().flat_map(|spec| spec.uses()).filter(|(kind, _)| *kind == Kind::ConfigMap);
            // Where the template is unknown, a ConfigMap that is named after the workload is taken to be its own.
            let all = (!workload.is_spec_known()).then(|| world.all_changes()).into_iter().flatten();
            let namesakes = all
                .map(|change| &change.object)
                .filter(|id| *id == &object.sibling(Kind::ConfigMap, &id.name) && id.name.starts_with(&object.name));
            let configs = configs.chain(namesakes.map(|id| (Kind::ConfigMap, id.name.as_str())));
            let edits = configs.filter_map(|(kind, name)| {
                world
                    .changes(&object.sibling(kind, name))
                    .iter()
                    .filter(before_onset)
                    .find(|change| change.kind == ChangeKind::Edited)
            });
            // New pods read the config as it then is, however long ago it was edited.
            let mut changes: Vec<_> =
                edits.filter(|edit| finding.congenital || shortly_before(edit)).chain(template).collect();
            changes.dedup_by_key(|change| &change.object);
            changes
        }
    }
}

fn concerns(field: &FieldChange, words: &[String]) -> bool {
    let text = format!("{} {}", field.field, field.after.as_deref().unwrap_or_default()).to_lowercase();
    words.iter().any(|word| text.contains(word)) && !super::reading::setting::is_raised_timeout(field)
}

fn roll_back(world: &World, finding: &mut Finding, rollout: &Change, config: Option<&Change>) {
    let workload = &rollout.object;
    let newest = world
        .changes(workload)
        .iter()
        .find(|change| is_new_template(change))
        .is_some_and(|newest| newest.at == rollout.at);
    let ChangeKind::Rollout { undo_to: Some(revision) } = rollout.kind else {
        finding.advice = format!("undo that change, or {}", finding.advice);
        return;
    };
    if !newest {
        return;
    }
    let mut action = Action::RollBack { workload: workload.clone(), revision };
    let is_guess = is_circumstantial(finding, rollout);
    finding.advice = if is_guess {
        "only timing points at that rollout; if it could be behind this, roll it back"
    } else {
        "roll it back"
    }
    .into();
    // A StatefulSet waits for its broken pod to become ready before it will replace even that one.
    let stuck = world.workload(workload).and_then(|workload| workload.current.iter().find(|pod| !pod.is_ready()));
    if let Some(pod) = stuck.filter(|_| workload.kind == Kind::StatefulSet) {
        action = action.then(Action::Delete(pod.id().clone()));
        finding.advice += ", and delete the stuck pod";
    }
    if let Some(config) = config {
        finding.advice =
            format!("undo the edit to {}, which a rollback does not, and {}", named(&config.object), finding.advice);
    }
    finding.action = Some(action);
}

fn fix_config(world: &World, finding: &mut Finding, edit: &Change) {
    let keys = world.view::<ConfigMap>(&edit.object).into_iter().flat_map(|config| config.body.data.keys());
    let quote = finding.quote.as_ref().map_or("", |quote| &quote.text);
    let place = keys.into_iter().find_map(|key| {
        let line = quote
            .split_once(key.as_str())?
            .1
            .strip_prefix(':')
            .and_then(|rest| rest.split(|each: char| !each.is_ascii_digit()).next())
            .filter(|line| !line.is_empty());
        Some(line.map_or(code(key), |line| format!("line {line} of {}", code(key))))
    });

    finding.summary = format!("{}, after an edit to {}", finding.summary, named(&edit.object));
    finding.advice =
        format!("correct {} and restart; a rollback would not undo the edit", place.unwrap_or("the config".into()));
    finding.action = Some(Action::edit_setting(&edit.object, &finding.object));
    finding.object = edit.object.clone();
}

pub fn next_step(world: &World, finding: &Finding) -> NextStep {
    let rewritten = finding.action.as_ref().and_then(Action::rewrites).and_then(|object| world.get(object));
    match rewritten.and_then(|object| super::delivery::manager(world, &object.id).or_else(|| manager(object))) {
        Some(manager) if matches!(finding.action, Some(Action::RollBack { .. })) => NextStep {
            advice: format!("revert that change in {manager}, which would undo a rollback made with kubectl"),
            command: None,
        },
        Some(manager) => NextStep {
            advice: format!("{}. Do it in {manager}, which would undo a change made with kubectl", finding.advice),
            command: None,
        },
        None if rewritten.is_some_and(|object| object.meta.annotations.contains_key("meta.helm.sh/release-name")) => {
            NextStep {
                advice: format!("{} (in its Helm values too, or the next upgrade undoes it)", finding.advice),
                command: finding.action.as_ref().map(Action::command),
            }
        }
        None => NextStep { advice: finding.advice.clone(), command: finding.action.as_ref().map(Action::command) },
    }
}

/// Where an object's desired state really lives, if a controller keeps writing it.
fn manager(object: &Object) -> Option<String> {
    let meta = &object.meta;
    let marks = || {
        meta.labels.keys().chain(meta.annotations.keys()).chain(meta.managed_fields.iter().map(|write| &write.manager))
    };
    let marked = |signs: &[&str]| marks().any(|mark| signs.iter().any(|sign| mark.starts_with(sign)));
    if marked(&["argocd"]) {
        Some("Git: it is synced by Argo CD".into())
    } else if marked(&["kustomize.toolkit.fluxcd.io", "helm.toolkit.fluxcd.io"]) {
        Some("Git: it is synced by Flux".into())
    } else {
        object
            .owner()
            .filter(|owner| matches!(owner.kind, Kind::Other(_)) && object.id.kind != Kind::Pod)
            .map(|owner| format!("its owner, {}", named(&owner)))
    }
}
