//! Plans that planrail only watches: which list revises which plan, and which subagent works on which item.
//!
//! A host tells a [`Session`] what its agent wrote ([`Session::list`], [`Session::tool_call`]) and what its subagents
//! did ([`Session::report`], [`Session::output`]), and stores [`Session::take_deltas`]. When an agent retells its
//! history, the host reads that into a new session and hands it to [`Session::absorb`].

mod backlog;
mod changes;
mod join;
mod list;
mod output;
mod reload;
mod run;
mod session;
pub mod tools;

use serde::{Deserialize, Serialize};

pub use changes::{Change, Delta, Urgency};
pub use list::List;
pub use output::{Output, OutputKind};
pub use run::{News, Report};
pub use session::Session;

use crate::{PlanId, SessionKey, Timestamp};

/// When something was heard. Clocks tie and step back, so order comes from `serial`, which counts messages.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moment {
    pub at: Timestamp,
    pub serial: u64,
}

/// What lets a stored plan be recognised when its agent retells it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub origin: Origin,
    /// Fingerprints of its latest lists, oldest first.
    lists: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// The agent's own list, with no plan id.
    #[default]
    Anonymous,
    /// The agent's own list, under its own plan id.
    Named,
    /// Written through planrail's [`tools`].
    Tools,
}

impl Provenance {
    pub(crate) fn is_blank(&self) -> bool {
        *self == Provenance::default()
    }
}

/// The key under which the plans of an ACP session are stored.
pub fn session_key(session_id: &str) -> SessionKey {
    format!("acp:{session_id}").into()
}

/// The id of the plan that an agent calls `name`. A forked session repeats the name, and gets a plan of its own.
pub fn named_plan(session: &SessionKey, name: &str) -> PlanId {
    PlanId::derive(&[session, "named", name])
}
