//! The ports that a workload really serves. Declaring them is optional, so several signs are put together.

use std::collections::BTreeSet;

use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{Container, Port};
use crate::evidence::text::{code, list};
use crate::evidence::{LogStream, Severity};

/// A program says where it listens as it starts.
const OPENING_TEMPLATES: usize = 40;

/// What the containers declare, are told or say; failing that, where their Services send traffic.
pub fn listening_ports(world: &World, workload: &Workload, only: Option<&Container>) -> BTreeSet<u16> {
    let mut ports = own_ports(workload, only);
    if ports.is_empty() {
        let services = world.services_of(&workload.id);
        let targets = services.iter().flat_map(|service| &service.spec.ports).map(|port| port.target());
        ports.extend(targets.filter_map(|port| if let Port::Number(number) = port { Some(number) } else { None }));
    }
    ports
}

pub fn own_ports(workload: &Workload, only: Option<&Container>) -> BTreeSet<u16> {
    let containers = only
        .into_iter()
        .chain(workload.spec().filter(|_| only.is_none()).into_iter().flat_map(|spec| spec.all_containers()));
    containers
        .flat_map(|container| {
            let announced = announced(workload, &container.name);
            let told = container
                .env
                .iter()
                .filter(|variable| variable.name == "PORT")
                .filter_map(|variable| variable.value.parse().ok());
            // What a program says it did outranks what its manifest expects, unless the two agree on something.
            let expected: Vec<u16> = container.ports.iter().map(|port| port.container_port).chain(told).collect();
            let agree = announced.is_empty() || expected.iter().any(|port| announced.contains(port));
            announced.into_iter().chain(expected.into_iter().filter(move |_| agree))
        })
        .collect()
}

fn announced(workload: &Workload, container: &str) -> Vec<u16> {
    let own = |stream: &LogStream| matches!(stream, LogStream::Container { container: name, pod, .. } if name == container && workload.current.first().is_none_or(|first| first.id().name == *pod));
    let templates = workload
        .logs
        .iter()
        .filter(|digest| own(&digest.stream))
        .flat_map(|digest| digest.templates.iter().take(OPENING_TEMPLATES));
    let lines = templates
        .filter(|template| template.severity == Severity::Info)
        .flat_map(|template| [&template.first, &template.last]);
    lines
        .filter_map(|line| {
            let line = line.gist.to_lowercase();
            let (_, rest) = ["listening", "listen on", "serving on", "started on", "running on"]
                .iter()
                .find_map(|word| line.split_once(word))?;
            let after = |marker: &str| {
                rest.rmatch_indices(marker).find_map(|(at, _)| {
                    rest.get(at + marker.len()..)?
                        .trim_start_matches([' ', ':', '='])
                        .split(|each: char| !each.is_ascii_digit())
                        .next()?
                        .parse()
                        .ok()
                })
            };
            after("port").or_else(|| after(":")).or_else(|| after("on "))
        })
        .filter(|port| *port >= 80)
        .collect()
}

pub fn port_name(port: &Port) -> String {
    match port {
        Port::Number(number) => number.to_string(),
        Port::Name(name) => code(name),
    }
}

pub fn port_list(ports: &BTreeSet<u16>) -> String {
    list(ports.iter().map(u16::to_string), 3)
}
