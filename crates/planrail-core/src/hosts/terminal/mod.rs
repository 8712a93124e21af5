//! Agents that run in a terminal, and tell of what they do through hooks.

use crate::SessionKey;

pub const KEY_PREFIX: &str = "hook:";

/// From the agent's own id of its session.
pub fn session_key(id: &str) -> SessionKey {
    format!("{KEY_PREFIX}{id}").into()
}
