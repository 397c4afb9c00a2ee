//! Which dashboards show a workload, and links that open them on it.

use serde::Deserialize;
use url::Url;

use crate::evidence::Dashboard;
use crate::limits;
use crate::sources::ReadContext;

#[derive(Deserialize)]
pub struct Listed {
    uid: String,
    title: String,
    #[serde(default)]
    tags: Vec<String>,
}

/// The workload's own first, then its namespace's, then the kubernetes-mixin's, which shows any workload.
pub fn of(listed: &[Listed], namespace: &str, workload: &str, home: &Url, context: &ReadContext) -> Vec<Dashboard> {
    let subjects = [workload, namespace, "compute resources workload"].map(words);
    let rank = |dashboard: &Listed| {
        let names: Vec<_> = dashboard.tags.iter().chain([&dashboard.title]).map(|name| words(name)).collect();
        subjects.iter().position(|subject| names.iter().any(|name| name.contains(subject)))
    };
    let mut ranked: Vec<_> = listed.iter().filter_map(|dashboard| Some((rank(dashboard)?, dashboard))).collect();
    ranked.sort_by_key(|(rank, dashboard)| (*rank, dashboard.title.len()));
    let link = |(_, dashboard): (usize, &Listed)| {
        // Built from our own base, because the `url` that Grafana sends is outside text.
        let is_uid = dashboard.uid.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let mut url = Some(home.clone()).filter(|_| is_uid)?;
        url.path_segments_mut().ok()?.pop_if_empty().extend(["d", &dashboard.uid]);
        let [from, to] = [context.window.start, context.window.end].map(|at| at.as_millisecond().to_string());
        url.query_pairs_mut().extend_pairs([
            ("from", &*from),
            ("to", &to),
            ("var-namespace", namespace),
            ("var-workload", workload),
        ]);
        let (namespace, workload) = (namespace.into(), workload.into());
        Some(Dashboard { namespace, workload, title: context.redactor.redact(&dashboard.title), url })
    };
    ranked.into_iter().filter_map(link).take(limits::DASHBOARDS_LINKED).collect()
}

/// With a space on both sides of each, so that `cart` is not found in `cartography`.
fn words(name: &str) -> String {
    let words = name.split(|each: char| !each.is_alphanumeric()).filter(|word| !word.is_empty());
    words.fold(" ".into(), |all, word| all + &word.to_lowercase() + " ")
}
