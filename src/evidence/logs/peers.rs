//! The addresses that a host's service logs most often, counted in fixed memory.

use std::net::IpAddr;

use crate::evidence::redact::scan::pieces;

/// Any address in more than one record of this many is sure to be kept.
const COUNTERS: usize = 32;

#[derive(Default)]
pub struct Peers(Vec<(IpAddr, u64)>);

impl Peers {
    /// Servers name the client first, and their own address after it.
    pub fn count(&mut self, record: &str) {
        let words = pieces(record, |byte| byte.is_ascii_hexdigit() || byte == b'.' || byte == b':');
        let address = |word: &str| {
            word.parse().ok().or_else(|| word.trim_end_matches(['.', ':']).rsplit_once(':')?.0.parse().ok())
        };
        let Some(peer) = words.filter(|word| word.len() >= 7).find_map(address) else { return };
        let is_full = self.0.len() == COUNTERS;
        match self.0.iter_mut().find(|(known, _)| *known == peer) {
            Some((_, count)) => *count += 1,
            // Misra and Gries: a stranger takes one from every counter.
            None if is_full => self.0.retain_mut(|(_, count)| {
                *count -= 1;
                *count > 0
            }),
            None => self.0.push((peer, 1)),
        }
    }

    /// The commonest first. The counts may be too low, never too high.
    pub fn finish(mut self) -> Vec<(IpAddr, u64)> {
        self.0.sort_by_key(|(address, count)| (std::cmp::Reverse(*count), *address));
        self.0
    }
}
