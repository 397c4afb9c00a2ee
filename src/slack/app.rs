//! What the code needs of the Slack app. A test holds the manifests to it.

pub const EVENTS_PATH: &str = "/slack/events";
pub const INTERACTIONS_PATH: &str = "/slack/interactions";

pub const SCOPES: [&str; 8] = [
    "app_mentions:read",
    "channels:history",
    "chat:write",
    "files:write",
    "groups:history",
    "im:history",
    "reactions:write",
    "users:read",
];

/// Needed only by access rules that name a user group, so the manifests leave it out.
pub const GROUPS_SCOPE: &str = "usergroups:read";
