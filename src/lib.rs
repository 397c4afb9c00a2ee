//! Inquest diagnoses Kubernetes incidents: evidence first, a model second.
//!
//! Each module may use only the ones listed after it in `docs/architecture.md`.
//! The supported interface is the `inquest` command. Only what its tests need is public, so that the compiler can
//! tell when anything else is unused.

mod agent;
mod alerts;
mod cli;
pub mod config;
pub mod diagnosis;
pub mod env;
pub mod evidence;
mod file;
pub mod google;
pub mod investigation;
pub mod limits;
mod mcp;
mod paging;
pub mod report;
mod retry_after;
mod server;
pub mod slack;
pub mod sources;
pub mod store;
pub mod telemetry;
pub mod tls;

pub use agent::model;
pub use cli::main;
