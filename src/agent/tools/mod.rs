//! The model's tools, written once against the capabilities. Skills declare their queries as calls of the same tools.

mod calls;
mod catalog;
mod checks;
mod logs;
mod objects;
mod query;
mod signals;

use jiff::SignedDuration;

pub use calls::{CallLog, CallRecord, Caller};
pub use query::{BadCall, Query};

use self::catalog::{CATALOG, Tool};
use super::model::{Call, ToolSpec};
use super::skills::Skills;
use crate::evidence::text::{clip, code, list};
use crate::evidence::{
    Coverage, Data, Endpoint, Facts, FailureKind, Kind, Name, Observation, Origin, Outcome, Read, Scope, Signal, Span,
    Witness,
};
use crate::limits;
use crate::sources::{ReadContext, Sources, is_off};

pub struct Toolbox<'a> {
    pub sources: &'a Sources,
    pub context: &'a ReadContext,
    pub scope: &'a Scope,
    /// What the sweep read, and which sources it found broken.
    pub facts: &'a Facts,
    pub skills: &'a Skills,
}

/// What one call found.
#[derive(Default)]
pub struct Found {
    pub observations: Vec<Observation>,
    /// What was left out, and how to get it.
    pub notes: Vec<String>,
    pub coverage: Vec<Coverage>,
}

impl Toolbox<'_> {
    /// No observations means that nothing matched or nothing could be read; the coverage says which.
    pub async fn run(&self, query: &Query) -> Result<Found, BadCall> {
        let found = match query.entry.tool {
            Tool::Alerts => self.alerts(query).await,
            Tool::PodLogs => self.pod_logs(query).await?,
            Tool::Events => self.events(query).await,
            Tool::Changes => self.changes(query).await?,
            Tool::List => self.list(query).await?,
            Tool::Inspect => self.inspect(query).await?,
            Tool::SearchLogs => self.search_logs(query).await?,
            Tool::Metrics => self.metrics(query).await,
            Tool::Runbooks => self.runbooks(query).await,
            Tool::Connection => self.connection(query).await?,
            Tool::Skill => self.skill(query)?,
        };
        let is_forbidden = |each: &Coverage| matches!(&each.outcome, Outcome::Failed(failure) if failure.kind == FailureKind::Forbidden);
        let found_none = found.observations.is_empty() && !found.coverage.iter().any(is_forbidden);
        if let Some(namespace) = query.name("namespace").filter(|_| found_none) {
            self.check_exists(namespace).await?;
        }
        Ok(found)
    }

    pub(super) async fn specs(&self) -> Vec<ToolSpec> {
        let promql = self.works(&Read::PromQl { query: String::new(), span: Span::Window });
        let host_logs = any_name().is_some_and(|host| self.works(&Read::HostLogs { host, containing: None }));
        let left_out: Vec<_> = [("promql", promql), ("host", host_logs)]
            .iter()
            .filter(|(_, works)| !works)
            .map(|(name, _)| *name)
            .collect();
        let own = self.own_specs().await;
        CATALOG.iter().filter(|entry| self.offers(entry.tool)).map(|entry| entry.spec(&left_out)).chain(own).collect()
    }

    /// "Reading logs of `api` and events of `shop`".
    pub(super) fn activity(&self, calls: &[Call]) -> String {
        let queries = calls.iter().filter_map(|call| Query::new(&call.name, &call.arguments).ok());
        let mut doings: Vec<String> = queries
            .map(|query| match ["pod", "name", "host", "namespace"].iter().find_map(|each| query.name(each)) {
                Some(name) => format!("{} of {}", query.entry.activity, code(&self.context.redactor.redact(name))),
                None => query.entry.activity.into(),
            })
            .collect();
        doings.extend(calls.iter().filter(|call| self.own_call(call).is_some()).map(|call| code(&call.name)));
        doings.dedup();
        if doings.is_empty() { "Weighing the evidence".into() } else { format!("Reading {}", list(doings, 3)) }
    }

    fn offers(&self, tool: Tool) -> bool {
        let Some(name) = any_name() else { return false };
        let objects = |kind| self.works(&Read::list(kind, Some(name.clone())));
        let container_logs = Read::ContainerLogs {
            namespace: name.clone(),
            pod: name.clone(),
            container: name.clone(),
            previous: false,
            containing: None,
        };
        let pod_logs = || {
            objects(Kind::Pod) && self.works(&container_logs)
                || self.works(&Read::NamespaceLogs { namespace: name.clone(), containing: None })
        };
        let metrics = |signal| self.works(&Read::Metrics { signal, namespace: None, span: Span::Window });
        match tool {
            Tool::Alerts => self.works(&Read::FiringAlerts),
            Tool::PodLogs => pod_logs(),
            Tool::Events => objects(Kind::Event),
            Tool::Changes => objects(Kind::Deployment) || self.works(&Read::Changes { namespace: None }),
            Tool::List | Tool::Inspect => objects(Kind::Pod),
            Tool::SearchLogs => pod_logs() || self.works(&Read::HostLogs { host: name.clone(), containing: None }),
            Tool::Metrics => Signal::ALL.into_iter().any(metrics),
            Tool::Runbooks => self.works(&Read::Runbooks { about: String::new() }),
            Tool::Connection => self.works(&Read::Connection { endpoint: Endpoint::Host(name.clone()), port: 1 }),
            Tool::Skill => !self.skills.all().is_empty(),
        }
    }

    /// A capability is broken when every read of it in the sweep failed in a way that another read would not escape.
    fn works(&self, read: &Read) -> bool {
        let family = |read: &Read| match read {
            Read::Names { .. } | Read::Objects { .. } => "objects".to_owned(),
            other => other.topic().to_owned(),
        };
        // One namespace or container may be forbidden or missing while the next is not.
        let varies = read.namespace().is_some();
        let is_fatal = |coverage: &Coverage| {
            matches!(&coverage.outcome, Outcome::Failed(failure)
                if !varies || matches!(failure.kind, FailureKind::Unreachable | FailureKind::TimedOut))
        };
        let wanted = family(read);
        let mut tried = self.facts.coverage.iter().filter(|coverage| family(&coverage.read) == wanted).peekable();
        self.sources.offers(&self.context.cluster, read)
            && !is_off(read, self.context)
            && !(tried.peek().is_some() && tried.all(is_fatal))
    }

    /// Reads afresh, into facts of their own, so that a filtered read never passes for a whole one.
    async fn read(&self, query: &Query, reads: Vec<Read>) -> Facts {
        let mut facts = Facts::default();
        self.read_more(query, reads, &mut facts).await;
        facts
    }

    async fn read_more(&self, query: &Query, reads: Vec<Read>, facts: &mut Facts) {
        let mut context = ReadContext { recording: false, ..self.context.clone() };
        context.window.end = self.sources.now();
        if let Some(minutes) = query.number("minutes") {
            let start = context.window.end.checked_sub(SignedDuration::from_mins(minutes.into()));
            context.window.start = start.unwrap_or(context.window.start);
        }
        self.sources.sweep(reads, &context, facts).await;
    }

    /// Listing a namespace that does not exist succeeds and finds nothing, which would read as "all is well".
    async fn check_exists(&self, namespace: &Name) -> Result<(), BadCall> {
        let readings = self.sources.read(&Read::Names { kind: Kind::Namespace }, self.context).await;
        let known = readings.iter().filter(|reading| reading.coverage.outcome.is_complete());
        let known =
            known.filter_map(|reading| if let Some(Data::Names(names)) = &reading.data { Some(names) } else { None });
        let known: Vec<&str> = known.flatten().map(|id| &*id.name).collect();
        if known.is_empty() || known.contains(&&**namespace) {
            return Ok(());
        }
        Err(BadCall::unknown("namespace", namespace, known))
    }

    fn skill(&self, query: &Query) -> Result<Found, BadCall> {
        let name = query.text("skill_id").unwrap_or_default();
        let known = self.skills.all().iter().map(|skill| &*skill.name);
        let skill = self.skills.get(name).ok_or_else(|| BadCall::unknown("skill", name, known.collect()))?;
        let mut found = Found::default();
        let lines = skill.body.lines().map(str::to_owned).collect();
        found.add_lines(
            Witness::Document,
            Origin::new("skills", skill.name.clone()),
            lines,
            limits::SKILL_RESULT_BYTES,
        );
        Ok(found)
    }
}

