//! GitHub and GitHub Enterprise: commits, diffs, deployments and workflow runs.

use async_trait::async_trait;
use futures::future::try_join_all;
use jiff::Timestamp;
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ReadError;
use super::forge::{
    Deployment, Environments, File, FileDiff, Forge, Listed, Locator, Mapping, Repositories, Repository,
};
use super::http::{HttpClient, http_settings};
use crate::env::Env;
use crate::evidence::Name;

/// Each takes a request for its state.
const DEPLOYMENTS: usize = 8;

http_settings! {
    repositories: Mapping,
}

pub struct GitHub(HttpClient);

impl GitHub {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Repositories<Self>>> {
        let Some(http) = HttpClient::configured(Self::NAME, &settings.access(), env)? else { return Ok(None) };
        anyhow::ensure!(http.base().host_str() != Some("github.com"), "GitHub's URL is https://api.github.com");
        let locator = Locator::new(Self::NAME, http.base(), &settings.repositories)?;
        Ok(Some(Repositories { forge: Self(http), locator }))
    }

    fn get(&self, repository: &str, path: &[&str]) -> RequestBuilder {
        let parts = ["repos"].into_iter().chain(repository.split('/').take(2)).chain(path.iter().copied());
        self.0.get(&parts.collect::<Vec<_>>())
    }
}

#[derive(Deserialize)]
struct Commit {
    sha: Name,
    html_url: Option<String>,
    commit: Details,
}

#[derive(Deserialize)]
struct Details {
    message: String,
    author: Option<Signature>,
    committer: Signature,
}

#[derive(Deserialize)]
struct Signature {
    name: Option<String>,
    date: Timestamp,
}

impl From<Commit> for Listed {
    fn from(Commit { sha, html_url, commit }: Commit) -> Self {
        let author = commit.author.and_then(|author| author.name);
        Self { id: sha, at: commit.committer.date, message: commit.message, author, url: html_url }
    }
}

#[async_trait]
impl Forge for GitHub {
    const NAME: &str = "github";

    async fn commits(&self, repository: &Repository, since: Timestamp, most: usize) -> Result<Vec<Listed>, ReadError> {
        let request = self.get(&repository.name, &["commits"]);
        let request = request.query(&[("since", since.strftime("%FT%TZ").to_string()), ("per_page", most.to_string())]);
        let request = request.query(&[("sha", &repository.branch), ("path", &repository.path)]);
        Ok(self.0.json::<Vec<Commit>>(request).await?.into_iter().map(Into::into).collect())
    }

    async fn between(&self, repository: &Repository, from: &str, to: &str) -> Result<Vec<Listed>, ReadError> {
        #[derive(Deserialize)]
        struct Comparison {
            commits: Vec<Commit>,
        }
        let request = self.get(&repository.name, &["compare", &format!("{from}...{to}")]);
        Ok(self.0.json::<Comparison>(request).await?.commits.into_iter().rev().map(Into::into).collect())
    }

    async fn diff(&self, repository: &Repository, commit: &str) -> Result<Vec<FileDiff>, ReadError> {
        #[derive(Deserialize)]
        struct Changed {
            files: Vec<Diff>,
        }
        #[derive(Deserialize)]
        struct Diff {
            filename: String,
            #[serde(default)]
            patch: String,
        }
        let changed: Changed = self.0.json(self.get(&repository.name, &["commits", commit])).await?;
        Ok(changed.files.into_iter().map(|file| FileDiff { path: file.filename, patch: file.patch }).collect())
    }

    async fn deployments(&self, repository: &Repository, wanted: &Environments) -> Result<Vec<Deployment>, ReadError> {
        #[derive(Deserialize)]
        struct Record {
            id: u64,
            sha: String,
            environment: String,
        }
        #[derive(Deserialize)]
        struct Status {
            state: String,
            created_at: Timestamp,
        }
        let request = self.get(&repository.name, &["deployments"]).query(&[("per_page", 50)]);
        let records: Vec<Record> = self.0.json(request.query(&[("environment", &repository.environment)])).await?;
        let mut reads = Vec::new();
        for record in records.into_iter().filter(|record| wanted.include(&record.environment)).take(DEPLOYMENTS) {
            let request = self.get(&repository.name, &["deployments", &record.id.to_string(), "statuses"]);
            reads.push(async move {
                let success =
                    self.0.json::<Vec<Status>>(request).await?.into_iter().find(|each| each.state == "success");
                Ok::<_, ReadError>(success.map(|success| Deployment { commit: record.sha, at: success.created_at }))
            });
        }
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn pipelines(&self, repository: &Repository) -> Result<Vec<(String, String)>, ReadError> {
        #[derive(Deserialize)]
        struct Runs {
            workflow_runs: Vec<Run>,
        }
        #[derive(Deserialize)]
        struct Run {
            head_sha: String,
            status: Option<String>,
            conclusion: Option<String>,
        }
        let request = self.get(&repository.name, &["actions", "runs"]).query(&[("event", "push"), ("per_page", "50")]);
        let mut runs = self.0.json::<Runs>(request.query(&[("branch", &repository.branch)])).await?.workflow_runs;
        // A commit has a run of each workflow, and one that failed says most.
        runs.sort_by_key(|run| run.conclusion.as_deref() != Some("failure"));
        Ok(runs.into_iter().filter_map(|run| Some((run.head_sha, run.conclusion.or(run.status)?))).collect())
    }

    async fn file(&self, repository: &str, branch: &str, path: &str) -> Result<File, ReadError> {
        let path: Vec<_> = ["contents"].into_iter().chain(path.split('/')).collect();
        self.0.json(self.get(repository, &path).query(&[("ref", branch)])).await
    }

    async fn ping(&self) -> Result<(), ReadError> {
        #[derive(Deserialize)]
        struct Meta {
            #[serde(rename = "verifiable_password_authentication")]
            _proves_it_is_github: IgnoredAny,
        }
        self.0.json::<Meta>(self.0.get(&["meta"])).await.map(drop)
    }
}
