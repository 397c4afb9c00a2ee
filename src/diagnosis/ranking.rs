//! The one causal mechanism. A finding explains another if it breaks something that the other suspects, or if it is
//! the deeper of two on the same object. What nothing explains is a cause.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::finding::{Depth, Finding, Site, Standing};

/// A finding that nothing else explains.
pub struct Root {
    pub finding: Finding,
    /// All that follows from it, the nearest first.
    pub effects: Vec<Finding>,
}

/// The roots, and the latent findings that explain nothing.
pub fn roots(findings: &[Finding]) -> (Vec<Root>, Vec<&Finding>) {
    let effects = direct_effects(findings);
    let mut explained = vec![false; findings.len()];
    effects.iter().flatten().for_each(|effect| explained[*effect] = true);

    // Findings that explain each other in a circle all count as explained; the deepest and earliest stands for them.
    let mut order: Vec<usize> = (0..findings.len()).collect();
    order.sort_by_key(|&index| {
        let finding = &findings[index];
        (explained[index], finding.is_long_shot(), Reverse(finding.depth), finding.onset)
    });
    let mut covered = vec![false; findings.len()];
    let (mut roots, mut idle) = (Vec::new(), Vec::new());
    for index in order {
        if covered[index] {
            continue;
        }
        let mut finding = findings[index].clone();
        let mut reached = reach(index, &effects);
        reached.retain(|effect| !(finding.is_long_shot() && covered[*effect]));
        finding.standing =
            reached.iter().map(|effect| findings[*effect].standing).fold(finding.standing, Standing::max);
        if finding.standing == Standing::Latent {
            idle.push(&findings[index]);
            continue;
        }
        reached.iter().for_each(|effect| covered[*effect] = true);
        // A root taken from a circle may turn out to follow from a later one.
        roots.retain(|(earlier, _)| !reached.contains(earlier));
        let effects = reached.into_iter().map(|effect| findings[effect].clone()).collect();
        roots.push((index, Root { finding, effects }));
    }
    (roots.into_iter().map(|(_, root)| root).collect(), idle)
}

/// For each finding, those that it explains.
fn direct_effects(findings: &[Finding]) -> Vec<Vec<usize>> {
    let mut breakers: HashMap<&Site, Vec<usize>> = HashMap::new();
    for (index, finding) in findings.iter().enumerate() {
        finding.breaks.iter().for_each(|site| breakers.entry(site).or_default().push(index));
    }
    let mut effects = vec![Vec::new(); findings.len()];
    for (index, effect) in findings.iter().enumerate() {
        let breaking = |site| breakers.get(site).into_iter().flatten().map(|cause| (*cause, &findings[*cause]));
        let suspected = effect
            .suspects
            .iter()
            .flat_map(|site| breaking(site).filter(move |(_, cause)| may_answer_for(cause, site, effect)));
        let deeper = effect
            .breaks
            .first()
            .into_iter()
            .flat_map(breaking)
            .filter(|(_, cause)| cause.depth > effect.depth && cause.standing >= effect.standing);
        let causes: BTreeSet<usize> =
            suspected.chain(deeper).map(|(cause, _)| cause).filter(|cause| *cause != index).collect();
        causes.into_iter().for_each(|cause| effects[cause].push(index));
    }
    effects
}

/// What is over cannot explain what goes on, and a latent finding is not woken by one that is over.
fn may_answer_for(cause: &Finding, site: &Site, effect: &Finding) -> bool {
    let shallower_twin = effect.breaks.first() == Some(site) && cause.depth <= effect.depth;
    let hearsay = cause.depth == Depth::Hint && effect.depth > Depth::Hint;
    !shallower_twin
        && !hearsay
        && match effect.standing {
            Standing::Active | Standing::AtRisk => cause.standing != Standing::Recovered,
            Standing::Recovered | Standing::Latent => {
                cause.standing == Standing::Recovered || cause.standing == Standing::Active
            }
        }
}

/// Everything that follows from a finding, breadth first.
fn reach(from: usize, effects: &[Vec<usize>]) -> Vec<usize> {
    let mut seen = BTreeSet::from([from]);
    let mut reached = vec![from];
    let mut next = 0;
    while let Some(&index) = reached.get(next) {
        reached.extend(effects[index].iter().filter(|effect| seen.insert(**effect)));
        next += 1;
    }
    reached.split_off(1)
}
