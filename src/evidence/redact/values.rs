//! Tells a secret from the other things that stand where one could: references, paths, switches and prose.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::keys::Holds;
use super::placeholder;
use super::scan::{is_among, is_blank, is_name, is_number, skip, take};

const SWITCHES: &[&str] = &[
    "true",
    "false",
    "yes",
    "no",
    "on",
    "off",
    "null",
    "nil",
    "none",
    "undefined",
    "enabled",
    "disabled",
    "required",
    "optional",
    "redacted",
    "filtered",
    "hidden",
    "masked",
    "unset",
    "empty",
    "missing",
    "expired",
    "invalid",
];

/// Words that start or mark a sentence about a secret.
const PROSE: &[&str] = &[
    "a",
    "an",
    "the",
    "is",
    "was",
    "are",
    "has",
    "no",
    "may",
    "can",
    "could",
    "does",
    "for",
    "to",
    "or",
    "and",
    "in",
    "of",
    "with",
    "from",
    "flag",
    "option",
    "argument",
    "requires",
    "ok",
    "valid",
    "accepted",
    "found",
    "set",
    "provided",
    "changed",
    "updated",
    "rotated",
    "refreshed",
    "canceled",
    "cancelled",
    "success",
];
const FAILURES: &[&str] = &[
    "not",
    "must",
    "cannot",
    "failed",
    "failure",
    "error",
    "unable",
    "denied",
    "refused",
    "rejected",
    "revoked",
    "unauthorized",
    "unauthenticated",
    "forbidden",
    "malformed",
    "incorrect",
    "wrong",
    "bad",
    "mismatch",
    "unknown",
    "unexpected",
    "timeout",
    "eof",
    "unbound",
];

const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "digest", "negotiate", "ntlm", "apikey", "splunk", "oauth", "bot"];

/// The part to hide of a value whose bounds are known.
pub fn secret(holds: Holds, value: &str) -> Option<&str> {
    let value = without_scheme(value.trim());
    let is_secret = match holds {
        _ if is_harmless(value) => false,
        Holds::Password => true,
        Holds::Login => return password_of_login(value),
        Holds::Credential | Holds::Authorization => {
            let is_count = is_number(value) && value.len() < 6;
            !is_count && !is_among(value, SCHEMES)
        }
        Holds::Cookies => value.contains('=') || !is_word(value) && !value.contains(' '),
        Holds::Either => looks_generated(value) || is_encoded_login(value),
    };
    is_secret.then_some(value)
}

/// Not the port of a host, nor part of a time or of a Kubernetes user's name.
fn password_of_login(login: &str) -> Option<&str> {
    let (user, password) = login.split_once(':')?;
    let is_user = user.starts_with(char::is_alphabetic) && user.bytes().all(|byte| is_name(byte) || byte == b'@');
    let is_port = password.split('/').next().is_some_and(|port| is_number(port) && port.len() <= 5);
    secret(Holds::Password, password).filter(|_| is_user && user != "system" && !is_port && !password.starts_with(' '))
}

/// What follows `Bearer ` or the like, or else the whole value.
pub fn without_scheme(value: &str) -> &str {
    let (scheme, rest) = take(value, |byte| byte.is_ascii_alphabetic());
    if rest.starts_with(' ') && is_among(scheme, SCHEMES) { skip(rest, is_blank) } else { value }
}

pub fn is_harmless(value: &str) -> bool {
    let is_url = || skip(value, |byte| byte.is_ascii_lowercase() || byte == b'+').starts_with("://");
    value.starts_with(placeholder::PREFIX)
        || !value.chars().any(char::is_alphanumeric)
        || is_among(value.trim_matches(['[', ']', '(', ')']), SWITCHES)
        || is_reference(value)
        || is_path(value)
        || is_url()
}

fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| {
        let is_upper = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        is_upper || name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
    };
    ["${", "$(", "{{", "%(", "<nil", "vault:", "arn:", "projects/", "os.environ", "process.env"]
        .iter()
        .any(|start| value.starts_with(start))
        || value.strip_prefix('$').is_some_and(is_variable)
        || value.starts_with('<') && value.ends_with('>')
        || matches!(value, "%s" | "%v")
}

fn is_path(value: &str) -> bool {
    let is_rooted = ["/", "./", "../", "~/"].iter().any(|root| value.starts_with(root));
    // One base64 secret in 64 starts with a slash.
    is_rooted && value.bytes().all(|byte| is_name(byte) || byte == b'/') && (value.contains('.') || !is_mixed(value))
}

pub fn is_word(text: &str) -> bool {
    let mut letters = text.chars();
    letters.next().is_some_and(char::is_alphabetic)
        && (letters.clone().all(|letter| letter.is_lowercase() || letter == '\'') || letters.all(char::is_uppercase))
}

pub fn is_prose(word: &str) -> bool {
    let word = word.trim_end_matches([':', ',', '.', ';']);
    is_among(word, PROSE) || is_among(word, FAILURES) || is_among(word, SWITCHES)
}

pub fn is_sentence(text: &str) -> bool {
    text.contains(' ') && text.split(' ').take(8).any(is_prose)
}

pub fn tells_of_failure(text: &str) -> bool {
    text.split(' ')
        .take(8)
        .any(|word| is_among(word, FAILURES) || is_among(word, &["missing", "required", "invalid", "empty"]))
}

/// Whether it has capitals, small letters and digits.
pub fn is_mixed(text: &str) -> bool {
    [u8::is_ascii_uppercase, u8::is_ascii_lowercase, u8::is_ascii_digit].iter().all(|is| text.as_bytes().iter().any(is))
}

/// Whether it is unlike the name of an object, a host or an id.
pub fn looks_generated(value: &str) -> bool {
    let is_random = |run: &str| {
        run.len() >= 12 && is_mixed(run)
            || run.len() >= 24 && !is_number(run) && run.contains(|c: char| c.is_ascii_digit())
    };
    value.bytes().all(|byte| is_name(byte) || b"+/=%~".contains(&byte)) && value.split(['-', '.', '_']).any(is_random)
}

/// `user:password` in base64, as registries' settings hold it.
fn is_encoded_login(value: &str) -> bool {
    value.len() >= 8
        && STANDARD.decode(value).is_ok_and(|login| login.contains(&b':') && login.iter().all(u8::is_ascii_graphic))
}
