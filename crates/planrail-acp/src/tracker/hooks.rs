//! A session whose agent has planrail's hooks. They keep its plan, and no hook fires when a client stops a turn.

use planrail_core::SessionKey;
use planrail_core::hosts::terminal;
use planrail_store::{Result, Store};

/// Where the hooks keep the session with this id. They follow some agents through a change of id.
pub fn key(store: &Store, session_id: &str) -> Result<SessionKey> {
    let key = terminal::session_key(session_id);
    Ok(store.root_of(&key)?.unwrap_or(key))
}

pub fn tell_of_stop(store: &Store, session_id: &str) -> Result<()> {
    planrail_hooks::break_off(store, &key(store, session_id)?, planrail_store::now)
}
