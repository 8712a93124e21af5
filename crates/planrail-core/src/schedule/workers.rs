//! Subagents while they run: their tool calls, words and reports.

use std::collections::{BTreeSet, VecDeque};

use serde_json::Value;

use super::report::Unrecorded;
use super::tracked::Shown;
use super::{Schedule, report};
use crate::clock::{Moment, Now};
use crate::host::{Context, Tool, ToolKind, Usage};
use crate::plan::{Activity, Execution, Plan, Pulse, Remark, Status, ToolCall};
use crate::record::{Doubt, LastPass, Launch, Report, Verdict, Witness};
use crate::text::brief;
use crate::{ExecutionId, ItemId, PlanId};

/// So that a long run costs no more to store than a short one.
const CALLS_KEPT: usize = 100;

#[derive(Clone, Debug)]
pub(super) struct Worker {
    pub plan: PlanId,
    pub role: Role,
    pub launch: Launch,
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
    Running(Box<Evidence>),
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
    pub witness: Witness,
    pub doubt: Option<Doubt>,
    pub last_pass: LastPass,
    /// Its item has been edited, and it has not been told.
    pub item_changed: bool,
}

impl Evidence {
    /// What it has reported was of the item as it was.
    fn hear_of_change(&mut self) {
        if std::mem::take(&mut self.item_changed) {
            self.report = None;
        }
    }
}

