//! Taking a write into a plan: what it may change is changed, and its author is told of the rest.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use super::corrections::{Correction, Corrector};
use super::revising::Change;
use super::rework::Rejection;
use super::terms::{NewNotes, differ};
use crate::plan::Status::{Completed, Failed, InProgress, Pending};
use crate::plan::{Approval, Diff, Items, Notes, Plan, Status, Touched};
use crate::write::{Applied, Call};
use crate::{ItemId, Timestamp};

#[derive(Default)]
pub(crate) struct Revised {
    pub applied: Applied,
    pub corrections: Vec<Correction>,
    /// Completed items that were given new words, and keep their old ones.
    pub kept_words: Vec<ItemId>,
    /// The same, of items that have begun on the person's approval.
    pub kept_approved_words: Vec<ItemId>,
    /// Running items that were edited. Each one's worker is to be told.
    pub redirected: Vec<ItemId>,
    /// Items that were given a `redo`, and have no result to reject.
    pub not_redone: Vec<ItemId>,
    /// Out-of-date items that it would keep, while what they were built on is still being done again.
    pub not_kept: Vec<ItemId>,
    /// Items whose new words were taken.
    pub(super) reworded: Vec<ItemId>,
    /// Of the items that have ceased to be completed.
    pub(super) rejections: Vec<Rejection>,
}

/// One write on its way into a plan.
pub(super) struct Vetting<'a> {
    call: &'a Call,
    corrector: Corrector,
    now: Timestamp,
    notes: NewNotes,
    revised: Revised,
}

impl<'a> Vetting<'a> {
    pub fn new(call: &'a Call, corrector: Corrector, now: Timestamp) -> Self {
        Vetting { call, corrector, now, notes: NewNotes::default(), revised: Revised::default() }
    }

    pub fn apply(mut self, change: Change, plan: &mut Plan, touched: &mut Touched) -> Revised {
        let mut applied = match change {
            Change::List(revision) => {
                follow_new_ids(plan, touched, &revision.renamed);
                revision.carry_out(plan, self.now, |plan, items| self.vet_list(plan, items))
            }
            Change::Statuses(amendment) => {
                amendment.carry_out(plan, self.now, |plan, written| self.vet_statuses(plan, None, written))
            }
        };
        let noted = self.notes.apply(plan, applied.diff.as_ref());
        if !noted.is_empty() {
            touched.items.extend(noted);
            applied.diff.get_or_insert_default();
        }
        applied.diff.iter().for_each(|diff| touch(touched, plan, diff));
        let redirected = self.redirected(plan);
        let NewNotes { not_redone, not_kept, reworded, .. } = self.notes;
        Revised { applied, redirected, not_redone, not_kept, reworded, ..self.revised }
    }

    fn vet_list(&mut self, plan: &Plan, items: &mut Items) {
        let moved = items.iter().filter(|item| plan.items.get(&item.id).is_none_or(|old| old.status != item.status));
        let mut written = moved.map(|item| (item.id.clone(), item.status)).collect();
        self.vet_statuses(plan, Some(items), &mut written);
        for (id, status) in written {
            items.set_status(&id, status, self.now);
            if status != Completed && plan.items.get(&id).is_none() {
                self.notes.forget_tick(&id);
            }
        }
        self.vet_words(plan, items);
    }

    /// Leaves in `written` the statuses that are to be set. `list` is `None` if the write changes no words.
    fn vet_statuses(&mut self, plan: &Plan, list: Option<&Items>, written: &mut Vec<(ItemId, Status)>) {
        let items = list.unwrap_or(&plan.items);
        self.notes = NewNotes::of(plan, list, &self.call.terms_for(items));
        self.send_back_rejected(items, written);
        let corrections = self.corrector.corrections(plan, (items, &mut self.notes), written);
        let corrected: HashMap<&ItemId, Status> = corrections.iter().map(|it| (&it.item, it.status)).collect();
        for (id, status) in written {
            *status = corrected.get(id).copied().unwrap_or(*status);
            if *status != Completed && plan.items.get(id).is_some_and(|old| old.status == Completed) {
                let reason = self.notes.rejected.get(id).cloned().unwrap_or_default();
                self.revised.rejections.push(Rejection { item: id.clone(), reason });
            }
        }
        self.revised.corrections = corrections;
    }

