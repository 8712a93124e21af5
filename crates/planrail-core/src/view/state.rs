//! What people see of an item and of a plan, each derived in one place.

use super::Language;
use crate::plan::{ExecutionStatus, Mode, Phase, Plan, Status};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Running,
    Paused,
    Completed,
    Cancelled,
    Failed,
    Blocked,
    InProgress,
    Ready,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standing {
    Proposed,
    Waiting,
    /// Open items can never start, and nothing else can move.
    NeedsDecision,
    Stalled,
    Interrupted,
    Paused,
    Running,
    /// Open, with nothing running.
    Idle,
    Completed,
    /// Every item has ended, and some did not complete.
    Ended,
    Stopped,
    Cleared,
}

impl State {
    /// The first match wins.
    pub(super) fn derive(
        status: Status,
        executions: impl Iterator<Item = ExecutionStatus> + Clone,
        blocked: bool,
    ) -> State {
        let any = |wanted| executions.clone().any(|status| status == wanted);
        match status {
            _ if any(ExecutionStatus::Running) => State::Running,
            _ if any(ExecutionStatus::Paused) => State::Paused,
            Status::Completed => State::Completed,
            Status::Cancelled => State::Cancelled,
            Status::Failed => State::Failed,
            _ if blocked => State::Blocked,
            Status::InProgress => State::InProgress,
            Status::Pending => State::Ready,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.words().0
    }

    pub fn label(self, language: Language) -> &'static str {
        let (_, en, zh) = self.words();
        language.pick(en, zh)
    }

    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            State::Running => ("running", "Running", "运行中"),
            State::Paused => ("paused", "Paused", "已暂停"),
            State::Completed => ("completed", "Completed", "已完成"),
            State::Cancelled => ("cancelled", "Cancelled", "已取消"),
            State::Failed => ("failed", "Failed", "失败"),
            State::Blocked => ("blocked", "Blocked", "被阻塞"),
            State::InProgress => ("in_progress", "In progress", "进行中"),
            State::Ready => ("ready", "Ready", "就绪"),
        }
    }
}

impl From<ExecutionStatus> for State {
    fn from(status: ExecutionStatus) -> State {
        match status {
            ExecutionStatus::Running => State::Running,
            ExecutionStatus::Paused => State::Paused,
            ExecutionStatus::Completed => State::Completed,
            ExecutionStatus::Failed => State::Failed,
            ExecutionStatus::Cancelled => State::Cancelled,
        }
    }
}

impl Standing {
    pub fn of(plan: &Plan) -> Standing {
        match plan.phase {
            Phase::Dormant => Standing::unattended(plan),
            _ if plan.deserted_at().is_some() => Standing::given(plan, false).attended(plan.attendance()),
            _ => Standing::unattended(plan).attended(plan.attendance()),
        }
    }

    /// By what was saved alone, whatever has become of the plan's owner.
    pub fn unattended(plan: &Plan) -> Standing {
        let running = plan.executions.iter().any(|execution| execution.status == ExecutionStatus::Running)
            || plan.items.iter().any(|item| item.record.own_work.is_some());
        Standing::given(plan, running)
    }

    fn given(plan: &Plan, running: bool) -> Standing {
        let completed = plan.items.iter().all(|item| item.status == Status::Completed) && !plan.has_outdated_items();
        match plan.phase {
            Phase::Cleared => Standing::Cleared,
            Phase::Stopped { .. } => Standing::Stopped,
            _ if !plan.is_active() && running => Standing::Running,
            _ if completed => Standing::Completed,
            _ if !plan.is_active() => Standing::Ended,
            Phase::Proposed => Standing::Proposed,
            Phase::Paused => Standing::Paused,
            Phase::Waiting { .. } if plan.waits_for_a_word() && plan.is_unbegun() => Standing::Proposed,
            Phase::Waiting { .. } => Standing::Waiting,
            Phase::Stalled => Standing::Stalled,
            Phase::Interrupted => Standing::Interrupted,
            Phase::Dormant => Standing::Idle,
            Phase::Open if running => Standing::Running,
            Phase::Open if plan.hangs_on_approval() => Standing::Waiting,
            Phase::Open if plan.mode == Mode::Steered && plan.startable().is_empty() => Standing::NeedsDecision,
            Phase::Open => Standing::Idle,
        }
    }

    pub fn needs_person(self) -> bool {
        use Standing::*;
        matches!(self, Proposed | Waiting | NeedsDecision | Stalled | Interrupted | Paused)
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Standing::Completed | Standing::Ended | Standing::Stopped | Standing::Cleared)
    }

    pub fn as_str(self) -> &'static str {
        self.words().0
    }

    pub fn label(self, language: Language) -> &'static str {
        let (_, en, zh) = self.words();
        language.pick(en, zh)
    }

    fn words(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Standing::Proposed => ("proposed", "Proposed", "待批准"),
            Standing::Waiting => ("waiting", "Waiting for you", "在等你"),
            Standing::NeedsDecision => ("needs_decision", "Needs a decision", "需要决定"),
            Standing::Stalled => ("stalled", "Stalled", "已停滞"),
            Standing::Interrupted => ("interrupted", "Interrupted", "已中断"),
            Standing::Paused => ("paused", "Paused", "已暂停"),
            Standing::Running => ("running", "Running", "运行中"),
            Standing::Idle => ("idle", "Nothing is running", "没有任务在运行"),
            Standing::Completed => ("completed", "Completed", "已完成"),
            Standing::Ended => ("ended", "Ended", "已结束"),
            Standing::Stopped => ("stopped", "Stopped", "已停止"),
            Standing::Cleared => ("cleared", "Cleared", "已清除"),
        }
    }
}
