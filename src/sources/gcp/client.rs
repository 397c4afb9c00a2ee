//! One Google API, called with Google credentials.

use std::sync::Arc;

use reqwest::RequestBuilder;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::evidence::FailureKind;
use crate::google::Credentials;
use crate::sources::ReadError;
use crate::sources::http::{HttpClient, Secrets};

#[derive(Clone, Copy)]
pub enum Service {
    Logging,
    Monitoring,
    Container,
}

impl Service {
    pub fn name(self) -> &'static str {
        match self {
            Self::Logging => "logging",
            Self::Monitoring => "monitoring",
            Self::Container => "container",
        }
    }

    fn role(self) -> &'static str {
        match self {
            Self::Logging => "roles/logging.viewer",
            Self::Monitoring => "roles/monitoring.viewer",
            Self::Container => "roles/container.clusterViewer",
        }
    }
}

pub struct Client {
    service: Service,
    pub http: HttpClient,
    /// `None` where the config gives a token.
    credentials: Option<Arc<Credentials>>,
}

/// A page of a list. Google leaves an empty list out, so no result is `{}`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    #[serde(default = "Vec::new", alias = "entries", alias = "alerts")]
    pub items: Vec<T>,
    next_page_token: Option<String>,
    error: Option<IgnoredAny>,
}

impl<T> Page<T> {
    pub fn next(&self) -> Option<String> {
        self.next_page_token.clone().filter(|token| !token.is_empty())
    }
}

impl Client {
    pub fn new(service: Service, http: HttpClient, credentials: Option<Arc<Credentials>>) -> Self {
        Self { service, http, credentials }
    }

    pub async fn json<T: DeserializeOwned>(&self, mut request: RequestBuilder) -> Result<T, ReadError> {
        let mut token = None;
        if let Some(credentials) = &self.credentials {
            request = request
                .bearer_auth(token.insert(Box::pin(credentials.token()).await.map_err(no_access)?).expose_secret());
        }
        Box::pin(self.http.json(request)).await.map_err(|error| {
            let detail = Secrets::new(token).hide_in(&error.detail);
            let detail = match error.kind {
                FailureKind::Forbidden => format!("needs {} on the project: {detail}", self.service.role()),
                _ => detail,
            };
            ReadError { detail, ..error }
        })
    }

    pub async fn page<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<Page<T>, ReadError> {
        let page: Page<T> = self.json(request).await?;
        match page.error {
            Some(_) => Err(ReadError::rejected(format!("the {} API sent an error with 200 OK", self.service.name()))),
            None => Ok(page),
        }
    }
}

pub fn no_access(error: anyhow::Error) -> ReadError {
    ReadError::new(FailureKind::Forbidden, format!("{error:#}"))
}
