//! What the end of a turn means for each plan: go on, wait for the person, stall, or close.

use super::held::Held;
use super::pushes::{ANNOUNCE_GRACE, Reason, same_chat};
use super::turn::{Stage, Turn};
use super::{Origin, Session};
use crate::classify::{Label, classify};
use crate::plan::{Phase, StopReason};
use crate::text::clip;

pub(super) const STRIKES: u32 = 3;
const CLOSING_NUDGES: u32 = 2;
const QUESTION_CHARS: usize = 300;

/// Where a turn leaves an open plan.
enum Left {
    AskingLeave,
    WithQuestion,
    AtPause,
    /// A worker runs, or a turn is owed.
    UnderWay,
    WithoutSlot,
    /// Nothing can start, and the agent has answered the person. The card offers them the decision.
    AtDeadEnd,
    Abandoned,
}

impl Session {
    pub(super) fn judge_turn(&mut self) {
        let Some(stored) = self.memory.turn.as_mut().filter(|turn| turn.stage != Stage::Judged) else { return };
        let mut turn = stored.clone();
        (stored.stage, stored.judged_before, stored.reply, stored.sent) = (Stage::Judged, true, None, None);
        self.jot();
        self.forget_lost_spawns();
        self.forget_gates(&turn);
        // A stop leaves alone the plans of other people, which must still be seen through.
        let halted = self.memory.halted;
        if !halted {
            self.rescue_draft(&mut turn);
        }
        let label = self.label(&turn);
        let concerned = self.concerned(&turn);
        for index in 0..self.plans.len() {
            let held = &self.plans[index];
            if held.is_closed() || turn.passes_by(held) || (halted && held.is_called_off()) {
                continue;
            }
            if turn.worked && held.notes.answered && held.is_active() {
                self.plans[index].note().answered = false;
            }
            let held = &self.plans[index];
            if held.is_called_off() {
                self.judge_called_off(index, &turn);
            } else if held.is_active() {
                self.judge_open(index, &turn, if concerned.contains(&index) { label } else { Label::Other });
            } else {
                self.judge_finished(index, &turn, label);
            }
        }
        if !halted {
            self.judge_promise(&turn, label);
        }
    }

    /// The open plans that a turn's words are about: those that it took up or, failing that, all.
    pub(super) fn concerned(&self, turn: &Turn) -> Vec<usize> {
        let open = (0..self.plans.len()).filter(|index| self.plans[*index].is_active());
        let (taken, others): (Vec<_>, Vec<_>) = open.partition(|index| turn.plans.contains(&self.plans[*index].id));
        if taken.is_empty() { others } else { taken }
    }

    pub(super) fn label(&self, turn: &Turn) -> Label {
        turn.words().map_or(Label::Other, |words| classify(&self.memory.request.text, words))
    }

    fn judge_open(&mut self, index: usize, turn: &Turn, label: Label) {
        let held = &self.plans[index];
        let (taken_up, heard) = (turn.plans.contains(&held.id), turn.delivered().is_some());
        match held.phase {
            Phase::Open => {}
            Phase::Waiting { .. } if taken_up && !heard => return self.alert(index),
            _ => return,
        }
        let left = self.how_left(held, turn, label);
        let (held, now) = (&mut self.plans[index], self.now);
        match left {
            Left::AskingLeave => {
                held.note().told_to_go_on = true;
                held.push(Reason::NeedlessQuestion, now);
            }
            Left::WithQuestion | Left::AtPause => {
                let question = turn.words().filter(|_| matches!(left, Left::WithQuestion)).map(last_paragraph);
                held.enter(Phase::Waiting { question: question.unwrap_or_default() }, now);
                if !heard && !turn.aborted {
                    self.alert(index);
                }
            }
            // The host's announcement of an end in mid-turn has been waiting for this moment.
            Left::UnderWay => held.defer_push(Reason::WorkerEnded, now + ANNOUNCE_GRACE),
            Left::WithoutSlot => held.note().awaits_slot = true,
            Left::AtDeadEnd if taken_up => held.note().alerted = true,
            // The answer may have been about something else.
            Left::AtDeadEnd => self.alert(index),
            Left::Abandoned => self.strike(index, turn, label),
        }
    }

