//! Finds network addresses in settings and in error lines.

use std::fmt;
use std::net::IpAddr;

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: String,
    pub port: Option<u16>,
}

/// Endings of files, which look like a host, above all with a line number after them.
const FILE_ENDINGS: [&str; 34] = [
    "c", "cc", "cfg", "conf", "cpp", "crt", "cs", "erl", "ex", "exs", "go", "h", "html", "ini", "java", "js", "json",
    "key", "kt", "log", "lua", "mjs", "pem", "php", "py", "rb", "rs", "scala", "sh", "sql", "toml", "ts", "yaml",
    "yml",
];
const HOST_SETTINGS: [&str; 10] =
    ["host", "addr", "url", "uri", "endpoint", "server", "upstream", "broker", "backend", "dsn"];
/// Settings that name the workload's own side, or that nothing connects to.
const NOT_A_TARGET: [&str; 9] =
    ["listen", "bind", "advertise", "no_proxy", "image", "origin", "allowed", "public", "hostname"];
const BEFORE_A_HOST: [&str; 16] = [
    "lookup",
    "host",
    "hostname",
    "resolve",
    "enotfound",
    "eai_again",
    "getaddrinfo",
    "unknownhostexception",
    "upstream",
    "address",
    "addr",
    "name",
    "to",
    "at",
    "on",
    "for",
];
const BEFORE_THE_CALLER: [&str; 6] = ["client", "remote_addr", "remote", "from", "peer_addr", "referrer"];

pub fn is_ip(host: &str) -> bool {
    host.parse::<IpAddr>().is_ok()
}

pub fn is_local(host: &str) -> bool {
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// The addresses in a variable, a command line or a config file.
pub fn in_setting(name: &str, value: &str, is_service: &dyn Fn(&str) -> bool) -> Vec<Address> {
    let mentions = |text: &str, words: &[&str]| words.iter().any(|word| text.to_ascii_lowercase().contains(word));
    let lines = value.lines().filter(|line| !line.trim_start().starts_with(['#', ';']));
    let single = !value.trim().contains(char::is_whitespace);
    let mut found = Vec::new();
    for line in lines {
        let mut key = if single { name } else { "" };
        for word in words(line) {
            let expected = mentions(key, &HOST_SETTINGS) && !mentions(key, &["name"]);
            let credible = |candidate: &Candidate| {
                let Address { host, port } = &candidate.address;
                let dotted = host.contains('.');
                candidate.in_url
                    || host.contains(".svc")
                    || is_service(host)
                        && (port.is_some()
                            || expected
                            || single && !mentions(name, &["name", "app", "service", "user", "db"]))
                    || port.is_some() && (dotted || expected)
                    || expected && (dotted || single && mentions(name, &["host", "addr"]))
            };
            if !mentions(key, &NOT_A_TARGET) {
                found.extend(candidate(word).filter(credible).map(|candidate| candidate.address));
            }
            key = if single { name } else { word };
        }
    }
    found
}

/// The addresses that an error line names, the likeliest target first.
pub fn in_error(line: &str, is_known: &dyn Fn(&str) -> bool) -> Vec<Address> {
    let words: Vec<&str> = words(line).collect();
    let word_at = |index: Option<usize>| {
        index
            .and_then(|index| words.get(index))
            .map_or(String::new(), |word| word.trim_end_matches(':').to_ascii_lowercase())
    };
    let mut found = Vec::new();
    for (index, word) in words.iter().enumerate() {
        // "read tcp LOCAL->REMOTE".
        let Some(mut candidate) = candidate(word.rsplit("->").next().unwrap_or(word)) else { continue };
        let before = word_at(index.checked_sub(1));
        let before = before.rsplit('.').next().unwrap_or_default();
        let port_follows = word_at(Some(index + 1)) == "port";
        if port_follows {
            candidate.address.port = word_at(Some(index + 2)).parse().ok();
        }
        let Address { host, port } = &candidate.address;
        // Dotted field names, as in `http.path=/`, look like hosts.
        if port.is_none() && host.contains('.') && line.contains(&format!("{word}=")) {
            continue;
        }
        let introduced = BEFORE_A_HOST.iter().position(|each| *each == before);
        let is_resolver = *port == Some(53) && before == "on";
        if is_resolver || BEFORE_THE_CALLER.contains(&before) && port.is_none() && is_ip(host) {
            continue;
        }
        let looked_up = introduced.is_some_and(|position| position < 8)
            || before == "for" && word_at(index.checked_sub(2)) == "instance";
        let rank = match () {
            () if is_known(host)
                && (port.is_some() || candidate.in_url || introduced.is_some() || host.contains('.')) =>
            {
                0
            }
            () if candidate.in_url || port_follows => 1,
            () if port.is_some()
                && (host.contains('.') || host == "localhost" || introduced.is_some() || before == "tcp") =>
            {
                1
            }
            () if introduced.is_some() && host.contains('.') => 2,
            () if is_known(host) => 3,
            () if looked_up
                && !["name", "host", "address", "failed", "not", "or", "is", "for", "in", "enotfound"]
                    .contains(&host.as_str()) =>
            {
                4
            }
            () => continue,
        };
        found.push((rank, candidate.address));
    }
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, address)| address).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|each: char| each.is_whitespace() || "\"'`,;=(){}\\|".contains(each)).filter(|word| !word.is_empty())
}

