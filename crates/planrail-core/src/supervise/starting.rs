//! Starting a plan's ready items with no turn of the agent, and telling when it is needed after all.

use super::turn::Turn;
use super::watch::CheckIns;
use super::{Supervision, Supervisor};
use crate::clock::Moment;
use crate::grant::{Permit, Start};
use crate::host::{Context, Origin, Reply};
use crate::plan::{Momentum, Phase, Plan, Reason, Remark, Route, Status};
use crate::schedule::Schedule;
use crate::{ExecutionId, ItemId, PlanId};

impl Supervision {
    /// planrail would start the plan's items, given a seat. Only the agent knows where a pause that was asked for lies.
    pub(super) fn would_dispatch(&self, cx: Context, plan: &Plan) -> bool {
        let check_ins = self.watches.get(&plan.id).map(|watch| watch.check_ins());
        cx.host.abilities.starts_workers
            && self.agent.can_lend_seat()
            && cx.settings.coordinator_mode
            && !plan.notes.own.solo
            && matches!(check_ins, Some(CheckIns::NotAsked | CheckIns::Unread))
    }

    pub(super) fn dispatches(&self, cx: Context, plan: &Plan) -> bool {
        plan.notes.own.seat.is_some()
            && plan.phase == Phase::Open
            && self.watches.get(&plan.id).is_some_and(|watch| watch.momentum() == Momentum::Going)
            && self.would_dispatch(cx, plan)
    }

    pub fn start_deadline(&self, cx: Context, schedule: &Schedule) -> Option<Moment> {
        schedule.plans().filter_map(|plan| self.start_time(cx, schedule, plan)).min()
    }

    /// A nudge's wait holds for a start too: it gives the host time to come up, or a provider to recover.
    fn start_time(&self, cx: Context, schedule: &Schedule, plan: &Plan) -> Option<Moment> {
        let may_start = self.dispatches(cx, plan)
            && !self.turn.as_ref().is_some_and(|turn| self.may_yet_change(turn, plan))
            && schedule.room_for_routine(cx, plan) > 0
            && !schedule.routine_items(plan).is_empty();
        let nudge = || self.watches.get(&plan.id)?.nudge().filter(|nudge| nudge.tries == 0);
        may_start.then(|| nudge().map_or(cx.now.steady, |nudge| nudge.due))
    }

    /// The agent may be about to edit the plan, or to ask something. The person may just have said "wait".
    fn may_yet_change(&self, turn: &Turn, plan: &Plan) -> bool {
        !turn.is_judged() && !turn.is_waiting() && self.is_about(turn, plan)
    }

    pub(super) fn is_about(&self, turn: &Turn, plan: &Plan) -> bool {
        turn.has_taken_up(&plan.id) || self.rights_of(turn).speak_for(plan)
    }
}

impl Supervisor<'_> {
    pub fn start_ready_items(&mut self) {
        let is_due = |plan: &Plan| {
            self.state.start_time(self.cx, self.schedule, plan).is_some_and(|due| due <= self.cx.now.steady)
        };
        let Some(plan) = self.schedule.plans().find(|plan| is_due(plan)) else { return };
        let (id, room) = (plan.id.clone(), self.schedule.room_for_routine(self.cx, plan));
        let items: Vec<ItemId> =
            self.schedule.routine_items(plan).iter().take(room).map(|item| item.id.clone()).collect();
        let Some(permit) = self.own_permit(&id) else { return self.give_up(&id) };
        items.iter().for_each(|item| self.schedule.start_on_seat(self.cx, &permit, item));
        self.worker_started(&id);
    }

    /// The person wrote, and the turn came to nothing. So the agent, which will see their words, starts the next item.
    pub(super) fn mind_unread_words(&mut self, turn: &Turn) {
        let rights = self.state.rights_of(turn);
        for plan in self.plan_ids(|plan| self.state.dispatches(self.cx, plan) && rights.speak_for(plan)) {
            self.watch(&plan).into_iter().for_each(|watch| watch.came_to_rest());
        }
    }

    pub fn announcing(&mut self, child: &ExecutionId, has_tools: bool) -> Reply {
        let has_item = |plan: &Plan| plan.execution(child).is_some_and(|run| run.item.is_some());
        let plan = self.schedule.plan_of(child).filter(|plan| has_item(plan) && !self.schedule.has_worker(child));
        let Some(plan) = plan else { return Reply::None };
        if self.needs_no_turn(plan) || (plan.notes.own.seat.is_some() && plan.is_closed()) {
            return Reply::Needless;
        }
        if has_tools {
            return Reply::None;
        }
        // It could do nothing, so the wake that can has nothing left to wait for.
        let (id, now) = (plan.id.clone(), self.cx.now.steady);
        self.watch(&id).into_iter().for_each(|watch| watch.hasten(Reason::WorkerEnded, now));
        Reply::Needless
    }

    /// It goes on by itself, and whatever it waits for will bring a turn if one is needed then.
    pub(super) fn needs_no_turn(&self, plan: &Plan) -> bool {
        let is_under_way = plan.has_workers() || self.will_start_something(plan) || plan.hangs_on_approval();
        plan.notes.own.seat.is_some() && is_under_way && !self.needs_decision(plan)
    }

    pub(super) fn own_permit(&self, plan: &PlanId) -> Option<Permit<Start>> {
        self.state.consent.agents_rights().authorize(self.schedule.plan(plan)?).ok()
    }

    pub(super) fn will_start_something(&self, plan: &Plan) -> bool {
        self.state.dispatches(self.cx, plan) && !self.schedule.routine_items(plan).is_empty()
    }

    /// Something in it waits for the agent.
    pub(super) fn needs_decision(&self, plan: &Plan) -> bool {
        let routine = if self.state.dispatches(self.cx, plan) { self.schedule.routine_items(plan).len() } else { 0 };
        let needs_spawn = self.schedule.free_items(plan).len() > routine && self.schedule.room(self.cx) > 0;
        let notes = &plan.notes.own;
        let has_just_ended_badly = |id: &ItemId| {
            plan.items.get(id).is_some_and(|item| matches!(item.status, Status::Failed | Status::Cancelled))
        };
        let is_stuck = notes.unseen.iter().any(has_just_ended_badly) && !plan.items.stranded().is_empty();
        let has_stalled =
            !notes.news.is_empty() && plan.executions.iter().any(|run| run.remark == Some(Remark::Stalled));
        let is_outdated = plan.outdated_items().any(|item| plan.waits_for(item).next().is_none());
        needs_spawn || is_stuck || has_stalled || is_outdated
    }

    /// The turn under way has the rights of the plan's requester, or less. A wake is held to those by the host.
    pub(super) fn may_lend_seat(&self, plan: &Plan) -> bool {
        let requester = |route: Option<&Route>| route.and_then(|route| route.requester.clone());
        self.state.running_turn().map(Turn::cause).is_some_and(|cause| match cause.origin {
            Origin::Wake => plan.notes.own.seat.is_none(),
            Origin::Person | Origin::Heartbeat | Origin::Unattended => {
                requester(cause.route.as_ref()) == requester(plan.route.as_ref())
            }
            Origin::Announce | Origin::Host => false,
        })
    }
}
