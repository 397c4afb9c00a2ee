//! What the name of a setting, field, flag or header says about its value.

use super::scan::{ends_with_any_case, is_among, last_word};

/// Every name that [`classify`] accepts holds one of these.
pub const CUES: &[&str] = &[
    "pass",
    "pwd",
    "_pw",
    "secret",
    "token",
    "key",
    "auth",
    "cred",
    "cookie",
    "sig",
    "salt",
    "cvv",
    "cvc",
    "card",
    "jwt",
    "session",
    "sessid",
    "login",
    "kennwort",
    "wachtwoord",
    "senha",
    "contrasena",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    /// Even a short number is secret.
    Password,
    Credential,
    /// A scheme such as `Bearer`, then a credential.
    Authorization,
    Cookies,
    /// A user, or `user:password`.
    Login,
    /// A credential or the name of one: only a value that looks generated is hidden.
    Either,
}

pub const PASSWORDS: &[&str] = &[
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "passcode",
    "requirepass",
    "masterauth",
    "motdepasse",
    "passwort",
    "kennwort",
    "wachtwoord",
    "contrasena",
];
const CREDENTIALS: &[&str] = &[
    "secret",
    "token",
    "credential",
    "credentials",
    "creds",
    "apikey",
    "apikeys",
    "accesskey",
    "secretkey",
    "privatekey",
];

/// Last words that leave the meaning to the word before them, as in `DB_PASSWORD_OLD`.
const NEUTRAL: &[&str] = &[
    "value",
    "data",
    "string",
    "base",
    "b",
    "v",
    "hash",
    "hex",
    "plain",
    "raw",
    "txt",
    "old",
    "new",
    "current",
    "previous",
    "primary",
    "secondary",
    "prod",
    "production",
    "staging",
    "dev",
    "test",
    "confirm",
    "confirmation",
    "admin",
    "root",
];

/// Last words that describe a secret without being one, as in `secretName`.
const DESCRIPTIVE: &[&str] = &[
    "name",
    "names",
    "namespace",
    "ref",
    "file",
    "path",
    "dir",
    "url",
    "uri",
    "endpoint",
    "host",
    "addr",
    "address",
    "id",
    "uid",
    "arn",
    "type",
    "version",
    "image",
    "class",
    "provider",
    "user",
    "username",
    "error",
    "reason",
    "message",
    "checksum",
    "sha",
    "digest",
    "commit",
    "time",
    "at",
    "pod",
    "service",
    "method",
    "algorithm",
];

/// Words before `key` that make it a credential.
const SECRET_KEYS: &[&str] = &[
    "api",
    "access",
    "secret",
    "private",
    "signing",
    "encryption",
    "master",
    "license",
    "account",
    "auth",
    "app",
    "application",
    "client",
    "shared",
    "hmac",
    "jwt",
    "admin",
    "service",
    "subscription",
    "integration",
    "write",
    "ssh",
];

/// Words before `key` that make it an ordinary one.
const PLAIN_KEYS: &[&str] = &[
    "topology",
    "label",
    "partition",
    "sort",
    "cache",
    "primary",
    "foreign",
    "public",
    "idempotency",
    "object",
    "taint",
    "selector",
    "annotation",
    "map",
    "lock",
    "row",
    "shard",
    "host",
];

/// Words that make a secret the name of a Kubernetes Secret, or a token a place in a list.
const REFERRING: &[&str] =
    &["existing", "pull", "tls", "from", "cert", "ca", "page", "continuation", "next", "cancellation"];

pub fn classify(name: &str) -> Option<Holds> {
    let (mut before, mut word) = last_word(name);
    for _ in 0..2 {
        if is_among(word, NEUTRAL) {
            (before, word) = last_word(before);
        }
    }
    let previous = last_word(before).1;
    let is = |list: &[&str]| is_among(word, list);
    let ends_in = |list: &[&str]| list.iter().any(|end| ends_with_any_case(word, end));
    let is_variable = || !name.bytes().any(|byte| byte.is_ascii_lowercase());
    if name.starts_with("checksum") {
        None
    } else if ends_in(PASSWORDS)
        || is(&["pwd", "pw", "cvv", "cvc", "cardnumber", "dbpass", "sshpass", "passe", "senha"])
    {
        Some(Holds::Password)
    } else if is(&["pass"]) {
        // nginx has `proxy_pass`, and a bare `pass` is as often a test result or a round.
        Some(if previous.is_empty() { Holds::Credential } else { Holds::Password })
            .filter(|_| is_variable() || !is_among(previous, &["proxy", "fastcgi", "uwsgi", "grpc", "by"]))
    } else if is(&["number"]) {
        is_among(previous, &["card"]).then_some(Holds::Password)
    } else if is(&["login", "userpass"]) {
        Some(Holds::Login)
    } else if is(&["id"]) && is_among(previous, &["session"]) {
        Some(Holds::Credential)
    } else if ends_in(CREDENTIALS) || is(&["cred"]) {
        let is_annotation = name.contains('/') && is(&["secret"]);
        Some(if is_annotation || is_among(previous, REFERRING) { Holds::Either } else { Holds::Credential })
    } else if is(&["key", "keys"]) {
        let is_secret = is_among(previous, SECRET_KEYS) && !name.starts_with("existing");
        let is_likely =
            is_variable() && !previous.is_empty() && !is_among(previous, &["routing", "redis", "queue", "config"]);
        (!is_among(previous, PLAIN_KEYS)).then_some(if is_secret || is_likely {
            Holds::Credential
        } else {
            Holds::Either
        })
    } else if is(&["authorization"]) {
        Some(Holds::Authorization)
    } else if is(&["cookie", "cookies"]) {
        Some(Holds::Cookies)
    } else if is(&["auth", "salt"]) && is_variable() || is(&["sessionid", "jsessionid", "sessid", "phpsessid"]) {
        Some(Holds::Credential)
    } else if is(&["auth", "sig", "signature", "salt", "jwt", "tokens", "session"]) {
        Some(Holds::Either)
    } else {
        let mut earlier = std::iter::successors(Some(last_word(before)), |(rest, _)| Some(last_word(rest))).take(3);
        let mentions_one = earlier.any(|(_, word)| is_among(word, &["password", "secret", "token", "key"]));
        (mentions_one && !is(DESCRIPTIVE)).then_some(Holds::Either)
    }
}
