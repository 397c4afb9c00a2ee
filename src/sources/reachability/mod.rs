//! Whether a name resolves and its port takes a TCP connection. Nothing is sent over it.

mod guard;

use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use anyhow::{Context, ensure};
use async_trait::async_trait;
use futures::future::join_all;
use serde::Deserialize;
use tokio::net::{TcpStream, lookup_host};

use super::{Found, ReadContext, ReadError, Source};
use crate::env::Env;
use crate::evidence::text::{count, list};
use crate::evidence::{Data, Endpoint, FailureKind, Name, Origin, Output, Read};
use crate::limits;

const NAME: &str = "reachability";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    services: bool,
    /// Each as `HOST:PORT`.
    hosts: Vec<String>,
    /// Whether Inquest's pod is in this cluster, for when it is given a kubeconfig.
    runs_inside: Option<bool>,
}

pub struct Reachability {
    services: bool,
    hosts: Vec<(Name, u16)>,
    runs_inside: bool,
}

/// How one check went.
struct Attempt {
    told: String,
    succeeded: bool,
}

impl Reachability {
    pub fn configured(settings: &Settings, env: &Env) -> anyhow::Result<Option<Self>> {
        let mut hosts = Vec::new();
        for entry in &settings.hosts {
            let parts = entry.rsplit_once(':');
            let parts =
                parts.and_then(|(host, port)| Some((host.trim_matches(['[', ']']).parse().ok()?, port.parse().ok()?)));
            let (host, port): (Name, u16) =
                parts.with_context(|| format!("{entry} in sources.{NAME}.hosts must be HOST:PORT"))?;
            ensure!(
                !host.parse().is_ok_and(guard::is_barred),
                "{host} in sources.{NAME}.hosts is a link-local or metadata address"
            );
            hosts.push((host, port));
        }
        let has_own_cluster = env.get("KUBERNETES_SERVICE_HOST").is_some() && env.get("KUBECONFIG").is_none();
        let runs_inside = settings.runs_inside.unwrap_or(has_own_cluster);
        Ok((settings.services || !hosts.is_empty()).then_some(Self { services: settings.services, hosts, runs_inside }))
    }

    fn vantage(&self) -> &'static str {
        match self.runs_inside {
            true => "from Inquest's own pod, whose network policies may differ from a workload's",
            false => "from outside the cluster, which says nothing of what its pods can reach",
        }
    }

    /// The name to resolve, if the endpoint may be checked.
    fn admit(&self, endpoint: &Endpoint, port: u16) -> Result<String, ReadError> {
        match endpoint {
            Endpoint::Service { .. } if !self.services => Err(forbidden(format!("sources.{NAME}.services is off"))),
            Endpoint::Service { .. } if !self.runs_inside => {
                Err(ReadError::rejected("Inquest runs outside the cluster, so it cannot try the cluster's Services"))
            }
            Endpoint::Service { namespace, name, .. } => Ok(format!("{name}.{namespace}.svc")),
            Endpoint::Host(host)
                if self.hosts.iter().any(|each| each.0.eq_ignore_ascii_case(host) && each.1 == port) =>
            {
                Ok(host.to_string())
            }
            Endpoint::Host(host) => {
                let listed = list(self.hosts.iter().map(|(host, port)| format!("{host}:{port}")), 8);
                Err(forbidden(format!("{host}:{port} is not among the hosts that may be tried ({listed})")))
            }
        }
    }

    async fn attempt(&self, endpoint: &Endpoint, port: u16) -> Result<Attempt, ReadError> {
        let host = self.admit(endpoint, port)?;
        let resolved: Vec<IpAddr> = match lookup_host((&*host, port)).await {
            Ok(found) => found.map(|address| address.ip()).collect(),
            Err(error) => return Ok(Attempt { told: format!("{host} does not resolve: {error}"), succeeded: false }),
        };
        let addresses = vet(endpoint, resolved)?;
        let attempts = join_all(addresses.into_iter().map(|address| connect(SocketAddr::new(address, port)))).await;
        let succeeded = attempts.iter().any(|attempt| attempt.succeeded);
        let told: Vec<_> = attempts.into_iter().map(|attempt| attempt.told).collect();
        Ok(Attempt { told: format!("{host} resolves; {}", told.join("; ")), succeeded })
    }
}

