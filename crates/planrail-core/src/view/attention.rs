//! Which failures still call for the person, and which are history.

use super::{ItemView, Language, PlanView};
use crate::plan::{Execution, ExecutionStatus, Item, Remark, Status};

impl Language {
    pub fn needs_attention(self) -> &'static str {
        self.pick("Needs attention", "需要关注")
    }
}

impl<'a> PlanView<'a> {
    /// Whether a list of plans should mark this one.
    pub fn calls_for_attention(&self) -> bool {
        self.blocking_failure().is_some() || self.items.iter().any(ItemView::calls_for_attention)
    }

    /// The first failed step that an open one waits for.
    pub fn blocking_failure(&self) -> Option<&'a Item> {
        let open = self.items.iter().filter(|view| view.item.status.is_open() && !self.standing.has_ended());
        open.flat_map(|view| &view.waits_for).find(|item| item.status == Status::Failed).copied()
    }
}

impl ItemView<'_> {
    /// Whether to say "Needs attention": work on it failed, and was neither tried again nor called off.
    ///
    /// The field `needs_attention` is wider. It is what the JSON gives, and also counts what has been dealt with.
    pub fn calls_for_attention(&self) -> bool {
        let runs = || self.executions.iter().map(|view| view.execution);
        let is_open_failure = |run: &Execution| match run.status {
            // Nothing went wrong with the work itself, and it is taken up again.
            ExecutionStatus::Failed if run.remark == Some(Remark::Interrupted) => self.item.status == Status::Failed,
            ExecutionStatus::Failed => true,
            ExecutionStatus::Cancelled => run.remark == Some(Remark::NeedsInput),
            _ => false,
        };
        let last_start = runs().enumerate().map(|(at, run)| (run.started_at, at)).max();
        let was_tried_again =
            |at: usize, run: &Execution| last_start > Some((run.ended_at.unwrap_or(run.started_at), at));
        let is_unsettled = |(at, run)| is_open_failure(run) && !was_tried_again(at, run);
        runs().any(|run| run.remark == Some(Remark::Unstoppable) && self.needs_attention)
            || (self.item.status != Status::Cancelled && self.needs_attention && runs().enumerate().any(is_unsettled))
    }

    /// "second attempt", to show quietly beside a step whose earlier attempts did not succeed.
    pub fn retry_note(&self, language: Language) -> Option<String> {
        let (last, earlier) = self.executions.split_last()?;
        let came_to_nothing = |run: &&Execution| {
            matches!(run.status, ExecutionStatus::Failed | ExecutionStatus::Cancelled)
                && run.ended_at <= Some(last.execution.started_at)
        };
        let attempt = 1 + earlier.iter().map(|view| view.execution).filter(came_to_nothing).count();
        let english = match attempt {
            1 => return None,
            2 => "second attempt".to_owned(),
            3 => "third attempt".to_owned(),
            _ => format!("attempt {attempt}"),
        };
        Some(language.pick(english, format!("第 {attempt} 次尝试")))
    }
}
