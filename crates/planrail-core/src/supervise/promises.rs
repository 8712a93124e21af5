//! The promise guard: "on it", and then nothing.

use planrail_classify::asks_for_work;

use super::meaning::{Meaning, Sense};
use super::turn::Turn;
use super::watch::CheckIns;
use super::{Judge, LedgerEntry, Outcome, Pledge, Promise, Supervisor};
use crate::ids::digest;
use crate::plan::{Nudge, Phase, Plan, Reason};
use crate::settings::PromiseGuard;
use crate::text::brief;

const EXCERPT_CHARS: usize = 200;

impl Supervisor<'_> {
    /// Whether a turn that ends in a promise gets the one nudge that its request has. If so, the nudge is spent.
    pub(super) fn hold_to_promise(&mut self, turn: &Turn, sense: Sense) -> bool {
        let is_held = self.would_be_held(turn, sense.judge);
        match turn.job() {
            _ if !is_held => {}
            Some(job) => self.hold_job_to_promise(turn, job, sense),
            None => *self.state.pledge.edit() = Pledge::Told(self.enter_in_ledger(turn, sense, Outcome::Pushed)),
        }
        is_held
    }

    /// The words may be a promise that would be nudged for.
    pub(super) fn promise_hangs_on_words(&self, turn: &Turn, sense: Sense) -> bool {
        let may_follow = turn.is_running() || (self.cx.host.abilities.wakes && turn.job().is_none());
        matches!(sense.meaning, Meaning::Promise | Meaning::Unclear)
            && may_follow
            && !turn.deeds().judged_before
            && self.would_be_held(turn, Judge::Model)
    }

    fn would_be_held(&self, turn: &Turn, judge: Judge) -> bool {
        let (rights, request) = (self.state.rights_of(turn), self.request_of(turn));
        // The model is asked about the request too, which may be in any language.
        let is_work = || (judge == Judge::Model && !planrail_classify::can_read(request)) || asks_for_work(request);
        // "Go on" asks for nothing by its words. Nothing else holds an agent to a plan that was broken off.
        let may_go_on = || self.cx.host.abilities.agent_leads && self.schedule.plans().any(|plan| plan.was_left());
        let is_asked = || turn.job().is_some() || (rights.are_a_persons() && (is_work() || may_go_on()));
        let enforced = match self.cx.settings.promise_guard {
            PromiseGuard::Off | PromiseGuard::Observe => false,
            PromiseGuard::EnforceActivePlan => turn.job().is_none() && self.has_plan_to_nudge(),
            PromiseGuard::EnforceTaskTurn => self.has_plan_to_nudge() || is_asked(),
        };
        let is_unspent = match turn.job() {
            Some(job) => job.promise.is_none(),
            None => matches!(*self.state.pledge, Pledge::Unspent) && !rights.are_background(),
        };
        enforced && is_unspent && !rights.are_void() && !self.is_backed(turn) && !self.person_holds_a_plan(turn, judge)
    }

    /// Runs after the plans were judged, and adds no nudge to theirs.
    pub(super) fn judge_promise(&mut self, turn: &Turn, sense: Sense) {
        match turn.job() {
            _ if self.cx.settings.promise_guard == PromiseGuard::Off => {}
            Some(job) => self.judge_jobs_promise(turn, job, sense),
            None if self.state.rights_of(turn).are_background() => {}
            None if self.state.pledge.is_open() => self.judge_nudged_promise(turn, sense.meaning),
            None if is_promise(turn, sense) && self.cx.host.abilities.wakes && self.hold_to_promise(turn, sense) => {
                self.wake_for_promise();
            }
            None => self.note_promise(turn, sense),
        }
    }

    /// For one that no nudge follows.
    pub(super) fn note_promise(&mut self, turn: &Turn, sense: Sense) {
        if is_promise(turn, sense) {
            self.enter_in_ledger(turn, sense, if self.is_backed(turn) { Outcome::Kept } else { Outcome::Dropped });
        }
    }

    fn judge_nudged_promise(&mut self, turn: &Turn, meaning: Meaning) {
        // The verdict can come after the draft was sent back.
        if turn.went_out_despite(Reason::EmptyPromise) && meaning != Meaning::Promise {
            self.drop_promise();
        } else if turn.went_out_despite(Reason::EmptyPromise) && self.cx.host.abilities.wakes {
            self.wake_for_promise();
        } else if self.is_backed(turn) || (turn.delivered().is_some() && meaning != Meaning::Promise) {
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

    pub(super) fn is_backed(&self, turn: &Turn) -> bool {
        turn.deeds().worked
            || turn.deeds().reviewed
            || turn.deeds().left_work_running
            || self.schedule.plans().any(|plan| plan.has_workers() || self.will_start_something(plan))
    }

    /// "I'll start when you say so" is true of such a plan.
    fn person_holds_a_plan(&self, turn: &Turn, judge: Judge) -> bool {
        // A plan can wait for a word for ever, and must not switch the guard off for other requests.
        let is_aside = |plan: &Plan| plan.waits_for_a_word() && !turn.has_taken_up(&plan.id) && turn.is_running();
        self.schedule.plans().filter(|plan| plan.is_active() && !is_aside(plan)).any(|plan| {
            matches!(plan.phase, Phase::Proposed | Phase::Paused | Phase::Waiting { .. })
                || plan.hangs_on_approval()
                || self.state.watches.get(&plan.id).is_some_and(|watch| match judge {
                    Judge::Model => watch.check_ins() == CheckIns::PauseAhead,
                    Judge::Builtin => watch.check_ins() != CheckIns::NotAsked,
                })
        })
    }

    fn wake_for_promise(&mut self) {
        if self.state.watches.nudges().next().is_none() && self.state.pledge.nudge().is_none() {
            let nudge = Nudge { reason: Reason::EmptyPromise, due: self.cx.now.steady, tries: 0 };
            self.state.pledge.edit().set_nudge(Some(nudge));
        }
    }

    pub(super) fn enter_in_ledger(&mut self, turn: &Turn, sense: Sense, outcome: Outcome) -> LedgerEntry {
        let promise = Promise {
            id: digest(&[self.cx.key, turn.run(), &self.cx.now.wall.0.to_string()]),
            session: self.cx.key.clone(),
            at: self.cx.now.wall,
            request: brief(self.request_of(turn), EXCERPT_CHARS),
            reply: brief(turn.words().unwrap_or_default(), EXCERPT_CHARS),
            outcome,
        };
        let entry = LedgerEntry { promise, judge: sense.judge };
        self.outbox.enter(entry.clone());
        entry
    }

    fn settle_promise(&mut self, outcome: Outcome) {
        if self.state.pledge.is_open() {
            self.state.pledge.edit().settle(outcome).into_iter().for_each(|entry| self.outbox.enter(entry));
        }
    }
}

/// One that somebody heard, and that is not in the ledger yet.
fn is_promise(turn: &Turn, sense: Sense) -> bool {
    sense.meaning == Meaning::Promise && turn.delivered().is_some() && !turn.deeds().judged_before
}
