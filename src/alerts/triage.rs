//! Decides whether an alert opens a thread, joins one or ends one.

use std::sync::Arc;

use async_trait::async_trait;

use super::card::Redraw;
use super::incident::{Incident, Pointer};
use super::notice::{Notice, key};
use super::{Settings, placement, throttle, wording};
use crate::evidence::Trigger;
use crate::investigation::{Investigator, Survey, Surveyor};
use crate::limits;
use crate::slack::{AlertTask, Task, Thread, Workspace};
use crate::store::{Handler, Lease, Priority, Record, Store, StoreError};

pub struct Triage {
    settings: Settings,
    store: Store,
    workspace: Arc<Workspace>,
    investigator: Arc<Investigator>,
    surveyor: Surveyor,
}

/// What an alert may have in common with an incident.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    CronJob,
    Cause,
    Fingerprint,
    Place,
}

#[async_trait]
impl Handler for Triage {
    fn kind(&self) -> &'static str {
        Notice::COLLECTION
    }

    async fn run(&self, lease: &Lease) -> anyhow::Result<()> {
        let notice: Notice = lease.job()?;
        let own = key(&(&notice.channel, &notice.fingerprint));
        let mut incident = match (self.follow(&own).await?, notice.alert.resolved_at) {
            (None, Some(_)) => return Ok(()),
            (Some(incident), Some(_)) => self.resolve(incident, &notice),
            (Some(incident), None) if incident.knows(&notice) => {
                self.point(&own, &incident).await?;
                Incident { heard_at: notice.received_at.max(incident.heard_at), ..incident }
            }
            (_, None) => self.admit(&notice, own).await?,
        };
        self.store.save(&incident.id, &incident).await?;
        self.deliver(&mut incident, lease).await
    }

    async fn give_up(&self, lease: &Lease, reason: &str) -> anyhow::Result<()> {
        let Notice { channel, alert, .. } = lease.job()?;
        tracing::error!(channel, alert = &*alert.name, "an alert did not reach Slack: {reason}");
        Ok(())
    }
}

impl Triage {
    pub fn new(settings: &Settings, store: Store, workspace: Arc<Workspace>, investigator: Arc<Investigator>) -> Self {
        let surveyor = Surveyor::new(investigator.clone());
        Self { settings: settings.clone(), store, workspace, investigator, surveyor }
    }

    /// A new episode.
    async fn admit(&self, notice: &Notice, own: String) -> Result<Incident, StoreError> {
        let task = self.task(&notice.alert);
        let question = task.question(&self.workspace, &notice.channel);
        let survey = self.surveyor.survey(&question).await;
        let ties = ties(notice, &survey, own);
        let found = self.find(notice, &survey, &ties).await?;
        let is_news = found.as_ref().is_none_or(|incident| incident.suspect.is_none() && survey.suspect.is_some());
        let mut incident = found.unwrap_or_else(|| Incident::new(notice));
        if is_news {
            incident.add(notice);
            (incident.lead, incident.suspect) = (notice.alert.clone(), survey.suspect.clone());
            incident.send(None, self.investigation(task, &survey).await?);
        } else {
            join(&mut incident, notice);
        }
        for (tie, key) in &ties {
            // A cause leads only to an incident that has it.
            if *tie != Tie::Cause || !differ(&incident, &survey) {
                self.point(key, &incident).await?;
            }
        }
        Ok(incident)
    }

    async fn find(
        &self,
        notice: &Notice,
        survey: &Survey,
        ties: &[(Tie, String)],
    ) -> Result<Option<Incident>, StoreError> {
        for (tie, key) in ties {
            let fits = |each: &Incident| each.is_open_to(notice) && (*tie == Tie::CronJob || !differ(each, survey));
            if let Some(incident) = self.follow(key).await?.filter(fits) {
                return Ok(Some(incident));
            }
        }
        Ok(None)
    }

    fn task(&self, alert: &Trigger) -> AlertTask {
        let redactor = self.investigator.redactor();
        AlertTask {
            text: redactor.redact(&wording::question(alert)),
            hints: redactor.redact(&wording::hints(alert)),
            alert: alert.clone(),
            uses_model: false,
            preface: Vec::new(),
            afterword: None,
        }
    }

    async fn investigation(&self, mut task: AlertTask, survey: &Survey) -> Result<Task, StoreError> {
        task.preface.extend(survey.other_cluster.as_ref().map(|read| wording::other_cluster(&task.alert, read)));
        if self.investigator.has_model() {
            match throttle::take_run(&self.settings, &self.store).await? {
                Ok(()) => task.uses_model = true,
                Err(setting) => task.afterword = Some(wording::throttled(setting)),
            }
        }
        Ok(Task::Alert(Box::new(task)))
    }

