//! The Kubernetes API: objects, events and container logs.

mod access;
mod api;
mod connect;
mod discovery;
mod list;
mod logs;
mod pace;

use std::sync::Arc;

use anyhow::Context;
use async_trait::async_trait;
use futures::StreamExt;
use futures::future::try_join_all;

pub use connect::Settings;

use super::remembered::Remembered;
use super::{Found, ReadContext, ReadError, Source, argocd};
use crate::env::Env;
use crate::evidence::{Cluster, Data, FailureKind, Kind, Name, ObjectRef, Read, text};
use crate::google::Credentials;
use crate::limits;
use api::Api;
use discovery::Collection;
use list::{List, Listed};
use logs::ContainerLog;

const NAME: &str = "kubernetes";

pub struct Kubernetes {
    pub cluster: Cluster,
    api: Api,
    /// Where the credentials have Roles, if the operator says.
    granted: Vec<Name>,
    collections: Remembered<Vec<Collection>>,
}

impl Kubernetes {
    /// `None` if there is no kubeconfig and this is not a pod.
    pub async fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let Some((cluster, config)) = connect::find(settings, env).await? else { return Ok(None) };
        let listed = env.get("INQUEST_NAMESPACES").into_iter().flat_map(|list| list.split(','));
        let granted = listed.map(|name| name.trim().parse().ok()).collect::<Option<_>>();
        let granted = granted.context("INQUEST_NAMESPACES takes names of namespaces, separated by commas")?;
        Ok(Some(Self { cluster, granted, api: Api::new(config, None)?, collections: Remembered::new() }))
    }

    pub fn in_gke(cluster: Cluster, config: kube::Config, credentials: Arc<Credentials>) -> anyhow::Result<Self> {
        let api = Api::new(config, Some(credentials))?;
        Ok(Self { cluster, granted: Vec::new(), api, collections: Remembered::new() })
    }

    async fn collections(&self) -> Result<Arc<Vec<Collection>>, ReadError> {
        self.collections.get(discovery::discover(&self.api)).await
    }

    async fn collection(&self, kind: &Kind) -> Result<Collection, ReadError> {
        if let Some(built_in) = Collection::built_in(kind) {
            return Ok(built_in);
        }
        let found = self.collections().await?.iter().find(|each| each.is_called(kind.as_str())).cloned();
        found.ok_or_else(|| ReadError::rejected(format!("the cluster has no kind called {kind} that may be listed")))
    }

    /// With Roles rather than a ClusterRole, these stand for the cluster.
    fn homes(&self) -> Vec<&str> {
        if self.granted.is_empty() {
            vec![self.api.home_namespace()]
        } else {
            self.granted.iter().map(|name| &**name).collect()
        }
    }

    async fn names(&self, kind: &Kind, context: &ReadContext) -> Result<Found, ReadError> {
        let collection = &self.collection(kind).await?;
        let list = |namespace| List { collection, namespace, name: None, most: limits::LIST_OBJECTS };
        let refusal = match list(None).names(&self.api, context).await {
            Ok(Listed { items, left_out }) => return Ok(Found { data: Data::Names(items), left_out }),
            Err(error) if error.kind == FailureKind::Forbidden => error,
            Err(error) => return Err(error),
        };
        let homes = self.homes().into_iter();
        let names = if *kind == Kind::Namespace {
            let id = |home: &str| ObjectRef {
                cluster: context.cluster.clone(),
                kind: Kind::Namespace,
                namespace: None,
                name: home.into(),
            };
            homes.map(id).collect()
        } else if collection.namespaced {
            let lists: Vec<_> = homes.map(|home| list(Some(home))).collect();
            let reads: Vec<_> = lists.iter().map(|list| list.names(&self.api, context)).collect();
            let listed = try_join_all(reads).await.map_err(|_| refusal.clone())?;
            listed.into_iter().flat_map(|listed| listed.items).collect()
        } else {
            return Err(refusal);
        };
        Ok(Found { data: Data::Names(names), left_out: Some(refusal.detail) })
    }

    /// A cluster without Argo CD has none.
    async fn applications(&self, namespace: &str, name: &str, context: &ReadContext) -> Result<Found, ReadError> {
        let collections = self.collections().await?;
        let Some(collection) = collections.iter().find(|each| each.is_called(argocd::RESOURCE)) else {
            return Ok(Data::Applications(Vec::new()).into());
        };
        let list = List { collection, namespace: None, name: Some(name), most: limits::CUSTOM_OBJECTS_OF_A_KIND };
        Ok(argocd::applications(&list.objects(&self.api, context).await?.items, namespace))
    }

    async fn custom_objects(&self, namespace: Option<&str>, context: &ReadContext) -> Result<Found, ReadError> {
        let collections = self.collections().await?;
        let wanted: Vec<_> =
            collections.iter().filter(|each| each.is_custom() && (each.namespaced || namespace.is_none())).collect();
        let list = async |collection: &Collection| {
            let list = List { collection, namespace, name: None, most: limits::CUSTOM_OBJECTS_OF_A_KIND };
            list.objects(&self.api, context).await
        };
        let lists: Vec<_> = wanted.iter().take(limits::CUSTOM_KINDS).map(|collection| list(collection)).collect();
        let results: Vec<_> = futures::stream::iter(lists).buffered(limits::CUSTOM_KINDS_AT_ONCE).collect().await;
        if let Some(Err(first)) = results.first().filter(|_| results.iter().all(Result::is_err)) {
            return Err(first.clone());
        }
        let (mut objects, mut gaps) = (Vec::new(), Vec::new());
        if wanted.len() > limits::CUSTOM_KINDS {
            gaps.push(format!("only {} of {} custom kinds were read", limits::CUSTOM_KINDS, wanted.len()));
        }
        for result in results {
            let listed = result.unwrap_or_else(|error| Listed { items: Vec::new(), left_out: Some(error.detail) });
            objects.extend(listed.items);
            gaps.extend(listed.left_out);
        }
        Ok(Found { data: Data::Objects(objects), left_out: (!gaps.is_empty()).then(|| text::list(gaps, 2)) })
    }
}

