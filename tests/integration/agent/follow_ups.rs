//! Follow-ups with no model.

use inquest::diagnosis::Verdict;

use inquest::investigation::Terms;
use inquest::limits::{FOOTER_CHARS, MESSAGE_CHARS};

use super::*;

#[track_caller]
fn assert_reply(answer: &Answer, opening: &str, holding: &str) {
    assert!(answer.message.starts_with(opening) && answer.message.contains(holding), "{}", answer.message);
    assert!(answer.postmortem.is_none() && answer.message.chars().count() <= MESSAGE_CHARS);
}

#[tokio::test]
async fn a_thread_from_incident_to_postmortem() {
    let mut thread = Thread::new();
    assert!(thread.ask_code(QUESTION).await.postmortem.is_some());

    assert_reply(&thread.ask_code("what changed?").await, "**Changes in the last 24 h", "cart");
    let logs = thread.ask_code("Montre-moi les logs de stock-db").await;
    assert_reply(&logs, "**Logs of `stock-db`**", cluster::DB_LINE);
    assert_eq!((logs.verdict, &*logs.causes[0].object.name), (Verdict::Incident, "cart"));
    assert_reply(&thread.ask_code("is it fixed?").await, "**Not fixed", "**Still:**");

    thread.fix_the_cluster();
    let fixed = thread.ask_code("c'est réglé ?").await;
    assert_reply(&fixed, "**It looks fixed", "**No longer seen:**");
    assert_eq!(fixed.verdict, Verdict::Healthy);

    let postmortem = thread.ask_code("write the postmortem").await.postmortem.unwrap();
    assert!(postmortem.contains(CRASH) && postmortem.contains("## Update"), "{postmortem}");
}

#[tokio::test]
async fn a_cluster_that_cannot_be_read_is_not_called_fixed() {
    let mut thread = Thread::new();
    thread.ask_code(QUESTION).await;
    let blind = thread.home.path().join("blind");
    cluster::write(&blind.join("objects/namespace.json"), r#"{"kind": "Namespace", "metadata": {"name": "shop"}}"#);
    thread.sources = Sources::snapshot(&blind, &Redactor::default()).unwrap();
    for _ in 0..2 {
        assert_reply(&thread.ask_code("is it fixed?").await, "**Cannot tell", "");
    }
    assert_reply(&thread.ask_code("what changed?").await, "**Cannot tell", "");
}

#[tokio::test]
async fn a_first_question_never_hides_the_fault() {
    let answer = Thread::new().ask_code("cart restarts and its logs look clean").await;
    assert!(
        answer.message.contains(CRASH) && !answer.message.contains("Logs of") && answer.postmortem.is_some(),
        "{}",
        answer.message
    );
    assert_reply(&Thread::new().ask_code("logs of cart").await, "**Logs of `cart`**", "**Also found:**");
}

#[tokio::test]
async fn a_log_line_cannot_close_its_code_block() {
    let thread =
        Thread::about(|cluster| cluster.log(cluster::DB_POD, "app.log", &["```", "<!channel>", &"x".repeat(9_000)]));
    let answer = thread.ask_code("logs of stock-db").await;
    assert_reply(&answer, "**Logs of", "'''");
    assert_eq!(answer.message.matches("```").count(), 2);
}

#[tokio::test]
async fn room_is_left_for_the_lines_that_an_entry_point_adds() {
    let thread = Thread::new();
    let investigator = thread.investigator(None).unwrap();
    let (updates, _) = tokio::sync::mpsc::unbounded_channel();
    for text in [QUESTION, "is it fixed?"] {
        let above_footer = async |framing_chars| {
            let terms = Terms { framing_chars, ..Terms::default() };
            let answer = investigator.answer_on(terms, &thread.question(text), &updates, &thread.stop).await.unwrap();
            answer.message.rsplit_once("\n\n").unwrap().0.to_owned()
        };
        let whole = above_footer(0).await;
        let framing_chars = MESSAGE_CHARS - FOOTER_CHARS - whole.chars().count() + 1;
        let shortened = above_footer(framing_chars).await;
        assert!(framing_chars + shortened.chars().count() + FOOTER_CHARS <= MESSAGE_CHARS, "{shortened}");
        assert_eq!(shortened.lines().next(), whole.lines().next());
    }
}
