//! The promise guard: "on it", and then nothing.

use planrail_classify::{Label, asks_for_work};

use super::turn::Turn;
use super::watch::CheckIns;
use super::{Outcome, Pledge, Promise, Supervisor};
use crate::ids::digest;
use crate::plan::{Nudge, Phase, Reason};
use crate::settings::PromiseGuard;
use crate::text::brief;

const EXCERPT_CHARS: usize = 200;

impl Supervisor<'_> {
    /// Whether a turn that ends in a promise gets the one nudge that its request has. If so, the nudge is spent.
    pub(super) fn hold_to_promise(&mut self, turn: &Turn) -> bool {
        let is_asked =
            || self.state.rights_of(turn).are_a_persons() && asks_for_work(&self.state.consent.request().text);
        let enforced = match self.cx.settings.promise_guard {
            PromiseGuard::Off | PromiseGuard::Observe => false,
            PromiseGuard::EnforceActivePlan => self.has_plan_to_nudge(),
            PromiseGuard::EnforceTaskTurn => self.has_plan_to_nudge() || is_asked(),
        };
        let is_unspent = matches!(*self.state.pledge, Pledge::Unspent);
        if !enforced || !is_unspent || self.is_backed(turn) || self.person_holds_a_plan() {
            return false;
        }
        *self.state.pledge.edit() = Pledge::Told(self.enter_in_ledger(turn, Outcome::Pushed));
        true
    }

    /// Runs after the plans were judged, and adds no nudge to theirs.
    pub(super) fn judge_promise(&mut self, turn: &Turn, label: Label) {
        if self.cx.settings.promise_guard == PromiseGuard::Off {
            return;
        }
        if self.state.pledge.is_open() {
            return self.judge_nudged_promise(turn, label);
        }
        if label != Label::Promise || turn.delivered().is_none() || turn.deeds().judged_before {
            return;
        }
        if self.cx.host.abilities.wakes && self.hold_to_promise(turn) {
            self.wake_for_promise();
        } else {
            self.enter_in_ledger(turn, if self.is_backed(turn) { Outcome::Kept } else { Outcome::Dropped });
        }
    }

    fn judge_nudged_promise(&mut self, turn: &Turn, label: Label) {
        if turn.went_out_despite(Reason::EmptyPromise) && self.cx.host.abilities.wakes {
            self.wake_for_promise();
        } else if self.is_backed(turn) || (turn.delivered().is_some() && label != Label::Promise) {
            self.settle_promise(Outcome::PushedThenKept);
        } else if self.state.pledge.nudge().is_none() {
            self.give_up_on_promise();
        }
    }

    /// The person has written again, or stopped the session.
    pub(super) fn drop_promise(&mut self) {
        self.settle_promise(Outcome::Dropped);
    }

    /// A plan's nudge stood in for the promise's own, and has been withdrawn or written off. The card says why.
    pub(super) fn drop_orphaned_promise(&mut self) {
        let is_followed_up =
            || self.state.turn_deadline(self.schedule).or(self.state.nudge_deadline(self.cx.host)).is_some();
        if self.state.pledge.is_open() && !is_followed_up() {
            self.drop_promise();
        }
    }

    pub(super) fn give_up_on_promise(&mut self) {
        self.drop_promise();
        // An open plan has nudges of its own, and a card that tells the truth.
        if !self.has_plan_to_nudge() {
            let note = self.language_of_request().pick(
                "Nothing is running: the agent has not started on this. Ask again if you still need it.",
                "目前没有任务在运行：智能体还没有开始做这件事。如仍需要，请再说一次。",
            );
            self.notify(self.state.request_route().cloned(), note.to_owned());
        }
    }

    fn has_plan_to_nudge(&self) -> bool {
        self.schedule.plans().any(|plan| plan.is_active() && self.may_be_nudged(plan))
    }

    fn is_backed(&self, turn: &Turn) -> bool {
        turn.deeds().worked || self.schedule.plans().any(|plan| plan.has_workers())
    }

    /// "I'll start when you say so" is true of such a plan.
    fn person_holds_a_plan(&self) -> bool {
        self.schedule.plans().filter(|plan| plan.is_active()).any(|plan| {
            matches!(plan.phase, Phase::Proposed | Phase::Paused | Phase::Waiting { .. })
                || self.state.watches.get(&plan.id).is_some_and(|watch| watch.check_ins() == CheckIns::PauseAhead)
        })
    }

    fn wake_for_promise(&mut self) {
        if self.state.watches.nudges().next().is_none() && self.state.pledge.nudge().is_none() {
            let nudge = Nudge { reason: Reason::EmptyPromise, due: self.cx.now.steady, tries: 0 };
            self.state.pledge.edit().set_nudge(Some(nudge));
        }
    }

    fn enter_in_ledger(&mut self, turn: &Turn, outcome: Outcome) -> Promise {
        let promise = Promise {
            id: digest(&[self.cx.key, turn.run(), &self.cx.now.wall.0.to_string()]),
            session: self.cx.key.clone(),
            at: self.cx.now.wall,
            request: brief(&self.state.consent.request().text, EXCERPT_CHARS),
            reply: brief(turn.words().unwrap_or_default(), EXCERPT_CHARS),
            outcome,
        };
        self.outbox.promises.push(promise.clone());
        promise
    }

    fn settle_promise(&mut self, outcome: Outcome) {
        if self.state.pledge.is_open() {
            self.outbox.promises.extend(self.state.pledge.edit().settle(outcome));
        }
    }
}
