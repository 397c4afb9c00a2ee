//! The words in which runbooks speak of each kind of failure.

use crate::diagnosis::reading::failure::Failure;

/// The first word is the one to search by. Each matches from the start of a word.
pub type Topic = &'static [&'static str];

const SLOW: Topic = &["timeout", "time out", "times out", "timed out", "timing out", "slow", "latency", "deadline"];
const DOWN: Topic = &["unavailable", "refused", "unreachable", "is down", "5xx", "502", "503", "server error"];
const NAMES: Topic = &["dns", "no such host", "name resolution", "cannot resolve"];
const CERTIFICATES: Topic = &["certificate", "tls", "x509"];
const CREDENTIALS: Topic = &["credential", "password", "unauthorized", "authenticat", "api key", "401"];
const CONNECTIONS: Topic = &["connections", "connection pool", "pool exhaust"];
const DISK: Topic = &["disk", "no space", "is full"];
const MEMORY: Topic = &["memory", "oom"];
const RATE: Topic = &["rate limit", "429", "too many requests"];
const CRASH: Topic = &["crash"];
const IMAGE: Topic = &["image pull", "imagepull", "errimagepull", "pull its image", "pull image"];
const SCHEDULING: Topic = &["schedul", "unschedulable", "pending"];

pub const ALL: [Topic; 12] =
    [MEMORY, DISK, IMAGE, SCHEDULING, CERTIFICATES, CREDENTIALS, NAMES, CONNECTIONS, RATE, SLOW, DOWN, CRASH];

pub fn of(failure: Option<Failure>, summary: &str) -> Option<Topic> {
    Some(match failure {
        Some(Failure::TimedOut) => SLOW,
        Some(Failure::Refused | Failure::Unreachable | Failure::ServerError) => DOWN,
        Some(Failure::NameNotFound) => NAMES,
        Some(Failure::CertificateExpired | Failure::Tls) => CERTIFICATES,
        Some(Failure::BadCredentials) => CREDENTIALS,
        Some(Failure::ConnectionsExhausted | Failure::PoolExhausted) => CONNECTIONS,
        Some(Failure::DiskFull) => DISK,
        Some(Failure::OutOfMemory) => MEMORY,
        Some(Failure::RateLimited) => RATE,
        _ => {
            // Names are in code spans, and say nothing of how it fails.
            let prose = summary.split('`').step_by(2).collect::<String>().to_lowercase();
            return ALL.into_iter().find(|topic| speaks_of(&prose, topic));
        }
    })
}

/// The text is in lower case.
pub fn speaks_of(text: &str, words: &[&str]) -> bool {
    let starts_a_word = |at: usize| !text.get(..at).is_some_and(|before| before.ends_with(char::is_alphanumeric));
    words.iter().any(|word| text.match_indices(word).any(|(at, _)| starts_a_word(at)))
}
