use std::collections::BTreeMap;

use jiff::SignedDuration;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::evidence::{Cluster, Permitted};

const CLUSTER: &str = "Namespace//api Namespace//monitoring Node//node-7 Service/default/kubernetes \
    Deployment/default/web Deployment/shop/checkout Deployment/shop/api Deployment/shop/cartservice \
    Deployment/shop/redis Deployment/billing/api Deployment/billing/invoicer Deployment/billing/redis \
    Deployment/billing/tax-engine Pod/billing/redis-5d8f7c9b6d-x2k4p Pod/billing/one-off CronJob/billing/nightly \
    Deployment/staging/checkout StatefulSet/toto/kafka Deployment/monitoring/grafana \
    DaemonSet/monitoring/node-exporter";

struct Asking {
    question: Question,
    earlier: Option<Scope>,
    sources: Sources,
}

fn asking(text: &str) -> Asking {
    let object = |id: &str| {
        let [kind, namespace, name] = id.split('/').collect::<Vec<_>>()[..] else { panic!("{id}") };
        json!({"kind": kind, "metadata": {"name": name, "namespace": Some(namespace).filter(|name| !name.is_empty())}})
    };
    let directory = tempfile::tempdir().unwrap();
    std::fs::create_dir(directory.path().join("objects")).unwrap();
    let list = json!({"kind": "List", "items": CLUSTER.split(' ').map(object).collect::<Vec<_>>()});
    std::fs::write(directory.path().join("objects/all.json"), list.to_string()).unwrap();
    let text = Redactor::default().redact(text);
    let question = Question::new(String::new(), String::new(), String::new(), Permitted::Everything, text);
    Asking { question, earlier: None, sources: Sources::snapshot(directory.path(), &Redactor::default()).unwrap() }
}

impl Asking {
    fn under(mut self, remark: &str) -> Self {
        let at = Timestamp::now() + SignedDuration::from_secs(1);
        self.question.context.push(Remark { author: String::new(), at, text: Redactor::default().redact(remark) });
        self
    }

    async fn after(self, question: &str) -> Self {
        Self { earlier: Some(asking(question).scope().await), ..self }
    }

    fn in_a_channel_of(mut self, namespace: &str) -> Self {
        self.question.default_namespaces = vec![namespace.parse().unwrap()];
        self
    }

    async fn scope(&self) -> Scope {
        resolve(&self.question, self.earlier.as_ref(), &self.sources, &Redactor::default()).await
    }

    /// "shop billing: checkout", "*" for the whole cluster, or "shpo? shop" for an unknown name and its nearest.
    async fn gives(self, expected: &str) {
        let scope = self.scope().await;
        let names = |names: &[Name]| names.iter().map(Name::to_string).collect::<Vec<_>>().join(" ");
        let subjects: Vec<_> = scope.subjects.iter().map(|id| id.name.as_str()).collect();
        let place = if scope.namespaces.is_empty() { "*".into() } else { names(&scope.namespaces) };
        let found = match scope.unknown {
            Some(unknown) => format!("{}? {}", unknown.name, names(&unknown.nearest)),
            None if subjects.is_empty() => place,
            None => format!("{place}: {}", subjects.join(" ")),
        };
        assert_eq!(found.trim(), expected, "{}", self.question.text);
    }
}

async fn check(cases: &[(&str, &str)]) {
    for (question, expected) in cases {
        asking(question).gives(expected).await;
    }
}

#[tokio::test]
async fn a_namespace_is_found_in_any_language() {
    for question in [
        "Que se passe t-il dans le namespace toto ?",
        "what's wrong in TOTO?",
        "Was ist im toto-Namespace los?",
        "¿Qué pasa en toto?",
        "totoで何が起きていますか",
        "toto命名空间出了什么问题？",
        "toto에 무슨 일이야?",
        "что случилось в неймспейсе toto?",
        "toto'da ne oluyor",
        "the toto namespace exploded",
        "kubectl get pods -n toto shows errors.",
        "is `toto` ok...",
    ] {
        asking(question).gives("toto").await;
    }
}

#[tokio::test]
async fn a_name_alone_finds_its_namespace() {
    check(&[
        ("why is invoicer slow?", "billing: invoicer"),
        ("the tax engine is down", "billing: tax-engine"),
        ("the cart is slow", "shop: cartservice"),
        ("kafka-2 keeps restarting", "toto: kafka"),
        ("redis-5d8f7c9b6d-x2k4p died", "billing: redis"),
        ("invoicer-7c9f8b6d5c-zzzzz is gone", "billing: invoicer"),
        ("nightly-29384756 failed", "billing: nightly"),
        ("what happened to one-off?", "billing: one-off"),
        ("is node-7 healthy?", "*: node-7"),
        ("http://api.billing.svc.cluster.local:8080/ gives 503", "billing: api"),
        ("why is web down?", "default: web"),
    ])
    .await;
}

#[tokio::test]
async fn a_shared_name_is_narrowed_by_the_others() {
    check(&[
        ("redis is down", "billing shop: redis redis"),
        ("invoicer cannot reach redis", "billing: invoicer redis"),
        ("shop/redis is down", "shop: redis"),
        ("checkout is failing in staging", "staging: checkout"),
        ("compare namespaces shop, toto and billing", "shop toto billing"),
    ])
    .await;
    asking("redis is down").in_a_channel_of("shop").gives("shop: redis").await;
}

