//! Reads what the diagnosis wants, round after round.

use std::future::pending;

use tokio::time::{Instant, sleep_until};

use crate::diagnosis::wanted_reads;
use crate::evidence::{Data, Facts, Read, Scope, Trigger};
use crate::limits;
use crate::sources::{ReadContext, Sources, Sweep};

/// Reads in hand. A slow source does not hold up the first answer.
pub struct Gathering<'a> {
    scope: &'a Scope,
    sweep: Sweep<'a>,
    pub facts: Facts,
}

impl<'a> Gathering<'a> {
    /// Returns when everything is read, or when only slow secondary sources are left. `extra` joins the first round.
    pub async fn start(sources: &'a Sources, scope: &'a Scope, context: &'a ReadContext, extra: Vec<Read>) -> Self {
        Self::resume(sources, scope, context, extra, Facts::default()).await
    }

    /// Reads only what `facts` lacks.
    pub async fn resume(
        sources: &'a Sources,
        scope: &'a Scope,
        context: &'a ReadContext,
        extra: Vec<Read>,
        facts: Facts,
    ) -> Self {
        let mut gathering = Self { scope, sweep: Sweep::new(sources, context), facts };
        gathering.facts.add(Data::Alerts(Vec::from_iter(scope.alert.as_ref().and_then(Trigger::firing))));
        let first = wanted_reads(&gathering.facts, scope).into_iter().chain(extra).collect();
        gathering.sweep.launch(first, &mut gathering.facts);
        gathering.sweep.wait_for_primary(&mut gathering.facts).await;
        // Secondary reads run on beside the later rounds. They share one grace, however many rounds they lead to.
        let mut grace_ends = None;
        for _ in 1..limits::SWEEP_ROUNDS {
            if !gathering.launch_wanted() {
                gathering.wait_for_secondary(&mut grace_ends).await;
                if !gathering.launch_wanted() {
                    return gathering;
                }
            }
            gathering.sweep.wait_for_primary(&mut gathering.facts).await;
        }
        gathering.wait_for_secondary(&mut grace_ends).await;
        gathering
    }

    /// Whether [`Self::finish`] has anything to wait for.
    pub fn is_waiting(&self) -> bool {
        !self.sweep.is_idle()
    }

    pub fn awaits_container_logs(&self) -> bool {
        self.sweep.pending().any(|read| matches!(read, Read::ContainerLogs { .. }))
    }

    /// Waits for the slow sources, and for what their answers make the diagnosis want.
    pub async fn finish(mut self) -> Facts {
        for round in 1..=limits::SWEEP_ROUNDS {
            if !self.is_waiting() {
                break;
            }
            self.sweep.wait_for_all(&mut self.facts, pending()).await;
            if round < limits::SWEEP_ROUNDS {
                self.launch_wanted();
            }
        }
        self.facts
    }

    /// Whether the diagnosis wanted anything more.
    fn launch_wanted(&mut self) -> bool {
        let attempted = self.facts.attempted.len();
        self.sweep.launch(wanted_reads(&self.facts, self.scope), &mut self.facts);
        self.facts.attempted.len() > attempted
    }

    async fn wait_for_secondary(&mut self, grace_ends: &mut Option<Instant>) {
        let ends = *grace_ends.get_or_insert_with(|| Instant::now() + limits::SECONDARY_GRACE);
        self.sweep.wait_for_all(&mut self.facts, sleep_until(ends)).await;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use tokio::sync::Notify;

    use super::*;
    use crate::evidence::{Cluster, Permitted, Redactor, Window};
    use crate::sources::{Found, ReadError, Source};

    struct SlowAlerts(Arc<Notify>);

    #[async_trait::async_trait]
    impl Source for SlowAlerts {
        fn name(&self) -> &'static str {
            "slow"
        }

        fn offers(&self, read: &Read) -> bool {
            *read == Read::FiringAlerts
        }

        async fn read(&self, _: &Read, _: &ReadContext) -> Result<Found, ReadError> {
            self.0.notified().await;
            Ok(Data::Alerts(Vec::new()).into())
        }

        async fn check(&self, _: &ReadContext) -> Result<String, ReadError> {
            Ok(String::new())
        }
    }

    #[tokio::test]
    async fn a_slow_secondary_source_misses_the_first_answer_and_joins_the_last() {
        let (cluster, reply) = (Cluster::unnamed(), Arc::new(Notify::new()));
        let sources = Sources::new(vec![(cluster.clone(), Box::new(SlowAlerts(reply.clone())))], limits::READ_TIMEOUT);
        let window = Window { start: sources.now(), end: sources.now() };
        let scope = Scope {
            cluster: cluster.clone(),
            namespaces: vec![],
            subjects: vec![],
            unknown: None,
            window,
            alert: None,
        };
        let context = ReadContext::new(cluster, Permitted::Everything, window, &Redactor::default());

        let gathering = Gathering::start(&sources, &scope, &context, vec![Read::FiringAlerts]).await;
        assert!(gathering.is_waiting() && gathering.facts.coverage.is_empty());
        reply.notify_one();
        assert!(gathering.finish().await.coverage[0].outcome.is_complete());
    }
}
