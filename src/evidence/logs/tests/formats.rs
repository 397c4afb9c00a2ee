use super::Severity::{Error, Fatal, Info, Warning};
use super::*;

#[rustfmt::skip]
pub const LINES: &[(&str, Severity, &str)] = &[
    (r#"{"level":"error","url":"https://pay/v1","msg":"charge failed","err":"timeout","ms":3}"#, Error, "charge failed: timeout url=https://pay/v1"),
    (r#"{"level":50,"hostname":"web-1","err":{"type":"Error","message":"connect ECONNREFUSED","port":5432},"msg":"query"}"#, Error, "query: Error: connect ECONNREFUSED port=5432"),
    (r#"{"level":30,"msg":"request failed"}"#, Info, "request failed"),
    (r#"{"log":{"level":"WARN"},"message":"slow \"query\""}"#, Warning, r#"slow "query""#),
    (r#"{"severity":"CRITICAL","message":"down","exc_info":"Traceback (most recent call last):\n  File \"a.py\", line 1\n    x()\nKeyError: 'a'"}"#, Fatal, "down: KeyError: 'a'"),
    (r#"{"method":"GET","path":"/a","response_code":503,"bytes":1}"#, Error, "method=GET path=/a response_code=503"),
    (r#"{"msg":"saved","error":null}"#, Info, "saved"),
    (r#"{"queue":"mail","depth":3}"#, Info, "queue=mail depth=3"),
    (r#"ts=2027-01-02T10:00:00Z level=warn msg="ping failed" err="i/o timeout" addr=db:5432 n=3"#, Warning, "ping failed: i/o timeout addr=db:5432"),
    (r#"E0102 10:00:00.000000       1 sync.go:12] "Sync" err="denied""#, Error, r#""Sync" err="denied""#),
    (r#"10.0.0.1 - - [02/Jan/2027:10:00:00 +0000] "GET /a HTTP/1.1" 502 12"#, Error, r#""GET /a HTTP/1.1" 502 12"#),
    (r#"10.0.0.1 - - [02/Jan/2027:10:00:00 +0000] "GET /error HTTP/1.1" 200 512 "-" "curl""#, Info, r#""GET /error HTTP/1.1" 200"#),
    (r#"2027/01/02 10:00:00 [emerg] 1#1: unknown directive "x" in /etc/nginx.conf:7"#, Fatal, r#"unknown directive "x" in /etc/nginx.conf:7"#),
    ("2027/01/02 10:00:00 [error] 7#7: *5 connect() failed", Error, "connect() failed"),
    ("1:M 02 Jan 2027 10:00:00.000 # Server initialized", Info, "Server initialized"),
    ("1:M 02 Jan 2027 10:00:00.000 # Failed opening the RDB file", Error, "Failed opening the RDB file"),
    ("1:M 02 Jan 2027 10:00:00.000 # WARNING a save may fail", Warning, "WARNING a save may fail"),
    ("2027-01-02 10:00:00.000 UTC [71] app@shop FATAL:  too many clients", Fatal, "too many clients"),
    ("2027-01-02 10:00:00.000 UTC [71] LOG:  could not receive data", Info, "could not receive data"),
    ("fail: Shop.Cart[13]\n      Storage is gone", Error, "Storage is gone"),
    ("info: Shop.Cart[0]\nNo error today", Info, "No error today"),
    ("2027-01-02 10:00:00,123 - shop - WARNING - disk at 91%", Warning, "disk at 91%"),
    ("ERROR:root:no luck", Error, "root:no luck"),
    ("2027-01-02 10:00:00.123 ERROR 1 --- [  main] c.e.Shop   : Pool is empty", Error, "Pool is empty"),
    ("10:00:00.123 [main] WARN  c.e.Shop - slow", Warning, "slow"),
    ("Jan  2 10:00:00 node systemd[1]: Failed to start kubelet.", Error, "Failed to start kubelet."),
    ("Jan  2 10:00:00 node kubelet[9]: W0102 10:00:00.000000 9 a.go:1] low disk", Warning, "low disk"),
    ("\x1b[31mERROR\x1b[0m lost", Error, "lost"),
    ("INFO retry failed, will go on", Info, "retry failed, will go on"),
    ("[10:00:00 ERR] no luck", Error, "no luck"),
    ("level=info retry failed", Info, "level=info retry failed"),
    ("Error: no config", Error, "Error: no config"),
];

#[test]
fn each_format_gives_its_severity_and_gist() {
    let read = |line| mine(line).tail.iter().map(|line| (line.severity, line.gist.to_string())).collect::<Vec<_>>();
    let wrong = LINES.iter().filter(|(line, severity, gist)| read(line) != [(*severity, (*gist).to_owned())]);
    assert_eq!(wrong.map(|(line, ..)| read(line)).collect::<Vec<_>>(), Vec::<Vec<_>>::new());
}

#[test]
fn without_a_level_the_wording_decides() {
    let errors = [
        "cat: can't open '/x'",
        "dial tcp 10.0.0.1:80: connection refused",
        "sh: /app/run: No such file or directory",
        "mkdir: Permission denied",
        "Could not resolve host: db",
        "NOAUTH Authentication required.",
        "getaddrinfo ENOTFOUND db",
        "socket.gaierror: [Errno -2] Name unknown",
        "finished with 3 errors",
        "worker 0 failed: gone",
        "read tcp 10.0.0.1:80: i/o timeout",
        "GET /orders 503 12ms",
        "java.lang.IllegalStateException: closed",
    ];
    let harmless = [
        "finished with 0 errors",
        "12 passed, 0 failed",
        "checking for errors",
        "error_count=0 errors=0 error=<nil> failed: 0",
        "fetching https://web/api/error?kind=fatal",
        "opened /var/log/error.log",
        "started error-reporter with timeout=30s, read timeout: 5",
        "GET /orders took 503 ms",
    ];
    let fatal = ["Killed", "Segmentation fault (core dumped)", "java.lang.OutOfMemoryError: Java heap space"];
    for (lines, severity) in
        [(&errors[..], Error), (&harmless, Info), (&fatal, Fatal), (&["x.py:1: UserWarning: old"], Warning)]
    {
        let wrong: Vec<_> = lines.iter().filter(|line| mine(line).tail[0].severity != severity).collect();
        assert!(wrong.is_empty(), "not {severity:?}: {wrong:?}");
    }
}

#[test]
fn a_line_has_its_own_time_unless_the_collector_gave_one() {
    for line in [
        "2027-01-02T18:00:00+08:00 2020-01-01 00:00:00 INFO x",
        "[2027-01-02 10:00:00,000] INFO x",
        "1:M 02 Jan 2027 10:00:00.000 * x",
        r#"::1 - - [02/Jan/2027:11:00:00 +0100] "GET / HTTP/1.1" 200 1"#,
        r#"{"time":1798884000000,"msg":"x"}"#,
        r#"{"ts":1798884000.0,"msg":"x"}"#,
        r#"time="2027-01-02T10:00:00Z" msg=x"#,
    ] {
        assert_eq!(mine(line).first_at, "2027-01-02T10:00:00Z".parse().ok(), "{line}");
    }
    assert_eq!(
        mine("I0102 10:00:00.000000 1 a.go:1] x").first_at.unwrap().strftime("%m-%d %T").to_string(),
        "01-02 10:00:00"
    );
}

#[test]
fn an_error_after_a_progress_meter_is_its_own_record() {
    let last = mine("2027-01-02T10:00:00Z 10%\r20%\rERROR lost").tail.remove(2);
    assert_eq!((&*last.text, last.at), ("ERROR lost", "2027-01-02T10:00:00Z".parse().ok()));
}

#[test]
fn json_is_read_past_values_of_any_kind() {
    for value in [r#""\\""#, r#""\"}é""#, r#"[{"a":"]"},[1, 2]]"#, r#"{ "a" : {} }"#, "-1.5e+3", "null", "NaN"] {
        let line = &mine(&format!(r#"{{ "x" : {value} , "level":"warn","msg":"slow"}}"#)).tail[0];
        assert_eq!((line.severity, &*line.gist), (Severity::Warning, "slow"), "{value}");
    }
}
