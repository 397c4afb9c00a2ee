//! What the parts that talk to Google share: its credentials, and its names for labels.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use gcp_auth::{CustomServiceAccount, TokenProvider};
use secrecy::SecretString;
use tokio::sync::OnceCell;

use crate::env::Env;
use crate::limits::GOOGLE_AUTH_TIMEOUT;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

/// Google's names for labels, and Prometheus's, which are used everywhere else. A container's three come first.
pub(crate) const LABELS: [(&str, &str); 5] = [
    ("namespace_name", "namespace"),
    ("pod_name", "pod"),
    ("container_name", "container"),
    ("node_name", "node"),
    ("cluster_name", "cluster"),
];

pub(crate) fn usual_label(name: String) -> String {
    LABELS.iter().find(|(theirs, _)| *theirs == name).map_or(name, |(_, ours)| (*ours).into())
}

/// Found as Google's own tools find them, and only once something needs them.
pub struct Credentials {
    key_file: Option<PathBuf>,
    project: Option<String>,
    provider: OnceCell<Arc<dyn TokenProvider>>,
}

impl Credentials {
    /// Reads no file and asks no server.
    pub fn new(env: &Env) -> Self {
        Self {
            key_file: env.get("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from),
            project: env.get("GOOGLE_CLOUD_PROJECT").map(str::to_owned),
            provider: OnceCell::new(),
        }
    }

    /// A bearer token, cached until shortly before it expires.
    pub async fn token(&self) -> anyhow::Result<SecretString> {
        let token = in_time(async {
            let token = self.provider().await?.token(&[SCOPE]).await;
            token.map_err(|error| anyhow!("Google gave no access token for these credentials ({error})"))
        });
        Ok(token.await?.as_str().into())
    }

    /// `GOOGLE_CLOUD_PROJECT`, or else the project that the credentials belong to.
    pub async fn project(&self) -> anyhow::Result<String> {
        if let Some(project) = &self.project {
            return Ok(project.clone());
        }
        let project = in_time(async {
            let project = self.provider().await?.project_id().await;
            project.ok().context("the Google credentials name no project: set GOOGLE_CLOUD_PROJECT")
        });
        Ok(project.await?.to_string())
    }

    /// A failure is not remembered, because a new pod's metadata server can take a few seconds to answer.
    async fn provider(&self) -> anyhow::Result<&Arc<dyn TokenProvider>> {
        self.provider.get_or_try_init(|| self.find()).await
    }

    async fn find(&self) -> anyhow::Result<Arc<dyn TokenProvider>> {
        crate::tls::install();
        let Some(path) = &self.key_file else {
            // The search may end in a blocking call of gcloud, which would hold up the timeout on this task.
            let runtime = tokio::runtime::Handle::current();
            let search = tokio::task::spawn_blocking(move || {
                runtime.block_on(tokio::time::timeout(GOOGLE_AUTH_TIMEOUT, gcp_auth::provider()))
            });
            return search.await?.ok().and_then(Result::ok).context(
                "no Google credentials were found: use Workload Identity, set GOOGLE_APPLICATION_CREDENTIALS, \
                 or run `gcloud auth application-default login`",
            );
        };
        // Neither the path nor the parser's message is repeated: people paste the key itself into the variable.
        let key = tokio::fs::read_to_string(path)
            .await
            .map_err(|error| anyhow!("the file that GOOGLE_APPLICATION_CREDENTIALS names cannot be read: {error}"))?;
        let account =
            CustomServiceAccount::from_json(key.trim_start_matches('\u{feff}')).map_err(|error| match error {
                gcp_auth::Error::Io(what, _) => anyhow!("Google credentials cannot be used: {what}"),
                _ => anyhow!("the file that GOOGLE_APPLICATION_CREDENTIALS names is not a service account key in JSON"),
            })?;
        Ok(Arc::new(account))
    }
}

async fn in_time<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let late = |_| anyhow!("Google credentials were not ready within {} s", GOOGLE_AUTH_TIMEOUT.as_secs());
    tokio::time::timeout(GOOGLE_AUTH_TIMEOUT, work).await.map_err(late)?
}
