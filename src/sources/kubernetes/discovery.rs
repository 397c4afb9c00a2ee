//! Where the API server keeps each kind.

use serde::Deserialize;

use super::api::{self, Api};
use crate::evidence::{Kind, Name};
use crate::sources::ReadError;

/// One request for every group's kinds. The beta form, of clusters before 1.30, has the same shape.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList";

/// Other groups under `k8s.io`, such as the Gateway API's, are added by CustomResourceDefinitions.
const BUILT_IN_GROUPS: &str = "admissionregistration apiextensions apiregistration authentication authorization \
    certificates coordination discovery events flowcontrol.apiserver internal.apiserver networking node \
    rbac.authorization resource scheduling storage storagemigration metrics custom.metrics external.metrics";

#[derive(Clone)]
pub struct Collection {
    pub kind: Kind,
    /// Empty for the core group.
    group: String,
    version: String,
    plural: String,
    pub namespaced: bool,
    other_names: Vec<String>,
}

impl Collection {
    pub fn built_in(kind: &Kind) -> Option<Self> {
        let resource = kind.resource()?;
        let (group, version) = resource.api_version.split_once('/').unwrap_or(("", resource.api_version));
        Some(Self {
            kind: kind.clone(),
            group: group.into(),
            version: version.into(),
            plural: resource.plural.into(),
            namespaced: resource.namespaced,
            other_names: Vec::new(),
        })
    }

    pub fn path(&self, namespace: Option<&str>) -> String {
        let root = if self.group.is_empty() { "/api".into() } else { format!("/apis/{}", self.group) };
        let within = namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
        format!("{root}/{}{within}/{}", self.version, self.plural)
    }

    /// As kubectl takes it: "pods", "deployments.apps".
    pub fn full_name(&self) -> String {
        if self.group.is_empty() { self.plural.clone() } else { format!("{}.{}", self.plural, self.group) }
    }

    pub fn is_custom(&self) -> bool {
        let built_in = |group| BUILT_IN_GROUPS.split(' ').any(|each| each == group);
        self.group.contains('.') && !self.group.strip_suffix(".k8s.io").is_some_and(built_in)
    }

    pub fn is_called(&self, typed: &str) -> bool {
        let (name, group) = typed.split_once('.').unwrap_or((typed, &self.group));
        let mut names =
            [self.kind.as_str(), &self.plural].into_iter().chain(self.other_names.iter().map(String::as_str));
        group.eq_ignore_ascii_case(&self.group) && names.any(|each| each.eq_ignore_ascii_case(name))
    }
}

/// Every kind that can be listed, in its preferred version. Secrets are not among them, under any name.
pub async fn discover(api: &Api) -> Result<Vec<Collection>, ReadError> {
    let groups = |path| async move {
        let body = api.get_bytes(path, &[], AGGREGATED).await.map_err(|refused| refused.error)?;
        api::parse::<Groups>(&body)
    };
    let (core, others) = futures::try_join!(groups("/api"), groups("/apis"))?;
    let mut all: Vec<Collection> = Vec::new();
    for group in core.items.into_iter().chain(others.items) {
        let group_starts_at = all.len();
        for version in group.versions {
            for resource in version.resources {
                let is_known = all[group_starts_at..].iter().any(|known| known.plural == resource.resource);
                if !is_known {
                    all.extend(resource.into_collection(&group.metadata.name, &version.version));
                }
            }
        }
    }
    Ok(all)
}

#[derive(Deserialize)]
struct Groups {
    items: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    #[serde(default)]
    metadata: GroupName,
    #[serde(default)]
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GroupName {
    name: String,
}

#[derive(Deserialize)]
struct Version {
    version: String,
    #[serde(default)]
    resources: Vec<Resource>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Resource {
    resource: String,
    response_kind: Option<ResponseKind>,
    scope: String,
    short_names: Vec<String>,
    verbs: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct ResponseKind {
    kind: String,
}

impl Resource {
    fn into_collection(self, group: &str, version: &str) -> Option<Collection> {
        let kind = Kind::from(self.response_kind?.kind);
        let is_listable = self.verbs?.iter().any(|verb| verb == "list");
        let is_safe =
            [group, version, &self.resource].iter().all(|part| part.is_empty() || part.parse::<Name>().is_ok());
        let collection = Collection {
            group: group.into(),
            version: version.into(),
            plural: self.resource,
            namespaced: self.scope == "Namespaced",
            other_names: self.short_names,
            kind,
        };
        // Knative's Service or Calico's NetworkPolicy would be taken for the built-in one.
        let is_namesake = collection.is_custom() && collection.kind.resource().is_some();
        (is_listable && is_safe && !is_namesake && collection.kind != Kind::Secret).then_some(collection)
    }
}
