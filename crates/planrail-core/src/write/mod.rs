//! `plan_write`, from the model's arguments to the text that it gets back. Every host shares these steps:
//!
//! 1. [`Call::read`] takes the arguments in any form that has one meaning.
//! 2. [`Call::intent`] says what they mean for the plan that has their title.
//! 3. [`Revision::apply`] or [`Amendment::apply`] changes that plan, and [`summary`] tells the model.
//!
//! [`Write`] and [`Intent`] are the same steps for a whole list.

mod amend;
mod call;
mod keep;
mod loose;
mod merge;
mod own_list;
mod read;
mod room;
mod summary;
mod terms;
pub(crate) mod tool;

use std::collections::HashMap;

pub use amend::Amendment;
pub use call::{Call, Edit};
pub(crate) use keep::keep_unfinished;
pub(crate) use merge::{Names, assign_ids, recognise};
pub use own_list::OwnList;
pub(crate) use room::Room;
pub use summary::summary;
pub(crate) use summary::{as_it_was, changes, ready_next};
pub(crate) use terms::{Check, Terms};
pub use tool::{DESCRIPTION, schema};

use crate::plan::{Diff, GraphError, Items, Phase, Plan, Status};
use crate::text::gist;
use crate::{ItemId, Timestamp};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Write {
    /// Left out, it can only mean a session's one active plan.
    pub title: Option<String>,
    /// Left out, the list stays as it is.
    pub items: Option<Vec<Draft>>,
    /// Empty removes the message.
    pub message: Option<String>,
    /// What the agent needs from the person before it can go on.
    pub waiting_for: Option<String>,
}

/// An item as written. A known item keeps each field that is `None`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    pub id: Option<ItemId>,
    pub content: Option<String>,
    pub status: Option<Status>,
    pub active_form: Option<String>,
    pub blocked_by: Option<Vec<String>>,
    pub agent_task: Option<String>,
}

#[derive(Debug)]
pub enum Intent {
    Create(Revision),
    Revise(Revision),
    Clear,
}

/// A checked list, ready to replace a plan's.
#[derive(Debug)]
pub struct Revision {
    pub items: Items,
    /// Known items that came back with the same words under another id: old id to new.
    pub(crate) renamed: HashMap<ItemId, ItemId>,
    message: Option<String>,
}

/// What a write did to its plan.
#[derive(Debug, Default)]
pub(crate) struct Applied {
    /// `None` when neither the list nor the message changed.
    pub diff: Option<Diff>,
    /// Unfinished or out-of-date items that the list left out, and that stay all the same.
    pub kept: Vec<ItemId>,
}

/// Why a write changed nothing, in words that let the model fix it in one try.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Refused, and the plan is unchanged: {0}")]
pub struct Refusal(pub String);

impl Refusal {
    fn no_items() -> Refusal {
        Refusal("items is missing. Send the whole list, as [{\"content\": \"…\"}, …].".into())
    }
}

impl From<GraphError> for Refusal {
    fn from(error: GraphError) -> Self {
        Refusal(crate::text::brief(&error.to_string(), 2_000))
    }
}

impl Write {
    /// The latest of `plans` (oldest first) that this write names, if there is one.
    pub fn target<'a>(&self, plans: impl DoubleEndedIterator<Item = &'a Plan>) -> Result<Option<&'a Plan>, Refusal> {
        let mut latest_first = plans.rev().filter(|plan| plan.phase != Phase::Cleared);
        if let Some(title) = &self.title {
            let title = gist(title);
            return Ok(latest_first.find(|plan| gist(&plan.title) == title));
        }
        let mut active = latest_first.filter(|plan| plan.is_active());
        match (active.next(), active.next()) {
            (Some(only), None) => Ok(Some(only)),
            _ => Err(Refusal("title is missing. Give the plan's title: the same one as before, to update it.".into())),
        }
    }

    /// `may_repeat` says whether a finished plan's own list, with nothing completed, can be a request to do the job
    /// again. It is false when the author may not know yet that the plan has finished.
    pub fn intent(&self, target: Option<&Plan>, may_repeat: bool) -> Result<Intent, Refusal> {
        let nothing = Items::default();
        match (self.items.as_deref(), target) {
            (Some([]), _) => Ok(Intent::Clear),
            (None, Some(plan)) if self.message.is_some() || self.waiting_for.is_some() => {
                let (items, message) = (plan.items.clone(), self.message.clone());
                Ok(Intent::Revise(Revision { items, renamed: HashMap::new(), message }))
            }
            (None, _) => Err(Refusal::no_items()),
            (Some(drafts), None) => Ok(Intent::Create(self.revision(&nothing, drafts)?)),
            (Some(drafts), Some(plan)) if !plan.is_active() && merge::is_new_work(&plan.items, drafts, may_repeat) => {
                Ok(Intent::Create(self.revision(&nothing, &merge::spell_out(&plan.items, drafts))?))
            }
            (Some(drafts), Some(plan)) => Ok(Intent::Revise(self.revision(&plan.items, drafts)?)),
        }
    }

    fn revision(&self, known: &Items, drafts: &[Draft]) -> Result<Revision, Refusal> {
        let (items, renamed) = merge::merge(known, drafts)?;
        Ok(Revision { items, renamed, message: self.message.clone() })
    }
}

impl Revision {
    /// Returns `None` when neither the list nor the message changed. A list that would end the plan by leaving out
    /// unfinished items changes only the items that it has.
    pub fn apply(self, plan: &mut Plan, now: Timestamp) -> Option<Diff> {
        self.apply_with(plan, now, |_, _| {})
    }

    pub(crate) fn apply_with(
        self,
        plan: &mut Plan,
        now: Timestamp,
        correct: impl FnOnce(&Plan, &mut Items),
    ) -> Option<Diff> {
        self.carry_out(plan, now, correct).diff
    }

    /// `correct` sees the plan as it stands, and may put back statuses that the new list has no right to change.
    pub(crate) fn carry_out(
        mut self,
        plan: &mut Plan,
        now: Timestamp,
        correct: impl FnOnce(&Plan, &mut Items),
    ) -> Applied {
        plan.rename(&self.renamed);
        correct(plan, &mut self.items);
        // After the corrections, which can end the only item that the list left open.
        let kept = keep_unfinished(plan, &mut self.items);
        let diff = plan.revise(self.items, now);
        let changed = set_message(plan, self.message) || !diff.is_empty() || !self.renamed.is_empty();
        if changed {
            plan.updated_at = now;
        }
        Applied { diff: changed.then_some(diff), kept }
    }
}

/// Returns whether the message changed.
fn set_message(plan: &mut Plan, written: Option<String>) -> bool {
    let message = written.map(|message| Some(message).filter(|message| !message.is_empty()));
    message.filter(|message| *message != plan.message).map(|message| plan.message = message).is_some()
}
