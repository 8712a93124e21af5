//! Plans, the rules that steer them and the view that shows them.
//!
//! Nothing here does I/O or reads a clock: time is an argument, and effects are returned to the caller.

pub mod classify;
pub mod export;
pub mod finding;
pub mod host;
pub mod hosts;
pub mod limits;
pub mod message;
pub mod observed;
pub mod plan;
pub mod recall;
pub mod repeat;
pub mod steer;
pub mod text;
pub mod view;
pub mod write;

mod clock;
mod command;
mod grant;
mod ids;
mod kept;
mod prompt;
mod record;
mod schedule;
mod settings;
mod supervise;
mod time;

pub use ids::{ExecutionId, ItemId, PlanId, SessionKey};
pub use time::Timestamp;
