//! Subagents while they run: their tool calls, words and reports.

use std::collections::BTreeSet;

use serde_json::Value;

use super::tracked::Shown;
use super::{Schedule, report};
use crate::clock::{Moment, Now};
use crate::host::Context;
use crate::plan::{Activity, Execution, Plan, Pulse, Remark, Status};
use crate::record::Report;
use crate::{ExecutionId, ItemId, PlanId};

#[derive(Clone, Debug)]
pub(super) struct Worker {
    pub plan: PlanId,
    pub role: Role,
    /// The turn that announces its end posts nothing.
    pub private: bool,
    /// The start of the host under which it last gave a sign.
    pub boot: String,
    pub last_seen: Moment,
    pub attempt: Attempt,
}

#[derive(Clone, Debug)]
pub(super) enum Role {
    /// With the gist of the item that it was spawned for. Its execution forgets the item when that is dropped.
    Item { words: String },
    /// It has no item, and may write the plan.
    Delegate,
    /// Another subagent spawned it.
    Nested(ExecutionId),
}

/// Before this there is a reservation, and after it only the execution.
#[derive(Clone, Debug)]
pub(super) enum Attempt {
    Running(Evidence),
    /// The host has been asked to stop it so many times.
    Stopping {
        tries: u32,
    },
}

/// What has been seen of a running worker.
#[derive(Clone, Debug, Default)]
pub(super) struct Evidence {
    pub calls_in_flight: BTreeSet<String>,
    pub last_words: Option<String>,
    pub report: Option<Report>,
    /// The agent has been told that it once fell silent.
    pub stall_told: bool,
}

impl Worker {
    pub fn new(plan: PlanId, role: Role, private: bool, boot: &str, now: Now) -> Self {
        let attempt = Attempt::Running(Evidence::default());
        Worker { plan, role, private, boot: boot.to_owned(), last_seen: now.steady, attempt }
    }

    pub fn parent(&self) -> Option<&ExecutionId> {
        if let Role::Nested(parent) = &self.role { Some(parent) } else { None }
    }

    /// `None` once it has been told to stop.
    pub fn evidence(&self) -> Option<&Evidence> {
        if let Attempt::Running(evidence) = &self.attempt { Some(evidence) } else { None }
    }

    pub fn evidence_mut(&mut self) -> Option<&mut Evidence> {
        if let Attempt::Running(evidence) = &mut self.attempt { Some(evidence) } else { None }
    }
}

impl Schedule {
    pub fn has_worker(&self, id: &ExecutionId) -> bool {
        self.workers.contains_key(id)
    }

    pub fn is_delegate(&self, id: &ExecutionId) -> bool {
        let root = self.plan_of(id).and_then(|plan| self.workers.get(&plan.root_of(id)?.id));
        root.is_some_and(|worker| matches!(worker.role, Role::Delegate))
    }

    pub fn pass_began(&mut self, cx: Context, id: &ExecutionId) {
        self.sign_of_life(cx, id, |evidence, run| {
            run.pulse.activity = Activity::Thinking;
            evidence.calls_in_flight.clear();
        });
    }

    /// That may be the worker's end, or may lead to a retry. Only the run record can tell.
    pub fn pass_ended(&mut self, cx: Context, id: &ExecutionId) {
        if let Some(evidence) = self.workers.edit_live().get_mut(id).and_then(Worker::evidence_mut) {
            evidence.calls_in_flight.clear();
        }
        self.hurry_poll(cx.now);
    }

    /// `activity` is `None` for a call that a live line does not count.
    pub fn worker_calls(&mut self, cx: Context, id: &ExecutionId, call: String, activity: Option<&Activity>) {
        self.sign_of_life(cx, id, |evidence, run| {
            if let Some(activity) = activity.filter(|_| evidence.calls_in_flight.insert(call)) {
                run.pulse.step(activity.clone());
            }
        });
        let plan = self.plan_of(id).filter(|_| self.is_delegate(id)).map(|plan| plan.id.clone());
        if let Some((plan, activity)) = plan.zip(activity) {
            self.count_own_work(&plan, |pulse| pulse.step(activity.clone()));
        }
    }

