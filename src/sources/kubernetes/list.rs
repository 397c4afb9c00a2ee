//! Lists, a page at a time, so that memory holds what is kept of the objects and at most two raw pages.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::NAME;
use super::api::{self, Api};
use super::discovery::Collection;
use crate::evidence::{Kind, Object, ObjectRef, Origin};
use crate::limits;
use crate::sources::flight::report_progress;
use crate::sources::{ReadContext, ReadError};

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
/// After this many, the next page and other investigations get a turn.
const ITEMS_IN_A_TURN: usize = 16;

pub struct List<'a> {
    pub collection: &'a Collection,
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    pub most: usize,
}

pub struct Listed<T> {
    pub items: Vec<T>,
    pub left_out: Option<String>,
}

#[derive(Deserialize)]
struct Page<'a> {
    /// Required, so that other JSON from a proxy is not read as an empty list.
    #[serde(borrow, deserialize_with = "Option::deserialize")]
    items: Option<Vec<&'a RawValue>>,
    #[serde(default)]
    metadata: PageMetadata,
}

#[derive(Default, Deserialize)]
struct PageMetadata {
    #[serde(rename = "continue")]
    next: Option<String>,
}

#[derive(Deserialize)]
struct Named {
    metadata: Identity,
}

#[derive(Deserialize)]
struct Identity {
    name: String,
    namespace: Option<String>,
}

impl List<'_> {
    pub async fn objects(&self, api: &Api, context: &ReadContext) -> Result<Listed<Arc<Object>>, ReadError> {
        let origin = Origin::new(NAME, self.command(context));
        let (kind, mut reader) = (&self.collection.kind, context.reader(origin));
        let is_bulky = *kind == Kind::ConfigMap || self.collection.is_custom();
        let page_size = if is_bulky { limits::PAGE_LARGE_OBJECTS } else { limits::PAGE_OBJECTS };
        let object = |json: &RawValue| reader.read(json, Some(kind)).map(Arc::new);
        self.pages(api, api::JSON, page_size, object).await
    }

    pub async fn names(&self, api: &Api, context: &ReadContext) -> Result<Listed<ObjectRef>, ReadError> {
        let (kind, cluster) = (&self.collection.kind, &context.cluster);
        let reference = |json: &RawValue| {
            let Identity { name, namespace } = serde_json::from_str::<Named>(json.get())?.metadata;
            Ok(ObjectRef { cluster: cluster.clone(), kind: kind.clone(), namespace, name })
        };
        self.pages(api, METADATA_ONLY, limits::PAGE_OBJECTS, reference).await
    }

    fn within(&self) -> Option<&str> {
        self.namespace.filter(|_| self.collection.namespaced)
    }

    fn command(&self, context: &ReadContext) -> String {
        let everywhere = self.collection.namespaced && self.namespace.is_none();
        let which = match (self.name, everywhere) {
            (Some(name), true) => format!(" -A --field-selector metadata.name={name}"),
            (Some(name), false) => format!(" {name}"),
            (None, true) => " -A".into(),
            (None, false) => String::new(),
        };
        format!("{} get {}{which} -o yaml", api::kubectl(&context.cluster, self.within()), self.collection.full_name())
    }

    async fn pages<T>(
        &self,
        api: &Api,
        accept: &str,
        page_size: usize,
        mut convert: impl FnMut(&RawValue) -> serde_json::Result<T>,
    ) -> Result<Listed<T>, ReadError> {
        let topic = self.collection.full_name();
        let (mut items, mut unreadable, mut seen, mut bytes) = (Vec::new(), Vec::new(), 0, 0);
        let mut body = self.fetch(api, accept, page_size, None).await?;
        let stopped = loop {
            let page: Page = api::parse(&body)?;
            let (raw, next) = (page.items.unwrap_or_default(), page.metadata.next.filter(|token| !token.is_empty()));
            // An empty page counts too, so that a server that never stops paging is not followed for ever.
            (seen, bytes) = (seen + raw.len().max(1), bytes + body.len());
            report_progress();
            let is_full = seen >= self.most || bytes >= limits::LIST_BYTES;
            let fetching =
                async { Some(self.fetch(api, accept, page_size, Some(next.as_deref().filter(|_| !is_full)?)).await) };
            let converting = async {
                for (index, json) in raw.into_iter().enumerate() {
                    match convert(json) {
                        Ok(item) => items.push(item),
                        Err(error) => unreadable.push(error),
                    }
                    if (index + 1).is_multiple_of(ITEMS_IN_A_TURN) {
                        tokio::task::yield_now().await;
                    }
                }
            };
            let (fetched, ()) = tokio::join!(fetching, converting);
            match fetched {
                Some(Ok(next_body)) => body = next_body,
                Some(Err(error)) => break Some(format!("only the first {seen} {topic} were read: {error}")),
                None => break next.map(|_| format!("only the first {seen} {topic} were read")),
            }
        };
        let skipped =
            unreadable.first().map(|error| format!("{} {topic} could not be read: {error}", unreadable.len()));
        Ok(Listed { items, left_out: stopped.or(skipped) })
    }

    async fn fetch(&self, api: &Api, accept: &str, size: usize, token: Option<&str>) -> Result<Vec<u8>, ReadError> {
        let mut query = vec![("limit", size.min(self.most).to_string())];
        query.extend(self.name.map(|name| ("fieldSelector", format!("metadata.name={name}"))));
        query.extend(token.map(|token| ("continue", token.to_owned())));
        let fetched = api.get_bytes(&self.collection.path(self.within()), &query, accept).await;
        fetched.map_err(|refused| refused.needing("list", &self.collection.full_name(), self.within()))
    }
}
