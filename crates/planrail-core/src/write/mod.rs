//! `plan_write`, from the model's arguments to the text that it gets back. Every host shares these steps:
//!
//! 1. [`Write::read`] takes the arguments in any form that has one meaning.
//! 2. [`Write::intent`] says what they mean for the plan that has their title.
//! 3. [`Revision::apply`] changes that plan, and [`summary`] tells the model.

mod loose;
mod merge;
mod read;
mod summary;
mod tool;

use std::collections::HashMap;

pub(crate) use merge::{assign_ids, recognise};
pub use summary::summary;
pub(crate) use summary::{changes, ready_next};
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

/// Why a write changed nothing, in words that let the model fix it in one try.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("Refused, and the plan is unchanged: {0}")]
pub struct Refusal(pub String);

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
        let revision = |(items, renamed)| Revision { items, renamed, message: self.message.clone() };
        let nothing = Items::default();
        match (self.items.as_deref(), target) {
            (Some([]), _) => Ok(Intent::Clear),
            (None, Some(plan)) if self.message.is_some() || self.waiting_for.is_some() => {
                Ok(Intent::Revise(revision((plan.items.clone(), HashMap::new()))))
            }
            (None, _) => Err(Refusal("items is missing. Send the whole list, as [{\"content\": \"…\"}, …].".into())),
            (Some(drafts), None) => Ok(Intent::Create(revision(merge::merge(&nothing, drafts)?))),
            (Some(drafts), Some(plan)) if !plan.is_active() && merge::is_new_work(&plan.items, drafts, may_repeat) => {
                Ok(Intent::Create(revision(merge::merge(&nothing, &merge::spell_out(&plan.items, drafts))?)))
            }
            (Some(drafts), Some(plan)) => Ok(Intent::Revise(revision(merge::merge(&plan.items, drafts)?))),
        }
    }
}

impl Revision {
    /// Returns `None` when neither the list nor the message changed.
    pub fn apply(self, plan: &mut Plan, now: Timestamp) -> Option<Diff> {
        self.apply_with(plan, now, |_, _| {})
    }

    /// `correct` sees the plan as it stands, and may put back statuses that the new list has no right to change.
    pub(crate) fn apply_with(
        mut self,
        plan: &mut Plan,
        now: Timestamp,
        correct: impl FnOnce(&Plan, &mut Items),
    ) -> Option<Diff> {
        plan.rename(&self.renamed);
        correct(plan, &mut self.items);
        let diff = plan.revise(self.items, now);
        let message = self.message.map(|message| Some(message).filter(|message| !message.is_empty()));
        let new_message = message.filter(|message| *message != plan.message);
        if diff.is_empty() && new_message.is_none() && self.renamed.is_empty() {
            return None;
        }
        plan.message = new_message.unwrap_or(plan.message.take());
        plan.updated_at = now;
        Some(diff)
    }
}
