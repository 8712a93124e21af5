//! Counting what a plan costs.

use super::tracked::Shown;
use super::{Schedule, Tracked};
use crate::host::Usage;
use crate::{ExecutionId, PlanId};

impl Schedule {
    /// One pass of the main agent, shared evenly among the plans that its turn was for.
    pub fn charge(&mut self, plans: &[PlanId], usage: Option<Usage>) {
        let share = Usage::spent(usage, plans.len() as u64);
        for plan in self.plans.0.iter_mut().filter(|plan| plans.contains(&plan.id)) {
            // Only a receipt shows it.
            let shown = if plan.is_active() { Shown::Live } else { Shown::OnCard };
            // A plan from before the main agent was counted says so, rather than give part of the figure.
            plan.edit_figures(shown).spent.iter_mut().for_each(|spent| *spent = *spent + share);
        }
    }
}

impl Tracked {
    pub(super) fn charge_worker(&mut self, id: &ExecutionId, usage: Option<Usage>, shown: Shown) {
        if let Some(run) = self.edit_execution(id, shown) {
            run.tokens = run.tokens.into_iter().chain(usage.map(|usage| usage.tokens)).reduce(u64::saturating_add);
        }
        if let Some(notes) = self.edit_execution_notes(id, shown) {
            notes.spent = Some(notes.spent.unwrap_or_default() + Usage::spent(usage, 1));
        }
    }
}
