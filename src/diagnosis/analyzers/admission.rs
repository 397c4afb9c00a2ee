//! Pods that the API server refuses to create: quotas, limit ranges, policies, webhooks and service accounts.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote};
use crate::diagnosis::wording::{between, named, names};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{Controller, Event, Job, Quota, Typed, View, Webhooks};
use crate::evidence::text::code;
use crate::evidence::{ChangeKind, Kind, Object, ObjectRef, Witness};

const WEBHOOKS: [Kind; 2] = [Kind::ValidatingWebhookConfiguration, Kind::MutatingWebhookConfiguration];

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let makers = world.children(&workload.id).iter().copied().chain(workload.object);
    let (quote, onset) = makers.filter(|maker| lacks_pods(world, maker)).find_map(|maker| {
        let event: Option<View<Event>> =
            world.event(&maker.id, &["FailedCreate", "SuccessfulCreate"]).filter(|event| event.is_warning());
        let stated = maker.holds("ReplicaFailure").map(|failure| {
            (
                Quote {
                    text: failure.message.clone(),
                    evidence: maker.observe(Witness::Status, failure.last_transition_time, failure),
                },
                failure.last_transition_time,
            )
        });
        let onset = world
            .events(&maker.id)
            .filter(|event| event.reason == "FailedCreate")
            .filter_map(|event| event.first_seen())
            .min();
        event.map(|event| (Quote::of_event(event), stated.as_ref().and_then(|(_, at)| *at).or(onset))).or(stated)
    })?;
    let message = quote.text.rsplit("is forbidden: ").next().unwrap_or_default().to_owned();
    let finding =
        refusal(world, workload, &message).quoting(Some(Quote { text: message.clone(), ..quote })).since(onset);
    Some(Finding { congenital: true, ..finding })
}

/// Old refusals stay among the events long after the pods were made.
fn lacks_pods(world: &World, maker: &Object) -> bool {
    let short = |controller: &Controller| {
        controller.status.replicas < controller.desired()
            && world
                .children(&maker.id)
                .iter()
                .filter(|child| child.id.kind == Kind::Pod && child.meta.deletion_timestamp.is_none())
                .count()
                < controller.desired() as usize
    };
    let idle = |job: &Job| job.status.active + job.status.succeeded + job.status.failed == 0;
    Controller::of(maker).is_some_and(short) || Job::of(maker).is_some_and(idle) || maker.id.kind == Kind::CronJob
}

