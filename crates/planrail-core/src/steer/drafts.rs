//! A reply on its way out, which can still be sent back.

use super::held::Held;
use super::pushes::Reason;
use super::turn::{SentBack, Turn};
use super::{Reply, Session, prompt};
use crate::classify::Label;
use crate::plan::Fact;

impl Session {
    /// Sends an empty promise or a needless question back, once a turn.
    pub(super) fn review_draft(&mut self, run: &str, text: &str) -> Reply {
        self.own_output(run, text);
        self.remember_turn();
        let Some(turn) = self.turn().filter(|turn| turn.run == run).cloned() else { return Reply::None };
        if turn.sent_back.is_some() || turn.origin.is_scheduled() || self.memory.halted {
            return Reply::None;
        }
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

    pub(super) fn needs_no_leave(&self, held: &Held, turn: &Turn) -> bool {
        self.settings.confirmation_guard
            && held.may_be_pushed()
            && !(turn.gated || held.notes.wants_check_ins || held.notes.told_to_go_on)
            && !held.startable().is_empty()
    }

    /// A draft that was held back is delivered after all, when nothing came in its place.
    pub(super) fn rescue_draft(&mut self, turn: &mut Turn) {
        let replaced = turn.delivered().is_some() || turn.worked;
        if replaced || turn.private {
            return;
        }
        if let Some(SentBack { draft, honoured: true, .. }) = &turn.sent_back {
            self.notify(turn.route.clone().or(self.memory.request.route.clone()), draft.clone());
            turn.reply = Some(draft.clone());
        }
    }
}