impl Found {
    fn of(facts: &Facts) -> Self {
        Self { coverage: facts.coverage.clone(), ..Self::default() }
    }

    /// One piece of evidence, of as many lines as fit.
    fn add_lines(&mut self, witness: Witness, origin: std::sync::Arc<Origin>, lines: Vec<String>, room: usize) {
        let (total, mut text, mut shown) = (lines.len(), String::new(), 0);
        for line in lines {
            if shown > 0 && text.len() + line.len() > room {
                break;
            }
            text += &clip(&line, room);
            text.push('\n');
            shown += 1;
        }
        if shown < total {
            self.notes.push(format!("{} of {total} lines left out; narrow the call to see them.", total - shown));
        }
        if total > 0 {
            self.observations.push(Observation { witness, origin, at: None, text: text.trim_end().into() });
        }
    }
}

impl BadCall {
    fn unknown(noun: &str, name: &str, mut known: Vec<&str>) -> Self {
        known.sort_by_cached_key(|each| (strsim::levenshtein(each, name), *each));
        known.dedup();
        let nearest =
            if known.is_empty() { "none".into() } else { known.iter().take(5).copied().collect::<Vec<_>>().join(", ") };
        Self(format!("there is no {noun} named {name}; the nearest: {nearest}"))
    }
}

/// Whether a source offers a read does not depend on the names in it.
fn any_name() -> Option<Name> {
    "default".parse().ok()
}
