//! Nodes that are ready but slow: saturated, or losing packets.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::reading::trend::{self, rise};
use crate::diagnosis::world::World;
use crate::evidence::text::code;
use crate::evidence::{ObjectRef, Signal};

const SATURATED: f64 = 0.9;

pub fn analyze(world: &World) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (signal, resource) in [(Signal::NodeCpu, "CPU"), (Signal::NodeMemory, "memory")] {
        findings.extend(world.node_series(signal).filter_map(|(node, series)| {
            let level =
                trend::format(Some(signal), trend::current(&series.samples).filter(|level| *level >= SATURATED)?);
            let finding = slow_node(world, &node, format!("is short of {resource}: {level} is in use"));
            // A node that has been this busy all along does not explain something new.
            let onset = Some(rise(&series.samples, 1.2, 0.1)?.onset);
            Some(
                finding
                    .seen([trend::observe(series, onset, &format!("is at {level}"))])
                    .since(onset)
                    .advising("move load off it, or add a node", Action::Describe(node)),
            )
        }));
    }
    let rises = world.node_series(Signal::NodeTcpRetransmits).filter_map(|(node, series)| {
        Some((rise(&series.samples, 5.0, 0.5).filter(|rise| rise.lasting)?, node, series))
    });
    // Its peers retransmit too, but the node that drops the packets does so most.
    findings.extend(rises.max_by(|(one, ..), (other, ..)| one.after.total_cmp(&other.after)).map(
        |(rise, node, series)| {
            slow_node(
                world,
                &node,
                format!("is losing network packets: its TCP retransmits rose {}", rise.words(series)),
            )
            .seen([rise.observation(series)])
            .since(Some(rise.onset))
            .advising("drain it, then check its network", Action::Drain(node))
        },
    ));
    findings
}

fn slow_node(world: &World, node: &ObjectRef, state: String) -> Finding {
    let hosted = world
        .workloads()
        .filter(|workload| workload.current.iter().any(|pod| pod.spec.node_name.as_ref() == Some(&node.name)));
    let sites = hosted.map(|workload| Site::SpeedOf(workload.id.clone()));
    Finding::new(Depth::Cause, node, format!("Node {} {state}", code(&node.name)))
        .standing(Standing::Latent)
        .tentative()
        .breaking(sites)
}