#[async_trait]
impl Source for Kubernetes {
    fn name(&self) -> &'static str {
        NAME
    }

    fn is_primary(&self) -> bool {
        true
    }

    fn is_same_for_all(&self, read: &Read) -> bool {
        matches!(read, Read::Names { .. } | Read::Objects { .. } | Read::CustomObjects { .. })
    }

    fn offers(&self, read: &Read) -> bool {
        match read {
            Read::Names { kind } | Read::Objects { kind, .. } => !matches!(kind, Kind::External | Kind::ControlPlane),
            Read::CustomObjects { .. } | Read::ContainerLogs { .. } | Read::Applications { .. } => true,
            _ => false,
        }
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        match read {
            Read::Names { kind } => self.names(kind, context).await,
            Read::Objects { kind, namespace, name } => {
                let (collection, namespace, name) =
                    (&self.collection(kind).await?, namespace.as_deref(), name.as_deref());
                let list = List { collection, namespace, name, most: limits::LIST_OBJECTS };
                let Listed { items, left_out } = list.objects(&self.api, context).await?;
                Ok(Found { data: Data::Objects(items), left_out })
            }
            Read::Applications { namespace, name } => self.applications(namespace, name, context).await,
            Read::CustomObjects { namespace } => self.custom_objects(namespace.as_deref(), context).await,
            Read::ContainerLogs { namespace, pod, container, previous, containing } => {
                let (previous, containing) = (*previous, containing.as_deref());
                ContainerLog { namespace, pod, container, previous, containing }.read(&self.api, context).await
            }
            _ => Err(ReadError::not_offered(read)),
        }
    }

    async fn excess_rights(&self) -> Result<Vec<String>, ReadError> {
        access::excess(&self.api).await
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        let (collection, homes) = (&self.collection(&Kind::Pod).await?, self.homes());
        let list = |namespace| List { collection, namespace, name: None, most: 1 };
        let Err(refusal) = list(None).names(&self.api, context).await else {
            return Ok("can list pods in every namespace".into());
        };
        for home in &homes {
            let listed = list(Some(home)).names(&self.api, context).await;
            listed.map_err(|error| if self.granted.is_empty() { refusal.clone() } else { error })?;
        }
        Ok(format!("can list pods in namespace {}, but not cluster-wide", homes.join(", ")))
    }
}
