//! How far each item can be trusted, in words that need no legend.

use super::{ExecutionView, ItemView, PlanView, Standing, State};
use crate::plan::{CheckEdit, Done, Execution, ExecutionStatus, Rework, Status, ToolCall};
use crate::text::brief;

impl<'a> PlanView<'a> {
    pub fn done(&self, view: &ItemView) -> Option<Done> {
        self.plan.done(view.item, view.last_attempt())
    }

    /// Of a completed item: "check passed", "reported done", "assumed done", "out of date".
    pub fn verdict(&self, view: &ItemView) -> Option<&'static str> {
        let (en, zh) = match self.done(view)? {
            _ if self.plan.is_outdated(&view.item.id) => ("out of date", "已过时"),
            Done::Checked => ("check passed", "检查通过"),
            Done::Reported => ("reported done", "自报完成"),
            Done::Unchecked => ("reported done, check not run", "自报完成，未能检查"),
            Done::Assumed => ("assumed done", "推定完成"),
        };
        Some(self.language.pick(en, zh))
    }

    /// It is completed, and the person should not rely on that.
    pub fn is_in_doubt(&self, view: &ItemView) -> bool {
        self.done(view) == Some(Done::Assumed) || self.plan.is_outdated(&view.item.id)
    }

    /// What there is to say of an item beyond how it stands: its approval, its check, and why it was sent back.
    pub fn terms(&self, view: &ItemView) -> Option<String> {
        let (notes, language) = (self.plan.notes.items.get(&view.item.id)?, self.language);
        let say = |en: &str, zh: &str| language.pick(en, zh).to_owned();
        let needs_approval = view.item.status.is_open() && self.plan.needs_approval(&view.item.id);
        let approval = needs_approval.then(|| match view.state {
            State::Blocked => say("Will ask you first", "开始前会先问你"),
            _ => say("Needs your approval", "需要你批准"),
        });
        // The person sees a command before they agree to its being run.
        let check = notes.check.as_ref().filter(|_| needs_approval || self.standing == Standing::Proposed);
        let check = check.map(|check| say("Check: ", "检查：") + check);
        let edit = notes.check_edit.map(|edit| match edit {
            CheckEdit::Changed => say("Its check was changed after work began", "开始之后检查被改过"),
            CheckEdit::Removed => say("Its check was removed after work began", "开始之后检查被删除"),
        });
        let rework = notes.rework.as_ref().filter(|_| matches!(view.item.status, Status::Pending | Status::Failed));
        let rework = rework.map(|rework| match rework {
            Rework::Rejected { reason } if reason.is_empty() => say("Sent back", "已退回"),
            Rework::Rejected { reason } => say("Sent back: ", "已退回：") + &brief(reason, 100),
            Rework::Undermined { .. } => say("To be done again", "需要重做"),
        });
        let parts: Vec<String> = [approval, edit, rework, check].into_iter().flatten().collect();
        (!parts.is_empty()).then(|| parts.join(" · "))
    }

    /// The files and links that a completed item's worker says it made.
    pub fn files(&self, view: &ItemView<'a>) -> &'a [String] {
        view.last_attempt().filter(|_| view.item.status == Status::Completed).map_or(&[], |run| self.files_of(run))
    }

    pub fn files_of(&self, execution: &Execution) -> &'a [String] {
        self.plan.notes_of(execution).map_or(&[], |notes| &notes.files)
    }

    /// Why an attempt's result was rejected. It is empty if no reason was given.
    pub fn rejection(&self, execution: &Execution) -> Option<&'a str> {
        self.plan.notes_of(execution)?.rejected.as_deref()
    }

    /// "Completed", "Failed", "Rejected", "Interrupted".
    pub fn state_of(&self, execution: &Execution) -> &'static str {
        match self.rejection(execution) {
            Some(_) => self.language.pick("Rejected", "已退回"),
            None if execution.status == ExecutionStatus::Running && self.plan.deserted_at().is_some() => {
                self.language.interrupted()
            }
            None => State::from(execution.status).label(self.language),
        }
    }

    /// [`ExecutionView::summary`], which also tells a rejection from a failure.
    pub fn summary_of(&self, view: &ExecutionView) -> String {
        view.summary_as(self.state_of(view.execution), self.language)
    }

    /// A steered worker's latest tool calls, oldest first.
    pub fn calls(&self, execution: &Execution) -> impl Iterator<Item = &'a ToolCall> + use<'a> {
        self.plan.notes_of(execution).into_iter().flat_map(|notes| &notes.calls)
    }

    /// "1 assumed", "2 out of date".
    pub(super) fn doubts(&self) -> Vec<String> {
        let outdated = self.plan.outdated_items().count();
        let assumed = self.items.iter().filter(|view| self.is_in_doubt(view)).count() - outdated;
        let counts = [(assumed, "assumed", "项为推定"), (outdated, "out of date", "项已过时")];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        counts.map(|(count, en, zh)| format!("{count} {}", self.language.pick(en, zh))).collect()
    }
}
