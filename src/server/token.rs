//! The guard on routes that other programs call.

use axum::Router;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::IntoResponse;
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;

use crate::env::Env;

const SHORTEST: usize = 16;

/// `INQUEST_WEBHOOK_TOKEN`, kept as a MAC so that it is compared in constant time.
#[derive(Clone)]
pub struct Token(hmac::Key, hmac::Tag);

impl Token {
    pub fn from_env(env: &Env) -> anyhow::Result<Option<Self>> {
        let Some(token) = env.get("INQUEST_WEBHOOK_TOKEN") else { return Ok(None) };
        anyhow::ensure!(
            token.len() >= SHORTEST,
            "INQUEST_WEBHOOK_TOKEN needs at least {SHORTEST} characters: make one with `openssl rand -hex 32`"
        );
        let key = hmac::Key::new(hmac::HMAC_SHA256, b"webhook token");
        let tag = hmac::sign(&key, token.as_bytes());
        Ok(Some(Self(key, tag)))
    }

    /// Refuses a request without the token before its body is read.
    pub fn guard(&self, routes: Router) -> Router {
        let token = self.clone();
        routes.route_layer(from_fn(move |request: Request, next: Next| {
            let is_admitted = token.admits(request.headers());
            async move {
                if is_admitted {
                    return next.run(request).await;
                }
                // Cloud Monitoring sends its credentials only after this challenge.
                let challenge = [(WWW_AUTHENTICATE, r#"Basic realm="inquest""#)];
                let reason = "send INQUEST_WEBHOOK_TOKEN as a bearer token, or as the password of basic auth\n";
                (StatusCode::UNAUTHORIZED, challenge, reason).into_response()
            }
        }))
    }

    fn admits(&self, headers: &HeaderMap) -> bool {
        offered(headers).is_some_and(|offered| hmac::verify(&self.0, offered.as_bytes(), self.1.as_ref()).is_ok())
    }
}

fn offered(headers: &HeaderMap) -> Option<String> {
    let (scheme, value) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    match scheme.to_ascii_lowercase().as_str() {
        "bearer" => Some(value.trim().to_owned()),
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(value.trim()).ok()?).ok()?;
            Some(pair.split_once(':')?.1.trim().to_owned())
        }
        _ => None,
    }
}
