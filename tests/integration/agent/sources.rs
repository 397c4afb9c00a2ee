//! Sources that are off, broken or slow.

use std::time::Duration;

use async_trait::async_trait;
use inquest::evidence::{Data, FailureKind, Read};
use inquest::sources::{Found, ReadContext, ReadError, Source};

use super::*;

/// With a token, logs wait for it.
struct Replay(Sources, Option<CancellationToken>);

#[async_trait]
impl Source for Replay {
    fn name(&self) -> &'static str {
        "kubernetes"
    }

    fn is_primary(&self) -> bool {
        true
    }

    fn offers(&self, read: &Read) -> bool {
        *read != Read::FiringAlerts && self.0.offers(&self.0.default_cluster(), read)
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        if let (Read::ContainerLogs { .. }, Some(released)) = (read, &self.1) {
            released.cancelled().await;
        }
        let data = self.0.read(read, context).await.pop().and_then(|reading| reading.data);
        data.map(Found::from).ok_or(ReadError::new(FailureKind::NotRecorded, "not recorded"))
    }

    async fn check(&self, _: &ReadContext) -> Result<String, ReadError> {
        Ok(String::new())
    }
}

enum Secondary {
    BrokenAlerts,
    SlowAlerts(CancellationToken),
    /// Each search waits for another, so two end only if they run side by side.
    Runbooks(tokio::sync::Barrier, CancellationToken),
}

#[async_trait]
impl Source for Secondary {
    fn name(&self) -> &'static str {
        "secondary"
    }

    fn offers(&self, read: &Read) -> bool {
        match self {
            Self::Runbooks(..) => matches!(read, Read::Runbooks { about } if ["", "one", "two"].contains(&&**about)),
            _ => *read == Read::FiringAlerts,
        }
    }

    async fn read(&self, _: &Read, _: &ReadContext) -> Result<Found, ReadError> {
        match self {
            Self::BrokenAlerts => return Err(ReadError::new(FailureKind::Unreachable, "connection refused")),
            Self::SlowAlerts(released) => released.cancelled().await,
            Self::Runbooks(barrier, reached) => {
                reached.cancel();
                barrier.wait().await;
            }
        }
        Ok(Data::Alerts(Vec::new()).into())
    }

    async fn check(&self, _: &ReadContext) -> Result<String, ReadError> {
        Ok(String::new())
    }
}

fn thread_with(secondary: Secondary) -> Thread {
    let mut thread = Thread::new();
    let cluster = thread.sources.default_cluster();
    let all: [Box<dyn Source>; 2] = [Box::new(Replay(thread.sources.clone(), None)), Box::new(secondary)];
    thread.sources = Sources::new(all.map(|source| (cluster.clone(), source)).into(), Duration::from_secs(600));
    thread
}

#[tokio::test]
async fn tools_of_a_source_that_is_off_or_broken_are_not_offered() {
    let model = scripted([Reply::call("get_alerts", "{}"), good_answer()]).await;
    thread_with(Secondary::BrokenAlerts).ask(&model, QUESTION).await;
    let request = &model.requests()[1];
    assert_eq!(
        request.tools,
        ["get_pod_logs", "get_k8s_events", "get_recent_deploys", "list_objects", "get_object", "search_logs"]
    );
    assert!(request.user_texts()[0].contains("secondary alerts failed: connection refused"));
    assert_eq!(request.results(), ["Error: no working source offers this."]);
}

#[tokio::test]
async fn a_slow_source_does_not_hold_up_the_first_answer() {
    let released = CancellationToken::new();
    let thread = thread_with(Secondary::SlowAlerts(released.clone()));
    let (investigator, question) = (thread.investigator(None).unwrap(), thread.question(QUESTION));
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    let listen = async {
        let first = receiver.recv().await;
        released.cancel();
        first
    };
    let (answer, first) =
        within("both answers", async { tokio::join!(investigator.answer(&question, &sender, &thread.stop), listen) })
            .await;
    assert!(matches!(first, Some(Update::Preliminary(first)) if first.message.contains(CRASH)));
    assert!(answer.unwrap().coverage.iter().any(|row| row.read == "alerts" && row.outcome == "empty"));
}

#[tokio::test]
async fn no_all_clear_is_shown_while_logs_are_still_out() {
    let (mut thread, released) = (Thread::new(), CancellationToken::new());
    thread.fix_the_cluster();
    let slow = Replay(thread.sources, Some(released.clone()));
    thread.sources = Sources::new(vec![(slow.0.default_cluster(), Box::new(slow))], Duration::from_secs(60));
    let (investigator, question) = (thread.investigator(None).unwrap(), thread.question(QUESTION));
    let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
    let listen = async { (receiver.recv().await, released.cancel()).0 };
    let (answer, first) =
        within("the answer", async { tokio::join!(investigator.answer(&question, &sender, &thread.stop), listen) })
            .await;
    assert!(matches!(first, Some(Update::Activity(_))));
    assert!(answer.unwrap().coverage.iter().any(|row| row.read == "logs" && row.outcome == "found"));
}

#[tokio::test]
async fn the_calls_of_a_step_run_side_by_side() {
    let thread = thread_with(Secondary::Runbooks(tokio::sync::Barrier::new(2), CancellationToken::new()));
    let step = Reply::call("search_runbooks", r#"{"about":"one"}"#).and_call("search_runbooks", r#"{"about":"two"}"#);
    let model = scripted([step, good_answer()]).await;
    thread.ask(&model, QUESTION).await;
    assert!(model.requests()[1].results().iter().all(|result| result.contains("No runbooks matched")));
}

#[tokio::test]
async fn a_call_that_is_stopped_gets_an_error_result_and_leaves_the_thread_usable() {
    let reached = CancellationToken::new();
    let mut thread = thread_with(Secondary::Runbooks(tokio::sync::Barrier::new(2), reached.clone()));
    let model = scripted([Reply::call("search_runbooks", r#"{"about":"one"}"#), good_answer()]).await;
    let stop = async {
        reached.cancelled().await;
        thread.stop.cancel();
    };
    assert_diagnosis_stands(&tokio::join!(thread.ask(&model, QUESTION), stop).0, "Stopped on request");
    let id = inquest::investigation::audit::Audit::id_of("C1/17", "0");
    let audit: inquest::investigation::audit::Audit = thread.store.load(&id).await.unwrap().unwrap();
    assert_eq!(&*audit.calls[0].result, "Error: not finished: stopped on request.");

    thread.stop = CancellationToken::new();
    assert!(thread.ask(&model, "go on").await.message.starts_with(GOOD_OPENING));
}
