//! Planted secrets reach nothing, and the audit trail holds everything else.

use std::path::Path;

use inquest::investigation::Remark;
use serde_json::json;

use super::cluster::CART_POD;
use super::*;
use crate::support::inquest;

/// Every planted secret holds this.
const PLANTED: &str = "Zq7Xv2Lk9Pw4";

fn plant(cluster: &mut Cluster) {
    let line = format!("ERROR cannot reach postgres://cart:log{PLANTED}@stock-db:5432/stock");
    for file in ["app.log", "app.previous.log"] {
        cluster.log(CART_POD, file, &[&line, &format!("FATAL: {CRASH}")]);
    }
    cluster.add_event(CART_POD, &format!("Liveness probe failed: Authorization: Bearer event{PLANTED}abcdef"));
    let deployment = cluster.objects.iter_mut().find(|each| each["kind"] == "Deployment").unwrap();
    deployment["spec"]["template"]["spec"]["containers"][0]["env"] =
        json!([{"name": "DB_PASSWORD", "value": format!("env{PLANTED}")}]);
    let applied = json!({"spec": {"env": [{"name": "API_TOKEN", "value": format!("applied{PLANTED}")}]}});
    deployment["metadata"]["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] =
        applied.to_string().into();
}

fn reads_everything() -> Reply {
    Reply::call("get_pod_logs", json!({"namespace": "shop", "pod": "cart"}))
        .and_call("get_k8s_events", json!({"namespace": "shop"}))
        .and_call("get_object", json!({"kind": "Deployment", "namespace": "shop", "name": "cart"}))
        .and_call("get_recent_deploys", json!({"namespace": "shop"}))
}

#[track_caller]
fn assert_clean(place: &str, bytes: &[u8]) {
    assert!(!bytes.is_empty(), "{place} is empty");
    assert!(
        memchr::memmem::find(bytes, PLANTED.as_bytes()).is_none(),
        "a secret is in {place}: {}",
        String::from_utf8_lossy(bytes)
    );
}

fn bytes_under(path: &Path) -> Vec<u8> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| bytes_under(&entry.unwrap().path())).collect(),
        Err(_) => std::fs::read(path).unwrap(),
    }
}

#[tokio::test]
async fn no_planted_secret_leaves_the_binary_and_every_call_is_audited() {
    let home = tempfile::tempdir().unwrap();
    let mut cluster = Cluster::broken(home.path());
    plant(&mut cluster);
    let model = scripted([reads_everything(), good_answer()]).await;
    let run = async |arguments: &[&str]| {
        let variables = [("INQUEST_LOG", "inquest=trace"), ("INQUEST_DATA_DIR", "data"), ("USER", "oncall")];
        within("inquest", inquest(home.path()).envs(model.env()).envs(variables).args(arguments).output())
            .await
            .unwrap()
    };
    let question = format!("What is wrong in shop? I tried password=asked{PLANTED}");
    let asked =
        run(&["ask", &question, "--json", "--record", "recorded", "--snapshot", cluster.save().to_str().unwrap()])
            .await;
    assert!(asked.status.success(), "{}", String::from_utf8_lossy(&asked.stderr));

    let request = &model.requests()[1];
    assert!(
        ["stock-db:5432", "Liveness probe failed", "DB_PASSWORD"]
            .iter()
            .all(|kept| request.results().concat().contains(kept))
    );
    assert_clean("the request", request.raw.as_bytes());
    assert_clean("the output", &asked.stdout);
    assert_clean("the log", &asked.stderr);
    assert_clean("the store", &bytes_under(&home.path().join("data")));
    assert_clean("the recording", &bytes_under(&home.path().join("recorded")));

    let listed = String::from_utf8(run(&["audit"]).await.stdout).unwrap();
    assert!(["oncall", "4 calls", "What is wrong in shop?"].iter().all(|part| listed.contains(part)), "{listed}");
    let printed = String::from_utf8(run(&["audit", listed.split(' ').next().unwrap()]).await.stdout).unwrap();
    let expected = [
        "Asked by oncall",
        r#"The model called get_k8s_events {"namespace":"shop"} at"#,
        "Liveness probe failed",
        GOOD_OPENING,
    ];
    assert!(expected.iter().all(|part| printed.contains(part)), "{printed}");
    let missing = run(&["audit", "nope"]).await;
    assert!(
        !missing.status.success()
            && String::from_utf8_lossy(&missing.stderr).contains("no investigation has the id nope")
    );
}

#[tokio::test]
async fn a_secret_in_the_thread_or_a_skill_reaches_neither_the_model_nor_the_store() {
    let mut thread = Thread::about(plant);
    let (data, skill) = (thread.home.path().join("data"), thread.home.path().join("passport/SKILL.md"));
    cluster::write(&skill, &format!("---\ndescription: d\n---\nConnect to redis://admin:skill{PLANTED}@cache:6379"));
    thread.settings = json!({"skills": [skill]}).to_string();
    thread.store =
        Store::open(&Default::default(), &[("INQUEST_DATA_DIR", data.to_str().unwrap())].into_iter().collect())
            .await
            .unwrap();
    let text = Redactor::default().redact(&format!("try it with api_key=thread{PLANTED}"));
    let question = Question {
        context: vec![Remark { author: "U2".into(), at: jiff::Timestamp::now(), text }],
        ..thread.question(QUESTION)
    };
    let model = scripted([reads_everything(), good_answer()]).await;
    let said = thread.put(Some(&model), &question).await;

    let request = &model.requests()[1].raw;
    assert!(request.contains("try it with") && request.contains("cache:6379"));
    assert_clean("the request", request.as_bytes());
    assert_clean("the answers", format!("{said:?}").as_bytes());
    assert_clean("the store", &bytes_under(&data));
}
