//! Which lines to fetch when there are too many to fetch them all.
//!
//! The newest lines show what is happening now. Lines that sound like trouble are then sought over the whole window,
//! each round leaving out the messages that filled the page before, and the oldest lines of those messages show when
//! they began. The store's own counts give each stream its true size and start.

use std::collections::HashMap;

use futures::future::{try_join, try_join_all};

use super::digests::Subject;
use super::{Backend, Filter, Group, Order, Page, Role, Row, floods};
use crate::limits;
use crate::sources::ReadError;

#[derive(Default)]
pub struct Sample {
    /// Lines of the same time are in the order in which they were written.
    pub lines: Vec<Line>,
    /// Empty if every line was read.
    pub streams: Vec<Group>,
    pub extent: Extent,
    pub warning: Option<String>,
}

pub struct Line {
    pub row: Row,
    /// Every earlier line like it was read too.
    pub is_dated: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Extent {
    #[default]
    Everything,
    AllTrouble,
    AllRareTrouble,
    SomeTrouble,
}

pub async fn take(backend: &impl Backend, filter: &Filter, subject: Subject<'_>) -> Result<Sample, ReadError> {
    if filter.fields.messages.is_empty() {
        return Err(filter.fields.missing(Role::Message));
    }
    let mut sample = Sample::default();
    let newest = backend.search(filter, Order::NewestFirst, limits::STORE_LINES).await?;
    let is_all = newest.rows.len() < limits::STORE_LINES;
    sample.add(newest, Order::NewestFirst, is_all);
    if !is_all {
        let by: Vec<_> = subject.stream_roles().iter().filter_map(|role| filter.fields.name(*role)).collect();
        (sample.streams, sample.extent) =
            try_join(backend.count(filter, &by), sample.seek_trouble(backend, filter)).await?;
    }
    Ok(sample)
}

impl Sample {
    async fn seek_trouble(&mut self, backend: &impl Backend, filter: &Filter) -> Result<Extent, ReadError> {
        let mut rest = Filter { only_trouble: true, ..filter.clone() };
        for round in 1..=limits::TROUBLE_ROUNDS {
            let page = backend.search(&rest, Order::NewestFirst, limits::TROUBLE_LINES).await?;
            if page.rows.len() < limits::TROUBLE_LINES {
                self.add(page, Order::NewestFirst, true);
                return Ok(if round == 1 { Extent::AllTrouble } else { Extent::AllRareTrouble });
            }
            let messages: Vec<_> = page.rows.iter().map(|row| filter.fields.message(&row.values)).collect();
            let floods = floods::among(&messages);
            self.add(page, Order::NewestFirst, false);
            let each: Vec<_> =
                floods.iter().map(|words| Filter { with_words: words.clone(), ..rest.clone() }).collect();
            let beginnings = each.iter().map(|flood| backend.search(flood, Order::OldestFirst, limits::FLOOD_LINES));
            for page in try_join_all(beginnings).await? {
                self.add(page, Order::OldestFirst, true);
            }
            if floods.is_empty() {
                break;
            }
            rest.without.extend(floods);
        }
        let oldest = backend.search(&rest, Order::OldestFirst, limits::TROUBLE_LINES).await?;
        let is_all = oldest.rows.len() < limits::TROUBLE_LINES;
        self.add(oldest, Order::OldestFirst, true);
        Ok(if is_all { Extent::AllRareTrouble } else { Extent::SomeTrouble })
    }

    /// Pages overlap. A line that one page holds twice was written twice.
    fn add(&mut self, mut page: Page, order: Order, is_dated: bool) {
        self.warning = self.warning.take().or(page.warning);
        if order == Order::NewestFirst {
            page.rows.reverse();
        }
        let mut known: HashMap<&Row, &mut bool> =
            self.lines.iter_mut().map(|Line { row, is_dated }| (&*row, is_dated)).collect();
        let is_known: Vec<_> =
            page.rows.iter().map(|row| known.get_mut(row).map(|dated| **dated |= is_dated).is_some()).collect();
        let fresh = page.rows.into_iter().zip(is_known).filter(|(_, is_known)| !is_known);
        self.lines.extend(fresh.map(|(row, _)| Line { row, is_dated }));
    }

    pub fn left_out(&self) -> Option<String> {
        let trouble = match self.extent {
            Extent::Everything => return self.warning.clone(),
            Extent::AllTrouble => "all that sound like trouble",
            Extent::AllRareTrouble => "the rarer errors; common errors are undercounted",
            Extent::SomeTrouble => "the first and last errors; errors in between may be missing",
        };
        let (read, all) = (self.lines.len(), self.streams.iter().map(|stream| stream.lines).sum::<u64>());
        let warning = self.warning.as_ref().map_or(String::new(), |warning| format!("; {warning}"));
        (all != read as u64 || !warning.is_empty())
            .then(|| format!("only {read} of {all} lines were read: the newest, and {trouble}{warning}"))
    }
}
