//! What a session has changed since it was last stored.

use std::collections::BTreeSet;
use std::mem::take;

use super::run::Run;
use super::session::Followed;
use super::{Origin, Output, Session};
use crate::plan::{Entry, Execution, Fact, Plan};
use crate::{ExecutionId, PlanId, SessionKey, Timestamp};

/// How soon a session's changes should be stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    #[default]
    Saved,
    /// Live metrics and streamed output, which are stored in batches.
    Soon,
    Now,
}

/// A plan to store, with what has happened in it since it was last stored.
#[derive(Debug)]
pub struct Change {
    pub plan: Plan,
    pub history: Vec<Entry>,
    pub outputs: Vec<(ExecutionId, Output)>,
}

/// The same as a [`Change`], with only the parts of the plan that changed.
#[derive(Debug)]
pub struct Delta {
    pub plan: PlanId,
    pub session: SessionKey,
    pub origin: Origin,
    pub updated_at: Timestamp,
    /// The plan without its executions, if any of that changed.
    pub list: Option<Plan>,
    /// Those that are new or changed, oldest first.
    pub executions: Vec<Execution>,
    /// Those that turned out to belong to another plan.
    pub moved_away: Vec<ExecutionId>,
    pub history: Vec<Entry>,
    pub outputs: Vec<(ExecutionId, Output)>,
    has_all_executions: bool,
}

/// Of one plan.
#[derive(Debug, Default)]
pub(super) struct Unsaved {
    pub list: bool,
    pub runs: BTreeSet<usize>,
    pub moved_away: Vec<ExecutionId>,
    pub history: Vec<Entry>,
}

impl Session {
    pub fn urgency(&self) -> Urgency {
        self.urgency
    }

    /// [`Session::take_deltas`], for a host that stores whole plans.
    pub fn take_changes(&mut self) -> Vec<Change> {
        let deltas = self.take_deltas();
        let whole = |Delta { plan, history, outputs, .. }| Change {
            plan: self.plans[self.plan_positions[&plan]].assemble(&self.runs),
            history,
            outputs,
        };
        deltas.into_iter().map(whole).collect()
    }

    pub fn take_deltas(&mut self) -> Vec<Delta> {
        self.urgency = Urgency::Saved;
        for run in self.runs.take_touched() {
            if let Some(position) = self.runs[run].plan {
                self.plans[position].unsaved.runs.insert(run);
            }
        }
        take(&mut self.changed).into_iter().map(|position| self.take_delta(position)).collect()
    }

    /// Gives `delta` the whole of its plan, for a store that has lost it.
    pub fn complete(&self, delta: &mut Delta) {
        if let Some(&position) = self.plan_positions.get(&delta.plan) {
            let mut plan = self.plans[position].assemble(&self.runs);
            delta.executions = take(&mut plan.executions);
            (delta.list, delta.has_all_executions) = (Some(plan), true);
        }
    }

    fn take_delta(&mut self, position: usize) -> Delta {
        let Unsaved { list, runs, moved_away, history } = take(&mut self.plans[position].unsaved);
        let mut runs = Vec::from_iter(runs.into_iter().filter(|&run| self.runs[run].plan == Some(position)));
        runs.sort_by_key(|&run| self.runs[run].placement);
        let outputs = runs.iter().flat_map(|&run| self.take_outputs(run)).collect();
        let Followed { plan, runs: all, .. } = &self.plans[position];
        Delta {
            plan: plan.id.clone(),
            session: self.key.clone(),
            origin: plan.provenance.origin,
            updated_at: plan.updated_at,
            list: list.then(|| plan.clone()),
            executions: runs
                .iter()
                .map(|&run| &self.runs[run])
                .map(|Run { execution, .. }| execution.clone())
                .collect(),
            moved_away,
            history,
            outputs,
            has_all_executions: runs.len() == all.len(),
        }
    }
}

impl Change {
    /// The MCP server stores the same plan, and is usually ahead: its list and its history stand.
    pub fn defer_to(&mut self, stored: Plan) {
        defer(&mut self.plan, &mut self.history, stored);
    }
}

impl Delta {
    /// It needs no stored plan to build on.
    pub fn is_whole(&self) -> bool {
        self.list.is_some() && self.has_all_executions
    }

    /// As [`Change::defer_to`].
    pub fn defer_to(&mut self, stored: Plan) {
        if let Some(list) = &mut self.list {
            defer(list, &mut self.history, stored);
        }
    }
}

fn defer(plan: &mut Plan, history: &mut Vec<Entry>, stored: Plan) {
    history.retain(|entry| match &entry.fact {
        Fact::Revised { revision, .. } => *revision > stored.revision,
        Fact::Entered { .. } => plan.revision > stored.revision,
        _ => true,
    });
    if stored.revision > plan.revision {
        (plan.title, plan.message, plan.items) = (stored.title, stored.message, stored.items);
        (plan.phase, plan.revision) = (stored.phase, stored.revision);
    }
}
