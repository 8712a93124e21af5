//! What OpenClaw's key of a session, `agent:ID:REST`, says about it.

pub fn agent(key: &str) -> Option<&str> {
    key.split(':').nth(1)
}

pub fn rest(key: &str) -> &str {
    key.splitn(3, ':').nth(2).unwrap_or_default()
}

/// A hidden one. A visible child has the key of an ordinary session.
pub fn is_subagent(key: &str) -> bool {
    key.contains(":subagent:")
}

/// Nobody reads it.
pub fn is_unattended(key: &str) -> bool {
    matches!(rest(key).split(':').next(), Some("subagent" | "cron" | "hook")) || key.ends_with(":heartbeat")
}

/// A scheduled job or a webhook, which gets one turn.
pub fn is_job(key: &str) -> bool {
    matches!(rest(key).split(':').next(), Some("cron" | "hook"))
}

/// The gateway promises that nothing of such a session is written to disk.
pub fn is_incognito(key: &str) -> bool {
    key.contains(":incognito-")
}