#[tokio::test]
async fn an_ordinary_word_neither_widens_nor_hijacks() {
    check(&[
        ("the api in billing uses the default web config", "billing: api"),
        ("invoicer shows errors in monitoring", "billing: invoicer"),
        ("errors in api in namespace shop", "shop: api"),
        ("is kubernetes using the default settings?", "*"),
        ("what is broken in default?", "default"),
        ("anything wrong in the default namespace?", "default"),
        ("what is broken?", "*"),
    ])
    .await;
    asking("is the api or the web part affected?").after("check billing").await.gives("billing: api").await;
    asking("is the web down?").in_a_channel_of("toto").gives("toto").await;
    asking("is staging down?").in_a_channel_of("toto").gives("staging").await;
}

#[tokio::test]
async fn a_namespace_that_does_not_exist_is_said_so() {
    check(&[
        ("what is wrong in namespace shpo?", "shpo? shop"),
        ("what is wrong in biling?", "biling? billing"),
        ("is namespace ghost healthy?", "ghost?"),
        ("pods -n ghost", "ghost?"),
        ("errors in the ghost namespace", "ghost?"),
        ("Que se passe t-il dans le namespace fantome ?", "fantome?"),
        ("checkout in namespace eu-west", "eu-west?"),
        ("ghost命名空间怎么了", "ghost?"),
    ])
    .await;
    let mut outright = asking("what about shop?");
    outright.question.namespaces = vec!["totoo".parse().unwrap()];
    outright.gives("totoo? toto").await;
    asking("why?").under("[FIRING] Down namespace=ghost").gives("ghost?").await;
}

#[tokio::test]
async fn talk_about_namespaces_names_none() {
    for question in [
        "which namespace is broken?",
        "which namespace misbehaves?",
        "Quel namespace plante ?",
        "Welcher Namespace spinnt?",
        "哪个命名空间的pod有问题",
        "pods in the namespace disappear randomly",
        "is any namespace degraded",
        "are there errors in the same namespace?",
        "how many restarts in total?",
        "tail -n 50 shows nothing, and it takes 5 ns longer",
    ] {
        asking(question).gives("*").await;
    }
}

#[tokio::test]
async fn the_question_outranks_the_thread_then_the_earlier_scope_then_the_channel() {
    let alert = "[FIRING:1] CrashLoop\nnamespace = shop\npod = checkout-7c9f8b6d5c-x2k4p\nhttps://grafana/d/x";
    asking("why?").under(alert).under("grafana is slow too").in_a_channel_of("toto").gives("shop: checkout").await;
    asking("why?").under("*Namespace:* `shop`").gives("shop").await;
    asking("why?").under("NodeDown job=node-exporter node=node-7 http://grafana/x").gives("*: node-7").await;
    asking("and invoicer?").under(alert).gives("billing: invoicer").await;
    asking("why?").under("invoicer is failing").after("check toto").await.gives("billing: invoicer").await;
    asking("is it fixed?").after("check kafka").await.in_a_channel_of("shop").gives("toto: kafka").await;
    asking("and the whole cluster?").after("check kafka").await.gives("*").await;
    asking("anything wrong?").in_a_channel_of("shop").gives("shop").await;

    let mut overruled = asking("is it fixed?").under(alert).after("check toto").await;
    overruled.question.context[0].at -= SignedDuration::from_mins(5);
    overruled.gives("toto").await;
}

#[tokio::test]
async fn a_confined_asker_learns_nothing_of_other_namespaces() {
    let confined = |text| {
        let mut asking = asking(text);
        let only_shop = Some(["shop".parse().unwrap()].into());
        asking.question.permitted = Permitted::Only(BTreeMap::from([(Cluster::unnamed(), only_shop)]));
        asking
    };
    confined("what is broken?").gives("shop").await;
    confined("is invoicer down?").gives("shop").await;
    confined("redis is down").gives("shop: redis").await;
    confined("namespace biling?").gives("biling").await;
}

#[tokio::test]
async fn the_window_ends_now_however_old_the_thread_is() {
    let mut asking = asking("and now?").after("check toto").await;
    asking.earlier.as_mut().unwrap().window.end -= SignedDuration::from_hours(3);
    let before = Timestamp::now();
    let window = asking.scope().await.window;
    assert!(window.end >= before);
    assert_eq!(window.end.duration_since(window.start), limits::DEFAULT_WINDOW);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_name_is_found_whatever_surrounds_it(before in r"\PC{0,20}", after in r"[^=\pC]{0,20}") {
        let mentions = words::mentions(&format!("{before} x toto {after}"));
        prop_assert!(mentions.iter().any(|mention| &*mention.name == "toto"));
    }
}

#[tokio::test]
async fn the_question_a_label_the_thread_or_the_channel_picks_the_cluster() {
    let clusters = [Cluster::new("live").with_context(Some("gke_shop_europe-west1_main")), Cluster::new("staging")];
    let earlier = Scope { cluster: Cluster::new("live"), ..asking("shop").scope().await };
    for (text, remark, is_follow_up, expected) in [
        ("is checkout down in staging?", "cluster=live", true, "staging"),
        ("is namespace staging ok?", "", true, "live"),
        ("why?", "[FIRING] cluster=\"staging\" namespace=shop", true, "staging"),
        ("why?", "*cluster_name:* `main`", false, "live"),
        ("why?", "we went live an hour ago", false, "staging"),
    ] {
        let mut question = asking(text).under(remark).question;
        question.default_cluster = "staging".parse().ok();
        let picked = cluster::pick(&question, Some(&earlier).filter(|_| is_follow_up), &clusters);
        assert_eq!(picked, Some(Cluster::new(expected)), "{text} {remark}");
    }
}
