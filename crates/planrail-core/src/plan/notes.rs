//! What is stored of a steered plan beyond what its agent wrote. These are records: the rules keep their state in
//! types of their own, and a field here is never renamed or given another meaning.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{ExecutionNotes, ItemNotes, Spent};
use crate::clock::Moment;
use crate::{ExecutionId, ItemId, PlanId, SessionKey};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    #[serde(flatten)]
    pub(crate) own: PlanNotes,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub items: BTreeMap<ItemId, ItemNotes>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub executions: BTreeMap<ExecutionId, ExecutionNotes>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct PlanNotes {
    /// It was made in a session that must not be woken.
    pub unattended: bool,
    /// The agent does its work itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub solo: bool,
    /// It follows the agent's own todo list, and `plan_write` has not written it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub listed: bool,
    /// Its host was told only to watch, so no command could take effect.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_watched: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seat: Option<Seat>,
    /// The start of what it was made for, which a worker that planrail starts has no other way to learn.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub request: String,
    /// The earlier plan whose steps it took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeats: Option<PlanId>,
    /// It comes from a scheduled job, so in its chat only an owner speaks for it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub owners_only: bool,
    /// It has ended, and the agent owes nothing more.
    pub closed: bool,
    /// The epoch that its last stop began.
    pub stopped_in: Epoch,
    /// The epoch that its last hold began. Only words from then on can end that hold.
    pub held_in: Epoch,
    /// It waits because planrail could not tell whether the person wants it to go on.
    pub in_doubt: bool,
    /// `updated_at` in the session's time. Format 1 has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_at: Option<Moment>,
    /// Items just marked `in_progress`, which the next spawns take in this order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub queue: Vec<ItemId>,
    /// Items whose status has changed without the agent being told.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unseen: BTreeSet<ItemId>,
    /// Other things that the agent has not been told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub news: Vec<String>,
    /// Items whose limit on attempts is no longer the setting's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub attempts_allowed: BTreeMap<ItemId, u32>,
    /// The notes of items that a write dropped, by their words, so that putting one back does not shed them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<(String, ItemNotes)>,
    /// What the main agent's turns have cost. Format 1 did not count that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spent: Option<Spent>,
    #[serde(flatten)]
    pub watch: WatchRecord,
}

/// A worker that the agent spawned for a plan. Those that planrail starts for that plan get its rights.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    pub child: SessionKey,
    /// Whatever lets the host tell that the rights may have changed since.
    pub terms: String,
}

/// What supervision remembers of a plan. `supervise::Watch` says what each field means.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WatchRecord {
    pub written_in_turn: u64,
    pub moved_in_turn: u64,
    #[serde(rename = "known_in_epoch")]
    pub known_in_context: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub killed: Vec<(ExecutionId, Moment)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub killed_by_agent: Vec<(ExecutionId, Moment)>,
    #[serde(rename = "push", skip_serializing_if = "Option::is_none")]
    pub nudge: Option<Nudge>,
    pub strikes: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub struck_in: Option<String>,
    pub awaits_slot: bool,
    pub most_completed: usize,
    pub told_to_go_on: bool,
    pub pause_ahead: bool,
    pub wants_check_ins: bool,
    pub request_unread: bool,
    pub momentum: Momentum,
    pub answered: bool,
    pub closing_nudges: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub nudged_in: Option<String>,
    pub alerted: bool,
}

/// How much the facts alone say about whether the person wants a plan to go on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Momentum {
    /// Nothing of it has started.
    Unbegun,
    /// It has been held, and nothing has started since.
    Rested,
    /// Work on it has started, or the person has said that it should.
    #[default]
    Going,
}

/// A turn that planrail owes. It is paid when one begins, and written off after a few tries.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Nudge {
    pub reason: Reason,
    pub due: Moment,
    pub tries: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    WorkerEnded,
    WorkerStalled,
    Command,
    Restart,
    Abandoned,
    NeedlessQuestion,
    ResultOwed,
    EmptyPromise,
}

/// Counts a session's stops, holds and requests for approval, so that a grant can be told to be older than one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Epoch(u64);

impl Notes {
    /// All but `items` and `executions`. It is read back as a `Notes`.
    pub fn head(&self) -> impl Serialize + '_ {
        &self.own
    }

    pub(crate) fn is_blank(&self) -> bool {
        *self == Notes::default()
    }
}

impl super::Plan {
    /// It is unfinished, and goes on only when a turn takes it up.
    pub(crate) fn was_left(&self) -> bool {
        use super::Phase::{Dormant, Interrupted, Stalled};
        matches!(self.phase, Stalled | Interrupted | Dormant) && self.is_active()
    }
}

impl Epoch {
    pub fn next(self) -> Epoch {
        Epoch(self.0.saturating_add(1))
    }
}

impl std::fmt::Display for Epoch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.0)
    }
}

impl Reason {
    pub fn describe(self) -> &'static str {
        match self {
            Reason::WorkerEnded => "a worker ended",
            Reason::WorkerStalled => "a worker stalled",
            Reason::Command => "the person gave a command",
            Reason::Restart => "the host restarted",
            Reason::Abandoned => "the turn ended with open items and nothing running",
            Reason::NeedlessQuestion => "the agent asked leave to follow the plan",
            Reason::ResultOwed => "the result was not delivered",
            Reason::EmptyPromise => "the agent promised work and did none",
        }
    }
}
