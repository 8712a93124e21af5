//! What the end of a turn means for each plan: go on, wait for the person, stall, or close.

use super::gate::Gate;
use super::meaning::{Meaning, Sense};
use super::nudging::same_chat;
use super::turn::{Planning, Turn};
use super::watch::{CheckIns, Watch};
use super::{Judge, Supervisor};
use crate::PlanId;
use crate::grant::Rights;
use crate::host::Origin;
use crate::plan::{Momentum, Phase, Plan, Reason, StopReason};
use crate::schedule::Hold;
use crate::text::clip;

const QUESTION_CHARS: usize = 300;

/// Where a turn leaves an open plan.
enum Left {
    AskingLeave,
    WithQuestion,
    /// The words end in a question that may need no answer.
    WithPossibleQuestion,
    AtPause,
    /// Nothing shows that the person wants it to go on.
    InDoubt,
    /// All that could start needs the person's approval, and they have been asked.
    AtApproval,
    /// A worker runs or is about to, or a turn is owed.
    UnderWay,
    WithoutSlot,
    /// Nothing can start, and the agent has answered the person. The card offers them the decision.
    AtDeadEnd,
    Abandoned,
}

impl Supervisor<'_> {
    pub fn judge_turn(&mut self) {
        if self.state.turn.as_ref().is_none_or(Turn::is_judged) {
            return;
        }
        // The host began this one by itself, so the interruption holds for whatever it has opened too.
        if self.state.consent.is_broken_off() {
            return self.interrupted();
        }
        let Some(mut turn) = self.state.turn.edit_live().as_mut().map(Turn::conclude) else { return };
        self.schedule.lapse_overdue_spawns(self.cx.now);
        if turn.deeds().planning == Planning::Made && self.state.gate.is_in_a_round() {
            *self.state.gate.edit() = Gate::default();
        }
        let rights = self.state.rights_of(&turn);
        if !rights.are_void() {
            self.rescue_draft(&mut turn);
        }
        if turn.has_failed() || turn.is_running() {
            self.mind_unread_words(&turn);
        }
        let (sense, concerned) = (self.sense_of(&turn), self.concerned(&turn));
        for id in self.plan_ids(|plan| self.is_judged_in(plan, &turn, &rights)) {
            let Some(plan) = self.schedule.plan(&id) else { continue };
            if plan.is_stopped() {
                self.judge_stopped(&id, &turn, &rights);
            } else if plan.is_active() {
                self.judge_open(&id, &turn, if concerned.contains(&id) { sense } else { sense.aside() });
            } else {
                self.judge_finished(&id, &turn, sense.meaning);
            }
        }
        if !rights.are_void() {
            self.judge_promise(&turn, sense);
        }
    }

    /// A stop leaves alone the plans of other people, which must still be seen through.
    pub(super) fn is_judged_in(&self, plan: &Plan, turn: &Turn, rights: &Rights) -> bool {
        !plan.is_closed() && !rights.are_void_for(plan) && !self.passes_by(turn, rights, plan)
    }

    /// The open plans that a turn's words are about: those that it took up or, failing that, all. An answer to a
    /// bystander is about none, since only the requester could end a wait that it began.
    pub(super) fn concerned(&self, turn: &Turn) -> Vec<PlanId> {
        let rights = self.state.rights_of(turn);
        let open = self.plan_ids(|plan| plan.is_active() && !rights.are_a_bystanders(plan));
        let (taken, others): (Vec<_>, Vec<_>) = open.into_iter().partition(|plan| turn.has_taken_up(plan));
        if taken.is_empty() { others } else { taken }
    }

    /// The turn had business of its own, or could do nothing for a plan that still waits for its own wake.
    fn passes_by(&self, turn: &Turn, rights: &Rights, plan: &Plan) -> bool {
        let cause = turn.cause();
        let elsewhere = cause.origin == Origin::Wake && !same_chat(plan.route.as_ref(), cause.route.as_ref());
        let awaits_wake = self.state.watches.get(&plan.id).and_then(Watch::nudge).is_some();
        !turn.has_taken_up(&plan.id) && (rights.are_background() || ((elsewhere || !cause.has_tools) && awaits_wake))
    }

    fn judge_open(&mut self, id: &PlanId, turn: &Turn, sense: Sense) {
        let (taken_up, heard) = (turn.has_taken_up(id), turn.delivered().is_some());
        if turn.deeds().worked {
            self.watch(id).into_iter().for_each(|watch| watch.set_answered(false));
        }
        let Some((plan, watch)) = self.schedule.plan(id).zip(self.state.watches.get(id)) else { return };
        match plan.phase {
            Phase::Open => {}
            Phase::Waiting { .. } if taken_up && !heard => return self.alert(id),
            _ => return,
        }
        let (left, now, announce) =
            (self.how_left(plan, watch, turn, sense), self.cx.now, self.announcement_wait(plan));
        let Some(watch) = self.watch(id) else { return };
        match left {
            Left::AskingLeave => {
                watch.tell_to_go_on();
                watch.owe(Reason::NeedlessQuestion, now.steady);
            }
            Left::WithQuestion | Left::WithPossibleQuestion | Left::AtPause => {
                let question = turn.words().filter(|_| !matches!(left, Left::AtPause)).map(last_paragraph);
                let question = question.unwrap_or_default();
                let is_possible = matches!(left, Left::WithPossibleQuestion);
                self.hold(id, if is_possible { Hold::InDoubt { question } } else { Hold::Waiting { question } });
                if !heard && !turn.was_aborted() {
                    self.alert(id);
                }
            }
            Left::InDoubt => {
                watch.forget_alert();
                self.wait_in_doubt(id);
            }
            Left::AtApproval => self.spare_alert(id),
            // The host's announcement of an end in mid-turn has been waiting for this moment.
            Left::UnderWay => watch.defer(Reason::WorkerEnded, now + announce),
            Left::WithoutSlot => {
                watch.get_going();
                watch.await_slot();
            }
            Left::AtDeadEnd if taken_up => self.spare_alert(id),
            // The answer may have been about something else.
            Left::AtDeadEnd => self.alert(id),
            Left::Abandoned => {
                if sense.meaning != Meaning::Promise && heard {
                    watch.set_answered(true);
                }
                if watch.strike(turn.run()) {
                    watch.owe(Reason::Abandoned, now.steady);
                }
                if watch.nudge().is_none() {
                    self.give_up(id);
                }
            }
        }
    }

    fn how_left(&self, plan: &Plan, watch: &Watch, turn: &Turn, sense: Sense) -> Left {
        let heard = turn.delivered().is_some();
        let can_start = !plan.startable().is_empty();
        let at_rest = !plan.has_workers() && watch.nudge().is_none() && !turn.deeds().left_work_running;
        // Nobody heard a private one, and there is nothing to give leave for while all that can run does.
        let leave_matters = if heard { can_start || at_rest } else { !watch.check_ins().are_ruled_out(sense.judge) };
        match sense.meaning {
            _ if at_rest && plan.hangs_on_approval() => Left::AtApproval,
            // "Waiting for the tests" reads like a request. The turn that follows them is judged by its own words.
            _ if turn.deeds().left_work_running && !turn.words().is_some_and(asks) => Left::UnderWay,
            Meaning::Leave if self.needs_no_leave(plan, turn, sense.judge) => Left::AskingLeave,
            Meaning::Leave if turn.went_out_despite(Reason::NeedlessQuestion) => Left::AskingLeave,
            Meaning::Leave if leave_matters => Left::WithQuestion,
            Meaning::Question => Left::WithQuestion,
            Meaning::MaybeQuestion => Left::WithPossibleQuestion,
            // The host's own Stop control does not reach the workers that planrail started, nor those that it would.
            _ if turn.was_aborted()
                && self.state.dispatches(self.cx, plan)
                && turn.job().is_none()
                && self.state.is_about(turn, plan) =>
            {
                Left::AtPause
            }
            _ if !at_rest => Left::UnderWay,
            _ if watch.check_ins() == CheckIns::PauseAhead || turn.was_aborted() => Left::AtPause,
            _ if self.will_start_something(plan) => Left::UnderWay,
            _ if can_start && self.may_be_nudged(plan) && !watch.has_evidence(sense, turn) => Left::InDoubt,
            _ if can_start && self.schedule.room(self.cx) == 0 => Left::WithoutSlot,
            Meaning::Statement | Meaning::Unclear if heard && !can_start => Left::AtDeadEnd,
            _ => Left::Abandoned,
        }
    }

    fn judge_finished(&mut self, id: &PlanId, turn: &Turn, meaning: Meaning) {
        let Some(plan) = self.schedule.plan(id) else { return };
        let (now, announce) = (self.cx.now, self.announcement_wait(plan));
        let (has_workers, has_news) = (plan.has_workers(), !plan.notes.own.unseen.is_empty());
        let reached = turn.used_message_tool() || same_chat(plan.route.as_ref(), turn.cause().route.as_ref());
        // In a terminal the person has watched the work, and a result that is misread as a promise would come twice.
        let puts_off = meaning == Meaning::Promise && !(self.cx.host.abilities.agent_leads && turn.deeds().worked);
        let delivered = turn.delivered().is_some() && reached && !puts_off;
        // A job may choose to say nothing. If its turn broke off, the plan is wound up without it.
        let broke_off =
            self.cx.host.abilities.waits_in_turn && (turn.has_failed() || turn.was_aborted() || turn.is_running());
        let cannot_be_woken = (plan.notes.own.unattended || !self.cx.host.abilities.wakes) && !broke_off;
        let may_be_nudged = self.may_be_nudged(plan);
        let Some(watch) = self.watch(id) else { return };
        if has_workers || has_news {
            // An end that came while the plan was held brought no nudge.
            (!has_workers).then(|| watch.owe(Reason::WorkerEnded, now + announce));
            watch.defer(Reason::WorkerEnded, now + announce);
        } else if delivered || (watch.since_progress().answered && !turn.deeds().worked) || cannot_be_woken {
            self.close(id);
        } else if may_be_nudged && watch.nudge().is_none() {
            match watch.request_result(turn.run()) {
                true => watch.owe(Reason::ResultOwed, now.steady),
                false => self.give_up(id),
            }
        }
    }

    /// A stopped plan wakes nobody, so what the agent said of it in private is passed on.
    fn judge_stopped(&mut self, id: &PlanId, turn: &Turn, rights: &Rights) {
        let Some(plan) = self.schedule.plan(id) else { return };
        let own_doing = matches!(plan.phase, Phase::Cleared | Phase::Stopped { reason: StopReason::Agent });
        let closes = own_doing || rights.speak_for(plan);
        if let Some(reply) = turn.reply().filter(|_| own_doing && turn.delivered().is_none() && !rights.are_void()) {
            self.notify(plan.route.clone(), reply.to_owned());
        }
        if closes {
            self.close(id);
        }
    }
}

