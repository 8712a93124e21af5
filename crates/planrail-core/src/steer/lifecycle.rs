//! What the end of a turn means for each plan: go on, wait for the person, stall, or close.

use std::time::Duration;

use super::held::Held;
use super::pushes::{ANNOUNCE_GRACE, Reason, same_chat};
use super::turn::{SentBack, Stage, Turn};
use super::{Origin, Reply, Session, prompt};
use crate::Timestamp;
use crate::classify::{Label, classify};
use crate::plan::{Fact, Phase, StopReason};
use crate::text::{brief, clip};
use crate::view::PlanView;

const STRIKES: u32 = 3;
const CLOSING_NUDGES: u32 = 2;
pub(super) const IDLE: Duration = Duration::from_secs(24 * 60 * 60);
const QUESTION_CHARS: usize = 300;

impl Session {
    /// Sends an empty promise or a needless question back, once a turn.
    pub(super) fn review_draft(&mut self, run: &str, text: &str) -> Reply {
        self.own_output(run, text);
        let open = |turn: &&Turn| turn.run == run && turn.sent_back.is_none() && !turn.origin.is_scheduled();
        let Some(turn) = self.turn().filter(open).filter(|_| !self.memory.halted).cloned() else { return Reply::None };
        let reason = match self.label(&turn) {
            Label::Promise if self.hold_to_promise(&turn) => Reason::EmptyPromise,
            Label::Confirmation if self.hold_back_question(&turn) => Reason::NeedlessQuestion,
            _ => return Reply::None,
        };
        if let Some(turn) = &mut self.remember().turn {
            turn.sent_back = Some(SentBack { reason, draft: turn.reply.clone().unwrap_or_default(), honoured: false });
        }
        Reply::Refusal(prompt::push(reason).to_owned())
    }

    fn hold_back_question(&mut self, turn: &Turn) -> bool {
        let concerned = self.concerned(turn);
        let needless = |index: &usize| self.needs_no_leave(&self.plans[*index], turn);
        let Some(index) = concerned.iter().copied().find(needless).filter(|_| concerned.iter().all(needless)) else {
            return false;
        };
        let reason = Reason::NeedlessQuestion.describe().to_owned();
        self.plans[index].record(Fact::Pushed { reason }, self.now);
        concerned.into_iter().for_each(|index| self.plans[index].note().told_to_go_on = true);
        true
    }

    fn needs_no_leave(&self, held: &Held, turn: &Turn) -> bool {
        self.settings.confirmation_guard
            && held.may_be_pushed()
            && !(turn.gated || held.notes.wants_check_ins || held.notes.told_to_go_on)
            && !held.startable().is_empty()
    }

    /// The open plans that a turn's words are about: those that it took up or, failing that, all.
    fn concerned(&self, turn: &Turn) -> Vec<usize> {
        let open = (0..self.plans.len()).filter(|index| self.plans[*index].is_active());
        let (taken, others): (Vec<_>, Vec<_>) = open.partition(|index| turn.plans.contains(&self.plans[*index].id));
        if taken.is_empty() { others } else { taken }
    }

    fn label(&self, turn: &Turn) -> Label {
        turn.words().map_or(Label::Other, |words| classify(&self.memory.request.text, words))
    }

    pub(super) fn judge_turn(&mut self) {
        let Some(turn) = self.memory.turn.as_mut().filter(|turn| turn.stage != Stage::Judged) else { return };
        let judged = Turn { run: turn.run.clone(), stage: Stage::Judged, charged: true, ..turn.clone() };
        let mut turn = std::mem::replace(turn, Turn { reply: None, sent: None, ..judged });
        self.jot();
        self.reservations.retain(|reservation| reservation.parent.is_some());
        self.forget_gates(&turn);
        if self.memory.halted {
            return;
        }
        self.rescue_draft(&mut turn);
        let label = self.label(&turn);
        let concerned = self.concerned(&turn);
        for index in 0..self.plans.len() {
            let held = &self.plans[index];
            if held.is_closed() || (turn.origin.is_scheduled() && !turn.plans.contains(&held.id)) {
                continue;
            } else if held.is_called_off() {
                self.judge_called_off(index, &turn);
            } else if !held.is_active() {
                self.judge_finished(index, &turn, label);
            } else {
                self.judge_open(index, &turn, if concerned.contains(&index) { label } else { Label::Other });
            }
        }
        self.judge_promise(&turn, label);
    }

    /// A draft that was held back is delivered after all, when nothing came in its place.
    fn rescue_draft(&mut self, turn: &mut Turn) {
        let lost = |sent_back: &&SentBack| sent_back.honoured && !turn.private && turn.delivered().is_none();
        if let Some(SentBack { draft, .. }) = turn.sent_back.as_ref().filter(lost).filter(|_| !turn.worked) {
            self.notify(turn.route.clone().or(self.memory.request.route.clone()), draft.clone());
            turn.reply = Some(draft.clone());
        }
    }

