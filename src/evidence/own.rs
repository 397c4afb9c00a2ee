//! Checks that the operator allows: connections, and tools of their own.

use std::net::IpAddr;
use std::sync::Arc;

use super::{Name, Origin, Redacted};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Endpoint {
    /// One that was read from the cluster. A headless one has no address.
    Service {
        namespace: Name,
        name: Name,
        address: Option<IpAddr>,
    },
    Host(Name),
}

#[derive(Clone, Debug)]
pub struct OwnTool {
    /// Unique among all tools, and fit for any model provider.
    pub name: String,
    pub description: Redacted,
    pub parameters: schemars::Schema,
}

/// What a check or a tool said.
#[derive(Clone, Debug)]
pub struct Output {
    pub origin: Arc<Origin>,
    pub text: Redacted,
}
