//! What to read: a fixed first sweep of the scope, then further only where the evidence points.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::analyzers;
use super::finding::{Depth, Finding, Site, Standing};
use super::world::{Instance, Workload, World};
use crate::evidence::object::{Pod, View};
use crate::evidence::{Facts, Kind, Name, Object, ObjectRef, Read, Scope, Signal, Span};
use crate::limits::{LOG_READS, LOG_READS_IN_A_SEARCH, NAMESPACES_FOLLOWED, PODS_READ_PER_WORKLOAD};

const SWEPT: [Kind; 16] = [
    Kind::Pod,
    Kind::Event,
    Kind::Deployment,
    Kind::ReplicaSet,
    Kind::StatefulSet,
    Kind::DaemonSet,
    Kind::Job,
    Kind::CronJob,
    Kind::Service,
    Kind::Ingress,
    Kind::NetworkPolicy,
    Kind::PersistentVolumeClaim,
    Kind::ResourceQuota,
    Kind::HorizontalPodAutoscaler,
    Kind::PodDisruptionBudget,
    Kind::ControllerRevision,
];
/// Too bulky to list across a cluster, so read only for the namespaces that get a close look.
const CLOSE_UP: [Kind; 2] = [Kind::ConfigMap, Kind::EndpointSlice];
const SIGNALS: [Signal; 6] =
    [Signal::Cpu, Signal::Memory, Signal::CpuThrottling, Signal::RequestRate, Signal::ErrorRatio, Signal::Latency];

/// The reads worth making next, the first ones included. None has been attempted yet.
pub fn wanted_reads(facts: &Facts, scope: &Scope) -> Vec<Read> {
    let fresh = |reads: Vec<Read>| {
        let mut seen = BTreeSet::new();
        reads
            .into_iter()
            .filter(|read| !facts.attempted.contains(read) && seen.insert(read.clone()))
            .collect::<Vec<_>>()
    };
    let first = fresh(first_sweep(scope));
    if first.is_empty() && scope.unknown.is_none() { fresh(further(&World::new(facts, scope))) } else { first }
}

fn first_sweep(scope: &Scope) -> Vec<Read> {
    if scope.unknown.is_some() {
        return Vec::new();
    }
    let mut reads = match scope.namespaces.is_empty() {
        true => sweep(None),
        false => scope
            .namespaces
            .iter()
            .flat_map(|namespace| sweep(Some(namespace)).into_iter().chain(close_up(namespace)))
            .collect(),
    };
    reads.extend([Read::list(Kind::Node, None), Read::list(Kind::Namespace, None), Read::FiringAlerts]);
    let hosts = scope.subjects.iter().filter(|subject| subject.kind == Kind::Node);
    reads.extend(hosts.filter_map(|host| Some(Read::HostLogs { host: host.name.parse().ok()?, containing: None })));
    reads.extend(super::trigger::reads(scope));
    reads
}

fn sweep(namespace: Option<&Name>) -> Vec<Read> {
    let objects = SWEPT.into_iter().map(|kind| Read::list(kind, namespace.cloned()));
    let metrics =
        SIGNALS.into_iter().map(|signal| Read::Metrics { signal, namespace: namespace.cloned(), span: Span::Window });
    let records = [Read::Changes { namespace: namespace.cloned() }, Read::Notes { namespace: namespace.cloned() }];
    objects.chain(metrics).chain(records).collect()
}

fn close_up(namespace: &Name) -> Vec<Read> {
    let objects = CLOSE_UP.into_iter().map(|kind| Read::list(kind, Some(namespace.clone())));
    objects.chain([Read::NamespaceLogs { namespace: namespace.clone(), containing: None }]).collect()
}

