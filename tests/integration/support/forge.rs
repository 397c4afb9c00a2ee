//! One Git repository, `shop/web`, served as GitLab or as GitHub serves it.

use std::collections::HashMap;

use axum::extract::{Path, Query};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::get;
use axum::{Json, Router};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

pub const RUNBOOK: &str = "\u{feff}# Slow web\r\n\r\n1. Restart it.\r\n";

type Arguments = HashMap<String, String>;

#[derive(Clone, Default)]
pub struct FakeRepository {
    /// Oldest first.
    commits: Vec<Commit>,
    deployments: Vec<(String, &'static str, Timestamp)>,
}

#[derive(Clone)]
struct Commit {
    id: String,
    at: Timestamp,
    title: String,
    file: String,
    diff: String,
}

/// The id of a repository's first, second or later commit.
pub fn commit_id(number: usize) -> String {
    format!("c0ffee{number:02x}").repeat(5)
}

pub fn minutes_ago(minutes: i64) -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap() - SignedDuration::from_mins(minutes)
}

impl FakeRepository {
    pub fn commit(mut self, minutes: i64, title: &str, file: &str, lines: &str) -> Self {
        let (id, diff) = (commit_id(self.commits.len() + 1), format!("@@ -1,2 +1,2 @@\n{lines}\n"));
        self.commits.push(Commit { id, at: minutes_ago(minutes), title: title.into(), file: file.into(), diff });
        self
    }

    /// Deploys the latest commit so far.
    pub fn deployed(mut self, environment: &'static str, minutes: i64) -> Self {
        self.deployments.insert(0, (commit_id(self.commits.len()), environment, minutes_ago(minutes)));
        self
    }

    pub fn gitlab(self) -> Router {
        let answer = async move |Path((project, what)): Path<(String, String)>, Query(query): Query<Arguments>| {
            let found = self.as_gitlab(&what.split('/').collect::<Vec<_>>(), &query).filter(|_| project == "shop/web");
            found.map(Json).ok_or((StatusCode::NOT_FOUND, Json(json!({"message": "404 Not Found"}))))
        };
        let projects = get(async || Json(json!([{"id": 1}])));
        Router::new().route("/api/v4/projects", projects).route("/api/v4/projects/{project}/{*what}", get(answer))
    }

    pub fn github(self) -> Router {
        let answer = async move |headers: HeaderMap, Path(what): Path<String>, Query(query): Query<Arguments>| {
            assert!(headers.contains_key("user-agent"));
            self.as_github(&what.split('/').collect::<Vec<_>>(), &query).map(Json).ok_or(StatusCode::NOT_FOUND)
        };
        Router::new()
            .route("/meta", get(async || Json(json!({"verifiable_password_authentication": false}))))
            .route("/repos/shop/web/{*what}", get(answer))
    }

    fn as_gitlab(&self, path: &[&str], query: &Arguments) -> Option<Value> {
        let commit = |each: &Commit| {
            let date =
                each.at.to_zoned(jiff::tz::TimeZone::fixed(jiff::tz::offset(2))).strftime("%FT%T.000%:z").to_string();
            json!({"id": each.id, "title": each.title, "committed_date": date, "author_name": "dev",
                "web_url": format!("https://git.example/shop/web/-/commit/{}", each.id)})
        };
        Some(match *path {
            ["repository", "commits"] => self.listed(query).map(commit).collect(),
            ["repository", "commits", id, "diff"] => {
                let Commit { file, diff, .. } = &self.commits[self.place(id)?];
                json!([{"old_path": file, "new_path": file, "diff": diff}])
            }
            ["repository", "compare"] => {
                json!({"commits": self.between(&query["from"], &query["to"])?.iter().map(commit).collect::<Value>()})
            }
            ["repository", "files", "docs", "slow.md"] if query["ref"] == "main" => file(),
            ["deployments"] => {
                let record =
                    |(id, name, at): &(_, _, _)| json!({"sha": id, "updated_at": at, "environment": {"name": name}});
                let mut records: Vec<_> = self.deployments.iter().map(record).collect();
                if query.get("sort").is_none_or(|sort| sort != "desc") {
                    records.reverse();
                }
                records.into()
            }
            ["pipelines"] => self.commits.iter().map(|each| json!({"sha": each.id, "status": "success"})).collect(),
            _ => return None,
        })
    }

    fn as_github(&self, path: &[&str], query: &Arguments) -> Option<Value> {
        let commit = |each: &Commit| {
            let signature = json!({"name": "dev", "date": each.at});
            json!({"sha": each.id, "author": null, "html_url": format!("https://git.example/shop/web/commit/{}", each.id),
                "commit": {"message": format!("{}\n\nMore.", each.title), "author": signature, "committer": signature}})
        };
        Some(match *path {
            ["commits"] => self.listed(query).map(commit).collect(),
            ["commits", id] => {
                let Commit { file, diff, .. } = &self.commits[self.place(id)?];
                json!({"files": [{"filename": file, "patch": diff}]})
            }
            ["compare", range] => {
                let (from, to) = range.split_once("...")?;
                json!({"commits": self.between(from, to)?.iter().map(commit).collect::<Value>()})
            }
            ["contents", "docs", "slow.md"] if query["ref"] == "main" => file(),
            ["deployments"] => {
                let numbered = self.deployments.iter().enumerate();
                numbered.map(|(id, (commit, name, _))| json!({"id": id, "sha": commit, "environment": name})).collect()
            }
            ["deployments", id, "statuses"] => {
                let at = self.deployments.get(id.parse::<usize>().ok()?)?.2;
                json!([{"state": "inactive", "created_at": minutes_ago(0)}, {"state": "success", "created_at": at}])
            }
            ["actions", "runs"] => {
                let run = |each: &Commit| json!({"head_sha": each.id, "status": "completed", "conclusion": "success"});
                json!({"workflow_runs": self.commits.iter().map(run).collect::<Value>()})
            }
            _ => return None,
        })
    }

    fn listed(&self, query: &Arguments) -> impl Iterator<Item = &Commit> {
        let (since, folder) = (query["since"].parse().unwrap(), query.get("path").cloned().unwrap_or_default());
        let page = query.get("per_page").map_or(20, |size| size.parse::<usize>().unwrap().min(100));
        self.commits.iter().rev().filter(move |each| each.at >= since && each.file.starts_with(&folder)).take(page)
    }

    fn place(&self, revision: &str) -> Option<usize> {
        self.commits.iter().position(|each| each.id.starts_with(revision))
    }

    fn between(&self, from: &str, to: &str) -> Option<&[Commit]> {
        Some(self.commits.get(self.place(from)? + 1..=self.place(to)?).unwrap_or_default())
    }
}

fn file() -> Value {
    json!({"encoding": "base64", "content": BASE64_STANDARD.encode(RUNBOOK) + "\n"})
}

/// Argo CD's application for a Deployment of that name in `shop`, synced from the folder `deploy`.
pub fn application(name: &str, repository: &str) -> Value {
    let sync = |number, minutes| json!({"revision": commit_id(number), "deployedAt": minutes_ago(minutes), "initiatedBy": {"automated": true}});
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": name, "namespace": "argocd"},
        "spec": {"source": {"repoURL": repository, "path": "deploy", "targetRevision": "HEAD"}, "syncPolicy": {"automated": {}}},
        "status": {
            "sync": {"status": "Synced"}, "health": {"status": "Healthy"}, "history": [sync(1, 9_000), sync(2, 170)],
            "resources": [{"group": "apps", "kind": "Deployment", "namespace": "shop", "name": name}],
        },
    })
}
