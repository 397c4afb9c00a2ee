//! Which workload a tier is. AppDynamics itself knows nothing of namespaces.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use serde::Deserialize;

use crate::evidence::{Data, InvalidName, Kind, Name, Read};
use crate::sources::kubernetes::Kubernetes;
use crate::sources::remembered::Remembered;
use crate::sources::{ReadContext, ReadError, Source};

/// Written as `namespace/workload`.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Home {
    namespace: Name,
    workload: Name,
}

impl TryFrom<String> for Home {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (namespace, workload) = text.split_once('/').ok_or("a tier's workload is written as namespace/name")?;
        let name = |text: &str| text.parse().map_err(|error: InvalidName| error.to_string());
        Ok(Self { namespace: name(namespace)?, workload: name(workload)? })
    }
}

/// For each name of a workload, the namespaces that have one.
type Namesakes = BTreeMap<String, BTreeSet<String>>;

pub struct Tiers {
    applications: BTreeMap<String, Option<Name>>,
    homes: BTreeMap<String, Home>,
    /// Asked for the names of its workloads, where the operator has mapped none.
    cluster: Option<Kubernetes>,
    namesakes: Remembered<Namesakes>,
}

impl Tiers {
    pub fn new(
        applications: BTreeMap<String, Option<Name>>,
        homes: BTreeMap<String, Home>,
        cluster: Option<Kubernetes>,
    ) -> Self {
        Self { applications, homes, cluster, namesakes: Remembered::new() }
    }

    /// `namespace` and `service` are what the analyzers tie to a workload.
    pub async fn labels(
        &self,
        application: &str,
        tier: Option<&str>,
        context: &ReadContext,
    ) -> BTreeMap<String, String> {
        let (mut namespace, service) = match tier.and_then(|tier| self.homes.get(tier)) {
            Some(home) => (Some(home.namespace.to_string()), Some(home.workload.to_string())),
            None => (self.applications.get(application).and_then(Option::as_deref).map(Into::into), tier.map(slug)),
        };
        if let (None, Some(service)) = (&namespace, &service) {
            namespace = self.namespace_of(service, application, context).await;
        }
        let labels = [
            ("application", Some(application.to_owned())),
            ("tier", tier.map(Into::into)),
            ("service", service),
            ("namespace", namespace),
        ];
        labels.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    /// With namesakes in several namespaces, a guess could blame staging for production's trouble.
    async fn namespace_of(&self, workload: &str, application: &str, context: &ReadContext) -> Option<String> {
        let namesakes = self.namesakes.get(list_workloads(self.cluster.as_ref()?, context)).await.ok()?;
        let namespaces = namesakes.get(workload)?;
        namespaces.first().filter(|_| namespaces.len() == 1).or_else(|| namespaces.get(&slug(application))).cloned()
    }
}

async fn list_workloads(cluster: &Kubernetes, context: &ReadContext) -> Result<Namesakes, ReadError> {
    let reads = [Kind::Deployment, Kind::StatefulSet, Kind::DaemonSet].map(|kind| Read::Names { kind });
    let results = join_all(reads.iter().map(|read| cluster.read(read, context))).await;
    let mut namesakes = Namesakes::new();
    for found in results.into_iter().flatten() {
        let Data::Names(names) = found.data else { continue };
        names.into_iter().for_each(|id| namesakes.entry(id.name).or_default().extend(id.namespace));
    }
    Ok(namesakes)
}

/// "Payment Service" as Kubernetes would have it.
fn slug(name: &str) -> String {
    name.trim().to_lowercase().replace([' ', '_'], "-")
}
