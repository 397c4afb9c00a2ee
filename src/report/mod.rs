//! Turns a diagnosis into what people read. It never knows where that goes.

mod answer;
mod chart;
mod course;
pub(crate) mod dashboards;
pub(crate) mod excerpt;
pub(crate) mod followup;
mod footer;
pub mod marker;
mod message;
mod postmortem;
mod timeline;

pub use answer::{Answer, Usage};
pub(crate) use answer::{CitedCause, CoverageRow};
pub(crate) use chart::chart;
pub(crate) use course::{Account, Checks, Course, Entry};
pub(crate) use footer::footer;
pub(crate) use message::{ROOM, message};
pub(crate) use postmortem::{complete_postmortem, postmortem, postmortem_file_name, updated_postmortem};
