//! The kinds of object, and where the Kubernetes API keeps the built-in ones.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! kinds {
    ($($kind:ident $api_version:literal $plural:literal $short:literal $namespaced:literal,)*) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(into = "String", from = "String")]
        pub enum Kind {
            $($kind,)*
            /// A host outside the cluster.
            External,
            /// A control-plane component, which may have no pod.
            ControlPlane,
            /// Any other kind, which a source looks up by its kind, plural or short name.
            Other(Box<str>),
        }

        const BUILT_IN: &[(Kind, Resource)] = &[$((Kind::$kind, Resource {
            kind: stringify!($kind), api_version: $api_version, plural: $plural, short: $short, namespaced: $namespaced,
        }),)*];
    };
}

kinds! {
    Namespace "v1" "namespaces" "ns" false,
    Node "v1" "nodes" "no" false,
    Pod "v1" "pods" "po" true,
    Event "v1" "events" "ev" true,
    Service "v1" "services" "svc" true,
    Endpoints "v1" "endpoints" "ep" true,
    ConfigMap "v1" "configmaps" "cm" true,
    Secret "v1" "secrets" "secret" true,
    ServiceAccount "v1" "serviceaccounts" "sa" true,
    PersistentVolume "v1" "persistentvolumes" "pv" false,
    PersistentVolumeClaim "v1" "persistentvolumeclaims" "pvc" true,
    ResourceQuota "v1" "resourcequotas" "quota" true,
    LimitRange "v1" "limitranges" "limits" true,
    Deployment "apps/v1" "deployments" "deploy" true,
    ReplicaSet "apps/v1" "replicasets" "rs" true,
    StatefulSet "apps/v1" "statefulsets" "sts" true,
    DaemonSet "apps/v1" "daemonsets" "ds" true,
    ControllerRevision "apps/v1" "controllerrevisions" "controllerrevision" true,
    Job "batch/v1" "jobs" "job" true,
    CronJob "batch/v1" "cronjobs" "cj" true,
    HorizontalPodAutoscaler "autoscaling/v2" "horizontalpodautoscalers" "hpa" true,
    PodDisruptionBudget "policy/v1" "poddisruptionbudgets" "pdb" true,
    EndpointSlice "discovery.k8s.io/v1" "endpointslices" "endpointslice" true,
    Ingress "networking.k8s.io/v1" "ingresses" "ing" true,
    IngressClass "networking.k8s.io/v1" "ingressclasses" "ingressclass" false,
    NetworkPolicy "networking.k8s.io/v1" "networkpolicies" "netpol" true,
    StorageClass "storage.k8s.io/v1" "storageclasses" "sc" false,
    Lease "coordination.k8s.io/v1" "leases" "lease" true,
    Role "rbac.authorization.k8s.io/v1" "roles" "role" true,
    RoleBinding "rbac.authorization.k8s.io/v1" "rolebindings" "rolebinding" true,
    ValidatingWebhookConfiguration "admissionregistration.k8s.io/v1" "validatingwebhookconfigurations" "vwc" false,
    MutatingWebhookConfiguration "admissionregistration.k8s.io/v1" "mutatingwebhookconfigurations" "mwc" false,
}

#[derive(Debug)]
pub struct Resource {
    kind: &'static str,
    short: &'static str,
    pub api_version: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
}

impl Kind {
    /// The kinds that own pods and that people name when they ask.
    pub const WORKLOADS: [Self; 5] = [Self::Deployment, Self::StatefulSet, Self::DaemonSet, Self::CronJob, Self::Job];

    pub fn built_in() -> impl Iterator<Item = &'static Self> {
        BUILT_IN.iter().map(|(kind, _)| kind)
    }

    /// Reads a kind as people type it: "Deployment", "deployments", "deploy".
    pub fn from_typed(text: &str) -> Self {
        let names = |resource: &Resource| [resource.kind, resource.plural, resource.short];
        BUILT_IN
            .iter()
            .find(|(_, resource)| names(resource).iter().any(|name| name.eq_ignore_ascii_case(text)))
            .map_or_else(|| Self::Other(text.into()), |(kind, _)| kind.clone())
    }

    /// A custom resource may reuse a built-in kind's name, as Knative's Service does. It is then known by its group too.
    pub(super) fn in_api(kind: &str, api_version: Option<&str>) -> Self {
        fn group(api_version: &str) -> &str {
            api_version.split_once('/').map_or("", |(group, _)| group)
        }
        let named = Self::from(kind.to_owned());
        match (named.resource(), api_version.map(group)) {
            (Some(built_in), Some(actual))
                if actual != group(built_in.api_version) && actual.contains('.') && actual != "events.k8s.io" =>
            {
                Self::Other(format!("{kind}.{actual}").into())
            }
            _ => named,
        }
    }

    pub fn resource(&self) -> Option<&'static Resource> {
        BUILT_IN.iter().find(|(kind, _)| kind == self).map(|(_, resource)| resource)
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::External => "External",
            Self::ControlPlane => "ControlPlane",
            Self::Other(name) => name,
            built_in => built_in.resource().map_or("", |resource| resource.kind),
        }
    }

    pub fn plural(&self) -> &str {
        self.resource().map_or(self.as_str(), |resource| resource.plural)
    }
}

impl From<String> for Kind {
    fn from(name: String) -> Self {
        match name.as_str() {
            "External" => Self::External,
            "ControlPlane" => Self::ControlPlane,
            _ => BUILT_IN
                .iter()
                .find(|(_, resource)| resource.kind == name)
                .map_or_else(|| Self::Other(name.into()), |(kind, _)| kind.clone()),
        }
    }
}

impl From<Kind> for String {
    fn from(kind: Kind) -> Self {
        kind.as_str().to_owned()
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.as_str())
    }
}
