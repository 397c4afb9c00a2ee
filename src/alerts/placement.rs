//! Finds an incident its thread: under the alert if a bot has posted it, or else under a card of our own.

use jiff::Timestamp;

use super::incident::{Incident, Root};
use super::payload::chat;
use super::{Settings, wording};
use crate::limits;
use crate::slack::{Board, Post, Workspace};
use crate::store::Lease;

pub async fn place(workspace: &Workspace, incident: &Incident, lease: &Lease) -> anyhow::Result<Root> {
    let board = Board { workspace, channel: &incident.channel, thread: None, name: &incident.id };
    let mut posts = board.read().await?;
    // The alert bot is told at the same moment as we are, and may be a little slower.
    let due = incident.opened_at + limits::ALERT_POST_WAIT;
    if find(&posts, incident).is_none()
        && posts.iter().any(|post| matches!(post, Post::Bot { .. }))
        && let Ok(wait) = Timestamp::now().duration_until(due).min(limits::ALERT_POST_WAIT).try_into()
    {
        tokio::time::sleep(wait).await;
        posts = board.read().await?;
    }
    match find(&posts, incident) {
        Some(root) => Ok(root),
        None => Ok(Root { ts: board.post(&wording::card(incident), lease).await?, is_ours: true }),
    }
}

fn find(posts: &[Post], incident: &Incident) -> Option<Root> {
    let ours = posts.iter().find_map(Post::card).map(|ts| Root { ts: ts.clone(), is_ours: true });
    let alert = &incident.lead;
    let (namespace, host) = (alert.namespace(), alert.host());
    let mut places = alert.workloads().take(1).chain(namespace.as_deref()).chain(host.as_deref()).peekable();
    let places: Option<Vec<&str>> = places.peek().is_some().then(|| places.collect());
    let earliest = alert.started_at.unwrap_or(incident.opened_at) - limits::ALERT_POST_LEAD;
    let is_this_alert = |words: &str| {
        let mut names = [&alert.name].into_iter().chain(alert.annotations.get("summary"));
        let read = chat::parse(words, &Settings::default());
        let contradicts = |label| read.labels.get(label).zip(alert.label(label)).is_some_and(|(a, b)| a != b);
        names.any(|name| chat::mentions(words, name))
            && places.as_ref().is_none_or(|places| places.iter().any(|place| chat::mentions(words, place)))
            && !read.is_resolved
            && !["cluster", "namespace"].into_iter().any(contradicts)
    };
    ours.or_else(|| {
        posts.iter().find_map(|post| match post {
            Post::Bot { ts, words } if ts.time() >= Some(earliest) && is_this_alert(words) => {
                Some(Root { ts: ts.clone(), is_ours: false })
            }
            _ => None,
        })
    })
}
