//! The one client of every HTTP source: credentials, private CAs, proxies, retries and size caps.

pub mod escape;
pub mod exchange;
mod secrets;
mod settings;

use anyhow::{Context, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Certificate, Proxy, RequestBuilder, redirect};
use secrecy::ExposeSecret;
use serde::de::DeserializeOwned;
use url::Url;

pub use secrets::Secrets;
pub use settings::Access;
pub(crate) use settings::http_settings;

use super::ReadError;
use crate::env::Env;
use crate::evidence::FailureKind;
use crate::limits;
use exchange::NoResponse;

pub struct HttpClient {
    source: &'static str,
    client: reqwest::Client,
    /// Without its user and password.
    base: Url,
    pub secrets: Secrets,
}

impl HttpClient {
    /// `None` if the source has no URL, either in `SOURCE_URL` or in the config.
    pub fn configured(source: &'static str, access: &Access, env: &Env) -> anyhow::Result<Option<Self>> {
        let variable = format!("{}_URL", source.to_uppercase());
        let (url, setting) = match (env.get(&variable), access.url) {
            (Some(url), _) => (url, variable),
            (None, Some(url)) => (url.expose_secret(), format!("sources.{source}.url")),
            _ if access.has_more_than_a_url() => bail!("sources.{source} needs a url, or set {variable}"),
            _ => return Ok(None),
        };
        let base = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let base = base.with_context(|| format!("{setting} must be a URL that starts with http:// or https://"))?;
        Self::new(source, base, access).with_context(|| format!("cannot use sources.{source}")).map(Some)
    }

    fn new(source: &'static str, mut base: Url, access: &Access) -> anyhow::Result<Self> {
        let mut secrets: Vec<String> = base.query_pairs().map(|(_, value)| value.into_owned()).collect();
        let mut headers = HeaderMap::new();
        let given = access.headers.iter().map(|(name, value)| (name.as_str(), value.expose_secret().to_owned()));
        let authorization = authorization(&base, access, &mut secrets)?.map(|value| (AUTHORIZATION.as_str(), value));
        for (name, value) in authorization.into_iter().chain(given) {
            let mut header = HeaderValue::try_from(&value)
                .map_err(|_| anyhow!("the {name} header would hold a line break or control character"))?;
            header.set_sensitive(true);
            headers
                .insert(HeaderName::try_from(name).with_context(|| format!("{name:?} is not a header name"))?, header);
            secrets.extend(value.split(' ').next_back().map(str::to_owned));
        }
        base.set_password(None).and(base.set_username("")).map_err(|()| anyhow!("its URL has no host"))?;

        let mut builder = reqwest::Client::builder()
            .default_headers(headers)
            .user_agent(concat!("inquest/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(limits::CONNECT_TIMEOUT)
            // A redirect could carry the headers to another host.
            .redirect(redirect::Policy::none());
        if let Some(proxy) = access.proxy {
            builder = builder.proxy(Proxy::all(proxy.expose_secret()).map_err(|_| anyhow!("proxy is not a URL"))?);
        }
        if let Some(path) = access.ca_file {
            let pem = std::fs::read(path).with_context(|| format!("cannot read ca_file {}", path.display()))?;
            let certificates = Certificate::from_pem_bundle(&pem).unwrap_or_default();
            ensure!(!certificates.is_empty(), "ca_file {} holds no PEM certificate", path.display());
            builder = builder.tls_certs_only(certificates);
        } else if base.scheme() == "http" && access.proxy.is_none() {
            // Loading the system's roots takes longer than most reads.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self { source, client: builder.build()?, base, secrets: Secrets::new(secrets) })
    }

    pub fn base(&self) -> &Url {
        &self.base
    }

    /// Each part of `path` stays one segment, whatever it holds.
    pub fn get(&self, path: &[&str]) -> RequestBuilder {
        self.client.get(self.url(path))
    }

    /// For queries too long for a URL. They must be safe to repeat.
    pub fn post(&self, path: &[&str]) -> RequestBuilder {
        self.client.post(self.url(path))
    }

    fn url(&self, path: &[&str]) -> Url {
        let mut url = self.base.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        url
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, ReadError> {
        self.parsed(request, |body| serde_json::from_slice(body)).await
    }

    /// For a reply that is not one JSON value.
    pub async fn parsed<T>(
        &self,
        request: RequestBuilder,
        parse: impl FnOnce(&[u8]) -> serde_json::Result<T>,
    ) -> Result<T, ReadError> {
        let parsed = self.body(&request).await.and_then(|body| {
            parse(&body).map_err(|error| {
                ReadError::rejected(format!("the reply is not what {} sends ({error}); check its URL", self.source))
            })
        });
        parsed.map_err(|error| ReadError { detail: self.secrets.hide_in(&error.detail), ..error })
    }

    async fn body(&self, request: &RequestBuilder) -> Result<Vec<u8>, ReadError> {
        let response = exchange::with_retries(|| self.send(request)).await?;
        let status = response.status();
        if status.is_success() {
            return exchange::collect(response.into_body(), limits::REPLY_BYTES).await;
        }
        let mut error = exchange::refusal(status, &exchange::complaint(response.into_body()).await);
        match status.as_u16() {
            401 | 403 => error.detail += &format!("; check the credentials in sources.{}", self.source),
            300..=308 | 404 | 405 => error.detail += &format!("; check the URL of {} and its path", self.source),
            _ => {}
        }
        Err(error)
    }

    async fn send(&self, request: &RequestBuilder) -> Result<http::Response<reqwest::Body>, NoResponse> {
        let unsendable = || NoResponse::Final(ReadError::rejected("the request could not be built"));
        request.try_clone().ok_or_else(unsendable)?.send().await.map(Into::into).map_err(|error| {
            let (is_connect, server) = (error.is_connect(), self.base.origin().ascii_serialization());
            let cause = exchange::root_cause(&error.without_url());
            if !is_connect {
                return NoResponse::Dropped(ReadError::rejected(format!("{server} did not answer: {cause}")));
            }
            let fix = if cause.contains("certificate") { "ca_file" } else { "url" };
            let detail = format!("cannot reach {server}: {cause}; check sources.{}.{fix}", self.source);
            NoResponse::Final(ReadError::new(FailureKind::Unreachable, detail))
        })
    }
}

fn authorization(url: &Url, access: &Access, secrets: &mut Vec<String>) -> anyhow::Result<Option<String>> {
    let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    let username = access.username.map(str::to_owned).or(Some(decoded(url.username())).filter(|name| !name.is_empty()));
    let password = access.password.map(|password| password.expose_secret().to_owned()).or(url.password().map(decoded));
    match (access.token, username, password) {
        (None, None, None) => Ok(None),
        (Some(token), None, None) => Ok(Some(format!("Bearer {}", token.expose_secret().trim()))),
        (Some(_), ..) => bail!("give a token, or a username and password, but not both"),
        (None, username, password) => {
            let (username, password) = (username.unwrap_or_default(), password.unwrap_or_default());
            let pair = BASE64_STANDARD.encode(format!("{username}:{password}"));
            // Some services take their key as the username.
            secrets.push(if password.is_empty() { username } else { password });
            Ok(Some(format!("Basic {pair}")))
        }
    }
}
