//! What an asker may read, whichever source is asked.

use super::{Found, ReadContext, ReadError};
use crate::evidence::{Data, FailureKind, Kind, Name, Permitted, Read};

pub fn refusal(read: &Read, context: &ReadContext) -> Option<ReadError> {
    let forbidden = |detail: String| Some(ReadError::new(FailureKind::Forbidden, detail));
    let namespace = match read {
        _ if !context.permitted.reaches(&context.cluster) => {
            return forbidden(format!("cluster {} is outside what may be read from here", context.cluster));
        }
        _ if is_off(read, context) => return forbidden("this is off where only some things may be read".into()),
        Read::Names { kind } | Read::Objects { kind, .. } if Kind::from_typed(kind.as_str()) == Kind::Secret => {
            return forbidden("Inquest never reads Secrets".into());
        }
        // These span namespaces, and `narrow` drops what the asker may not see.
        Read::Names { .. } | Read::FiringAlerts => return None,
        Read::Objects { kind: Kind::Namespace, name, .. } => name.as_ref(),
        // Naming a namespace does not put a node in it.
        Read::Objects { kind, .. } if kind.resource().is_some_and(|resource| !resource.namespaced) => None,
        Read::Metrics { signal, .. } if signal.is_of_nodes() => None,
        _ => read.namespace(),
    };
    if context.permitted.allows(&context.cluster, namespace) {
        return None;
    }
    forbidden(match namespace {
        Some(namespace) => format!("namespace {namespace} is outside what may be read from here"),
        None => "only some namespaces may be read from here".into(),
    })
}

/// Whether this is a kind of read that cannot be confined to what the asker may see.
pub fn is_off(read: &Read, context: &ReadContext) -> bool {
    match read {
        // Nothing says what the operator's own tools can reach.
        Read::OwnTools | Read::OwnToolCall { .. } => context.permitted != Permitted::Everything,
        // Whoever can annotate a workload chooses the repository that its commits are read from.
        Read::Commits(_)
        | Read::Dashboards { .. }
        | Read::PromQl { .. }
        | Read::HostLogs { .. }
        | Read::Runbooks { .. }
        | Read::LinkedRunbook { .. } => !context.permitted.allows(&context.cluster, None),
        _ => false,
    }
}

/// Drops whatever a source returned from outside the permitted namespaces.
pub fn narrow(found: &mut Found, context: &ReadContext) {
    if context.permitted.allows(&context.cluster, None) {
        return;
    }
    let allows = |namespace: Option<&str>| {
        let namespace = namespace.and_then(|namespace| namespace.parse::<Name>().ok());
        context.permitted.allows(&context.cluster, namespace.as_ref())
    };
    let home = |kind: &Kind, namespace: &Option<String>, name: &str| {
        allows(if *kind == Kind::Namespace { Some(name) } else { namespace.as_deref() })
    };
    match &mut found.data {
        Data::Names(names) => {
            names.retain(|id| home(&id.kind, &id.namespace, &id.name));
            found.left_out = Some("only some namespaces may be read from here".into());
        }
        Data::Objects(objects) => objects.retain(|each| home(&each.id.kind, &each.id.namespace, &each.id.name)),
        Data::Alerts(alerts) => alerts.retain(|alert| allows(alert.label("namespace"))),
        Data::Metrics(series) => series.retain(|series| allows(series.label("namespace"))),
        Data::Changes(changes) => {
            changes.retain(|each| home(&each.object.kind, &each.object.namespace, &each.object.name))
        }
        Data::Logs(_) | Data::Runbooks(_) => {}
        Data::Applications(all) => {
            all.iter_mut().for_each(|each| each.owns.retain(|id| allows(id.namespace.as_deref())))
        }
        Data::Notes(_) | Data::Dashboards(_) => {}
        Data::Commits(_) | Data::OwnTools(_) | Data::Outputs(_) => {}
    }
}
