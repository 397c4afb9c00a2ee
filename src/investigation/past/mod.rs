//! Past incidents: what each was blamed on, what people made of that, and which of them a new one resembles.

mod incident;
mod recall;
pub(crate) mod recording;
mod signs;
mod wording;

pub use incident::{Incident, Judgement, Ruling};
pub(super) use recall::Recall;
pub(super) use signs::signs;

use crate::store::Store;

/// The address at which people can read a thread, if it has one.
pub type Linker = fn(thread: &str) -> Option<String>;

pub(super) struct Past {
    pub store: Store,
    pub link: Linker,
}
