use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::*;

/// Places where a secret stands, marked `§`.
const PLACES: &[&str] = &[
    "redis://default:§@cache:6379",
    "amqp://:§@mq/vhost failed",
    "postgres://app@server:§@db.example.com/orders?sslmode=require",
    r#"{"url":"https:\/\/bob:§@example.com\/x"}"#,
    "app:§@tcp(db:3306)/orders",
    "dsn=app:§@db:5432/orders",
    "jdbc:oracle:thin:scott/§@db:1521/x",
    "jdbc:postgresql://db/x?user=app&password=§&ssl=true",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "host=db password=§ dbname=x",
    "GET /v1?api_key=§&page=2 HTTP/1.1",
    r#"{"url":"/v1?a=1\u0026token=§\u0026b=2"}"#,
    "Authorization: Bearer §",
    "authorization: Basic §\r\nHost: x",
    "map[Authorization:[Bearer §] Accept:[*/*]]",
    r#"{"Authorization":["Bearer §"]}"#,
    "curl -H 'X-Api-Key: §' https://x",
    "sent Bearer § to api",
    "DB_PASSWORD=§",
    "\u{feff}password: §\r\nport: 1\r\n",
    "export AWS_SECRET_ACCESS_KEY=\"§\"",
    "PGPASSWORD=§ psql -h db",
    "SECRET_KEY_BASE=§",
    "STRIPE_KEY=§",
    "DB_PASS='§'",
    "${DB_PASSWORD:-§}",
    "spring.datasource.password = §",
    "db:\n  password: § # rotated\n  port: 5432",
    "  - clientSecret: '§'",
    "token: |\n  §\nnext: 1",
    "    REDIS_PASSWORD:   §\n",
    r#"{"password":"§","user":"bob"}"#,
    r#"{"msg":"body {\"accessToken\": \"§\"}"}"#,
    r#"{"msg":"config:\n  password: §\n  port: 1"}"#,
    r#"level=info msg="using password=§" n=1"#,
    "{'api_key': '§'}",
    "{:password => \"§\"}",
    "{User:bob Password:§ Host:db}",
    "Login(user=bob, password=§)",
    "<password>§</password>",
    "login failed with password: §",
    "the password is §",
    "ERROR passwd § refused",
    "mot_de_passe=§ passwort=§",
    "GET /?session_id=§",
    "SMTP_CRED=§",
    "SMTP_LOGIN=mailer:§",
    "- name: SMTP_LOGIN\n  value: mailer:§\n",
    "- name: DB_PASSWORD\n  value: §\n",
    r#"[{"name":"API_TOKEN","value":"§"}]"#,
    "EnvVar{Name:DB_PASSWORD,Value:§,ValueFrom:nil,}",
    "app --password § --verbose",
    "app --db-password=§",
    "redis-server --requirepass § --port 1",
    "port 6379\nrequirepass §\n",
    r#"["app", "--token", "§", "-v"]"#,
    "args:\n- --password\n- §\n- -v",
    "curl -sS -u admin:§ https://x",
    "curl --user 'admin:§' https://x",
    "mysql -h db -p§ orders",
    "mysqldump -p'§' orders",
    "redis-cli -h cache -a § ping",
    "sshpass -p § ssh -p 2222 host",
    "docker login -u bob -p § registry",
    "ALTER USER app WITH PASSWORD '§';",
    "CREATE USER app IDENTIFIED BY '§';",
];