    /// A rejected item is pending again, unless it is written as failed.
    fn send_back_rejected(&self, items: &Items, written: &mut Vec<(ItemId, Status)>) {
        let mut sent_back: HashSet<&ItemId> = self.notes.rejected.keys().collect();
        written.retain(|(id, status)| !sent_back.contains(id) || (*status == Failed && sent_back.remove(id)));
        written.extend(sent_back.into_iter().map(|id| (id.clone(), Pending)));
        written.sort_by_key(|(id, _)| items.position(id));
    }

    /// A tick is for the words that the work was done under, and an approval for those that the person saw.
    fn vet_words(&mut self, plan: &Plan, items: &mut Items) {
        let busy = if self.notes.reworded.is_empty() { HashSet::new() } else { plan.busy_items() };
        for id in take(&mut self.notes.reworded) {
            let Some((old, new)) = plan.items.get(&id).zip(items.get(&id)) else { continue };
            let has_begun_on_approval = old.status == InProgress && plan.approval(&id) == Some(Approval::Used);
            match new.status {
                Completed if old.status == Completed || busy.contains(&id) || has_begun_on_approval => {
                    self.revised.kept_words.extend(differ(&old.content, &new.content).then_some(id));
                    items.restore_words(old);
                }
                InProgress if has_begun_on_approval => {
                    self.revised.kept_approved_words.push(id);
                    items.restore_words(old);
                }
                _ => {
                    has_begun_on_approval.then(|| self.notes.ask_again(&id));
                    self.notes.reworded.push(id);
                }
            }
        }
    }

    fn redirected(&self, plan: &Plan) -> Vec<ItemId> {
        let mut edited: Vec<ItemId> = self.notes.reworded.iter().chain(&self.notes.rechecked).cloned().collect();
        let busy = if edited.is_empty() { HashSet::new() } else { plan.busy_items() };
        edited.retain(|id| busy.contains(id) && plan.items.get(id).is_some_and(|item| item.status.is_open()));
        edited.sort();
        edited.dedup();
        edited
    }
}

/// Moves the notes of items that the agent now calls by other ids.
fn follow_new_ids(plan: &mut Plan, touched: &mut Touched, new_ids: &HashMap<ItemId, ItemId>) {
    if new_ids.is_empty() {
        return;
    }
    let follow = |id: ItemId| new_ids.get(&id).cloned().unwrap_or(id);
    let Notes { own, items, .. } = &mut plan.notes;
    own.queue = take(&mut own.queue).into_iter().map(follow).collect();
    own.unseen = take(&mut own.unseen).into_iter().map(follow).collect();
    own.attempts_allowed = take(&mut own.attempts_allowed).into_iter().map(|(id, n)| (follow(id), n)).collect();
    *items = take(items).into_iter().map(|(id, notes)| (follow(id), notes)).collect();
    // An id also stands in the items that depend on it.
    touched.items.extend(plan.items.iter().map(|item| &item.id).chain(new_ids.values()).cloned());
    touched.executions.extend(0..plan.executions.len());
    touched.order = true;
}

fn touch(touched: &mut Touched, plan: &Plan, diff: &Diff) {
    let mentioned = diff.added.iter().chain(&diff.moved).chain(&diff.edited).map(|item| &item.id);
    touched.items.extend(mentioned.chain(diff.dropped.iter().map(|item| &item.id)).cloned());
    touched.order |= diff.reordered || !diff.added.is_empty() || !diff.dropped.is_empty();
    if !diff.dropped.is_empty() {
        touched.executions.extend((0..plan.executions.len()).filter(|at| plan.executions[*at].item.is_none()));
    }
}
