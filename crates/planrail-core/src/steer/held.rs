//! A plan in a session's hands. It can be changed only in ways that also say what must be stored.

use std::ops::Deref;

use super::{Notes, Settings, Unsaved};
use crate::plan::{Entry, Execution, ExecutionStatus, Fact, Phase, Plan, Remark, Status};
use crate::view::Language;
use crate::{ItemId, Timestamp};

/// Older news gives way, since the directive also says how things stand.
const NEWS_KEPT: usize = 12;

#[derive(Debug)]
pub(super) struct Held {
    plan: Plan,
    pub pending: Pending,
}

#[derive(Debug, Default)]
pub(super) struct Pending {
    pub unsaved: Unsaved,
    pub history: Vec<Entry>,
    pub card_due: bool,
    pub repost: bool,
}

impl Deref for Held {
    type Target = Plan;

    fn deref(&self) -> &Plan {
        &self.plan
    }
}

impl Held {
    pub fn new(plan: Plan) -> Self {
        Held { plan, pending: Pending::default() }
    }

    /// For a change that people see.
    pub fn edit(&mut self) -> &mut Plan {
        self.pending.unsaved = Unsaved::Now;
        self.pending.card_due = true;
        &mut self.plan
    }

    /// For a change that `work` may or may not make.
    pub fn edit_if<T>(&mut self, work: impl FnOnce(&mut Plan) -> Option<T>) -> Option<T> {
        work(&mut self.plan).inspect(|_| _ = self.edit())
    }

    /// For a change to a live line.
    pub fn tick(&mut self) -> &mut Plan {
        self.pending.unsaved = self.pending.unsaved.max(Unsaved::Soon);
        &mut self.plan
    }

    pub fn note(&mut self) -> &mut Notes {
        self.pending.unsaved = Unsaved::Now;
        &mut self.plan.notes
    }

    pub fn record(&mut self, fact: Fact, now: Timestamp) {
        self.pending.unsaved = Unsaved::Now;
        self.pending.history.push(Entry { plan: self.plan.id.clone(), at: now, fact });
    }

    /// Sets a status behind the agent's back.
    pub fn mark(&mut self, item: &ItemId, status: Status, now: Timestamp) {
        if self.edit().items.set_status(item, status, now) {
            self.plan.updated_at = now;
            self.plan.notes.unseen.insert(item.clone());
            self.plan.notes.queue.retain(|queued| queued != item);
            self.record(Fact::Marked { item: item.clone(), status }, now);
            self.count_progress();
        }
    }

    pub fn enter(&mut self, phase: Phase, now: Timestamp) {
        if self.phase != phase {
            self.edit().phase = phase.clone();
            self.plan.updated_at = now;
            self.record(Fact::Entered { phase }, now);
            if self.phase != Phase::Open {
                self.plan.notes.push = None;
            }
        }
    }

    /// The person wants it to go on, which also renews its budgets.
    pub fn reopen(&mut self, now: Timestamp) {
        self.enter(Phase::Open, now);
        self.clear_strikes();
        let notes = self.note();
        (notes.closed, notes.closing_nudges, notes.nudged_in) = (false, 0, None);
    }

    /// The agent owes nothing more.
    pub fn close(&mut self) {
        let notes = self.note();
        (notes.closed, notes.push) = (true, None);
    }

    pub fn tell(&mut self, news: String) {
        let all = &mut self.note().news;
        all.push(news);
        all.drain(..all.len().saturating_sub(NEWS_KEPT));
    }

    pub fn count_progress(&mut self) {
        let completed = self.completed();
        if completed > self.notes.most_completed {
            self.note().most_completed = completed;
            self.clear_strikes();
        }
    }

    pub fn clear_strikes(&mut self) {
        let notes = self.note();
        (notes.strikes, notes.told_to_go_on, notes.alerted, notes.answered) = (0, false, false, false);
        notes.struck_in = None;
    }

    /// Lets a failed item run once more, even if its attempts are spent.
    pub fn allow_attempt(&mut self, item: &ItemId, settings: &Settings) {
        if self.attempts_left(item, settings) == 0 {
            let allowed = self.failures(item) + 1;
            self.note().attempts_allowed.insert(item.clone(), allowed);
        }
    }

    /// For a failure that no execution records.
    pub fn spend_attempt(&mut self, item: &ItemId, settings: &Settings) {
        let allowed = self.failures(item) + self.attempts_left(item, settings).saturating_sub(1);
        self.note().attempts_allowed.insert(item.clone(), allowed);
    }

    pub fn is_unsaved(&self) -> bool {
        self.pending.unsaved != Unsaved::Nothing
    }
}

/// What the rules ask of a plan.
impl Plan {
    pub(super) fn completed(&self) -> usize {
        self.items.iter().filter(|item| item.status == Status::Completed).count()
    }

    /// A stopped worker, or one that asked a question, costs no attempt.
    pub(super) fn failures(&self, item: &ItemId) -> u32 {
        self.runs_of(item).filter(|execution| execution.status == ExecutionStatus::Failed).count() as u32
    }

    pub(super) fn attempts_left(&self, item: &ItemId, settings: &Settings) -> u32 {
        let allowed = self.notes.attempts_allowed.get(item).copied().unwrap_or(settings.max_attempts);
        allowed.saturating_sub(self.failures(item))
    }

    /// Oldest first.
    pub(super) fn runs_of<'a>(&'a self, item: &'a ItemId) -> impl DoubleEndedIterator<Item = &'a Execution> {
        self.executions.iter().filter(move |execution| execution.item.as_ref() == Some(item))
    }

    /// A subagent that the main agent waits for is running.
    pub(super) fn has_workers(&self) -> bool {
        self.executions.iter().any(|execution| execution.status.is_live() && execution.parent.is_none())
    }

    pub(super) fn is_called_off(&self) -> bool {
        matches!(self.phase, Phase::Stopped { .. } | Phase::Cleared)
    }

    pub(super) fn is_closed(&self) -> bool {
        !self.is_active() && (self.notes.closed || self.phase == Phase::Dormant)
    }

    /// Its items have ended, and the person has not had the result.
    pub(super) fn owes_result(&self) -> bool {
        !self.is_active() && !self.is_called_off() && !self.is_closed()
    }

    /// Planrail may push the agent about it.
    pub(super) fn may_be_pushed(&self) -> bool {
        // Giving the result starts nothing new, and a paused plan that has finished has no Resume button.
        let may_move = self.phase == Phase::Open || (self.phase == Phase::Paused && !self.is_active());
        may_move && !self.notes.unattended && !self.is_closed()
    }

    /// The question of the last of so many workers in a row that all stopped to ask. The agent cannot answer it.
    pub(super) fn unanswered<'a>(&'a self, item: &'a ItemId, settings: &Settings) -> Option<&'a str> {
        let asked = || self.runs_of(item).rev().take_while(|run| run.remark == Some(Remark::NeedsInput));
        asked().next()?.result.as_deref().filter(|_| asked().count() >= settings.max_attempts as usize)
    }

    pub(super) fn language(&self) -> Language {
        self.display.language.unwrap_or_else(|| Language::of_plan(self))
    }
}
