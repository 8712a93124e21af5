//! The beginning and the end of the main agent's turns, and people writing.

use planrail_classify::{asks_to_wait, can_read};

use super::consent::Request;
use super::pledge::Pledge;
use super::turn::{Cause, End, Turn, WORDS_KEPT};
use super::wake::Claim;
use super::{Supervision, Supervisor};
use crate::PlanId;
use crate::clock::Moment;
use crate::grant::{Grant, Holder, Permit, Release};
use crate::host::{Means, Origin, Sender, Usage};
use crate::plan::{Nudge, Phase, Reason, Route};
use crate::schedule::Schedule;
use crate::text::{clip, quote};

/// What a host says of a pass that begins.
pub(crate) struct Beginning {
    pub run: String,
    pub origin: Origin,
    pub sender: Option<Sender>,
    pub prompt: String,
    pub route: Option<Route>,
    pub means: Means,
}

impl Supervision {
    pub fn turn_deadline(&self, schedule: &Schedule) -> Option<Moment> {
        self.turn.as_ref()?.deadline(schedule.spawns_return_by())
    }
}

impl Supervisor<'_> {
    /// Returns what to add to the prompt.
    pub fn begin_pass(&mut self, beginning: Beginning) -> String {
        if self.state.turn.as_ref().is_some_and(|turn| turn.run() == beginning.run) {
            self.begin_another_pass(&beginning);
        } else {
            self.judge_turn();
            let (cause, grant) = self.cause_and_grant(&beginning);
            *self.state.turn.edit_live() = Some(Turn::new(beginning.run, cause, grant, self.cx.now));
            self.state.agent.edit_live().began_turn(beginning.means);
            self.schedule.forget_own_passes();
            if !beginning.means.is_seen {
                self.schedule.shell_known(None, false);
            }
            match beginning.origin {
                Origin::Person => self.hear_person(beginning.sender, &beginning.prompt, beginning.route),
                Origin::Unattended => self.begin_job(&beginning.prompt),
                _ => {}
            }
        }
        self.pay_nudges();
        self.brief_coordinator()
    }

    pub fn pass_began(&mut self, run: &str) {
        if self.state.running_turn().is_some_and(|turn| turn.run() == run) {
            self.state.turn.edit().iter_mut().for_each(|turn| turn.begin_pass(self.cx.now));
        }
    }

    fn begin_another_pass(&mut self, beginning: &Beginning) {
        let Some(mut turn) = self.state.turn.edit_live().take() else { return };
        turn.begin_pass(self.cx.now);
        // Its first pass may have begun unseen. It keeps the grant that it has had since.
        if (turn.cause().origin, beginning.origin) == (Origin::Host, Origin::Wake) {
            let (cause, _) = self.cause_and_grant(beginning);
            turn = if cause.origin == Origin::Wake { turn.explained_by(cause) } else { turn };
        }
        *self.state.turn.edit_live() = Some(turn);
    }

    fn cause_and_grant(&mut self, beginning: &Beginning) -> (Cause, Grant) {
        let Beginning { origin, means, .. } = *beginning;
        let private = !means.reply_is_sent || (origin == Origin::Announce && !self.state.agent.announces_aloud());
        let cause = Cause { origin, route: beginning.route.clone(), private, has_tools: means.has_tools };
        let holder = match origin {
            Origin::Person => Holder::Person(beginning.sender.clone()),
            Origin::Announce | Origin::Host => Holder::Agent,
            Origin::Heartbeat => Holder::Heartbeat,
            Origin::Unattended => Holder::Job,
            Origin::Wake => return self.claim_wake(cause),
        };
        (cause, self.state.consent.grant(holder))
    }

    /// A wake has the epoch in which it was asked for, so a stop that overtakes it voids it.
    fn claim_wake(&mut self, cause: Cause) -> (Cause, Grant) {
        let consent = &self.state.consent;
        let grant = |epoch| Grant { holder: Holder::Agent, epoch };
        match self.state.wakes.edit().claim(self.cx.now, &self.cx.host.timing) {
            Claim::Ours { epoch, route } => (Cause { route, ..cause }, grant(epoch)),
            Claim::Doubtful { epoch } if consent.rights(vec![grant(epoch)]).are_void() => (cause, grant(epoch)),
            // Other plugins wake the agent in the same way.
            _ => (Cause { origin: Origin::Heartbeat, ..cause }, consent.grant(Holder::Heartbeat)),
        }
    }

    pub fn person_interjects(&mut self, sender: Option<Sender>, text: &str) {
        let grant = self.state.consent.grant(Holder::Person(sender.clone()));
        if let Some(turn) = self.state.running_turn_mut() {
            turn.admit(grant);
            self.hear_person(sender, text, self.state.request_route().cloned());
        }
    }

    fn hear_person(&mut self, sender: Option<Sender>, text: &str, route: Option<Route>) {
        self.drop_promise();
        *self.state.pledge.edit_live() = Pledge::Unspent;
        // The answer to the gate's questions continues the request that they were about.
        let continues = self.state.consent.request().asks_to_wait && self.state.gate.is_in_a_round();
        let (asks_to_wait, is_unread) = (asks_to_wait(text), !can_read(text));
        let text = clip(text.trim(), WORDS_KEPT).into_owned();
        let consent = &mut self.state.consent;
        let consent = if consent.awaits_request() { consent.edit() } else { consent.edit_live() };
        consent.person_wrote(Request { text, route, asks_to_wait: asks_to_wait || continues });

        let rights = consent.rights(vec![consent.grant(Holder::Person(sender))]);
        let open = self.schedule.plans().filter(|plan| !plan.is_closed());
        let theirs = open.filter_map(|plan| {
            Some((
                rights.authorize::<Release>(plan).ok()?,
                matches!(plan.phase, Phase::Waiting { .. }) && !plan.waits_for_a_word(),
                plan.is_active(),
            ))
        });
        for (permit, waits, is_active) in theirs.collect::<Vec<_>>() {
            if waits {
                self.recall_wait(permit.plan());
                self.release(&permit);
                self.watch(permit.plan()).into_iter().for_each(|watch| watch.pass_pause());
            }
            if asks_to_wait && is_active {
                self.watch(permit.plan()).into_iter().for_each(|watch| watch.expect_pause());
            } else if is_unread && is_active {
                self.watch(permit.plan()).into_iter().for_each(|watch| watch.request_unread());
            }
        }
        let side_calls = if self.holds_coordinator() { self.cx.settings.side_calls } else { 0 };
        self.state.running_turn_mut().into_iter().for_each(|turn| turn.allow_side_calls(side_calls));
    }

    /// Only the agent can tell whether what the person has written is the answer.
    fn recall_wait(&mut self, id: &PlanId) {
        let Some(Phase::Waiting { question }) = self.schedule.plan(id).map(|plan| &plan.phase) else { return };
        if !question.is_empty() {
            let news = format!(
                "It was waiting for the person ({}). If their message does not settle that, set waitingFor again.",
                quote(question, 300)
            );
            self.schedule.tell(id, news);
        }
    }

    /// The person wants the plan to go on, which also renews its budgets.
    pub(super) fn release(&mut self, permit: &Permit<Release>) {
        self.schedule.release(self.cx, permit);
        self.watch(permit.plan()).into_iter().for_each(|watch| watch.renew());
    }

    /// The person has said that it is to go on, so a nudge needs no other evidence.
    pub(super) fn resume(&mut self, permit: &Permit<Release>) {
        self.release(permit);
        if let Some(watch) = self.watch(permit.plan()) {
            watch.get_going();
        }
    }

    /// The turn under way takes up a plan. If that is for its requester, a plan that had been left goes on.
    pub(super) fn take_up(&mut self, id: &PlanId) {
        if !self.state.has_taken_up(id) {
            self.state.running_turn_mut().into_iter().for_each(|turn| turn.take_up(id.clone()));
        }
        let was_left = |phase: &Phase| matches!(phase, Phase::Stalled | Phase::Interrupted | Phase::Dormant);
        let Some(plan) = self.schedule.plan(id).filter(|plan| was_left(&plan.phase)) else { return };
        let Ok(permit) = self.state.rights().authorize::<Release>(plan) else { return };
        if plan.phase == Phase::Dormant {
            self.schedule.give_route(self.cx, &permit, self.state.request_route().cloned());
        }
        self.release(&permit);
    }

    /// Notes a call, and begins its turn if the beginning was missed.
    pub(super) fn call_began(&mut self, run: String, call: String) {
        self.turn_goes_on(run);
        self.state.turn.edit_live().as_mut().into_iter().for_each(|turn| turn.call_began(call.clone(), self.cx.now));
    }

    pub fn turn_goes_on(&mut self, run: String) {
        if self.state.turn.as_ref().is_none_or(|turn| turn.run() != run) {
            self.judge_turn();
            let cause = Cause { origin: Origin::Host, route: None, private: false, has_tools: true };
            let grant = self.state.consent.grant(Holder::Agent);
            *self.state.turn.edit_live() = Some(Turn::new(run, cause, grant, self.cx.now));
        }
        self.state.turn.edit_live().iter_mut().for_each(|turn| turn.resume(self.cx.now));
    }

    pub fn work_goes_on(&mut self) {
        self.state.running_turn_mut().into_iter().for_each(Turn::leave_work_running);
    }

    /// Returns the turn, if the call was one of its own.
    pub(super) fn call_ended(&mut self, call: &str, worked: bool) -> Option<&mut Turn> {
        let turn = self.state.turn.edit_live().as_mut()?;
        turn.call_ended(call, worked, self.cx.now).then_some(turn)
    }

    pub fn message_sent(&mut self, call: &str, text: &str) {
        self.call_ended(call, false).into_iter().for_each(|turn| turn.sent(text));
    }

    pub fn replied(&mut self, run: &str, text: &str) {
        let turn = self.state.turn.edit_live().as_mut();
        turn.filter(|turn| turn.run() == run && !turn.is_judged()).into_iter().for_each(|turn| turn.replied(text));
    }

    /// A turn that tells of a worker's end, or that planrail asked for, is a plan's cost even if it does nothing for one.
    pub fn charge_turn(&mut self, run: &str, usage: Option<Usage>) {
        let Some(turn) = self.state.turn.as_ref().filter(|turn| turn.run() == run) else { return };
        let mut plans: Vec<PlanId> = turn.plans().iter().cloned().collect();
        let is_for_a_plan = turn.cause().is_private_announcement()
            || (turn.cause().origin == Origin::Wake && turn.reason() != Some(Reason::EmptyPromise));
        if plans.is_empty() && is_for_a_plan {
            let worked_on = self.schedule.plans().filter(|plan| !plan.executions.is_empty());
            plans.extend(worked_on.max_by_key(|plan| plan.active_at(self.cx.now)).map(|plan| plan.id.clone()));
        }
        self.schedule.charge(&plans, usage);
    }

    pub fn end_pass(&mut self, run: &str, end: End) {
        self.keep_turn_if_it_matters();
        let (now, timing) = (self.cx.now, &self.cx.host.timing);
        if let Some(turn) = self.state.running_turn_mut().filter(|turn| turn.run() == run) {
            // After an error there may come a retry or the stop that caused it.
            let may_go_on = end != End::Clean || turn.sent_back().is_some_and(|sent_back| !sent_back.honoured);
            turn.end_pass(now + if may_go_on { timing.next_pass } else { timing.last_words }, end);
        }
    }

    /// While something hangs on the turn, a crash must lose neither its question nor its end.
    pub(super) fn keep_turn_if_it_matters(&mut self) {
        if self.schedule.plans().any(|plan| !plan.is_closed()) || self.state.pledge.is_open() {
            self.state.turn.edit();
        }
    }

    pub fn tools_known(&mut self, can_spawn: bool, can_message: bool) {
        self.state.agent.edit_live().has_tools(can_spawn, can_message);
    }

    pub fn compacted(&mut self) {
        self.state.agent.edit().lost_context();
    }

    /// No call is in flight after events were lost. No turn outlives its host, and the agent may have lost its context.
    pub fn host_started(&mut self, boot: String) {
        if !self.schedule.is_another_boot(&boot) {
            self.schedule.host_started(boot, self.cx.now);
            return self.state.running_turn_mut().into_iter().for_each(Turn::forget_calls);
        }
        // A turn that had ended may have asked a question, or given the result.
        if self.state.running_turn().is_none() {
            self.judge_turn();
        }
        self.schedule.host_started(boot, self.cx.now);
        self.state.agent.edit_live().lost_context();
        self.state.wakes.edit_live().stop_waiting();
        let cut_short = self.state.turn.edit_live().take().filter(Turn::is_running);
        cut_short.iter().for_each(|turn| self.mind_unread_words(turn));
        let due = self.cx.now + self.cx.host.timing.resume;
        match self.state.pledge.nudge() {
            Some(nudge) => self.state.pledge.edit_live().set_nudge(Some(Nudge { due, ..nudge })),
            None => self.drop_promise(),
        }
        for plan in self.plan_ids(|plan| self.may_be_nudged(plan)) {
            self.resume_after_restart(&plan, cut_short.as_ref().filter(|turn| turn.has_taken_up(&plan)), due);
        }
    }

    fn resume_after_restart(&mut self, plan: &PlanId, cut_short: Option<&Turn>, due: Moment) {
        let has_workers = self.schedule.plan(plan).is_some_and(|plan| plan.has_workers());
        let Some(watch) = self.watch(plan) else { return };
        // A dead end that the person has been told of stays theirs.
        if !has_workers && (cut_short.is_some() || !watch.since_progress().alerted) {
            watch.owe(Reason::Restart, due);
        }
        if let Some(nudge) = watch.nudge() {
            watch.set_nudge(Some(Nudge { due, ..nudge }));
        }
        // It may be the woken turn that brings the host down.
        let woken = cut_short.filter(|turn| turn.cause().origin == Origin::Wake && !has_workers);
        if woken.is_some_and(|turn| !watch.strike(turn.run())) {
            self.give_up(plan);
        }
    }
}
