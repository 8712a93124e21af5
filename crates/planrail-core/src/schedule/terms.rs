//! What a write does to the notes of its items. No edit sheds an item's terms, or moves its tick to other words.

use std::collections::{HashMap, HashSet};

use super::Schedule;
use super::spawns::words_of;
use crate::grant::{Permit, Restrain};
use crate::plan::{Approval, CheckEdit, Diff, Item, ItemNotes, Items, Notes, Plan, Proof, Rework, Status};
use crate::text::gist;
use crate::write::{Check, Terms};
use crate::{ItemId, PlanId, limits};

const REWORDED: &str = "The item was changed after it was done.";

/// How a new plan stands to the one that last had its title.
#[derive(Clone, Copy)]
pub(crate) enum Sequel {
    /// The person has not had the result, or has not written since.
    SameJob,
    LaterRequest,
}

impl Schedule {
    /// Writing a list afresh is like dropping its items and putting them back. A later request inherits only what the
    /// person wanted to be asked about, and has not had done.
    pub fn inherit_terms(&mut self, permit: &Permit<Restrain>, earlier: &PlanId, sequel: Sequel) {
        let Some(earlier) = self.plans.get(earlier) else { return };
        let inherited = earlier.items.iter().filter_map(|item| {
            let notes = earlier.notes.items.get(&item.id)?;
            let notes = match sequel {
                Sequel::SameJob => notes.clone(),
                Sequel::LaterRequest if notes.approval.is_some() && item.status != Status::Completed => {
                    ItemNotes { approval: Some(Approval::Needed), ..ItemNotes::default() }
                }
                Sequel::LaterRequest => return None,
            };
            Some((words_of(&item.content), notes))
        });
        let inherited = inherited.collect();
        if let Some(plan) = self.plans.permitted(permit) {
            plan.edit_notes().dropped = inherited;
        }
    }
}

/// The notes that a write changes, worked out while the plan is still as it was.
#[derive(Default)]
pub(super) struct NewNotes {
    notes: HashMap<ItemId, ItemNotes>,
    /// Completed items whose results it rejects, with the reasons.
    pub rejected: HashMap<ItemId, String>,
    /// Running or failed items that it tries to reject.
    pub not_redone: Vec<ItemId>,
    /// Out-of-date items that it is too early to keep.
    pub not_kept: Vec<ItemId>,
    /// Known items that it gives other words.
    pub reworded: Vec<ItemId>,
    /// Items that it gives another check.
    pub rechecked: Vec<ItemId>,
}

impl NewNotes {
    /// `list` is what the write makes of the plan's items, or `None` if it leaves their words alone.
    pub fn of(plan: &Plan, list: Option<&Items>, terms: &[(ItemId, Terms)]) -> Self {
        let mut new = NewNotes::default();
        list.into_iter().for_each(|list| new.follow_list(plan, list));
        terms.iter().for_each(|(item, terms)| new.take_terms(plan, item, terms));
        new.take_keeps(plan, terms);
        new
    }

    /// The agent cannot tell that a result still holds before it has seen what replaces the rejected one. Its `keep`
    /// may also be left over from an earlier list.
    fn take_keeps(&mut self, plan: &Plan, terms: &[(ItemId, Terms)]) {
        let keeps = |(id, terms): &&(ItemId, Terms)| terms.keep && !self.rejected.contains_key(id);
        let kept: Vec<&ItemId> = terms.iter().filter(keeps).map(|(id, _)| id).collect();
        if kept.is_empty() {
            return;
        }
        let is_redone = |item: &&Item| item.status.is_open() && plan.was_sent_back(&item.id);
        let redone = plan.items.iter().filter(is_redone).map(|item| &item.id);
        let too_early: HashSet<&ItemId> = plan.items.downstream(redone).into_iter().map(|item| &item.id).collect();
        for id in kept {
            match self.notes.get_mut(id).filter(|notes| notes.outdated) {
                Some(_) if too_early.contains(id) => self.not_kept.push(id.clone()),
                Some(notes) => notes.outdated = false,
                None => {}
            }
        }
    }

    fn follow_list(&mut self, plan: &Plan, list: &Items) {
        let left_out = plan.items.iter().filter(|old| list.get(&old.id).is_none());
        let left_out = left_out.filter_map(|old| Some((plan.notes.items.get(&old.id)?, words_of(&old.content))));
        let earlier = plan.notes.own.dropped.iter().map(|(words, notes)| (words.clone(), notes));
        let dropped: HashMap<String, &ItemNotes> =
            earlier.chain(left_out.map(|(notes, words)| (words, notes))).collect();
        for item in list.iter() {
            let carried = match plan.items.get(&item.id) {
                Some(old) if is_reworded(old, item) => {
                    self.reworded.push(item.id.clone());
                    if old.status == Status::Completed && item.status.is_open() && differ(&old.content, &item.content) {
                        self.rejected.insert(item.id.clone(), REWORDED.to_owned());
                    }
                    plan.notes.items.get(&item.id).cloned()
                }
                None if !dropped.is_empty() => dropped.get(&words_of(&item.content)).map(|&notes| notes.clone()),
                _ => None,
            };
            // An approval was for the words that the person saw.
            let ask_again = |approval| if approval == Approval::Used { approval } else { Approval::Needed };
            let carried = carried.map(|notes| ItemNotes { approval: notes.approval.map(ask_again), ..notes });
            self.notes.extend(carried.map(|notes| (item.id.clone(), notes)));
        }
    }

