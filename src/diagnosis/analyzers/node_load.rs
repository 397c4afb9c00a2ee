//! Nodes that are ready but slow: saturated, or losing or delaying packets.

use std::collections::BTreeMap;

use super::latency::slowdown;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Site, Standing};
use crate::diagnosis::reading::trend::{self, rise};
use crate::diagnosis::wording::names;
use crate::diagnosis::world::{Workload, World};
use crate::evidence::text::code;
use crate::evidence::{Kind, ObjectRef, Signal};

const SATURATED: f64 = 0.9;
const TOGETHER_SECONDS: i64 = 90;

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
        Some((
            rise(&series.samples, 5.0, 2.0)
                .filter(|rise| rise.is_open(world.now) && hosted(world, &node).next().is_some())?,
            node,
            series,
        ))
    });
    // Its peers retransmit too, but the node that drops the packets does so most.
    let loss = rises.max_by(|(one, ..), (other, ..)| one.after.total_cmp(&other.after)).map(|(rise, node, series)| {
        slow_node(world, &node, format!("is losing network packets: its TCP retransmits rose {}", rise.words(series)))
            .seen([rise.observation(series)])
            .since(Some(rise.onset))
            .advising("drain it, then check its network", Action::Drain(node))
    });
    // A bad link also slows whatever is called over it.
    findings.extend(loss.or_else(|| delayed_link(world)).map(|finding| {
        let called: Vec<_> = hosted(world, &finding.object).flat_map(|workload| world.called_by(workload)).collect();
        finding.breaking(called.into_iter().map(Site::SpeedOf))
    }));
    findings
}

/// Several services that call nothing slow became slow together, and all the slow calls enter or leave one node.
fn delayed_link(world: &World) -> Option<Finding> {
    let slow: BTreeMap<&ObjectRef, _> =
        world.workloads().filter_map(|workload| Some((&workload.id, slowdown(world, workload)?))).collect();
    let slow_in_itself = |workload: &&Workload| {
        slow.contains_key(&workload.id) && !world.called_by(workload).iter().any(|id| slow.contains_key(id))
    };
    let deepest: Vec<_> = world.workloads().filter(slow_in_itself).collect();
    let onsets = || deepest.iter().filter_map(|workload| Some(slow.get(&workload.id)?.1.onset));
    if deepest.len() < 2 || onsets().max()?.duration_since(onsets().min()?).as_secs() > TOGETHER_SECONDS {
        return None;
    }
    let is_on = |workload: &Workload, node: &str| {
        workload.current.iter().any(|pod| pod.spec.node_name.as_deref() == Some(node))
    };
    let is_called_across = |callee: &Workload, node: &str| {
        let services = world.services_of(&callee.id);
        services
            .iter()
            .flat_map(|service| world.callers(service.id()))
            .any(|(caller, _)| is_on(caller, node) != is_on(callee, node))
    };
    let mut nodes: Vec<_> = world.objects(Kind::Node, None).map(|node| &node.id).collect();
    nodes.retain(|node| deepest.iter().all(|callee| is_called_across(callee, &node.name)));
    let node = *nodes.iter().max_by_key(|node| hosted(world, node).count())?;
    // Between two nodes alone, a slow link looks the same from either end.
    let peers = names(nodes.iter().filter(|other| **other != node).map(|other| &other.name));
    let doubt = if peers.is_empty() { peers } else { format!("; the other end, {peers}, could be at fault instead") };
    let callees = names(deepest.iter().map(|workload| &workload.id.name));
    let finding = slow_node(
        world,
        node,
        format!("seems to delay network traffic: calls in and out of it to {callees} became slow together{doubt}"),
    )
    .seen(
        deepest
            .iter()
            .take(3)
            .filter_map(|workload| slow.get(&workload.id))
            .map(|(series, rise)| rise.observation(series)),
    )
    .since(onsets().min());
    Some(finding.advising(
        "compare its network latency with another node's, and drain it if it is worse",
        Action::Describe(node.clone()),
    ))
}

fn hosted<'w>(world: &'w World, node: &'w ObjectRef) -> impl Iterator<Item = &'w Workload<'w>> {
    world
        .workloads()
        .filter(|workload| workload.current.iter().any(|pod| pod.spec.node_name.as_ref() == Some(&node.name)))
}

fn slow_node(world: &World, node: &ObjectRef, state: String) -> Finding {
    Finding::new(Depth::Cause, node, format!("Node {} {state}", code(&node.name)))
        .standing(Standing::Latent)
        .tentative()
        .breaking(hosted(world, node).map(|workload| Site::SpeedOf(workload.id.clone())))
}
