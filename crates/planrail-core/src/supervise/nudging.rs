//! Nudges: each is a stored debt, which is paid when a turn begins and written off after three wakes.

use super::wake::{Wake, Wakes};
use super::{Supervision, Supervisor, watch};
use crate::PlanId;
use crate::clock::Moment;
use crate::grant::Holder;
use crate::host::{Effect, Host, Origin};
use crate::plan::{Nudge, Plan, Reason, Route};

const TRIES: u32 = 3;

impl Supervision {
    /// No wake is asked for while a turn runs or is still to be judged.
    pub fn nudge_deadline(&self, host: &Host) -> Option<Moment> {
        if !self.is_between_turns() {
            return None;
        }
        let nudges = self.watches.nudges().map(|(_, nudge)| nudge).chain(self.pledge.nudge());
        let due = nudges.map(|nudge| nudge.due).min()?;
        self.wakes.free_at(&host.timing).max(Some(due))
    }
}

impl Supervisor<'_> {
    pub(super) fn may_be_nudged(&self, plan: &Plan) -> bool {
        watch::may_be_nudged(plan, self.cx.host)
    }

    pub(super) fn nudge(&mut self, plan: &PlanId, reason: Reason, due: Moment) {
        self.watch(plan).into_iter().for_each(|watch| watch.owe(reason, due));
    }

    /// A pass has begun, and its prompt will say what the nudges were for.
    pub(super) fn pay_nudges(&mut self) {
        let Some(turn) = self.state.running_turn() else { return };
        let (rights, cause) = (self.state.rights(), turn.cause().clone());
        if rights.are_background() || !cause.has_tools {
            return;
        }
        // Only a wake's prompt says what was promised. A pass that was sent back has been told.
        let pays_promise = (cause.origin == Origin::Wake || turn.sent_back().is_some()) && !rights.are_void();
        let paid = self.schedule.plans().filter_map(|plan| {
            let nudge = self.state.watches.get(&plan.id)?.nudge()?;
            let elsewhere = cause.origin == Origin::Wake && !same_chat(plan.route.as_ref(), cause.route.as_ref());
            (!elsewhere && !rights.are_void_for(plan)).then(|| (plan.id.clone(), nudge.reason))
        });
        for (plan, reason) in paid.collect::<Vec<_>>() {
            self.watch(&plan).into_iter().for_each(|watch| watch.set_nudge(None));
            let Some(turn) = self.state.turn.edit().as_mut() else { return };
            turn.pay(reason);
            // A person may have written about something else.
            if cause.origin != Origin::Person {
                turn.take_up(plan);
            }
        }
        if let Some(nudge) = self.state.pledge.nudge().filter(|_| pays_promise) {
            self.state.pledge.edit().set_nudge(None);
            self.state.running_turn_mut().into_iter().for_each(|turn| turn.pay(nudge.reason));
        }
    }

    /// Whatever freed the slot, a plan that was waiting for one goes on.
    pub(super) fn offer_free_slots(&mut self) {
        let waiting = self.state.watches.awaiting_slots();
        if waiting.is_empty() || self.schedule.room(self.cx) == 0 {
            return;
        }
        let due = self.cx.now + self.cx.host.timing.announce;
        for plan in waiting {
            let is_at_rest = self.schedule.plan(&plan).is_some_and(|plan| !plan.has_workers());
            let nudge = is_at_rest.then_some(Nudge { reason: Reason::WorkerEnded, due, tries: 0 });
            self.watch(&plan).into_iter().for_each(|watch| watch.set_nudge(nudge));
        }
        self.state.watches.follow(self.schedule, self.cx.host);
    }

    /// Tries the nudge that has been due the longest.
    pub fn send_nudge(&mut self) {
        let now = self.cx.now;
        let nudges = self.schedule.plans().filter_map(|plan| Some((plan, self.state.watches.get(&plan.id)?.nudge()?)));
        let first = nudges.filter(|(_, nudge)| nudge.due <= now.steady).min_by_key(|(_, nudge)| nudge.due);
        let Some((plan, nudge)) = first else { return self.send_promise_nudge() };
        let (id, route, has_workers) = (plan.id.clone(), plan.route.clone(), plan.has_workers());
        // A restart is no sign that the person wanted more than the plan.
        if nudge.reason == Reason::Restart && plan.is_unbegun() && plan.is_active() {
            return self.wait_in_doubt(&id);
        }
        if self.needs_no_turn(plan) {
            return self.watch(&id).into_iter().for_each(|watch| watch.set_nudge(None));
        }
        let next_try = self.next_try(nudge);
        self.watch(&id).into_iter().for_each(|watch| watch.set_nudge(next_try));
        match next_try {
            Some(_) => {
                self.schedule.record_nudge(&id, nudge.reason, now);
                self.wake(route);
            }
            // The next worker to end brings another turn.
            None if has_workers => {}
            None => self.give_up(&id),
        }
    }

    fn send_promise_nudge(&mut self) {
        let next_try = self.state.pledge.nudge().and_then(|nudge| self.next_try(nudge));
        self.state.pledge.edit().set_nudge(next_try);
        match next_try {
            Some(_) => self.wake(self.state.request_route().cloned()),
            None => self.give_up_on_promise(),
        }
    }

    fn next_try(&self, nudge: Nudge) -> Option<Nudge> {
        let due = self.cx.now + self.cx.host.timing.wake;
        (nudge.tries < TRIES).then_some(Nudge { due, tries: nudge.tries + 1, ..nudge })
    }

    fn wake(&mut self, route: Option<Route>) {
        let wake = Wake { at: self.cx.now.steady, epoch: self.state.consent.grant(Holder::Agent).epoch };
        *self.state.wakes.edit() = Wakes::Awaited { wake, route: route.clone() };
        self.outbox.effects.push(Effect::Wake { route });
    }
}

/// A route that is not known could be any.
pub(super) fn same_chat(one: Option<&Route>, other: Option<&Route>) -> bool {
    one.zip(other).is_none_or(|(a, b)| (&a.channel, &a.to, &a.thread) == (&b.channel, &b.to, &b.thread))
}
