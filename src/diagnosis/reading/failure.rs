//! The kinds of failure that programs report, in the words of the common runtimes, clients and servers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    KubernetesForbidden,
    MissingSetting,
    NameNotFound,
    CertificateExpired,
    Tls,
    BadCredentials,
    /// The server will take no more clients.
    ConnectionsExhausted,
    /// The client's own pool.
    PoolExhausted,
    FilesExhausted,
    /// A database that refuses writes.
    ReadOnlyServer,
    /// A store or broker with no room for more.
    ServerFull,
    LockWait,
    HostKeyChanged,
    ReadOnlyDisk,
    DiskFull,
    FilePermission,
    OutOfMemory,
    RateLimited,
    PortInUse,
    Refused,
    TimedOut,
    Unreachable,
    /// A reply of 5xx.
    ServerError,
    /// A reply of 404: the request went to the wrong place.
    WrongRoute,
}

/// The first kind with a phrase in the line wins, so the specific ones come first. A `+` joins phrases that must
/// all be there.
const PHRASES: &[(Failure, &[&str])] = &[
    (Failure::KubernetesForbidden, &["system:serviceaccount:+cannot "]),
    (
        Failure::MissingSetting,
        &[
            "resolve placeholder",
            "environment variable+not set",
            "environment variable+required",
            "environment variable+missing",
            "missing required+env",
            "missing required config",
            "unbound variable",
            "parameter not set",
        ],
    ),
    (
        Failure::NameNotFound,
        &[
            "no such host",
            "could not resolve",
            "not be resolved",
            "name or service not known",
            "enotfound",
            "eai_again",
            "unknownhost",
            "nxdomain",
            "name resolution",
            "bad address",
            "host not found",
            "could not translate host",
            "name does not resolve",
            "failed to resolve",
            "unable to resolve",
            "can't resolve",
            "server misbehaving",
            "lookup +:53",
            "resolving timed out",
            "produced zero addresses",
            "unknown host",
            "unable to find instance",
            "no servers available for",
        ],
    ),
    (
        Failure::HostKeyChanged,
        &["host key mismatch", "host key verification failed", "host identification has changed"],
    ),
    (
        Failure::ServerFull,
        &[
            "oom command not allowed",
            "database space exceeded",
            "the table+is full",
            "flood-stage watermark",
            "resource limit alarm set",
            "misconf ",
        ],
    ),
    (
        Failure::LockWait,
        &[
            "still waiting for+lock",
            "lock wait timeout",
            "could not obtain lock",
            "due to lock timeout",
            "database is locked",
        ],
    ),
    (Failure::CertificateExpired, &["certificate+expired", "cert_has_expired", "certificateexpired"]),
    (
        Failure::Tls,
        &[
            "x509",
            "certificate verify",
            "certificate_verify",
            "ssl certificate",
            "sslhandshake",
            "handshake fail",
            "tls: ",
            "pkix path",
            "self-signed cert",
            "self signed cert",
            "wrong version number",
            "ssl routines",
            "http response to https",
        ],
    ),
    (
        Failure::ConnectionsExhausted,
        &[
            "too many connections",
            "max_user_connections",
            "too many clients",
            "max number of clients",
            "connection slots",
            "max_connections",
            "worker_connections are not enough",
        ],
    ),
    (
        Failure::PoolExhausted,
        &[
            "pool+exhausted",
            "connection is not available",
            "queuepool limit",
            "pool timeout",
            "connection from the pool",
            "connection from pool",
            "acquir+connection+time",
        ],
    ),
    (Failure::FilesExhausted, &["too many open files", "emfile"]),
    (
        Failure::BadCredentials,
        &[
            "wrongpass",
            "noauth",
            "authentication failed",
            "auth failed",
            "access denied for user",
            "invalid password",
            "bad credentials",
            "invalid credentials",
            "unauthorized",
            "unauthenticated",
            "invalid api key",
            "invalid_client",
            "invalid_grant",
            "login failed",
            "token+expired",
            "invalidaccesskeyid",
            "signaturedoesnotmatch",
            "access_refused",
        ],
    ),
    (Failure::ReadOnlyDisk, &["read-only file system", "erofs"]),
    (
        Failure::ReadOnlyServer,
        &[
            "read only replica",
            "read-only transaction",
            "--read-only",
            "--super-read-only",
            "read-only mode",
            "notwritableprimary",
            "readonly database",
        ],
    ),
    (Failure::DiskFull, &["no space left", "enospc", "disk full", "disk is full", "disk quota exceeded"]),
    (Failure::PortInUse, &["address already in use", "port+already in use", "address in use", "eaddrinuse"]),
    (
        Failure::FilePermission,
        &[
            "permission denied+/",
            "eacces",
            "operation not permitted",
            "accessdeniedexception: /",
            "bind+permission denied",
            "permission denied+open",
            "permission denied+dir",
            "permission denied+file",
        ],
    ),
    (Failure::OutOfMemory, &["outofmemory", "out of memory", "cannot allocate memory", "memoryerror"]),
    (
        Failure::RateLimited,
        &[
            "too many requests",
            "rate limit",
            "rate-limit",
            "ratelimit",
            "rate_limit",
            "throttlingexception",
            "resource_exhausted",
            "quota exceeded",
        ],
    ),
    (
        Failure::Refused,
        &[
            "connection refused",
            "econnrefused",
            "couldn't connect",
            "could not connect",
            "failed to connect+after 0 ms",
            "unabletoconnect",
        ],
    ),
    (
        Failure::TimedOut,
        &["timed out", "timeout", "etimedout", "deadline exceeded", "deadlineexceeded", "deadline_exceeded"],
    ),
    (
        Failure::Unreachable,
        &[
            "no route to host",
            "communications link failure",
            "could not be established",
            "unreachable",
            "connection reset",
            "econnreset",
            "failed to connect",
            "unable to connect",
            "cannot connect",
            "can't connect",
            "no healthy upstream",
            "no live upstreams",
            "code = unavailable",
            "empty reply from server",
            "upstream prematurely closed",
        ],
    ),
    (Failure::ServerError, &["bad gateway", "service unavailable", "internal server error"]),
];

