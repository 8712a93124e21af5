//! What the rules remember. These types are stored, so a change to one needs a default or a migration.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::mem::take;

use serde::{Deserialize, Serialize};

use super::gate::Gated;
use super::promise::Promise;
use super::pushes::{Push, Woke};
use super::turn::Turn;
use super::workers::Worker;
use crate::plan::Route;
use crate::{ExecutionId, ItemId, PlanId, Timestamp};

/// Of a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub(super) held: Vec<PlanId>,
    pub(super) plans_created: u64,
    pub(super) turns: u64,
    /// Grows when the agent may have lost its context: at a compaction and at a restart.
    pub(super) epoch: u64,
    pub(super) boot: String,
    /// The turn under way, or the last one.
    pub(super) turn: Option<Turn>,
    pub(super) request: Request,
    pub(super) gated: Vec<Gated>,
    /// Subagents that have not been seen to end.
    pub(super) workers: BTreeMap<ExecutionId, Worker>,
    /// The last subagent to end was spawned in a way whose announcement the host posts.
    pub(super) announces_aloud: bool,
    pub(super) lacks_spawn: bool,
    pub(super) lacks_message: bool,
    /// Spawns refused in a row while there was room.
    pub(super) refused_spawns: u32,
    /// The person stopped the session and has not written since.
    pub(super) halted: bool,
    /// When a stop last came, from anybody, if no turn has followed it.
    pub(super) stop_heard_at: Option<Timestamp>,
    pub(super) woke: Option<Woke>,
    pub(super) last_wake: Option<Timestamp>,
    /// An empty promise for which the agent has been pushed.
    pub(super) promise: Option<Promise>,
    pub(super) promise_push: Option<Push>,
}

/// What the person last wrote.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Request {
    pub text: String,
    pub route: Option<Route>,
    pub asks_to_wait: bool,
    /// The promise guard has spent its one push.
    pub pushed: bool,
}

/// Of a plan.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// It was made in a session that must not be woken.
    pub(super) unattended: bool,
    pub(super) written_in_turn: u64,
    /// The epoch in which the agent last saw all of it.
    pub(super) known_in_epoch: u64,
    /// Items just marked `in_progress`, which the next spawns take in this order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) queue: Vec<ItemId>,
    /// Items whose status has changed without the agent being told.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) unseen: BTreeSet<ItemId>,
    /// Other things that the agent has not been told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) news: Vec<String>,
    /// Items whose limit on attempts is no longer the setting's.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) attempts_allowed: BTreeMap<ItemId, u32>,
    /// Items whose worker was killed, and when. A stop can still explain that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) killed: Vec<(ExecutionId, Timestamp)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) push: Option<Push>,
    pub(super) strikes: u32,
    /// The run that had the last strike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) struck_in: Option<String>,
    /// It has ready items, and other plans' workers take every slot.
    pub(super) awaits_slot: bool,
    /// The most items that were ever completed. Only a new high is progress.
    pub(super) most_completed: usize,
    /// The agent has been told to go on since the last progress.
    pub(super) told_to_go_on: bool,
    /// The person asked for a pause that has not come yet.
    pub(super) pause_ahead: bool,
    /// The person has at some time asked for a pause or a check-in.
    pub(super) wants_check_ins: bool,
    /// The agent has spoken to the person since the last work.
    pub(super) answered: bool,
    pub(super) closing_nudges: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) nudged_in: Option<String>,
    /// It has ended, and the agent owes nothing more.
    pub(super) closed: bool,
    /// The person has been told, with a sound, that it needs them.
    pub(super) alerted: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub items: BTreeMap<ItemId, crate::plan::ItemNotes>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub executions: BTreeMap<ExecutionId, crate::plan::ExecutionNotes>,
}

impl Memory {
    /// The plans to restore with it.
    pub fn held(&self) -> &[PlanId] {
        &self.held
    }
}

impl Notes {
    /// All but `items` and `executions`. It is read back as a `Notes`.
    pub fn head(&self) -> impl Serialize + '_ {
        Notes { items: BTreeMap::new(), executions: BTreeMap::new(), ..self.clone() }
    }

    pub(crate) fn is_blank(&self) -> bool {
        *self == Notes::default()
    }

    /// Follows items that the agent now calls by other ids.
    pub(super) fn rename(&mut self, new_ids: &HashMap<ItemId, ItemId>) {
        let follow = |id: ItemId| new_ids.get(&id).cloned().unwrap_or(id);
        self.queue = take(&mut self.queue).into_iter().map(follow).collect();
        self.unseen = take(&mut self.unseen).into_iter().map(follow).collect();
        self.attempts_allowed = take(&mut self.attempts_allowed).into_iter().map(|(id, n)| (follow(id), n)).collect();
    }
}
