//! Stopping plans and their workers.

use std::collections::HashSet;

use super::Schedule;
use super::ends::parent_session;
use super::tracked::Shown;
use super::workers::Attempt;
use crate::grant::{Permit, Restrain};
use crate::host::{Context, Effect};
use crate::plan::{Epoch, ExecutionStatus, Fact, Phase, Remark, Status, StopReason};
use crate::{ExecutionId, ItemId, PlanId};

const STOP_TRIES: u32 = 5;

impl Schedule {
    /// A person's stop, which begins `epoch`. `killed` are workers that the host has already killed for it.
    pub fn stop(
        &mut self,
        cx: Context,
        permit: &Permit<Restrain>,
        (reason, epoch): (StopReason, Epoch),
        killed: &[ExecutionId],
    ) {
        if let Some(plan) = self.plans.permitted(permit) {
            plan.edit_notes().stopped_in = epoch;
            self.stop_plan(cx, permit.plan(), reason, killed);
        }
    }

    pub(super) fn stop_plan(&mut self, cx: Context, id: &PlanId, reason: StopReason, killed: &[ExecutionId]) {
        // A plan that is over can still have a subagent, spawned while planrail was down.
        self.stop_workers(cx, id, |_| true);
        let Some(plan) = self.plans.get_mut(id) else { return };
        let never_began = plan.phase == Phase::Dormant && reason == StopReason::Person;
        if plan.is_closed() || plan.is_stopped() || never_began {
            return;
        }
        let mut unfinished: Vec<ItemId> =
            plan.items.iter().filter(|item| item.status.is_open()).map(|item| item.id.clone()).collect();
        for id in killed {
            let Some(run) = plan.edit_execution(id, Shown::OnCard) else { continue };
            (run.status, run.result) = (ExecutionStatus::Cancelled, None);
            let item = run.item.clone();
            unfinished
                .extend(item.filter(|item| plan.items.get(item).is_some_and(|item| item.status == Status::Failed)));
        }
        if unfinished.is_empty() && !plan.has_outdated_items() && reason != StopReason::Agent {
            // All its work was done. The receipt stays, and nobody is woken for the result.
            plan.edit_notes().closed = true;
            return;
        }
        unfinished.iter().for_each(|item| plan.mark(item, Status::Cancelled, cx.now));
        plan.enter(Phase::Stopped { reason }, cx.now);
        plan.edit().commands += 1;
    }

    /// Stops the workers whose item `is_unwanted`, and all that they have spawned.
    pub(super) fn stop_workers(&mut self, cx: Context, plan: &PlanId, is_unwanted: impl Fn(Option<&ItemId>) -> bool) {
        let mut doomed: HashSet<&ExecutionId> = HashSet::new();
        let mut live = Vec::new();
        // A parent comes before its children.
        for run in self.plan(plan).into_iter().flat_map(|plan| &plan.executions) {
            if run.parent.as_ref().map_or_else(|| is_unwanted(run.item.as_ref()), |parent| doomed.contains(parent)) {
                doomed.insert(&run.id);
                live.extend(run.status.is_live().then(|| run.id.clone()));
            }
        }
        live.iter().rev().for_each(|id| self.stop_worker(cx, plan, id));
    }

    pub(super) fn stop_worker(&mut self, cx: Context, plan: &PlanId, id: &ExecutionId) {
        let Some(plan) = self.plans.get_mut(plan) else { return };
        if let Some(run) = plan.edit_execution(id, Shown::OnCard) {
            (run.status, run.ended_at, run.remark) = (ExecutionStatus::Cancelled, Some(cx.now.wall), None);
            plan.record(Fact::ExecutionEnded { execution: id.clone(), status: ExecutionStatus::Cancelled }, cx.now);
        }
        self.hurry_poll(cx.now);
        self.confirm_stop(cx, id, true);
    }

    /// Asks the host again while the worker still runs, and at last names it as one that would not stop.
    pub(super) fn confirm_stop(&mut self, cx: Context, id: &ExecutionId, still_runs: bool) {
        let Some(mut worker) = self.workers.edit().remove(id) else { return };
        let tries = if let Attempt::Stopping { tries } = worker.attempt { tries } else { 0 };
        if still_runs && tries < STOP_TRIES {
            worker.attempt = Attempt::Stopping { tries: tries + 1 };
            self.effects.push(Effect::StopChild { parent: parent_session(cx, &worker), child: id.as_str().into() });
            self.workers.edit().insert(id.clone(), worker);
        } else if let Some(plan) = self.plans.get_mut(&worker.plan).filter(|_| still_runs) {
            // The card has a line for each item, and none for a nested worker.
            let root = plan.root_of(id).map(|root| root.id.clone());
            for id in root.iter().chain([id]) {
                let run = plan.edit_execution(id, Shown::OnCard);
                run.into_iter().for_each(|run| run.remark = Some(Remark::Unstoppable));
            }
        }
    }
}
