//! Signals and free queries on anything that speaks PromQL, however it is reached.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use async_trait::async_trait;
use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use super::pin::pinned;
use super::reply::RangeReply;
use super::signals::recipes;
use crate::evidence::{Data, Name, Origin, Read, Series, Signal, Span, Window};
use crate::limits;
use crate::sources::http::escape;
use crate::sources::remembered::Remembered;
use crate::sources::{Found, ReadContext, ReadError};

const WEEK_SECONDS: i64 = 7 * 86_400;

/// A query's times, in Unix seconds.
#[derive(Clone, Copy)]
pub struct Range {
    pub start: i64,
    pub end: i64,
    pub step: i64,
}

#[async_trait]
pub trait Endpoint: Send + Sync {
    /// Added to every selector, where the store holds other clusters too.
    async fn cluster_matcher(&self, _context: &ReadContext) -> Result<Option<String>, ReadError> {
        Ok(None)
    }

    async fn query_range(&self, query: &str, range: Range) -> Result<RangeReply, ReadError>;
}

pub struct PromQl<E> {
    source: &'static str,
    endpoint: E,
    overrides: BTreeMap<Signal, String>,
    present: Remembered<BTreeSet<String>>,
}

#[derive(Default)]
struct Answer {
    series: Vec<Series>,
    left_out: Option<String>,
}

impl<E: Endpoint> PromQl<E> {
    pub fn new(source: &'static str, endpoint: E, overrides: BTreeMap<Signal, String>) -> Self {
        Self { source, endpoint, overrides, present: Remembered::new() }
    }

