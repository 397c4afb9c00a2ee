use super::{QUESTION, SYSTEM, Thread, on_every_provider};
use crate::support::model::Reply;

#[tokio::test]
async fn calls_results_and_reasoning_survive_the_store() {
    on_every_provider(async |fake| {
        fake.script([
            Reply::text("Looking.").and_call("get_alerts", "{}").and_call("get_pod_logs", r#"{"pod":"a"}"#),
            Reply::call("get_pod_logs", r#"{"pod":"b"}"#),
            Reply::text("It runs out of memory."),
            Reply::text("Since noon."),
        ]);
        let (model, mut thread) = (fake.client(), Thread::new());
        let first = thread.step(&model).await.unwrap();
        assert_eq!(first.text, "Looking.");
        let calls: Vec<_> = first.calls.iter().map(|call| (call.name.as_str(), call.arguments.as_str())).collect();
        assert_eq!(calls, [("get_alerts", "{}"), ("get_pod_logs", r#"{"pod":"a"}"#)]);
        thread.step(&model).await.unwrap();
        assert_eq!(thread.step(&model).await.unwrap().text, "It runs out of memory.");
        thread.say("Since when?");
        assert_eq!(thread.step(&model).await.unwrap().text, "Since noon.");

        let last = fake.requests().pop().unwrap();
        assert_eq!(last.system, SYSTEM);
        assert_eq!(last.tools, ["get_alerts", "get_pod_logs"]);
        assert_eq!(last.user_texts(), [QUESTION, "Since when?"]);
        assert_eq!(last.results(), ["result of get_alerts", "result of get_pod_logs", "result of get_pod_logs"]);
        // The fake has checked that whatever was replayed is unchanged.
        for turn in ["0", "1", "2"] {
            assert!(last.reasoning().iter().any(|text| text.contains(turn)), "{:?} lost turn {turn}", fake.provider);
        }
    })
    .await;
}
