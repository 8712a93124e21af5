//! A reply on its way out, which can still be sent back.

use super::meaning::{Meaning, Sense};
use super::turn::{Planning, Turn};
use super::{Judge, Supervisor};
use crate::host::Reply;
use crate::plan::{Plan, Reason};
use crate::prompt;

impl Supervisor<'_> {
    /// Sends an empty promise or a needless question back, once a turn.
    pub fn review_draft(&mut self, run: &str, text: &str) -> Reply {
        self.replied(run, text);
        self.keep_turn_if_it_matters();
        let Some(turn) = self.state.running_turn().filter(|turn| turn.run() == run).cloned() else {
            return Reply::None;
        };
        let rights = self.state.rights();
        let may_go_back =
            self.cx.host.abilities.sends_drafts_back && turn.cause().has_tools && turn.sent_back().is_none();
        let is_unwanted = rights.are_void() || self.state.consent.is_broken_off();
        if !may_go_back || is_unwanted || (rights.are_background() && turn.job().is_none()) {
            return Reply::None;
        }
        let sense = self.sense_of(&turn);
        if self.leaves_too_early(&turn, sense.meaning) {
            self.state.turn.edit().iter_mut().for_each(|turn| turn.send_back(Reason::Abandoned));
            return Reply::Refusal(prompt::WAIT_IN_TURN.to_owned());
        }
        let may_be_leave = matches!(sense.meaning, Meaning::Leave | Meaning::MaybeQuestion);
        let is_at_stake = || {
            self.promise_hangs_on_words(&turn, sense)
                || (may_be_leave && self.all_concerned(&turn, |plan| self.could_do_without_leave(plan, &turn)))
        };
        if self.may_consult(&turn) && is_at_stake() {
            self.consult(&turn);
            return Reply::Consulting;
        }
        let reason = match sense.meaning {
            Meaning::Promise if self.hold_to_promise(&turn, sense) => Reason::EmptyPromise,
            Meaning::Leave if self.hold_back_question(&turn, sense) => Reason::NeedlessQuestion,
            _ => return Reply::None,
        };
        self.state.turn.edit().iter_mut().for_each(|turn| turn.send_back(reason));
        Reply::Refusal(prompt::nudge(reason, self.cx.host))
    }

    fn hold_back_question(&mut self, turn: &Turn, sense: Sense) -> bool {
        let concerned = self.concerned(turn);
        let is_needless = self.all_concerned(turn, |plan| self.needs_no_leave(plan, turn, sense.judge));
        let Some(first) = concerned.first().filter(|_| is_needless) else { return false };
        self.schedule.record_nudge(first, Reason::NeedlessQuestion, self.cx.now);
        concerned.iter().for_each(|plan| self.watch(plan).into_iter().for_each(|watch| watch.tell_to_go_on()));
        true
    }

    /// There is a plan that the words are about, and this holds of each.
    fn all_concerned(&self, turn: &Turn, holds: impl Fn(&Plan) -> bool) -> bool {
        let concerned = self.concerned(turn);
        !concerned.is_empty() && concerned.iter().all(|id| self.schedule.plan(id).is_some_and(|plan| holds(plan)))
    }

    pub(super) fn could_do_without_leave(&self, plan: &Plan, turn: &Turn) -> bool {
        self.needs_no_leave(plan, turn, Judge::Model)
    }

    pub(super) fn needs_no_leave(&self, plan: &Plan, turn: &Turn, judge: Judge) -> bool {
        let watch = self.state.watches.get(&plan.id);
        self.cx.settings.confirmation_guard
            && self.may_be_nudged(plan)
            && turn.deeds().planning != Planning::TurnedBack
            && !turn.deeds().left_work_running
            // With no gate before it, this may be the one moment at which the person can look the plan over.
            && !(self.cx.host.abilities.agent_leads && plan.is_unbegun())
            && watch.is_some_and(|it| it.check_ins().are_ruled_out(judge) && !it.since_progress().told_to_go_on)
            && !plan.startable().is_empty()
            // Its question may be about such an item.
            && plan.awaiting_approval().is_empty()
    }

    /// A draft that was held back is delivered after all, when nothing came in its place.
    pub(super) fn rescue_draft(&mut self, turn: &mut Turn) {
        let replaced = turn.delivered().is_some() || turn.deeds().worked || turn.job().is_some();
        let held_back = turn.sent_back().filter(|sent_back| sent_back.honoured && !replaced && !turn.cause().private);
        if let Some(draft) = held_back.map(|sent_back| sent_back.draft.clone()) {
            turn.replied(&draft);
            self.notify(turn.cause().route.as_ref().or(self.state.request_route()).cloned(), draft);
        }
    }
}
