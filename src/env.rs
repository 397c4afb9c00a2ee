//! The process's environment, captured once so that settings can be tested without it.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use anyhow::anyhow;
use secrecy::SecretString;

#[derive(Clone, Default)]
pub struct Env(HashMap<String, String>);

impl Env {
    pub fn current() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// A blank variable counts as unset. Values are trimmed, because mounted secrets often end in a newline.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn secret(&self, name: &str) -> Option<SecretString> {
        self.get(name).map(SecretString::from)
    }

    /// The error names the variable but not its value, which may hold a credential.
    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> anyhow::Result<Option<T>> {
        self.get(name).map(|value| value.parse().map_err(|error| anyhow!("{name} is not valid: {error}"))).transpose()
    }

    pub fn variables(&self) -> &HashMap<String, String> {
        &self.0
    }
}

impl<N: Into<String>, V: Into<String>> FromIterator<(N, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}