    fn how_left(&self, held: &Held, turn: &Turn, label: Label) -> Left {
        let heard = turn.delivered().is_some();
        let can_start = !held.startable().is_empty();
        let at_rest = !held.has_workers() && held.notes.push.is_none();
        // Nobody heard a private one, and there is nothing to give leave for while all that can run does.
        let leave_matters = if heard { can_start || at_rest } else { held.notes.wants_check_ins };
        let needless = self.needs_no_leave(held, turn) || turn.went_out_despite(Reason::NeedlessQuestion);
        match label {
            Label::Confirmation if needless => Left::AskingLeave,
            Label::Confirmation if leave_matters => Left::WithQuestion,
            Label::Question => Left::WithQuestion,
            _ if !at_rest => Left::UnderWay,
            _ if held.notes.pause_ahead || turn.aborted => Left::AtPause,
            _ if can_start && self.room() == 0 => Left::WithoutSlot,
            Label::Other if heard && !can_start => Left::AtDeadEnd,
            _ => Left::Abandoned,
        }
    }

    fn strike(&mut self, index: usize, turn: &Turn, label: Label) {
        let held = &mut self.plans[index];
        let notes = held.note();
        notes.strikes += turn.charge(&mut notes.struck_in);
        notes.answered |= label == Label::Other && turn.delivered().is_some();
        if notes.strikes < STRIKES && !notes.unattended {
            held.push(Reason::Abandoned, self.now);
        } else {
            self.give_up(index);
        }
    }

    fn judge_finished(&mut self, index: usize, turn: &Turn, label: Label) {
        let held = &mut self.plans[index];
        if held.has_workers() || !held.notes.unseen.is_empty() {
            return held.defer_push(Reason::WorkerEnded, self.now + ANNOUNCE_GRACE);
        }
        let reached = turn.sent.is_some() || same_chat(held.route.as_ref(), turn.route.as_ref());
        let delivered = turn.delivered().is_some() && reached && label != Label::Promise;
        let delivered_earlier = held.notes.answered && !turn.worked;
        if delivered || delivered_earlier || held.notes.unattended {
            return held.close();
        }
        if !held.may_be_pushed() || held.notes.push.is_some() {
            return;
        }
        if held.notes.closing_nudges < CLOSING_NUDGES || held.notes.nudged_in.as_ref() == Some(&turn.run) {
            let notes = held.note();
            notes.closing_nudges += turn.charge(&mut notes.nudged_in);
            notes.answered = false;
            held.push(Reason::ResultOwed, self.now);
        } else {
            self.give_up(index);
        }
    }

    /// A stopped plan wakes nobody, so what the agent said of it in private is passed on.
    fn judge_called_off(&mut self, index: usize, turn: &Turn) {
        let held = &mut self.plans[index];
        let own_doing = matches!(held.phase, Phase::Cleared | Phase::Stopped { reason: StopReason::Agent });
        if own_doing || turn.origin == Origin::Person {
            held.close();
        }
        if let Some(reply) = turn.reply.clone().filter(|_| own_doing && turn.delivered().is_none()) {
            self.notify(self.plans[index].route.clone(), reply);
        }
    }
}

impl Turn {
    /// What it costs a plan's budget: one, however often the host retries its run.
    fn charge(&self, last_charged: &mut Option<String>) -> u32 {
        u32::from(last_charged.replace(self.run.clone()).is_none_or(|run| run != self.run))
    }

    /// It had business of its own, or was woken for another chat while this plan waits for its own wake.
    fn passes_by(&self, held: &Held) -> bool {
        let elsewhere = self.origin == Origin::Wake && !same_chat(held.route.as_ref(), self.route.as_ref());
        !self.plans.contains(&held.id) && (self.origin.is_scheduled() || (elsewhere && held.notes.push.is_some()))
    }
}

/// A question usually ends the reply that holds it.
fn last_paragraph(words: &str) -> String {
    let asks = |paragraph: &&str| paragraph.contains(['?', '？']);
    let paragraph = words.rsplit("\n\n").find(asks).or(words.rsplit("\n\n").next()).unwrap_or(words);
    clip(paragraph.trim(), QUESTION_CHARS).into_owned()
}
