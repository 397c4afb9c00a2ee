//! What the credentials may do beyond reading. Only `doctor` asks.

use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::json;

use super::api::{self, Api};
use crate::sources::ReadError;

/// A verb, an API group and a resource. They sample the roles that people commonly grant.
const NEEDLESS: [(&str, &str, &str); 8] = [
    ("get", "", "secrets"),
    ("list", "", "secrets"),
    ("patch", "apps", "deployments"),
    ("update", "apps", "deployments"),
    ("create", "", "pods"),
    ("delete", "", "pods"),
    ("create", "", "pods/exec"),
    ("update", "", "configmaps"),
];

#[derive(Deserialize)]
struct Review {
    status: Verdict,
}

#[derive(Deserialize)]
struct Verdict {
    allowed: bool,
}

/// Asked of the credentials' own namespace, where both its Roles and every ClusterRole apply.
pub async fn excess(api: &Api) -> Result<Vec<String>, ReadError> {
    let ask = async |(verb, group, path): (&str, &str, &str)| {
        let (resource, subresource) = path.split_once('/').unwrap_or((path, ""));
        let attributes = json!({
            "namespace": api.home_namespace(), "verb": verb, "group": group, "resource": resource, "subresource": subresource,
        });
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": attributes},
        });
        let reply = api.review_own_access(review.to_string().as_bytes()).await.map_err(|refused| refused.error)?;
        Ok::<_, ReadError>(api::parse::<Review>(&reply)?.status.allowed.then(|| format!("{verb} {path}")))
    };
    Ok(try_join_all(NEEDLESS.map(ask)).await?.into_iter().flatten().collect())
}
