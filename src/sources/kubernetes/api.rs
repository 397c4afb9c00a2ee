//! The only way to the API server. Reads are GET requests, and all else that it can send is `doctor`'s access review.

use std::error::Error;
use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::anyhow;
use http::request::Builder;
use http::{Request, Response, StatusCode, header};
use kube::client::{AuthError, Body};
use secrecy::{ExposeSecret, SecretString};

use super::pace::Pace;
use crate::evidence::{Cluster, FailureKind};
use crate::google::Credentials;
use crate::limits;
use crate::sources::ReadError;
use crate::sources::http::Secrets;
use crate::sources::http::exchange::{self, NoResponse};

pub const JSON: &str = "application/json";

pub struct Api {
    client: kube::Client,
    server: String,
    secrets: Secrets,
    pace: Pace,
    /// For a GKE cluster that is reached without a kubeconfig.
    google: Option<Arc<Credentials>>,
}

/// A response that is not a success, or none at all.
pub struct Refused {
    pub status: Option<StatusCode>,
    pub error: ReadError,
}

impl Api {
    pub fn new(mut config: kube::Config, google: Option<Arc<Credentials>>) -> anyhow::Result<Self> {
        config.connect_timeout = Some(limits::CONNECT_TIMEOUT);
        // kube's own retries go on far beyond a read's time limit, and would turn a 429 into a timeout.
        config.default_retry = false;
        // Compression makes a large list a tenth of the size, but on a private network it costs more than it saves.
        let ip = config.cluster_url.host().and_then(|host| host.parse::<Ipv4Addr>().ok());
        config.disable_compression |= ip.is_some_and(|ip| ip.is_private() || ip.is_loopback());
        let address = config.cluster_url.authority().map_or("", |authority| authority.as_str());
        let server = address.rsplit('@').next().unwrap_or_default().to_owned();
        let secrets = Secrets::new(config.auth_info.token.iter().chain(&config.auth_info.password).cloned());
        let client = kube::Client::try_from(config)
            .map_err(|error| anyhow!("cannot use the kubeconfig's credentials: {}", describe(&error)))?;
        Ok(Self { client, server, secrets, pace: Pace::new(), google })
    }

    /// The namespace of the kubeconfig's context, or the pod's own.
    pub fn home_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub async fn get(&self, path: &str, query: &[(&str, String)], accept: &str) -> Result<Body, Refused> {
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let target = if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") };
        self.call(|| Request::get(&target).header(header::ACCEPT, accept), &[]).await
    }

    /// Asks what these credentials may do. The API server stores nothing.
    pub async fn review_own_access(&self, review: &[u8]) -> Result<Vec<u8>, Refused> {
        let request = || {
            Request::post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews").header(header::CONTENT_TYPE, JSON)
        };
        Ok(exchange::collect(self.call(request, review).await?, limits::REPLY_BYTES).await?)
    }

    async fn call(&self, request: impl Fn() -> Builder, body: &[u8]) -> Result<Body, Refused> {
        let token = match &self.google {
            Some(google) => Some(
                google.token().await.map_err(|error| ReadError::new(FailureKind::Forbidden, format!("{error:#}")))?,
            ),
            None => None,
        };
        let response = exchange::with_retries(|| self.pace.send(self.send(request(), body, token.as_ref()))).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response.into_body());
        }
        let complaint = self.secrets.hide_in(&exchange::complaint(response.into_body()).await);
        let complaint = Secrets::new(token).hide_in(&complaint);
        let error = match status {
            StatusCode::UNAUTHORIZED => ReadError::new(
                FailureKind::Forbidden,
                "the cluster does not accept these credentials (401); log in again, and try `kubectl get pods`",
            ),
            _ => exchange::refusal(status, &complaint),
        };
        Err(Refused { status: Some(status), error })
    }

    pub async fn get_bytes(&self, path: &str, query: &[(&str, String)], accept: &str) -> Result<Vec<u8>, Refused> {
        Ok(exchange::collect(self.get(path, query, accept).await?, limits::PAGE_BYTES).await?)
    }

    async fn send(
        &self,
        mut request: Builder,
        body: &[u8],
        token: Option<&SecretString>,
    ) -> Result<Response<Body>, NoResponse> {
        if let Some(token) = token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {}", token.expose_secret()));
        }
        let request = request
            .header(header::USER_AGENT, concat!("inquest/", env!("CARGO_PKG_VERSION")))
            .body(if body.is_empty() { Body::empty() } else { body.to_vec().into() })
            .map_err(|error| NoResponse::Final(ReadError::rejected(error.to_string())))?;
        self.client.send(request).await.map_err(|error| {
            let (server, cause) = (&self.server, describe(&error));
            if matches!(error, kube::Error::Auth(_)) {
                NoResponse::Final(ReadError::new(
                    FailureKind::Forbidden,
                    format!("cannot log in to the cluster: {cause}"),
                ))
            } else if is_connect(&error) {
                let fix = "check the network or VPN, and that `kubectl get pods` works";
                let detail = format!("cannot reach the cluster at {server}: {cause}; {fix}");
                NoResponse::Final(ReadError::new(FailureKind::Unreachable, detail))
            } else {
                NoResponse::Dropped(ReadError::rejected(format!("the cluster at {server} did not answer: {cause}")))
            }
        })
    }
}

fn is_connect(error: &(dyn Error + 'static)) -> bool {
    std::iter::successors(Some(error), |&error| error.source())
        .filter_map(|error| error.downcast_ref::<hyper_util::client::legacy::Error>())
        .any(hyper_util::client::legacy::Error::is_connect)
}

fn describe(error: &kube::Error) -> String {
    match error {
        // kube's own wording holds the plugin's output, which can hold a token.
        kube::Error::Auth(AuthError::AuthExecRun { .. }) => {
            "its credential plugin failed; log in again, and try `kubectl get pods`".into()
        }
        kube::Error::Auth(AuthError::AuthExecStart(error)) => {
            format!("its credential plugin did not start ({error}); install it, as for kubectl")
        }
        _ => exchange::root_cause(error),
    }
}

impl Refused {
    /// Says which permission a 403 lacked, in the words of a Role.
    pub fn needing(self, verb: &str, resource: &str, namespace: Option<&str>) -> ReadError {
        if self.status != Some(StatusCode::FORBIDDEN) {
            return self.error;
        }
        let place = namespace.map_or("cluster-wide".into(), |namespace| format!("in namespace {namespace}"));
        ReadError::new(FailureKind::Forbidden, format!("needs permission to {verb} {resource} {place} (403)"))
    }
}

impl From<ReadError> for Refused {
    fn from(error: ReadError) -> Self {
        Self { status: None, error }
    }
}

pub fn parse<'a, T: serde::Deserialize<'a>>(body: &'a [u8]) -> Result<T, ReadError> {
    serde_json::from_slice(body).map_err(|_| {
        ReadError::rejected("the reply is not what a Kubernetes API server sends; check the kubeconfig's server")
    })
}

/// The start of a command that shows a person what was read.
pub fn kubectl(cluster: &Cluster, namespace: Option<&str>) -> String {
    let is_plain = |name: &str| name.chars().all(|each| each.is_ascii_alphanumeric() || "-_.:@/".contains(each));
    let context = cluster.context().map(|name| match is_plain(name) {
        true => format!(" --context {name}"),
        false => format!(" --context '{}'", name.replace('\'', r"'\''")),
    });
    let namespace = namespace.map(|namespace| format!(" -n {namespace}"));
    format!("kubectl{}{}", context.unwrap_or_default(), namespace.unwrap_or_default())
}
