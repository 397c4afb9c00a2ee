//! What the hosts of Git repositories share: finding a workload's commits, their edits, and whether they run.

mod diff;
mod location;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::StreamExt;
use jiff::Timestamp;
use serde::Deserialize;

pub use diff::FileDiff;
pub use location::{Locator, Mapping, Repository};

use super::{Found, ReadContext, ReadError, Source};
use crate::evidence::text::{clip, count, one_line};
use crate::evidence::{Actor, Commit, CommitSearch, Data, Name, Origin, Read, Release, Runbook};
use crate::limits;

/// Every list is newest first.
#[async_trait]
pub trait Forge: Send + Sync {
    const NAME: &str;

    async fn commits(&self, repository: &Repository, since: Timestamp, most: usize) -> Result<Vec<Listed>, ReadError>;
    /// The commits that `to` has and `from` lacks.
    async fn between(&self, repository: &Repository, from: &str, to: &str) -> Result<Vec<Listed>, ReadError>;
    async fn diff(&self, repository: &Repository, commit: &str) -> Result<Vec<FileDiff>, ReadError>;
    /// The latest successful ones, to the environments that are wanted.
    async fn deployments(&self, repository: &Repository, wanted: &Environments) -> Result<Vec<Deployment>, ReadError>;
    /// Commit ids, each with a pipeline's state.
    async fn pipelines(&self, repository: &Repository) -> Result<Vec<(String, String)>, ReadError>;
    async fn file(&self, repository: &str, branch: &str, path: &str) -> Result<File, ReadError>;
    /// A read that needs no repository.
    async fn ping(&self) -> Result<(), ReadError>;
}

pub struct Listed {
    pub id: Name,
    pub at: Timestamp,
    pub message: String,
    pub author: Option<String>,
    pub url: Option<String>,
}

pub struct Deployment {
    pub commit: String,
    pub at: Timestamp,
}

#[derive(Deserialize)]
pub struct File {
    /// Base64, in lines.
    content: String,
}

/// The environments that stand for a workload's own place.
pub struct Environments {
    names: Vec<String>,
    production_too: bool,
}

impl Environments {
    fn of(repository: &Repository, search: &CommitSearch) -> Self {
        let place = [search.namespace.to_string(), search.workload.cluster.to_string()];
        let is_lesser = ["stag", "dev", "test", "qa", "uat"].iter().any(|word| place.concat().contains(word));
        let production_too = repository.environment.is_none() && !is_lesser;
        Self { names: repository.environment.clone().map_or(place.into(), |name| vec![name]), production_too }
    }

    pub fn include(&self, environment: &str) -> bool {
        self.names.iter().any(|name| name.eq_ignore_ascii_case(environment))
            || self.production_too && ["prod", "production"].contains(&&*environment.to_lowercase())
    }
}

pub struct Repositories<F> {
    pub forge: F,
    pub locator: Locator,
}

impl<F: Forge> Repositories<F> {
    async fn commits(
        &self,
        repository: &Repository,
        search: &CommitSearch,
        context: &ReadContext,
    ) -> Result<Found, ReadError> {
        let (window, redactor) = (context.window, &context.redactor);
        let since = window.start.min(window.end.saturating_sub(limits::CHANGE_WINDOW).unwrap_or(window.end));
        let recent = self.forge.commits(repository, since, limits::COMMITS + 1).await;
        let recent = recent.map_err(|error| within(repository, error))?;
        let mut gaps = Vec::new();
        let mut all = self.with_releases(repository, search, recent, &mut gaps).await;
        if all.len() > limits::COMMITS {
            all.truncate(limits::COMMITS);
            gaps.insert(0, format!("only the newest {} commits of {} were read", limits::COMMITS, repository.name));
        }

        let diffs: Vec<_> = all.iter().map(|(commit, _)| self.forge.diff(repository, &commit.id)).collect();
        let diffs = futures::stream::iter(diffs).buffered(limits::DIFFS_AT_ONCE).collect::<Vec<_>>();
        let pipelines = async { if all.is_empty() { Ok(Vec::new()) } else { self.forge.pipelines(repository).await } };
        let (diffs, pipelines) = futures::join!(diffs, pipelines);
        let pipelines = or_gap(pipelines, "pipelines", &mut gaps);
        let folder = repository.path.as_deref().map(|path| std::path::Path::new(path.trim_matches('/')));
        let is_ours =
            |file: &&FileDiff| folder.is_none_or(|folder| std::path::Path::new(&file.path).starts_with(folder));
        let mut commits = Vec::new();
        for ((Listed { id, at, message, author, url }, release), files) in all.into_iter().zip(diffs) {
            let files = or_gap(files, "diffs", &mut gaps);
            if !files.is_empty() && !files.iter().any(|file| is_ours(&file)) {
                continue;
            }
            let edits = files.iter().filter(is_ours).flat_map(|file| diff::edits(file, redactor));
            commits.push(Commit {
                origin: Origin::new(F::NAME, url.unwrap_or_else(|| format!("git show {id}"))),
                workload: search.workload.clone(),
                at,
                by: author.map(|name| Actor::Account(clip(&one_line(&name), 60))),
                title: redactor.redact(message.lines().next().unwrap_or_default()),
                edits: edits.take(limits::EDITS_IN_A_COMMIT).collect(),
                release,
                pipeline: pipelines.iter().find(|(of, _)| **of == *id).and_then(|(_, state)| state.parse().ok()),
                id,
            });
        }
        gaps.dedup();
        Ok(Found { data: Data::Commits(commits), left_out: (!gaps.is_empty()).then(|| gaps.join("; ")) })
    }

