use super::Severity::{Error, Fatal};
use super::*;
use crate::limits::LOG_RECORD_LINES;

#[rustfmt::skip]
pub const TRACES: &[(&str, Severity, &str)] = &[
    ("2027-01-02 10:00:00 ERROR Checkout failed\njava.lang.IllegalStateException: no cart\n\tat a.B.c(B.java:1)\nCaused by: java.sql.SQLException: closed\n\tat a.B.d(B.java:2)\nCaused by: java.net.ConnectException: refused\n\t... 12 more",
     Error, "Checkout failed: java.lang.IllegalStateException: no cart; caused by java.net.ConnectException: refused"),
    ("Exception in thread \"main\" java.lang.Error: boom\n\tat a.B.main(B.java:1)", Fatal, "Exception in thread \"main\" java.lang.Error: boom"),
    ("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    connect()\n    ^^^^^^^^^\nsocket.gaierror: [Errno -2] unknown\n\nDuring handling of the above exception, another exception occurred:\n\nTraceback (most recent call last):\n  File \"a.py\", line 3, in g\n    raise Down()\nshop.Down: no database",
     Error, "shop.Down: no database; caused by socket.gaierror: [Errno -2] unknown"),
    ("ERROR call\nTraceback (most recent call last):\n  File \"a.py\", line 1, in f\n    stub.List()\ngrpc.RpcError: <terminated with:\n\tstatus = UNAVAILABLE\n>", Error, "call: grpc.RpcError: <terminated with: status = UNAVAILABLE >"),
    ("panic: runtime error: nil map\n[signal SIGSEGV: segmentation violation]\n\ngoroutine 1 [running]:\nmain.(*Shop).Run(0x0)\n\t/app/main.go:12 +0x1d\ncreated by net/http.Serve in goroutine 1\n\t/go/server.go:3 +0x2\nexit status 2", Fatal, "panic: runtime error: nil map"),
    ("Error: connect ECONNREFUSED 10.0.0.1:80\n    at connect (node:net:1:2)\n    at /app/a.js:3:4\n    at run (/app/a.js:5:6) {\n  errno: -111,\n  port: 80\n}", Error, "Error: connect ECONNREFUSED 10.0.0.1:80"),
    ("/app/a.js:3\n  throw err;\n  ^\n\nTypeError: x is undefined\n    at run (/app/a.js:3:6)\n\nNode.js v22.1.0", Fatal, "TypeError: x is undefined"),
    ("fail: Grpc.Server[6]\n      Call failed.\n      System.InvalidOperationException: no store\n       ---> System.Net.Sockets.SocketException (111): refused\n         at Shop.Get() in /app/Shop.cs:line 4\n         --- End of inner exception stack trace ---",
     Error, "Call failed. System.InvalidOperationException: no store; caused by System.Net.Sockets.SocketException (111): refused"),
    ("app.rb:3:in 'run': no database (PG::ConnectionBad)\n\tfrom app.rb:9:in '<main>'", Error, "app.rb:3:in 'run': no database (PG::ConnectionBad)"),
    ("thread 'main' panicked at src/main.rs:2:5:\nno config\nstack backtrace:\n   0: app::main\n             at ./src/main.rs:2:5\nnote: Some details are omitted, run with `RUST_BACKTRACE=full`", Fatal, "thread 'main' panicked at src/main.rs:2:5: no config"),
    ("Error: cannot start\n\nCaused by:\n    0: reading config\n    1: no such file", Error, "Error: cannot start; caused by reading config no such file"),
];

#[test]
fn a_trace_is_one_record_with_or_without_its_indentation() {
    let mut wrong = Vec::new();
    for (trace, severity, gist) in TRACES {
        let stripped = trace.lines().map(str::trim).collect::<Vec<_>>().join("\n");
        // Node's excerpt of source is recognisable only by its indentation.
        for trace in [trace, stripped.as_str()].into_iter().filter(|trace| !trace.contains("\nthrow")) {
            let tail = mine(&format!("listening\n{trace}\nlistening")).tail;
            if tail.len() != 3 || tail[1].severity != *severity || *tail[1].gist != **gist {
                wrong.push(tail.iter().map(|line| format!("{:?} {}", line.severity, line.gist)).collect::<Vec<_>>());
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_long_trace_keeps_its_head_and_root_cause() {
    let frames = "\tat a.B.c(B.java:1)\n".repeat(1_000);
    let log = format!(
        "a.OuterException: x\n{frames}Caused by: a.MiddleException: y\n{frames}Caused by: a.RootException: z\n{frames}"
    );
    let digest = mine_with(miner().with_transcript(), &log);
    let [line] = &digest.tail[..] else { panic!("{} records", digest.records) };
    assert_eq!(&*line.gist, "a.OuterException: x; caused by a.RootException: z");
    assert!(line.text.lines().count() <= LOG_RECORD_LINES && line.text.contains("RootException"));
    assert_eq!(mine(&digest.transcript.unwrap()).tail[0].text, line.text);
}

#[test]
fn an_indented_line_with_its_own_level_is_its_own_record() {
    assert_eq!(mine("INFO checks\n  ERROR disk is gone").tail[1].severity, Error);
}
