//! A Kubernetes API server that pages, authorizes and refuses as the real one does.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::extract::{Query, Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use inquest::evidence::Kind;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

/// It looks like nothing that redaction knows, so only the client's own care can keep it out of errors.
pub const TOKEN: &str = "opensesame";
pub const CONTEXT: &str = "prod";

#[derive(Clone, Default)]
pub struct FakeCluster(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    /// By plural.
    objects: BTreeMap<String, Vec<Value>>,
    /// By pod, container and whether it is the previous run.
    logs: HashMap<(String, String, bool), Log>,
    role_in: Option<String>,
    pages_expire: bool,
    requests: Vec<String>,
}

#[derive(Clone)]
pub enum Log {
    Lines(Vec<(Timestamp, String)>),
    Waiting,
    Removed,
    Hangs,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ListOptions {
    limit: usize,
    #[serde(rename = "continue")]
    from: Option<usize>,
    field_selector: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct LogOptions {
    container: String,
    timestamps: bool,
    #[serde(default)]
    previous: bool,
    tail_lines: Option<usize>,
    since_time: Option<Timestamp>,
}

pub fn object(kind: &str, namespace: &str, name: &str) -> Value {
    json!({"kind": kind, "metadata": {"name": name, "namespace": Some(namespace).filter(|name| !name.is_empty())}})
}

pub fn write_kubeconfig(directory: &Path, server: &str, namespace: &str) -> PathBuf {
    let kubeconfig = json!({
        "current-context": CONTEXT,
        "contexts": [{"name": CONTEXT, "context": {"cluster": "c", "user": "u", "namespace": namespace}}],
        "clusters": [{"name": "c", "cluster": {"server": server}}],
        "users": [{"name": "u", "user": {"token": TOKEN}}],
    });
    let path = directory.join("kubeconfig");
    std::fs::write(&path, kubeconfig.to_string()).unwrap();
    path
}

impl FakeCluster {
    /// A kind that is not built in is served as a custom resource, by default of the group `example.com`.
    pub fn with(self, objects: impl IntoIterator<Item = Value>) -> Self {
        for object in objects {
            let kind = Kind::from(object["kind"].as_str().unwrap().to_owned());
            let plural = kind.resource().map_or(format!("{kind}s").to_lowercase(), |resource| resource.plural.into());
            self.contents().objects.entry(plural).or_default().push(object);
        }
        self
    }

    pub fn with_log(self, pod: &str, container: &str, previous: bool, log: Log) -> Self {
        self.contents().logs.insert((pod.into(), container.into(), previous), log);
        self
    }

    pub fn with_a_role_only_in(self, namespace: &str) -> Self {
        self.contents().role_in = Some(namespace.into());
        self
    }

    pub fn whose_pages_expire(self) -> Self {
        self.contents().pages_expire = true;
        self
    }

    /// Each as "GET /path?query".
    pub fn requests(&self) -> Vec<String> {
        self.contents().requests.clone()
    }

    pub fn router(&self) -> Router {
        Router::new().fallback(answer).with_state(self.clone())
    }

    /// Gives the path of a kubeconfig for it.
    pub async fn start(&self, directory: &Path) -> PathBuf {
        let home = self.contents().role_in.clone().unwrap_or("default".into());
        write_kubeconfig(directory, &format!("http://{}", super::serve(self.router()).await), &home)
    }

    fn contents(&self) -> std::sync::MutexGuard<'_, Contents> {
        self.0.lock().unwrap()
    }
}

async fn answer(State(cluster): State<FakeCluster>, request: Request) -> Response {
    let response = cluster.contents().answer(&request);
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

impl Contents {
    /// `None` hangs.
    fn answer(&mut self, request: &Request) -> Option<Response> {
        self.requests.push(format!("{} {}", request.method(), request.uri()));
        let header = |name| request.headers().get(name).map_or("", |value| value.to_str().unwrap());
        if header("authorization") != format!("Bearer {TOKEN}") {
            return status(StatusCode::UNAUTHORIZED, "Unauthorized");
        }
        if request.method() != Method::GET {
            return status(StatusCode::METHOD_NOT_ALLOWED, "the fake is read-only");
        }
        let (version, rest) = match request.uri().path().split('/').skip(1).collect::<Vec<_>>()[..] {
            [root @ ("api" | "apis")] if header("accept").contains("as=APIGroupDiscoveryList") => {
                return Some(Json(self.discovery(root)).into_response());
            }
            ["api", version, ref rest @ ..] => (version.to_owned(), rest.to_vec()),
            ["apis", group, version, ref rest @ ..] => (format!("{group}/{version}"), rest.to_vec()),
            _ => return status(StatusCode::NOT_FOUND, "no such path"),
        };
        let (namespace, rest) = match rest[..] {
            ["namespaces", namespace, ref rest @ ..] => (Some(namespace), rest),
            _ => (None, &rest[..]),
        };
        if self.role_in.as_deref().is_some_and(|allowed| namespace != Some(allowed)) {
            return status(StatusCode::FORBIDDEN, "is forbidden");
        }
        match *rest {
            [plural] if self.serves(&version, plural, namespace) => self.list(plural, namespace, request),
            ["pods", pod] => match self.pod(namespace, pod) {
                Some(pod) => Some(Json(pod).into_response()),
                None => status(StatusCode::NOT_FOUND, &format!("pods \"{pod}\" not found")),
            },
            ["pods", pod, "log"] => self.log(namespace, pod, request),
            _ => status(StatusCode::NOT_FOUND, "the server could not find the requested resource"),
        }
    }

    fn serves(&self, version: &str, plural: &str, namespace: Option<&str>) -> bool {
        match Kind::from_typed(plural).resource() {
            Some(resource) => resource.api_version == version && (resource.namespaced || namespace.is_none()),
            None => self.objects.get(plural).is_some_and(|all| api_version(&all[0]) == version),
        }
    }

    fn discovery(&self, root: &str) -> Value {
        let resource = |plural: &str, kind: &Value| json!({"resource": plural, "responseKind": {"kind": kind}, "scope": "Namespaced", "verbs": ["get", "list"]});
        let custom = self.objects.iter().filter(|(plural, _)| Kind::from_typed(plural).resource().is_none());
        let group = |metadata: Value, version: &str, resource: Value| json!({"metadata": metadata, "versions": [{"version": version, "resources": [resource]}]});
        let custom = custom.map(|(plural, all)| {
            let (name, version) = api_version(&all[0]).split_once('/').unwrap();
            group(json!({"name": name}), version, resource(plural, &all[0]["kind"]))
        });
        match root {
            "api" => json!({"items": [group(json!({}), "v1", resource("secrets", &json!("Secret")))]}),
            _ => json!({"items": custom.collect::<Value>()}),
        }
    }

    fn list(&self, plural: &str, namespace: Option<&str>, request: &Request) -> Option<Response> {
        let Ok(Query(options)) = Query::<ListOptions>::try_from_uri(request.uri()) else {
            return status(StatusCode::BAD_REQUEST, "a list needs a limit, and takes no unknown option");
        };
        if options.from.is_some() && self.pages_expire {
            return status(StatusCode::GONE, "the provided continue parameter is too old");
        }
        let name = options.field_selector.as_ref().map(|selector| selector.strip_prefix("metadata.name=").unwrap());
        let matching = self.objects.get(plural).into_iter().flatten().filter(|object| {
            namespace.is_none_or(|namespace| object["metadata"]["namespace"] == namespace)
                && name.is_none_or(|name| object["metadata"]["name"] == name)
        });
        let is_metadata_only = request.headers()["accept"].to_str().unwrap().contains("as=PartialObjectMetadataList");
        let from = options.from.unwrap_or(0);
        let mut rest = matching.skip(from).map(|object| match is_metadata_only {
            true => json!({"kind": "PartialObjectMetadata", "metadata": object["metadata"]}),
            false => object.as_object().unwrap().clone().into_iter().filter(|(key, _)| key != "kind").collect(),
        });
        let items: Vec<Value> = rest.by_ref().take(options.limit).collect();
        let next = rest.next().map(|_| (from + options.limit).to_string());
        Some(Json(json!({"metadata": {"continue": next}, "items": items})).into_response())
    }

    fn pod(&self, namespace: Option<&str>, name: &str) -> Option<&Value> {
        let mut pods = self.objects.get("pods")?.iter();
        pods.find(|pod| pod["metadata"]["name"] == name && pod["metadata"]["namespace"].as_str() == namespace)
    }

    fn log(&self, namespace: Option<&str>, pod: &str, request: &Request) -> Option<Response> {
        let Ok(Query(options)) = Query::<LogOptions>::try_from_uri(request.uri()) else {
            return status(StatusCode::BAD_REQUEST, "a container name must be specified");
        };
        if self.pod(namespace, pod).is_none() {
            return status(StatusCode::NOT_FOUND, &format!("pods \"{pod}\" not found"));
        }
        let which = format!("container \"{}\" in pod \"{pod}\"", options.container);
        let lines = match self.logs.get(&(pod.into(), options.container, options.previous)) {
            Some(Log::Lines(lines)) => lines,
            Some(Log::Hangs) => return None,
            Some(Log::Removed) => return Some("unable to retrieve container logs for containerd://1f".into_response()),
            Some(Log::Waiting) => return status(StatusCode::BAD_REQUEST, &format!("{which} is waiting to start: x")),
            None if options.previous => {
                return status(StatusCode::BAD_REQUEST, &format!("previous terminated {which} not found"));
            }
            None => return status(StatusCode::BAD_REQUEST, &format!("{which} is not valid")),
        };
        let tail = lines.iter().skip(lines.len().saturating_sub(options.tail_lines.unwrap_or(usize::MAX)));
        let recent = tail.filter(|(at, _)| options.since_time.is_none_or(|since| *at >= since));
        let line = |(at, text): &(Timestamp, String)| match options.timestamps {
            true => format!("{at:.9} {text}\n"),
            false => format!("{text}\n"),
        };
        Some(recent.map(line).collect::<String>().into_response())
    }
}

fn api_version(object: &Value) -> &str {
    object["apiVersion"].as_str().unwrap_or("example.com/v1")
}

fn status(code: StatusCode, message: &str) -> Option<Response> {
    Some((code, Json(json!({"kind": "Status", "message": message, "code": code.as_u16()}))).into_response())
}
