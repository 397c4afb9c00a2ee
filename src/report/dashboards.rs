//! Links to the dashboards of the workload that is blamed.

use super::CitedCause;
use crate::evidence::{Dashboard, Facts, text};

const TITLE_CHARS: usize = 50;

pub fn of<'a>(causes: &[CitedCause], facts: &'a Facts) -> Vec<&'a Dashboard> {
    let Some(workload) = causes.first().and_then(|cause| cause.workload.as_ref()) else { return Vec::new() };
    let shows_it =
        |each: &&Dashboard| each.workload == workload.name && Some(&each.namespace) == workload.namespace.as_ref();
    facts.dashboards.iter().filter(shows_it).collect()
}

/// Empty, or a line to add to a message.
pub fn line(dashboards: &[&Dashboard]) -> String {
    let link = |dashboard: &&Dashboard| {
        let title = dashboard.title.replace(|each: char| !each.is_alphanumeric() && !"-/".contains(each), " ");
        format!("[{}]({})", text::clip(&text::one_line(&title), TITLE_CHARS), dashboard.url)
    };
    let links: Vec<_> = dashboards.iter().map(link).collect();
    if links.is_empty() { String::new() } else { format!("\n**Dashboards:** {}", links.join(" · ")) }
}
