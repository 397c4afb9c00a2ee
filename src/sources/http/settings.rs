//! The settings that every HTTP source has.

use std::collections::BTreeMap;
use std::path::Path;

use secrecy::SecretString;

/// Declares a source's settings: how to reach it, then its own fields.
///
/// `#[serde(flatten)]` would read a numeric password as a number, and lose the line of a mistake.
macro_rules! http_settings {
    ($($(#[$attribute:meta])* $field:ident: $type:ty,)*) => {
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct Settings {
            url: Option<secrecy::SecretString>,
            token: Option<secrecy::SecretString>,
            username: Option<String>,
            password: Option<secrecy::SecretString>,
            headers: std::collections::BTreeMap<String, secrecy::SecretString>,
            ca_file: Option<std::path::PathBuf>,
            proxy: Option<secrecy::SecretString>,
            $($(#[$attribute])* $field: $type,)*
        }

        impl Settings {
            fn access(&self) -> $crate::sources::http::Access<'_> {
                $crate::sources::http::Access {
                    url: self.url.as_ref(),
                    token: self.token.as_ref(),
                    username: self.username.as_deref(),
                    password: self.password.as_ref(),
                    headers: &self.headers,
                    ca_file: self.ca_file.as_deref(),
                    proxy: self.proxy.as_ref(),
                }
            }
        }
    };
}

pub(crate) use http_settings;

/// URLs are secret too, because they can hold a password or a key.
pub struct Access<'a> {
    pub url: Option<&'a SecretString>,
    pub token: Option<&'a SecretString>,
    pub username: Option<&'a str>,
    pub password: Option<&'a SecretString>,
    pub headers: &'a BTreeMap<String, SecretString>,
    pub ca_file: Option<&'a Path>,
    pub proxy: Option<&'a SecretString>,
}

impl Access<'_> {
    pub fn has_more_than_a_url(&self) -> bool {
        self.token.or(self.password).or(self.proxy).is_some()
            || self.username.is_some()
            || self.ca_file.is_some()
            || !self.headers.is_empty()
    }
}
