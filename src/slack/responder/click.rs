//! Acts on a stored click, if the person who clicked may.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::{Responder, notice};
use crate::evidence::Permitted;
use crate::investigation::Question;
use crate::investigation::audit::Audit;
use crate::investigation::past::{Incident, Judgement, Ruling};
use crate::limits;
use crate::paging::Page;
use crate::slack::access::{Place, Refusal};
use crate::slack::api::{SlackError, Thread, thread_link};
use crate::slack::controls::{Action, Controls};
use crate::slack::job::{Click, Conclusion, Job, Sender};
use crate::slack::message::Ts;
use crate::slack::reply::Reply;
use crate::slack::wording;
use crate::store::Record;

/// The last click that was acted on in a thread.
#[derive(Serialize, Deserialize)]
struct LastClick {
    ts: Ts,
    click: Click,
}

impl Record for LastClick {
    const COLLECTION: &str = "slack-clicks";
    const FORMAT: u32 = 1;
}

impl Responder {
    pub(super) async fn act(
        &self,
        sender: &Sender,
        click: Click,
        reply: &mut Reply<'_>,
        stop: &CancellationToken,
    ) -> anyhow::Result<Option<Conclusion>> {
        let thread = reply.job().thread.clone();
        let (name, audit) = match self.authorise(sender, &click, &thread).await? {
            Ok(authorised) => authorised,
            Err(refusal) => return Ok(Some(notice(refusal))),
        };
        // A page has its own guard, and one that failed may be tried again at once.
        if click.action != Action::Page && self.is_double(&click, reply.job()).await? {
            return Ok(None);
        }
        let redactor = self.investigator.redactor();
        let message = match click.action {
            Action::Right => self.judge(&audit.id, name, Ruling::Right, reply).await?,
            Action::Wrong | Action::RealCause => {
                self.judge(&audit.id, name, Ruling::wrong(&click.typed, redactor), reply).await?
            }
            Action::Page => self.page(sender, name, &audit).await?,
            Action::DigDeeper | Action::Postmortem => {
                let wants_postmortem = click.action == Action::Postmortem;
                let scope = audit.scope;
                let text = redactor.redact(&wording::asked_by_button(wants_postmortem, &scope));
                // The thread may have moved on to another place since that answer.
                let amend = |question| Question {
                    namespaces: scope.namespaces,
                    since: Some(limits::DEEPER_WINDOW).filter(|_| !wants_postmortem),
                    wants_postmortem,
                    ..question
                };
                return self.answer(sender, text, amend, reply, stop).await;
            }
        };
        Ok(Some(notice(message)))
    }

    /// Anyone who sees a button can press it. Gives their name and the answer that it is under, or why not.
    async fn authorise(
        &self,
        sender: &Sender,
        click: &Click,
        thread: &Thread,
    ) -> anyhow::Result<Result<(String, Audit), String>> {
        let workspace = &*self.workspace;
        let person = match workspace.person(&sender.user, limits::SLACK_PATIENCE).await {
            Err(error @ SlackError::Refused { .. }) => return Ok(Err(wording::unknown_asker(&error))),
            person => person?,
        };
        let audit = self.investigator.store().load::<Audit>(&click.answer).await?;
        // Alerts are answered in channels that take no questions, and those answers can still be judged and paged on.
        let is_question = matches!(click.action, Action::DigDeeper | Action::Postmortem);
        let is_invited = !is_question && audit.as_ref().is_some_and(|audit| audit.scope.alert.is_some());
        let place = Place { channel: &thread.channel, is_direct: thread.channel.starts_with('D'), is_shared: false };
        let admitted = (if is_invited { Ok(()) } else { workspace.access.admit_place(&place, &sender.user) })
            .and_then(|()| workspace.access.admit_person(&person, sender, &workspace.identity));
        if let Err(refusal) = admitted {
            tracing::info!(user = sender.user, ?refusal, "refused a click");
            return Ok(Err(wording::refusal(&refusal)));
        }
        let Some(audit) = audit.filter(|audit| audit.thread == thread.key()) else {
            return Ok(Err(wording::FORGOTTEN.into()));
        };
        let permitted = workspace.permitted(&thread.channel, &sender.user).await?;
        let may_see =
            |permitted: Permitted| permitted.includes(&audit.permitted).then_some(()).ok_or(Refusal::WiderAnswer);
        if let Err(refusal) = permitted.and_then(may_see) {
            tracing::info!(user = sender.user, ?refusal, "refused a click");
            return Ok(Err(wording::refusal(&refusal)));
        }
        let name = self.investigator.redactor().redact(person.label().unwrap_or(&sender.user));
        Ok(Ok((name.to_string(), audit)))
    }

    async fn is_double(&self, click: &Click, Job { thread, ts, .. }: &Job) -> anyhow::Result<bool> {
        let store = self.investigator.store();
        let last = store.load::<LastClick>(&thread.key()).await?.filter(|last| last.click == *click && last.ts != *ts);
        let gap = last.and_then(|last| Some(ts.time()?.duration_since(last.ts.time()?)));
        if gap.is_some_and(|gap| gap < limits::DOUBLE_CLICK) {
            return Ok(true);
        }
        store.save(&thread.key(), &LastClick { ts: ts.clone(), click: click.clone() }).await?;
        Ok(false)
    }

    async fn judge(&self, id: &str, by: String, ruling: Ruling, reply: &mut Reply<'_>) -> anyhow::Result<String> {
        let store = self.investigator.store();
        let Some(mut incident) = store.load::<Incident>(id).await? else { return Ok(wording::FORGOTTEN.into()) };
        let message = wording::judged(&by, &ruling);
        if ruling == (Ruling::Wrong { real_cause: None }) {
            reply.offer(Controls::real_cause(id.into()));
        }
        incident.judge(Judgement { by, at: Timestamp::now(), ruling }, store).await?;
        Ok(message)
    }

    /// A thread's pages share one queue, so no two are decided at once.
    async fn page(&self, sender: &Sender, by: String, audit: &Audit) -> anyhow::Result<String> {
        let store = self.investigator.store();
        let Some(pager) = self.pager.as_ref().filter(|pager| pager.allows(&sender.user)) else {
            tracing::info!(user = sender.user, "refused a page");
            return Ok(wording::may_not_page(&by, &sender.user));
        };
        if let Some(page) = store.load::<Page>(&audit.thread).await? {
            return Ok(wording::already_paged(&page));
        }
        if let Err(error) = pager.page(&audit.thread, thread_link(&audit.thread).as_deref(), &by, &audit.answer).await {
            tracing::error!(user = sender.user, "could not page: {error}");
            return Ok(wording::page_failed(&by, &error));
        }
        tracing::info!(user = sender.user, "paged");
        let page = Page { by, at: Timestamp::now() };
        store.save(&audit.thread, &page).await?;
        Ok(wording::paged(&page, &sender.user))
    }
}
