//! Rejecting a completed item, and what that does to everything that was built on it.

use std::collections::HashSet;

use super::tracked::Shown;
use super::{Schedule, Tracked};
use crate::grant::{Permit, Steer};
use crate::host::Context;
use crate::plan::{Approval, ExecutionStatus, Fact, Rework, Status};
use crate::{ItemId, PlanId};

pub(super) struct Rejection {
    pub item: ItemId,
    /// Empty if none was given.
    pub reason: String,
}

impl Schedule {
    pub fn redo(&mut self, cx: Context, permit: &Permit<Steer>, item: &ItemId, reason: &str) {
        let Some(plan) = self.plans.permitted(permit) else { return };
        plan.mark(item, Status::Pending, cx.now);
        plan.edit_notes().closed = false;
        // They have approved it before, and now ask for it themselves.
        if plan.approval(item) == Some(Approval::Used) {
            plan.edit_item_notes(item).approval = Some(Approval::Given);
        }
        self.reject(cx, permit.plan(), &[Rejection { item: item.clone(), reason: reason.to_owned() }]);
        self.plans.permitted(permit).into_iter().for_each(|plan| plan.allow_attempt(item, cx.settings.max_attempts));
    }

    pub fn keep(&mut self, cx: Context, permit: &Permit<Steer>, item: &ItemId) {
        if let Some(plan) = self.plans.permitted(permit) {
            plan.edit_item_notes(item).outdated = false;
            plan.stamp(cx.now);
        }
    }

    /// The items have just ceased to be completed. Nothing that was completed on them runs again by itself.
    pub(super) fn reject(&mut self, cx: Context, id: &PlanId, rejections: &[Rejection]) {
        let Some(plan) = self.plans.get_mut(id).filter(|_| !rejections.is_empty()) else { return };
        rejections.iter().for_each(|it| plan.take_tick(cx, &it.item, it.reason.clone()));
        let rejected = || rejections.iter().map(|it| &it.item);
        let downstream = plan.items.downstream(rejected()).into_iter().map(|item| (item.id.clone(), item.status));
        let downstream: Vec<(ItemId, Status)> = downstream.collect();
        downstream.iter().for_each(|(item, status)| plan.undermine(cx, item, *status));
        // The agent can have ticked an item whose worker still runs.
        let sent_back = rejected().filter(|id| plan.items.get(id).is_some_and(|it| it.status != Status::InProgress));
        let unwanted: HashSet<&ItemId> = sent_back.chain(downstream.iter().map(|(item, _)| item)).collect();
        plan.supersede(&unwanted);
        self.stop_workers(cx, id, |item| item.is_some_and(|item| unwanted.contains(item)));
    }
}

impl Tracked {
    fn undermine(&mut self, cx: Context, item: &ItemId, status: Status) {
        match status {
            Status::Completed => self.edit_item_notes(item).outdated = true,
            Status::InProgress => {
                self.mark(item, Status::Pending, cx.now);
                // Why it was itself sent back still holds.
                self.edit_item_notes(item).rework.get_or_insert(Rework::Undermined { reason: String::new() });
            }
            // The person approved it on the result that has gone.
            Status::Pending if self.approval(item) == Some(Approval::Given) => {
                self.edit_item_notes(item).approval = Some(Approval::Needed);
            }
            Status::Pending | Status::Cancelled | Status::Failed => {}
        }
    }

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
