//! Incidents that were staged in a real cluster and recorded. Their causes are model-labelled.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use futures::StreamExt;
use inquest::evidence::ObjectRef;
use inquest::report::Answer;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use regex::Regex;
use serde_json::Value;

use super::ask;
use crate::support::{inquest, project_file, write_files};

#[tokio::test]
async fn every_recorded_incident_is_diagnosed() {
    let home = tempfile::tempdir().unwrap();
    let output =
        inquest(home.path()).args(["eval", "--min", "1"]).arg(project_file("tests/incidents")).output().await.unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
}

#[tokio::test]
async fn the_demo_names_the_edit_and_does_not_advise_a_rollback() {
    let home = tempfile::tempdir().unwrap();
    let output = inquest(home.path()).args(["demo", "--json"]).output().await.unwrap();
    let answer: Answer = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(answer.causes[0].object.to_string(), "ConfigMap toto/dummy-app-conf");
    for part in ["unknown directive", "**Changed:** ConfigMap `dummy-app-conf` edited", "line 7 of `nginx.conf`"] {
        assert!(answer.message.contains(part), "{}", answer.message);
    }
    assert!(!answer.message.contains("rollout undo"));
    let postmortem = answer.postmortem.unwrap();
    for cited in Regex::new(r"\[(E\d+)\]").unwrap().captures_iter(&postmortem) {
        assert!(postmortem.contains(&format!("**{}** (", &cited[1])), "{} is not in the appendix", &cited[1]);
    }
}

#[tokio::test]
async fn renaming_everything_and_shuffling_the_objects_changes_no_diagnosis() {
    let mut runner = TestRunner::deterministic();
    let mut cases: Vec<PathBuf> =
        project_file("tests/incidents").read_dir().unwrap().map(|case| case.unwrap().path()).collect();
    cases.sort();
    assert!(cases.len() >= 20);
    let disguises: Vec<_> = cases.iter().map(|case| Disguise::of(case, &mut runner)).collect();
    futures::stream::iter(cases.iter().zip(disguises))
        .for_each_concurrent(2, |(case, disguise)| async move {
            let copy = tempfile::tempdir().unwrap();
            write_files(
                copy.path(),
                &disguise.files.iter().map(|(path, text)| (path.as_str(), text)).collect::<Vec<_>>(),
            );
            let plain = ask(case, &question(case)).await;
            let renamed = ask(copy.path(), &question(copy.path())).await;
            assert_eq!(
                disguise.rename(&conclusions(&plain)),
                conclusions(&renamed),
                "{}\n{}",
                case.display(),
                renamed.message
            );
        })
        .await;
}

fn question(case: &Path) -> String {
    let text = std::fs::read_to_string(case.join("case.yaml")).unwrap();
    serde_json::from_str(text.lines().next().unwrap().strip_prefix("question: ").unwrap()).unwrap()
}

fn conclusions(answer: &Answer) -> String {
    let causes = answer
        .causes
        .iter()
        .map(|cause| (cause.object.to_string(), cause.workload.as_ref().map(ObjectRef::to_string), cause.confidence));
    format!("{:?} {:?}", answer.verdict, causes.collect::<Vec<_>>())
}

/// A recording with new names for its namespaces and workloads, and its objects in another order.
struct Disguise {
    names: BTreeMap<String, String>,
    pattern: Regex,
    files: Vec<(String, String)>,
}

impl Disguise {
    fn of(case: &Path, runner: &mut TestRunner) -> Self {
        let mut files = Vec::new();
        read_tree(case, case, &mut files);
        let mut names = BTreeMap::new();
        for (_, text) in files.iter_mut().filter(|(path, _)| path.starts_with("objects/")) {
            let mut list: Value = serde_json::from_str(text).unwrap();
            let items = list["items"].as_array().unwrap().clone();
            let owners = items.iter().filter(|item| item["metadata"]["ownerReferences"].is_null());
            for owner in owners.filter(|item| {
                ["Namespace", "Deployment", "StatefulSet", "DaemonSet", "CronJob", "Job"]
                    .contains(&item["kind"].as_str().unwrap())
            }) {
                names.insert(
                    owner["metadata"]["name"].as_str().unwrap().to_owned(),
                    "[a-z]{9}".new_tree(runner).unwrap().current(),
                );
            }
            list["items"] = Just(items).prop_shuffle().new_tree(runner).unwrap().current().into();
            *text = list.to_string();
        }
        let mut longest_first: Vec<_> = names.keys().map(|name| regex::escape(name)).collect();
        longest_first.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let pattern = Regex::new(&format!(r"(?-u:\b)({})(?-u:\b)", longest_first.join("|"))).unwrap();
        let mut disguise = Self { names, pattern, files: Vec::new() };
        disguise.files = files.iter().map(|(path, text)| (disguise.rename(path), disguise.rename(text))).collect();
        disguise
    }

    fn rename(&self, text: &str) -> String {
        self.pattern.replace_all(text, |found: &regex::Captures| self.names[&found[1]].clone()).into_owned()
    }
}

fn read_tree(root: &Path, directory: &Path, files: &mut Vec<(String, String)>) {
    let mut paths: Vec<_> = directory.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            read_tree(root, &path, files);
        } else {
            files.push((
                path.strip_prefix(root).unwrap().to_str().unwrap().into(),
                std::fs::read_to_string(&path).unwrap(),
            ));
        }
    }
}
