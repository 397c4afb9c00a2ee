//! Proxies whose config sends a path to a backend that does not know it.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Standing};
use crate::diagnosis::reading::address;
use crate::diagnosis::wording::named;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::ConfigMap;
use crate::evidence::text::{code, one_line};
use crate::evidence::{ChangeKind, Kind, LogDigest, Witness};

/// A route's target stands within this many lines of its path, in every common config format.
const ROUTE_LINES: usize = 8;

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let mut holders = workload.dependencies.iter().map(|dependency| &dependency.holder);
    let config = holders.find_map(|holder| world.view::<ConfigMap>(holder))?;
    let prefix = workload.logs.iter().find_map(|digest| unknown_prefix(world, digest))?;
    let is_service = |name: &str| world.get(&workload.id.sibling(Kind::Service, name)).is_some();
    let (line, backend) = config.data.iter().find_map(|(key, text)| {
        let mut route = text.lines().skip_while(|line| !line.contains(prefix)).take(ROUTE_LINES);
        route.find_map(|line| Some((one_line(line), address::in_setting(key, line, &is_service).into_iter().next()?)))
    })?;
    let namesake = prefix.trim_matches('/');
    let hint = if is_service(namesake) && !backend.host.starts_with(namesake) {
        format!(", although there is a Service {}", code(namesake))
    } else {
        String::new()
    };
    let summary = format!(
        "{} routes {} to {}, which answers 404{hint}",
        workload.title(),
        code(prefix),
        code(&backend.to_string())
    );
    let edited = world.changes(config.id()).iter().any(|change| change.kind == ChangeKind::Edited);
    let action = Action::edit_setting(config.id(), &workload.id);
    let finding = Finding::on(Depth::Cause, workload, summary)
        .seen([config.object.observe(Witness::Spec, None, line)])
        .blaming(config.id().clone())
        .stemming_from(&["volume"])
        .standing(if edited && !hint.is_empty() { Standing::Active } else { Standing::Latent })
        .advising(format!("correct that route in {} and restart", named(config.id())), action);
    Some(Finding { tentative: hint.is_empty(), ..finding })
}

/// The first segment of a path that an access log keeps answering with 404.
fn unknown_prefix<'d>(world: &World, digest: &'d LogDigest) -> Option<&'d str> {
    let frequent = digest.templates.iter().filter(|template| {
        let since = digest.records.saturating_sub(template.first.index);
        template.count >= 5 && template.count * 10 >= since && world.age(template.last.at.or(Some(world.now))) < 120
    });
    let mut misses = frequent
        .map(|template| &*template.last.text)
        .filter(|line| line.split(|each: char| !each.is_ascii_alphanumeric()).any(|word| word == "404"));
    misses.find_map(|line| {
        let path = line.split([' ', '"', '=']).find(|word| word.starts_with('/') && word.len() > 1)?;
        Some(path.get(1..)?.find(['/', '?']).map_or(path, |end| &path[..=end]))
    })
}
