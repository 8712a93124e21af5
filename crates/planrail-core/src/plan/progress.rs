//! How far a steered plan has come, as the rules ask it.

use super::{
    Activity, Approval, Epoch, Execution, ExecutionStatus, Language, Momentum, Phase, Plan, Pulse, Remark, Status,
    WatchRecord,
};
use crate::{ExecutionId, ItemId};

impl Plan {
    pub(crate) fn completed(&self) -> usize {
        self.items.iter().filter(|item| item.status == Status::Completed).count()
    }

    /// A stopped worker, or one that asked a question, costs no attempt.
    pub(crate) fn failures(&self, item: &ItemId) -> u32 {
        self.runs_of(item).filter(|execution| execution.status == ExecutionStatus::Failed).count() as u32
    }

    pub(crate) fn attempts_left(&self, item: &ItemId, max_attempts: u32) -> u32 {
        let allowed = self.notes.own.attempts_allowed.get(item).copied().unwrap_or(max_attempts);
        allowed.saturating_sub(self.failures(item))
    }

    /// Oldest first.
    pub(crate) fn runs_of<'a>(&'a self, item: &'a ItemId) -> impl DoubleEndedIterator<Item = &'a Execution> {
        self.executions.iter().filter(move |execution| execution.item.as_ref() == Some(item))
    }

    /// The execution that the main agent spawned, above or at `id`.
    pub(crate) fn root_of(&self, id: &ExecutionId) -> Option<&Execution> {
        let line = std::iter::successors(self.execution(id), |run| self.execution(run.parent.as_ref()?));
        line.take(self.executions.len()).last()
    }

    /// The host waits for somebody to allow one of its calls.
    pub(crate) fn has_held_call(&self, id: &ExecutionId) -> bool {
        self.notes.executions.get(id).is_some_and(|notes| !notes.held_calls.is_empty())
    }

    /// A subagent that the main agent waits for is running.
    pub(crate) fn has_workers(&self) -> bool {
        self.executions.iter().rev().any(|execution| execution.status.is_live() && execution.parent.is_none())
    }

    /// By anybody, the agent too.
    pub(crate) fn is_stopped(&self) -> bool {
        matches!(self.phase, Phase::Stopped { .. } | Phase::Cleared)
    }

    /// It waits out of doubt alone, with no question that a message would answer.
    pub(crate) fn waits_for_a_word(&self) -> bool {
        self.notes.own.in_doubt && matches!(&self.phase, Phase::Waiting { question } if question.is_empty())
    }

    pub(crate) fn is_unbegun(&self) -> bool {
        self.notes.own.watch.momentum == Momentum::Unbegun
    }

    /// A person's stop has reached it, if only when it was over.
    pub(crate) fn was_ever_stopped(&self) -> bool {
        self.notes.own.stopped_in != Epoch::default()
    }

    /// The latest in which it was stopped or held, or in which the person was asked about it.
    pub(crate) fn latest_epoch(&self) -> Epoch {
        let asked = self.notes.items.values().filter_map(|notes| match notes.approval? {
            Approval::Asked(epoch) => Some(epoch),
            _ => None,
        });
        asked.fold(self.notes.own.stopped_in.max(self.notes.own.held_in), Ord::max)
    }

    /// A turn for it will hardly have to spawn: its work is over, or planrail starts what is left.
    pub fn needs_no_spawn(&self) -> bool {
        !self.is_active() || self.notes.own.seat.is_some()
    }

    /// As another session holds it. Epochs and times are a session's own, so its questions count as asked in `epoch`.
    pub(crate) fn left_to_chat(mut self, epoch: Epoch) -> Plan {
        let own = &mut self.notes.own;
        (own.unattended, own.owners_only, own.active_at) = (false, true, None);
        (own.stopped_in, own.held_in) = (Epoch::default(), epoch);
        own.watch = WatchRecord { momentum: own.watch.momentum, alerted: true, ..WatchRecord::default() };
        for approval in self.notes.items.values_mut().filter_map(|notes| notes.approval.as_mut()) {
            if let Approval::Asked(asked) = approval {
                *asked = epoch;
            }
        }
        self
    }

    pub(crate) fn is_closed(&self) -> bool {
        (self.notes.own.closed || self.phase == Phase::Dormant) && !self.is_active()
    }

    /// Its items have ended, and the person has not had the result.
    pub(crate) fn owes_result(&self) -> bool {
        !self.is_active() && !self.is_stopped() && !self.is_closed()
    }

    /// The question of the last of `max_attempts` workers in a row that all stopped to ask. The agent cannot answer it.
    pub(crate) fn unanswered<'a>(&'a self, item: &'a ItemId, max_attempts: u32) -> Option<&'a str> {
        let asked = || self.runs_of(item).rev().take_while(|run| run.remark == Some(Remark::NeedsInput));
        asked().next()?.result.as_deref().filter(|_| asked().count() >= max_attempts as usize)
    }

    pub(crate) fn language(&self) -> Language {
        self.display.language.unwrap_or_else(|| Language::of_plan(self))
    }
}

impl Execution {
    /// The pulse of a worker that has given no sign.
    pub(crate) const QUEUED: Pulse = Pulse { activity: Activity::Queued, steps: 0 };

    pub(crate) fn was_stopped(&self) -> bool {
        self.status == ExecutionStatus::Cancelled && self.remark != Some(Remark::NeedsInput)
    }
}
