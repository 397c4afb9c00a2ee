//! Tools over logs.

use std::borrow::Cow;
use std::cmp::Reverse;

use super::{BadCall, Found, Query, Toolbox};
use crate::diagnosis::log_reads;
use crate::evidence::{Facts, Kind, LogStream, Name, ObjectRef, Read};
use crate::limits;
use crate::report::excerpt::excerpt;

impl Toolbox<'_> {
    pub(super) async fn pod_logs(&self, query: &Query) -> Result<Found, BadCall> {
        let (namespace, name) = (query.required_name("namespace")?, query.required_name("pod")?);
        let known = self.pods_and_owners(query, namespace).await;
        let candidates =
            || ids_in(&known, namespace).filter(|id| id.kind == Kind::Pod || Kind::WORKLOADS.contains(&id.kind));
        let mut targets: Vec<_> = candidates().filter(|id| id.name == **name).collect();
        if targets.is_empty() {
            targets =
                candidates().filter(|id| id.kind == Kind::Pod && id.name.starts_with(&format!("{name}-"))).collect();
        }
        let reads = self.container_reads(query, &known, &targets);
        if !reads.is_empty() {
            return Ok(self.read_logs(query, reads, limits::POD_LOG_READS, |_| true).await);
        }

        // Only a log store still has the logs of a pod that is gone.
        let stored = Read::NamespaceLogs { namespace: namespace.clone(), containing: containing(query) };
        let is_wanted = |stream: &LogStream| {
            matches!(stream, LogStream::Container { pod, container, .. }
                if pod.starts_with(&**name) && query.name("container").is_none_or(|wanted| **wanted == **container))
        };
        let mut found = self.read_logs(query, vec![stored], 1, is_wanted).await;
        if !found.observations.is_empty() {
            return Ok(found);
        } else if !known.listed(&Kind::Pod, Some(namespace)) {
            found.coverage.extend(pod_listing(&known, namespace));
            return Ok(found);
        } else if targets.is_empty() {
            self.check_exists(namespace).await?;
            return Err(BadCall::unknown("pod or workload", name, candidates().map(|id| &*id.name).collect()));
        }
        let which = query.name("container").map(|container| format!(" named {container}")).unwrap_or_default();
        Err(BadCall(format!("{name} has no container{which} that has started, so there are no logs")))
    }

    pub(super) async fn search_logs(&self, query: &Query) -> Result<Found, BadCall> {
        if let Some(host) = query.name("host") {
            let read = Read::HostLogs { host: host.clone(), containing: containing(query) };
            return Ok(self.read_logs(query, vec![read], 1, |_| true).await);
        }
        let namespace = query.required_name("namespace")?;
        let stored = Read::NamespaceLogs { namespace: namespace.clone(), containing: containing(query) };
        if self.works(&stored) {
            return Ok(self.read_logs(query, vec![stored], 1, |_| true).await);
        }
        let known = self.pods_and_owners(query, namespace).await;
        let pods: Vec<_> = ids_in(&known, namespace).filter(|id| id.kind == Kind::Pod).collect();
        let searched = pods.get(..limits::SEARCH_LOG_READS).unwrap_or(&pods);
        let reads = self.container_reads(query, &known, searched);
        let mut found = self.read_logs(query, reads, limits::SEARCH_LOG_READS, |_| true).await;
        if searched.len() < pods.len() {
            found.notes.push(format!("{} of {} pods were not searched.", pods.len() - searched.len(), pods.len()));
        }
        found.coverage.extend(pod_listing(&known, namespace));
        Ok(found)
    }

    async fn pods_and_owners(&self, query: &Query, namespace: &Name) -> Cow<'_, Facts> {
        if self.facts.listed(&Kind::Pod, Some(namespace)) {
            return Cow::Borrowed(self.facts);
        }
        let kinds = [Kind::Pod, Kind::ReplicaSet].into_iter().chain(Kind::WORKLOADS);
        Cow::Owned(self.read(query, kinds.map(|kind| Read::list(kind, Some(namespace.clone()))).collect()).await)
    }

    fn container_reads(&self, query: &Query, known: &Facts, of: &[&ObjectRef]) -> Vec<Read> {
        let mut reads = Vec::new();
        for mut read in of.iter().flat_map(|target| log_reads(known, self.scope, target)) {
            if let Read::ContainerLogs { container, previous, containing: filter, .. } = &mut read {
                *previous |= query.flag("previous");
                *filter = containing(query);
                if query.name("container").is_none_or(|wanted| wanted == container) && !reads.contains(&read) {
                    reads.push(read);
                }
            }
        }
        reads
    }

    async fn read_logs(
        &self,
        query: &Query,
        mut reads: Vec<Read>,
        most: usize,
        is_wanted: impl Fn(&LogStream) -> bool,
    ) -> Found {
        let unread = reads.len().saturating_sub(most);
        reads.truncate(most);
        let facts = self.read(query, reads).await;
        let mut found = Found::of(&facts);
        let mut digests: Vec<_> =
            facts.logs.values().filter(|digest| digest.records > 0 && is_wanted(&digest.stream)).collect();
        digests.sort_by_key(|digest| Reverse(digest.templates.iter().map(|template| template.severity).max()));
        let shown = digests.len().min(limits::LOG_STREAMS_SHOWN);
        let excerpts = digests.iter().take(shown).map(|digest| excerpt(digest, limits::TOOL_RESULT_BYTES / shown));
        found.observations.extend(excerpts);
        if digests.len() > shown {
            found.notes.push(format!("{} more logs with matching lines left out; name a pod.", digests.len() - shown));
        }
        if unread > 0 {
            found.notes.push(format!("{unread} more container logs were not read; name a pod or container."));
        }
        found
    }
}

fn containing(query: &Query) -> Option<String> {
    query.text("containing").map(str::to_owned)
}

fn ids_in<'a>(facts: &'a Facts, namespace: &'a str) -> impl Iterator<Item = &'a ObjectRef> {
    facts.objects.keys().filter(move |id| id.namespace.as_deref() == Some(namespace))
}

/// How listing the pods went, which bounds what can be said of their logs.
fn pod_listing(facts: &Facts, namespace: &Name) -> Option<crate::evidence::Coverage> {
    let listing = Read::list(Kind::Pod, Some(namespace.clone()));
    facts.coverage.iter().find(|coverage| coverage.read == listing).cloned()
}
