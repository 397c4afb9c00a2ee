//! Models that fail, decline or never finish.

use super::*;

#[tokio::test]
async fn a_provider_that_keeps_failing_leaves_the_diagnosis() {
    let failures = [Reply::empty(), Reply::error_inside_200("upstream broke"), Reply::http_error(500, "boom")];
    futures::future::join_all(failures.map(async |failure| {
        let model = FakeModel::start().await;
        model.always(failure);
        let answer = Thread::new().ask(&model, QUESTION).await;
        assert_diagnosis_stands(&answer, "made without the model: the model failed");
        assert!(answer.postmortem.is_some() && model.requests().len() <= 6);
    }))
    .await;
}

#[tokio::test]
async fn a_model_that_claims_no_access_does_not_replace_the_diagnosis() {
    for refusal in [
        "I don't have access to your Kubernetes cluster, so I cannot check shop.",
        "Je n'ai pas accès au cluster [E400].",
    ] {
        let model = scripted([Reply::text(refusal), Reply::text(refusal)]).await;
        let answer = Thread::new().ask(&model, QUESTION).await;
        assert_diagnosis_stands(&answer, "the model said it had no access");
        assert!(!answer.message.contains(refusal));
    }
}

#[tokio::test]
async fn nonsense_is_not_shown() {
    for nonsense in ["cart [E1] ".repeat(60), "ca\u{fffd}rt \u{1}\u{fffd}".into()] {
        let model = scripted([Reply::text(&nonsense), Reply::text(&nonsense)]).await;
        assert_diagnosis_stands(&Thread::new().ask(&model, QUESTION).await, "reply was garbled");
    }
}

#[tokio::test]
async fn a_repeated_call_is_answered_from_the_first_result_until_the_step_limit() {
    let model = FakeModel::start().await;
    model.always(Reply::call("get_k8s_events", r#"{"namespace":"shop"}"#));
    let answer = Thread::with("budget: {run_steps: 4}").ask(&model, QUESTION).await;

    assert_diagnosis_stands(&answer, "run_steps");
    let requests = model.requests();
    let [first, second, last] = requests[3].results()[..] else { panic!("{} requests", requests.len()) };
    assert_eq!(second, format!("You made this call before. Its result was:\n{first}"));
    assert!(last.contains("Answer now") && requests.len() == 4);
}

#[tokio::test]
async fn stop_ends_a_run_at_once_and_the_thread_goes_on() {
    let mut thread = Thread::new();
    let (held, gate) = good_answer().held();
    let model = scripted([Reply::call("get_alerts", "{}"), held, good_answer()]).await;
    let stop = async {
        gate.arrived().await;
        thread.stop.cancel();
    };
    let (answer, ()) = tokio::join!(thread.ask(&model, QUESTION), stop);
    assert_diagnosis_stands(&answer, "Stopped on request");
    assert!(answer.postmortem.is_none());

    thread.stop = CancellationToken::new();
    let answer = thread.ask(&model, "go on").await;
    assert!(answer.message.starts_with(GOOD_OPENING) && answer.postmortem.is_some());
}

#[tokio::test]
async fn a_model_that_never_replies_meets_the_time_limit() {
    let model = FakeModel::start().await;
    model.always(good_answer().held().0);
    assert_diagnosis_stands(&Thread::with("budget: {run_seconds: 1}").ask(&model, QUESTION).await, "run_seconds");
}