    pub async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let answer = match read {
            Read::Metrics { signal, namespace, span } => {
                self.signal(*signal, namespace.as_ref(), *span, context).await?
            }
            Read::PromQl { query, span } => self.free_query(query, *span, context).await?,
            _ => return Err(ReadError::not_offered(read)),
        };
        Ok(Found { data: Data::Metrics(answer.series), left_out: answer.left_out })
    }

    /// The number of containers that have a memory series now.
    pub async fn containers(&self, context: &ReadContext) -> Result<usize, ReadError> {
        let counted = self.now(r#"count(container_memory_working_set_bytes{container!=""})"#, context).await?;
        Ok(counted.first().and_then(|series| series.samples.last()).map_or(0, |sample| sample.value as usize))
    }

    async fn free_query(&self, query: &str, span: Span, context: &ReadContext) -> Result<Answer, ReadError> {
        let mut answer = self.ask(query, query, None, span, context).await?;
        let (all, most) = (answer.series.len(), limits::CLUSTER_SERIES);
        if all > most {
            answer.series.truncate(most);
            answer.left_out = Some(format!("only {most} of {all} series were kept; aggregate, or use topk"));
        }
        Ok(answer)
    }

    async fn signal(
        &self,
        signal: Signal,
        namespace: Option<&Name>,
        span: Span,
        context: &ReadContext,
    ) -> Result<Answer, ReadError> {
        let templates = self.templates(signal, context).await?;
        let follow = |template| self.follow(template, signal, namespace, span, context);
        if signal.is_of_nodes() {
            // Two recipes may know one node by different names, so only the first that works counts.
            for template in &templates {
                let answer = follow(template).await?;
                if !answer.series.is_empty() {
                    return Ok(answer);
                }
            }
            return Ok(Answer::default());
        }
        let (mut merged, mut seen) = (Answer::default(), BTreeSet::new());
        let answers: Vec<_> = templates.iter().map(String::as_str).map(follow).collect();
        for answer in try_join_all(answers).await? {
            merged.series.extend(answer.series.into_iter().filter(|series| seen.insert(series.labels.clone())));
            merged.left_out = merged.left_out.or(answer.left_out);
        }
        Ok(merged)
    }

    async fn templates(&self, signal: Signal, context: &ReadContext) -> Result<Vec<String>, ReadError> {
        if let Some(template) = self.overrides.get(&signal) {
            return Ok(vec![template.clone()]);
        }
        let mut recipes = recipes(signal);
        if recipes.iter().any(|recipe| !recipe.needs.is_empty()) {
            let present = self.present.get(self.discover(context)).await?;
            recipes.retain(|recipe| recipe.needs.iter().all(|metric| present.contains(*metric)));
        }
        Ok(recipes.into_iter().map(|recipe| recipe.template).collect())
    }

    /// Which of the optional metrics exist. A query finds out on every store, where listing names does not.
    async fn discover(&self, context: &ReadContext) -> Result<BTreeSet<String>, ReadError> {
        let optional: BTreeSet<_> = Signal::ALL.into_iter().flat_map(recipes).flat_map(|recipe| recipe.needs).collect();
        let probes: Vec<_> = optional
            .iter()
            .map(|name| format!(r#"label_replace(group({name}), "metric", "{name}", "", "")"#))
            .collect();
        let present = self.now(&probes.join(" or "), context).await?;
        Ok(present.iter().filter_map(|series| series.label("metric")).map(str::to_owned).collect())
    }

    async fn follow(
        &self,
        template: &str,
        signal: Signal,
        namespace: Option<&Name>,
        span: Span,
        context: &ReadContext,
    ) -> Result<Answer, ReadError> {
        let pattern = namespace.map_or(".+".into(), |namespace| escape::promql_regex(namespace));
        let with_rate = |window| template.replace("$rate", window).replace("$namespace", &pattern);
        let shown = with_rate(if span == Span::Window { "1m" } else { "5m" });
        // One minute shows a new fault soonest, but holds no two samples where scrapes are a minute apart.
        let query = match span {
            Span::Window if template.contains("$rate") => format!("({shown}\n) or ({}\n)", with_rate("3m")),
            _ => shown.clone(),
        };
        let most = if namespace.is_some() { limits::NAMESPACE_SERIES } else { limits::CLUSTER_SERIES };
        let mut answer = self.ask(&format!("topk({most}, {query}\n)"), &shown, Some(signal), span, context).await?;
        if most_at_one_time(&answer.series) >= most {
            answer.left_out = Some(format!("only the {most} highest series of {} were read", signal.name()));
        }
        // An override need not use `$namespace`.
        if let Some(namespace) = namespace.filter(|_| !signal.is_of_nodes()) {
            answer.series.retain(|series| series.label("namespace").is_none_or(|label| label == &**namespace));
        }
        Ok(answer)
    }

    async fn ask(
        &self,
        query: &str,
        shown: &str,
        signal: Option<Signal>,
        span: Span,
        context: &ReadContext,
    ) -> Result<Answer, ReadError> {
        let matcher = self.endpoint.cluster_matcher(context).await?;
        let [query, shown] =
            [query, shown].map(|text| matcher.as_ref().map_or(text.into(), |matcher| pinned(text, matcher)));
        let reply = self.endpoint.query_range(&query, Range::over(context.window, span)).await?;
        let left_out = reply.left_out();
        let series = reply.into_series(signal, span, &Origin::new(self.source, shown), &context.redactor);
        Ok(Answer { series: series.map_err(ReadError::rejected)?, left_out })
    }

    async fn now(&self, query: &str, context: &ReadContext) -> Result<Vec<Series>, ReadError> {
        let window = lately(context);
        Ok(self.ask(query, query, None, Span::Window, &ReadContext { window, ..context.clone() }).await?.series)
    }
}

/// For what exists now. VictoriaMetrics leaves out a query's points of the last 30 s, unless there is an earlier one.
pub fn lately(context: &ReadContext) -> Window {
    Window { start: context.window.end - SignedDuration::from_mins(1), end: context.window.end }
}

impl Range {
    /// Steps are counted back from the end, so that the last sample is the present.
    pub fn over(window: Window, span: Span) -> Self {
        let (start, end) = (window.start.as_second(), window.end.as_second());
        let (length, end) = if span == Span::Window { (end - start, end) } else { (WEEK_SECONDS, start) };
        let step = (length / limits::SAMPLES_IN_A_SERIES).max(limits::SHORTEST_STEP_SECONDS);
        Self { start: end - length / step * step, end, step }
    }
}

fn most_at_one_time(series: &[Series]) -> usize {
    let mut counts: HashMap<Timestamp, usize> = HashMap::new();
    series.iter().flat_map(|series| &series.samples).for_each(|sample| *counts.entry(sample.at).or_default() += 1);
    counts.into_values().max().unwrap_or(0)
}