fn refusal(world: &World, workload: &Workload, message: &str) -> Finding {
    let namespace = workload.id.namespace.as_deref();
    let refused =
        |why: String| Finding::on(Depth::Cause, workload, format!("{} cannot create pods: {why}", workload.title()));
    let spec_of = |id: &ObjectRef, text: String| world.get(id).map(|object| object.observe(Witness::Spec, None, text));

    if let Some(name) = between(message, "exceeded quota: ", ",") {
        let quota = workload.id.sibling(Kind::ResourceQuota, name);
        let part = |label: &str| between(message, label, ",").and_then(|part| part.split_once('=')).unwrap_or_default();
        let ((resource, limit), (_, used), (_, needed)) = (part("limited: "), part("used: "), part("requested: "));
        let why = format!(
            "{} would be exceeded: {used} of {limit} {} is in use, and a pod needs {needed} more",
            named(&quota),
            code(resource)
        );
        let limits = world.view::<Quota>(&quota).map(|quota| {
            names(quota.status.hard.iter().map(|(name, amount)| format!("{name}={amount}"))).replace('`', "")
        });
        return refused(why)
            .seen(limits.and_then(|limits| spec_of(&quota, format!("allows {limits}"))))
            .stemming_from(&["request", "limit"])
            .blaming(quota)
            .advising_edit("raise the quota, or free some of it");
    }
    if let Some(name) = between(message, "failed quota: ", ":") {
        let quota = workload.id.sibling(Kind::ResourceQuota, name);
        return refused(format!("{} requires requests or limits that its pods do not set", named(&quota)))
            .seen(spec_of(&quota, "limits compute resources".into()))
            .advising_edit("set those requests and limits")
            .stemming_from(&["request", "limit", "container "])
            .blaming(quota);
    }
    if let Some(name) = between(message, "serviceaccount \"", "\"") {
        let account = workload.id.sibling(Kind::ServiceAccount, name);
        return refused(format!("its service account {} does not exist", code(name)))
            .seen(workload.observe(Witness::Spec, format!("runs as service account {name}")))
            .stemming_from(&["serviceaccount"])
            .advising(
                "name an account that exists, or create this one and bind its roles",
                Action::Create(account.clone()),
            )
            .blaming(account);
    }
    if message.contains(" per Container") || message.contains(" per Pod") {
        let range = world.objects(Kind::LimitRange, namespace).next();
        let finding =
            refused(format!("its resources break {}", range.map_or("a LimitRange".into(), |range| named(&range.id))))
                .seen(range.map(|range| range.observe(Witness::Spec, None, "bounds the resources of each container")))
                .stemming_from(&["request", "limit"])
                .wanting([Kind::LimitRange], namespace)
                .blaming(range.map_or(&workload.id, |range| &range.id).clone());
        return finding.advising_edit("widen the range, or bring its resources within it");
    }
    if let Some(level) = between(message, "violates PodSecurity \"", "\"") {
        let enforcer = world.id(Kind::Namespace, None, namespace.unwrap_or_default());
        let tightened = world.changes(&enforcer).iter().any(|change| change.kind == ChangeKind::Edited);
        return refused(format!("they violate the namespace's Pod Security level {}", code(level)))
            .seen(spec_of(&enforcer, format!("enforces Pod Security level {level}")))
            .stemming_from(&["securitycontext", "host", "volume ", "container "])
            .advising_edit("meet the level in its security context, or relax the namespace's label")
            .blaming(if tightened { enforcer } else { workload.id.clone() });
    }
    if let Some(name) = between(message, "webhook \"", "\"") {
        return webhook(world, name, message, &refused);
    }
    if let Some(name) = between(message, "ValidatingAdmissionPolicy '", "'") {
        return refused(format!("admission policy {} denies them", code(name)))
            .stemming_from_any_change()
            .advising_edit("change its pods to meet the policy, or ask the policy's owner")
            .blaming(world.id(Kind::Other("ValidatingAdmissionPolicy".into()), None, name));
    }
    if let Some(class) =
        between(message, "no PriorityClass with name ", " ").or(between(message, "RuntimeClass \"", "\""))
    {
        let kind = if message.contains("PriorityClass") { "PriorityClass" } else { "RuntimeClass" };
        return refused(format!("its {kind} {} does not exist", code(class)))
            .stemming_from(&[kind])
            .advising_edit("name a class that exists, or create this one");
    }
    Finding { depth: Depth::Failure, ..refused("the API server rejects them".into()) }.stemming_from_any_change()
}

fn webhook(world: &World, name: &str, message: &str, refused: &dyn Fn(String) -> Finding) -> Finding {
    let mut configurations = WEBHOOKS.into_iter().flat_map(|kind| world.all::<Webhooks>(kind));
    let found = configurations.find_map(|configuration| {
        Some((configuration, configuration.body.webhooks.iter().find(|hook| hook.name == name)?))
    });
    let finding = if message.contains("denied the request") {
        refused(format!("admission webhook {} denies them", code(name)))
            .stemming_from_any_change()
            .advising_edit("change its pods to meet the rule, or ask the webhook's owner")
    } else {
        let service = found.and_then(|(_, hook)| hook.client_config.service.as_ref());
        let service = service.map(|service| world.id(Kind::Service, service.namespace.as_deref(), &service.name));
        let unreachable = refused(format!("admission webhook {} does not answer, and it fails closed", code(name)));
        let edit = found.map(|(configuration, _)| Action::Edit(configuration.id().clone()));
        unreachable
            .suspecting(service.iter().flat_map(|service| world.behind(service)))
            .advising("bring the webhook back, or set its `failurePolicy` to `Ignore` meanwhile", edit)
    };
    let finding = finding.wanting(WEBHOOKS, None);
    match found {
        Some((configuration, _)) => finding
            .seen([configuration.object.observe(Witness::Spec, None, format!("has webhook {name}"))])
            .blaming(configuration.id().clone()),
        None => finding,
    }
}