/// Signs that nothing is broken: it is about what a program sends out about itself, the program copes, or it is
/// rightly refusing what a client did.
const HARMLESS: &[&str] = &[
    "telemetry",
    "otlp",
    "otel",
    "spans",
    "trace export",
    "traces",
    "tracing",
    "jaeger",
    "zipkin",
    "statsd",
    "export metrics",
    "metrics export",
    "push metrics",
    "metrics push",
    "profiler",
    "sentry",
    "deprecat",
    "falling back",
    "fallback",
    "optional",
    "non-fatal",
    "ignoring",
    "ignored",
    "succeeded",
    "no route matches",
    "idle-session",
    "idle timeout",
    "idle-in-transaction",
    "duplicate key",
    "validation failed",
    "client closed",
    "data from client",
    "due to user request",
    "was declined",
    "aborted connection",
    "tls handshake error from",
    "jwt",
];

impl Failure {
    pub fn of(line: &str) -> Option<Self> {
        // "timeout=30s" is a setting, not something that happened.
        let line = line.to_ascii_lowercase().replace("timeout=", "").replace("timeout_", "");
        let said = |phrase: &&str| phrase.split('+').all(|part| line.contains(part));
        let by_phrase = PHRASES.iter().find(|(_, phrases)| phrases.iter().any(said)).map(|(failure, _)| *failure);
        by_phrase.or_else(|| match status(&line)? {
            401 | 403 => Some(Self::BadCredentials),
            404 => Some(Self::WrongRoute),
            429 => Some(Self::RateLimited),
            408 | 504 => Some(Self::TimedOut),
            500..=503 | 520..=524 => Some(Self::ServerError),
            _ => None,
        })
    }

    /// The request never got an answer.
    pub fn is_of_the_network(self) -> bool {
        matches!(self, Self::NameNotFound | Self::Refused | Self::TimedOut | Self::Unreachable)
    }

    /// A server has run out of something that its clients share.
    pub fn is_overload(self) -> bool {
        matches!(self, Self::ConnectionsExhausted | Self::RateLimited | Self::LockWait | Self::ServerFull)
    }

    /// Once is enough to do lasting harm.
    pub fn is_grave(self) -> bool {
        matches!(self, Self::ServerFull | Self::DiskFull | Self::OutOfMemory | Self::ReadOnlyDisk | Self::PortInUse)
    }
}

/// The signs count only as words of their own: not the "otel" of "hotel", nor the "Optional" of a class name.
pub fn sounds_harmless(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    let starts_a_word = |at: usize| {
        !line[..at].ends_with(|before: char| before.is_alphanumeric() || before == '.') && !line[..at].ends_with("no ")
    };
    HARMLESS.iter().any(|sign| line.match_indices(sign).any(|(at, _)| starts_a_word(at)))
        || ["opentelemetry", "clientabortexception", "routingerror"].iter().any(|name| line.contains(name))
}

/// A server's record of its own reply, which names no one that it called.
pub fn is_access_line(line: &str) -> bool {
    line.contains(" HTTP/") && line.contains('"') && !line.contains("upstream")
}

/// An HTTP status, where the word before it says that it is one.
fn status(line: &str) -> Option<u16> {
    let words = || {
        line.split(|each: char| !each.is_ascii_alphanumeric() && !"/._".contains(each)).filter(|word| !word.is_empty())
    };
    words().zip(words().skip(1)).find_map(|(before, word)| {
        let introduces = before.starts_with("http")
            || ["status", "code", "error", "returned", "responded", "got", "with"]
                .iter()
                .any(|each| before.ends_with(each));
        word.parse().ok().filter(|code| introduces && (400..600).contains(code))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_kinds_of_failure_apart() {
        for (line, expected) in [
            ("dial tcp: lookup db on 10.96.0.10:53: read udp: i/o timeout", Some(Failure::NameNotFound)),
            ("x509: certificate has expired or is not yet valid", Some(Failure::CertificateExpired)),
            ("FATAL: sorry, too many clients already", Some(Failure::ConnectionsExhausted)),
            ("Connection is not available, request timed out after 30000ms", Some(Failure::PoolExhausted)),
            ("The requested URL returned error: 429", Some(Failure::RateLimited)),
            ("\"GET /a HTTP/1.1\" 503 19", Some(Failure::ServerError)),
            ("order 503 has 404 items", None),
        ] {
            assert_eq!(Failure::of(line), expected, "{line}");
        }
    }
}
