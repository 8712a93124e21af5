//! An approval, from the mark to the attempt that uses it up.

use super::{Schedule, Tracked};
use crate::grant::{Approve, Permit, Restrain};
use crate::kept::Unsaved;
use crate::plan::{Approval, Epoch, Phase, Remark, Status};
use crate::{ItemId, PlanId};

impl Schedule {
    pub fn require_approval(&mut self, permit: &Permit<Restrain>, item: &ItemId) {
        if let Some(plan) = self.plans.permitted(permit).filter(|plan| !plan.needs_approval(item)) {
            plan.edit_item_notes(item).approval = Some(Approval::Needed);
        }
    }

    pub fn approve(&mut self, permit: &Permit<Approve>, item: &ItemId) {
        if let Some(plan) = self.plans.permitted(permit).filter(|plan| plan.needs_approval(item)) {
            plan.edit_item_notes(item).approval = Some(Approval::Given);
        }
    }

    /// Brings each approval up to date with its item, and returns those that the person is now to be asked for.
    pub fn follow_approvals(&mut self) -> Vec<(PlanId, Vec<ItemId>)> {
        let changed = self.plans.0.iter_mut().filter(|plan| plan.unsaved() == Unsaved::Now);
        let due = changed.filter(|plan| !plan.notes.items.is_empty()).map(|plan| {
            plan.follow_approvals();
            let is_unasked = |item: &ItemId| plan.approval(item) == Some(Approval::Needed);
            let may_ask = matches!(plan.phase, Phase::Open | Phase::Waiting { .. });
            let ready = plan.awaiting_approval().into_iter().map(|item| item.id.clone());
            (plan.id.clone(), ready.filter(|item| may_ask && is_unasked(item)).collect::<Vec<_>>())
        });
        due.filter(|(_, items)| !items.is_empty()).collect()
    }

    pub fn approval_asked(&mut self, permit: &Permit<Restrain>, items: &[ItemId], epoch: Epoch) {
        let Some(plan) = self.plans.permitted(permit) else { return };
        items.iter().for_each(|item| plan.edit_item_notes(item).approval = Some(Approval::Asked(epoch)));
    }
}

impl Tracked {
    pub(super) fn follow_approvals(&mut self) {
        let marked = self.notes.items.iter().filter_map(|(id, notes)| Some((self.items.get(id)?, notes.approval?)));
        let moved = marked.filter_map(|(item, approval)| {
            // A worker that stopped to ask has not had its attempt.
            let asked = || self.runs_of(&item.id).next_back().is_some_and(|run| run.remark == Some(Remark::NeedsInput));
            let next = match (approval, item.status) {
                (Approval::Given, Status::InProgress | Status::Completed) => Approval::Used,
                (Approval::Used, Status::Pending) if asked() => Approval::Given,
                (Approval::Used, Status::Pending | Status::Failed) | (Approval::Given, Status::Cancelled) => {
                    Approval::Needed
                }
                // What they were asked about may be different by the time that it is ready again.
                (Approval::Asked(_), status) if !status.is_open() || self.waits_for(item).next().is_some() => {
                    Approval::Needed
                }
                _ => return None,
            };
            Some((item.id.clone(), next))
        });
        for (item, approval) in moved.collect::<Vec<_>>() {
            self.edit_item_notes(&item).approval = Some(approval);
        }
    }
}
