//! What was built on a rejected result is out of date until somebody says redo or keep, and nothing runs on it.

use std::collections::BTreeMap;

use planrail_core::PlanId;
use planrail_core::plan::Status;

use super::{Input, Rule, Step, Verdict, require};
use crate::shim::Hook;
use crate::sight::Seen;

#[derive(Default)]
pub struct Rework {
    /// A bit for each item that is out of date, as reckoned here.
    outdated: BTreeMap<PlanId, u8>,
}

impl Rule for Rework {
    fn check(&mut self, step: &Step) -> Verdict {
        if let Some((plan, item, _)) = step.allowed_spawn() {
            require!(Rework, !self.rests_on_outdated(plan, item), "a spawn was allowed on an out-of-date result");
        }
        for (before, plan) in step.changes() {
            let Some(before) = before else { continue };
            self.follow_decisions(plan, step)?;
            let is_taken_back =
                |id| before.status(id) == Some(Status::Completed) && plan.status(id).is_some_and(Status::is_open);
            let downstream = downstream(plan, bits(plan, is_taken_back));
            let outdated = self.outdated.entry(plan.id.clone()).or_default();
            *outdated |= downstream & completed(before) & completed(plan);
            for item in &plan.items {
                require!(Rework, item.outdated || *outdated >> item.id & 1 == 0, "item {} passes for current", item.id);
                let is_undermined = downstream >> item.id & 1 == 1;
                require!(
                    Rework,
                    !is_undermined || plan.live_runs(item.id) == 0,
                    "item {} runs on, on a rejected result",
                    item.id
                );
            }
            for item in
                plan.runs.iter().skip(before.runs.len()).filter(|run| run.status.is_live()).filter_map(|run| run.item)
            {
                require!(
                    Rework,
                    !self.rests_on_outdated(plan, item),
                    "item {item} has started on an out-of-date result"
                );
            }
        }
        Ok(())
    }
}

impl Rework {
    fn follow_decisions(&mut self, plan: &Seen, step: &Step) -> Verdict {
        let Some(outdated) = self.outdated.get_mut(&plan.id) else { return Ok(()) };
        let is_commanded = step.commander().is_some_and(|person| plan.obeys(person));
        let write = if let Input::Hook(_, Hook::Write { arguments, .. }) = step.input { Some(arguments) } else { None };
        let reopened = *outdated & bits(plan, |id| plan.status(id) != Some(Status::Completed));
        require!(
            Rework,
            reopened == 0 || is_commanded || write.is_some(),
            "an out-of-date item was reopened by nobody"
        );
        *outdated &= completed(plan);
        if is_commanded || write.is_some_and(|arguments| arguments["items"][0]["keep"] == true) {
            *outdated &= bits(plan, |id| plan.item(id).is_some_and(|item| item.outdated));
        }
        Ok(())
    }

    fn rests_on_outdated(&self, plan: &Seen, item: u8) -> bool {
        plan.item(item).zip(self.outdated.get(&plan.id)).is_some_and(|(item, outdated)| item.after & outdated != 0)
    }
}

fn bits(plan: &Seen, holds: impl Fn(u8) -> bool) -> u8 {
    plan.items.iter().filter(|item| holds(item.id)).map(|item| 1 << item.id).sum()
}

fn completed(plan: &Seen) -> u8 {
    bits(plan, |id| plan.status(id) == Some(Status::Completed))
}

fn downstream(plan: &Seen, roots: u8) -> u8 {
    let widen = |found: u8| bits(plan, |id| plan.item(id).is_some_and(|item| item.after & (roots | found) != 0));
    plan.items.iter().fold(0, |found, _| widen(found))
}
