//! Answers every read of Cloud Logging from three shared queries a namespace: events, container logs and audit entries.

use std::collections::BTreeSet;
use std::sync::Arc;

use futures::FutureExt;
use jiff::Timestamp;

use super::audit::{self, Audit};
use super::batch::Batches;
use super::containers::{self, Container, Logs};
use super::events::{self, Event, Events};
use super::infer::Traces;
use super::locator::{Locator, NoContent};
use super::logging::{Logging, Query, Target, term};
use super::{back, changes};
use crate::evidence::{Data, Kind, Name, Object, ObjectRef, Window};
use crate::limits;
use crate::sources::{Found, ReadContext, ReadError};

pub struct History {
    locator: Arc<Locator>,
    events: Batches<Events>,
    logs: Batches<Logs>,
    audit: Batches<Audit>,
    objects: Batches<Vec<Arc<Object>>>,
}

type Shared<T> = Result<Arc<T>, ReadError>;

impl History {
    pub fn new(locator: Arc<Locator>) -> Self {
        Self { locator, events: Batches::new(), logs: Batches::new(), audit: Batches::new(), objects: Batches::new() }
    }

    fn logging<'a>(&'a self, target: &'a Target) -> Logging<'a> {
        Logging { client: &self.locator.logging, target }
    }

    async fn events(&self, namespace: Option<&Name>, window: Window) -> Shared<Events> {
        let target = self.locator.target(window.end).await?;
        self.events.get(namespace, window, events::read(self.logging(&target), namespace, window).boxed()).await
    }

    async fn audit(&self, namespace: Option<&Name>, window: Window) -> Shared<Audit> {
        let target = self.locator.target(window.end).await?;
        self.audit.get(namespace, window, audit::read(self.logging(&target), namespace, window).boxed()).await
    }

    async fn logs(&self, namespace: Option<&Name>, containing: Option<&str>, window: Window) -> Shared<Logs> {
        let target = self.locator.target(window.end).await?;
        let events = async { self.events(namespace, window).await.ok() };
        let read = containers::read(self.logging(&target), namespace, containing, window, events).boxed();
        match containing {
            Some(_) => read.await.map(Arc::new),
            None => self.logs.get(namespace, window, read).await,
        }
    }

    pub async fn event_objects(&self, namespace: Option<&Name>, context: &ReadContext) -> Result<Found, ReadError> {
        let events = self.events(namespace, context.window).await?;
        let is_wanted = |event: &&Event| {
            event.last >= back(context.window, limits::DEFAULT_WINDOW)
                && namespace.is_none_or(|namespace| event.about.namespace == **namespace)
        };
        let objects =
            events.all.iter().filter(is_wanted).filter_map(|event| event.manifest().object(&events.origin, context));
        Ok(Found { data: Data::Objects(objects.map(Arc::new).collect()), left_out: events.left_out.clone() })
    }

    /// Events are the least that it needs. A failure of the other two shows in their own reads.
    pub async fn objects(&self, namespace: Option<&Name>, context: &ReadContext) -> Shared<Vec<Arc<Object>>> {
        let window = context.window;
        let infer = async {
            let (events, logs, audit) = tokio::join!(
                self.events(namespace, window),
                self.logs(namespace, None, window),
                self.audit(namespace, window)
            );
            let (events, logs, audit) = (events?, logs.ok(), audit.ok());
            Ok(Traces::new(Some(&events), logs.as_deref(), audit.as_deref(), window.end).objects(&events, context))
        };
        self.objects.get(namespace, window, infer.boxed()).await
    }

    pub async fn names(&self, context: &ReadContext) -> Result<BTreeSet<ObjectRef>, ReadError> {
        let objects = self.objects(None, context).await?;
        let namespace = |id: &ObjectRef| Some(id.sibling(Kind::Namespace, id.namespace.as_ref()?));
        Ok(objects.iter().flat_map(|object| namespace(&object.id).into_iter().chain([object.id.clone()])).collect())
    }

    pub async fn namespace_logs(
        &self,
        namespace: &Name,
        containing: Option<&str>,
        context: &ReadContext,
    ) -> Result<Found, ReadError> {
        let logs = self.logs(Some(namespace), containing, context.window);
        self.digests(Some(namespace), logs, containing, context, |_, _| true).await
    }

    /// A sweep of the whole cluster reads its pods' logs from one query, unless their namespace gets a close look.
    pub async fn container_logs(
        &self,
        namespace: &Name,
        wanted: (&Container, bool),
        containing: Option<&str>,
        context: &ReadContext,
    ) -> Result<Found, ReadError> {
        let window = context.window;
        let within = Some(namespace).filter(|_| self.logs.has(Some(namespace), window) || !self.logs.has(None, window));
        let logs = self.logs(within, None, window);
        self.digests(within, logs, containing, context, |container, previous| (container, previous) == wanted).await
    }

    async fn digests(
        &self,
        namespace: Option<&Name>,
        logs: impl Future<Output = Shared<Logs>>,
        containing: Option<&str>,
        context: &ReadContext,
        is_wanted: impl Fn(&Container, bool) -> bool,
    ) -> Result<Found, ReadError> {
        let logs = logs.await?;
        let events = if logs.streams.is_empty() { None } else { self.events(namespace, context.window).await.ok() };
        let restarts = Traces::new(events.as_deref(), Some(&logs), None, context.window.end).restarts();
        Ok(Found {
            data: Data::Logs(logs.digests(&restarts, containing, context, is_wanted)),
            left_out: logs.left_out.clone(),
        })
    }

    /// Beside a Kubernetes API, its ReplicaSets tell of rollouts better than events can.
    pub async fn changes(
        &self,
        namespace: Option<&Name>,
        with_events: bool,
        context: &ReadContext,
    ) -> Result<Found, ReadError> {
        let audit = self.audit(namespace, context.window).await?;
        let events = if with_events { self.events(namespace, context.window).await.ok() } else { None };
        let changes = changes::changes(&audit, events.as_deref(), context);
        Ok(Found { data: Data::Changes(changes), left_out: audit.left_out.clone() })
    }

    /// A wrong project, cluster or location matches nothing, and is no error to Google.
    pub async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        let target = self.locator.target(context.window.end).await?;
        let Target { project, cluster, .. } = &*target;
        let terms = vec![term("resource.type", "=", "k8s_container")];
        let since = back(context.window, limits::CHANGE_WINDOW);
        let query = Query { terms, since, needed_since: Timestamp::MAX, page_size: 1, most_pages: limits::GCP_PAGES };
        match self.logging(&target).list::<NoContent>(query).await?.entries.is_empty() {
            false => Ok(format!("reads the logs of cluster {cluster} in project {project}")),
            true => Err(ReadError::rejected(format!(
                "no container of cluster {cluster} has logged to project {project} for a day; check sources.gcp.cluster \
                 and sources.gcp.location, and that the cluster sends workload logs"
            ))),
        }
    }
}
