//! Workers that planrail starts itself, on the rights of one that the agent spawned.

use super::spawns::{Assignment, Target};
use super::verdicts::End;
use super::{Ended, Schedule};
use crate::grant::{Permit, Start};
use crate::host::{Context, Effect, RunState};
use crate::ids::digest;
use crate::plan::{Item, Plan, Remark, Seat, Status};
use crate::record::Launch;
use crate::text::brief;
use crate::{ExecutionId, ItemId};

impl Schedule {
    /// Only a worker that the agent spawned for an item can lend its rights.
    pub fn take_seat(&mut self, seat: Seat) {
        let id = ExecutionId::from(seat.child.as_str());
        let is_lent = |plan: &&super::Tracked| plan.execution(&id).is_some_and(|run| run.parent.is_none());
        let plan = self.plan_of(&id).filter(is_lent).map(|plan| plan.id.clone());
        if let Some(plan) = plan.and_then(|plan| self.plans.get_mut(&plan)) {
            plan.edit_notes().seat = Some(seat);
        }
    }

    /// The free items that call for no word from the agent: no answer to a worker, and no look at an assumed end.
    pub fn routine_items<'a>(&self, plan: &'a Plan) -> Vec<&'a Item> {
        let mut items = self.free_items(plan);
        items.retain(|item| !plan.has_asked(&item.id) && plan.unheard_ends(&item.id).next().is_none());
        items
    }

    /// A slot stays free for each question that the agent has yet to see, or its answer would wait behind all other items.
    pub fn room_for_routine(&self, cx: Context, plan: &Plan) -> usize {
        let asked: Vec<&ItemId> = plan.notes.own.unseen.iter().filter(|id| plan.has_asked(id)).collect();
        if asked.is_empty() {
            return self.room(cx);
        }
        // Only an item that could start brings a turn in which the question is seen.
        self.room(cx).saturating_sub(self.free_items(plan).iter().filter(|item| asked.contains(&&item.id)).count())
    }

    /// The worker is stored before the host hears of it, so a crash or a stop in between can leave none unseen.
    pub fn start_on_seat(&mut self, cx: Context, permit: &Permit<Start>, item: &ItemId) {
        let Some(plan) = self.plan(permit.plan()) else { return };
        let Some((seat, item)) = plan.notes.own.seat.clone().zip(plan.items.get(item)) else { return };
        // With the time, since a store that was put back to a backup would repeat the rest.
        let name = digest(&[&plan.id, &plan.executions.len().to_string(), &cx.now.wall.0.to_string()]);
        let (child, route) = ((cx.host.worker_key)(cx.key, &name), plan.route.clone());
        let target = Target { plan: plan.id.clone(), item: Some(item.id.clone()), epoch: permit.epoch() };
        let (assignment, id) =
            (Assignment { label: brief(&item.id, 200), target, parent: None }, child.as_str().into());
        self.start(cx, assignment, ExecutionId::clone(&id), Launch::Own);
        self.doubt_start(cx, &id);
        self.effects.push(Effect::Start { child, seat, route });
    }

    /// The seat is given up, so the agent spawns the next worker.
    pub fn start_failed(&mut self, cx: Context, id: &ExecutionId) -> Option<Ended> {
        let worker = self.workers.get(id).filter(|worker| worker.launch == Launch::Own)?;
        self.plans.get_mut(&worker.plan)?.edit_notes().seat = None;
        if worker.evidence().is_none() {
            self.confirm_stop(cx, id, false);
            return None;
        }
        self.end_worker(cx, id, End::interrupted_at_no_cost(), RunState::Failed)
    }

    /// A failed item that has an attempt left, and needs nobody's approval for it, is to run again.
    pub fn requeue(&mut self, cx: Context, permit: &Permit<Start>, item: &ItemId) {
        let Some(plan) = self.plans.permitted(permit) else { return };
        let has_failed = plan.items.get(item).is_some_and(|item| item.status == Status::Failed);
        if has_failed && plan.attempts_left(item, cx.settings.max_attempts) > 0 && plan.approval(item).is_none() {
            plan.mark(item, Status::Pending, cx.now);
        }
    }
}

impl Plan {
    fn has_asked(&self, item: &ItemId) -> bool {
        self.runs_of(item).next_back().is_some_and(|run| run.remark == Some(Remark::NeedsInput))
    }
}
