//! A session's subagents as they stand in memory, which has those without a plan too, and costs no read of the store.

use planrail_core::plan::Execution;
use planrail_core::{ExecutionId, PlanId, observed};

use super::Tracker;
use crate::conversation::{Conversation, Stop};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Subagent {
    /// As last reported, even if its agent has gone since.
    pub execution: Execution,
    /// The stored plan that has it.
    pub plan: Option<PlanId>,
    /// It is live, and can be stopped by itself.
    pub can_be_stopped: bool,
    pub is_in_background: bool,
    pub(crate) is_of_this_turn: bool,
}

impl Tracker {
    /// For each call, the subagent that it started.
    pub(crate) fn subagents(&self, session_id: &str, calls: &[&str]) -> Vec<Subagent> {
        let of = |it: &Conversation| {
            calls.iter().filter_map(|call| it.session.subagent(call)).map(|found| describe(it, found)).collect()
        };
        self.with(session_id, of).unwrap_or_default()
    }

    /// Those that the main agent started, and that have not ended.
    pub(crate) fn live_subagents(&self, session_id: &str) -> Vec<Subagent> {
        let of = |it: &Conversation| {
            let live = it.session.live_subagents().filter(|found| found.execution.parent.is_none());
            live.filter(|_| it.gone_at.is_none()).map(|found| describe(it, found)).collect()
        };
        self.with(session_id, of).unwrap_or_default()
    }

    pub(crate) fn stop_of(&self, session_id: &str, execution: &ExecutionId) -> Option<Stop> {
        self.with(session_id, |conversation| conversation.stop_of(execution))?
    }

    fn with<T>(&self, session_id: &str, read: impl FnOnce(&Conversation) -> T) -> Option<T> {
        let observer = &self.shared.lock().observer;
        Some(read(&observer.conversations[observer.find(session_id)?]))
    }
}

fn describe(conversation: &Conversation, found: observed::Subagent) -> Subagent {
    let observed::Subagent { execution, plan, is_in_background, is_of_this_turn, .. } = found;
    let can_be_stopped = execution.status.is_live() && conversation.stop_of(&execution.id).is_some();
    Subagent {
        execution,
        plan: plan.filter(|_| !conversation.is_hooked),
        can_be_stopped,
        is_in_background,
        is_of_this_turn,
    }
}
