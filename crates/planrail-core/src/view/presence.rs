//! How a plan is shown when its owner works, asks, or has gone.
//!
//! [`State`] has no variant for interrupted work. Such work is [`State::Paused`], since it has not ended and does not
//! move, and the labels here say why.

use super::{ExecutionView, ItemView, Language, PlanView, Standing, State};
use crate::hosts::terminal::KEY_PREFIX;
use crate::plan::{Attendance, Doing, ExecutionStatus, Mode, Phase, Plan};
use crate::text::brief;

impl Standing {
    /// How a plan stands that would stand as `self` with nothing known of its owner.
    pub fn attended(self, attendance: Option<&Attendance>) -> Standing {
        match (self, attendance) {
            _ if self.has_ended() => self,
            (_, Some(Attendance::Gone(_))) => Standing::Interrupted,
            (Standing::Idle, Some(Attendance::Present(Doing::Working))) => Standing::Running,
            (Standing::Idle | Standing::Running, Some(Attendance::Present(Doing::Asking(_)))) => Standing::Waiting,
            _ => self,
        }
    }
}

impl Language {
    /// Of a session that waits for a permission or an answer: "Waiting for you: Run `npm test`".
    pub fn asking(self, words: &str) -> String {
        match brief(words, 300) {
            words if words.is_empty() => self.pick("Waiting for your permission or answer.", "在等你批准或答复").into(),
            words => format!("{}{words}", self.pick("Waiting for you: ", "在等你：")),
        }
    }

    pub fn interrupted(self) -> &'static str {
        Standing::Interrupted.label(self)
    }
}

impl<'a> PlanView<'a> {
    /// The command line that takes a plan up again when its owner has gone, if its host gave one.
    pub fn resume_command(&self) -> Option<&'a str> {
        self.plan
            .resume_command()
            .filter(|_| self.standing == Standing::Interrupted && self.plan.deserted_at().is_some())
    }

    /// It still does, whoever takes it up.
    fn what_it_waited_for(&self) -> Option<String> {
        let (language, approvals) = (self.language, self.plan.awaiting_approval());
        match &self.plan.phase {
            Phase::Waiting { question } if !question.is_empty() => Some(language.asking(question)),
            Phase::Paused => Some(language.pick("You had paused it.", "你此前暂停了它。").to_owned()),
            _ => (!approvals.is_empty()).then(|| PlanView::request_for_approval(self.plan, approvals)),
        }
    }

    /// Takes the place of any other notice.
    pub(super) fn notice_of_presence(&self) -> Option<String> {
        let say = |en: &str, zh: &str| Some(self.language.pick(en, zh).to_owned());
        match self.plan.attendance().filter(|_| self.standing.needs_person())? {
            Attendance::Present(Doing::Asking(words)) => Some(self.language.asking(words)),
            Attendance::Present(_) => None,
            Attendance::Gone(_) if is_in_a_chat(self.plan) => say(
                "Interrupted: the gateway is not running. The plan is taken up when it is back.",
                "已中断：网关没有运行，恢复后会接着处理",
            ),
            Attendance::Gone(_) => {
                let gone = self.language.pick(
                    "Interrupted: its agent's session has ended. Resume that session to go on.",
                    "已中断：智能体的会话已结束，恢复该会话即可继续",
                );
                Some(self.what_it_waited_for().map_or(gone.to_owned(), |wait| format!("{gone} {wait}")))
            }
        }
    }
}

impl ItemView<'_> {
    /// It was under way when the plan's owner left or died.
    pub fn is_interrupted(&self) -> bool {
        let is_paused = |view: &ExecutionView| view.execution.status == ExecutionStatus::Paused;
        self.state == State::Paused
            && (self.executions.iter().any(ExecutionView::is_interrupted) || !self.executions.iter().any(is_paused))
    }

    /// The label of its state, or "Interrupted".
    pub fn state_label(&self, language: Language) -> &'static str {
        if self.is_interrupted() { language.interrupted() } else { self.state.label(language) }
    }
}

impl ExecutionView<'_> {
    /// It was running when the plan's owner left or died.
    pub fn is_interrupted(&self) -> bool {
        self.execution.status == ExecutionStatus::Running && self.live.is_none()
    }

    /// The state to draw. The execution's own status is what its host last said.
    pub fn state(&self) -> State {
        if self.is_interrupted() { State::Paused } else { self.execution.status.into() }
    }

    /// The label of its state, or "Interrupted".
    pub fn state_label(&self, language: Language) -> &'static str {
        if self.is_interrupted() { language.interrupted() } else { self.state().label(language) }
    }
}

/// People reach its agent through a gateway, and not in a terminal or an editor.
pub(super) fn is_in_a_chat(plan: &Plan) -> bool {
    plan.mode == Mode::Steered && !plan.session.starts_with(KEY_PREFIX)
}
