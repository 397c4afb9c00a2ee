//! The capabilities: everything that can be asked of a source, and what comes back.

use std::sync::Arc;

use super::{
    Alert, Application, Change, Commit, CommitSearch, Dashboard, Endpoint, Kind, LogDigest, Name, Note, Object,
    ObjectRef, Origin, Output, OwnTool, Redacted, Series, Signal, Span,
};

/// A namespace of `None` means all of them, or a kind that has none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Read {
    /// Only the names of a kind, which is cheap enough to ask of a whole cluster.
    Names {
        kind: Kind,
    },
    /// Events are objects too. Secrets are never read.
    Objects {
        kind: Kind,
        namespace: Option<Name>,
        name: Option<Name>,
    },
    /// Objects of every kind that a CustomResourceDefinition adds.
    CustomObjects {
        namespace: Option<Name>,
    },
    /// `containing` keeps only records with that text, in any case.
    ContainerLogs {
        namespace: Name,
        pod: Name,
        container: Name,
        previous: bool,
        containing: Option<String>,
    },
    /// For stores that hold a whole namespace's logs, those of pods that are gone included.
    NamespaceLogs {
        namespace: Name,
        containing: Option<String>,
    },
    HostLogs {
        host: Name,
        containing: Option<String>,
    },
    Metrics {
        signal: Signal,
        namespace: Option<Name>,
        span: Span,
    },
    PromQl {
        query: String,
        span: Span,
    },
    FiringAlerts,
    /// Changes that a source has recorded, beyond those the objects themselves show.
    Changes {
        namespace: Option<Name>,
    },
    /// What people and pipelines have marked on dashboards.
    Notes {
        namespace: Option<Name>,
    },
    Dashboards {
        namespace: Name,
        workload: Name,
    },
    Runbooks {
        about: String,
    },
    /// Offered only by the source that the URL points into.
    LinkedRunbook {
        url: String,
    },
    /// Offered only by a source that holds the repository.
    Commits(Box<CommitSearch>),
    /// The GitOps applications of that name that own something in the namespace, wherever they live themselves.
    Applications {
        namespace: Name,
        name: Name,
    },
    /// Whether a name resolves, and its port takes a connection.
    Connection {
        endpoint: Endpoint,
        port: u16,
    },
    /// The operator's own tools.
    OwnTools,
    /// The arguments are a JSON object.
    OwnToolCall {
        name: String,
        arguments: String,
    },
}

impl Read {
    pub fn list(kind: Kind, namespace: Option<Name>) -> Self {
        Self::Objects { kind, namespace, name: None }
    }

    pub fn namespace(&self) -> Option<&Name> {
        match self {
            Self::Objects { namespace, .. }
            | Self::CustomObjects { namespace }
            | Self::Metrics { namespace, .. }
            | Self::Changes { namespace } => namespace.as_ref(),
            Self::ContainerLogs { namespace, .. } | Self::NamespaceLogs { namespace, .. } => Some(namespace),
            Self::Notes { namespace } => namespace.as_ref(),
            Self::Dashboards { namespace, .. } => Some(namespace),
            Self::Commits(search) => Some(&search.namespace),
            Self::Applications { namespace, .. }
            | Self::Connection { endpoint: Endpoint::Service { namespace, .. }, .. } => Some(namespace),
            Self::LinkedRunbook { .. } | Self::Connection { .. } | Self::OwnTools | Self::OwnToolCall { .. } => None,
            Self::Names { .. }
            | Self::HostLogs { .. }
            | Self::PromQl { .. }
            | Self::FiringAlerts
            | Self::Runbooks { .. } => None,
        }
    }

    /// What coverage calls this read: "pods", "events", "logs".
    pub fn topic(&self) -> &str {
        match self {
            Self::Names { kind } | Self::Objects { kind, .. } => kind.plural(),
            Self::CustomObjects { .. } => "custom resources",
            Self::ContainerLogs { .. } | Self::NamespaceLogs { .. } => "logs",
            Self::HostLogs { .. } => "host logs",
            Self::Metrics { .. } | Self::PromQl { .. } => "metrics",
            Self::FiringAlerts => "alerts",
            Self::Changes { .. } => "changes",
            Self::Notes { .. } => "annotations",
            Self::Dashboards { .. } => "dashboards",
            Self::Runbooks { .. } | Self::LinkedRunbook { .. } => "runbooks",
            Self::Commits(_) => "commits",
            Self::Applications { .. } => "syncs",
            Self::Connection { .. } => "connections",
            Self::OwnTools => "tools",
            Self::OwnToolCall { .. } => "tool results",
        }
    }
}

#[derive(Clone, Debug)]
pub enum Data {
    Names(Vec<ObjectRef>),
    Objects(Vec<Arc<Object>>),
    Logs(Vec<LogDigest>),
    Metrics(Vec<Series>),
    Alerts(Vec<Alert>),
    Changes(Vec<Change>),
    Notes(Vec<Note>),
    Dashboards(Vec<Dashboard>),
    Runbooks(Vec<Runbook>),
    Commits(Vec<Commit>),
    Applications(Vec<Application>),
    OwnTools(Vec<OwnTool>),
    Outputs(Vec<Output>),
}

impl Data {
    pub fn is_empty(&self) -> bool {
        match self {
            Self::Names(names) => names.is_empty(),
            Self::Objects(objects) => objects.is_empty(),
            Self::Logs(digests) => digests.iter().all(|digest| digest.records == 0),
            Self::Metrics(series) => series.is_empty(),
            Self::Alerts(alerts) => alerts.is_empty(),
            Self::Changes(changes) => changes.is_empty(),
            Self::Notes(notes) => notes.is_empty(),
            Self::Dashboards(dashboards) => dashboards.is_empty(),
            Self::Runbooks(runbooks) => runbooks.is_empty(),
            Self::Commits(commits) => commits.is_empty(),
            Self::Applications(applications) => applications.is_empty(),
            Self::OwnTools(tools) => tools.is_empty(),
            Self::Outputs(outputs) => outputs.is_empty(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Runbook {
    pub origin: Arc<Origin>,
    pub title: Redacted,
    /// Markdown.
    pub text: Redacted,
    /// The link by which it was read, if no search found it.
    pub linked_as: Option<String>,
}
