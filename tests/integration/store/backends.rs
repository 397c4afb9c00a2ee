//! Connecting, outages and trimming, which differ between the backends.

use std::path::Path;
use std::process::Command;

use inquest::store::{Priority, StoreError};

use super::{Note, note, open};
use crate::support::redis::RedisServer;
use crate::support::wait::{eventually, within};

async fn refusal(variables: &[(&str, &str)]) -> String {
    open(variables).await.err().expect("a refusal").to_string()
}

fn openssl(directory: &Path, arguments: &str) {
    let run = Command::new("openssl").args(arguments.split_whitespace()).current_dir(directory).output().unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
}

#[tokio::test]
async fn redis_with_a_private_authority_and_a_password() {
    let directory = tempfile::tempdir().unwrap();
    let path = |name| directory.path().join(name).to_str().unwrap().to_owned();
    let request = "req -newkey rsa:2048 -nodes -sha256";
    std::fs::write(path("names"), "subjectAltName=IP:127.0.0.1").unwrap();
    openssl(directory.path(), &format!("{request} -x509 -subj /CN=authority -keyout ca.key -out ca.pem"));
    openssl(directory.path(), &format!("{request} -subj /CN=redis -keyout redis.key -out redis.csr"));
    openssl(
        directory.path(),
        "x509 -req -sha256 -in redis.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names -out redis.pem",
    );
    let (certificate, key, authority) = (path("redis.pem"), path("redis.key"), path("ca.pem"));
    let tls = ["--tls-cert-file", &certificate, "--tls-key-file", &key, "--tls-auth-clients", "no"];
    let server = RedisServer::start_with("--tls-port", &[&tls[..], &["--requirepass", "hunter2"]].concat()).await;
    let url = |password| format!("rediss://:{password}@127.0.0.1:{}", server.port);

    let store = open(&[("REDIS_URL", &url("hunter2")), ("REDIS_CA_FILE", &authority)]).await.unwrap();
    store.save("a", &note("sealed")).await.unwrap();
    assert_eq!(store.load("a").await.unwrap(), Some(note("sealed")));

    let untrusted = refusal(&[("REDIS_URL", &url("hunter2"))]).await;
    assert!(untrusted.contains("Set REDIS_CA_FILE") && !untrusted.contains("hunter2"), "{untrusted}");
    let denied = refusal(&[("REDIS_URL", &url("hunter3")), ("REDIS_CA_FILE", &authority)]).await;
    assert!(denied.contains("Check the password") && !denied.contains("hunter3"), "{denied}");
}

#[tokio::test]
async fn redis_comes_back_with_its_jobs_and_leases() {
    let mut server = RedisServer::start().await;
    let store = open(&[("REDIS_URL", &server.url())]).await.unwrap();
    store.enqueue("thread", "1", Priority::Urgent, &note("one")).await.unwrap();
    store.enqueue("thread", "2", Priority::Urgent, &note("two")).await.unwrap();
    let lease = store.claim(Priority::Urgent).await.unwrap().unwrap();

    server.kill().await;
    assert!(matches!(store.check().await, Err(StoreError::Unavailable(_))));
    assert!(refusal(&[("REDIS_URL", &server.url())]).await.contains("Check that it is running"));
    within("the finish", async { tokio::join!(lease.finish(), server.revive()).0 }).await.unwrap();

    let next = eventually("the next job", async || store.claim(Priority::Urgent).await.ok().flatten()).await;
    assert_eq!(next.job::<Note>().unwrap(), note("two"));
}

#[tokio::test]
async fn redis_signals_other_replicas_and_keeps_nothing_for_ever() {
    let server = RedisServer::start().await;
    let variables = [("REDIS_URL", &*server.url())];
    let (sender, listener) = (open(&variables).await.unwrap(), open(&variables).await.unwrap());
    let signalled = async {
        sender.enqueue("thread", "job", Priority::Urgent, &note("job")).await.unwrap();
        within("the work signal", listener.work_signal()).await;
        sender.stop("thread", "stop").await.unwrap();
        within("the stop signal", listener.stop_signal()).await;
    };
    tokio::select! {
        () = signalled => {}
        () = listener.attend() => unreachable!(),
    }

    for round in 0..400 {
        sender.enqueue("thread", &round.to_string(), Priority::Urgent, &note("job")).await.unwrap();
        sender.claim(Priority::Urgent).await.unwrap().unwrap().finish().await.unwrap();
    }
    sender.claim(Priority::Urgent).await.unwrap().unwrap().finish().await.unwrap();
    sender.save("a", &note("kept")).await.unwrap();
    let lasting = "local keys = {} for _, key in ipairs(redis.call('KEYS', '*')) do
                     if redis.call('TTL', key) < 0 then table.insert(keys, key) end end table.sort(keys) return keys";
    let lasting: Vec<String> = server.query(&["EVAL", lasting, "0"]).await;
    assert_eq!(lasting, ["inquest:layout", "inquest:ready:0", "inquest:signals"]);
    assert_eq!(server.query::<u32>(&["XLEN", "inquest:ready:0"]).await, 0);
    assert!(server.query::<u32>(&["XLEN", "inquest:signals"]).await <= 200);
}

#[tokio::test]
async fn a_newer_layout_is_refused() {
    let server = RedisServer::start().await;
    server.query::<()>(&["SET", "inquest:layout", "99"]).await;
    assert!(refusal(&[("REDIS_URL", &server.url())]).await.contains("newer release"));

    let directory = tempfile::tempdir().unwrap();
    let database = rusqlite::Connection::open(directory.path().join("inquest.sqlite")).unwrap();
    database.pragma_update(None, "user_version", 99).unwrap();
    assert!(refusal(&[("INQUEST_DATA_DIR", directory.path().to_str().unwrap())]).await.contains("newer release"));
}

#[tokio::test]
async fn sqlite_lives_under_home_and_deletes_what_expired() {
    let home = tempfile::tempdir().unwrap();
    let variables = [("XDG_DATA_HOME", home.path().to_str().unwrap()), ("INQUEST_RETENTION", "1ms")];
    open(&variables).await.unwrap().save("a", &note("brief")).await.unwrap();
    let database = rusqlite::Connection::open(home.path().join("inquest/inquest.sqlite")).unwrap();
    let rows = || database.query_row("SELECT count(*) FROM records", [], |row| row.get::<_, u32>(0)).unwrap();
    assert_eq!(rows(), 1);
    eventually("the row to go", async || open(&variables).await.ok().filter(|_| rows() == 0)).await;
}

#[tokio::test]
async fn bad_settings_say_what_to_fix() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let file = file.path().to_str().unwrap();
    let cases: [(&[(&str, &str)], &str); 5] = [
        (&[], "set INQUEST_DATA_DIR or REDIS_URL"),
        (&[("INQUEST_DATA_DIR", file)], "Set INQUEST_DATA_DIR to a writable directory"),
        (&[("INQUEST_RETENTION", "30")], "such as 30d"),
        (&[("REDIS_URL", "localhost")], "write redis://"),
        (&[("REDIS_URL", "redis://127.0.0.1:0"), ("REDIS_CA_FILE", file)], "must start with rediss://"),
    ];
    for (variables, advice) in cases {
        let message = refusal(variables).await;
        assert!(message.contains(advice), "{message}");
    }
}
