//! A source's own credentials. A server may echo one in an error, in a form that redaction would not recognise.

use secrecy::{ExposeSecret, SecretString};

/// Shorter values, such as a tenant's number, would blank out parts of ordinary words.
const SHORTEST: usize = 4;

pub struct Secrets(Vec<SecretString>);

impl Secrets {
    pub fn new(secrets: impl IntoIterator<Item = impl Into<SecretString>>) -> Self {
        Self(secrets.into_iter().map(Into::into).filter(|secret| secret.expose_secret().len() >= SHORTEST).collect())
    }

    pub fn hide_in(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, secret| text.replace(secret.expose_secret(), "[hidden]"))
    }
}
