//! Writes what an investigation read as a snapshot.

use std::path::Path;

use crate::evidence::{Facts, Scope};

pub fn record(_directory: &Path, _facts: &Facts, _scope: &Scope) -> anyhow::Result<()> {
    Ok(())
}