    fn judge_open(&mut self, index: usize, turn: &Turn, label: Label) {
        let (now, no_room) = (self.now, self.room() == 0);
        let needless = self.needs_no_leave(&self.plans[index], turn);
        let held = &mut self.plans[index];
        if matches!(held.phase, Phase::Waiting { .. }) && turn.plans.contains(&held.id) && turn.delivered().is_none() {
            return self.alert(index);
        }
        if held.phase != Phase::Open {
            return;
        }
        let ignored = |sent_back: &SentBack| sent_back.reason == Reason::NeedlessQuestion && !sent_back.honoured;
        let needless = label == Label::Confirmation && (needless || turn.sent_back.as_ref().is_some_and(ignored));
        let can_start = !held.startable().is_empty();
        let at_rest = !held.has_workers() && held.notes.push.is_none();
        let asks = match label {
            Label::Question => true,
            // Nobody heard a private one, and there is nothing to give leave for while all that can run does.
            Label::Confirmation if turn.delivered().is_none() => held.notes.wants_check_ins,
            Label::Confirmation => !needless && (can_start || at_rest),
            Label::Promise | Label::Other => false,
        };

        if needless {
            held.note().told_to_go_on = true;
            held.push(Reason::NeedlessQuestion, now);
        } else if asks || (at_rest && held.notes.pause_ahead) {
            let question = turn.words().filter(|_| asks).map(last_paragraph).unwrap_or_default();
            held.enter(Phase::Waiting { question }, now);
            if turn.delivered().is_none() {
                self.alert(index);
            }
        } else if !at_rest || (can_start && no_room) {
            // The host's announcement of an end in mid-turn has been waiting for this moment.
            if let Some(push) = held.notes.push.as_ref().filter(|push| push.reason == Reason::WorkerEnded) {
                let due = push.due.max(now + ANNOUNCE_GRACE);
                held.note().push.iter_mut().for_each(|push| push.due = due);
            }
        } else if !can_start && label == Label::Other && turn.delivered().is_some() {
            // The agent has told the person of a dead end. The card now offers them the decision.
            held.note().alerted = true;
        } else {
            self.strike(index, turn, label);
        }
    }

    fn strike(&mut self, index: usize, turn: &Turn, label: Label) {
        let held = &mut self.plans[index];
        let notes = held.note();
        notes.strikes += u32::from(!turn.charged);
        notes.answered |= label == Label::Other && turn.delivered().is_some();
        if notes.strikes < STRIKES && !notes.unattended {
            held.push(Reason::Abandoned, self.now);
        } else {
            held.enter(Phase::Stalled, self.now);
            self.alert(index);
        }
    }

    fn judge_finished(&mut self, index: usize, turn: &Turn, label: Label) {
        let held = &mut self.plans[index];
        if held.has_workers() || !held.notes.unseen.is_empty() {
            let due = self.now + ANNOUNCE_GRACE;
            return held.note().push.iter_mut().for_each(|push| push.due = push.due.max(due));
        }
        let reached = turn.sent.is_some() || same_chat(held.route.as_ref(), turn.route.as_ref());
        let delivered = turn.delivered().is_some() && reached && label != Label::Promise;
        if delivered || held.notes.unattended || (held.notes.answered && !turn.worked) {
            held.note().closed = true;
            held.note().push = None;
        } else if !held.may_be_pushed() || held.notes.push.is_some() {
        } else if held.notes.closing_nudges < CLOSING_NUDGES || turn.charged {
            held.note().closing_nudges += u32::from(!turn.charged);
            held.push(Reason::ResultOwed, self.now);
        } else {
            self.close_undelivered(index);
        }
    }

    /// A stopped plan wakes nobody, so what the agent said of it in private is passed on.
    fn judge_called_off(&mut self, index: usize, turn: &Turn) {
        let held = &mut self.plans[index];
        let own_doing = matches!(held.phase, Phase::Cleared | Phase::Stopped { reason: StopReason::Agent });
        if own_doing || turn.origin == Origin::Person {
            held.note().closed = true;
        }
        if let Some(reply) = turn.reply.clone().filter(|_| own_doing && turn.delivered().is_none()) {
            self.notify(self.plans[index].route.clone(), reply);
        }
    }

    pub(super) fn close_undelivered(&mut self, index: usize) {
        let held = &mut self.plans[index];
        held.note().closed = true;
        let news = held.language().pick(
            "The work has ended, but the agent gave no result. Ask it for one.",
            "工作已结束，但智能体没有给出结果，可以直接问它。",
        );
        let (route, text) = (held.route.clone(), format!("{}: {news}", brief(&held.title, 80)));
        self.notify(route, text);
    }

    /// Tells the person, once, that the plan needs them.
    pub(super) fn alert(&mut self, index: usize) {
        let held = &mut self.plans[index];
        if let Some(notice) = PlanView::new(held, self.now).notice().filter(|_| !held.notes.alerted) {
            held.note().alerted = true;
            let (route, text) = (held.route.clone(), format!("{}: {notice}", brief(&held.title, 80)));
            self.notify(route, text);
        }
    }

    pub(super) fn interrupt_idle_plans(&mut self) {
        for index in 0..self.plans.len() {
            if self.plans[index].idle_deadline().is_some_and(|deadline| deadline <= self.now) {
                self.interrupt(index);
            }
        }
    }

    pub(super) fn interrupt(&mut self, index: usize) {
        let held = &mut self.plans[index];
        if held.is_active() {
            held.enter(Phase::Interrupted, self.now);
            self.alert(index);
        } else {
            held.note().push = None;
            self.close_undelivered(index);
        }
    }
}

impl Held {
    pub(super) fn idle_deadline(&self) -> Option<Timestamp> {
        let own_work = || self.items.iter().any(|item| item.record.own_work.is_some());
        let idle = self.phase == Phase::Open && !self.is_closed() && !self.has_workers() && !own_work();
        idle.then(|| self.updated_at + IDLE)
    }
}

/// A question usually ends the reply that holds it.
fn last_paragraph(words: &str) -> String {
    let asks = |paragraph: &&str| paragraph.contains(['?', '？']);
    let paragraph = words.rsplit("\n\n").find(asks).or(words.rsplit("\n\n").next()).unwrap_or(words);
    clip(paragraph.trim(), QUESTION_CHARS).into_owned()
}
