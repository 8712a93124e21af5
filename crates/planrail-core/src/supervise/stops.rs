//! Which plans a stop is for. A host kills workers for a stop before or after it passes the stop on, and not always both.

use super::Supervisor;
use super::consent::HeardStop;
use super::gate::Gate;
use crate::PlanId;
use crate::grant::Permit;
use crate::host::Sender;
use crate::plan::{Phase, Plan, StopReason};
use crate::schedule::{Ended, Hold};

/// How much a stop covers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Plans,
    /// Also whatever else was asked: no promise is held to, and no plan is made, until somebody asks again.
    Session,
}

impl Supervisor<'_> {
    pub fn stop_heard(&mut self, sender: &Sender) {
        self.stop_here(sender.may_steer(self.state.request_route()), |plan| sender.may_steer(plan.route.as_ref()));
    }

    /// A kill shows that it was for this agent. The host kills none of planrail's own workers, so for those the word must do.
    pub fn stop_after_mention(&mut self, sender: &Sender) {
        self.stop_here(false, |plan| {
            plan.notes.own.seat.is_some() && plan.is_active() && sender.may_steer(plan.route.as_ref())
        });
    }

    fn stop_here(&mut self, ends_request: bool, is_meant: impl Fn(&Plan) -> bool) {
        // The host has its own list of who may stop it. If it killed the workers, the sender is on that list.
        let plans = self.plan_ids(|plan| is_meant(plan) || self.has_unexplained_kill(plan));
        if !plans.is_empty() || ends_request {
            self.stop(&plans, StopReason::Person, Reach::Session);
        }
        self.state.consent.edit().hear(HeardStop { at: self.cx.now.steady, elsewhere_from: None });
    }

    /// It may have been for any session, so it takes both the right sender and a kill.
    pub fn stop_elsewhere(&mut self, sender: Sender) {
        let plans = self.plan_ids(|plan| sender.may_steer(plan.route.as_ref()) && self.has_unexplained_kill(plan));
        if !plans.is_empty() {
            self.stop(&plans, StopReason::Person, Reach::Session);
        }
        if self.schedule.plans().any(|plan| plan.has_workers() && sender.may_steer(plan.route.as_ref())) {
            self.state.consent.edit().hear(HeardStop { at: self.cx.now.steady, elsewhere_from: Some(sender) });
        }
    }

    /// Returns whether a person did it. Not every way to press Stop is passed on, so any kill but the agent's own counts.
    pub(super) fn worker_killed(&mut self, ended: &Ended) -> bool {
        let (now, within, id) = (self.cx.now, self.cx.host.timing.stop, &ended.plan);
        let by_agent = self.state.turn.as_ref().is_some_and(|turn| turn.deeds().may_have_killed);
        self.watch(id).into_iter().for_each(|watch| watch.note_kill(ended.execution.clone(), by_agent, now, within));
        let Some(plan) = self.schedule.plan(id).filter(|_| !by_agent) else { return false };
        let explains = |stop: &HeardStop| {
            now.since(stop.at) <= within
                && stop.elsewhere_from.as_ref().is_none_or(|sender| sender.may_steer(plan.route.as_ref()))
        };
        if self.state.consent.heard().is_some_and(explains) {
            self.stop(std::slice::from_ref(id), StopReason::Person, Reach::Session);
        } else {
            self.ask_after_kill(id);
        }
        true
    }

    pub(super) fn ask_after_kill(&mut self, id: &PlanId) {
        if let Some(plan) = self.schedule.plan(id).filter(|plan| plan.phase == Phase::Open) {
            let question = plan.language().pick("A worker was stopped. Go on?", "有子任务被停止了，要继续吗？");
            self.hold(id, Hold::Waiting { question: question.to_owned() });
            self.spare_alert(id);
        }
    }

    pub fn reset(&mut self) {
        let plans = self.plan_ids(|_| true);
        self.stop(&plans, StopReason::SessionReset, Reach::Session);
        // The new conversation has never heard of them.
        plans.iter().for_each(|plan| self.close(plan));
        *self.state.gate.edit() = Gate::default();
        self.state.agent.edit().forget_refusals();
        self.state.consent.edit().forget_request();
    }

    pub(super) fn stop(&mut self, plans: &[PlanId], reason: StopReason, reach: Reach) {
        let (cx, epoch) = (self.cx, self.state.consent.edit().next_epoch());
        for plan in plans {
            let killed = self.watch(plan).map(|watch| watch.take_kills(cx.now, cx.host.timing.stop));
            self.schedule.stop(cx, &Permit::to_restrain(plan), (reason, epoch), &killed.unwrap_or_default());
            self.watch(plan);
        }
        if reach == Reach::Session {
            self.state.consent.edit().stop_session();
            self.drop_promise();
        }
    }

    fn has_unexplained_kill(&self, plan: &Plan) -> bool {
        let watch = self.state.watches.get(&plan.id);
        watch.is_some_and(|watch| watch.has_unexplained_kill(self.cx.now, self.cx.host.timing.stop))
    }
}
