//! The diagnosis with no model, through the real binary.

mod kinds;
mod recordings;
mod scale;
mod scene;

use std::path::Path;

use inquest::report::Answer;

use crate::support::{inquest, wait};

async fn ask(snapshot: &Path, question: &str) -> Answer {
    let home = tempfile::tempdir().unwrap();
    let mut command = inquest(home.path());
    command.args(["ask", question, "--json", "--snapshot"]).arg(snapshot);
    let output = wait::within("the answer", command.output()).await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