const NEEDED: &[&str] = &[
    r#"MountVolume.SetUp failed for volume "creds" : secret "db" not found"#,
    "couldn't find key db-password in Secret shop/db-credentials",
    "references non-existent secret key: password",
    "secret shop/db-token: not found",
    r#""Syncing" secret="shop/web-tls""#,
    "failed to sync secret cache: timed out waiting for the condition",
    "secretName: db-credentials",
    "existingSecret: db-credentials",
    "nginx.ingress.kubernetes.io/auth-secret: basic-auth",
    "secretKeyRef:\n  name: db\n  key: password",
    "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef: {name: db, key: password}",
    "DB_PASSWORD:  <set to the key 'password' in secret 'db'>  Optional: false",
    "automountServiceAccountToken: false",
    "tokenExpirationSeconds: 3607",
    "topologyKey: kubernetes.io/hostname",
    "PASSWORD=$DB_PASSWORD TOKEN=$(API_TOKEN) SECRET=${S} --password \"$PW\"",
    "postgres://app:$(DB_PASSWORD)@db.example.com:5432/x",
    "PASSWORD_FILE=/run/x GOOGLE_APPLICATION_CREDENTIALS=/var/secrets/key.json PWD=/app",
    "DB_PASSWORD= DB_HOST=db",
    "TOKEN_URL=https://auth.example.com/token max_tokens=4096",
    "ssh://deploy@git.example.com/repo and git@github.com:org/repo.git",
    "http://web:8080/users/@me",
    "dial tcp auth-token:8080: connect: connection refused",
    "registry.example.com:5000/team/secret:v1.2.3 app-token:latest",
    "docker://nginx:1.27@sha256:4c0fdaa8b6341bfdeca5f18f7837462c80cff90527ee35ef185571e1c327beac",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 uid 6246ea78-7e85-4aff-ad4d-0ac9908399de",
    "pod sk-learn-inference-7d9f8b6c5-x2kqp in asia-southeast1-a",
    r#"FATAL:  password authentication failed for user "app""#,
    "invalid token: expired",
    "SMTP_LOGIN=mailer login=auth:8080/in last_login=2027-01-02T10:00:00Z login: system:anonymous",
    "token: signature is invalid",
    "API_KEY: environment variable is not set",
    "sh: line 3: DB_PASSWORD: unbound variable",
    "failed to get token: rpc error: code = Unavailable",
    r#"cannot fetch token: Post "https://oauth2.example.com/token": i/o timeout"#,
    "error getting credentials: exec: executable helper not found",
    "WRONGPASS invalid username-password pair or user is disabled.",
    "Access denied for user 'app'@'10.0.0.1' (using password: YES)",
    "flag --password is required",
    "missing bearer token, Bearer authentication failed",
    "authorization: denied",
    "proxy_pass http://backend:8080;",
    "mysql -h db -p orders; docker run -u 1000:1000 -p 80:80 x",
    "app@shop-prod.iam.gserviceaccount.com lacks storage.objects.get",
    "getty@tty1.service /go/pkg/mod/google.golang.org/grpc@v1.60.0/server.go:12",
    "at 1762794077019 1762794077019123 20270102155934 4111111111111112 0.4111111111111111 span_id=4111111111111111",
    "expected -----BEGIN PRIVATE KEY----- at the start of the file",
];

const KEY_LINES: [&str; 3] = [
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeUpForTest",
    "n0tARealKey0nlyLettersAndDigits/4Tests+AbCdEfGhIjKlMnOpQrStUvWxYz",
    "Zm9vYmFy1Q==",
];

fn keyed(key: &str, patterns: &[&str]) -> anyhow::Result<Redactor> {
    Redactor::new(&Settings { key: Some(key.into()), patterns: patterns.iter().map(|each| (*each).into()).collect() })
}

fn redact(text: &str) -> String {
    Redactor::default().redact(text).to_string()
}

fn hidden(value: &str) -> String {
    Placeholders::default().of(value)
}

/// Every place that is not redacted exactly, as it came out.
fn misses(places: &[&str], secret: &str) -> Vec<String> {
    let results = places.iter().map(|place| (redact(&place.replace('§', secret)), place.replace('§', &hidden(secret))));
    results.filter(|(actual, expected)| actual != expected).map(|(actual, _)| actual).collect()
}

#[test]
fn a_secret_gets_one_placeholder_wherever_it_stands() {
    assert_eq!(misses(PLACES, "c0rrect-h0rse"), [""; 0]);
}

