//! Asking the agent's own model what a reply means. Its verdict can cause a nudge or withhold one, and nothing else.

use std::time::Duration;

use planrail_classify::judge::{question, verdict};

use super::Supervisor;
use super::meaning::{Meaning, mark_of_words};
use super::turn::Turn;
use crate::host::Effect;
use crate::record::{Allowance, Consultation, ConsultationState};

const QUESTIONS_A_DAY: u32 = 100;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

impl Supervisor<'_> {
    /// The turn has ended, or fallen silent. It is judged, unless a verdict is worth waiting for.
    pub fn turn_is_due(&mut self) {
        let ended = self.state.turn.clone().filter(|turn| !turn.is_running() && self.may_consult(turn));
        match ended.filter(|turn| self.hangs_on_words(turn)) {
            Some(turn) => self.consult(&turn),
            None => self.judge_turn(),
        }
    }

    pub fn consulted(&mut self, run: &str, answer: Option<&str>) {
        let state = answer.and_then(verdict).map(|verdict| ConsultationState::Answered(verdict.as_str().to_owned()));
        if let Some(turn) = self.state.turn.edit().as_mut().filter(|turn| turn.run() == run) {
            turn.consulted(state.unwrap_or(ConsultationState::Failed));
        }
    }

    pub(super) fn may_consult(&self, turn: &Turn) -> bool {
        let Allowance { spent, renews_at } = *self.state.consultations;
        let has_allowance = spent < QUESTIONS_A_DAY || self.cx.now.steady >= renews_at;
        self.cx.host.abilities.consults && has_allowance && turn.consultation().is_none() && !turn.was_aborted()
    }

    pub(super) fn consult(&mut self, turn: &Turn) {
        let now = self.cx.now;
        let allowance = self.state.consultations.edit();
        if now.steady >= allowance.renews_at {
            *allowance = Allowance { spent: 0, renews_at: now + DAY };
        }
        allowance.spent += 1;
        let question = question(self.request_of(turn), turn.words().unwrap_or_default());
        self.outbox.effects.push(Effect::Consult { run: turn.run().to_owned(), question });
        let state = ConsultationState::Awaited { until: now + self.cx.host.timing.verdict };
        let consultation = Consultation { words: mark_of_words(turn), state };
        self.state.turn.edit().as_mut().into_iter().for_each(|turn| turn.consults(consultation.clone()));
    }

    /// Whether a verdict could decide between a nudge and none. If not, the facts settle the turn.
    fn hangs_on_words(&self, turn: &Turn) -> bool {
        let sense = self.sense_of(turn);
        let rights = self.state.rights_of(turn);
        let concerned = self.concerned(turn);
        let plans = concerned.iter().filter_map(|id| self.schedule.plan(id).zip(self.state.watches.get(id)));
        let mut plans = plans.filter(|(plan, _)| self.is_judged_in(plan, turn, &rights) && self.may_be_nudged(plan));
        let of_plan = plans.any(|(plan, watch)| match sense.meaning {
            Meaning::Question => false,
            Meaning::MaybeQuestion => true,
            Meaning::Leave => self.could_do_without_leave(plan, turn),
            Meaning::Silence if turn.has_failed() || watch.has_evidence(sense, turn) => false,
            _ => watch.is_left_to_words(plan),
        });
        of_plan || (turn.delivered().is_some() && self.promise_hangs_on_words(turn, sense))
    }
}
