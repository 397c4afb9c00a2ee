//! Names that do not resolve.

use super::callee::Callee;
use super::says;
use crate::diagnosis::action::Action;
use crate::diagnosis::finding::{Depth, Finding};
use crate::diagnosis::world::{Target, Workload, World};
use crate::evidence::text::code;
use crate::evidence::{Kind, Witness};

pub fn name_not_found(world: &World, workload: &Workload, callee: Option<Callee>, own: Finding) -> Finding {
    let dns = world.id(Kind::Service, Some("kube-system"), "kube-dns");
    let Some(Callee { address, target, .. }) = callee else {
        return says(own, "cannot resolve a host name").suspecting(world.behind(&dns)).tentative();
    };
    let host = code(&address.host);
    let own = own.suspecting(target.id().into_iter().flat_map(|id| world.behind(id))).stemming_from(&[
        &address.host,
        "dns",
        "hostnetwork",
    ]);
    match target {
        Target::Missing(service) => says(own, &format!("cannot resolve {host}: there is no such Service"))
            .seen(workload.observe(Witness::Spec, format!("calls {address}, and {service} does not exist")))
            .advising(
                format!("restore Service {}, or correct the address", code(&service.name)),
                Action::ListBeside(service.clone()),
            )
            .blaming(service),
        Target::External(id) => says(own, &format!("cannot resolve {host} in DNS"))
            .suspecting(world.behind(&dns))
            .advising(format!("check the spelling of {host} and its DNS record"), None)
            .blaming(id),
        _ => {
            let spec = workload.spec();
            let policy = spec.and_then(|spec| spec.dns_policy.as_deref()).unwrap_or("ClusterFirst");
            let bypasses = matches!(policy, "Default" | "None")
                || policy == "ClusterFirst" && spec.is_some_and(|spec| spec.host_network);
            if bypasses {
                let own = Finding { depth: Depth::Cause, suspects: Vec::new(), ..own };
                return says(
                    own,
                    &format!(
                        "cannot resolve {host}: with dnsPolicy {} its pods do not use the cluster's DNS",
                        code(policy)
                    ),
                )
                .seen(workload.observe(Witness::Spec, format!("dnsPolicy is {policy}")))
                .advising_edit(
                    "set dnsPolicy to `ClusterFirst`, or to `ClusterFirstWithHostNet` on the host's network",
                );
            }
            says(own, &format!("cannot resolve {host} in DNS"))
                .suspecting(world.behind(&dns))
                .tentative()
                .advising("check the cluster's DNS", Action::Describe(dns))
        }
    }
}
