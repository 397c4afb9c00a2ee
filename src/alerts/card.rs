//! Keeps one message up to date with an incident's alerts. Slack notifies nobody of an edit.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::incident::Incident;
use super::wording;
use crate::limits;
use crate::slack::{Board, Post, Ts, Workspace};
use crate::store::{Handler, Lease, Record, Store};

/// Has a queue of its own, so that Slack's rate limit on edits never holds up a new alert.
#[derive(Serialize, Deserialize)]
pub struct Redraw {
    pub incident: String,
}

impl Record for Redraw {
    const COLLECTION: &str = "alert-redraw";
    const FORMAT: u32 = 1;
}

#[derive(Serialize, Deserialize)]
struct Card {
    ts: Ts,
    revision: u32,
}

impl Record for Card {
    const COLLECTION: &str = "alert-cards";
    const FORMAT: u32 = 1;
}

pub struct Cards {
    pub store: Store,
    pub workspace: Arc<Workspace>,
}

#[async_trait]
impl Handler for Cards {
    fn kind(&self) -> &'static str {
        Redraw::COLLECTION
    }

    async fn run(&self, lease: &Lease) -> anyhow::Result<()> {
        let Redraw { incident: id } = lease.job()?;
        let card: Option<Card> = self.store.load(&id).await?;
        let drawn = card.as_ref().map(|card| card.revision);
        if self.store.load::<Incident>(&id).await?.map(|incident| incident.revision) <= drawn {
            return Ok(());
        }
        // The rest of a storm arrives meanwhile, and costs no edit of its own.
        tokio::time::sleep(limits::ALERT_CARD_PAUSE).await;
        let Some(incident) = self.store.load::<Incident>(&id).await? else { return Ok(()) };
        let Some(root) = &incident.root else { return Ok(()) };
        let board = Board { workspace: &self.workspace, channel: &incident.channel, thread: Some(&root.ts), name: &id };
        let existing = match card {
            Some(card) => Some(card.ts),
            None if root.is_ours => Some(root.ts.clone()),
            // Another bot's message says as much as a card would.
            None if incident.members.len() == 1 && incident.relapses < limits::ALERT_RELAPSES => return Ok(()),
            None => board.read().await?.iter().find_map(Post::card).cloned(),
        };
        let text = wording::card(&incident);
        let ts = match existing {
            Some(ts) => board.update(&ts, &text).await.map(|()| ts)?,
            None => board.post(&text, lease).await?,
        };
        Ok(self.store.save(&id, &Card { ts, revision: incident.revision }).await?)
    }

    async fn give_up(&self, _: &Lease, reason: &str) -> anyhow::Result<()> {
        tracing::warn!("an alert's card is out of date: {reason}");
        Ok(())
    }
}
