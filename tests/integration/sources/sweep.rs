//! The rules that `Sources` holds every source to.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use async_trait::async_trait;
use inquest::evidence::{Cluster, Data, Facts, Kind, Permitted, Read, Signal, Span};
use inquest::limits;
use inquest::sources::{Found, ReadContext, ReadError, Source, Sources, Sweep};
use tokio::sync::Semaphore;

use super::{context, logs, name, pods, read, summary};

/// Answers every read with nothing, once the test lets it.
struct Gated {
    is_primary: bool,
    gate: Arc<Gate>,
}

struct Gate {
    passes: Semaphore,
    arrived: AtomicUsize,
}

#[async_trait]
impl Source for Gated {
    fn name(&self) -> &'static str {
        if self.is_primary { "primary" } else { "secondary" }
    }

    fn is_primary(&self) -> bool {
        self.is_primary
    }

    fn offers(&self, read: &Read) -> bool {
        !matches!(read, Read::Runbooks { .. })
    }

    async fn read(&self, _read: &Read, _context: &ReadContext) -> Result<Found, ReadError> {
        self.gate.arrived.fetch_add(1, Ordering::SeqCst);
        self.gate.passes.acquire().await.unwrap().forget();
        Ok(Data::Objects(Vec::new()).into())
    }

    async fn check(&self, _context: &ReadContext) -> Result<String, ReadError> {
        Ok(String::new())
    }
}

fn gated(cluster: &str, is_primary: bool, passes: usize) -> ((Cluster, Box<dyn Source>), Arc<Gate>) {
    let gate = Arc::new(Gate { passes: Semaphore::new(passes), arrived: AtomicUsize::new(0) });
    ((Cluster::new(cluster), Box::new(Gated { is_primary, gate: gate.clone() })), gate)
}

const NO_LIMIT: Duration = Duration::from_secs(3_600);

#[tokio::test]
async fn a_read_outside_the_permitted_scope_never_reaches_a_source() {
    let (source, gate) = gated("prod", true, 100);
    let sources = Sources::new(vec![source], NO_LIMIT);
    let permitted = Permitted::Only(BTreeMap::from([(Cluster::new("prod"), Some([name("shop")].into()))]));
    let context = ReadContext { permitted, ..context(&sources) };
    for outside in [
        pods("bank"),
        Read::list(Kind::Pod, None),
        Read::list(Kind::Node, Some(name("shop"))),
        Read::list(Kind::Secret, Some(name("shop"))),
        Read::Metrics { signal: Signal::NodeCpu, namespace: Some(name("shop")), span: Span::Window },
        Read::PromQl { query: "up".into(), span: Span::Window },
        Read::HostLogs { host: name("node-1"), containing: None },
    ] {
        assert_eq!(summary(&sources.read(&outside, &context).await[0]), "forbidden", "{outside:?}");
    }
    assert_eq!(gate.arrived.load(Ordering::SeqCst), 0);
    assert_eq!(summary(&sources.read(&pods("shop"), &context).await[0]), "empty 0");
}

#[tokio::test]
async fn only_the_sources_of_the_cluster_in_question_are_asked() {
    let ((prod, _), (staging, elsewhere)) = (gated("prod", true, 1), gated("staging", true, 1));
    read(&Sources::new(vec![prod, staging], NO_LIMIT), &pods("shop")).await;
    assert_eq!(elsewhere.arrived.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn a_read_is_made_once_and_one_that_nobody_offers_has_no_coverage() {
    let sources = Sources::new(vec![gated("prod", true, 100).0], NO_LIMIT);
    let mut facts = Facts::default();
    let reads = vec![pods("shop"), pods("shop"), Read::Runbooks { about: "x".into() }];
    sources.sweep(reads, &context(&sources), &mut facts).await;
    assert_eq!((facts.attempted.len(), facts.coverage.len()), (2, 1));
}

#[tokio::test]
async fn a_struggling_source_gets_a_bounded_number_of_reads_at_once() {
    let (source, gate) = gated("prod", true, 0);
    let sources = Sources::new(vec![source], NO_LIMIT);
    let (context, reads) = (context(&sources), (0..500).map(|number| pods(&format!("n{number}"))).collect::<Vec<_>>());
    let mut waiting: Vec<_> = reads.iter().map(|each| Box::pin(sources.read(each, &context))).collect();
    for each in &mut waiting {
        assert!(futures::poll!(tokio::task::unconstrained(each)).is_pending());
    }
    assert_eq!(gate.arrived.load(Ordering::SeqCst), limits::READS_AT_ONCE);
}

#[tokio::test]
async fn neither_a_secondary_source_nor_a_stalled_log_holds_up_the_primary_reads() {
    let ((primary, primary_gate), (secondary, secondary_gate)) = (gated("prod", true, 1), gated("prod", false, 0));
    let sources = Sources::new(vec![primary, secondary], NO_LIMIT);
    let (context, mut facts) = (context(&sources), Facts::default());
    let mut sweep = Sweep::new(&sources, &context);
    for wanted in [pods("shop"), logs("web", "app", false)] {
        sweep.launch(vec![wanted], &mut facts);
        sweep.wait_for_primary(&mut facts).await;
    }
    assert_eq!((facts.coverage.len(), sweep.is_idle()), (1, false));

    primary_gate.passes.add_permits(1);
    secondary_gate.passes.add_permits(2);
    sweep.wait_for_all(&mut facts, std::future::pending()).await;
    assert_eq!((facts.coverage.len(), sweep.is_idle()), (4, true));
}
