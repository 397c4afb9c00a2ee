//! Argo CD: an application's sync, health, history and objects.

mod application;

use std::sync::Arc;

use async_trait::async_trait;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::http::{HttpClient, http_settings};
use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::{Data, Kind, Object, Origin, Read, text};
use crate::limits;

const NAME: &str = "argocd";
/// Its applications' name in a cluster.
pub const RESOURCE: &str = "applications.argoproj.io";

http_settings! {}

pub struct ArgoCd(HttpClient);

#[derive(Deserialize)]
struct List {
    /// It tells an empty list, whose items are null, from some other reply.
    #[serde(rename = "metadata")]
    _metadata: IgnoredAny,
    items: Option<Vec<Box<RawValue>>>,
}

impl ArgoCd {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        Ok(HttpClient::configured(NAME, &settings.access(), env)?.map(Self))
    }

    /// A list, because asking for one that is missing is refused like one that is forbidden.
    async fn list(&self, filter: (&str, &str)) -> Result<Vec<Box<RawValue>>, ReadError> {
        let list: List = self.0.json(self.0.get(&["api", "v1", "applications"]).query(&[filter])).await?;
        Ok(list.items.unwrap_or_default())
    }
}

/// The applications among these objects that own something in the namespace.
pub fn applications(objects: &[Arc<Object>], namespace: &str) -> Found {
    let mut all: Vec<_> = objects.iter().filter_map(|object| application::read(object, namespace)).collect();
    let most = limits::APPLICATIONS;
    let left_out = (all.len() > most).then(|| format!("only {most} applications of that name were read"));
    all.truncate(most);
    Found { data: Data::Applications(all), left_out }
}

#[async_trait]
impl Source for ArgoCd {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        matches!(read, Read::Applications { .. })
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let Read::Applications { namespace, name } = read else { return Err(ReadError::not_offered(read)) };
        let (kind, origin) =
            (Kind::from("Application".to_owned()), Origin::new(NAME, format!("argocd app get {name}")));
        let listed = self.list(("name", name)).await?;
        let mut reader = context.reader(origin);
        let objects: Result<Vec<_>, _> =
            listed.iter().map(|json| reader.read(json, Some(&kind)).map(Arc::new)).collect();
        let objects = objects.map_err(|error| ReadError::rejected(format!("an application is unreadable: {error}")))?;
        Ok(applications(&objects, namespace))
    }

    async fn check(&self, _context: &ReadContext) -> Result<String, ReadError> {
        let names = self.list(("fields", "metadata.resourceVersion,items.metadata.name")).await?;
        Ok(format!("can see {}", text::count(names.len(), "application")))
    }
}
