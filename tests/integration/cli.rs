//! The commands, through the real binary.

use std::path::Path;
use std::process::Stdio;

use inquest::report::Answer;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::support::cluster::{FakeCluster, object, write_kubeconfig};
use crate::support::{inquest, wait, write_files};

const POD: &str = r#"{"kind": "Pod", "metadata": {"name": "web", "namespace": "shop"}}"#;

struct Run {
    code: i32,
    stdout: String,
    stderr: String,
}

async fn run(home: &Path, arguments: &[&str]) -> Run {
    let mut command = inquest(home);
    if home.join("kubeconfig").exists() {
        command.env("KUBECONFIG", home.join("kubeconfig"));
    }
    let output = wait::within("the command", command.args(arguments).output()).await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

impl Run {
    #[track_caller]
    fn answer(&self) -> Answer {
        assert_eq!(self.code, 0, "{}", self.stderr);
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn home_with(files: &[(&str, &str)]) -> TempDir {
    let home = tempfile::tempdir().unwrap();
    write_files(home.path(), files);
    home
}

fn outcomes_of<'a>(answer: &'a Answer, read: &str) -> Vec<&'a str> {
    answer.coverage.iter().filter(|row| row.read == read).map(|row| row.outcome.as_str()).collect()
}

#[tokio::test]
async fn the_demo_ignores_every_setting_and_leaves_nothing_behind() {
    let home = home_with(&[]);
    let mut command = inquest(home.path());
    command.env("INQUEST_CONFIG", "absent.yaml").env("INQUEST_MODEL", "no/such").env("KUBECONFIG", "absent");
    let output = command.args(["demo", "--json"]).output().await.unwrap();
    let answer: Answer = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(outcomes_of(&answer, "pods"), ["found"]);
    assert_eq!(home.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn ask_only_gets_and_its_recording_replays() {
    let home = home_with(&[]);
    let cluster = FakeCluster::default().with([object("Namespace", "", "shop"), object("Pod", "shop", "web")]);
    cluster.start(home.path()).await;
    let live =
        run(home.path(), &["ask", "what", "is wrong in shop?", "--json", "--record", "recording"]).await.answer();
    assert_eq!(outcomes_of(&live, "pods"), ["found"]);
    let requests = cluster.requests();
    assert!(requests.iter().all(|request| request.starts_with("GET ") && !request.contains("secrets")));
    assert_eq!(home.path().read_dir().unwrap().count(), 2, "only the kubeconfig and the recording");

    let arguments = ["ask", "what is wrong in shop?", "--json", "--snapshot", "recording", "--postmortem", "draft.md"];
    let replayed = run(home.path(), &arguments).await.answer();
    assert_eq!((replayed.verdict, &replayed.causes), (live.verdict, &live.causes));
    assert_eq!(cluster.requests(), requests);
    assert_eq!(
        std::fs::read_to_string(home.path().join("draft.md")).unwrap().trim(),
        replayed.postmortem.unwrap().trim()
    );
}

#[tokio::test]
async fn a_role_for_one_namespace_is_enough_whether_or_not_it_is_named() {
    let home = home_with(&[]);
    let cluster = FakeCluster::default().with([object("Pod", "shop", "web")]).with_a_role_only_in("shop");
    let address = crate::support::serve(cluster.router()).await;
    for (namespace_of_context, question) in [("shop", "what is broken?"), ("default", "what is broken in shop?")] {
        write_kubeconfig(home.path(), &format!("http://{address}"), namespace_of_context);
        let answer = run(home.path(), &["ask", question, "--json"]).await.answer();
        assert!(outcomes_of(&answer, "pods").contains(&"found"), "{question}: {:?}", answer.coverage);
    }
}

#[tokio::test]
async fn what_cannot_start_says_what_to_fix() {
    let home = home_with(&[("snap/objects/pods.json", POD), ("bad.yaml", "sorces: {}"), ("empty/README", "")]);
    for (arguments, expected) in [
        (&["ask", "why?"][..], "set KUBECONFIG"),
        (&["serve"], "set KUBECONFIG"),
        (&["ask", "why?", "--config", "bad.yaml"], "bad.yaml: unknown field `sorces`"),
        (&["ask", "why?", "--snapshot", "absent"], "cannot read the snapshot directory absent"),
        (&["ask", "why?", "--snapshot", "empty"], "empty is not a snapshot"),
        (&["ask", "why?", "--snapshot", "snap", "--record", "./snap"], "would replace"),
        (&["ask", "why?", "--record", "snap"], "which Inquest did not record"),
        (&["ask", "why?", "--since", "2"], "such as 30m"),
        (&["ask", "why?", "-n", "a\" OR b"], "a name has"),
        (&["eval", "empty"], "no subdirectory with a case.yaml"),
    ] {
        let run = run(home.path(), arguments).await;
        assert!(
            run.code != 0 && run.stdout.is_empty() && run.stderr.contains(expected),
            "{arguments:?}: {}",
            run.stderr
        );
    }
}

#[tokio::test]
async fn a_broken_kubeconfig_is_not_quoted() {
    let home = home_with(&[("kubeconfig", "users:\n- name: me\n  user: {token: opensesame\n")]);
    let stderr = run(home.path(), &["ask", "why?"]).await.stderr;
    assert!(stderr.contains("is not a valid kubeconfig") && !stderr.contains("sesame"), "{stderr}");
}

#[tokio::test]
async fn follow_ups_keep_the_scope() {
    let home = home_with(&[("snap/objects/pods.json", POD)]);
    let mut command = inquest(home.path());
    command.args(["ask", "why?", "-n", "shop", "--snapshot", "snap", "--chat", "--json"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"\nis it fixed?\nexit\nnever asked\n").await.unwrap();
    let output = wait::within("the chat", child.wait_with_output()).await.unwrap();
    let answers = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Answer>();
    let subjects: Vec<_> = answers.map(|answer| answer.unwrap().postmortem_file_name.contains("shop")).collect();
    assert_eq!(subjects, [true, true]);
}

#[tokio::test]
async fn eval_scores_each_case_and_fails_below_the_minimum() {
    let home = home_with(&[
        ("cases/a/objects/pods.json", POD),
        ("cases/a/case.yaml", "question: why?\nnamespace: ghost\nverdict: inconclusive\n"),
        ("cases/b/objects/pods.json", POD),
        ("cases/b/case.json", r#"{"question": "why?", "causes": ["deploy/other"], "says": ["no such words"]}"#),
        ("cases/c/objects/pods.json", "{"),
        ("cases/c/case.yaml", "question: why?"),
    ]);
    let table = run(home.path(), &["eval", "cases", "--min", "0.3"]).await;
    assert!(table.code == 0 && table.stdout.contains("1 of 3 right"), "{}", table.stdout);
    let json = run(home.path(), &["eval", "cases", "--min", "0.5", "--json"]).await;
    let cases = &serde_json::from_str::<Value>(&json.stdout).unwrap()["cases"];
    assert_eq!(json.code, 1);
    assert_eq!(cases[1]["faults"], serde_json::json!(["expected Deployment/other", "does not say /no such words/"]));
    assert!(cases[2]["faults"][0].as_str().unwrap().contains("pods.json"));
}