#[test]
fn awkward_passwords_are_hidden_whole() {
    for secret in ["p@ss/w0rd#1", "a&b;c,d!", "$2b$10$abcdef", "/K7MDENG/bPxRfiCY", "pässwörd", "letmein"] {
        let places =
            ["PASSWORD=§ next", "password: §", r#"{"password":"§"}"#, "x --password § y", "redis://u:§@cache:6379/0"];
        assert_eq!(misses(&places, secret), [""; 0]);
    }
    assert_eq!(misses(&["password: §\nx: 1", "password=\"§\" x", "password=\"§"], "correct horse battery"), [""; 0]);
    assert_eq!(misses(&["jwt:\n  secret: §\n", "SECRET_KEY='§'"], "this is not a drill"), [""; 0]);
    assert_eq!(misses(&[r#"{"auths":{"registry":{"auth":"§"}}}"#], "dXNlcjpwYXNz"), [""; 0]);
    assert_eq!(misses(&["PASSWORD=§ next", "Bearer §"], &"aB3".repeat(2_000)), [""; 0]);
}

#[test]
fn values_with_a_known_shape_need_no_key() {
    let random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
    let starts = [
        "ghp_",
        "github_pat_",
        "glpat-",
        "xoxb-12-",
        "AIza",
        "sk_live_",
        "sk-ant-",
        "sk-",
        "hf_",
        "ya29.",
        "eyJhbGci.eyJ.",
    ];
    let others = ["jane.roe+x@example.co.uk", "4111111111111111", "5555 5555 5555 4444", "3782-822463-10005"];
    let tokens = starts.map(|start| format!("{start}{random}")).into_iter().chain([format!("AKIA{}", "A2".repeat(8))]);
    for secret in tokens.chain(others.map(String::from)) {
        assert_eq!(misses(&["§", "got § back.", "(§)", r#"{"m":"a\n§\n"}"#, "é 12 x=§"], &secret), [""; 0]);
    }
    assert_eq!(misses(&["POST https://hooks.slack.com/§ failed"], &format!("services/T0/B0/{random}")), [""; 0]);
    assert_eq!(misses(&["Cookie: §", r#"{"cookie":"§"}"#, "-H 'Cookie: §' x"], "sid=abc; theme=dark"), [""; 0]);
}

#[test]
fn what_a_diagnosis_needs_stays() {
    let changed: Vec<_> =
        NEEDED.iter().map(|text| redact(text)).filter(|text| !NEEDED.contains(&text.as_str())).collect();
    assert_eq!(changed, [""; 0]);
}

#[test]
fn a_private_key_is_hidden_however_it_is_wrapped_or_cut() {
    let placeholder = hidden(&KEY_LINES.concat());
    for newline in ["\n", "\r\n", "\\n", "\n    ", " "] {
        let start = format!("-----BEGIN RSA PRIVATE KEY-----{newline}");
        for end in [format!("{newline}-----END RSA PRIVATE KEY-----"), String::new()] {
            assert_eq!(
                redact(&format!("{start}{}{end}", KEY_LINES.join(newline))),
                format!("{start}{placeholder}{end}")
            );
        }
    }
}

#[test]
fn json_in_text_stays_valid_when_a_number_is_hidden() {
    let text = redact(&json!({"cvv": 123, "body": json!({"card": 4111111111111111_u64}).to_string()}).to_string());
    let body = json!({"card": hidden("4111111111111111")}).to_string();
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), json!({"cvv": hidden("123"), "body": body}));
}

#[test]
fn placeholders_depend_on_the_key() {
    let with = |key| keyed(key, &[]).unwrap().redact("password=hunter2");
    assert_eq!(with("one"), with("one"));
    assert_ne!(with("one"), with("two"));
}

#[test]
fn operator_patterns_apply_and_bad_ones_are_named() {
    let redactor = keyed("k", &[r"\d{4}", "[A-Z]{5,}"]).unwrap();
    let once = redactor.redact("customer 1234 of ACMECORP");
    assert_eq!(
        *once,
        format!("customer {} of {}", redactor.placeholders.of("1234"), redactor.placeholders.of("ACMECORP"))
    );
    assert_eq!(redactor.redact(&once), once);
    assert!(keyed("k", &["ok", "("]).unwrap_err().to_string().contains("patterns[1]"));
    assert!(keyed("k", &["x*"]).unwrap_err().to_string().contains("empty text"));
}

fn pod(secret: &str) -> Value {
    let env = json!([
        {"name": "DB_PASSWORD", "value": secret},
        {"name": "DB_URL", "value": format!("postgres://app:{secret}@db:5432/x")},
        {"name": "API_TOKEN", "value": "$(OTHER)"},
        {"name": "PASSWORD_FILE", "value": "/run/x"},
        {"name": "SECRET", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}},
    ]);
    json!({
        "metadata": {
            "name": "token-service",
            "labels": {"secret": "db"},
            "annotations": {
                "example.com/api-key": secret,
                "cert-manager.io/inject-ca-from-secret": "ca",
                "kubectl.kubernetes.io/last-applied-configuration": json!({"env": env}).to_string(),
            },
        },
        "spec": {
            "automountServiceAccountToken": true,
    "external": {"secretKey": "password", "remoteRef": {"key": "prod/db"}},
            "imagePullSecrets": [{"name": "registry"}],
            "tolerations": [{"key": "token", "value": "gpu"}],
            "topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}],
            "volumes": [
                {"name": "a", "secret": {"secretName": "db", "items": [{"key": "password", "path": "p"}]}},
                {"name": "b", "projected": {"sources": [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}]}},
            ],
            "containers": [
                {
                    "name": "app",
                    "image": "vault-token:1.2",
                    "env": env,
                    "args": ["--requirepass", secret, "--secret-name", "db", "-u", format!("bob:{secret}"), "-p", "80"],
                    "livenessProbe": {"httpGet": {"port": 80, "httpHeaders": [{"name": "Authorization", "value": format!("Bearer {secret}")}]}},
                },
                {"name": "cli", "command": ["/usr/bin/redis-cli"], "args": ["-a", secret, "ping"]},
            ],
        },
    })
}

fn redacted_json(mut json: Value) -> Value {
    Redactor::default().redact_json(&mut json);
    json
}

#[test]
fn a_pod_loses_its_secrets_and_nothing_else() {
    let redacted = redacted_json(pod("letmein"));
    assert_eq!(redacted, pod(&hidden("letmein")));
    assert_eq!(redacted_json(redacted.clone()), redacted);
    serde_json::from_value::<k8s_openapi::api::core::v1::Pod>(redacted).unwrap();
}

#[test]
fn config_maps_and_secrets_keep_their_keys_and_types() {
    let data =
        |secret: &str| json!({"db.password": secret, "app.yaml": format!("db:\n  host: db\n  password: {secret}\n")});
    let map = redacted_json(json!({"metadata": {}, "data": data("letmein"), "binaryData": {"store.jks": "AAEC"}}));
    assert_eq!(map["data"], data(&hidden("letmein")));
    assert_ne!(map["binaryData"]["store.jks"], "AAEC");
    serde_json::from_value::<k8s_openapi::api::core::v1::ConfigMap>(map).unwrap();

    let secret = redacted_json(json!({"metadata": {}, "type": "Opaque", "data": {"anything": "bGV0bWVpbg=="}}));
    assert_eq!(redacted_json(secret.clone()), secret);
    let typed: k8s_openapi::api::core::v1::Secret = serde_json::from_value(secret).unwrap();
    assert_eq!(typed.data.unwrap()["anything"].0, hidden("letmein").as_bytes());
}

/// Pieces of the examples, cut anywhere and joined at random.
fn jumble() -> impl Strategy<Value = String> {
    let example = prop::sample::select([PLACES, NEEDED, &KEY_LINES].concat());
    let piece =
        (example, 0..40_usize, 0..80_usize, "\\PC{0,2}|[\n \"'\\\\]").prop_map(|(example, skip, take, noise)| {
            example.replace('§', "s3cr3t-é").chars().skip(skip.saturating_sub(20)).take(take).collect::<String>()
                + &noise
        });
    prop::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_secret_is_hidden_in_any_place(place in prop::sample::select(PLACES), secret in "[a-z][0-9][A-Z][A-Za-z0-9_+-]{6,30}[a-z]") {
        prop_assert_eq!(misses(&[place], &secret), [""; 0]);
    }

    #[test]
    fn redacting_twice_changes_nothing_more(text in jumble()) {
        let once = redact(&text);
        prop_assert_eq!(redact(&once), once);
        let once = redacted_json(json!({"args": ["curl", text, "--token", text], "password": text}));
        prop_assert_eq!(redacted_json(once.clone()), once);
    }
}

#[test]
fn markdown_keeps_its_marks_and_the_accounts_that_are_public() {
    let text = "**ann@example.com** set `token=c0rrect-h0rse`, not bob@example.com.";
    let expected =
        text.replace("c0rrect-h0rse", &hidden("c0rrect-h0rse")).replace("bob@example.com", &hidden("bob@example.com"));
    assert_eq!(*Redactor::default().redact_markdown(text, |value| value == "ann@example.com"), expected);
}
