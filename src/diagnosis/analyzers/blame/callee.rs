//! Whom a failed call was meant for.

use super::Error;
use crate::diagnosis::reading::address::{self, Address};
use crate::diagnosis::reading::failure::{Failure, is_access_line};
use crate::diagnosis::world::{Dependency, Target, Workload, World};
use crate::evidence::object::{Port, Service, View};
use crate::evidence::{Kind, ObjectRef, Observation, Witness};
use crate::limits::DEPENDENCIES_PER_WORKLOAD;

/// Words that give away the kind of server that an error came from, and that server's usual port.
const SERVERS: [(&[&str], u16); 7] = [
    (&["mysql", "mariadb", "access denied for user", "--read-only"], 3306),
    (&["postgres", "psql", "psycopg", "pq: ", "pg::", "npgsql", "too many clients", "read-only transaction"], 5432),
    (&["redis", "jedis", "wrongpass", "noauth", "max number of clients", "read only replica", "maxmemory"], 6379),
    (&["mongo"], 27017),
    (&["amqp", "rabbit"], 5672),
    (&["kafka"], 9092),
    (&["elasticsearch", "opensearch"], 9200),
];

/// Kafka, AMQP and NATS.
const BROKER_PORTS: [u16; 3] = [9092, 5672, 4222];

pub struct Callee {
    pub address: Address,
    pub target: Target,
    /// The workload's settings hold its address.
    pub configured: bool,
    /// What it was inferred from, if the error names nobody.
    pub grounds: Option<Observation>,
}

pub fn of(world: &World, workload: &Workload, error: Error, failure: Option<Failure>) -> Option<Callee> {
    let guess = || inferred(world, workload, error.whole, failure).filter(|_| !is_access_line(error.gist));
    named(world, workload, error.gist, failure).or_else(guess)
}

fn named(world: &World, workload: &Workload, line: &str, failure: Option<Failure>) -> Option<Callee> {
    let configured = |target: &Target| workload.dependencies.iter().any(|each| each.target == *target);
    let is_known = |host: &str| {
        let target = world.resolve(&workload.id, host);
        matches!(target, Target::Service(_) | Target::Workload(_)) || configured(&target)
    };
    let is_own_pod = |host: &str| {
        workload.pods.iter().any(|pod| pod.status.pod_ip.as_deref() == Some(host) || pod.id().name == host)
    };
    // A database that refuses a login names the client's address, not its own.
    let is_client = |address: &Address| {
        failure == Some(Failure::BadCredentials)
            && address.port.is_none()
            && (address::is_ip(&address.host) || address::is_local(&address.host))
    };
    let addresses = address::in_error(line, &is_known)
        .into_iter()
        .filter(|address| !is_own_pod(&address.host) && !is_client(address));
    let (target, address) =
        addresses.map(|address| (world.resolve(&workload.id, &address.host), address)).find(|(target, address)| {
            match target {
                Target::Service(id) | Target::Workload(id) => !world.behind(id).contains(&workload.id),
                Target::Missing(_) => {
                    failure == Some(Failure::NameNotFound) || address.port.is_some() || configured(target)
                }
                Target::External(_) | Target::Unread(_) | Target::Local => true,
            }
        })?;
    let is_set = |each: &Dependency| {
        each.target == target
            && (each.address.port.is_none() || address.port.is_none() || each.address.port == address.port)
    };
    let configured = workload
        .dependencies
        .iter()
        .any(|each| is_set(each) && (each.address.port.is_some() || world.has_port(&target, address.port)));
    Some(Callee { configured, address, target, grounds: None })
}

/// The usual port of the kind of server that an error speaks of.
pub fn server_port(error: &str) -> Option<u16> {
    let error = error.to_lowercase();
    SERVERS.iter().find(|(words, _)| words.iter().any(|word| error.contains(word))).map(|(_, port)| *port)
}

pub fn is_store_port(port: u16) -> bool {
    SERVERS.iter().any(|(_, usual)| *usual == port)
}

/// The other clients of its message brokers: one that stops consuming holds up those that publish.
pub fn queue_peers(world: &World, workload: &Workload) -> Vec<ObjectRef> {
    let brokers =
        workload.dependencies.iter().filter(|each| each.address.port.is_some_and(|port| BROKER_PORTS.contains(&port)));
    let peers = brokers.filter_map(|broker| broker.target.id()).flat_map(|broker| world.callers(broker));
    peers.map(|(peer, _)| peer.id.clone()).filter(|peer| *peer != workload.id).take(DEPENDENCIES_PER_WORKLOAD).collect()
}

/// Its one dependency; or the one of the kind that the error speaks of; or a Service of that kind nearby.
fn inferred(world: &World, workload: &Workload, error: &str, failure: Option<Failure>) -> Option<Callee> {
    let port = server_port(error);
    let of_that_kind = |each: &&Dependency| {
        port.is_some()
            && (each.address.port == port
                || matches!(each.target, Target::Service(_)) && world.has_port(&each.target, port))
    };
    // A database does not answer in HTTP's terms.
    let is_http = matches!(
        failure,
        Some(Failure::RateLimited | Failure::ServerError | Failure::WrongRoute | Failure::BadCredentials)
    );
    let could_be = |only: &&Dependency| !(is_http && only.address.port.is_some_and(is_store_port));
    let only = workload.dependencies.first().filter(|_| workload.dependencies.len() == 1).filter(could_be);
    let service = || {
        let mut servers: Vec<_> = world
            .all::<Service>(Kind::Service)
            .filter(|service| {
                port.is_some_and(|port| service.offers(&Port::Number(port)))
                    && !world.behind(service.id()).contains(&workload.id)
            })
            .collect();
        let is_local = |service: &View<Service>| service.id().namespace == workload.id.namespace;
        if servers.len() > 1 {
            servers.retain(is_local);
        }
        // Several may share a port; its Secrets and ConfigMaps tend to be named after the one it uses.
        let used: Vec<&str> = workload.spec().into_iter().flat_map(|spec| spec.uses()).map(|(_, name)| name).collect();
        let likeness = |name: &str| {
            used.iter().map(|used| used.bytes().zip(name.bytes()).take_while(|(one, other)| one == other).count()).max()
        };
        servers.sort_by_key(|service| (std::cmp::Reverse(likeness(&service.id().name)), service.is_only_a_name()));
        let server = servers.first()?;
        let grounds = server.object.observe(Witness::Spec, None, format!("offers port {}", port?));
        let elsewhere = server.id().namespace.iter().filter(|_| !is_local(server));
        let address = Address {
            host: elsewhere.fold(server.id().name.clone(), |name, namespace| format!("{name}.{namespace}")),
            port,
        };
        Some(Callee {
            address,
            target: Target::Service(server.id().clone()),
            configured: false,
            grounds: Some(grounds),
        })
    };
    let configured = |each: &Dependency| {
        Some(Callee {
            address: each.address.clone(),
            target: each.target.clone(),
            configured: true,
            grounds: Some(each.observation(world)?),
        })
    };
    workload.dependencies.iter().find(of_that_kind).and_then(configured).or_else(service).or_else(|| configured(only?))
}
