//! Turns a diagnosis into what people read. It never knows where that goes.

mod answer;
mod chart;
mod course;
pub mod dashboards;
pub mod excerpt;
pub mod followup;
mod footer;
pub mod marker;
mod message;
mod postmortem;
mod timeline;

pub use answer::{Answer, CitedCause, CoverageRow, Usage};
pub use chart::chart;
pub use course::{Account, Checks, Course, Entry};
pub use footer::footer;
pub use message::{ROOM, message};
pub use postmortem::{complete_postmortem, postmortem, postmortem_file_name, updated_postmortem};
