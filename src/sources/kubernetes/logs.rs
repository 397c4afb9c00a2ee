//! One container's log, streamed from its kubelet into the miner.

use http::StatusCode;
use http_body_util::BodyExt;
use jiff::Timestamp;
use serde::Deserialize;

use super::NAME;
use super::api::{self, Api, Refused};
use crate::evidence::logs::LogMiner;
use crate::evidence::{Data, LogDigest, LogStream, Name, Origin};
use crate::limits;
use crate::sources::http::exchange::root_cause;
use crate::sources::{Found, ReadContext, ReadError};

/// What the API says, with status 400, of a container that has no output to give.
const NO_OUTPUT: [&str; 5] = [
    "is waiting to start",
    "previous terminated container",
    "is not available",
    "is terminated",
    "have a host assigned",
];
/// What the kubelet sends in place of a log that has been removed, with status 200.
const LOG_IS_GONE: [&str; 2] = ["unable to retrieve container logs", "failed to try resolving symlinks"];
const OPENING_BYTES: usize = 64;

pub struct ContainerLog<'a> {
    pub namespace: &'a Name,
    pub pod: &'a Name,
    pub container: &'a Name,
    pub previous: bool,
    pub containing: Option<&'a str>,
}

#[derive(Clone, Copy)]
struct Extent {
    since: Option<Timestamp>,
    lines: usize,
}

struct Mined {
    digest: LogDigest,
    lines: usize,
    end: End,
}

#[derive(PartialEq)]
enum End {
    Whole,
    NeverRan,
    TooLarge,
    BrokenOff(String),
}

impl ContainerLog<'_> {
    pub async fn read(&self, api: &Api, context: &ReadContext) -> Result<Found, ReadError> {
        // A previous run ended in a crash, and its last words count however old they are.
        let since = Some(context.window.start).filter(|_| !self.previous);
        let mut extent = Extent { since, lines: limits::CONTAINER_LOG_LINES };
        let mut mined = self.mine(api, extent, context).await?;
        if since.is_some() && mined.lines == 0 && mined.end == End::Whole && !self.is_ready(api).await {
            extent = Extent { since: None, lines: limits::LAST_OUTPUT_LINES };
            mined = self.mine(api, extent, context).await?;
        }
        // The API cuts by size from the old end only, so fewer lines are asked for until the newest fit.
        while mined.end == End::TooLarge && extent.lines > 1 {
            extent.lines = (mined.lines.min(extent.lines) * 3 / 4).max(1);
            mined = self.mine(api, extent, context).await?;
        }
        let which = format!("{}/{}", self.pod, self.container);
        let left_out = match mined.end {
            End::BrokenOff(cause) => Some(format!("the log of {which} broke off after {} lines: {cause}", mined.lines)),
            End::TooLarge => Some(format!("the last line of {which} is too long to read")),
            _ if mined.lines >= extent.lines => {
                Some(format!("only the newest {} lines of {which} were read", mined.lines))
            }
            _ => None,
        };
        Ok(Found { data: Data::Logs(vec![mined.digest]), left_out })
    }

    async fn mine(&self, api: &Api, extent: Extent, context: &ReadContext) -> Result<Mined, ReadError> {
        let mut miner = self.miner(extent, context);
        let mut body = match api.get(&format!("{}/log", self.pod_path()), &self.query(extent), "*/*").await {
            Ok(body) => body,
            Err(refused) if never_ran(&refused) => {
                return Ok(Mined { digest: miner.finish(), lines: 0, end: End::NeverRan });
            }
            Err(refused) => return Err(refused.needing("get", "pods/log", Some(self.namespace))),
        };
        let (mut lines, mut bytes, mut opening) = (0, 0, Vec::new());
        let end = loop {
            let chunk = match body.frame().await {
                Some(Ok(frame)) => frame.into_data().unwrap_or_default(),
                Some(Err(error)) => break End::BrokenOff(root_cause(&error)),
                None => break End::Whole,
            };
            opening.extend(chunk.iter().take(OPENING_BYTES - opening.len()));
            lines += memchr::memchr_iter(b'\n', &chunk).count();
            bytes += chunk.len();
            if bytes > limits::CONTAINER_LOG_BYTES {
                break End::TooLarge;
            }
            miner.feed(&chunk);
        };
        if LOG_IS_GONE.iter().any(|text| opening.starts_with(text.as_bytes())) {
            return Ok(Mined { digest: self.miner(extent, context).finish(), lines: 0, end: End::NeverRan });
        }
        Ok(Mined { digest: miner.finish(), lines, end })
    }

    fn pod_path(&self) -> String {
        format!("/api/v1/namespaces/{}/pods/{}", self.namespace, self.pod)
    }

    fn query(&self, extent: Extent) -> Vec<(&'static str, String)> {
        let mut query = vec![
            ("container", self.container.to_string()),
            ("timestamps", "true".into()),
            ("tailLines", extent.lines.to_string()),
        ];
        query.extend(self.previous.then(|| ("previous", "true".into())));
        query.extend(extent.since.map(|since| ("sinceTime", format!("{since:.0}"))));
        query
    }

    fn miner(&self, extent: Extent, context: &ReadContext) -> LogMiner {
        let Self { namespace, pod, container, previous, containing } = *self;
        // A relative time keeps the command, and so the evidence's id, the same from one question to the next.
        let minutes = context.window.end.duration_since(context.window.start).as_mins().max(1);
        let which = match extent.since {
            Some(_) => format!(" --since {minutes}m"),
            None if previous => " --previous".into(),
            None => String::new(),
        };
        let command = format!("{} logs {pod} -c {container}{which}", api::kubectl(&context.cluster, Some(namespace)));
        let (namespace, pod, container) = (namespace.to_string(), pod.to_string(), container.to_string());
        let stream = LogStream::Container { namespace, pod, container, previous };
        let miner = LogMiner::new(Origin::new(NAME, command), stream, context.redactor.clone()).containing(containing);
        if context.recording { miner.with_transcript() } else { miner }
    }

    /// Tells a healthy container that is quiet, whose old lines would only mislead, from one that died long ago.
    async fn is_ready(&self, api: &Api) -> bool {
        let Ok(body) = api.get_bytes(&self.pod_path(), &[], api::JSON).await else { return false };
        api::parse::<Pod>(&body).is_ok_and(|Pod { status }| {
            let mut all = status.container_statuses.iter().chain(&status.init_container_statuses);
            all.any(|container| container.ready && *container.name == **self.container)
        })
    }
}

fn never_ran(refused: &Refused) -> bool {
    refused.status == Some(StatusCode::BAD_REQUEST) && NO_OUTPUT.iter().any(|text| refused.error.detail.contains(text))
}

#[derive(Deserialize)]
struct Pod {
    status: PodStatus,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PodStatus {
    container_statuses: Vec<ContainerStatus>,
    init_container_statuses: Vec<ContainerStatus>,
}

#[derive(Deserialize)]
struct ContainerStatus {
    name: String,
    ready: bool,
}
