//! Compares a failing workload with the healthy ones beside it.

use std::collections::BTreeMap;

use super::says;
use crate::diagnosis::finding::{Depth, Finding};
use crate::diagnosis::reading::complaints;
use crate::diagnosis::reading::failure::Failure;
use crate::diagnosis::wording::{names, quotes};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::EnvVar;
use crate::evidence::text::{clip, code};
use crate::evidence::{Kind, ObjectRef, Severity, Witness};

/// Enough to find agreement in, however large the namespace.
const MOST_SIBLINGS: usize = 50;
/// Where nearly all are broken, each would otherwise look through all the others.
const MOST_EXAMINED: usize = 10 * MOST_SIBLINGS;

/// A way in which a workload differs from its healthy siblings, which agree among themselves.
pub struct Difference {
    what: String,
    advice: String,
}

impl Difference {
    pub fn explain(self, workload: &Workload, finding: Finding) -> Finding {
        let summary = format!("{}: {}", finding.summary, self.what);
        let finding = says(Finding { depth: Depth::Cause, tentative: false, ..finding }, &summary);
        finding
            .seen(workload.observe(Witness::Spec, self.what.replace('`', "")))
            .blaming(workload.id.clone())
            .advising_edit(self.advice)
    }
}

fn healthy_siblings<'w>(world: &'w World, workload: &'w Workload) -> impl Iterator<Item = &'w Workload<'w>> {
    let others = world.workloads_in(workload.id.namespace.as_deref()).filter(|other| other.id != workload.id);
    others.take(MOST_EXAMINED).filter(|other| other.ready() > 0 && other.ready() >= other.desired()).take(MOST_SIBLINGS)
}

fn fails_like(world: &World, workload: &Workload, alike: impl Fn(Failure) -> bool) -> bool {
    complaints::of(world, workload).iter().any(|complaint| complaint.ongoing && complaint.failure.is_some_and(&alike))
}

fn variables<'a>(workload: &Workload<'a>) -> impl Iterator<Item = &'a EnvVar> + use<'a> {
    workload.spec().into_iter().flat_map(|spec| spec.containers.iter()).flat_map(|container| container.env.iter())
}

/// `ORDER_DB_PORT` and `USER_DB_PORT` are the same setting of two services, but `CART_SERVICE_ADDR` and
/// `MAIL_SERVICE_ADDR` are about different things.
fn role(name: &str) -> &str {
    let ending = name.rmatch_indices('_').nth(1).map_or(name, |(at, _)| &name[at + 1..]);
    let names_a_store = ["DB", "DATABASE", "SQL", "POSTGRES", "REDIS", "MONGO", "CACHE", "MQ"]
        .iter()
        .any(|store| ending.contains(store));
    if names_a_store { ending } else { name }
}

fn value(variable: &EnvVar) -> String {
    match variable.source() {
        Some((kind, from)) => format!("key {} of {kind} {}", code(&from.key), code(&from.name)),
        None if variable.value.starts_with("REDACTED") => format!("a literal value ({})", code(&variable.value)),
        None => code(&clip(&variable.value, 60)),
    }
}

/// A variable that bears on this kind of failure, and on which it alone is out of step.
pub fn odd_setting(world: &World, workload: &Workload, failure: Failure) -> Option<Difference> {
    let words: &[&str] = match failure {
        Failure::BadCredentials => &["PASS", "USER", "TOKEN", "KEY", "SECRET"],
        Failure::Tls | Failure::CertificateExpired => &["TLS", "SSL", "CERT", "CA_"],
        Failure::TimedOut => &["HOST", "_PORT", "ADDR", "URL", "TIMEOUT"],
        _ => &["HOST", "_PORT", "ADDR", "URL"],
    };
    let bears = |variable: &EnvVar| words.iter().any(|word| variable.name.to_uppercase().contains(word));
    out_of_step(world, workload, Some(failure), &bears)
}

/// A variable whose value the error quotes, and on which it alone is out of step.
pub fn quoted_setting(world: &World, workload: &Workload, error: &str) -> Option<Difference> {
    out_of_step(world, workload, None, &|variable| quotes(error, &variable.value))
}