impl Watch {
    /// Whether the facts and the words together show that the person wants a plan at rest to go on.
    pub(super) fn has_evidence(&self, sense: Sense, turn: &Turn) -> bool {
        let no_pause = self.check_ins().are_ruled_out(sense.judge);
        match (sense.meaning, self.momentum()) {
            (Meaning::Unfinished | Meaning::Promise, _) if sense.judge == Judge::Model => true,
            // The classifier takes "Step one is done" for a promise of step two, and "Got it" for one whatever was asked.
            (Meaning::Promise, _) => no_pause && !turn.deeds().reviewed,
            (Meaning::Leave, _) => no_pause,
            (Meaning::Statement, Momentum::Going) => no_pause,
            (Meaning::Silence, Momentum::Going | Momentum::Rested) => no_pause || turn.has_failed(),
            _ => false,
        }
    }

    /// It could go on, nothing will make it, and the person has asked for no pause.
    pub(super) fn is_left_to_words(&self, plan: &Plan) -> bool {
        let at_rest = !plan.has_workers() && self.nudge().is_none();
        at_rest && self.check_ins() != CheckIns::PauseAhead && !plan.startable().is_empty()
    }
}

impl CheckIns {
    /// Only the model can tell that of a request which nothing else reads.
    pub(super) fn are_ruled_out(self, judge: Judge) -> bool {
        self == CheckIns::NotAsked || (self == CheckIns::Unread && judge == Judge::Model)
    }
}

fn asks(words: &str) -> bool {
    words.contains(['?', '？', '؟'])
}

/// A question usually ends the reply that holds it.
fn last_paragraph(words: &str) -> String {
    let paragraph =
        words.rsplit("\n\n").find(|paragraph| asks(paragraph)).or(words.rsplit("\n\n").next()).unwrap_or(words);
    clip(paragraph.trim(), QUESTION_CHARS).into_owned()
}
