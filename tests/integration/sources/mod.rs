//! The sources, under their real clients.

mod alertmanager;
mod appdynamics;
mod argocd;
mod confluence;
mod contract;
mod forges;
mod gcp;
mod grafana;
mod http;
mod kubernetes;
mod log_stores;
mod own;
mod prometheus;
mod reachability;
mod real_servers;
mod snapshot;
mod sweep;

use inquest::config::Config;
use inquest::env::Env;
use inquest::evidence::{Data, Failure, Kind, Name, Outcome, Read, Redactor, Scope};
use inquest::sources::{ReadContext, Reading, Sources};

use crate::support::cluster::{FakeCluster, write_kubeconfig};

/// The sources that this `sources` section of the config gives, beside a cluster at `server`.
async fn configured(server: &str, section: &str) -> anyhow::Result<Sources> {
    inquest::tls::install();
    let directory = tempfile::tempdir().unwrap();
    let kubeconfig = write_kubeconfig(directory.path(), server, "default");
    let env = Env::from_iter([("KUBECONFIG", kubeconfig.to_str().unwrap())]);
    Sources::live(&Config::parse(&format!("sources: {{ {section} }}"), &env)?.sources, &env).await
}

async fn beside_an_empty_cluster(section: &str) -> anyhow::Result<Sources> {
    configured(&url_of(FakeCluster::default().router()).await, section).await
}

async fn url_of(router: axum::Router) -> String {
    format!("http://{}", crate::support::serve(router).await)
}

fn context(sources: &Sources) -> ReadContext {
    sources.default_context(&Redactor::default())
}

fn scope(context: &ReadContext, namespace: &str) -> Scope {
    let (cluster, window) = (context.cluster.clone(), context.window);
    Scope { cluster, namespaces: vec![name(namespace)], subjects: Vec::new(), unknown: None, window, alert: None }
}

/// The reading of the last source that offers it. The cluster's own API comes first.
async fn read(sources: &Sources, read: &Read) -> Reading {
    sources.read(read, &context(sources)).await.pop().unwrap()
}

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn pods(namespace: &str) -> Read {
    Read::list(Kind::Pod, Some(name(namespace)))
}

fn logs(pod: &str, container: &str, previous: bool) -> Read {
    Read::ContainerLogs {
        namespace: name("shop"),
        pod: name(pod),
        container: name(container),
        previous,
        containing: None,
    }
}

#[track_caller]
fn failure(reading: &Reading) -> &Failure {
    let Outcome::Failed(failure) = &reading.coverage.outcome else { panic!("{:?}", reading.coverage) };
    assert!(reading.data.is_none());
    failure
}

/// The outcome and how many things were read: "found 3".
fn summary(reading: &Reading) -> String {
    let count = match &reading.data {
        None => return failure(reading).kind.label().into(),
        Some(Data::Names(all)) => all.len(),
        Some(Data::Objects(all)) => all.len(),
        Some(Data::Logs(all)) => all.iter().map(|digest| digest.records as usize).sum(),
        Some(Data::Metrics(all)) => all.len(),
        Some(Data::Alerts(all)) => all.len(),
        Some(Data::Changes(all)) => all.len(),
        Some(Data::Runbooks(all)) => all.len(),
        Some(Data::Notes(all)) => all.len(),
        Some(Data::Dashboards(all)) => all.len(),
        Some(Data::Commits(all)) => all.len(),
        Some(Data::Applications(all)) => all.len(),
        Some(Data::OwnTools(all)) => all.len(),
        Some(Data::Outputs(all)) => all.len(),
    };
    format!("{} {count}", reading.coverage.outcome.label())
}
