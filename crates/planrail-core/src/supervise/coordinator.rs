//! The main agent's own tool calls: which it may make while a plan is open, and how they show on the card.

use super::Supervisor;
use super::turn::Turn;
use crate::PlanId;
use crate::grant::{Answer, Rights};
use crate::host::{Origin, Reply, Tool, ToolKind};
use crate::plan::{Activity, Momentum, Phase, Plan, Pulse};
use crate::prompt::refusal;

impl Supervisor<'_> {
    pub fn tool_called(&mut self, run: String, call: String, tool: &Tool) -> Reply {
        self.call_began(run, call.clone());
        if tool.kind == ToolKind::Plans {
            return Reply::None;
        }
        self.state.running_turn_mut().into_iter().for_each(|turn| turn.uses(tool.kind));
        match self.objection_to(tool) {
            None => self.count_own_work(|pulse| pulse.step(tool.activity.clone())),
            Some(_) if tool.kind != ToolKind::Delegates && self.spend_side_call() => {}
            Some(reason) => {
                self.call_ended(&call, false);
                return Reply::Refusal(reason);
            }
        }
        self.schedule.witness_call(None, &call, tool);
        Reply::None
    }

    pub fn tool_returned(&mut self, call: &str, tool: &Tool, succeeded: bool) {
        // A check makes nothing new to tell the person of.
        if self.call_ended(call, succeeded && tool.kind.does_work() && tool.check.is_none()).is_some() {
            self.schedule.witness_return(None, tool);
            self.count_own_work(|pulse| pulse.activity = Activity::Thinking);
            if succeeded && tool.kind.does_work() {
                self.own_work_began();
            }
            if succeeded && tool.kind == ToolKind::Asks {
                self.answered_in_turn();
            }
        }
    }

    /// Real work goes to subagents.
    pub(super) fn coordinates(&self, plan: &Plan) -> bool {
        let is_possible = self.cx.host.abilities.refuses_calls && self.state.agent.can_spawn();
        self.cx.settings.coordinator_mode && is_possible && !plan.notes.own.solo
    }

    pub(super) fn holds_coordinator(&self) -> bool {
        self.schedule.plans().any(|plan| self.forbids_own_work(plan))
    }

    fn forbids_own_work(&self, plan: &Plan) -> bool {
        let phase_does = match plan.phase {
            Phase::Proposed | Phase::Paused => true,
            // It can wait for ever, and must not tie the agent's hands for other requests.
            _ if plan.waits_for_a_word() => self.state.has_taken_up(&plan.id),
            Phase::Open | Phase::Waiting { .. } if plan.hangs_on_approval() => true,
            Phase::Open | Phase::Waiting { .. } => self.coordinates(plan) && !plan.notes.own.unattended,
            _ => false,
        };
        phase_does && plan.is_active()
    }

    fn objection_to(&self, tool: &Tool) -> Option<String> {
        let may_object = self.cx.host.abilities.refuses_calls && !self.cx.settings.coordinator_may_use(&tool.name);
        let turn = self.state.running_turn().filter(|_| may_object)?;
        let rights = self.state.rights();
        if rights.are_background() && turn.plans().is_empty() {
            return None;
        }
        // A turn that has taken up a plan answers to that one. With coordinator mode off it may then work.
        let active = self.schedule.plans().map(|plan| &**plan).filter(|plan| plan.is_active());
        let (taken, others): (Vec<&Plan>, Vec<&Plan>) = active.partition(|plan| turn.has_taken_up(&plan.id));
        if taken.is_empty() && self.was_stopped(turn, &rights) {
            return Some(refusal::tool_after_stop(tool));
        }
        // The host marks only the checks of plans that may move.
        if tool.check.is_some() && !rights.are_void() {
            return None;
        }
        if tool.kind == ToolKind::Delegates && self.state.agent.can_spawn() {
            let plan = taken.last().or(others.last()).copied();
            return Some(refusal::unseen_subagent(tool, plan, self.schedule, self.cx.host));
        }
        let others = others.into_iter().filter(|_| taken.iter().all(|plan| self.coordinates(plan)));
        let plan = taken.iter().copied().chain(others).find(|plan| self.forbids_own_work(plan))?;
        Some(refusal::tool_of_coordinator(tool, plan, self.schedule, self.cx.host))
    }

    /// What the turn was for has been stopped. A button does not end the turn, as a host's own stop does.
    fn was_stopped(&self, turn: &Turn, rights: &Rights) -> bool {
        let taken = || turn.plans().iter().filter_map(|plan| self.schedule.plan(plan));
        let was_overtaken = turn.cause().origin == Origin::Wake && rights.are_void();
        was_overtaken || taken().any(|plan| rights.are_void_for(plan))
    }

    /// A small unrelated request needs no plan. That is no way round a plan which the person holds up or has stopped.
    fn spend_side_call(&mut self) -> bool {
        let rights = self.state.rights();
        let is_held =
            |plan: &Plan| refusal::hold(plan).is_some() || plan.hangs_on_approval() || rights.are_void_for(plan);
        let allowed = !self.schedule.plans().any(|plan| self.state.has_taken_up(&plan.id) && is_held(plan));
        allowed && self.state.running_turn_mut().is_some_and(Turn::spend_side_call)
    }

    /// The person has answered inside the turn, so its plans wait no longer.
    fn answered_in_turn(&mut self) {
        let rights = self.state.rights();
        let waiting = self.schedule.plans().filter(|plan| matches!(plan.phase, Phase::Waiting { .. }));
        let answered = waiting.filter(|plan| self.state.has_taken_up(&plan.id));
        for permit in answered.filter_map(|plan| rights.authorize::<Answer>(plan).ok()).collect::<Vec<_>>() {
            self.release(&permit.to_release());
        }
    }

    /// A subagent with no item is the agent's own work on the item in progress.
    pub(super) fn helper_started(&mut self) {
        self.count_own_work(|pulse| pulse.step(Activity::Delegating));
        self.own_work_began();
    }

    fn own_work_began(&mut self) {
        let shows_work = |plan: &Plan| plan.items.iter().any(|item| item.record.own_work.is_some());
        let is_resting = |plan: &Plan| plan.notes.own.watch.momentum != Momentum::Going && plan.phase == Phase::Open;
        for plan in self.plan_ids(|plan| is_resting(plan) && self.state.has_taken_up(&plan.id) && shows_work(plan)) {
            self.watch(&plan).into_iter().for_each(|watch| watch.get_going());
        }
    }

    /// Only for the plans that this turn has taken up: calls for another subject belong to no item.
    fn count_own_work(&mut self, change: impl Fn(&mut Pulse)) {
        let taken = self.state.running_turn().into_iter().flat_map(Turn::plans);
        taken.for_each(|plan: &PlanId| self.schedule.count_own_work(plan, &change));
    }
}
