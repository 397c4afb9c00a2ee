//! Answers a stored mention: checks the asker, reads the thread, investigates, and narrates as it goes.

mod click;

use std::sync::Arc;

use async_trait::async_trait;
use tokio::sync::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::{Interval, MissedTickBehavior};
use tokio_util::sync::CancellationToken;

use super::api::SlackError;
use super::controls::Controls;
use super::job::{Conclusion, File, Headline, Job, Sender, Task};
use super::reply::Reply;
use super::{AlertTask, Workspace, context, wording};
use crate::evidence::Redacted;
use crate::investigation::audit::Audit;
use crate::investigation::{Investigator, Question, Terms, Update};
use crate::limits;
use crate::paging::Pager;
use crate::report::Answer;
use crate::store::{Handler, Lease, Record};

pub struct Responder {
    workspace: Arc<Workspace>,
    investigator: Arc<Investigator>,
    activity_pace: Mutex<Interval>,
    pager: Option<Pager>,
}

#[async_trait]
impl Handler for Responder {
    fn kind(&self) -> &'static str {
        Job::COLLECTION
    }

    async fn run(&self, lease: &Lease) -> anyhow::Result<()> {
        let mut reply = Reply::resume(&self.workspace, lease).await?;
        let conclusion = match (reply.job().progress.conclusion.clone(), reply.job().task.clone()) {
            (Some(conclusion), _) => Some(conclusion),
            (None, Task::Say(message)) => Some(notice(message)),
            (None, Task::Answer { sender, text }) => {
                self.answer(&sender, text, |question| question, &mut reply, lease.stop()).await?
            }
            (None, Task::Click { sender, click }) => self.act(&sender, click, &mut reply, lease.stop()).await?,
            (None, Task::Alert(task)) => Some(self.answer_alert(&task, &mut reply, lease.stop()).await?),
        };
        match conclusion {
            Some(conclusion) => reply.conclude(conclusion).await,
            None => Ok(()),
        }
    }

    async fn give_up(&self, lease: &Lease, reason: &str) -> anyhow::Result<()> {
        let message = wording::gave_up(&self.investigator.redactor().redact(reason));
        Reply::resume(&self.workspace, lease).await?.abandon(&message).await
    }
}

impl Responder {
    pub fn new(workspace: Arc<Workspace>, investigator: Arc<Investigator>) -> Self {
        let mut pace = tokio::time::interval(limits::ACTIVITY_INTERVAL);
        pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Self { workspace, investigator, activity_pace: Mutex::new(pace), pager: None }
    }

    pub fn paging(self, pager: Option<Pager>) -> Self {
        Self { pager, ..self }
    }

    /// Another bot gets no reply at all, so that two bots cannot keep each other talking.
    async fn answer(
        &self,
        sender: &Sender,
        text: Redacted,
        amend: impl FnOnce(Question) -> Question + Send,
        reply: &mut Reply<'_>,
        stop: &CancellationToken,
    ) -> anyhow::Result<Option<Conclusion>> {
        let (workspace, redactor) = (&*self.workspace, self.investigator.redactor());
        let Job { thread, ts, .. } = reply.job();
        let (person, (context, unread)) = tokio::join!(
            workspace.person(&sender.user, limits::SLACK_PATIENCE),
            context::read(workspace, thread, ts, redactor)
        );
        let person = match person {
            Ok(person) if person.is_bot => return Ok(None),
            Err(error @ SlackError::Refused { .. }) => return Ok(Some(notice(wording::unknown_asker(&error)))),
            person => person?,
        };
        let permitted = match workspace.admit(&person, sender, thread, ts, self.investigator.store()).await? {
            Ok(permitted) => permitted,
            Err(refusal) => {
                tracing::info!(user = sender.user, ?refusal, "refused a question");
                return Ok(Some(notice(wording::refusal(&refusal))));
            }
        };

        let asker = redactor.redact(person.label().unwrap_or(&sender.user)).to_string();
        let question = Question { context, ..Question::new(thread.key(), ts.to_string(), asker, permitted, text) };
        let question = amend(workspace.access.with_defaults(&thread.channel, question));
        let afterword = unread.map(|error| format!("\n\n{}", wording::unread_thread(&error))).unwrap_or_default();
        let terms = Terms { framing_chars: afterword.chars().count(), ..Terms::default() };
        let mut conclusion = self.investigate(&question, terms, reply, stop).await?;
        conclusion.message += &afterword;
        Ok(Some(conclusion))
    }