fn out_of_step(
    world: &World,
    workload: &Workload,
    failure: Option<Failure>,
    bears: &dyn Fn(&EnvVar) -> bool,
) -> Option<Difference> {
    let mut bearing = variables(workload).filter(|variable| bears(variable)).peekable();
    bearing.peek()?;
    let siblings: Vec<_> = healthy_siblings(world, workload)
        .filter(|sibling| !fails_like(world, sibling, |theirs| Some(theirs) == failure))
        .collect();
    bearing.find_map(|own| {
        let mut holders: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for sibling in &siblings {
            let theirs = variables(sibling)
                .find(|each| each.name == own.name)
                .or_else(|| variables(sibling).find(|each| role(&each.name) == role(&own.name)));
            theirs.into_iter().for_each(|theirs| holders.entry(value(theirs)).or_default().push(&sibling.id.name));
        }
        let (agreed, who) = holders
            .pop_first()
            .filter(|(agreed, who)| holders.is_empty() && who.len() >= 2 && *agreed != value(own))?;
        let what = format!("its {} is {}, while healthy {} have {agreed}", code(&own.name), value(own), names(who));
        Some(Difference { what, advice: format!("set {} as the others have it", code(&own.name)) })
    })
}

/// A Secret or ConfigMap that most of its healthy siblings take their settings from, and it does not.
pub fn missing_source(world: &World, workload: &Workload) -> Option<Difference> {
    let own: Vec<_> = workload.spec()?.uses().collect();
    let siblings: Vec<_> = healthy_siblings(world, workload).filter_map(|sibling| sibling.spec()).collect();
    let mut users: BTreeMap<(Kind, &str), usize> = BTreeMap::new();
    for spec in &siblings {
        let sources: std::collections::BTreeSet<_> =
            spec.containers.iter().flat_map(|container| container.uses()).collect();
        sources
            .into_iter()
            .filter(|source| !own.contains(source))
            .for_each(|source| *users.entry(source).or_default() += 1);
    }
    let ((kind, name), count) = users
        .into_iter()
        .max_by_key(|(_, count)| *count)
        .filter(|(_, count)| *count >= 2 && *count * 3 >= siblings.len())?;
    let what =
        format!("its env has no reference to {kind} {}, which {count} healthy workloads beside it use", code(name));
    Some(Difference { what, advice: format!("take its variables from {kind} {} too", code(name)) })
}

/// A Secret whose other users are refused too, and how many use it.
pub fn shared_failing_secret(world: &World, workload: &Workload) -> Option<(ObjectRef, usize)> {
    let secrets = workload
        .spec()?
        .containers
        .iter()
        .flat_map(|container| container.uses())
        .filter(|(kind, _)| *kind == Kind::Secret);
    secrets.map(|(kind, name)| workload.id.sibling(kind, name)).find_map(|secret| {
        let users = world.users(&secret);
        let mut others =
            users.iter().filter(|user| **user != workload.id).take(5).filter_map(|user| world.workload(user));
        others.any(is_refused).then_some((secret, users.len()))
    })
}

/// In this run or in the one that crashed.
fn is_refused(workload: &Workload) -> bool {
    let mut errors = workload.logs.iter().flat_map(|log| &log.tail).filter(|line| line.severity >= Severity::Warning);
    errors.any(|line| Failure::of(&line.gist) == Some(Failure::BadCredentials))
}

/// The other callers of a Service, if they are active and none of them fails to reach it.
pub fn others_get_through(world: &World, workload: &Workload, service: &ObjectRef) -> Option<String> {
    let others: Vec<_> = world
        .callers(service)
        .map(|(caller, _)| caller)
        .filter(|caller| caller.id != workload.id)
        .take(MOST_SIBLINGS)
        .collect();
    let active =
        |caller: &&&Workload| caller.logs.iter().any(|digest| digest.records >= 10 && world.age(digest.last_at) < 30);
    let well = others.iter().all(|caller| caller.ready() > 0 && !fails_like(world, caller, Failure::is_of_the_network));
    let witnesses: Vec<_> = others.iter().filter(active).map(|caller| &caller.id.name).collect();
    (well && witnesses.len() >= 2).then(|| names(witnesses))
}
