//! One analyzer a file. Each looks at the whole world and reports findings; none ranks them or knows another's.

mod addresses;
mod admission;
mod alerts;
mod autoscaler;
mod availability;
mod blame;
mod claims;
mod container_setup;
mod control_plane;
mod crash;
mod custom_resources;
mod disruption_budget;
mod eviction;
mod gateway;
mod host_logs;
mod image;
mod jobs;
mod latency;
mod log_errors;
mod memory_growth;
mod network_policy;
mod node_load;
mod nodes;
mod pod_setup;
mod probes;
mod quota;
mod routes;
mod scheduling;
mod services;
mod silence;
mod throttling;
mod waiting_init;

use super::finding::Finding;
use super::world::{Workload, World};

enum Analyzer {
    OfWorkload(fn(&World, &Workload) -> Option<Finding>),
    OfWorld(fn(&World) -> Vec<Finding>),
}

use Analyzer::{OfWorkload, OfWorld};

const ANALYZERS: &[Analyzer] = &[
    OfWorkload(admission::analyze),
    OfWorkload(scheduling::analyze),
    OfWorkload(pod_setup::analyze),
    OfWorkload(image::analyze),
    OfWorkload(container_setup::analyze),
    OfWorkload(crash::analyze),
    OfWorkload(waiting_init::analyze),
    OfWorkload(silence::analyze),
    OfWorkload(probes::analyze),
    OfWorld(eviction::analyze),
    OfWorkload(jobs::analyze),
    OfWorkload(availability::analyze),
    OfWorkload(gateway::analyze),
    OfWorkload(throttling::analyze),
    OfWorkload(memory_growth::analyze),
    OfWorkload(latency::analyze),
    OfWorld(log_errors::analyze),
    OfWorld(addresses::analyze),
    OfWorld(services::analyze),
    OfWorld(routes::analyze),
    OfWorld(network_policy::analyze),
    OfWorld(claims::analyze),
    OfWorld(quota::analyze),
    OfWorld(autoscaler::analyze),
    OfWorld(disruption_budget::analyze),
    OfWorld(nodes::analyze),
    OfWorld(node_load::analyze),
    OfWorld(host_logs::analyze),
    OfWorld(control_plane::analyze),
    OfWorld(custom_resources::analyze),
    OfWorld(alerts::analyze),
];

pub fn findings(world: &World) -> Vec<Finding> {
    let run = |analyzer: &Analyzer| match analyzer {
        OfWorkload(analyze) => world.workloads().filter_map(|workload| analyze(world, workload)).collect(),
        OfWorld(analyze) => analyze(world),
    };
    ANALYZERS.iter().flat_map(run).collect()
}
