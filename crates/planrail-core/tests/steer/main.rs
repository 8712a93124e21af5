//! The steering rules, one sentence to a test. `rig` plays the host, in virtual time.

mod approvals;
mod binding;
mod checks;
mod commands;
mod consent;
mod coordinator;
mod delegates;
mod dispatch;
mod ends;
mod gate;
mod hosts;
mod judge;
mod lifecycle;
mod promises;
mod prompts;
mod questions;
mod record;
mod recovery;
mod rework;
mod rig;
mod rights;
mod stopping;
mod workers;
mod writes;
