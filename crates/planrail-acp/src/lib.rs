//! Plans and subagents, read from Agent Client Protocol sessions.
//!
//! Whoever holds the wire feeds each line to a [`Tracker`], which keeps the store up to date. [`replay`] runs a
//! [`transcript`] through the same reader. The rules are in [`planrail_core::observed`]; this crate only translates.

pub mod client;
pub mod proxy;
pub mod transcript;

mod conversation;
mod dialect;
mod json;
mod observer;
mod resume;
mod todo_tool;
mod tool_server;
mod tracker;
mod turns;

pub use observer::{Replay, replay};
pub use planrail_core::observed::session_key;
pub use resume::ResumeCommand;
pub use todo_tool::todo_tool_variable;
pub use tool_server::ToolServer;
pub use tracker::{Heard, Options, Tracker};

const METHOD_NOT_FOUND: i64 = -32601;

/// Who sent a message, or is to get it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Client,
    Agent,
}
