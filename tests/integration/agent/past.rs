//! What past incidents and a thread's own history add to answers and postmortems.

use inquest::evidence::{Cluster, Permitted, Redactor, Trigger};
use inquest::investigation::past::{Incident, Judgement, Ruling};
use inquest::investigation::{Question, Remark};
use inquest::report::Answer;
use jiff::Timestamp;

use super::{CRASH, QUESTION, Thread, scripted};
use crate::support::model::Reply;

impl Thread {
    fn elsewhere(&self, thread: &str) -> Question {
        Question { thread: thread.into(), ..self.question(QUESTION) }
    }

    async fn judge(&self, answer: &Answer, ruling: Ruling) {
        let mut incident: Incident = self.store.load(answer.incident.as_ref().unwrap()).await.unwrap().unwrap();
        incident.judge(Judgement { by: "U2".into(), at: Timestamp::now(), ruling }, &self.store).await.unwrap();
    }
}

#[tokio::test]
async fn an_incident_is_recalled_only_for_askers_who_may_read_as_much() {
    let thread = Thread::new();
    let first = thread.ask_code(QUESTION).await;
    thread.judge(&first, Ruling::wrong("a fault in payroll", &Redactor::default())).await;
    let only_shop = Permitted::Only([(Cluster::unnamed(), Some(["shop".parse().unwrap()].into()))].into());
    let confined = thread.put(None, &Question { permitted: only_shop, ..thread.elsewhere("2") }).await.0.message;
    assert!(confined.contains(CRASH) && !confined.contains("payroll") && !confined.contains("Seen"), "{confined}");
    let open = thread.put(None, &thread.elsewhere("3")).await.0.message;
    assert!(open.contains("payroll") && open.contains("once") && open.contains("example/2)"), "{open}");
    let same_thread = thread.ask_code("why?").await.message;
    assert!(same_thread.contains("**Marked wrong** by `U2`") && same_thread.contains("payroll"), "{same_thread}");
}

#[tokio::test]
async fn a_confirmed_cause_reaches_the_model_and_never_makes_an_incident() {
    let mut thread = Thread::new();
    let alert = Some(Trigger { name: Redactor::default().redact("CartDown"), ..Trigger::default() });
    let first = thread.put(None, &Question { alert: alert.clone(), ..thread.elsewhere("1") }).await.0;
    thread.judge(&first, Ruling::Right).await;
    let model = scripted([Reply::text("As before.")]).await;
    thread.put(Some(&model), &thread.elsewhere("2")).await;
    assert!(model.requests()[0].text().contains("- Last confirmed cause: "));

    thread.fix_the_cluster();
    let answer = thread.put(None, &Question { alert, ..thread.elsewhere("3") }).await.0;
    assert!(
        answer.causes.is_empty() && answer.message.contains("of this alert, which may not be today's"),
        "{}",
        answer.message
    );
}

#[tokio::test]
async fn a_long_real_cause_and_many_occurrences_fit_the_message() {
    let thread = Thread::new();
    let first = thread.ask_code(QUESTION).await;
    thread.judge(&first, Ruling::wrong(&"too many words ".repeat(900), &Redactor::default())).await;
    let mut last = String::new();
    for number in 0..20 {
        last = thread.put(None, &thread.elsewhere(&number.to_string())).await.0.message;
    }
    assert!(last.contains("19 times") && last.contains("too many") && last.contains(CRASH), "{last}");
    assert!(last.chars().count() <= inquest::limits::MESSAGE_CHARS);
}

#[tokio::test]
async fn after_the_fix_a_postmortem_has_the_whole_incident_whoever_drafts_it() {
    let model = scripted([Reply::text(
        "Done.\n===DRAFT POSTMORTEM===\n# Mine\n\n## Summary\nIt broke.\n\n## Timeline\n- Made up",
    )])
    .await;
    for model in [None, Some(&model)] {
        let mut thread = Thread::new();
        let first = thread.ask_code(QUESTION).await;
        thread.judge(&first, Ruling::Right).await;
        thread.fix_the_cluster();
        thread.ask_code("is it fixed?").await;

        let remark =
            Remark { author: "U3".into(), at: Timestamp::now(), text: Redactor::default().redact("rolled\n# back") };
        let question = Question { context: vec![remark], ..thread.question("write the postmortem") };
        let postmortem = thread.put(model, &question).await.0.postmortem.unwrap();
        let during = first.postmortem.unwrap();
        let moments: Vec<_> = during.lines().filter(|line| line.starts_with("- **20")).collect();
        assert!(!moments.is_empty());
        let parts = ["**Confirmed** by `U2`", "`U3`: `rolled # back`", "- Detected: 20", "- Recovered: by 20", CRASH];
        for part in moments.into_iter().chain(parts) {
            assert!(postmortem.contains(part), "no {part} in {postmortem}");
        }
        assert!(!postmortem.contains("still going on") && !postmortem.contains("Made up"), "{postmortem}");
        assert_eq!((postmortem.matches("## Timeline").count(), postmortem.starts_with("# Mine")), (1, model.is_some()));
    }
}
