//! Builds a small snapshot of namespace `shop`, for faults that a one-node lab cannot stage or that need exact times.

use inquest::report::Answer;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::write_files;

#[derive(Default)]
pub struct Scene {
    objects: Vec<Value>,
    files: Vec<(String, String)>,
}

pub fn ago(seconds: i64) -> Timestamp {
    "2027-03-01T12:00:00Z".parse::<Timestamp>().unwrap() - SignedDuration::from_secs(seconds)
}

/// A JSON merge patch, with lists merged by position.
fn merge(base: &mut Value, patch: Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            patch.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value))
        }
        (Value::Array(base), Value::Array(patch)) if !patch.is_empty() => {
            base.resize(base.len().max(patch.len()), Value::Null);
            base.iter_mut().zip(patch).for_each(|(item, value)| merge(item, value));
        }
        (base, patch) => *base = patch,
    }
}

fn merged(mut base: Value, patch: Value) -> Value {
    merge(&mut base, patch);
    base
}

pub fn waiting(reason: &str, message: &str) -> Value {
    let state = json!({"running": null, "waiting": {"reason": reason, "message": message}});
    json!({"phase": "Pending", "containerStatuses": [{"ready": false, "state": state}]})
}

pub fn crash_looping(exit_code: i32, reason: &str) -> Value {
    let exit = json!({"exitCode": exit_code, "reason": reason, "startedAt": ago(62), "finishedAt": ago(60)});
    merged(
        waiting("CrashLoopBackOff", ""),
        json!({"phase": "Running", "containerStatuses": [{"restartCount": 4, "lastState": {"terminated": exit}}]}),
    )
}

pub fn unschedulable(why: &str) -> Value {
    json!({"phase": "Pending", "containerStatuses": [], "conditions": [{"type": "PodScheduled", "status": "False", "message": why}]})
}

impl Scene {
    pub fn new() -> Self {
        Self::default().with("Namespace", "shop", json!({"metadata": {"namespace": null}})).node("n1", json!({}))
    }

    pub fn with(mut self, kind: &str, name: &str, rest: Value) -> Self {
        let metadata = json!({"name": name, "namespace": "shop", "creationTimestamp": ago(200_000)});
        self.objects.push(merged(json!({"kind": kind, "metadata": metadata}), rest));
        self
    }

    pub fn node(self, name: &str, rest: Value) -> Self {
        let status =
            json!({"allocatable": {"cpu": "4", "memory": "8Gi"}, "conditions": [{"type": "Ready", "status": "True"}]});
        self.with("Node", name, merged(json!({"metadata": {"namespace": null}, "status": status}), rest))
    }

    /// A Deployment of one pod, `NAME-r2-p`, healthy unless `status` says otherwise.
    pub fn workload(self, name: &str, spec: Value, status: Value) -> Self {
        let spec = merged(json!({"containers": [{"name": "main", "image": "repo.example/app:1"}]}), spec);
        let template = json!({"metadata": {"labels": {"app": name}}, "spec": spec});
        let (set, pod) = (format!("{name}-r2"), format!("{name}-r2-p"));
        let running = json!({"name": "main", "ready": true, "state": {"running": {"startedAt": ago(100_000)}}});
        let status = merged(json!({"phase": "Running", "containerStatuses": [running]}), status);
        let is_placed = status["containerStatuses"] != json!([]);
        let owned = |kind: &str, name: &str| json!([{"kind": kind, "name": name, "controller": true}]);
        let revision = json!({"ownerReferences": owned("Deployment", name), "annotations": {"deployment.kubernetes.io/revision": "2"}});
        self.with(
            "Deployment",
            name,
            json!({"spec": {"template": template}, "status": {"replicas": 1, "updatedReplicas": 1}}),
        )
        .with(
            "ReplicaSet",
            &set,
            json!({"metadata": revision, "spec": {"template": template}, "status": {"replicas": 1}}),
        )
        .with(
            "Pod",
            &pod,
            json!({
                "metadata": {"labels": {"app": name}, "ownerReferences": owned("ReplicaSet", &set)},
                "spec": merged(json!({"nodeName": is_placed.then_some("n1")}), spec),
                "status": status,
            }),
        )
    }