/// The addresses to connect to. They are used as they are, so a second lookup cannot swap them.
fn vet(endpoint: &Endpoint, mut resolved: Vec<IpAddr>) -> Result<Vec<IpAddr>, ReadError> {
    let is_meant_to_be_local =
        matches!(endpoint, Endpoint::Host(host) if **host == *"localhost" || host.parse::<IpAddr>().is_ok());
    let is_barred = |address: &&IpAddr| {
        guard::is_barred(**address) || address.to_canonical().is_loopback() && !is_meant_to_be_local
    };
    if let Some(barred) = resolved.iter().find(is_barred) {
        return Err(forbidden(format!("it resolves to {barred}, a link-local, metadata or loopback address")));
    }
    if let Endpoint::Service { address: Some(own), .. } = endpoint {
        if !resolved.contains(own) {
            return Err(ReadError::rejected(format!(
                "the name does not resolve to the Service's address, {own}, here"
            )));
        }
        resolved = vec![*own];
    }
    resolved.dedup();
    resolved.truncate(limits::ADDRESSES_TRIED);
    Ok(resolved)
}

async fn connect(address: SocketAddr) -> Attempt {
    let started = Instant::now();
    let (outcome, succeeded) = match tokio::time::timeout(limits::CONNECT_TIMEOUT, TcpStream::connect(address)).await {
        Ok(Ok(_)) => (format!("connected in {} ms", started.elapsed().as_millis()), true),
        Ok(Err(error)) => (error.kind().to_string(), false),
        Err(_) => (format!("no answer within {} s", limits::CONNECT_TIMEOUT.as_secs()), false),
    };
    Attempt { told: format!("TCP to {address}: {outcome}"), succeeded }
}

fn forbidden(detail: String) -> ReadError {
    ReadError::new(FailureKind::Forbidden, detail)
}

#[async_trait]
impl Source for Reachability {
    fn name(&self) -> &'static str {
        NAME
    }

    fn offers(&self, read: &Read) -> bool {
        matches!(read, Read::Connection { .. }) && (self.runs_inside || !self.hosts.is_empty())
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let Read::Connection { endpoint, port } = read else { return Err(ReadError::not_offered(read)) };
        let Attempt { told, succeeded } = self.attempt(endpoint, *port).await?;
        let text = format!("Tried {}: {told}", self.vantage());
        // As a failed read it gets no id, so no answer can cite it.
        if !succeeded && !self.runs_inside {
            return Err(ReadError::rejected(text));
        }
        let origin = Origin::new(NAME, format!("nc -vz {} {port}", self.admit(endpoint, *port)?));
        Ok(Data::Outputs(vec![Output { origin, text: context.redactor.redact(&text) }]).into())
    }

    async fn check(&self, _context: &ReadContext) -> Result<String, ReadError> {
        let attempts =
            self.hosts.iter().map(async |(host, port)| self.attempt(&Endpoint::Host(host.clone()), *port).await);
        for attempt in join_all(attempts.collect::<Vec<_>>()).await {
            let Attempt { told, succeeded } = attempt?;
            if !succeeded {
                return Err(ReadError::rejected(format!("Tried {}: {told}", self.vantage())));
            }
        }
        let services = if self.services && self.runs_inside { "can" } else { "cannot" };
        Ok(format!("reached {} {}; Services {services} be tried", count(self.hosts.len(), "host"), self.vantage()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_name_resolves_to_is_vetted() {
        let addresses = |text: &str| text.split(' ').map(|each| each.parse().unwrap()).collect::<Vec<IpAddr>>();
        let host = Endpoint::Host("api.carrier.example".parse().unwrap());
        let (namespace, name) = ("shop".parse().unwrap(), "web".parse().unwrap());
        let service = Endpoint::Service { namespace, name, address: "10.96.0.7".parse().ok() };
        for (endpoint, resolved, tried) in [
            (&host, "203.0.113.7", Some("203.0.113.7")),
            (&host, "203.0.113.7 169.254.169.254", None),
            (&host, "::ffff:127.0.0.1", None),
            (&service, "10.96.0.9 10.96.0.7", Some("10.96.0.7")),
            (&service, "10.96.0.9", None),
        ] {
            assert_eq!(vet(endpoint, addresses(resolved)).ok(), tried.map(addresses), "{resolved}");
        }
    }
}
