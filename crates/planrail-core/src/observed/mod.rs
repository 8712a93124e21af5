//! Plans that planrail only watches: which list revises which plan, and which subagent works on which item.
//!
//! A host tells a [`Session`] what its agent wrote ([`Session::list`], [`Session::tool_call`]) and what its subagents
//! did ([`Session::report`], [`Session::output`]), and stores [`Session::take_deltas`]. When an agent retells its
//! history, the host reads that into a new session and hands it to [`Session::absorb`].

mod backlog;
mod changes;
mod handover;
mod join;
mod lifetime;
mod likeness;
mod list;
mod output;
mod questioned;
mod reload;
mod run;
mod session;
mod subject;
pub mod tools;

pub use changes::{Change, Delta, Urgency};
pub use handover::handover;
pub use lifetime::Subagent;
pub use likeness::is_alike;
pub(crate) use likeness::shows_same_job;
pub use list::List;
pub use output::{Output, OutputKind, abridge};
pub use questioned::{Questioned, question_in};
pub use run::{News, Report};
pub use session::Session;

pub use crate::plan::provenance::{Origin, Provenance};
use crate::{PlanId, SessionKey, Timestamp};

const KEY_PREFIX: &str = "acp:";

/// When something was heard. Clocks tie and step back, so order comes from `serial`, which counts messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub at: Timestamp,
    pub serial: u64,
}

/// The key under which the plans of an ACP session are stored.
pub fn session_key(session_id: &str) -> SessionKey {
    format!("{KEY_PREFIX}{session_id}").into()
}

/// The agent's own id of a session, if it is an ACP one.
pub fn session_id(key: &SessionKey) -> Option<&str> {
    key.strip_prefix(KEY_PREFIX)
}

/// The id of the plan that an agent calls `name`. A forked session repeats the name, and gets a plan of its own.
pub fn named_plan(session: &SessionKey, name: &str) -> PlanId {
    PlanId::derive(&[session, "named", name])
}
