//! Hooks as the agents send them, against a real store.

mod lists;
mod recorded;
mod rig;
mod sessions;
mod stops;
mod subagents;
