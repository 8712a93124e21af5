//! One call of a planning tool, with everything that its arguments say.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{Amendment, Draft, Intent, Refusal, Revision, Terms, Write, merge};
use crate::plan::{Items, Plan};
use crate::text::gist;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub(super) write: Write,
    /// Only the named items change, and new ones are appended.
    pub(super) merge: bool,
    /// One for each of the write's items.
    pub(super) terms: Vec<Terms>,
    /// The agent's word that the person has just told it to go on.
    pub(crate) resume: bool,
    /// Its word that they have just approved these items.
    pub(crate) approved: Vec<String>,
    /// The agent does the work itself.
    pub(crate) solo: bool,
    /// It returns only when the plan needs the agent.
    pub(crate) wait: bool,
    /// Names an earlier plan whose steps it takes.
    pub(super) from: Option<String>,
    /// planrail made it from the agent's own todo list, so the agent expects no answer.
    pub(crate) is_own_list: bool,
}

/// What a [`Call`] means for the plan that has its title.
#[derive(Debug)]
#[non_exhaustive]
pub enum Edit {
    Create(Revision),
    Revise(Revision),
    /// The list keeps its items and their words, so the cost does not depend on its length.
    Amend(Amendment),
    Clear,
}

impl Call {
    pub fn title(&self) -> Option<&str> {
        self.write.title.as_deref()
    }

    /// It says that the person has told the agent to go on.
    pub fn resumes(&self) -> bool {
        self.resume
    }

    /// What the agent needs from the person before it can go on.
    pub fn waiting_for(&self) -> Option<&str> {
        self.write.waiting_for.as_deref()
    }

    /// The same call, with this title if it has none.
    pub(crate) fn or_titled(mut self, title: &str) -> Call {
        self.write.title.get_or_insert_with(|| title.to_owned());
        self
    }

    /// The earlier plan that it is to repeat. Beside a whole list of its own, that is a field filled in by habit.
    pub fn source(&self) -> Option<&str> {
        self.from.as_deref().filter(|_| self.leaves_list_open())
    }

    /// It brings no list that could stand alone.
    pub(crate) fn leaves_list_open(&self) -> bool {
        self.merge || self.write.items.as_ref().is_none_or(Vec::is_empty)
    }

    /// Its list has the words of one of the plan's items.
    pub(crate) fn shares_items_with(&self, plan: &Plan) -> bool {
        let known: HashSet<String> = plan.items.iter().map(|item| gist(&item.content)).collect();
        self.write
            .items
            .iter()
            .flatten()
            .any(|draft| draft.content.as_deref().is_some_and(|it| known.contains(&gist(it))))
    }

    pub(crate) fn would_clear(&self) -> bool {
        !self.merge && self.write.items.as_ref().is_some_and(Vec::is_empty)
    }

    pub(crate) fn has_no_changes(&self) -> bool {
        self.remainder("").is_none()
    }

    /// What it says beyond naming a plan, as a change to the plan with this title.
    pub(crate) fn remainder(&self, title: &str) -> Option<Call> {
        let items = self.write.items.clone().filter(|items| !items.is_empty());
        let says_more = items.is_some()
            || self.solo
            || self.waiting_for().is_some()
            || self.write.message.as_ref().is_some_and(|it| !it.is_empty());
        let write = Write { title: Some(title.to_owned()), items, ..self.write.clone() };
        says_more.then(|| Call { write, merge: true, wait: false, from: None, ..self.clone() })
    }

    pub(crate) fn merges(&self) -> bool {
        self.merge
    }

    /// As [`Write::target`].
    pub fn target<'a>(&self, plans: impl DoubleEndedIterator<Item = &'a Plan>) -> Result<Option<&'a Plan>, Refusal> {
        self.write.target(plans)
    }

    /// `may_repeat` is as for [`Write::intent`].
    pub fn intent(&self, target: Option<&Plan>, may_repeat: bool) -> Result<Edit, Refusal> {
        let Write { items, message, waiting_for, .. } = &self.write;
        let may_repeat = may_repeat && !self.asks_for_rework();
        let passes_word_on = self.resume || self.solo || self.wait || self.from.is_some() || !self.approved.is_empty();
        match (items.as_deref(), target) {
            // A model that must send a list sends an empty one, which would clear the plan.
            (Some([]), Some(_)) if passes_word_on || waiting_for.is_some() => {
                Ok(Edit::Amend(Amendment { statuses: Vec::new(), message: message.clone() }))
            }
            (None, Some(_)) if self.merge || passes_word_on || message.is_some() || waiting_for.is_some() => {
                Ok(Edit::Amend(Amendment { statuses: Vec::new(), message: message.clone() }))
            }
            (Some([]), None) if self.merge => Err(Refusal::no_items()),
            // A model that rejects one result often sends only that item.
            (Some(drafts), Some(plan))
                if (self.merge && !restarts(plan, drafts, may_repeat)) || self.asks_for_rework() =>
            {
                Ok(match Amendment::statuses_in(&plan.items, drafts) {
                    Some(statuses) => Edit::Amend(Amendment { statuses, message: message.clone() }),
                    None => {
                        let whole = merge::whole_list(&plan.items, drafts, "items")?;
                        Edit::Revise(self.write.revision(&plan.items, &whole)?)
                    }
                })
            }
            _ => Ok(match self.write.intent(target, may_repeat)? {
                Intent::Create(revision) => Edit::Create(revision),
                Intent::Revise(revision) => Edit::Revise(revision),
                Intent::Clear => Edit::Clear,
            }),
        }
    }

    pub(crate) fn has_no_list(&self) -> bool {
        self.write.items.is_none()
    }

    /// The list that `todo_write` is to put in the place of `known`.
    pub(crate) fn todos(&self, known: &Items) -> Result<Cow<'_, [Draft]>, Refusal> {
        match self.write.items.as_deref() {
            None => Err(Refusal("todos is missing. Send the whole list, or [] to clear the plan.".into())),
            Some(todos) if self.merge => merge::whole_list(known, todos, "todos").map(Cow::Owned),
            Some(todos) => Ok(Cow::Borrowed(todos)),
        }
    }
}

/// A merge that names every item of a finished plan is a whole list, and like any other can be a new job.
fn restarts(plan: &Plan, drafts: &[Draft], may_repeat: bool) -> bool {
    drafts.len() >= plan.items.len()
        && !plan.is_active()
        && merge::recognise(&plan.items, drafts).iter().flatten().count() >= plan.items.len()
        && merge::is_new_work(&plan.items, drafts, may_repeat)
}
