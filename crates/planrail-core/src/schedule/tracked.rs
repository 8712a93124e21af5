//! A plan in a session's hands. It can be changed only in ways that also say what must be stored.

use std::ops::Deref;

use crate::clock::{Moment, Now};
use crate::kept::Unsaved;
use crate::plan::{
    Entry, Execution, ExecutionNotes, Fact, ItemNotes, Items, Phase, Plan, PlanNotes, Record, Status, Touched,
};
use crate::{ExecutionId, ItemId};

/// Older news gives way, since the directive also says how things stand.
const NEWS_KEPT: usize = 12;

#[derive(Debug)]
pub(crate) struct Tracked {
    plan: Plan,
    pending: Pending,
}

#[derive(Debug)]
pub(crate) struct Pending {
    unsaved: Unsaved,
    /// `None` when the store may not have the plan as it was.
    pub touched: Option<Touched>,
    pub history: Vec<Entry>,
    pub card_due: bool,
    pub repost: bool,
}

/// Who needs to see a change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shown {
    OnCard,
    /// It only moves a live line.
    Live,
}

impl Deref for Tracked {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

impl Pending {
    fn new(touched: Option<Touched>) -> Self {
        Pending { unsaved: Unsaved::Nothing, touched, history: Vec::new(), card_due: false, repost: false }
    }
}

impl Tracked {
    pub(super) fn stored(plan: Plan) -> Self {
        Tracked { plan, pending: Pending::new(Some(Touched::default())) }
    }

    pub(super) fn from_elsewhere(plan: Plan) -> Self {
        Tracked { plan, pending: Pending::new(None) }
    }

    pub fn unsaved(&self) -> Unsaved {
        self.pending.unsaved
    }

    pub fn pending(&self) -> &Pending {
        &self.pending
    }

    /// When it last moved.
    pub fn active_at(&self, now: Now) -> Moment {
        self.notes.own.active_at.unwrap_or_else(|| now.moment_at(self.updated_at))
    }

    pub(super) fn saved(&mut self) {
        if self.pending.unsaved != Unsaved::Nothing {
            self.pending = Pending::new(Some(Touched::default()));
        }
    }

    /// For the plan's own fields. Its items and executions have methods of their own.
    pub(super) fn edit(&mut self) -> &mut Plan {
        self.show(Shown::OnCard);
        &mut self.plan
    }

    /// For a change that people do not see.
    pub(super) fn edit_notes(&mut self) -> &mut PlanNotes {
        self.pending.unsaved = Unsaved::Now;
        &mut self.plan.notes.own
    }

    /// For a change to any part, which `work` may or may not make.
    pub(super) fn rewrite<T>(&mut self, work: impl FnOnce(&mut Plan, &mut Touched) -> Option<T>) -> Option<T> {
        let mut unused = Touched::default();
        let touched = self.pending.touched.as_mut().unwrap_or(&mut unused);
        work(&mut self.plan, touched).inspect(|_| self.show(Shown::OnCard))
    }

    /// The list, for a change to the one item.
    pub(super) fn edit_item(&mut self, item: &ItemId, shown: Shown) -> &mut Items {
        self.show(shown);
        if let Some(touched) = self.pending.touched.as_mut().filter(|touched| !touched.items.contains(item)) {
            touched.items.insert(item.clone());
        }
        &mut self.plan.items
    }

    pub(super) fn edit_item_notes(&mut self, item: &ItemId) -> &mut ItemNotes {
        self.edit_item(item, Shown::OnCard);
        self.plan.notes.items.entry(item.clone()).or_default()
    }

    pub(super) fn edit_record(&mut self, item: &ItemId, shown: Shown) -> Option<&mut Record> {
        self.edit_item(item, shown).record_mut(item)
    }

    pub(super) fn edit_execution(&mut self, id: &ExecutionId, shown: Shown) -> Option<&mut Execution> {
        let place = self.executions.iter().rposition(|execution| execution.id == *id)?;
        self.show(shown);
        self.pending.touched.iter_mut().for_each(|touched| _ = touched.executions.insert(place));
        self.plan.executions.get_mut(place)
    }

    pub(super) fn edit_execution_notes(&mut self, id: &ExecutionId, shown: Shown) -> Option<&mut ExecutionNotes> {
        self.edit_execution(id, shown)?;
        Some(self.plan.notes.executions.entry(id.clone()).or_default())
    }

    /// For the plan's own notes, when the change only moves a figure.
    pub(super) fn edit_figures(&mut self, shown: Shown) -> &mut PlanNotes {
        self.show(shown);
        &mut self.plan.notes.own
    }

    pub(super) fn add_execution(&mut self, execution: Execution) {
        let place = self.executions.len();
        self.pending.touched.iter_mut().for_each(|touched| _ = touched.executions.insert(place));
        self.edit().executions.push(execution);
    }

    pub(super) fn repost(&mut self) {
        (self.pending.unsaved, self.pending.repost) = (Unsaved::Now, true);
    }

    pub(super) fn record(&mut self, fact: Fact, now: Now) {
        self.pending.unsaved = Unsaved::Now;
        self.pending.history.push(Entry { plan: self.plan.id.clone(), at: now.wall, fact });
    }

    pub(super) fn stamp(&mut self, now: Now) {
        let plan = self.edit();
        (plan.updated_at, plan.notes.own.active_at) = (now.wall, Some(now.steady));
    }

    /// Sets a status behind the agent's back.
    pub(super) fn mark(&mut self, item: &ItemId, status: Status, now: Now) {
        if self.edit_item(item, Shown::OnCard).set_status(item, status, now.wall) {
            self.stamp(now);
            let notes = self.edit_notes();
            notes.unseen.insert(item.clone());
            notes.queue.retain(|queued| queued != item);
            self.record(Fact::Marked { item: item.clone(), status }, now);
        }
    }

    pub(super) fn enter(&mut self, phase: Phase, now: Now) {
        if self.phase != phase {
            self.edit().phase = phase.clone();
            self.edit_notes().in_doubt = false;
            self.stamp(now);
            self.record(Fact::Entered { phase }, now);
        }
    }

    pub(super) fn tell(&mut self, news: String) {
        let all = &mut self.edit_notes().news;
        all.push(news);
        all.drain(..all.len().saturating_sub(NEWS_KEPT));
    }

    /// Lets a failed item run once more, even if its attempts are spent.
    pub(super) fn allow_attempt(&mut self, item: &ItemId, max_attempts: u32) {
        if self.attempts_left(item, max_attempts) == 0 {
            let allowed = self.failures(item) + 1;
            self.edit_notes().attempts_allowed.insert(item.clone(), allowed);
        }
    }

    /// For a failure that no execution records.
    pub(super) fn spend_attempt(&mut self, item: &ItemId, max_attempts: u32) {
        let allowed = self.failures(item) + self.attempts_left(item, max_attempts).saturating_sub(1);
        self.edit_notes().attempts_allowed.insert(item.clone(), allowed);
    }

    fn show(&mut self, shown: Shown) {
        self.pending.card_due |= shown == Shown::OnCard;
        let unsaved = if shown == Shown::OnCard { Unsaved::Now } else { Unsaved::Soon };
        self.pending.unsaved = self.pending.unsaved.max(unsaved);
    }
}
