//! GitLab: commits, diffs, deployments and pipelines.

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::RequestBuilder;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::ReadError;
use super::forge::{
    Deployment, Environments, File, FileDiff, Forge, Listed, Locator, Mapping, Repositories, Repository,
};
use super::http::{Access, HttpClient, http_settings};
use crate::env::Env;
use crate::evidence::Name;

http_settings! {
    repositories: Mapping,
}

pub struct GitLab(HttpClient);

impl GitLab {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Repositories<Self>>> {
        // Access tokens go in a header of GitLab's own, and OAuth tokens in the usual one.
        let mut headers = settings.headers.clone();
        headers.extend(settings.token.clone().map(|token| ("PRIVATE-TOKEN".into(), token)));
        let access = Access { headers: &headers, ..settings.access() };
        let Some(http) = HttpClient::configured(Self::NAME, &access, env)? else { return Ok(None) };
        let locator = Locator::new(Self::NAME, http.base(), &settings.repositories)?;
        Ok(Some(Repositories { forge: Self(http), locator }))
    }

    fn get(&self, project: &str, path: &[&str]) -> RequestBuilder {
        self.0.get(&[&["api", "v4", "projects", project], path].concat())
    }
}

#[derive(Deserialize)]
struct Commit {
    id: Name,
    title: String,
    committed_date: Timestamp,
    author_name: Option<String>,
    web_url: Option<String>,
}

impl From<Commit> for Listed {
    fn from(commit: Commit) -> Self {
        let Commit { id, title, committed_date, author_name, web_url } = commit;
        Self { id, at: committed_date, message: title, author: author_name, url: web_url }
    }
}

#[async_trait]
impl Forge for GitLab {
    const NAME: &str = "gitlab";

    async fn commits(&self, repository: &Repository, since: Timestamp, most: usize) -> Result<Vec<Listed>, ReadError> {
        // A merge stands for its branch's commits, and its date is when they arrived.
        let request = self.get(&repository.name, &["repository", "commits"]).query(&[("first_parent", true)]);
        let request = request.query(&[("since", since.strftime("%FT%TZ").to_string()), ("per_page", most.to_string())]);
        let request = request.query(&[("ref_name", &repository.branch), ("path", &repository.path)]);
        Ok(self.0.json::<Vec<Commit>>(request).await?.into_iter().map(Into::into).collect())
    }

    async fn between(&self, repository: &Repository, from: &str, to: &str) -> Result<Vec<Listed>, ReadError> {
        #[derive(Deserialize)]
        struct Comparison {
            commits: Vec<Commit>,
        }
        let request = self.get(&repository.name, &["repository", "compare"]).query(&[("from", from), ("to", to)]);
        Ok(self.0.json::<Comparison>(request).await?.commits.into_iter().rev().map(Into::into).collect())
    }

    async fn diff(&self, repository: &Repository, commit: &str) -> Result<Vec<FileDiff>, ReadError> {
        #[derive(Deserialize)]
        struct Diff {
            new_path: String,
            diff: String,
        }
        let request =
            self.get(&repository.name, &["repository", "commits", commit, "diff"]).query(&[("per_page", 100)]);
        let files: Vec<Diff> = self.0.json(request).await?;
        Ok(files.into_iter().map(|file| FileDiff { path: file.new_path, patch: file.diff }).collect())
    }

    async fn deployments(&self, repository: &Repository, wanted: &Environments) -> Result<Vec<Deployment>, ReadError> {
        #[derive(Deserialize)]
        struct Record {
            sha: String,
            updated_at: Timestamp,
            environment: Environment,
        }
        #[derive(Deserialize)]
        struct Environment {
            name: String,
        }
        let query = [("status", "success"), ("order_by", "updated_at"), ("sort", "desc"), ("per_page", "50")];
        let request = self.get(&repository.name, &["deployments"]).query(&query);
        let records: Vec<Record> = self.0.json(request.query(&[("environment", &repository.environment)])).await?;
        let ours = records.into_iter().filter(|record| wanted.include(&record.environment.name));
        Ok(ours.map(|record| Deployment { commit: record.sha, at: record.updated_at }).collect())
    }

    async fn pipelines(&self, repository: &Repository) -> Result<Vec<(String, String)>, ReadError> {
        #[derive(Deserialize)]
        struct Pipeline {
            sha: String,
            status: String,
        }
        let request = self.get(&repository.name, &["pipelines"]).query(&[("per_page", 100)]);
        let pipelines: Vec<Pipeline> = self.0.json(request.query(&[("ref", &repository.branch)])).await?;
        Ok(pipelines.into_iter().map(|pipeline| (pipeline.sha, pipeline.status)).collect())
    }

    async fn file(&self, repository: &str, branch: &str, path: &str) -> Result<File, ReadError> {
        self.0.json(self.get(repository, &["repository", "files", path]).query(&[("ref", branch)])).await
    }

    async fn ping(&self) -> Result<(), ReadError> {
        let query = [("membership", "true"), ("simple", "true"), ("per_page", "1")];
        self.0.json::<Vec<IgnoredAny>>(self.0.get(&["api", "v4", "projects"]).query(&query)).await.map(drop)
    }
}