    /// Each step is safe to repeat, and a later notice finishes what an earlier one could not.
    async fn deliver(&self, incident: &mut Incident, lease: &Lease) -> anyhow::Result<()> {
        let root = match &incident.root {
            Some(root) => root.ts.clone(),
            None => {
                let root = placement::place(&self.workspace, incident, lease).await?;
                incident.root.insert(root).ts.clone()
            }
        };
        if !incident.outbox.is_empty() {
            self.store.save(&incident.id, incident).await?;
            let own = Thread { channel: incident.channel.clone(), ts: root };
            for errand in std::mem::take(&mut incident.outbox) {
                let thread = Thread { channel: incident.channel.clone(), ts: errand.under.unwrap_or(own.ts.clone()) };
                errand.task.enqueue_unasked(&self.store, thread, &errand.id, &own).await?;
            }
            self.store.save(&incident.id, incident).await?;
        }
        if incident.revision > 1 {
            let (queue, job) = (format!("alert-card:{}", incident.id), Redraw { incident: incident.id.clone() });
            self.store.enqueue(&queue, &format!("{queue}:{}", incident.revision), Priority::Background, &job).await?;
        }
        Ok(())
    }

    async fn follow(&self, key: &str) -> Result<Option<Incident>, StoreError> {
        match self.store.load::<Pointer>(key).await? {
            Some(pointer) => self.store.load(&pointer.incident).await,
            None => Ok(None),
        }
    }

    async fn point(&self, key: &str, incident: &Incident) -> Result<(), StoreError> {
        self.store.save(key, &Pointer { incident: incident.id.clone() }).await
    }

    fn resolve(&self, mut incident: Incident, notice: &Notice) -> Incident {
        if incident.resolve(notice) && !incident.is_firing() && incident.relapses < limits::ALERT_RELAPSES {
            let mut task = self.task(&Trigger { resolved_at: Some(notice.received_at), ..incident.lead.clone() });
            task.preface.push(wording::resolved(&incident));
            incident.send(None, Task::Alert(Box::new(task)));
        }
        incident
    }
}

/// The strongest first.
fn ties(notice: &Notice, survey: &Survey, own: String) -> Vec<(Tie, String)> {
    let Notice { channel, alert, .. } = notice;
    // Alerts from a cluster that was not read must not pass for those of the one that was.
    let within = (channel, survey.other_cluster.as_ref().and(alert.cluster()));
    let cron_job = notice.cron_job().map(|name| key(&(channel, alert.cluster(), alert.namespace(), name)));
    let cause = survey.suspect.as_ref().map(|suspect| key(&(within, &suspect.object)));
    let place = match survey.subjects.is_empty() {
        false => Some(key(&(within, &survey.subjects))),
        true => {
            let labels = alert.labels.iter().filter(|(name, _)| !matches!(name.as_str(), "alertname" | "severity"));
            let name = alert.namespace().is_none().then_some(&alert.name);
            Some(key(&(within, name, labels.collect::<Vec<_>>()))).filter(|_| notice.episode.is_some())
        }
    };
    let ties = [(Tie::CronJob, cron_job), (Tie::Cause, cause), (Tie::Fingerprint, Some(own)), (Tie::Place, place)];
    ties.into_iter().filter_map(|(tie, key)| Some((tie, key?))).collect()
}

fn differ(incident: &Incident, survey: &Survey) -> bool {
    incident.suspect.as_ref().zip(survey.suspect.as_ref()).is_some_and(|(old, new)| old.object != new.object)
}

/// The card lists it. People are told only of a relapse, or of a new alert after a lull.
fn join(incident: &mut Incident, notice: &Notice) {
    let name = &*notice.alert.name;
    let is_relapse = !incident.is_firing();
    let is_late = notice.received_at.duration_since(incident.changed_at) > limits::ALERT_LULL
        && !incident.members.iter().any(|member| member.name == name);
    if notice.message.is_some() && incident.has_by_webhook(name) {
        incident.revision += 1;
    } else {
        incident.add(notice);
    }
    incident.relapses += u32::from(is_relapse);
    if is_relapse && incident.relapses <= limits::ALERT_RELAPSES {
        incident.send(None, Task::Say(wording::relapse(name, incident.relapses == limits::ALERT_RELAPSES)));
    } else if is_late {
        incident.send(None, Task::Say(wording::joined(name)));
    }
    if notice.message.is_some() && notice.message.as_ref() != incident.root.as_ref().map(|root| &root.ts) {
        incident.send(notice.message.clone(), Task::Say(wording::see_other_thread(incident, notice.received_at)));
    }
}
