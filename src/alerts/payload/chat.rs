//! An alert that was written for people, by any template.

use std::sync::LazyLock;

use regex::Regex;

use super::{Labels, Reported};
use crate::alerts::Settings;

/// `[FIRING:2]`, or `Resolved:` at the start.
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    let status = "firing|alerting|triggered|resolved|recovered|closed|ok";
    let (status, gap) = (format!(r"((?i-u:(?:{status})\b))"), r"[^0-9A-Za-z\[]");
    Regex::new(&format!(
        r"\[{status}[^\]]*\]|^(?::[a-z_]+:|{gap})*(?:(?i-u:alert|incident|status){gap}+)?{status}{gap}*"
    ))
    .expect("the pattern is valid")
});
/// `namespace=shop`, `*pod:* cart-1`, `- node = a`.
static LABEL: LazyLock<Regex> = LazyLock::new(|| {
    let names = "cluster|namespace|deployment|statefulset|daemonset|cronjob|job_name|job|pod|container|service|app|\
                 node|host|instance|severity";
    Regex::new(&format!(r#"(?i-u)\b({names})[*`"]* ?[:=][ *`"]*(\w(?:[\w.:-]*\w)?)"#)).expect("the pattern is valid")
});
static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\(?https?://[^ \n]*").expect("the pattern is valid"));

/// A status or a name that comes later is part of a description.
const HEADING_LINES: usize = 3;

/// Its name is the allowed one that it mentions, or else its title.
pub fn parse(text: &str, settings: &Settings) -> Reported {
    let text = LINK.replace_all(text, "");
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
    let status = lines().take(HEADING_LINES).find_map(|line| STATUS.captures(line));
    let status = status.and_then(|found| Some(found.get(1).or(found.get(2))?.as_str().to_lowercase()));
    let mut titles = lines().map(|line| STATUS.replace(line, "").trim_matches([' ', '*']).to_owned());
    let title = titles.find(|title| !title.is_empty()).unwrap_or_default();

    let listed = settings.allow.iter().map(|name| name.trim()).find(|name| mentions(&text, name));
    let mut words = lines().take(HEADING_LINES).flat_map(|line| line.split(|each| !is_in_name(each)));
    let by_pattern = || words.find(|word| !word.is_empty() && settings.allows(word));
    let name = listed.or(Some(title.as_str()).filter(|title| settings.allows(title))).or_else(by_pattern);

    let mut labels = Labels::new();
    for (_, [label, value]) in LABEL.captures_iter(&text).map(|found| found.extract()) {
        labels.entry(label.to_lowercase()).or_insert_with(|| value.into());
    }
    Reported {
        name: name.unwrap_or(&title).into(),
        fingerprint: Some(format!("{title} {labels:?}")),
        labels,
        is_resolved: matches!(status.as_deref(), Some("resolved" | "recovered" | "closed" | "ok")),
        annotations: [("summary".into(), title), ("message".into(), text.to_string())].into(),
        ..Reported::default()
    }
}

/// As a whole name, so that `shop` is not found in `shop-staging`.
pub fn mentions(text: &str, name: &str) -> bool {
    let stands_alone = |(at, _): (usize, &str)| {
        let (before, after) = (text.get(..at).unwrap_or_default(), text.get(at + name.len()..).unwrap_or_default());
        !before.ends_with(is_in_name) && !after.starts_with(is_in_name)
    };
    name.contains(char::is_alphanumeric) && text.match_indices(name).any(stands_alone)
}

fn is_in_name(each: char) -> bool {
    each.is_alphanumeric() || each == '-' || each == '_'
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(text: &str) -> Reported {
        parse(text, &Settings { allow: vec!["High error rate".into(), "Kube*".into()], ..Settings::default() })
    }

    #[test]
    fn common_templates_give_a_name_a_status_and_labels() {
        let cases = [
            ("[FIRING:2] KubeJobFailed shop (https://am/#/alerts?namespace=x)", "KubeJobFailed shop", false, None),
            (":fire: *Resolved:* High error rate\n*Namespace:* `shop`", "High error rate", true, Some("shop")),
            ("Page\n[RESOLVED] (KubeJobFailed)\n - namespace = shop.", "KubeJobFailed", true, Some("shop")),
            ("Names are not resolved by DNS", "Names are not resolved by DNS", false, None),
        ];
        for (text, name, is_resolved, namespace) in cases {
            let alert = read(text);
            let found = (&*alert.name, alert.is_resolved, alert.labels.get("namespace").map(String::as_str));
            assert_eq!(found, (name, is_resolved, namespace), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_resolution_has_its_alerts_fingerprint(rest in "([ é*:=\\[\\]\n-]|pod|Kube|ok){0,12}") {
            let (firing, resolved) = (read(&format!("[FIRING:3] A{rest}")), read(&format!("[RESOLVED] A{rest}")));
            prop_assert_eq!(firing.fingerprint, resolved.fingerprint);
            prop_assert!(resolved.is_resolved && !firing.is_resolved);
        }
    }
}