    /// The commits of the last rollout, however old they are, and then the other recent ones.
    async fn with_releases(
        &self,
        repository: &Repository,
        search: &CommitSearch,
        recent: Vec<Listed>,
        gaps: &mut Vec<String>,
    ) -> Vec<(Listed, Release)> {
        let running = search.running.as_deref();
        // An image's tag need not be a revision of the repository, so a comparison that fails is no gap.
        let between = async |ends: Option<(&str, &str)>| {
            let (from, to) = ends?;
            self.forge.between(repository, from, to).await.ok()
        };
        let is_id = |revision: &&str| revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let wanted = Environments::of(repository, search);
        let (shipped, ahead, deployments) = futures::join!(
            between(search.replaced.as_ref().map(|(from, _)| &**from).zip(running)),
            between(running.filter(is_id).zip(recent.first().map(|newest| &*newest.id))),
            async {
                if recent.is_empty() { Ok(Vec::new()) } else { self.forge.deployments(repository, &wanted).await }
            },
        );
        let deployments = or_gap(deployments, "deployments", gaps);
        let place = |deployment: &Deployment| {
            Some((recent.iter().position(|each| *each.id == deployment.commit)?, deployment.at))
        };
        let latest = deployments.first().and_then(place).map(|(place, _)| place);
        let placed: Vec<_> = deployments.iter().filter_map(place).collect();
        let release = |index: usize, commit: &Listed| {
            let first = placed.iter().filter(|(place, _)| *place <= index).map(|(_, at)| *at).min();
            match (latest, &ahead) {
                (Some(latest), _) if latest <= index => Release::Deployed(first),
                (_, Some(ahead)) if ahead.iter().all(|each| each.id != commit.id) => Release::Deployed(first),
                (None, None) => Release::Unknown,
                _ => Release::Pending,
            }
        };
        let rolled_out = Release::Deployed(search.replaced.as_ref().map(|(_, at)| *at));
        let mut all: Vec<_> = shipped.into_iter().flatten().map(|commit| (commit, rolled_out)).collect();
        for (index, commit) in recent.into_iter().enumerate() {
            if all.iter().all(|(known, _)| known.id != commit.id) {
                let release = release(index, &commit);
                all.push((commit, release));
            }
        }
        all
    }

    /// The repository, branch and path of a link to a Markdown file.
    fn linked_file(&self, url: &str) -> Option<(String, String, String)> {
        let (repository, rest) = self.locator.in_url(url)?;
        let [view, branch, path @ ..] = &rest[..] else { return None };
        (view == "blob" && path.last()?.ends_with(".md")).then(|| (repository, branch.clone(), path.join("/")))
    }

    async fn runbook(&self, url: &str, context: &ReadContext) -> Option<Result<Found, ReadError>> {
        let (repository, branch, path) = self.linked_file(url)?;
        Some(self.forge.file(&repository, &branch, &path).await.and_then(|file| {
            let bytes = BASE64_STANDARD.decode(file.content.replace('\n', ""));
            let bytes = bytes.ok().filter(|bytes| bytes.len() <= limits::RUNBOOK_BYTES);
            let text = bytes.and_then(|bytes| std::io::read_to_string(crate::file::decoded(&bytes[..])).ok());
            let most = limits::RUNBOOK_BYTES >> 10;
            let text = text.ok_or_else(|| ReadError::rejected(format!("{path} is not text of at most {most} KiB")))?;
            let title = context.redactor.redact(text.lines().find_map(|line| line.strip_prefix("# ")).unwrap_or(&path));
            let (origin, text) = (Origin::new(F::NAME, url), context.redactor.redact(&text));
            Ok(Data::Runbooks(vec![Runbook { origin, title, text, linked_as: Some(url.into()) }]).into())
        }))
    }
}

fn within(repository: &Repository, error: ReadError) -> ReadError {
    // A repository that the token may not see is reported as missing.
    match error.detail.starts_with("404") {
        true => {
            ReadError::rejected(format!("{} does not exist, or the token may not read it: {error}", repository.name))
        }
        false => error,
    }
}

fn or_gap<T: Default>(result: Result<T, ReadError>, what: &str, gaps: &mut Vec<String>) -> T {
    result.unwrap_or_else(|error| {
        gaps.push(format!("{what} could not be read: {error}"));
        T::default()
    })
}

#[async_trait]
impl<F: Forge> Source for Repositories<F> {
    fn name(&self) -> &'static str {
        F::NAME
    }

    fn offers(&self, read: &Read) -> bool {
        match read {
            Read::Commits(search) => self.locator.find(search).is_some(),
            Read::LinkedRunbook { url } => self.linked_file(url).is_some(),
            _ => false,
        }
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let not_offered = || ReadError::not_offered(read);
        match read {
            Read::Commits(search) => {
                self.commits(&self.locator.find(search).ok_or_else(not_offered)?, search, context).await
            }
            Read::LinkedRunbook { url } => self.runbook(url, context).await.ok_or_else(not_offered)?,
            _ => Err(not_offered()),
        }
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        self.forge.ping().await?;
        for repository in self.locator.mapping.values() {
            self.forge.commits(repository, context.window.start, 1).await.map_err(|error| within(repository, error))?;
        }
        Ok(format!("answers; can read the commits of {}", count(self.locator.mapping.len(), "mapping")))
    }
}
