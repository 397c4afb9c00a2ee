//! A service account whose token endpoint is on loopback, so that no test looks for real Google credentials.

use std::collections::HashMap;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use axum::routing::post;
use axum::{Form, Json, Router};
use base64::Engine;
use http::StatusCode;
use serde_json::{Value, json};
use tempfile::NamedTempFile;

pub const PROJECT: &str = "shop-prod-1234";
pub const TOKEN: &str = "ya29.fake-token-8c1f4b7a2d9e6053";

static PRIVATE_KEY: LazyLock<String> = LazyLock::new(|| {
    let made = Command::new("openssl").args(["genpkey", "-algorithm", "RSA"]).output().expect("the tests need openssl");
    String::from_utf8(made.stdout).unwrap()
});

pub struct FakeGoogle {
    key_file: NamedTempFile,
    issued: Arc<AtomicUsize>,
}

impl FakeGoogle {
    pub async fn start() -> Self {
        let issued = Arc::<AtomicUsize>::default();
        let counter = issued.clone();
        let token = async move |Form(form): Form<HashMap<String, String>>| {
            let claims = base64::prelude::BASE64_URL_SAFE.decode(form["assertion"].split('.').nth(1).unwrap());
            let claims: Value = serde_json::from_slice(&claims.unwrap()).unwrap();
            if form["grant_type"] != "urn:ietf:params:oauth:grant-type:jwt-bearer"
                || claims["scope"] != "https://www.googleapis.com/auth/cloud-platform"
            {
                return Err(StatusCode::BAD_REQUEST);
            }
            counter.fetch_add(1, Ordering::SeqCst);
            Ok(Json(json!({"access_token": TOKEN, "expires_in": 3600})))
        };
        let address = super::serve(Router::new().route("/token", post(token))).await;
        let key = json!({
            "type": "service_account", "project_id": PROJECT, "private_key": *PRIVATE_KEY,
            "client_email": format!("inquest@{PROJECT}.iam.gserviceaccount.com"),
            "token_uri": format!("http://{address}/token"),
        });
        let key_file = NamedTempFile::new().unwrap();
        std::fs::write(&key_file, format!("{key:#}")).unwrap();
        Self { key_file, issued }
    }

    pub fn env(&self) -> (&'static str, String) {
        ("GOOGLE_APPLICATION_CREDENTIALS", self.key_file.path().display().to_string())
    }

    pub fn tokens_issued(&self) -> usize {
        self.issued.load(Ordering::SeqCst)
    }
}
