//! Requests that the Kubernetes API forbids.

use serde::Deserialize;

use super::says;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding};
use crate::diagnosis::wording::{between, named};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::Kind;
use crate::evidence::object::Named;
use crate::evidence::text::code;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RoleBinding {
    #[serde(default)]
    subjects: Vec<Named>,
    role_ref: Named,
}

pub fn forbidden(world: &World, workload: &Workload, line: &str, own: Finding) -> Finding {
    let line = line.replace('\\', "");
    let account = between(&line, "system:serviceaccount:", " ")
        .and_then(|user| user.trim_end_matches(['"', '\'']).split_once(':'));
    let (namespace, name) = account.unwrap_or((workload.id.namespace.as_deref().unwrap_or_default(), "default"));
    let verb = between(&line, " cannot ", " ").unwrap_or("use");
    let denied = code(&format!("{verb} {}", between(&line, "resource \"", "\"").unwrap_or("that resource")));
    let bindings = world.objects(Kind::RoleBinding, Some(namespace)).filter_map(|object| object.parse::<RoleBinding>());
    let bound = bindings.filter(|binding| binding.subjects.iter().any(|subject| subject.name == name));
    let role =
        bound.filter_map(|binding| world.get(&world.id(Kind::Role, Some(namespace), &binding.role_ref.name))).next();
    let finding = says(
        Finding { depth: Depth::Cause, ..own },
        &format!("is forbidden by RBAC to {denied} as ServiceAccount {}", code(name)),
    )
    .stemming_from(&["serviceaccount"])
    .wanting([Kind::Role, Kind::RoleBinding], Some(namespace));
    match role {
        Some(role) => finding.blaming(role.id.clone()).advising_edit(format!("allow {denied} in {}", named(&role.id))),
        None => {
            let account = world.id(Kind::ServiceAccount, Some(namespace), name);
            let bindings = Action::ListBeside(account.sibling(Kind::RoleBinding, name));
            finding.blaming(account).advising(format!("bind {} to a role that allows {denied}", code(name)), bindings)
        }
    }
}