fn further(world: &World) -> Vec<Read> {
    let scope = world.scope;
    let findings = analyzers::findings(world);
    let mut leads: BTreeSet<ObjectRef> = scope.subjects.iter().flat_map(|subject| world.behind(subject)).collect();
    let is_live = |finding: &&Finding| finding.standing > Standing::Latent;
    leads.extend(
        findings
            .iter()
            .filter(is_live)
            .flat_map(|finding| finding.workload.iter().chain([&finding.object]))
            .filter(|id| world.in_scope(id))
            .cloned(),
    );
    // Each round follows the calls one hop further, into other namespaces too.
    for _ in 0..crate::limits::SWEEP_ROUNDS {
        let suspects = findings
            .iter()
            .filter(|finding| leads.contains(finding.workload.as_ref().unwrap_or(&finding.object)))
            .flat_map(|finding| &finding.suspects);
        let suspects = suspects.filter_map(|site| if let Site::Object(id) = site { Some(id) } else { None });
        let callees = leads
            .iter()
            .filter_map(|id| world.workload(id))
            .flat_map(|workload| &workload.dependencies)
            .filter_map(|dependency| dependency.target.id());
        let next: Vec<_> = suspects.chain(callees).flat_map(|id| world.behind(id)).collect();
        leads.extend(next);
    }

    let mut reads: Vec<Read> = findings
        .iter()
        .filter(|finding| {
            world.in_scope(&finding.object) || leads.contains(finding.workload.as_ref().unwrap_or(&finding.object))
        })
        .flat_map(|finding| finding.wants.clone())
        .collect();
    reads.extend(findings.iter().filter(is_live).filter_map(|finding| {
        let id = finding.workload.as_ref().filter(|id| leads.contains(id))?;
        Some(Read::Dashboards { namespace: id.namespace.as_ref()?.parse().ok()?, workload: id.name.parse().ok()? })
    }));
    let exists = |name: &&str| !world.is_missing(&world.id(Kind::Namespace, None, name));
    let followed: BTreeSet<Name> =
        leads.iter().filter_map(|id| id.namespace.as_deref().filter(exists)?.parse().ok()).collect();
    for namespace in followed.iter().filter(|namespace| !scope.namespaces.contains(namespace)).take(NAMESPACES_FOLLOWED)
    {
        reads.extend(if scope.namespaces.is_empty() { Vec::new() } else { sweep(Some(namespace)) });
        reads.extend(close_up(namespace));
    }
    reads.extend(super::background::reads(world, &findings));
    if world.objects(Kind::Ingress, None).next().is_some() {
        reads.push(Read::list(Kind::IngressClass, None));
    }
    let suspects_speed = findings
        .iter()
        .filter(is_live)
        .any(|finding| finding.suspects.iter().any(|site| matches!(site, Site::SpeedOf(_) | Site::NetworkOf(_))));
    if suspects_speed || scope.subjects.iter().any(|subject| subject.kind == Kind::Node) {
        reads.extend(Signal::ALL.into_iter().filter(|signal| signal.is_of_nodes()).map(|signal| Read::Metrics {
            signal,
            namespace: None,
            span: Span::Window,
        }));
    }
    // Custom resources take a request for each kind, so they are read only if nothing else has settled the matter.
    let settled = findings.iter().any(|finding| {
        finding.standing == Standing::Active
            && finding.depth == Depth::Cause
            && finding.object.kind != Kind::Secret
            && world.in_scope(&finding.object)
    });
    if !settled {
        reads.extend(
            scope.namespaces.iter().map(|namespace| Read::CustomObjects { namespace: Some(namespace.clone()) }),
        );
        reads.extend(scope.namespaces.is_empty().then_some(Read::CustomObjects { namespace: None }));
    }

    reads.extend(logs_in_scope(world, &leads, &findings, !settled && !scope.namespaces.is_empty()));
    reads
}

/// What was named comes first. Then one pod of each workload, the most suspected first, and only then further pods.
fn logs_in_scope(world: &World, leads: &BTreeSet<ObjectRef>, findings: &[Finding], is_search: bool) -> Vec<Read> {
    let mut suspected: HashMap<&Site, usize> = HashMap::new();
    findings.iter().flat_map(|finding| &finding.suspects).for_each(|site| *suspected.entry(site).or_default() += 1);
    let mut pods = Vec::new();
    for workload in world.workloads().filter(|workload| leads.contains(&workload.id) || world.in_scope(&workload.id)) {
        let suspicion = 2 * usize::from(workload.is_troubled())
            + usize::from(leads.contains(&workload.id))
            + suspected.get(&Site::Object(workload.id.clone())).unwrap_or(&0);
        let is_named = world.scope.subjects.contains(&workload.id);
        let reachable = likeliest_pods(workload).filter(|pod| !world.node_of(pod).is_some_and(is_silent));
        let turns = reachable.take(PODS_READ_PER_WORKLOAD).enumerate();
        pods.extend(turns.map(|(turn, pod)| (!is_named, turn, Reverse(suspicion), pod)));
    }
    pods.sort_by_key(|&(is_unnamed, turn, suspicion, _)| (is_unnamed, turn, suspicion));
    let mut reads = Vec::new();
    for (_, turn, Reverse(suspicion), pod) in pods {
        let most = if turn == 0 && (is_search || suspicion > 0) { LOG_READS_IN_A_SEARCH } else { LOG_READS };
        reads.extend(pod_logs(pod).take(most.saturating_sub(reads.len())));
    }
    reads
}

/// Its kubelet does not answer, so a request for a log would only hang.
fn is_silent(node: &Object) -> bool {
    node.condition("Ready").is_some_and(|ready| !ready.is_true() && !ready.is_false())
}

/// The logs of a few of a workload's pods, troubled ones first, with the last run of any container that restarted.
pub fn logs(workload: &Workload) -> Vec<Read> {
    likeliest_pods(workload).take(PODS_READ_PER_WORKLOAD).flat_map(pod_logs).collect()
}

fn likeliest_pods<'a>(workload: &Workload<'a>) -> impl Iterator<Item = View<'a, Pod>> {
    (if workload.current.is_empty() { &workload.pods } else { &workload.current }).iter().copied()
}

pub fn pod_logs(pod: View<Pod>) -> impl Iterator<Item = Read> {
    Instance::all(pod).flat_map(instance_logs)
}

fn instance_logs(instance: Instance) -> impl Iterator<Item = Read> {
    let status = instance.status;
    let has_run = status.running_since().is_some() || status.last_exit().is_some();
    let done = instance.is_init() && status.state.terminated.as_ref().is_some_and(|exit| exit.exit_code == Some(0));
    let runs = [(false, has_run && !done), (true, status.restart_count > 0 && !done)];
    runs.into_iter().filter(|(_, wanted)| *wanted).filter_map(move |(previous, _)| {
        let pod = instance.pod.id();
        let (namespace, pod, container) =
            (pod.namespace.as_ref()?.parse().ok()?, pod.name.parse().ok()?, instance.spec.name.parse().ok()?);
        Some(Read::ContainerLogs { namespace, pod, container, previous, containing: None })
    })
}
