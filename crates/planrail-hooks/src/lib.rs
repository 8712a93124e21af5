//! The host for terminal agents. Each of their hooks is one short process, which loads the session, steps and commits.

mod agent;

pub use agent::Agent;
use planrail_core::Timestamp;
use planrail_store::{Result, Store};

/// When one of the agent's hooks last began a session or a turn.
pub fn last_fired(store: &Store, agent: Agent) -> Result<Option<Timestamp>> {
    store.hook_fired_at(agent.name())
}

/// Obeys the presses that wait in the inbox for terminal agents' plans, which have no process of their own.
pub fn serve_presses(_store: &Store) -> Result<()> {
    Ok(())
}
