//! How each read went. "Nothing there" and "could not look" are never confused.

use super::{Read, Redacted};

#[derive(Clone, Debug)]
pub struct Coverage {
    pub source: &'static str,
    pub read: Read,
    pub outcome: Outcome,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Found,
    Empty,
    /// Holds what was left out.
    Partial(Redacted),
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub kind: FailureKind,
    /// What went wrong and, where it is known, how to fix it.
    pub detail: Redacted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The source, or the asker's permitted scope, does not allow it.
    Forbidden,
    TimedOut,
    Unreachable,
    /// The source answered with an error, or with something unreadable.
    Rejected,
    /// A snapshot lacks that part, which is not the same as there being none.
    NotRecorded,
}

impl Outcome {
    /// What a source says is left out of the objects that it has pieced together from logs.
    pub const INFERRED: &str = "inferred from logs and events, so whatever left no trace there is missing";

    pub fn is_inferred(&self) -> bool {
        self.detail() == Self::INFERRED
    }

    /// Whether something that the read did not return can be called absent.
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Found | Self::Empty)
    }

    pub fn label(&self) -> &'static str {
        match self {
            Self::Found => "found",
            Self::Empty => "empty",
            Self::Partial(_) => "partial",
            Self::Failed(_) => "failed",
        }
    }

    pub fn detail(&self) -> &str {
        match self {
            Self::Found | Self::Empty => "",
            Self::Partial(left_out) => left_out,
            Self::Failed(failure) => &failure.detail,
        }
    }
}

impl FailureKind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Forbidden => "forbidden",
            Self::TimedOut => "timed out",
            Self::Unreachable => "unreachable",
            Self::Rejected => "rejected",
            Self::NotRecorded => "not recorded",
        }
    }
}
