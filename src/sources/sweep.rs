//! Reads in flight. They go on while the caller does something else, and stop when it drops them.

use std::collections::HashMap;

use tokio::task::{Id, JoinSet};
use tracing::Instrument;

use super::{ReadContext, Reading, Sources};
use crate::evidence::{Coverage, Facts, Failure, FailureKind, Outcome, Read};
use crate::limits;

pub struct Sweep<'a> {
    sources: &'a Sources,
    context: &'a ReadContext,
    tasks: JoinSet<Reading>,
    pending: HashMap<Id, Pending>,
}

struct Pending {
    source: &'static str,
    read: Read,
    need: Need,
}

#[derive(Clone, Copy, PartialEq)]
enum Need {
    Essential,
    /// Logs come through each node's kubelet, so one dead node can hang them while the rest of the cluster answers.
    UnlessStalled,
    Optional,
}

impl<'a> Sweep<'a> {
    pub fn new(sources: &'a Sources, context: &'a ReadContext) -> Self {
        Self { sources, context, tasks: JoinSet::new(), pending: HashMap::new() }
    }

    /// Starts each read that has not been attempted, at every source that offers it.
    pub fn launch(&mut self, reads: Vec<Read>, facts: &mut Facts) {
        for read in reads.into_iter().filter(|read| facts.attempted.insert(read.clone())) {
            for guarded in self.sources.offering(&self.context.cluster, &read) {
                let need = match read {
                    _ if !guarded.source.is_primary() => Need::Optional,
                    Read::Applications { .. } => Need::Optional,
                    Read::ContainerLogs { .. } => Need::UnlessStalled,
                    _ => Need::Essential,
                };
                let pending = Pending { source: guarded.source.name(), read: read.clone(), need };
                let (guarded, read, context) = (guarded.clone(), read.clone(), self.context.clone());
                let task = self.tasks.spawn(async move { guarded.read(&read, &context).await }.in_current_span());
                self.pending.insert(task.id(), pending);
            }
        }
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn pending(&self) -> impl Iterator<Item = &Read> {
        self.pending.values().map(|pending| &pending.read)
    }

    /// Waits for the primary sources, and takes what the others have sent by then.
    pub async fn wait_for_primary(&mut self, facts: &mut Facts) {
        while self.needs(Need::Essential) {
            self.take_next(facts).await;
        }
        while self.needs(Need::UnlessStalled) {
            if tokio::time::timeout(limits::LOG_STALL, self.take_next(facts)).await.is_err() {
                self.pending.values_mut().for_each(|pending| pending.need = Need::Optional);
            }
        }
        put_in_order(facts);
    }

    /// Waits for every read, or until `give_up` ends. Reads that are still out can be waited for again.
    pub async fn wait_for_all(&mut self, facts: &mut Facts, give_up: impl Future<Output = ()>) {
        let all = async {
            while !self.is_idle() {
                self.take_next(facts).await;
            }
        };
        tokio::select! {
            biased;
            () = all => {}
            () = give_up => {}
        }
        put_in_order(facts);
    }

    fn needs(&self, need: Need) -> bool {
        self.pending.values().any(|pending| pending.need == need)
    }

    async fn take_next(&mut self, facts: &mut Facts) {
        match self.tasks.join_next_with_id().await {
            Some(Ok((id, reading))) => {
                self.pending.remove(&id);
                facts.coverage.push(reading.coverage);
                reading.data.into_iter().for_each(|data| facts.add(data));
            }
            Some(Err(crash)) => {
                let Some(Pending { source, read, .. }) = self.pending.remove(&crash.id()) else { return };
                let detail = self.context.redactor.redact("a bug in Inquest stopped this read; see its log");
                let outcome = Outcome::Failed(Failure { kind: FailureKind::Rejected, detail });
                facts.coverage.push(Coverage { source, read, outcome });
            }
            None => self.pending.clear(),
        }
    }
}

/// No answer may depend on which read came back first, or count a series twice because two reads overlapped.
fn put_in_order(facts: &mut Facts) {
    facts.coverage.sort_by(|a, b| (&a.read, a.source).cmp(&(&b.read, b.source)));
    facts.metrics.sort_by(|a, b| {
        (a.signal, a.span, &a.labels, a.origin.source).cmp(&(b.signal, b.span, &b.labels, b.origin.source))
    });
    facts.metrics.dedup_by(|a, b| a.signal.is_some() && (a.signal, a.span, &a.labels) == (b.signal, b.span, &b.labels));
    facts.alerts.sort_by(|a, b| (&a.labels, a.origin.source).cmp(&(&b.labels, b.origin.source)));
    facts.applications.sort_by(|a, b| (&a.name, a.origin.source).cmp(&(&b.name, b.origin.source)));
    facts.changes.sort_by(|a, b| (a.at, &a.object, a.origin.source).cmp(&(b.at, &b.object, b.origin.source)));
}
