//! The order of the work, who does it, and what becomes of its results.

use planrail_core::PlanId;
use planrail_core::host::RunState;
use planrail_core::plan::{ExecutionStatus, Status};

use super::{Input, Rule, Step, Verdict, require};
use crate::actors::Worker;
use crate::shim::Hook;
use crate::sight::Seen;

#[derive(Default)]
pub struct Work {
    /// Spawns that planrail allowed for an item and has not yet shown as executions: plan, item and call.
    allowed: Vec<(PlanId, u8, String)>,
}

impl Rule for Work {
    fn crashed(&mut self, with_gateway: bool) {
        if with_gateway {
            self.allowed.clear();
        }
    }

    fn check(&mut self, step: &Step) -> Verdict {
        if let Some((plan, item, call)) = step.allowed_spawn() {
            require!(Order, !plan.is_blocked(item), "a spawn was allowed for blocked item {item}");
            let runs = |call: &str| step.workers.iter().any(|worker| worker.spawn.id == call && worker.state.is_live());
            let in_flight = self.allowed.iter().any(|other| (&other.0, other.1) == (&plan.id, item) && runs(&other.2));
            require!(OneWorker, plan.live_runs(item) == 0 && !in_flight, "a second spawn was allowed for item {item}");
            require!(Durable, plan.status(item) != Some(Status::Completed), "completed item {item} may run again");
            self.allowed.push((plan.id.clone(), item, call.to_owned()));
        }
        for (before, plan) in step.changes() {
            let shown = |call: &str| plan.runs.iter().any(|run| step.workers[run.worker].spawn.id == call);
            self.allowed.retain(|(_, _, call)| !shown(call));
            if let Some(before) = before {
                check_runs(before, plan, step.workers)?;
                check_items(before, plan, step)?;
            }
        }
        Ok(())
    }
}

fn check_runs(before: &Seen, plan: &Seen, workers: &[Worker]) -> Verdict {
    for (place, run) in plan.runs.iter().enumerate() {
        let (earlier, worker) = (before.runs.get(place), &workers[run.worker]);
        if let Some(item) = run.item {
            require!(Order, earlier.is_some() || !plan.is_blocked(item), "blocked item {item} has started");
            require!(OneWorker, plan.live_runs(item) <= 1, "item {item} has two workers");
        }
        if earlier.is_some_and(|earlier| earlier.status.is_live()) && !run.status.is_live() {
            let stopped = run.status == ExecutionStatus::Cancelled;
            require!(OneWorker, stopped || !worker.state.is_live(), "worker {} was ended while it runs", run.worker);
            // A call that returns after the report can still overtake the pass.
            let has_check = run.item.and_then(|id| plan.item(id)).is_some_and(|item| item.has_check);
            let lost = match worker.report {
                Some(("done", true)) => run.status == ExecutionStatus::Failed && !has_check,
                Some((_, true)) => run.status == ExecutionStatus::Completed,
                _ => false,
            };
            require!(Durable, !lost, "the report of worker {} was lost", run.worker);
        }
    }
    Ok(())
}

fn check_items(before: &Seen, plan: &Seen, step: &Step) -> Verdict {
    for item in plan.items.iter().filter(|item| before.status(item.id) != Some(item.status)) {
        let last_run = plan.runs.iter().rfind(|run| run.item == Some(item.id));
        let succeeded =
            |worker: &Worker| worker.state == RunState::Succeeded || worker.report.is_some_and(|it| it.0 == "done");
        let earned = matches!(step.input, Input::Hook(_, Hook::Write { .. }))
            || last_run.is_some_and(|run| succeeded(&step.workers[run.worker]));
        require!(Earned, item.status != Status::Completed || earned, "item {} was completed by nobody", item.id);
        let by_worker = last_run.is_some_and(|run| run.status == ExecutionStatus::Completed);
        let undone = before.status(item.id) == Some(Status::Completed) && item.status.is_open() && by_worker;
        let was_outdated = before.item(item.id).is_some_and(|item| item.outdated);
        require!(Durable, !undone || was_outdated, "a worker's completion of item {} was rolled back", item.id);
    }
    Ok(())
}
