//! Finds the cluster as kubectl does.

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail};
use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};
use serde::Deserialize;

use crate::env::Env;
use crate::evidence::Cluster;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// A context of the kubeconfig, instead of its current one.
    context: Option<String>,
}

/// `None` if there is no kubeconfig and this is not a pod.
pub async fn find(settings: &Settings, env: &Env) -> anyhow::Result<Option<(Cluster, Config)>> {
    let (cluster, config) = match kubeconfig(env)? {
        Some(kubeconfig) => from_kubeconfig(kubeconfig, settings).await?,
        None if settings.context.is_some() => bail!("sources.kubernetes.context needs a kubeconfig: set KUBECONFIG"),
        None if env.get("KUBERNETES_SERVICE_HOST").is_some() => {
            let fix = "cannot use the pod's service account; set automountServiceAccountToken: true";
            (Cluster::unnamed(), Config::incluster().context(fix)?)
        }
        None => return Ok(None),
    };
    Ok(Some((cluster, config)))
}

fn kubeconfig(env: &Env) -> anyhow::Result<Option<Kubeconfig>> {
    let home = env.get("HOME").or(env.get("USERPROFILE"));
    let mut paths: Vec<PathBuf> = match env.get("KUBECONFIG") {
        Some(paths) => std::env::split_paths(paths).collect(),
        None => home.map(|home| Path::new(home).join(".kube/config")).into_iter().collect(),
    };
    paths.retain(|path| path.exists());
    if let (Some(named), []) = (env.get("KUBECONFIG"), &paths[..]) {
        bail!("KUBECONFIG names {named}, which does not exist");
    }
    let mut merged: Option<Kubeconfig> = None;
    for path in paths {
        let next = Kubeconfig::read_from(&path).map_err(|error| match error {
            // The parser's message quotes the lines around the mistake, which hold keys and tokens.
            KubeconfigError::Parse(_) => {
                anyhow!("{} is not a valid kubeconfig; try `kubectl config view`", path.display())
            }
            other => anyhow!("{other}"),
        })?;
        merged = Some(match merged {
            Some(earlier) => earlier.merge(next)?,
            None => next,
        });
    }
    Ok(merged)
}

async fn from_kubeconfig(kubeconfig: Kubeconfig, settings: &Settings) -> anyhow::Result<(Cluster, Config)> {
    let context = settings.context.clone().or(kubeconfig.current_context.clone()).filter(|name| !name.is_empty());
    let context = context.context("the kubeconfig has no current context; run `kubectl config use-context NAME`")?;
    let options = KubeConfigOptions { context: Some(context.clone()), ..Default::default() };
    let config = Config::from_custom_kubeconfig(kubeconfig, &options)
        .await
        .map_err(|error| anyhow!("cannot use the context {context}: {error}; see `kubectl config get-contexts`"))?;
    Ok((Cluster::new(&context), config))
}
