//! Decides which alerts are taken, and stores them.

use async_trait::async_trait;
use jiff::Timestamp;

use super::Settings;
use super::notice::{Notice, key};
use super::payload::{Labels, Reported, chat};
use crate::evidence::text::clip;
use crate::evidence::{Redacted, Redactor, Trigger};
use crate::limits;
use crate::slack::{Thread, Watcher};
use crate::sources::redact_labels;
use crate::store::{Priority, Store, StoreError};

pub struct Intake {
    pub(super) settings: Settings,
    store: Store,
    redactor: Redactor,
}

impl Intake {
    pub fn new(settings: &Settings, store: Store, redactor: Redactor) -> Self {
        Self { settings: settings.clone(), store, redactor }
    }

    /// False if the alert is not one to investigate. `posted` is the alert bot's message that it was read from.
    pub(super) async fn accept(&self, reported: Reported, posted: Option<&Thread>) -> Result<bool, StoreError> {
        if !self.settings.allows(&reported.name) {
            return Ok(false);
        }
        let received_at = Timestamp::now();
        let identity = reported.fingerprint.clone().unwrap_or_else(|| key(&(&reported.name, &reported.labels)));
        let (episode, event) = (reported.started_at.filter(|_| reported.event.is_none()), reported.event.clone());
        let alert = self.redact(reported, received_at);
        let Some(channel) = posted.map(|thread| &*thread.channel).or(self.settings.channel_for(&alert)) else {
            return Ok(false);
        };
        let notice = Notice {
            channel: channel.into(),
            fingerprint: key(&(alert.cluster(), identity)),
            episode,
            message: posted.map(|thread| thread.ts.clone()),
            received_at,
            alert,
        };
        if notice.is_about_inquest() {
            return Ok(false);
        }
        // One repeat in each period gets through, as proof that the alert still fires.
        let period = event.is_none().then(|| received_at.as_second() / limits::ALERT_REPEAT_PERIOD.as_secs());
        let is_resolved = notice.alert.resolved_at.is_some();
        let turns = self.turns(&key(&(channel, &notice.fingerprint)), is_resolved).await?;
        let id = key(&(channel, &notice.fingerprint, episode, event, is_resolved, period, turns));
        self.store.enqueue(&format!("alerts:{channel}"), &format!("alert:{id}"), Priority::Background, &notice).await?;
        Ok(true)
    }

    /// How often an alert has gone from firing to resolved or back, so that firing again is not taken for a repeat.
    async fn turns(&self, alert: &str, is_resolved: bool) -> Result<i64, StoreError> {
        let (counter, lifetime) = (format!("alert-turns:{alert}"), limits::ALERT_SILENCE.unsigned_abs());
        let turns = self.store.add(&counter, 0, lifetime).await?;
        if (turns % 2 == 1) == is_resolved { Ok(turns) } else { self.store.add(&counter, 1, lifetime).await }
    }

    fn redact(&self, reported: Reported, now: Timestamp) -> Trigger {
        // Clipped after redaction, because half of a secret might not be recognised.
        let bounded = |text: Redacted| match text.len() > limits::ALERT_TEXT_CHARS {
            true => self.redactor.redact(&clip(&text, limits::ALERT_TEXT_CHARS)),
            false => text,
        };
        let all = |labels: Labels| {
            let labels = redact_labels(labels.into_iter().take(limits::ALERT_LABELS).collect(), &self.redactor);
            labels.into_iter().map(|(name, value)| (name, bounded(value))).collect()
        };
        let expression = reported.expression.filter(|expression| expression.len() <= limits::ALERT_EXPRESSION_BYTES);
        Trigger {
            name: bounded(self.redactor.redact(&reported.name)),
            labels: all(reported.labels),
            annotations: all(reported.annotations),
            started_at: reported.started_at,
            resolved_at: reported.is_resolved.then_some(now),
            expression: expression.map(|expression| self.redactor.redact(&expression)),
        }
    }
}

#[async_trait]
impl Watcher for Intake {
    fn watches(&self, channel: &str) -> bool {
        self.settings.watch.iter().any(|watched| watched == channel)
    }

    async fn hear(&self, message: &Thread, words: &str) -> anyhow::Result<()> {
        let (started_at, event) = (message.ts.time(), Some(message.ts.to_string()));
        self.accept(Reported { started_at, event, ..chat::parse(words, &self.settings) }, Some(message)).await?;
        Ok(())
    }
}
