//! The steering rules, one sentence to a test. `rig` plays the host, in virtual time.

mod binding;
mod commands;
mod coordinator;
mod delegates;
mod dispatch;
mod gate;
mod lifecycle;
mod promises;
mod prompts;
mod questions;
mod recovery;
mod rig;
mod stopping;
mod workers;
mod writes;
