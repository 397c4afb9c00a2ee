//! Lists entries of Cloud Logging, newest first, from one cluster.

use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::NAME;
use super::client::{Client, Page};
use crate::evidence::{Name, Origin};
use crate::sources::ReadError;
use crate::sources::http::escape::quoted_string;

/// The cluster to which every query is pinned.
pub struct Target {
    pub project: String,
    pub cluster: Name,
    pub location: Option<Name>,
}

/// `T` has the payload that the query asks for.
#[derive(Deserialize)]
pub struct Entry<T> {
    pub timestamp: Timestamp,
    #[serde(default)]
    pub resource: Resource,
    #[serde(flatten)]
    pub content: T,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resource {
    pub labels: Labels,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Labels {
    pub cluster_name: String,
    pub location: String,
    pub namespace_name: String,
    pub pod_name: String,
    pub container_name: String,
}

pub struct Query {
    /// All must hold.
    pub terms: Vec<String>,
    pub since: Timestamp,
    /// Older entries are welcome, but not worth another call.
    pub needed_since: Timestamp,
    pub page_size: usize,
    pub most_pages: usize,
}

pub struct Listed<T> {
    pub origin: Arc<Origin>,
    /// Oldest first.
    pub entries: Vec<Entry<T>>,
    /// The calls ran out before `needed_since` was reached.
    pub is_cut: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    resource_names: [String; 1],
    filter: &'a str,
    order_by: &'a str,
    page_size: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_token: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Logging<'a> {
    pub client: &'a Client,
    pub target: &'a Target,
}

impl Logging<'_> {
    pub async fn list<T: DeserializeOwned>(&self, query: Query) -> Result<Listed<T>, ReadError> {
        let Target { project, cluster, location } = self.target;
        let pin = [("cluster_name", Some(cluster)), ("location", location.as_ref())];
        let pin = pin.into_iter().filter_map(|(label, value)| Some(label_is(label, value?)));
        let listed = list(self.client, project, Query { terms: pin.chain(query.terms).collect(), ..query }).await?;
        let locations =
            || listed.entries.iter().map(|entry| &entry.resource.labels.location).filter(|at| !at.is_empty());
        match (locations().min(), locations().max()) {
            (Some(one), Some(other)) if one != other => Err(ReadError::rejected(format!(
                "there is a cluster {cluster} in both {one} and {other}: set sources.gcp.location"
            ))),
            _ => Ok(listed),
        }
    }
}

/// Over the whole project.
pub async fn list<T: DeserializeOwned>(client: &Client, project: &str, query: Query) -> Result<Listed<T>, ReadError> {
    let since = format!("timestamp>=\"{}\"", query.since.strftime("%FT%TZ"));
    let filter = [query.terms, vec![since]].concat().join(" AND ");
    let command = format!("gcloud logging read '{}' --project {project}", filter.replace('\'', r"'\''"));
    let mut listed = Listed { origin: Origin::new(NAME, command), entries: Vec::new(), is_cut: true };
    let mut page_token = None;
    // A page with a token and no entries means that the scan is unfinished, not that there is nothing.
    for _ in 0..query.most_pages {
        let resource_names = [format!("projects/{project}")];
        let (order_by, page_size) = ("timestamp desc", query.page_size);
        let request = Request { resource_names, filter: &filter, order_by, page_size, page_token };
        let page: Page<Entry<T>> = client.page(client.http.post(&["v2", "entries:list"]).json(&request)).await?;
        page_token = page.next();
        listed.entries.extend(page.items);
        if page_token.is_none() || listed.entries.last().is_some_and(|oldest| oldest.timestamp < query.needed_since) {
            listed.is_cut = false;
            break;
        }
    }
    listed.entries.reverse();
    Ok(listed)
}

impl<T> Listed<T> {
    pub fn left_out(&self, what: &str) -> Option<String> {
        self.is_cut.then(|| match self.entries.first() {
            Some(oldest) => format!("only the {what} since {} were read", oldest.timestamp.strftime("%F %T UTC")),
            None => format!("Cloud Logging had not finished its search for {what}, so there may be some"),
        })
    }
}

pub fn term(field: &str, operator: &str, value: &str) -> String {
    format!("{field}{operator}{}", quoted_string(value))
}

pub fn label_is(label: &str, value: &str) -> String {
    term(&format!("resource.labels.{label}"), "=", value)
}

pub fn any(terms: impl IntoIterator<Item = String>) -> String {
    format!("({})", terms.into_iter().collect::<Vec<_>>().join(" OR "))
}
