//! Which of the clusters in a shared store is ours.

use std::collections::BTreeSet;

use super::ReadError;
use crate::evidence::{Cluster, text};

/// The contexts that GKE and EKS write end in the cluster's name.
pub fn is_called(cluster: &Cluster, name: &str) -> bool {
    let ours = cluster.name().into_iter().chain(cluster.context());
    ours.into_iter().any(|ours| ours == name || ours.rsplit(['_', '/']).next() == Some(name))
}

/// `None` if the store holds no other. A guess could show staging's trouble as production's.
pub fn ours<'a>(held: &'a BTreeSet<String>, cluster: &Cluster, source: &str) -> Result<Option<&'a str>, ReadError> {
    match held.iter().filter(|name| is_called(cluster, name)).collect::<Vec<_>>()[..] {
        _ if held.len() < 2 => Ok(None),
        [name] => Ok(Some(name)),
        _ => {
            let all = text::list(held.iter().map(|name| format!("{name:?}")), 5);
            Err(ReadError::rejected(format!("it holds the clusters {all}; set sources.{source}.cluster to this one")))
        }
    }
}
