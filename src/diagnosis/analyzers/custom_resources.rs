//! Custom resources whose own controller says that they are unhealthy.

use crate::diagnosis::finding::{Depth, Finding, Quote, Site, Standing};
use crate::diagnosis::wording::full_title;
use crate::diagnosis::world::World;
use crate::evidence::object::Condition;
use crate::evidence::text::code;
use crate::evidence::{Kind, Object, Witness};
use crate::limits::CHANGE_WINDOW;

const GOOD: [&str; 7] = ["Ready", "Available", "Healthy", "Synced", "Reconciled", "Programmed", "Accepted"];
const BAD: [&str; 4] = ["Degraded", "Failed", "Stalled", "Error"];
/// A controller may take this long over a new object.
const SETTLING_SECONDS: i64 = 60;

pub fn analyze(world: &World) -> Vec<Finding> {
    let custom = world.facts.objects.values().filter(|object| matches!(object.id.kind, Kind::Other(_)));
    custom.filter_map(|object| examine(world, object)).collect()
}

fn examine(world: &World, object: &Object) -> Option<Finding> {
    let is_bad = |condition: &&Condition| {
        GOOD.contains(&condition.kind.as_str()) && condition.is_false()
            || BAD.contains(&condition.kind.as_str()) && condition.is_true()
    };
    let condition = object
        .conditions
        .iter()
        .filter(is_bad)
        .find(|condition| world.age(condition.last_transition_time) > SETTLING_SECONDS)?;
    let reason = if condition.reason.is_empty() { String::new() } else { format!(" ({})", code(&condition.reason)) };
    let summary = format!("{} reports {}={}{reason}", full_title(&object.id), condition.kind, condition.status);
    // Operators name the Secret or Service that they make in their resource's spec, or after the resource itself.
    let spec = object.manifest.leaves("/spec");
    let made = spec
        .iter()
        .filter(|(path, _)| path.last().is_some_and(|key| key.to_lowercase().ends_with("name")))
        .map(|(_, name)| name)
        .chain([&object.id.name]);
    let made = made.flat_map(|name| {
        [Kind::Secret, Kind::ConfigMap, Kind::Service].map(|kind| Site::Object(object.id.sibling(kind, name)))
    });
    let owned = world.children(&object.id).iter().map(|child| child.id.clone());
    let evidence = object.observe(Witness::Status, condition.last_transition_time, condition);
    let finding = Finding::new(Depth::Failure, &object.id, summary)
        .seen([evidence.clone()])
        .since(condition.last_transition_time)
        .breaking(made)
        .suspecting(owned);
    let is_old =
        world.age(condition.last_transition_time) > CHANGE_WINDOW.as_secs() && condition.last_transition_time.is_some();
    let finding = finding.standing(if is_old { Standing::Latent } else { Standing::Active });
    let quote = (!condition.message.is_empty()).then(|| Quote { text: condition.message.clone(), evidence });
    Some(Finding { advice: "fix what its controller reports".into(), ..finding.quoting(quote) })
}
