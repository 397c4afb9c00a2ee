//! Finds the project and the cluster where the settings leave them out.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use super::client::{Client, no_access};
use super::logging::{self, Query, Target, term};
use super::settings::Place;
use crate::evidence::{Name, Window};
use crate::google::Credentials;
use crate::limits;
use crate::sources::ReadError;
use crate::sources::remembered::Remembered;

pub struct Locator {
    pub place: Place,
    pub credentials: Arc<Credentials>,
    pub logging: Client,
    pub found: Remembered<Target>,
}

#[derive(Deserialize)]
pub struct NoContent {}

impl Locator {
    pub async fn target(&self, now: Timestamp) -> Result<Arc<Target>, ReadError> {
        let find = async {
            let project = self.project().await?;
            let cluster = match &self.place.cluster {
                Some(cluster) => cluster.clone(),
                None => self.only_cluster(&project, now).await?,
            };
            Ok(Target { project, cluster, location: self.place.location.clone() })
        };
        self.found.get(Box::pin(find)).await
    }

    pub async fn project(&self) -> Result<String, ReadError> {
        match &self.place.project {
            Some(project) => Ok(project.to_string()),
            None => self.credentials.project().await.map_err(no_access),
        }
    }

    async fn only_cluster(&self, project: &str, now: Timestamp) -> Result<Name, ReadError> {
        let other_than = async |known: Option<&str>| {
            let other = known.map(|known| term("resource.labels.cluster_name", "!=", known));
            let kinds = logging::any(["k8s_container", "k8s_cluster"].map(|kind| term("resource.type", "=", kind)));
            let since = super::back(Window { start: now, end: now }, limits::DEFAULT_WINDOW);
            let terms = [kinds].into_iter().chain(other).collect();
            let query =
                Query { terms, since, needed_since: Timestamp::MAX, page_size: 1, most_pages: limits::GCP_PAGES };
            let mut listed = logging::list::<NoContent>(&self.logging, project, query).await?;
            Ok::<_, ReadError>((listed.entries.pop().map(|entry| entry.resource.labels.cluster_name), listed.is_cut))
        };
        let fix = "set sources.gcp.cluster";
        let none =
            || ReadError::rejected(format!("no GKE cluster has logged to project {project} in the last hour: {fix}"));
        let first = other_than(None).await?.0.ok_or_else(none)?;
        match other_than(Some(&first)).await? {
            (None, false) => first.parse().map_err(|_| none()),
            (None, true) => {
                Err(ReadError::rejected(format!("project {project} may have more clusters than {first}: {fix}")))
            }
            (Some(second), _) => Err(ReadError::rejected(format!(
                "project {project} has several clusters, such as {first} and {second}: {fix}"
            ))),
        }
    }
}