    /// Makes a workload's template five minutes old. `before` is how the one that it replaced differed.
    pub fn rolled_out(self, name: &str, before: Value) -> Self {
        let set = format!("{name}-r2");
        let current = self.objects.iter().find(|object| object["metadata"]["name"] == set).unwrap().clone();
        let metadata = json!({"name": format!("{name}-r1"), "annotations": {"deployment.kubernetes.io/revision": "1"}});
        let earlier =
            merged(current, json!({"metadata": metadata, "spec": {"replicas": 0, "template": {"spec": before}}}));
        let young = json!({"metadata": {"creationTimestamp": ago(300)}});
        let mut scene = self.patch("ReplicaSet", &set, young.clone()).patch("Pod", &format!("{set}-p"), young);
        scene.objects.push(earlier);
        scene
    }

    pub fn patch(mut self, kind: &str, name: &str, patch: Value) -> Self {
        merge(
            self.objects
                .iter_mut()
                .find(|object| object["kind"] == kind && object["metadata"]["name"] == name)
                .unwrap(),
            patch,
        );
        self
    }

    pub fn service(self, name: &str, spec: Value) -> Self {
        self.with(
            "Service",
            name,
            json!({"spec": merged(json!({"selector": {"app": name}, "ports": [{"port": 80}]}), spec)}),
        )
    }

    pub fn event(self, kind: &str, name: &str, reason: &str, message: &str) -> Self {
        let id = format!("event-{}", self.objects.len());
        let about = json!({"kind": kind, "namespace": "shop", "name": name});
        self.with("Event", &id, json!({"involvedObject": about, "type": "Warning", "reason": reason, "message": message, "firstTimestamp": ago(280), "lastTimestamp": ago(5)}))
    }

    pub fn file(mut self, path: &str, text: String) -> Self {
        self.files.push((path.into(), text));
        self
    }

    /// A line every ten seconds for twenty minutes, given how long ago it is.
    pub fn log(self, path: &str, line: impl Fn(i64) -> String) -> Self {
        self.file(path, (0..120).rev().map(|step| format!("{} {}\n", ago(step * 10), line(step * 10))).collect())
    }

    /// Works for a quarter of an hour, then logs this instead.
    pub fn failing(self, workload: &str, error: &str) -> Self {
        self.log(&format!("logs/shop/{workload}-r2-p/main.log"), |age| {
            if age > 300 { "INFO request done".into() } else { format!("ERROR {error}") }
        })
    }

    /// For each pair of labels, a sample every half minute for twenty minutes.
    pub fn metric(self, signal: &str, series: &[(Value, &dyn Fn(i64) -> f64)]) -> Self {
        let samples = |value: &dyn Fn(i64) -> f64| {
            (0..40)
                .rev()
                .map(|step| json!([ago(step * 30).as_second(), value(step * 30).to_string()]))
                .collect::<Value>()
        };
        let result: Value =
            series.iter().map(|(labels, value)| json!({"metric": labels, "values": samples(value)})).collect();
        self.file(
            &format!("metrics/{signal}.json"),
            json!({"status": "success", "data": {"resultType": "matrix", "result": result}}).to_string(),
        )
    }

    pub async fn ask(self, question: &str) -> Answer {
        let directory = tempfile::tempdir().unwrap();
        let list = |items: &[Value]| json!({"kind": "List", "items": items}).to_string();
        let mut files = vec![
            ("snapshot.json", json!({"format": 1, "taken_at": ago(0)}).to_string()),
            ("objects/all.json", list(&self.objects)),
        ];
        files.extend(
            ["objects/events.json", "objects/services.json", "objects/storageclasses.json"]
                .map(|path| (path, list(&[]))),
        );
        files.extend(self.files.iter().map(|(path, text)| (path.as_str(), text.clone())));
        write_files(directory.path(), &files);
        super::ask(directory.path(), question).await
    }

    /// Checks the first cause, or the verdict where there is none, and what the message says.
    pub async fn shows(self, expected: &str, phrases: &[&str]) -> Answer {
        let answer = self.ask("what is wrong in namespace shop?").await;
        let found = answer
            .causes
            .first()
            .map_or(format!("{:?}", answer.verdict), |cause| format!("{}/{}", cause.object.kind, cause.object.name));
        assert_eq!(found, expected, "{}", answer.message);
        for phrase in phrases {
            assert!(answer.message.contains(phrase), "no {phrase:?} in:\n{}", answer.message);
        }
        assert!(answer.message.chars().count() <= 1_500);
        answer
    }
}
