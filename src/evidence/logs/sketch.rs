//! A log rebuilt from its digest, for when no transcript was kept.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};

use super::{LogDigest, LogLine, LogTemplate};
use crate::evidence::Redacted;
use crate::evidence::redact::RedactedLines;
use crate::limits::SKETCH_REPEATS;

impl LogDigest {
    /// The tail, and each template's first and last record. The first also stands in for those between, minute by
    /// minute, thinned evenly in a busy log.
    pub fn sketch(&self) -> Redacted {
        let kept = self.templates.iter().flat_map(|each| [&each.first, &each.last]).chain(&self.tail);
        let kept: BTreeMap<u64, &LogLine> = kept.map(|line| (line.index, line)).collect();
        let tail_start = self.tail.first().and_then(|line| line.at);
        let thinning = (self.records - self.unread).div_ceil(SKETCH_REPEATS).max(1);
        let mut repeats: Vec<_> = self.templates.iter().flat_map(|each| repeats(each, thinning, tail_start)).collect();
        repeats.sort_by_key(|(at, _)| *at);

        let (mut text, mut repeats) = (RedactedLines::default(), repeats.into_iter().peekable());
        for line in kept.into_values() {
            while let Some((at, repeated)) = repeats.next_if(|(at, _)| Some(*at) < line.at) {
                text.push(Some(at), repeated);
            }
            text.push(line.at, &line.text);
        }
        text.finish()
    }
}

fn repeats(template: &LogTemplate, thinning: u64, tail_start: Option<Timestamp>) -> Vec<(Timestamp, &Redacted)> {
    let LogTemplate { first, last, by_minute, .. } = template;
    let times = by_minute.iter().flat_map(|&(minute, count)| {
        let offsets = (0..count).map(move |nth| SignedDuration::from_mins(1) / count.cast_signed() * nth.cast_signed());
        offsets.filter_map(move |offset| minute.checked_add(offset).ok())
    });
    let between = times.filter(|at| Some(*at) > first.at && Some(*at) < last.at.min(tail_start));
    let most = usize::try_from(template.count.saturating_sub(2)).unwrap_or(usize::MAX);
    between.take(most).step_by(usize::try_from(thinning).unwrap_or(usize::MAX)).map(|at| (at, &first.text)).collect()
}
