//! The steering rules, one sentence to a test. `rig` plays the host, in virtual time.

mod binding;
mod commands;
mod coordinator;
mod delegates;
mod dispatch;
mod gate;
mod hosts;
mod lifecycle;
mod promises;
mod prompts;
mod questions;
mod recovery;
mod rig;
mod rights;
mod stopping;
mod workers;
mod writes;
