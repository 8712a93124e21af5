//! An item that needs approval starts only on the word of its plan's people, and each attempt needs its own.

use std::collections::{BTreeMap, BTreeSet};

use planrail_core::PlanId;
use planrail_core::plan::ExecutionStatus;

use super::{Rule, Step, Verdict, require};
use crate::shim::Hook;
use crate::story::GUARDED_ITEM;

#[derive(Default)]
pub struct Approvals {
    /// The step since which each plan's guarded item has waited for approval.
    asked_at: BTreeMap<PlanId, u32>,
    /// The plans whose people may have approved it since its last attempt.
    given: BTreeSet<PlanId>,
}

impl Rule for Approvals {
    fn check(&mut self, step: &Step) -> Verdict {
        if let Some((plan, GUARDED_ITEM, _)) = step.allowed_spawn() {
            require!(Approval, self.given.contains(&plan.id), "a spawn was allowed for an item that nobody approved");
        }
        let passes_on = matches!(step.own(), Some(Hook::Write { arguments, .. }) if !arguments["approved"].is_null());
        for plan in step.after {
            let has_answered = |at: &u32| step.turn.writers_since(*at).any(|person| plan.listens_to(person));
            let is_passed_on = passes_on && self.asked_at.get(&plan.id).is_some_and(has_answered);
            if is_passed_on || step.commander().is_some_and(|person| plan.obeys(person)) {
                self.given.insert(plan.id.clone());
            }
        }
        for (plan, ..) in step.own_starts().filter(|(_, item, _)| *item == GUARDED_ITEM) {
            require!(Approval, self.given.contains(&plan.id), "planrail started an item that nobody approved");
        }
        for (before, plan) in step.changes() {
            if plan.awaits_approval && !before.is_some_and(|before| before.awaits_approval) {
                self.asked_at.insert(plan.id.clone(), step.number);
            }
            let mut runs = plan.runs.iter().zip(before.into_iter().flat_map(|before| &before.runs));
            let has_failed = |status| status == ExecutionStatus::Failed;
            let is_used_up =
                runs.any(|(run, was)| run.item == Some(GUARDED_ITEM) && has_failed(run.status) && was.status.is_live());
            if is_used_up {
                self.given.remove(&plan.id);
            }
        }
        Ok(())
    }
}
