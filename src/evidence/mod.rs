//! The types every other module shares, and the door that outside text passes through.

mod alert;
mod change;
mod coverage;
mod dashboard;
mod delivery;
mod facts;
mod ledger;
pub mod logs;
mod metrics;
mod name;
pub mod object;
mod own;
mod read;
pub mod redact;
mod scope;
pub mod template_diff;
pub mod text;

pub use alert::{Alert, Trigger};
pub use change::{Actor, Change, ChangeKind, FieldChange};
pub use coverage::{Coverage, Failure, FailureKind, Outcome};
pub use dashboard::{Dashboard, Note};
pub use delivery::{Application, Commit, CommitSearch, Edit, Release, RepositoryLead, SyncRecord, short_revision};
pub use facts::Facts;
pub use ledger::{Evidence, EvidenceId, Ledger, Observation, Origin, Witness};
pub use logs::{LogDigest, LogLine, LogStream, LogTemplate, Severity};
pub use metrics::{Sample, Series, Signal, Span};
pub use name::{InvalidName, Name};
pub use object::{Kind, Object, ObjectRef};
pub use own::{Endpoint, Output, OwnTool};
pub use read::{Data, Read, Runbook};
pub use redact::{Redacted, Redactor};
pub use scope::{Cluster, Permitted, Scope, UnknownName, Window};
