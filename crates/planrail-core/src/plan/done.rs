//! How far a completed item of a steered plan can be trusted.

use super::{Execution, ExecutionNotes, ExecutionStatus, Item, Mode, Plan, Proof, Remark, Status};
use crate::ItemId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Done {
    /// planrail saw its check pass.
    Checked,
    /// Whoever did it said so.
    Reported,
    /// They said so, and had no shell in which to run its check.
    Unchecked,
    /// Its worker ended, and said nothing either way.
    Assumed,
}

impl Done {
    pub fn as_str(self) -> &'static str {
        match self {
            Done::Checked => "checked",
            Done::Reported => "reported",
            Done::Unchecked => "unchecked",
            Done::Assumed => "assumed",
        }
    }
}

impl Item {
    pub(crate) fn is_skipped(&self) -> bool {
        self.status == Status::Cancelled && self.record.skipped
    }

    /// Whether what an attempt said is this item's result. It is not if the agent completed the item after it had failed.
    pub(crate) fn rests_on(&self, attempt: &Execution) -> bool {
        self.status != Status::Completed
            || !matches!(attempt.status, ExecutionStatus::Failed | ExecutionStatus::Cancelled)
    }
}

impl Plan {
    /// The item's last attempt, if the item rests on it.
    pub(crate) fn telling_attempt<'a>(&'a self, item: &'a Item) -> Option<&'a Execution> {
        self.runs_of(&item.id).next_back().filter(|run| item.rests_on(run))
    }

    /// `None` unless the item is completed. In an observed plan every status is the agent's word, and none is marked.
    pub fn done(&self, item: &Item, last_attempt: Option<&Execution>) -> Option<Done> {
        let proof = self.notes.items.get(&item.id).and_then(|notes| notes.proof);
        (item.status == Status::Completed && self.mode == Mode::Steered).then(|| match proof {
            Some(Proof::Passed) => Done::Checked,
            _ if last_attempt.is_some_and(|run| run.remark == Some(Remark::Assumed)) => Done::Assumed,
            Some(Proof::NoShell) => Done::Unchecked,
            None => Done::Reported,
        })
    }

    /// It is completed in a way that settles its last attempt. The agent's word does so only for a result that was sent
    /// back: a worker's failure takes a check that planrail saw pass.
    pub(crate) fn has_made_good(&self, item: &Item, last_attempt: Option<&Execution>) -> bool {
        let was_rejected = last_attempt.is_some_and(|run| self.was_rejected(run));
        self.done(item, last_attempt).is_some_and(|done| done == Done::Checked || was_rejected)
    }

    pub(crate) fn was_rejected(&self, attempt: &Execution) -> bool {
        self.notes_of(attempt).is_some_and(|notes| notes.rejected.is_some())
    }

    pub fn check(&self, item: &ItemId) -> Option<&str> {
        self.notes.items.get(item)?.check.as_deref()
    }

    /// It is completed, and something that it was built on has been rejected since.
    pub fn is_outdated(&self, item: &ItemId) -> bool {
        self.notes.items.get(item).is_some_and(|notes| notes.outdated)
    }

    /// It stays so once the item has been done again.
    pub(crate) fn was_sent_back(&self, item: &ItemId) -> bool {
        self.notes.items.get(item).is_some_and(|notes| notes.rework.is_some())
    }

    pub(crate) fn has_outdated_items(&self) -> bool {
        self.notes.items.values().any(|notes| notes.outdated)
    }

    pub(crate) fn outdated_items(&self) -> impl Iterator<Item = &Item> {
        let any = self.has_outdated_items();
        self.items.iter().filter(move |item| any && self.is_outdated(&item.id))
    }

    /// The dependencies of `item` that are not completed, or are out of date.
    pub(crate) fn waits_for<'a>(&'a self, item: &'a Item) -> impl Iterator<Item = &'a Item> {
        let dependencies = item.blocked_by.iter().filter_map(|id| self.items.get(id));
        dependencies.filter(|other| other.status != Status::Completed || self.is_outdated(&other.id))
    }

    /// One of its dependencies has been sent back, or is out of date.
    pub(crate) fn rests_on_rejected(&self, item: &Item) -> bool {
        let is_rejected = |id: &ItemId| self.is_outdated(id) || self.was_sent_back(id);
        self.waits_for(item).any(|other| is_rejected(&other.id))
    }

    pub(crate) fn notes_of(&self, execution: &Execution) -> Option<&ExecutionNotes> {
        self.notes.executions.get(&execution.id)
    }
}