impl Worker {
    pub fn new(plan: PlanId, role: Role, launch: Launch, boot: &str, now: Now) -> Self {
        let attempt = Attempt::Running(Box::default());
        Worker { plan, role, launch, boot: boot.to_owned(), last_seen: now.steady, attempt }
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
            evidence.last_pass = LastPass::default();
            evidence.hear_of_change();
        });
        self.release_calls(id);
    }

    /// Its report is taken, nobody reads its reply, and it waits for no subagent of its own.
    pub fn has_said_all(&self, id: &ExecutionId) -> bool {
        let has_reported = |worker: &Worker| worker.evidence().is_some_and(|evidence| evidence.report.is_some());
        self.workers.get(id).is_some_and(|worker| !worker.launch.is_announced() && has_reported(worker))
            && self.workers.values().all(|other| other.parent() != Some(id))
    }

    pub fn launch_of(&self, id: &ExecutionId) -> Option<Launch> {
        Some(self.workers.get(id)?.launch)
    }

    /// That may be the worker's end, or may lead to a retry. As a rule, only the run record can tell.
    pub fn pass_ended(&mut self, cx: Context, id: &ExecutionId, erred: bool) {
        if let Some(evidence) = self.workers.edit_live().get_mut(id).and_then(Worker::evidence_mut) {
            evidence.calls_in_flight.clear();
            if erred {
                evidence.last_pass = LastPass::Erred;
            }
        }
        self.release_calls(id);
        self.hurry_poll(cx.now);
    }

    pub fn worker_calls(&mut self, cx: Context, id: &ExecutionId, call: String, tool: &Tool) {
        // A live line does not count planrail's own tools.
        let (is_counted, mut is_new) = (tool.kind != ToolKind::Plans, false);
        self.sign_of_life(cx, id, |evidence, run| {
            is_new = is_counted && evidence.calls_in_flight.insert(call.clone());
            if is_new {
                run.pulse.step(tool.activity.clone());
                evidence.last_pass = LastPass::Ordinary;
            }
        });
        self.witness_call(Some(id), &call, tool);
        if let Some(calls) = is_new.then(|| self.edit_calls(id)).flatten() {
            calls.drain(..calls.len().saturating_sub(CALLS_KEPT - 1));
            calls.push_back(ToolCall { tool: brief(&tool.name, 40), at: cx.now.wall, end: None, call });
        }
        if let Some(plan) = self.plan_of(id).filter(|_| is_counted && self.is_delegate(id)).map(|plan| plan.id.clone())
        {
            self.count_own_work(&plan, |pulse| pulse.step(tool.activity.clone()));
        }
    }

    /// Returns whether the call was in flight. The activity stays until the next call: most calls are over before a
    /// card could show them.
    pub fn call_returned(&mut self, cx: Context, id: &ExecutionId, call: &str, succeeded: bool) -> bool {
        let mut was_in_flight = false;
        self.sign_of_life(cx, id, |evidence, _| was_in_flight = evidence.calls_in_flight.remove(call));
        let calls = was_in_flight.then(|| self.edit_calls(id)).flatten();
        if let Some(known) = calls.and_then(|calls| calls.iter_mut().rfind(|known| known.call == call)) {
            (known.call, known.end) = (String::new(), Some((cx.now.wall, succeeded)));
        }
        if self.workers.get(id).and_then(Worker::evidence).is_some_and(|it| it.calls_in_flight.is_empty()) {
            self.release_calls(id);
        }
        was_in_flight
    }

    pub fn call_held(&mut self, cx: Context, id: &ExecutionId, request: String, is_held: bool) {
        self.sign_of_life(cx, id, |_, _| {});
        match self.edit_held_calls(id) {
            Some(held) if !is_held => _ = held.remove(&request),
            Some(held) if held.len() < CALLS_KEPT => _ = held.insert(request),
            _ => {}
        }
    }

    /// With no call under way none is held, though word of an answer may have been lost.
    fn release_calls(&mut self, id: &ExecutionId) {
        if self.plan_of(id).is_some_and(|plan| plan.has_held_call(id)) {
            self.edit_held_calls(id).into_iter().for_each(BTreeSet::clear);
        }
    }

    fn edit_held_calls(&mut self, id: &ExecutionId) -> Option<&mut BTreeSet<String>> {
        let plan = self.plans.get_mut(&self.workers.get(id)?.plan)?;
        Some(&mut plan.edit_execution_notes(id, Shown::OnCard)?.held_calls)
    }

    /// Returns whether the worker's item has been edited since it was last told. It is now to be told.
    pub fn take_item_change(&mut self, id: &ExecutionId) -> bool {
        let is_changed = self.workers.get(id).and_then(Worker::evidence).is_some_and(|evidence| evidence.item_changed);
        if let Some(evidence) = is_changed.then(|| self.workers.edit().get_mut(id)?.evidence_mut()).flatten() {
            evidence.hear_of_change();
        }
        is_changed
    }

    /// Returns the plan, if the report is late and its agent has to hear of it.
    pub fn take_report(
        &mut self,
        cx: Context,
        id: &ExecutionId,
        arguments: &Value,
    ) -> Result<Option<PlanId>, Unrecorded> {
        let report = Report::read(arguments).map_err(Unrecorded::Unreadable)?;
        let Some(witness) = self.witness_of(Some(id)) else { return self.take_late_report(cx, id, report).map(Some) };
        let check = self.check_of(id).filter(|_| report.verdict == Verdict::Done);
        let unproven = check
            .and_then(|check| Some(Unrecorded::Unproven { why: witness.proof(check).err()?, check: check.into() }));
        self.sign_of_life(cx, id, |_, _| {});
        if let Some(refusal) = self.take_item_change(id).then_some(Unrecorded::ItemChanged).or(unproven) {
            return Err(refusal);
        }
        let evidence = self.workers.edit().get_mut(id).and_then(Worker::evidence_mut).ok_or(Unrecorded::Ended)?;
        evidence.report = Some(report);
        if evidence.doubt.is_some() {
            self.hurry_poll(cx.now);
        }
        Ok(None)
    }

    pub fn worker_output(&mut self, id: &ExecutionId, text: &str, usage: Option<Usage>) {
        let words = report::keep(text);
        let Some(plan) = self.plan_of(id).map(|plan| plan.id.clone()) else { return };
        if let Some(evidence) = self.workers.edit_live().get_mut(id).and_then(Worker::evidence_mut) {
            if words.is_some() && usage.is_some_and(|usage| usage.last_output == Some(0)) {
                evidence.last_pass = LastPass::Unwritten;
            }
            evidence.last_words = words.clone().or(evidence.last_words.take());
        }
        let shown = if self.has_worker(id) { Shown::Live } else { Shown::OnCard };
        let Some(plan) = self.plans.get_mut(&plan) else { return };
        plan.charge_worker(id, usage, shown);
        if let Some(run) = plan.edit_execution(id, shown).filter(|run| run.remark == Some(Remark::Assumed)) {
            run.result = run.result.take().or(words);
        }
    }

    fn edit_calls(&mut self, id: &ExecutionId) -> Option<&mut VecDeque<ToolCall>> {
        let plan = self.plans.get_mut(&self.workers.get(id)?.plan)?;
        Some(&mut plan.edit_execution_notes(id, Shown::Live)?.calls)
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
            evidence.doubt.take_if(|doubt| *doubt == Doubt::MayNotRun);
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
