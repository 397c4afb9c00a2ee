//! What log stores have in common. A vendor supplies a [`Backend`]: its query language and its wire format.

mod digests;
mod fields;
mod floods;
mod query;
mod sample;

use std::collections::BTreeSet;

use async_trait::async_trait;

pub use fields::{Fields, Overrides, Role};
pub use query::{
    Condition, Filter, Group, Order, Page, Row, SERVER_ERRORS, SEVERE_LEVELS, TROUBLE_STEMS, trouble_regex,
};

use super::remembered::Remembered;
use super::{Found, ReadContext, ReadError, Source, clusters};
use crate::evidence::{Cluster, Data, Origin, Read, Window};
use crate::limits;
use digests::Subject;

#[async_trait]
pub trait Backend: Send + Sync {
    const NAME: &'static str;
    /// Where a line's text may be, best first.
    const MESSAGE_FIELDS: &'static [&'static str];

    /// The names of its fields. Those that play no [`Role`] may be left out.
    async fn field_names(&self, window: Window) -> Result<BTreeSet<String>, ReadError>;

    /// The query with which a person can see the same lines.
    fn show(&self, filter: &Filter) -> String;

    async fn search(&self, filter: &Filter, order: Order, most: usize) -> Result<Page, ReadError>;

    /// The lines that match, counted for each combination of values in those fields.
    async fn count(&self, filter: &Filter, by: &[&str]) -> Result<Vec<Group>, ReadError>;

    /// The values that a field has, in the lines that `filter` asks to have one.
    async fn values(&self, filter: &Filter, field: &str) -> Result<BTreeSet<String>, ReadError> {
        let groups = self.count(filter, &[field]).await?;
        Ok(groups.into_iter().filter_map(|mut group| group.values.remove(field)).collect())
    }
}

pub struct LogStore<B> {
    backend: B,
    overrides: Overrides,
    /// What the store calls this cluster, if the operator has said.
    cluster: Option<String>,
    layout: Remembered<Layout>,
}

struct Layout {
    fields: Fields,
    clusters: BTreeSet<String>,
}

impl<B: Backend> LogStore<B> {
    pub fn new(backend: B, overrides: &Overrides, cluster: Option<&str>) -> Self {
        Self { backend, overrides: overrides.clone(), cluster: cluster.map(Into::into), layout: Remembered::new() }
    }

    async fn discover(&self, window: Window) -> Result<Layout, ReadError> {
        let fields =
            Fields::choose(B::NAME, &self.backend.field_names(window).await?, B::MESSAGE_FIELDS, &self.overrides);
        let mut clusters = BTreeSet::new();
        if let (Some(field), None) = (fields.name(Role::Cluster), &self.cluster) {
            let lately = Window { start: window.start.max(window.end - limits::CLUSTERS_SOUGHT_FOR), ..window };
            let labelled = Filter::new(&fields, lately, vec![Condition::Has(field.into())]);
            clusters = self.backend.values(&labelled, field).await?;
        }
        Ok(Layout { fields, clusters })
    }

    /// The cluster field's value, unless the store holds no other cluster.
    fn pin<'a>(&'a self, layout: &'a Layout, cluster: &Cluster) -> Result<Option<&'a str>, ReadError> {
        self.cluster
            .as_deref()
            .map_or_else(|| clusters::ours(&layout.clusters, cluster, B::NAME), |name| Ok(Some(name)))
    }

    fn filter(&self, layout: &Layout, subject: Subject, context: &ReadContext) -> Result<Filter, ReadError> {
        let fields = &layout.fields;
        let is = |role, value: &str| fields.required(role).map(|field| Condition::Is(field.into(), value.into()));
        let mut conditions = Vec::new();
        let cluster = self.pin(layout, &context.cluster)?;
        match subject {
            Subject::Namespace(namespace) => {
                conditions.push(is(Role::Namespace, namespace)?);
                conditions.extend(cluster.map(|cluster| is(Role::Cluster, cluster)).transpose()?);
                fields.required(Role::Pod)?;
            }
            Subject::Host(host) => {
                conditions.push(is(Role::Host, host)?);
                conditions.extend(fields.name(Role::Namespace).map(|field| Condition::Lacks(field.into())));
                // A host need not belong to any cluster.
                let pinned = fields.name(Role::Cluster).zip(cluster);
                conditions.extend(pinned.map(|(field, cluster)| Condition::IsOrLacks(field.into(), cluster.into())));
            }
        }
        Ok(Filter::new(fields, context.window, conditions))
    }
}

#[async_trait]
impl<B: Backend> Source for LogStore<B> {
    fn name(&self) -> &'static str {
        B::NAME
    }

    fn offers(&self, read: &Read) -> bool {
        matches!(read, Read::NamespaceLogs { .. } | Read::HostLogs { .. })
    }

    async fn read(&self, read: &Read, context: &ReadContext) -> Result<Found, ReadError> {
        let (subject, containing) = match read {
            Read::NamespaceLogs { namespace, containing } => (Subject::Namespace(namespace), containing),
            Read::HostLogs { host, containing } => (Subject::Host(host), containing),
            _ => return Err(ReadError::not_offered(read)),
        };
        let layout = self.layout.get(self.discover(context.window)).await?;
        let containing = containing.clone().filter(|text| !text.trim().is_empty());
        let filter = Filter { containing, ..self.filter(&layout, subject, context)? };
        let sample = sample::take(&self.backend, &filter, subject).await?;
        let (left_out, warning) = (sample.left_out(), sample.warning.clone());
        let origin = Origin::new(B::NAME, self.backend.show(&filter));
        let digests = digests::mine(sample, subject, &filter, &origin, context);
        // Text that matched only inside secrets must look absent, or it could be guessed letter by letter.
        let left_out = if digests.is_empty() { warning } else { left_out };
        Ok(Found { data: Data::Logs(digests), left_out })
    }

    async fn check(&self, context: &ReadContext) -> Result<String, ReadError> {
        let layout = self.layout.get(self.discover(context.window)).await?;
        let fields = &layout.fields;
        let lead = fields.required(Role::Namespace).or_else(|error| fields.name(Role::Host).ok_or(error))?;
        let mut conditions = vec![Condition::Has(lead.into())];
        if let Some(cluster) = self.pin(&layout, &context.cluster)? {
            conditions.push(Condition::Is(fields.required(Role::Cluster)?.into(), cluster.into()));
        }
        let filter = Filter::new(fields, context.window, conditions);
        if self.backend.search(&filter, Order::NewestFirst, 1).await?.rows.is_empty() {
            return Err(ReadError::rejected(format!("no recent line matches {}", self.backend.show(&filter))));
        }
        Ok(format!("has logs, with {}", fields.describe()))
    }
}
