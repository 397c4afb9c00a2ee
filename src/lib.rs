//! Inquest diagnoses Kubernetes incidents: evidence first, a model second.
//!
//! Each module may use only the ones listed after it in `docs/architecture.md`.
//! The supported interface is the `inquest` command; these modules are public for its tests.

pub mod agent;
pub mod alerts;
pub mod cli;
pub mod config;
pub mod diagnosis;
pub mod env;
pub mod evidence;
pub mod file;
pub mod google;
pub mod investigation;
pub mod limits;
pub mod mcp;
pub mod paging;
pub mod report;
pub mod server;
mod signature;
pub mod slack;
pub mod sources;
pub mod store;
pub mod telemetry;
pub mod tls;