    fn take_terms(&mut self, plan: &Plan, id: &ItemId, terms: &Terms) {
        let (status, last_run) = (plan.items.get(id).map(|old| old.status), || plan.runs_of(id).next_back());
        let is_under_way = || status == Some(Status::Completed) || last_run().is_some_and(|run| run.status.is_live());
        let notes =
            self.notes.entry(id.clone()).or_insert_with(|| plan.notes.items.get(id).cloned().unwrap_or_default());
        if terms.approval && notes.approval.is_none() {
            notes.approval = Some(if is_under_way() { Approval::Used } else { Approval::Needed });
        }
        let check =
            terms.check.as_ref().map(|check| if let Check::Command(command) = check { Some(command) } else { None });
        if let Some(check) = check.filter(|check| *check != notes.check.as_ref()) {
            let has_begun = status.is_some_and(|status| status != Status::Pending) || last_run().is_some();
            if has_begun && (notes.check.is_some() || notes.check_edit.is_some()) {
                notes.check_edit = Some(if check.is_some() { CheckEdit::Changed } else { CheckEdit::Removed });
            }
            (notes.check, notes.proof) = (check.cloned(), None);
            // The person approves a check with its item.
            if matches!(notes.approval, Some(Approval::Asked(_) | Approval::Given)) {
                notes.approval = Some(Approval::Needed);
            }
            self.rechecked.push(id.clone());
        }
        // A model that sends the whole list again sends its last rejection again.
        let is_repeated = terms.redo.as_deref() == notes.rework.as_ref().map(Rework::reason);
        match (&terms.redo, status) {
            (Some(reason), Some(Status::Completed)) if !is_repeated || !terms.says_completed || notes.outdated => {
                self.rejected.insert(id.clone(), reason.clone());
            }
            (Some(_), Some(Status::InProgress | Status::Failed)) if !is_repeated => self.not_redone.push(id.clone()),
            _ => {}
        }
    }

    pub fn ask_again(&mut self, item: &ItemId) {
        self.notes.get_mut(item).into_iter().for_each(|notes| notes.approval = Some(Approval::Needed));
    }

    pub fn get<'a>(&'a self, plan: &'a Plan, item: &ItemId) -> Option<&'a ItemNotes> {
        self.notes.get(item).or(plan.notes.items.get(item))
    }

    pub fn needs_approval(&self, plan: &Plan, item: &ItemId) -> bool {
        let approval = self.get(plan, item).and_then(|notes| notes.approval);
        matches!(approval, Some(Approval::Needed | Approval::Asked(_)))
    }

    pub fn prove(&mut self, plan: &Plan, item: &ItemId, proof: Proof) {
        let notes = ItemNotes { proof: Some(proof), ..self.get(plan, item).cloned().unwrap_or_default() };
        self.notes.insert(item.clone(), notes);
    }

    /// For an item that was completed when it was dropped, and comes back otherwise.
    pub fn forget_tick(&mut self, item: &ItemId) {
        self.notes.get_mut(item).into_iter().for_each(|notes| (notes.proof, notes.outdated) = (None, false));
    }

    /// Returns the items whose notes have changed.
    pub fn apply(&mut self, plan: &mut Plan, diff: Option<&Diff>) -> Vec<ItemId> {
        let notes = &mut plan.notes;
        diff.into_iter().for_each(|diff| shelve_dropped(notes, diff));
        let blank = ItemNotes::default();
        self.notes.retain(|id, new| plan.items.get(id).is_some() && notes.items.get(id).unwrap_or(&blank) != new);
        self.notes.drain().map(|(id, new)| (notes.items.insert(id.clone(), new), id).1).collect()
    }
}

/// The notes of a dropped item wait for it to come back.
fn shelve_dropped(notes: &mut Notes, diff: &Diff) {
    let shelf = &mut notes.own.dropped;
    let shed = diff.dropped.iter().filter_map(|item| Some((words_of(&item.content), notes.items.remove(&item.id)?)));
    shelf.extend(shed);
    if !shelf.is_empty() && !diff.added.is_empty() {
        let back: HashSet<String> = diff.added.iter().map(|item| words_of(&item.content)).collect();
        shelf.retain(|(words, _)| !back.contains(words));
    }
    shelf.drain(..shelf.len().saturating_sub(limits::ITEMS));
}

/// It is another job than the one that was approved, begun or done.
fn is_reworded(old: &Item, new: &Item) -> bool {
    let (old_task, new_task) = (old.agent_task.as_deref(), new.agent_task.as_deref());
    differ(&old.content, &new.content) || differ(old_task.unwrap_or_default(), new_task.unwrap_or_default())
}

pub(super) fn differ(one: &str, other: &str) -> bool {
    one != other && gist(one) != gist(other)
}