    async fn answer_alert(
        &self,
        task: &AlertTask,
        reply: &mut Reply<'_>,
        stop: &CancellationToken,
    ) -> anyhow::Result<Conclusion> {
        let Job { thread, ts, .. } = reply.job();
        let question =
            Question { thread: thread.key(), id: ts.to_string(), ..task.question(&self.workspace, &thread.channel) };
        let terms = Terms { without_model: !task.uses_model, framing_chars: task.framing("").chars().count() };
        let mut conclusion = self.investigate(&question, terms, reply, stop).await?;
        conclusion.message = task.framing(&conclusion.message);
        Ok(conclusion)
    }

    async fn investigate(
        &self,
        question: &Question,
        terms: Terms,
        reply: &mut Reply<'_>,
        stop: &CancellationToken,
    ) -> anyhow::Result<Conclusion> {
        let (updates, heard) = unbounded_channel();
        let done = CancellationToken::new();
        let investigate = async {
            let _signal = done.drop_guard_ref();
            self.investigator.answer_on(terms, question, &updates, stop).await
        };
        // Narration is not cut off when the answer is ready: an update still in flight could land on top of it.
        let (answer, ()) = tokio::try_join!(investigate, self.narrate(reply, heard, &done))?;

        reply.allow_links(&answer.links);
        // An answer that was stopped before anything was read has no record for a click to find.
        if !answer.coverage.is_empty() {
            reply.offer(Controls::under(&answer, Audit::id_of(&question.thread, &question.id), self.pager.is_some()));
        }
        let headline = headline(&answer);
        let postmortem = answer.postmortem.filter(|text| !text.is_empty());
        let postmortem = postmortem.map(|text| File { name: answer.postmortem_file_name, text });
        Ok(Conclusion { message: answer.message, headline, postmortem, chart: answer.chart })
    }

    async fn narrate(
        &self,
        reply: &mut Reply<'_>,
        mut heard: UnboundedReceiver<Update>,
        done: &CancellationToken,
    ) -> anyhow::Result<()> {
        let mut activity = wording::FIRST_ACTIVITY.to_owned();
        let mut is_shown = true;
        let mut preliminary = None;
        loop {
            tokio::select! {
                biased;
                () = done.cancelled() => return Ok(()),
                Some(update) = heard.recv() => match update {
                    Update::Preliminary(answer) => preliminary = Some(answer),
                    Update::Activity(latest) => (activity, is_shown) = (latest, false),
                },
                // After the branch above, so that updates which came together cost one write.
                Some(answer) = async { preliminary.take() } => {
                    reply.allow_links(&answer.links);
                    reply.show_preliminary(&answer.message, &headline(&answer), &activity).await?;
                    is_shown = true;
                }
                _ = async { self.activity_pace.lock().await.tick().await }, if !is_shown => {
                    reply.show_status(&wording::preliminary(&activity)).await?;
                    is_shown = true;
                }
            }
        }
    }
}

fn headline(answer: &Answer) -> Headline {
    let cause = answer.causes.first();
    let object = cause.map(|cause| format!("{} {}", cause.object.cluster, cause.object));
    Headline { object, correction: wording::correction(cause) }
}

fn notice(message: String) -> Conclusion {
    Conclusion { message, headline: Headline::default(), postmortem: None, chart: None }
}
