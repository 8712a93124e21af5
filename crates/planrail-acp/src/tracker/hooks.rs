//! A session whose agent has planrail's hooks. They keep its plan, and no hook fires when a client stops a turn.

use planrail_core::SessionKey;
use planrail_core::hosts::terminal;
use planrail_hooks::{Agent, Caller};
use planrail_store::{Result, Store};
use serde_json::json;

/// Where the hooks keep the session with this id. They follow some agents through a change of id.
pub fn key(store: &Store, session_id: &str) -> Result<SessionKey> {
    let key = terminal::session_key(session_id);
    Ok(store.root_of(&key)?.unwrap_or(key))
}

/// Gives the hooks the event that the agent leaves out, in the name of those that it did run.
pub fn tell_of_stop(store: &Store, session_id: &str) -> Result<()> {
    let key = key(store, session_id)?;
    let Some(presence) = store.presence(&key)? else { return Ok(()) };
    let session = store.session(&key, terminal::settings().into())?;
    let notes = session.host_notes();
    let Some(agent) = notes["agent"].as_str().and_then(Agent::named) else { return Ok(()) };
    let caller = Caller { agent, process: presence.process, steers: notes["steers"] == true };
    let payload = json!({"hook_event_name": "Interrupt", "session_id": session_id});
    planrail_hooks::answer(store, &caller, &payload, planrail_store::now).map(drop)
}