    /// The activity stays until the next call: most calls are over before a card could show them.
    pub fn call_returned(&mut self, cx: Context, id: &ExecutionId, call: &str) {
        self.sign_of_life(cx, id, |evidence, _| _ = evidence.calls_in_flight.remove(call));
    }

    pub fn take_report(&mut self, id: &ExecutionId, arguments: &Value) -> Result<(), &'static str> {
        let report = Report::read(arguments)?;
        let evidence = self.workers.edit().get_mut(id).and_then(Worker::evidence_mut);
        evidence.ok_or("Not recorded: your item has ended. Give your result as your reply.")?.report = Some(report);
        Ok(())
    }

    pub fn worker_output(&mut self, id: &ExecutionId, text: &str, tokens: Option<u64>) {
        let words = report::keep(text);
        let Some(plan) = self.plan_of(id).map(|plan| plan.id.clone()) else { return };
        if let Some(evidence) = self.workers.edit_live().get_mut(id).and_then(Worker::evidence_mut) {
            evidence.last_words = words.clone().or(evidence.last_words.take());
        }
        let shown = if self.has_worker(id) { Shown::Live } else { Shown::OnCard };
        if let Some(run) = self.plans.get_mut(&plan).and_then(|plan| plan.edit_execution(id, shown)) {
            run.tokens = run.tokens.into_iter().chain(tokens).reduce(u64::saturating_add);
            if run.remark == Some(Remark::Assumed) {
                run.result = run.result.take().or(words);
            }
        }
    }

    fn sign_of_life(&mut self, cx: Context, id: &ExecutionId, change: impl FnOnce(&mut Evidence, &mut Execution)) {
        let Some(worker) = self.workers.edit_live().get_mut(id) else { return };
        worker.last_seen = cx.now.steady;
        worker.boot.clone_from(&self.boot);
        let Some(plan) = self.plans.get_mut(&worker.plan) else { return };
        let stalled = plan.execution(id).is_some_and(|run| run.remark == Some(Remark::Stalled));
        let run = plan.edit_execution(id, if stalled { Shown::OnCard } else { Shown::Live });
        if let Some((evidence, run)) = worker.evidence_mut().zip(run) {
            run.remark.take_if(|remark| *remark == Remark::Stalled);
            change(evidence, run);
        }
    }

    /// Moves the live line of the item that is in progress with no worker, and starts it if need be.
    pub fn count_own_work(&mut self, plan: &PlanId, change: impl Fn(&mut Pulse)) {
        let Some(plan) = self.plans.get_mut(plan) else { return };
        if let Some(record) = own_item(plan).and_then(|item| plan.edit_record(&item, Shown::Live)) {
            change(record.own_work.get_or_insert_default());
        }
    }

    /// Such a live line stops with the agent or the delegate that moved it.
    pub fn end_own_work(&mut self, agent_works_on: impl Fn(&PlanId) -> bool) {
        for plan in &mut self.plans.0 {
            let shown = plan.items.iter().filter(|item| item.record.own_work.is_some());
            let shown: Vec<ItemId> = shown.map(|item| item.id.clone()).collect();
            if shown.is_empty() {
                continue;
            }
            let delegated =
                plan.executions.iter().any(|run| run.status.is_live() && run.item.is_none() && run.parent.is_none());
            let current = own_item(plan).filter(|_| delegated || agent_works_on(&plan.id));
            for item in shown.iter().filter(|item| Some(*item) != current.as_ref()) {
                plan.edit_record(item, Shown::OnCard).into_iter().for_each(|record| record.own_work = None);
            }
        }
    }
}

fn own_item(plan: &Plan) -> Option<ItemId> {
    let busy = plan.busy_items();
    let item = plan.items.iter().find(|item| item.status == Status::InProgress && !busy.contains(&item.id));
    item.filter(|_| plan.is_active()).map(|item| item.id.clone())
}
