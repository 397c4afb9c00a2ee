//! The Controller's REST API, and the short-lived tokens of an API client.

use std::time::{Duration, Instant};

use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::sync::Mutex;

use crate::evidence::Window;
use crate::sources::ReadError;
use crate::sources::http::{HttpClient, Secrets};

pub struct Api {
    http: HttpClient,
    client: Option<Client>,
    token: Mutex<Option<(Instant, Token)>>,
}

pub struct Client {
    pub id: String,
    pub secret: SecretString,
}

#[derive(Deserialize)]
struct Token {
    access_token: SecretString,
    expires_in: u64,
}

/// An application or a tier.
#[derive(Clone, Deserialize)]
pub struct Named {
    pub id: u64,
    pub name: String,
}

pub type Parameter = (&'static str, String);

pub fn between(window: Window) -> [Parameter; 3] {
    [
        ("time-range-type", "BETWEEN_TIMES".into()),
        ("start-time", window.start.as_millisecond().to_string()),
        ("end-time", window.end.as_millisecond().to_string()),
    ]
}

impl Api {
    pub fn new(http: HttpClient, client: Option<Client>) -> Self {
        Self { http, client, token: Mutex::new(None) }
    }

    /// `path` continues from the list of applications.
    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[Parameter]) -> Result<T, ReadError> {
        let path = [&["controller", "rest", "applications"], path].concat();
        let request = self.http.get(&path).query(&[("output", "JSON")]).query(query);
        let Some(client) = &self.client else { return self.http.json(request).await };
        let token = self.token(client).await.map_err(|error| hiding(&client.secret, error))?;
        self.http.json(request.bearer_auth(token.expose_secret())).await.map_err(|error| hiding(&token, error))
    }

    async fn token(&self, client: &Client) -> Result<SecretString, ReadError> {
        let mut known = self.token.lock().await;
        let is_fresh = |(at, token): &&(Instant, Token)| at.elapsed() < Duration::from_secs(token.expires_in / 2);
        if let Some((_, token)) = known.as_ref().filter(is_fresh) {
            return Ok(token.access_token.clone());
        }
        let secret = client.secret.expose_secret();
        let form = [("grant_type", "client_credentials"), ("client_id", &client.id), ("client_secret", secret)];
        let token = self.http.json(self.http.post(&["controller", "api", "oauth", "access_token"]).form(&form)).await?;
        Ok(known.insert((Instant::now(), token)).1.access_token.clone())
    }
}

fn hiding(secret: &SecretString, error: ReadError) -> ReadError {
    ReadError { detail: Secrets::new([secret.clone()]).hide_in(&error.detail), ..error }
}
