//! Those who act in the world. Each has an enum of what it can do, a list that weighs the choices, and one `match`.

mod agent;
mod judge;
mod lists;
mod moves;
mod person;
mod shell;
mod workers;

pub use agent::{Agent, Prompt, Turn};
pub use judge::VERDICTS;
pub use moves::Move;
pub use person::Act;
pub use workers::{Fate, Launch, Worker};
