//! The part of a log that is worth reading: its worst lines, its end, and then its other patterns.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::evidence::text::{clip, count};
use crate::evidence::{LogDigest, LogLine, LogStream, Observation, Severity, Witness};

/// A heading that says how much is shown, then about `room` bytes of records in their own order.
pub fn excerpt(digest: &LogDigest, room: usize) -> Observation {
    let mut templates: Vec<_> = digest.templates.iter().collect();
    templates.sort_by_key(|template| (Reverse(template.severity), template.count, Reverse(template.last.index)));
    let patterns = templates.iter().map(|template| (&template.last, template.count));
    let (troubled, ordinary): (Vec<_>, Vec<_>) = patterns.partition(|(line, _)| line.severity >= Severity::Warning);
    let ending = digest.tail.iter().rev().map(|line| (line, 1)).collect();

    let mut chosen = BTreeMap::new();
    let mut used = 0;
    for (candidates, percent) in [(troubled, 60), (ending, 85), (ordinary, 100)] {
        for (line, times) in candidates {
            let row = row(line, times, room / 3);
            if chosen.contains_key(&line.index) {
                continue;
            } else if !chosen.is_empty() && used + row.len() > room * percent / 100 {
                break;
            }
            used += row.len() + 1;
            chosen.insert(line.index, row);
        }
    }

    let stream = match &digest.stream {
        LogStream::Container { namespace, pod, container, previous } => {
            format!("{namespace}/{pod}, container {container}{}", if *previous { ", previous run" } else { "" })
        }
        LogStream::Host { host, unit } => format!("{unit} on {host}"),
    };
    let records = count(usize::try_from(digest.records).unwrap_or(usize::MAX), "record");
    let heading = format!("{stream}: {} of {records}", chosen.len());
    let text = [heading].into_iter().chain(chosen.into_values()).collect::<Vec<_>>().join("\n");
    Observation { witness: Witness::Log, origin: digest.origin.clone(), at: digest.last_at, text }
}

fn row(line: &LogLine, times: u64, most: usize) -> String {
    let at = line.at.map(|at| at.strftime("%T ").to_string()).unwrap_or_default();
    let text = if line.text.len() <= most { &line.text } else { &line.gist };
    let repeats = if times > 1 { format!(" (×{times} like this)") } else { String::new() };
    format!("{at}{}{repeats}", clip(text.trim_end(), most))
}
