//! The pipeline and the model loop, as conversations over a snapshot with a scripted model.

mod budgets;
mod cluster;
mod failures;
mod follow_ups;
mod history;
mod past;
mod secrets;
mod skills;
mod sources;
mod tools;
mod verification;

use std::sync::atomic::{AtomicUsize, Ordering};

use inquest::evidence::{Permitted, Redactor};
use inquest::investigation::{Investigator, Question, Update};
use inquest::model::Model;
use inquest::report::Answer;
use inquest::sources::Sources;
use inquest::store::Store;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::support::model::{FakeModel, Reply, Seen};
use crate::support::wait::within;
use cluster::{CRASH, Cluster};

const QUESTION: &str = "What is wrong in the shop namespace?";

/// One thread about the broken cluster. Each question gets a new investigator, as it would after a restart.
struct Thread {
    home: TempDir,
    sources: Sources,
    store: Store,
    /// The `investigation` and `model` sections of a config file.
    settings: String,
    model_settings: String,
    stop: CancellationToken,
    asked: AtomicUsize,
}

impl Thread {
    fn new() -> Self {
        Self::about(|_| {})
    }

    fn about(alter: impl FnOnce(&mut Cluster)) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut cluster = Cluster::broken(home.path());
        alter(&mut cluster);
        Self {
            sources: Sources::snapshot(cluster.save(), &Redactor::default()).unwrap(),
            home,
            store: Store::in_memory().unwrap(),
            settings: "{}".into(),
            model_settings: "{}".into(),
            stop: CancellationToken::new(),
            asked: AtomicUsize::new(0),
        }
    }

    fn with(settings: &str) -> Self {
        Self { settings: settings.into(), ..Self::new() }
    }

    fn fix_the_cluster(&mut self) {
        self.sources = Sources::snapshot(Cluster::fixed(self.home.path()).save(), &Redactor::default()).unwrap();
    }

    fn question(&self, text: &str) -> Question {
        let id = self.asked.fetch_add(1, Ordering::Relaxed).to_string();
        Question::new("C1/17".into(), id, "U1".into(), Permitted::Everything, Redactor::default().redact(text))
    }

    fn investigator(&self, model: Option<Model>) -> anyhow::Result<Investigator> {
        let settings = serde_saphyr::from_str(&self.settings)?;
        Investigator::new(
            &settings,
            &Default::default(),
            self.sources.clone(),
            model,
            self.store.clone(),
            Redactor::default(),
        )
        .map(|investigator| investigator.with_memory(|thread| Some(format!("https://chat.example/{thread}"))))
    }

    async fn put(&self, model: Option<&FakeModel>, question: &Question) -> (Answer, Vec<Update>) {
        let investigator = self.investigator(model.map(|fake| fake.client_with(&self.model_settings))).unwrap();
        let (sender, mut receiver) = tokio::sync::mpsc::unbounded_channel();
        let answer = within("an answer", investigator.answer(question, &sender, &self.stop)).await.unwrap();
        (answer, std::iter::from_fn(|| receiver.try_recv().ok()).collect())
    }

    async fn ask(&self, model: &FakeModel, text: &str) -> Answer {
        self.put(Some(model), &self.question(text)).await.0
    }

    async fn ask_code(&self, text: &str) -> Answer {
        self.put(None, &self.question(text)).await.0
    }
}

async fn scripted(replies: impl IntoIterator<Item = Reply>) -> FakeModel {
    let model = FakeModel::start().await;
    model.script(replies);
    model
}

/// The citation of the first evidence in the request that holds the text.
fn citation(seen: &Seen, holding: &str) -> String {
    let text = seen.text();
    let evidence = text.split("\n[E").skip(1).find(|entry| {
        entry
            .lines()
            .enumerate()
            .take_while(|(index, line)| *index == 0 || line.starts_with(' '))
            .any(|(_, line)| line.contains(holding))
    });
    format!(
        "[E{}]",
        evidence.unwrap_or_else(|| panic!("no evidence holds {holding} in {text}")).split(']').next().unwrap()
    )
}

/// A reply in which `{crash}` cites the crash line and `{db}` the database's log.
fn says(text: impl Into<String>) -> Reply {
    let text: String = text.into();
    Reply::computed(move |seen| {
        let cited =
            [("{crash}", CRASH), ("{db}", cluster::DB_LINE)].into_iter().filter(|(mark, _)| text.contains(mark));
        Reply::text(cited.fold(text.clone(), |text, (mark, holding)| text.replace(mark, &citation(seen, holding))))
    })
}

const GOOD_OPENING: &str = "**`cart` cannot start on a bad setting.**";

fn good_answer() -> Reply {
    says(format!("{GOOD_OPENING} It logs `{CRASH}` {{crash}}."))
}

/// The analyzers' answer stands, with the reason why the model's does not.
#[track_caller]
fn assert_diagnosis_stands(answer: &Answer, reason: &str) {
    assert_eq!(answer.causes[0].object.name, "cart");
    assert!(answer.message.contains(CRASH) && answer.message.contains(reason), "{}", answer.message);
}

#[tokio::test]
async fn the_diagnosis_comes_first_then_activity_then_the_models_answer() {
    let thread = Thread::new();
    let model = scripted([Reply::call("get_pod_logs", r#"{"namespace":"shop","pod":"cart"}"#), good_answer()]).await;
    let (answer, updates) = thread.put(Some(&model), &thread.question(QUESTION)).await;

    let [Update::Preliminary(first), Update::Activity(_), Update::Activity(reading)] = &updates[..] else {
        panic!("{updates:?}")
    };
    assert!(first.message.contains(CRASH) && first.postmortem.is_none());
    assert_eq!(reading, "Reading logs of `cart`");
    assert!(answer.message.starts_with(GOOD_OPENING), "{}", answer.message);
    assert_eq!(answer.causes, first.causes);
    assert_eq!(answer.usage.model_requests, 2);
    assert!(answer.postmortem.unwrap().contains(CRASH));
}

#[tokio::test]
async fn with_no_model_the_first_answer_is_the_answer() {
    let thread = Thread::new();
    let (answer, updates) = thread.put(None, &thread.question(QUESTION)).await;
    assert!(updates.is_empty(), "{updates:?}");
    assert!(answer.message.contains(CRASH) && answer.postmortem.is_some());
}

#[tokio::test]
async fn the_first_request_is_small_and_holds_the_cause_in_a_large_cluster() {
    let thread = Thread::about(|cluster| {
        (0..600).for_each(|index| cluster.add_workload(&format!("service-{index}"), index % 20 == 0))
    });
    let model = scripted([says("`cart` fails {crash}.")]).await;
    let mut question = thread.question("Why is cart down?");
    let remark = |index| inquest::investigation::Remark {
        author: format!("U{index}"),
        at: jiff::Timestamp::now(),
        text: Redactor::default().redact(&"Ça ne marche \"pas\". ".repeat(100)),
    };
    question.context = (0..200).map(remark).collect();
    thread.put(Some(&model), &question).await;

    let request = &model.requests()[0];
    assert!(request.raw.len() < 15_000, "{} bytes", request.raw.len());
    assert!(request.text().contains("1. Deployment shop/cart") && request.text().contains("more left out"));
}
