//! What happened to a plan. History feeds the timeline and is never replayed through the rules.

use serde::{Deserialize, Serialize};

use super::{ExecutionStatus, Item, Items, Phase, Status};
use crate::{ExecutionId, ItemId, PlanId, Timestamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub plan: PlanId,
    pub at: Timestamp,
    pub fact: Fact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    /// The agent wrote the list.
    Revised {
        revision: u32,
        diff: Diff,
    },
    /// planrail or the person set a status.
    Marked {
        item: ItemId,
        status: Status,
    },
    ExecutionStarted {
        execution: ExecutionId,
        item: Option<ItemId>,
    },
    ExecutionEnded {
        execution: ExecutionId,
        status: ExecutionStatus,
    },
    Entered {
        phase: Phase,
    },
    /// planrail pushed the agent.
    Pushed {
        reason: String,
    },
}

/// How one list differs from the one before it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diff {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub added: Vec<Mention>,
    /// Kept whole, because the plan no longer has them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dropped: Vec<Item>,
    /// Items whose status changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moved: Vec<Mention>,
    /// Items whose words, task or dependencies changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edited: Vec<Mention>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub reordered: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    pub id: ItemId,
    pub content: String,
    pub status: Status,
}

impl Diff {
    pub fn between(old: &Items, new: &Items) -> Diff {
        let mut diff = Diff::default();
        let mut last_position = None;
        for item in new.iter() {
            let mention = || Mention { id: item.id.clone(), content: item.content.clone(), status: item.status };
            let Some(known) = old.get(&item.id) else {
                diff.added.push(mention());
                continue;
            };
            if known.status != item.status {
                diff.moved.push(mention());
            }
            if wording(known) != wording(item) {
                diff.edited.push(mention());
            }
            let position = old.position(&item.id);
            diff.reordered |= position < last_position;
            last_position = position;
        }
        diff.dropped = old.iter().filter(|item| new.get(&item.id).is_none()).cloned().collect();
        diff
    }

    pub fn is_empty(&self) -> bool {
        *self == Diff::default()
    }
}

fn wording(item: &Item) -> impl PartialEq + '_ {
    (&item.content, &item.active_form, &item.agent_task, &item.blocked_by)
}
