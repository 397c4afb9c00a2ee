//! The `alerts` section of the config: which alerts are taken, and where they go.

use std::collections::BTreeMap;

use anyhow::ensure;
use secrecy::SecretString;
use serde::Deserialize;

use crate::evidence::Trigger;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Where a webhook's alert goes if no route takes it.
    pub channel: Option<String>,
    /// Alert names, in which `*` stands for any text.
    pub allow: Vec<String>,
    /// The first that matches wins.
    pub routes: Vec<Route>,
    /// Channels in which other bots' messages are read as alerts.
    pub watch: Vec<String>,
    /// Model runs.
    pub per_hour: u32,
    pub per_day: u32,
    pub pagerduty_secret: Option<SecretString>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Route {
    pub labels: BTreeMap<String, String>,
    pub channel: String,
}

impl Default for Settings {
    fn default() -> Self {
        let (allow, routes, watch) = Default::default();
        Self { channel: None, allow, routes, watch, per_hour: 2, per_day: 10, pagerduty_secret: None }
    }
}

impl Settings {
    pub fn validate(&self) -> anyhow::Result<()> {
        let has_allowlist = self.allow.iter().any(|name| !name.trim().is_empty());
        ensure!(
            has_allowlist || self.channels().next().is_none(),
            "alerts.allow is empty: list the names of the alerts to investigate, such as [KubePodCrashLooping]"
        );
        ensure!(
            !has_allowlist || self.channels().next().is_some(),
            "alerts have nowhere to go: set alerts.channel to a channel's id, or list channels in alerts.watch"
        );
        for id in self.channels() {
            ensure!(
                id.starts_with(['C', 'G']) && id.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit()),
                "alerts names the channel {id:?}, but takes ids such as C0123456789, which end a channel's details"
            );
        }
        Ok(())
    }

    pub fn channels(&self) -> impl Iterator<Item = &String> {
        self.channel.iter().chain(self.routes.iter().map(|route| &route.channel)).chain(&self.watch)
    }

    pub fn takes_webhooks(&self) -> bool {
        self.channel.is_some() || !self.routes.is_empty()
    }

    pub(super) fn allows(&self, name: &str) -> bool {
        self.allow.iter().any(|pattern| fits(pattern.trim(), name))
    }

    pub(super) fn channel_for(&self, alert: &Trigger) -> Option<&str> {
        let has = |(label, pattern): (&String, &String)| alert.label(label).is_some_and(|value| fits(pattern, value));
        let route = self.routes.iter().find(|route| route.labels.iter().all(has));
        route.map(|route| route.channel.as_str()).or(self.channel.as_deref())
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_star_stands_for_any_text(pattern in "[aé*]{0,5}", text in "[aé]{0,6}") {
            let expression = regex::Regex::new(&format!("^{}$", pattern.replace('*', ".*"))).unwrap();
            prop_assert_eq!(super::fits(&pattern, &text), expression.is_match(&text));
        }
    }
}