struct Candidate {
    address: Address,
    in_url: bool,
}

fn candidate(word: &str) -> Option<Candidate> {
    let (rest, in_url) = word.split_once("://").map_or((word, false), |(_, rest)| (rest, true));
    if word.starts_with("file:") || word.starts_with("unix:") || word.starts_with("s3:") || word.starts_with("gs:") {
        return None;
    }
    let authority = rest.split(['/', '?', '#']).next()?;
    let authority = authority.rsplit('@').next()?.trim_matches(['[', ']', '<', '>', '.', ':']);
    let (host, port) = match authority.split_once(':') {
        Some((host, port)) => (host, Some(port.parse::<u16>().ok()?)),
        None => (authority, None),
    };
    let last = host.rsplit('.').next()?;
    let is_name = host.len() <= 253
        && host.split('.').all(|label| label.starts_with(|first: char| first.is_ascii_alphanumeric()))
        && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
        && last.starts_with(|first: char| first.is_ascii_alphabetic())
        && (in_url || host == host.to_ascii_lowercase() && !(host.contains('.') && FILE_ENDINGS.contains(&last)));
    (is_name || is_ip(host)).then(|| Candidate { address: Address { host: host.to_ascii_lowercase(), port }, in_url })
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.host)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn known(host: &str) -> bool {
        host == "db"
    }

    #[test]
    fn finds_the_target_of_an_error() {
        for (line, expected) in [
            ("dial tcp: lookup queue on 10.96.0.10:53: no such host", Some("queue")),
            ("read tcp 10.0.0.5:41000->10.0.0.9:5432: i/o timeout", Some("10.0.0.9:5432")),
            ("curl: (7) Failed to connect to db port 5432 after 1 ms", Some("db:5432")),
            ("connect() failed, client: 10.0.0.1, upstream: \"http://10.9.9.9:81/x\"", Some("10.9.9.9:81")),
            ("Error: getaddrinfo ENOTFOUND mail.example.org", Some("mail.example.org")),
            ("java.net.UnknownHostException: queue", Some("queue")),
            ("unexpected token at main.go:12 in /etc/app/app.conf:7", None),
            ("failed at 12:30:01 with exit:1", None),
        ] {
            assert_eq!(in_error(line, &known).first().map(Address::to_string).as_deref(), expected, "{line}");
        }
    }

    #[test]
    fn finds_the_addresses_in_settings() {
        for (name, value, expected) in [
            ("STORE", "db", "db"),
            ("DATABASE_URL", "postgres://app:[hidden]@pg.data.svc:5432/app", "pg.data.svc:5432"),
            ("BROKERS", "one:9092,two:9092", "one:9092 two:9092"),
            ("proxy.conf", "listen 80;\n# proxy_pass http://old;\nproxy_pass http://api:8080;", "api:8080"),
            ("APP_NAME", "db", ""),
            ("LISTEN_ADDR", "0.0.0.0:8080", ""),
            ("MODE", "fast", ""),
        ] {
            let found: Vec<_> = in_setting(name, value, &known).iter().map(Address::to_string).collect();
            assert_eq!(found.join(" "), expected, "{name}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_host_holds_only_host_characters(text in "(\\PC|[ :/.@=]|://|db){0,60}") {
            for address in in_error(&text, &known).into_iter().chain(in_setting("URL", &text, &known)) {
                prop_assert!(address.host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte)));
            }
        }

        #[test]
        fn a_url_gives_its_host_and_port(host in "[a-z]{1,8}(\\.[a-z]{1,8}){0,3}", port in 54u16..) {
            let found = in_error(&format!("Get \"https://{host}:{port}/a?b=c\": EOF"), &known);
            prop_assert_eq!(found.first(), Some(&Address { host, port: Some(port) }));
        }
    }
}
