//! What a plan is. These types are also the stored format, so a change to one needs a default or a migration.

mod activity;
mod annotations;
mod approval;
mod done;
mod execution;
mod history;
mod item;
mod items;
mod language;
mod notes;
mod presence;
mod progress;
pub(crate) mod provenance;
mod touched;

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

pub use activity::{Activity, Pulse};
pub(crate) use annotations::{Approval, CheckEdit, Proof, Rework, Spent};
pub use annotations::{ExecutionNotes, ItemNotes, ToolCall};
pub use done::Done;
pub use execution::{Execution, ExecutionStatus, Remark};
pub use history::{Diff, Entry, Fact, Mention};
pub use item::{Item, Record, Status};
pub use items::{GraphError, Items};
pub use language::Language;
pub(crate) use notes::{Epoch, Momentum, Nudge, PlanNotes, Reason, WatchRecord};
pub use notes::{Notes, Seat};
pub use presence::{Attendance, Doing};
use provenance::Provenance;
pub use touched::Touched;

use crate::{ExecutionId, ItemId, PlanId, SessionKey, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub id: PlanId,
    pub session: SessionKey,
    pub mode: Mode,
    /// The program that the plan came from, for people to read: `openclaw`, `mcp`, `qwen-code`.
    pub source: String,
    pub title: String,
    pub message: Option<String>,
    pub items: Items,
    /// Oldest first. Nested ones name their parent.
    pub executions: Vec<Execution>,
    pub phase: Phase,
    /// Where the card goes. It is fixed when the plan is created.
    pub route: Option<Route>,
    pub display: Display,
    pub revision: u32,
    /// How many commands people have given it. A button from before the last one is stale.
    pub commands: u32,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// Of an observed plan.
    #[serde(default, skip_serializing_if = "Provenance::is_blank")]
    pub provenance: Provenance,
    /// Of a steered plan.
    #[serde(default, skip_serializing_if = "Notes::is_blank")]
    pub notes: Notes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// planrail gates, binds, completes and nudges.
    Steered,
    /// planrail validates and shows, and never acts.
    Observed,
}

/// Whether the plan may move. Whether it has finished is read from its items.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Open,
    /// Nothing runs before the person presses Start.
    Proposed,
    /// The person asked that nothing new be started.
    Paused,
    /// The agent needs the person. Nothing is nudged until they write.
    Waiting {
        question: String,
    },
    /// The pushes are spent.
    Stalled,
    /// It was left alone for a day.
    Interrupted,
    /// Imported, and not yet touched by its session: no wake and no card.
    Dormant,
    Stopped {
        reason: StopReason,
    },
    /// The agent wrote an empty list. The last items stay as they were.
    Cleared,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    Person,
    Agent,
    SessionReset,
}

/// A place in a chat service, in the gateway's own terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Route {
    pub channel: String,
    pub account: Option<String>,
    /// The gateway's delivery target, such as `telegram:-100123:topic:7` or `channel:C042`.
    pub to: String,
    /// The service's own id of the conversation, where the gateway gives it.
    pub chat: Option<String>,
    pub thread: Option<String>,
    /// The message that asked for the work.
    pub request: Option<String>,
    /// The person who asked. They and the gateway's owners may steer.
    pub requester: Option<String>,
}

/// The owner's settings for drawing this plan, stored with it so that every process draws it alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Display {
    /// `None` follows the plan's own language.
    pub language: Option<Language>,
    pub refresh: Refresh,
}

/// How often a card's live line moves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Refresh {
    #[default]
    Auto,
    EverySecond,
    Changes,
}

impl Plan {
    /// A plan with no items yet: [`Plan::revise`] gives it its first.
    pub fn new(id: PlanId, session: SessionKey, mode: Mode, source: &str, title: &str, now: Timestamp) -> Self {
        Plan {
            id,
            session,
            mode,
            source: source.to_owned(),
            title: title.to_owned(),
            message: None,
            items: Items::default(),
            executions: Vec::new(),
            phase: Phase::Open,
            route: None,
            display: Display::default(),
            revision: 0,
            commands: 0,
            created_at: now,
            updated_at: now,
            provenance: Provenance::default(),
            notes: Notes::default(),
        }
    }

    /// It has an item that has not ended or is out of date, and was neither cleared nor stopped.
    pub fn is_active(&self) -> bool {
        !matches!(self.phase, Phase::Cleared | Phase::Stopped { .. })
            && (self.items.iter().any(|item| item.status.is_open()) || self.has_outdated_items())
    }

    /// Replaces the list. An item that stays keeps its record; the executions of one that leaves become unassigned.
    pub fn revise(&mut self, mut items: Items, now: Timestamp) -> Diff {
        let diff = Diff::between(&self.items, &items);
        if diff.is_empty() {
            return diff;
        }
        items.inherit(&self.items, now);
        for execution in &mut self.executions {
            execution.item.take_if(|item| items.get(item).is_none());
        }
        self.items = items;
        self.revision += 1;
        self.updated_at = now;
        diff
    }

    /// Gives items the ids that the agent now calls them by. Their records and executions follow.
    pub(crate) fn rename(&mut self, new_ids: &HashMap<ItemId, ItemId>) {
        if new_ids.is_empty() {
            return;
        }
        let follow = |id: &mut ItemId| *id = new_ids.get(id).unwrap_or(id).clone();
        let mut list = self.items.to_vec();
        for item in &mut list {
            follow(&mut item.id);
            item.blocked_by.iter_mut().for_each(follow);
        }
        if let Ok(items) = Items::new(list) {
            self.items = items;
            self.executions.iter_mut().filter_map(|execution| execution.item.as_mut()).for_each(follow);
        }
    }

    pub fn execution(&self, id: &ExecutionId) -> Option<&Execution> {
        self.executions.iter().rfind(|execution| execution.id == *id)
    }

    pub fn execution_mut(&mut self, id: &ExecutionId) -> Option<&mut Execution> {
        self.executions.iter_mut().rfind(|execution| execution.id == *id)
    }

    /// Each item's top-level executions, oldest first.
    pub fn attempts(&self) -> HashMap<&ItemId, Vec<&Execution>> {
        let mut attempts: HashMap<_, Vec<_>> = HashMap::new();
        for execution in self.executions.iter().filter(|execution| execution.parent.is_none()) {
            if let Some(item) = &execution.item {
                attempts.entry(item).or_default().push(execution);
            }
        }
        attempts
    }

    /// The items that have an execution which has not ended.
    pub fn busy_items(&self) -> HashSet<&ItemId> {
        let live = self.executions.iter().filter(|execution| execution.status.is_live() && execution.parent.is_none());
        live.filter_map(|execution| execution.item.as_ref()).collect()
    }

    /// Open items whose dependencies are completed, that no execution works on and that need no approval, in plan order.
    pub fn startable(&self) -> Vec<&Item> {
        self.next_in_line().filter(|item| !self.needs_approval(&item.id)).collect()
    }

    fn next_in_line(&self) -> impl Iterator<Item = &Item> {
        let busy = self.busy_items();
        let any_outdated = self.has_outdated_items();
        let is_sound = move |item: &&Item| !any_outdated || !item.blocked_by.iter().any(|id| self.is_outdated(id));
        self.items.unblocked().filter(move |item| !busy.contains(&item.id)).filter(is_sound)
    }
}
