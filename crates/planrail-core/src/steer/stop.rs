//! Stopping plans and their workers.

use std::collections::HashSet;
use std::time::Duration;

use super::{Effect, Origin, Sender, Session};
use crate::plan::{Execution, ExecutionStatus, Fact, Phase, Remark, Status, StopReason};
use crate::{ExecutionId, ItemId};

/// The host kills the workers before it passes a stop on. A kill and a stop this close together are one thing.
const SAME_STOP: Duration = Duration::from_secs(30);
const STOP_TRIES: u32 = 5;

pub(super) fn was_stopped(execution: &Execution) -> bool {
    execution.status == ExecutionStatus::Cancelled && execution.remark != Some(Remark::NeedsInput)
}

impl Session {
    pub(super) fn stop_heard(&mut self, sender: &Sender) {
        let mut heeded = sender.may_steer(self.memory.request.route.as_ref());
        for index in 0..self.plans.len() {
            let held = &self.plans[index];
            // The host has its own list of who may stop it. If it killed the workers, the sender is on that list.
            let host_obeyed = held.notes.killed.iter().any(|(_, at)| self.now.since(*at) <= SAME_STOP);
            if host_obeyed || sender.may_steer(held.route.as_ref()) {
                self.stop_plan(index, StopReason::Person);
                heeded = true;
            }
        }
        if heeded {
            self.halt();
        }
        self.remember().stop_heard_at = Some(self.now);
    }

    /// Returns whether a person did it. Not every way to press Stop is passed on, so any kill but the agent's own counts.
    pub(super) fn worker_killed(&mut self, index: usize, id: &ExecutionId) -> bool {
        let now = self.now;
        let killed = &mut self.plans[index].note().killed;
        killed.retain(|(_, at)| now.since(*at) <= SAME_STOP);
        killed.push((id.clone(), now));
        let explained = self.memory.stop_heard_at.is_some_and(|at| now.since(at) <= SAME_STOP);
        if explained {
            self.stop_plan(index, StopReason::Person);
            self.halt();
            return true;
        }
        let by_agent = self.memory.turn.as_ref().is_some_and(|turn| turn.may_have_killed);
        let held = &mut self.plans[index];
        if !by_agent && held.phase == Phase::Open {
            let question = held.language().pick("A worker was stopped. Go on?", "有子任务被停止了，要继续吗？");
            held.enter(Phase::Waiting { question: question.to_owned() }, now);
            held.note().alerted = true;
        }
        !by_agent
    }

    pub(super) fn reset(&mut self) {
        for index in 0..self.plans.len() {
            self.stop_plan(index, StopReason::SessionReset);
            // The new conversation has never heard of it.
            self.plans[index].close();
        }
        self.halt();
        let memory = self.remember();
        memory.gated.clear();
        (memory.refused_spawns, memory.request) = (0, Default::default());
    }

    /// Until the person writes again, no promise is pushed for and no plan is made.
    pub(super) fn halt(&mut self) {
        self.drop_promise();
        let memory = self.remember();
        memory.halted = true;
        if let Some(turn) =
            memory.turn.as_mut().filter(|turn| matches!(turn.origin, Origin::Person | Origin::Heartbeat))
        {
            turn.origin = Origin::Host;
        }
    }

    pub(super) fn stop_plan(&mut self, index: usize, reason: StopReason) {
        // A plan that is over can still have a subagent, spawned while planrail was down.
        self.stop_workers(index, |_| true);
        let held = &self.plans[index];
        let never_began = held.phase == Phase::Dormant && reason == StopReason::Person;
        if held.is_closed() || held.is_called_off() || never_began {
            return;
        }
        self.call_off_spawns(index);
        let (held, now) = (&mut self.plans[index], self.now);
        let mut unfinished: Vec<ItemId> =
            held.items.iter().filter(|item| item.status.is_open()).map(|item| item.id.clone()).collect();
        for (id, _) in std::mem::take(&mut held.note().killed).iter().filter(|(_, at)| now.since(*at) <= SAME_STOP) {
            let Some(run) = held.edit().execution_mut(id) else { continue };
            (run.status, run.result) = (ExecutionStatus::Cancelled, None);
            let item = run.item.clone();
            unfinished
                .extend(item.filter(|item| held.items.get(item).is_some_and(|item| item.status == Status::Failed)));
        }
        if unfinished.is_empty() && reason != StopReason::Agent {
            // All its work was done. The receipt stays, and nobody is woken for the result.
            return held.close();
        }
        unfinished.iter().for_each(|item| held.mark(item, Status::Cancelled, now));
        held.enter(Phase::Stopped { reason }, now);
        held.edit().commands += 1;
    }

    /// Stops the workers whose item `is_unwanted`, and all that they have spawned.
    pub(super) fn stop_workers(&mut self, index: usize, is_unwanted: impl Fn(Option<&ItemId>) -> bool) {
        let mut doomed: HashSet<&ExecutionId> = HashSet::new();
        let mut live = Vec::new();
        // A parent comes before its children.
        for run in &self.plans[index].executions {
            if run.parent.as_ref().map_or_else(|| is_unwanted(run.item.as_ref()), |parent| doomed.contains(parent)) {
                doomed.insert(&run.id);
                live.extend(run.status.is_live().then(|| run.id.clone()));
            }
        }
        live.iter().rev().for_each(|id| self.stop_worker(index, id));
    }

    pub(super) fn stop_worker(&mut self, index: usize, id: &ExecutionId) {
        let (held, now) = (&mut self.plans[index], self.now);
        if let Some(run) = held.edit().execution_mut(id) {
            (run.status, run.ended_at, run.remark) = (ExecutionStatus::Cancelled, Some(now), None);
            held.record(Fact::ExecutionEnded { execution: id.clone(), status: ExecutionStatus::Cancelled }, now);
        }
        self.poll.hurry(now);
        self.confirm_stop(id, true);
    }

    /// Asks the host again while the worker still runs, and at last names it as one that would not stop.
    pub(super) fn confirm_stop(&mut self, id: &ExecutionId, still_runs: bool) {
        let Some(mut worker) = self.remember().workers.remove(id) else { return };
        if still_runs && worker.stop_tries < STOP_TRIES {
            worker.stop_tries += 1;
            self.effects.push(Effect::StopChild { parent: self.parent_of(&worker), child: id.as_str().into() });
            self.memory.workers.insert(id.clone(), worker);
        } else if let Some(index) = self.position(&worker.plan).filter(|_| still_runs) {
            // The card has a line for each item, and none for a nested worker.
            let root = self.root_of(index, id).map(|root| root.id.clone());
            for id in root.iter().chain([id]) {
                let run = self.plans[index].edit().execution_mut(id);
                run.into_iter().for_each(|run| run.remark = Some(Remark::Unstoppable));
            }
        }
    }
}
