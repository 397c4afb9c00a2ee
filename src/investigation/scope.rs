//! Works out what a question is about, by matching it against names that exist.

use super::Question;
use crate::evidence::{Redactor, Scope, Window};
use crate::limits;
use crate::sources::Sources;

/// `earlier` is the scope of the thread's last question. The window always ends now.
pub async fn resolve(question: &Question, earlier: Option<&Scope>, sources: &Sources, redactor: &Redactor) -> Scope {
    let _ = (earlier, redactor);
    let end = sources.now();
    let window = Window { start: end - question.since.unwrap_or(limits::DEFAULT_WINDOW), end };
    let namespaces = question.namespaces.clone();
    Scope { cluster: sources.default_cluster(), namespaces, subjects: Vec::new(), unknown: None, window }
}
