//! An item with a check is completed only on a pass that nothing has overtaken, and only then is it shown as checked.

use std::collections::BTreeSet;

use planrail_core::plan::Done;

use super::{Input, Rule, Step, Verdict, require};
use crate::shim::{Hook, Place};
use crate::story::check_of;

#[derive(Default)]
pub struct Proofs {
    /// By title and item. An item that is left out and written again keeps its pass.
    earned: BTreeSet<(usize, u8)>,
}

impl Rule for Proofs {
    fn check(&mut self, step: &Step) -> Verdict {
        for (before, plan) in step.changes() {
            let was_done = |id| before.and_then(|before| before.item(id)?.done);
            for item in plan.items.iter().filter(|item| item.done.is_some() && item.done != was_done(item.id)) {
                let is_checked = item.done == Some(Done::Checked);
                require!(Proof, is_checked == item.has_check, "item {} is {:?}", item.id, item.done);
                let last_worker = plan.runs.iter().rfind(|run| run.item == Some(item.id)).map(|run| run.worker);
                let writer = match step.input {
                    Input::Hook(Place::Main, Hook::Write { .. }) => Some(&step.agent.passes),
                    _ => None,
                };
                let mut passes = last_worker.map(|number| &step.workers[number].passes).into_iter().chain(writer);
                let has_passed = passes.any(|passes| passes.contains(&check_of(item.id)));
                let is_back = before.is_none_or(|before| before.item(item.id).is_none())
                    && self.earned.contains(&(plan.title, item.id));
                self.earned.extend(is_checked.then_some((plan.title, item.id)));
                require!(
                    Proof,
                    !is_checked || has_passed || is_back,
                    "item {} is shown as checked, and has no pass",
                    item.id
                );
            }
        }
        Ok(())
    }
}
