//! Rejecting a completed item, and what that does to everything that was built on it.

use super::tracked::Shown;
use super::{Schedule, Tracked};
use crate::grant::{Permit, Steer};
use crate::host::Context;
use crate::plan::{Approval, ExecutionStatus, Fact, Rework, Status};
use crate::{ItemId, PlanId};

impl Schedule {
    pub fn redo(&mut self, cx: Context, permit: &Permit<Steer>, item: &ItemId, reason: &str) {
        let Some(plan) = self.plans.permitted(permit) else { return };
        plan.mark(item, Status::Pending, cx.now);
        plan.edit_notes().closed = false;
        // They have approved it before, and now ask for it themselves.
        if plan.approval(item) == Some(Approval::Used) {
            plan.edit_item_notes(item).approval = Some(Approval::Given);
        }
        self.reject(cx, permit.plan(), item, reason);
        self.plans.permitted(permit).into_iter().for_each(|plan| plan.allow_attempt(item, cx.settings.max_attempts));
    }

    pub fn keep(&mut self, cx: Context, permit: &Permit<Steer>, item: &ItemId) {
        if let Some(plan) = self.plans.permitted(permit) {
            plan.edit_item_notes(item).outdated = false;
            plan.stamp(cx.now);
        }
    }

    /// The item has just ceased to be completed. Nothing that was completed on it runs again by itself.
    pub(super) fn reject(&mut self, cx: Context, id: &PlanId, item: &ItemId, reason: &str) {
        let Some(plan) = self.plans.get_mut(id) else { return };
        plan.take_tick(cx, item, reason.to_owned());
        let downstream = plan.items.downstream(item).into_iter().map(|other| (other.id.clone(), other.status));
        let mut begun = Vec::new();
        for (other, status) in downstream.collect::<Vec<_>>() {
            match status {
                Status::Completed => plan.edit_item_notes(&other).outdated = true,
                Status::InProgress => {
                    plan.mark(&other, Status::Pending, cx.now);
                    plan.edit_item_notes(&other).rework = Some(Rework::Undermined { reason: String::new() });
                    begun.push(other);
                }
                Status::Pending | Status::Cancelled | Status::Failed => {}
            }
        }
        self.stop_workers(cx, id, |item| item.is_some_and(|item| begun.contains(item)));
    }
}

impl Tracked {
    fn take_tick(&mut self, cx: Context, item: &ItemId, reason: String) {
        let notes = self.edit_item_notes(item);
        notes.proof = None;
        // Its worker did well enough with what it was given.
        if std::mem::take(&mut notes.outdated) {
            notes.rework = Some(Rework::Undermined { reason });
            return;
        }
        notes.rework = Some(Rework::Rejected { reason: reason.clone() });
        let last = self.runs_of(item).next_back().filter(|run| run.status == ExecutionStatus::Completed);
        let Some(run) = last.map(|run| run.id.clone()) else { return };
        if let Some(run) = self.edit_execution(&run, Shown::OnCard) {
            (run.status, run.remark) = (ExecutionStatus::Failed, None);
        }
        self.edit_execution_notes(&run, Shown::OnCard)
            .into_iter()
            .for_each(|notes| notes.rejected = Some(reason.clone()));
        self.record(Fact::ExecutionEnded { execution: run, status: ExecutionStatus::Failed }, cx.now);
    }
}
