//! The record of one investigation: who asked, every tool call, and the answer.
//!
//! It is stored apart from the session, so that shortening a long thread never shortens its audit trail.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::agent::tools::CallRecord;
use crate::evidence::{Permitted, Redacted, Scope};
use crate::report::Answer;
use crate::store::{Record, short_id};

#[derive(Debug, Serialize, Deserialize)]
pub struct Audit {
    pub id: String,
    pub thread: String,
    pub asker: String,
    pub permitted: Permitted,
    pub at: Timestamp,
    pub milliseconds: u64,
    pub question: Redacted,
    pub scope: Scope,
    pub model: Option<String>,
    /// Those of earlier attempts at the same question included.
    pub calls: Vec<CallRecord>,
    pub answer: Answer,
}

impl Record for Audit {
    const COLLECTION: &str = "audits";
    const FORMAT: u32 = 1;
}

impl Audit {
    /// Short enough to type, and the same when a question is repeated.
    pub fn id_of(thread: &str, question_id: &str) -> String {
        short_id(&[thread, question_id])
    }
}
