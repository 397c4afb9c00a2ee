//! Which repository a workload comes from. Only a path is ever taken from a lead: the host is the configured one.

use std::collections::BTreeMap;

use anyhow::ensure;
use serde::Deserialize;
use url::Url;

use crate::evidence::{CommitSearch, RepositoryLead};

/// By `NAMESPACE/WORKLOAD`, or by `NAMESPACE` for all of its workloads.
pub type Mapping = BTreeMap<String, Mapped>;

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "a repository's path, or `repository` with any of `path`, `branch` and `environment`")]
pub enum Mapped {
    Whole(String),
    Part(Repository),
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repository {
    #[serde(rename = "repository")]
    pub name: String,
    /// The folder that holds the workload.
    pub path: Option<String>,
    pub branch: Option<String>,
    pub environment: Option<String>,
}

pub struct Locator {
    vendor: &'static str,
    host: String,
    /// The path that the server lives under.
    root: String,
    pub mapping: BTreeMap<String, Repository>,
}

impl Locator {
    pub fn new(vendor: &'static str, api: &Url, mapping: &Mapping) -> anyhow::Result<Self> {
        let host = api.host_str().unwrap_or_default();
        let root = api.path().trim_end_matches('/').trim_end_matches("/api/v3").trim_matches('/').to_owned();
        let mut locator =
            Self { vendor, host: host.strip_prefix("api.").unwrap_or(host).into(), root, mapping: BTreeMap::new() };
        for (key, mapped) in mapping {
            let mut repository = match mapped {
                Mapped::Whole(name) => Repository { name: name.clone(), ..Repository::default() },
                Mapped::Part(repository) => repository.clone(),
            };
            repository.name = locator.in_url(&repository.name).map_or(repository.name, |(name, _)| name);
            ensure!(is_name(&repository.name), "sources.{vendor}.repositories.{key} must look like group/project");
            locator.mapping.insert(key.clone(), repository);
        }
        Ok(locator)
    }

    pub fn find(&self, search: &CommitSearch) -> Option<Repository> {
        match &search.repository {
            RepositoryLead::Manifests { url, path, branch } => {
                let path =
                    path.as_ref().map(|path| path.trim_start_matches("./")).filter(|path| !["", "."].contains(path));
                let branch = branch.clone().filter(|branch| branch != "HEAD");
                Some(Repository { name: self.in_url(url)?.0, path: path.map(Into::into), branch, environment: None })
            }
            RepositoryLead::Annotations(annotations) => {
                let keys = [format!("{}/{}", search.namespace, search.workload.name), search.namespace.to_string()];
                let [own, shared] = keys.map(|key| self.mapping.get(&key).cloned());
                let annotated = || annotations.iter().find_map(|(key, value)| self.in_annotation(key, value));
                own.or_else(|| Some(Repository { name: annotated()?, ..Repository::default() })).or(shared)
            }
        }
    }

    fn in_annotation(&self, key: &str, value: &str) -> Option<String> {
        let key = key.to_lowercase();
        let has = |words: &[&str]| words.iter().any(|word| key.contains(word));
        if has(&["runbook", "doc", "wiki", "issue", "bug", "team", "image-repo"]) {
            return None;
        }
        let names_code = has(&["git", "repo", "source", "vcs", "scm", "project"]);
        // A bare path does not say whose it is, so the key has to.
        let is_ours = has(&[self.vendor]) && has(&["slug", "project", "repo"]) && is_name(value);
        self.in_url(value).filter(|_| names_code).map(|(name, _)| name).or(is_ours.then(|| value.into()))
    }

    /// The repository that a web, clone or SSH address on this host names, and the parts of its path after that.
    pub fn in_url(&self, text: &str) -> Option<(String, Vec<String>)> {
        let text = text.strip_prefix("url:").unwrap_or(text);
        let url = match text.split_once(':') {
            Some((_, rest)) if rest.starts_with("//") => Url::parse(text),
            Some((host, path)) if host.contains('@') => Url::parse(&format!("ssh://{host}/{path}")),
            _ => Url::parse(&format!("https://{text}")),
        };
        let url = url.ok().filter(|url| url.host_str().is_some_and(|host| host.eq_ignore_ascii_case(&self.host)))?;
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8().ok()?;
        let path = path.trim_matches('/');
        let path = path.strip_prefix(&format!("{}/", self.root)).unwrap_or(path);
        let parts: Vec<&str> = path.split('/').collect();
        let ends = parts.iter().skip(2).position(|part| ["-", "blob", "tree", "commit"].contains(part));
        let (name, rest) = parts.split_at_checked(ends.map_or(parts.len(), |ends| ends + 2))?;
        let name = name.join("/").trim_end_matches(".git").to_owned();
        let rest = rest.iter().skip_while(|part| **part == "-").map(|part| (*part).to_owned());
        (is_name(&name) && !parts.contains(&"..")).then(|| (name, rest.collect()))
    }
}

fn is_name(text: &str) -> bool {
    let is_part = |part: &str| {
        !part.trim_matches('.').is_empty()
            && part.chars().all(|each| each.is_ascii_alphanumeric() || "-_.".contains(each))
    };
    text.contains('/') && text.split('/').all(is_part)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_counts_only_on_the_configured_host() {
        let locator = Locator::new("gitlab", &"https://git.example/lab".parse().unwrap(), &Mapping::new()).unwrap();
        for (key, value, name) in [
            ("org.opencontainers.image.source", "https://git.example/lab/shop/sub/web.git", Some("shop/sub/web")),
            ("a8r.io/repository", "git@git.example:shop/web.git", Some("shop/web")),
            ("backstage.io/source-location", "url:https://git.example/lab/shop/web/-/tree/main/", Some("shop/web")),
            ("gitlab.com/project-slug", "shop/web", Some("shop/web")),
            ("github.com/project-slug", "shop/web", None),
            ("gitlab.com/project-slug", "shop/../../users", None),
            ("a8r.io/runbook", "https://git.example/lab/ops/runbooks", None),
            ("a8r.io/repository", "https://git.example.elsewhere.example/shop/web", None),
            ("a8r.io/repository", "https://git.example@elsewhere.example/shop/web", None),
        ] {
            assert_eq!(locator.in_annotation(key, value).as_deref(), name, "{value}");
        }
    }
}
