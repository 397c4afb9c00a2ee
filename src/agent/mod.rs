//! The model loop: briefing, tools and verification.

mod briefing;
pub mod budget;
mod conversation;
pub mod model;
mod prompt;
mod reconcile;
mod run;
pub mod skills;
mod statement;
pub mod tools;
mod verify;
mod wording;

pub use briefing::Briefing;
pub use conversation::{Exchange, Transcript};
pub use reconcile::{Conclusion, reconcile};
pub use run::{Effort, Run, Unanswered};
pub use verify::cited_ids;
