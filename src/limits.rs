//! Every fixed bound on time, size and count. Bounds that operators can set have their defaults with their settings.

use std::time::Duration;

use jiff::SignedDuration;

// Slack and the server.

// The store.

// Sources and the sweep.

/// How far back logs, events and metrics are read unless the asker says otherwise.
pub const DEFAULT_WINDOW: SignedDuration = SignedDuration::from_hours(1);
/// One read of one source, retries included.
pub const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// How often the diagnosis may ask for further reads.
pub const SWEEP_ROUNDS: usize = 5;

// Logs and redaction.

// Diagnosis and reports.

/// Changes are sought at least this far back.
pub const CHANGE_WINDOW: SignedDuration = SignedDuration::from_hours(24);
pub const SUMMARY_CHARS: usize = 300;
/// A message written by code, footer included.
pub const MESSAGE_CHARS: usize = 1_500;

// Model providers.

// The agent and sessions.
