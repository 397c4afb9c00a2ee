//! Pods that no node will take, and which constraint it is that no node meets.

use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding, Quote, Site};
use crate::diagnosis::wording::{between, named, names};
use crate::diagnosis::world::{Workload, World};
use crate::evidence::object::{Node, Pod, PodSpec, Topology, View, format_bytes, format_labels, has_labels};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

pub fn analyze(world: &World, workload: &Workload) -> Option<Finding> {
    let mut unplaced = workload.current.iter().filter(|pod| pod.spec.node_name.is_none());
    let (pod, quote, onset) = unplaced.find_map(|pod| {
        let event = world
            .events(pod.id())
            .find(|event| event.reason == "FailedScheduling" && !event.message.starts_with("skip"));
        let condition = pod
            .object
            .condition("PodScheduled")
            .filter(|condition| condition.is_false() && !condition.message.is_empty());
        let stated = condition.map(|condition| Quote {
            text: condition.message.clone(),
            evidence: pod.object.observe(Witness::Status, condition.last_transition_time, condition),
        });
        let onset = condition
            .and_then(|condition| condition.last_transition_time)
            .or(event.and_then(|event| event.first_seen()));
        Some((*pod, stated.or(event.map(Quote::of_event))?, onset))
    })?;
    // What follows is about preemption, which would not have helped.
    let end = [" no new claims", " preemption:"].iter().filter_map(|tail| quote.text.find(tail)).min();
    let reasons = quote.text[..end.unwrap_or(quote.text.len())].to_owned();
    let case = Case { world, workload, pod, reasons: &reasons };
    let finding = case
        .gates()
        .or_else(|| case.volumes())
        .or_else(|| case.choice_of_nodes())
        .or_else(|| case.neighbours())
        .or_else(|| case.room());
    let finding =
        finding.unwrap_or_else(|| case.finding(Depth::Failure, "no node accepts it").stemming_from_any_change());
    Some(Finding { congenital: true, ..finding.quoting(Some(Quote { text: reasons.clone(), ..quote })).since(onset) })
}

struct Case<'c, 'a> {
    world: &'c World<'a>,
    workload: &'c Workload<'a>,
    pod: View<'a, Pod>,
    /// The scheduler gives, for each node, only the first check that it failed.
    reasons: &'c str,
}

impl<'a> Case<'_, 'a> {
    fn finding(&self, depth: Depth, why: &str) -> Finding {
        Finding::on(depth, self.workload, format!("{} cannot be scheduled: {why}", self.workload.title()))
    }

    /// A cause that lies in the pod's own spec.
    fn cause(&self, why: &str, fields: &[&str], advice: &str) -> Finding {
        let spec = self.pod.object.observe(Witness::Spec, None, why.replace('`', ""));
        self.finding(Depth::Cause, why).seen([spec]).stemming_from(fields).advising_edit(advice)
    }

    fn gates(&self) -> Option<Finding> {
        let gates = names(self.pod.spec.scheduling_gates.iter().map(|gate| &gate.name));
        (!gates.is_empty()).then(|| {
            self.cause(
                &format!("it is held by scheduling gate {gates}"),
                &["schedulinggates"],
                "remove the gate, or fix the controller that should",
            )
        })
    }

    fn volumes(&self) -> Option<Finding> {
        let claim = |name: &str| self.workload.id.sibling(Kind::PersistentVolumeClaim, name);
        if let Some(name) = between(self.reasons, "persistentvolumeclaim \"", "\"") {
            if let Some(doomed) = self.world.get(&claim(name)).filter(|claim| claim.meta.deletion_timestamp.is_some()) {
                let held = format!("is being deleted, and is held by finalizer {}", names(&doomed.meta.finalizers));
                let finding = self.finding(Depth::Cause, &format!("{} {held}", named(&doomed.id)))
                    .seen([doomed.observe(Witness::Spec, doomed.meta.deletion_timestamp, held.replace('`', ""))])
                    .advising("save its data first, since it goes with the claim; then clear the finalizer and create the claim again", Action::Describe(doomed.id.clone()));
                return Some(finding.blaming(doomed.id.clone()));
            }
            let finding = self
                .finding(Depth::Cause, &format!("{} does not exist", named(&claim(name))))
                .seen(self.workload.observe(Witness::Spec, format!("mounts claim {name}")))
                .suspecting_site(Site::Creating(Kind::PersistentVolumeClaim, self.workload.id.namespace.clone()))
                .stemming_from(&["claimname"])
                .advising("create the claim, or name one that exists", Action::ListBeside(claim(name)));
            return Some(finding.blaming(claim(name)));
        }
        let why = match self.reasons {
            reasons if reasons.contains("unbound immediate") || reasons.contains("persistent volumes to bind") => {
                "its volume claim is not bound"
            }
            reasons
                if reasons.contains("volume node affinity") || reasons.contains("PersistentVolume's node affinity") =>
            {
                "its volume is tied to a node or zone that cannot take it"
            }
            reasons if reasons.contains("ReadWriteOncePod") => "its ReadWriteOncePod claim is in use by another pod",
            reasons if reasons.contains("max volume count") => "the nodes can attach no more volumes",
            _ => return None,
        };
        let claims =
            self.pod.spec.uses().filter(|(kind, _)| *kind == Kind::PersistentVolumeClaim).map(|(_, name)| claim(name));
        Some(self.finding(Depth::Failure, why).suspecting(claims).stemming_from(&["volume"]))
    }

    fn nodes(&self) -> Vec<View<'a, Node>> {
        self.world.all(Kind::Node).collect()
    }

    fn selected_nodes(&self) -> Vec<View<'a, Node>> {
        self.nodes()
            .into_iter()
            .filter(|node| {
                has_labels(&node.meta().labels, &self.pod.spec.node_selector) && fits_affinity(&self.pod.spec, node)
            })
            .collect()
    }

    fn open_nodes(&self) -> Vec<View<'a, Node>> {
        let open = |node: &View<Node>| {
            !node.spec.unschedulable && !node.spec.taints.iter().any(|taint| taint.repels(&self.pod.spec.tolerations))
        };
        self.selected_nodes().into_iter().filter(open).collect()
    }

    /// Its selector and affinity, and the cordons and taints of the nodes that those leave.
    fn choice_of_nodes(&self) -> Option<Finding> {
        let spec = &self.pod.body.spec;
        let (nodes, selected) = (self.nodes(), self.selected_nodes());
        let passed_elsewhere = ["Insufficient", "Too many pods", "free ports", "affinity rules", "topology spread"]
            .iter()
            .any(|later| self.reasons.contains(later));
        if passed_elsewhere || !self.open_nodes().is_empty() {
            return None;
        }
        let narrowed = selected.len() < nodes.len() && !selected.iter().any(is_worker);
        if (selected.is_empty() || narrowed) && (!nodes.is_empty() || self.reasons.contains("affinity/selector")) {
            let by_selector = !spec.node_selector.is_empty()
                && !nodes.iter().any(|node| is_worker(node) && has_labels(&node.meta().labels, &spec.node_selector));
            let node = if selected.is_empty() { "node" } else { "worker node" };
            let terms = spec.affinity.iter().flat_map(|affinity| &affinity.node_affinity.required.node_selector_terms);
            let why = match by_selector {
                _ if !self.workload.is_spec_known() => "no node matches its node selector or affinity".into(),
                true => format!("no {node} matches its node selector {}", code(&format_labels(&spec.node_selector))),
                false => {
                    format!("no {node} matches its required node affinity {}", names(terms.map(ToString::to_string)))
                }
            };
            return Some(self.cause(&why, &["nodeselector", "nodeaffinity"], "correct it, or label a node to match"));
        }
        let (down, up): (Vec<_>, Vec<_>) =
            selected.into_iter().partition(|node| node.object.condition("Ready").is_some_and(|ready| !ready.is_true()));
        let (cordoned, tainted): (Vec<_>, Vec<_>) = up.into_iter().partition(|node| node.spec.unschedulable);

        let taints: Vec<_> = tainted
            .iter()
            .filter(|node| is_worker(node))
            .flat_map(|node| &node.spec.taints)
            .filter(|taint| taint.repels(&spec.tolerations))
            .collect();
        let only = if nodes.len() > down.len() + cordoned.len() + tainted.len() {
            "that it may run on"
        } else {
            "that could take it"
        };
        if taints.iter().any(|taint| !taint.key.starts_with("node.kubernetes.io/"))
            || nodes.is_empty() && self.reasons.contains("taint")
        {
            let taints = if taints.is_empty() {
                names(between(self.reasons, "taint {", "}"))
            } else {
                names(taints.iter().map(ToString::to_string))
            };
            let finding = self.cause(
                &format!("it has no toleration for the taint {taints} on the nodes {only}"),
                &["toleration", "nodeselector", "nodeaffinity"],
                "add the toleration, or take the taint off",
            );
            let tainted_lately = tainted.iter().find(|node| {
                self.world
                    .changes(node.id())
                    .iter()
                    .any(|change| change.fields.iter().any(|field| field.field == "taints"))
            });
            return Some(tainted_lately.map_or(finding.clone(), |node| {
                finding.blaming(node.id().clone()).advising_edit("take the taint off, or add a toleration")
            }));
        }
        if let Some(node) = cordoned
            .iter()
            .find(|node| is_worker(node))
            .or(cordoned.first().filter(|_| down.is_empty() && tainted.is_empty()))
            .filter(|_| down.is_empty())
        {
            let which = if cordoned.len() == 1 {
                format!("node {}, the only one {only}, is", code(&node.id().name))
            } else {
                format!("every node {only} is")
            };
            let finding = self.finding(Depth::Cause, &format!("{which} cordoned")).seen([node.object.observe(
                Witness::Spec,
                None,
                "is cordoned (unschedulable)",
            )]);
            return Some(
                finding
                    .blaming(node.id().clone())
                    .advising("uncordon the node, if its maintenance is over", Action::Uncordon(node.id().clone())),
            );
        }
        Some(
            self.finding(Depth::Symptom, &format!("no node {only} is in working order"))
                .suspecting(down.iter().chain(&tainted).map(|node| node.id().clone())),
        )
    }

    /// Its rules about other pods.
    fn neighbours(&self) -> Option<Finding> {
        let spec = &self.pod.body.spec;
        let rule = |terms: Option<&Vec<Topology>>| {
            terms.and_then(|terms| terms.first()).map_or(String::new(), |term| {
                format!(" ({} by {})", code(&term.label_selector.to_string()), code(&term.topology_key))
            })
        };
        let affinity = spec.affinity.as_deref();
        Some(if self.reasons.contains("anti-affinity") {
            let rule = rule(affinity.map(|affinity| &affinity.pod_anti_affinity.required));
            self.cause(
                &format!("required pod anti-affinity{rule} rules out every node that is left"),
                &["podantiaffinity"],
                "make the rule preferred, run fewer replicas or add nodes",
            )
        } else if self.reasons.contains("pod affinity") {
            let rule = rule(affinity.map(|affinity| &affinity.pod_affinity.required));
            self.cause(
                &format!("no node runs a pod that meets its required pod affinity{rule}"),
                &["podaffinity"],
                "correct the rule, or start the pod that it needs",
            )
        } else if self.reasons.contains("topology spread") {
            let problem = if self.reasons.contains("missing required label") {
                "no node has the label that it spreads by"
            } else {
                "any node would break the skew"
            };
            self.cause(
                &format!(
                    "under its topology spread constraint{} {problem}",
                    rule(Some(&spec.topology_spread_constraints))
                ),
                &["topologyspread"],
                "correct the constraint, or make it `ScheduleAnyway`",
            )
        } else if self.reasons.contains("free ports") {
            let ports = names(
                spec.containers
                    .iter()
                    .flat_map(|container| &container.ports)
                    .filter_map(|port| Some(port.host_port?.to_string())),
            );
            self.cause(
                &format!("its host port {ports} is taken on every node that is left"),
                &["port ", "hostnetwork"],
                "drop the host port, or run one pod a node",
            )
        } else {
            return None;
        })
    }

    fn room(&self) -> Option<Finding> {
        if self.reasons.contains("Too many pods") {
            return Some(
                self.finding(Depth::Cause, "the nodes hold as many pods as they can")
                    .advising("add a node, or remove pods", None),
            );
        }
        let lacking = self
            .reasons
            .split("Insufficient ")
            .skip(1)
            .filter_map(|rest| Some(rest.split([',', ' ']).next()?.trim_end_matches('.')));
        let nodes = self.open_nodes();
        let sized = lacking.map(|resource| {
            let asked: f64 = self
                .pod
                .spec
                .containers
                .iter()
                .filter_map(|container| {
                    container.resources.requests.get(resource).or(container.resources.limits.get(resource))?.value()
                })
                .sum();
            let largest = nodes
                .iter()
                .map(|node| node.status.allocatable.get(resource).and_then(|amount| amount.value()).unwrap_or(0.0))
                .reduce(f64::max);
            (resource, asked, largest)
        });
        let (resource, asked, largest) =
            sized.min_by_key(|(_, asked, largest)| !largest.is_some_and(|largest| *asked > largest))?;
        if !self.workload.is_spec_known() {
            let why = format!("no node has enough free {} for it", code(resource));
            return Some(self.cause(&why, &[resource], "add a node, or lower the request"));
        }
        let amount = |value: f64| {
            if resource == "memory" || resource.contains("storage") {
                format_bytes(value)
            } else {
                format!("{}", (value * 1e3).round() / 1e3)
            }
        };
        let (room, advice) = match largest {
            Some(largest) if asked > largest => (
                format!("more than any node has (the largest has {})", amount(largest)),
                "lower the request, or add a larger node",
            ),
            _ => ("and no node has that much free".into(), "add a node, or lower the request"),
        };
        let name = if resource == "cpu" {
            "CPU".into()
        } else if resource == "memory" {
            "of memory".into()
        } else {
            format!("of {}", code(resource))
        };
        Some(
            self.cause(
                &format!("it requests {} {name}, {room}", amount(asked)),
                &[&format!("{resource} request"), &format!("{resource} limit")],
                advice,
            )
            .suspecting_site(Site::RoomFor(self.workload.id.clone())),
        )
    }
}

fn is_worker(node: &View<Node>) -> bool {
    let roles = node.meta().labels.iter().filter_map(|(key, value)| {
        key.strip_prefix("node-role.kubernetes.io/").or((key == "kubernetes.io/role").then_some(value))
    });
    !roles.into_iter().any(|role| matches!(role, "control-plane" | "master"))
}

fn fits_affinity(spec: &PodSpec, node: &View<Node>) -> bool {
    let terms = spec.affinity.as_ref().map_or(&[][..], |affinity| &affinity.node_affinity.required.node_selector_terms);
    terms.is_empty() || terms.iter().any(|term| term.matches_node(&node.id().name, &node.meta().labels))
}
